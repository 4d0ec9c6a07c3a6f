//! Builds a module's folder into `dist/NAME.wasm`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use saltern_core::manifest::{self, Inspection, Manifest};

use crate::languages::{self, Project};
use crate::{carried, component};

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
    let project = Project { folder: &folder.canonicalize()?, name: &name };
    let language = languages::of(&project)?;
    language.prepare(&project)?;
    let component = component::package(language.compile(&project)?, &yaml)?;
    let inspection = manifest::inspect(&component)?;
    let path = folder.join("dist").join(format!("{name}.wasm"));
    carried::write(&path, &component)?;
    Ok(Built { path, inspection })
}
