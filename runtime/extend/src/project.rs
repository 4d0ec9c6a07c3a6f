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
    let yaml = saltern_core::text::read(&manifest_path).with_context(|| {
        format!(
            "{} is not a module's folder: cannot read {}",
            folder.display(),
            manifest::FILE_NAME
        )
    })?;
    // Before the slow part.
    let name = Manifest::parse(&yaml).with_context(|| manifest_path.display().to_string())?.name;
    let project = Project { folder: &folder.canonicalize()? };
    let language = languages::of(&project)?;
    language.prepare(&project)?;
    let component = component::package(language.compile(&project)?, &yaml)?;
    let inspection = manifest::inspect(&component)?;
    Ok(Built { path: deliver(&folder.join("dist"), &name, &component)?, inspection })
}

/// Also removes the last build of a module that was renamed since: spm packs all that is in `dist`.
fn deliver(dist: &Path, name: &str, component: &[u8]) -> Result<PathBuf> {
    let file = |name: &str| dist.join(format!("{name}.wasm"));
    carried::write(&file(name), component)?;
    let record = dist.join(".name");
    if let Ok(old) = fs::read_to_string(&record)
        && old != name
        && manifest::check_module_name(&old).is_ok()
        && file(&old).exists()
    {
        fs::remove_file(file(&old)).context("cannot remove the last build")?;
    }
    carried::write(&record, name)?;
    Ok(file(name))
}
