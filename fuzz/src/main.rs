//! Runs the target that `$SALTERN_FUZZ_TARGET` names under libFuzzer.

#![no_main]

use std::alloc::System;
use std::sync::LazyLock;

use saltern_core::memory::Counted;
use saltern_fuzz::{TARGETS, Target};

#[global_allocator]
static ALLOCATOR: Counted<System> = Counted(System);

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("SALTERN_FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|(known, _)| *known == name).expect("a target has that name").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
