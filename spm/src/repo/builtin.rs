//! The repository compiled into the program.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};

use super::index::{Entry, Index};
use crate::FormulaFiles;
use crate::formula::{self, Formula};
use crate::modules::Module;
use crate::package::{File, Package};

pub const NAME: &str = "builtin";

/// Each formula's files, by their paths in its folder.
fn folders(
    embedded: FormulaFiles,
) -> BTreeMap<&'static str, BTreeMap<&'static str, &'static [u8]>> {
    let mut folders = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (path, bytes) in embedded {
        if let Some((folder, path)) = path.split_once('/') {
            folders.entry(folder).or_default().insert(path, *bytes);
        }
    }
    folders
}

fn formula_in(folder: &str, files: &BTreeMap<&str, &[u8]>) -> Result<Formula> {
    let yaml = files.get(formula::FILE_NAME).context("it has no FORMULA");
    yaml.and_then(|yaml| Formula::parse(yaml))
        .with_context(|| format!("cannot use the built-in {folder}"))
}

/// Reads each FORMULA, and no module.
pub fn index(embedded: FormulaFiles) -> Result<Index> {
    let entries = folders(embedded).into_iter().map(|(folder, files)| {
        let modules = files.keys().filter_map(|path| Module::at(path)).collect();
        Ok(Entry::new(formula_in(folder, &files)?, modules))
    });
    entries.collect::<Result<_>>().map(Index::new)
}

pub fn package(embedded: FormulaFiles, name: &str) -> Result<Package> {
    for (folder, files) in folders(embedded) {
        if formula_in(folder, &files)?.key() == formula::key(name) {
            let files = files.into_iter().map(|(path, bytes)| {
                (path.into(), File { bytes: bytes.into(), is_executable: false })
            });
            return Package::new(files.collect())
                .with_context(|| format!("cannot use the built-in {folder}"));
        }
    }
    bail!("{NAME} has no package {name}")
}
