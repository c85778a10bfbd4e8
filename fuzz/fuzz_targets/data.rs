#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(rcp_check::internals::fuzz::data(bytes)));
