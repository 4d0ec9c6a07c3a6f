//! Builds a module's folder into `dist/NAME.wasm`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use saltern_core::manifest::{self, Inspection, Manifest};

use crate::{carried, rust};

pub struct Built {
    pub path: PathBuf,
    pub inspection: Inspection,
}

pub fn build(folder: &Path) -> Result<Built> {
    let manifest_path = folder.join(manifest::FILE_NAME);
    let yaml = fs::read_to_string(&manifest_path).with_context(|| {
        format!(
            "{} is not a module's folder: cannot read {}",
            folder.display(),
            manifest::FILE_NAME
        )
    })?;
    // Before the slow part.
    let name = Manifest::parse(&yaml).with_context(|| manifest_path.display().to_string())?.name;
    let component = saltern_sandbox::build::package(&rust::compile(folder)?, &yaml)?;
    let path = folder.join("dist").join(format!("{name}.wasm"));
    carried::write(&path, &component)?;
    Ok(Built { path, inspection: manifest::inspect(&component)? })
}
