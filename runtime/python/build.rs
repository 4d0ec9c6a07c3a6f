//! Builds the optional component that runs Salt's Python modules, or warns that it cannot.

use std::error::Error;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::{env, io};

use wasm_encoder::{ComponentSection, CustomSection};

const FILE_NAME: &str = "salt_python.wasm";
/// It allows nothing: each Python file runs under permissions of its own.
const MANIFEST: &str = "format: 1\nname: salt_python\nsummary: Runs Salt's Python modules.\n";

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    for input in ["sdk/python-salt", "sdk/python", "wit"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    let out = env::var("OUT_DIR")?;
    let programs = Path::new(&out).ancestors().nth(3).ok_or("OUT_DIR is not in a profile")?;
    let (built, placed) =
        (programs.with_file_name("python").join("built.wasm"), programs.join(FILE_NAME));
    // While it is missing, every build tries again.
    println!("cargo::rerun-if-changed={}", placed.display());
    let mut carried = placed.clone();
    if let Err(error) = build(&root, &built).and_then(|()| place(&built, &placed)) {
        carried = Path::new(&out).join("empty");
        fs::write(&carried, [])?;
        let lines = error.to_string();
        println!("cargo::warning={FILE_NAME} was not built, so Salt's Python modules will not run");
        println!("cargo::warning=it needs python3 with venv, and pip's registry the first time");
        lines.lines().for_each(|line| println!("cargo::warning={line}"));
    }
    println!("cargo::rustc-env=COMPONENT={}", carried.display());
    Ok(())
}

/// Every profile shares `built`, which the script leaves alone while its source is unchanged.
fn build(root: &Path, built: &Path) -> io::Result<()> {
    let mut script = Command::new(root.join("sdk/python-salt/build.sh"));
    // A machine without a network should not wait long for its warning.
    let output = script.arg(built).env("PIP_RETRIES", "1").output()?;
    let report = String::from_utf8_lossy(&output.stderr);
    let lines = Vec::from_iter(report.lines());
    match output.status.success() {
        true => Ok(()),
        false => Err(io::Error::other(lines[lines.len().saturating_sub(12)..].join("\n"))),
    }
}

fn place(built: &Path, placed: &Path) -> io::Result<()> {
    let mut component = fs::read(built)?;
    CustomSection { name: "salt:manifest".into(), data: MANIFEST.as_bytes().into() }
        .append_to_component(&mut component);
    if fs::read(placed).is_ok_and(|old| old == component) {
        return Ok(());
    }
    let draft = placed.with_extension("unfinished");
    fs::write(&draft, component)?;
    // Cargo would take a file as new as this run for a reason to run again.
    let older = fs::metadata("build.rs")?.modified()?;
    File::options().write(true).open(&draft)?.set_modified(older)?;
    fs::rename(draft, placed)
}
