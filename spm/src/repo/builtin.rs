//! The repository compiled into the program.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::index::{Entry, Index};
use crate::FormulaFiles;
use crate::formula;
use crate::package::{File, Files, Package};

pub const NAME: &str = "builtin";

fn packages(embedded: FormulaFiles) -> impl Iterator<Item = Result<Package>> {
    let mut folders = BTreeMap::<&str, Files>::new();
    for (path, bytes) in embedded {
        if let Some((folder, path)) = path.split_once('/') {
            let file = File { bytes: bytes.to_vec(), is_executable: false };
            folders.entry(folder).or_default().insert(path.into(), file);
        }
    }
    folders.into_iter().map(|(folder, files)| {
        Package::new(files).with_context(|| format!("cannot use the built-in {folder}"))
    })
}

pub fn index(embedded: FormulaFiles) -> Result<Index> {
    packages(embedded)
        .map(|package| Ok(Entry::of(&package?)))
        .collect::<Result<_>>()
        .map(Index::new)
}

pub fn package(embedded: FormulaFiles, name: &str) -> Result<Package> {
    let is_other = |package: &Package| package.formula.key() != formula::key(name);
    (packages(embedded).find(|package| !package.as_ref().is_ok_and(is_other)))
        .with_context(|| format!("{NAME} has no package {name}"))?
}
