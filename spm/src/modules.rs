//! The modules that a package carries.

use anyhow::{Context, Result, ensure};
use saltern_core::ModuleKind;
use saltern_core::manifest::{self, Manifest};
use serde::{Deserialize, Serialize};

use crate::package::File;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Module {
    pub name: String,
    /// As text, so that an index with a later kind of module can still be read.
    pub kind: String,
    /// `wasm` or `py`.
    pub extension: String,
}

impl Module {
    /// The module that the file at this `salt://` path would be loaded as.
    pub fn at(path: &str) -> Option<Self> {
        let (folder, file) = path.split_once('/')?;
        let kind = ModuleKind::ALL.into_iter().find(|kind| kind.folder() == folder)?;
        let (name, extension) = file.rsplit_once('.')?;
        (matches!(extension, "wasm" | "py") && !name.contains('/')).then(|| Self {
            name: name.into(),
            kind: kind.name().into(),
            extension: extension.into(),
        })
    }

    pub fn is_wasm(&self) -> bool {
        self.extension == "wasm"
    }

    pub fn is(&self, kind: ModuleKind, name: &str) -> bool {
        self.is_wasm() && self.kind == kind.name() && self.name == name
    }
}

pub fn path_of(kind: ModuleKind, name: &str) -> String {
    format!("{}/{name}.wasm", kind.folder())
}

/// Checks each component against its path, which is all that later checks of names look at.
pub fn find<'a>(files: impl Iterator<Item = (&'a str, &'a File)>) -> Result<Vec<Module>> {
    let mut modules = Vec::new();
    for (path, file) in files {
        let Some(module) = Module::at(path) else { continue };
        if module.is_wasm() {
            let found = manifest::inspect(&file.bytes).with_context(|| path.to_owned())?;
            let Manifest { name, .. } = &found.manifest;
            let paths: Vec<_> = found.kinds.iter().map(|kind| path_of(*kind, name)).collect();
            ensure!(
                paths.iter().any(|right| right == path),
                "{path} holds the module `{name}`, which belongs in {}",
                paths.join(" and ")
            );
        }
        modules.push(module);
    }
    Ok(modules)
}
