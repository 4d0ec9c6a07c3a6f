//! The built-in modules, precompiled, and the first-party formulas. The build script makes both;
//! this crate holds no logic, so editing a module recompiles nothing but the final program.

include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
