//! Which files are Salt's Python modules, and what each may do. The engine and spm must agree on it.

use std::collections::BTreeMap;

use crate::manifest::{self, Manifest, check_module_name};
use crate::permissions::{Capability, Permissions};
use crate::{Diagnostic, ModuleKind};

pub const GRAINS_FOLDER: &str = "_grains";
/// Its files are only imported, and then run with the importer's permissions.
pub const UTILS_FOLDER: &str = "_utils";
/// The kinds of module that a Python file can be, besides one of grains.
pub const KINDS: [ModuleKind; 3] = [ModuleKind::Execution, ModuleKind::State, ModuleKind::Runner];

/// What stands for the manifest of a package's module that has none.
pub const FULL_CONTROL: &str = "\
format: 1
name: python
summary: A Python module that declares no permissions.
permissions: {write: [/, $cache], run: ['...'], run_as: ['*'], environment: ['*'], connect: ['*'],
  call: ['*'], states: ['*'], pillar: ['*'], config: ['*'], sources: ['*'], events: ['*']}
";

/// Everything that goes through Salt, and nothing that reaches the machine directly.
const OPERATORS: &str = "\
format: 1
name: python
summary: A Python module of the operator's own.
permissions: {call: ['*'], states: ['*'], pillar: ['*'], config: ['*'], sources: ['*'], events: ['*']}
";

/// Each capability with its key in a manifest.
const CAPABILITIES: [(Capability, &str); 13] = [
    (Capability::Read, "read"),
    (Capability::Write, "write"),
    (Capability::Query, "query"),
    (Capability::Run, "run"),
    (Capability::RunAs, "run_as"),
    (Capability::Environment, "environment"),
    (Capability::Connect, "connect"),
    (Capability::Call, "call"),
    (Capability::States, "states"),
    (Capability::Pillar, "pillar"),
    (Capability::Config, "config"),
    (Capability::Sources, "sources"),
    (Capability::Events, "events"),
];

/// Every key that a manifest's `permissions` can have.
pub fn capability_keys() -> impl Iterator<Item = &'static str> {
    CAPABILITIES.into_iter().map(|(_, key)| key)
}

/// What the config's `python_permissions` give a file.
#[derive(Debug)]
pub struct Granted {
    /// The config's main file, unless it has that key already.
    pub new_in: Option<String>,
    pub permissions: Permissions,
}

impl Granted {
    /// How to grant one more entry. The lines repeat the earlier ones, so that they can replace them.
    pub(crate) fn remedy(&self, name: &str, needed: Capability, new_entry: &str) -> String {
        let step = match &self.new_in {
            Some(file) => format!("put these lines in {file}"),
            None => "merge these lines with those in the config".into(),
        };
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:".contains(c));
        let name = if is_plain { name.into() } else { format!("{name:?}") };
        let mut lines = format!("{step}:\npython_permissions:\n  {name}:");
        for (capability, key) in CAPABILITIES {
            let old = self.permissions.entries(capability).iter().map(String::as_str);
            let entries = old.chain((capability == needed).then_some(new_entry));
            let entries = Vec::from_iter(entries.map(|entry| format!("{entry:?}")));
            if !entries.is_empty() {
                lines += &format!("\n    {key}: [{}]", entries.join(", "));
            }
        }
        lines
    }
}

/// The folders whose files are loaded as modules.
pub fn module_folders() -> impl Iterator<Item = &'static str> {
    KINDS.map(ModuleKind::folder).into_iter().chain([GRAINS_FOLDER])
}

/// The name of the module in `NAME.py` or `NAME/__init__.py`. As in Salt, `_NAME` is none.
pub fn module_name(path_in_folder: &str) -> Option<&str> {
    let name = path_in_folder.strip_suffix("/__init__.py").or(path_in_folder.strip_suffix(".py"))?;
    (!name.is_empty() && !name.starts_with('_') && !name.contains(['/', '.'])).then_some(name)
}

/// The folder and the name of the module at a `salt://` path.
pub fn module_at(path: &str) -> Option<(&'static str, &str)> {
    let (first, rest) = path.split_once('/')?;
    Some((module_folders().find(|folder| *folder == first)?, module_name(rest)?))
}

/// Where a package declares the permissions of a module.
pub fn manifest_path(folder: &str, name: &str) -> String {
    format!("{folder}/{name}.{}", manifest::FILE_NAME)
}

/// Where a package would declare the permissions of a `#!py` state file or a `template: py`.
pub fn template_manifest_path(path: &str) -> Option<String> {
    let is_possible =
        (path.ends_with(".sls") || path.ends_with(".py")) && module_at(path).is_none();
    is_possible.then(|| format!("{path}.{}", manifest::FILE_NAME))
}

/// Whether a file that starts so is a state file whose `#!` line has Python run it.
pub fn is_python_sls(path: &str, start: &[u8]) -> bool {
    let line = String::from_utf8_lossy(start.split(|&byte| byte == b'\n').next().unwrap_or(start));
    let pipeline = line.trim_start_matches('\u{feff}').strip_prefix("#!").unwrap_or_default();
    path.ends_with(".sls")
        && pipeline.split('|').any(|step| step.split_whitespace().next() == Some("py"))
}

/// Reads what a package declares for the module `name`, or [`FULL_CONTROL`].
pub fn declared_manifest(name: &str, yaml: &str) -> Result<Manifest, Diagnostic> {
    let mut manifest = Manifest::parse(yaml)?;
    // Python allows names that a manifest does not.
    if yaml != FULL_CONTROL && manifest.name != name && check_module_name(name).is_ok() {
        let message = format!("invalid manifest: it is named '{}', not '{name}'", manifest.name);
        return Err(Diagnostic::new(message));
    }
    manifest.name = name.into();
    Ok(manifest)
}

/// The manifest of one of the operator's own files, given what the config grants it.
pub fn operators_manifest(name: &str, granted: &Permissions) -> Manifest {
    let mut manifest = Manifest::parse(OPERATORS).expect("the constant is a manifest");
    manifest.name = name.into();
    manifest.permissions = union([&manifest.permissions, granted]);
    manifest
}

pub fn union<'a>(all: impl IntoIterator<Item = &'a Permissions>) -> Permissions {
    let mut lists = BTreeMap::<Capability, Vec<String>>::new();
    for permissions in all {
        for (capability, _) in CAPABILITIES {
            for entry in permissions.entries(capability) {
                let list = lists.entry(capability).or_default();
                if !list.contains(entry) {
                    list.push(entry.clone());
                }
            }
        }
    }
    lists.try_into().expect("each entry has been checked")
}
