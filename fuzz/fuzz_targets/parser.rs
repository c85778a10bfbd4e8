//! Fuzzes the parser that `FUZZ_TARGET` names. One program serves all, so it is linked once.

#![no_main]

use std::env;
use std::sync::LazyLock;

use rcp_check::internals::fuzz::{self, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").expect("`fuzz/run` names a target");
    fuzz::target(&name).expect("the target is known")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A refusal is fine.
    let _ = TARGET(bytes);
});
