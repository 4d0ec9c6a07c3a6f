//! Tells the crate which target it is built for, which is also the one it compiles modules for.

fn main() {
    let target = std::env::var("TARGET").expect("cargo sets TARGET");
    println!("cargo::rustc-env=SALTERN_TARGET={target}");
    println!("cargo::rerun-if-changed=build.rs");
}
