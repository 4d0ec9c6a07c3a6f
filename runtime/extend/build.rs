//! Embeds the templates and the SDK, which is published nowhere else.

use std::fmt::Write;
use std::path::Path;

fn main() -> anyhow::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    let mut table = String::from("&[\n");
    for input in ["extend-templates", "runtime/modules/Cargo.lock", "sdk/rust", "sdk/value", "wit"]
    {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
        for entry in walkdir::WalkDir::new(root.join(input)).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                writeln!(
                    table,
                    "({:?}, include_str!({:?})),",
                    entry.path().strip_prefix(&root)?,
                    entry.path()
                )?;
            }
        }
    }
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("files.rs"), table + "]")?)
}
