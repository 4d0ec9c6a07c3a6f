//! The modules that a package carries.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use saltern_core::manifest::{self, Manifest};
use saltern_core::{ModuleKind, python};
use serde::{Deserialize, Serialize};

use crate::package::File;

const GRAINS: &str = "grains";
/// A `#!py` state file, or a `template: py` that has a manifest. Its name is its `salt://` path.
const TEMPLATE: &str = "template";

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
        let (name, extension) = match file.strip_suffix(".wasm") {
            Some(name) if !name.contains('/') => (name, "wasm"),
            _ => (python::module_name(file)?, "py"),
        };
        let kind = match ModuleKind::ALL.into_iter().find(|kind| kind.folder() == folder) {
            None if folder == python::GRAINS_FOLDER && extension == "py" => GRAINS,
            kind => kind?.name(),
        };
        Some(Self { name: name.into(), kind: kind.into(), extension: extension.into() })
    }

    /// Nothing calls one by its name, so it takes none from other modules.
    pub fn is_nameless(&self) -> bool {
        self.kind == GRAINS || self.is_template()
    }

    pub fn is_template(&self) -> bool {
        self.kind == TEMPLATE
    }

    /// Where the permissions of Python that Saltern runs would be declared.
    pub fn python_manifest_path(&self) -> Option<String> {
        match self.is_template() {
            true => python::template_manifest_path(&self.name),
            false => Some(python::manifest_path(self.python_folder()?, &self.name)),
        }
    }

    /// The folder of a Python module that Saltern runs.
    fn python_folder(&self) -> Option<&'static str> {
        let kind = python::KINDS.into_iter().find(|kind| kind.name() == self.kind);
        let folder =
            kind.map(ModuleKind::folder).or((self.kind == GRAINS).then_some(python::GRAINS_FOLDER));
        folder.filter(|_| !self.is_wasm())
    }

    pub fn is_wasm(&self) -> bool {
        self.extension == "wasm"
    }

    pub fn is(&self, kind: ModuleKind, name: &str) -> bool {
        self.kind == kind.name()
            && self.name == name
            && (self.is_wasm() || self.python_folder().is_some())
    }
}

pub fn path_of(kind: ModuleKind, name: &str) -> String {
    format!("{}/{name}.wasm", kind.folder())
}

/// Checks each component against its path, which is all that later checks of names look at.
pub fn find<'a>(files: impl Iterator<Item = (&'a str, &'a File)>) -> Result<Vec<Module>> {
    let (mut modules, files) = (Vec::new(), BTreeMap::from_iter(files));
    for (&path, file) in &files {
        let Some(module) = Module::at(path) else {
            check_python_manifest(path, &files)?;
            let declared = python::template_manifest_path(path);
            if python::is_python_sls(path, &file.bytes)
                || declared.is_some_and(|declared| files.contains_key(declared.as_str()))
            {
                let (kind, extension) = (TEMPLATE.into(), "py".into());
                modules.push(Module { name: path.into(), kind, extension });
            }
            continue;
        };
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

/// A misplaced one would leave its module with full control.
fn check_python_manifest(path: &str, files: &BTreeMap<&str, &File>) -> Result<()> {
    let stem = path.strip_suffix(manifest::FILE_NAME).and_then(|rest| rest.strip_suffix('.'));
    let Some(stem) = stem else { return Ok(()) };
    let module = [format!("{stem}.py"), format!("{stem}/__init__.py")];
    let (name, starts) = match python::module_at(&module[0]) {
        Some((_, name)) => (name, &module[..]),
        None if python::template_manifest_path(stem).is_some() => (stem, &[stem.to_owned()][..]),
        None => return Ok(()),
    };
    ensure!(
        starts.iter().any(|start| files.contains_key(start.as_str())),
        "{path} declares the permissions of {}, which is not in the package",
        starts[0]
    );
    let yaml = saltern_core::text::decode(&files[path].bytes).with_context(|| path.to_owned())?;
    python::declared_manifest(name, yaml).map(drop).with_context(|| path.to_owned())
}
