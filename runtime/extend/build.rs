//! Embeds the templates and the SDKs, which are published nowhere else.

use std::fmt::Write;
use std::path::Path;

/// What tools leave beside source.
const LITTER: [&str; 5] = ["__pycache__", ".mypy_cache", ".ruff_cache", "node_modules", "target"];

fn main() -> anyhow::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    let mut table = String::from("&[\n");
    for input in ["extend-templates", "runtime/modules/Cargo.lock", "sdk", "wit"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
        let entries = walkdir::WalkDir::new(root.join(input)).sort_by_file_name().into_iter();
        for entry in
            entries.filter_entry(|entry| !LITTER.iter().any(|name| entry.file_name() == *name))
        {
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
