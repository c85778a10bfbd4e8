#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| _ = rcp_check::internals::fuzz::data(bytes));
