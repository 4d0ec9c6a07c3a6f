//! What a repository offers, and the last verified copy of that.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tough::schema::{Target, Targets};

use super::list::Repo;
use crate::disk;
use crate::formula::{self, Formula};
use crate::modules::Module;
use crate::package::Package;
use crate::paths::Paths;

/// The key in a TUF target's `custom` that describes a package. Other targets are not packages.
pub const CUSTOM_KEY: &str = "spm";

/// One release of a package.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub formula: Formula,
    pub modules: Vec<Module>,
}

impl Entry {
    pub fn of(package: &Package) -> Self {
        let formula = Formula { files: Vec::new(), ..package.formula.clone() };
        Self { formula, modules: package.modules.clone() }
    }

    pub fn in_target(name: &str, target: &Target) -> Result<Option<Self>> {
        let Some(custom) = target.custom.get(CUSTOM_KEY) else { return Ok(None) };
        let entry: Self = disk::decode(&serde_json::to_vec(custom)?, Path::new(name))?;
        entry.formula.check()?;
        ensure!(entry.formula.archive_name() == name, "it describes {}", entry.formula);
        Ok(Some(entry))
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Index(Vec<Entry>);

impl Index {
    pub fn new(mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|Entry { formula: a, .. }, Entry { formula: b, .. }| {
            a.key()
                .cmp(b.key())
                .then_with(|| a.order().cmp(&b.order()))
                .then_with(|| a.name.cmp(&b.name))
        });
        Self(entries)
    }

    pub fn of_targets(targets: &Targets) -> Result<Self> {
        let entries = targets.targets.iter().filter_map(|(name, target)| {
            let entry = Entry::in_target(name.raw(), target);
            entry.with_context(|| format!("cannot read the entry of {:?}", name.raw())).transpose()
        });
        entries.collect::<Result<_>>().map(Self::new)
    }

    /// The releases of a package, oldest first.
    pub fn releases(&self, name: &str) -> &[Entry] {
        let key = formula::key(name);
        let start = self.0.partition_point(|entry| entry.formula.key() < key);
        let end = self.0.partition_point(|entry| entry.formula.key() <= key);
        &self.0[start..end]
    }

    /// The latest release of each package.
    pub fn latest(&self) -> impl Iterator<Item = &Entry> {
        self.0.chunk_by(|a, b| a.formula.key() == b.formula.key()).filter_map(<[_]>::last)
    }
}

/// What was last verified of a repository.
#[derive(Serialize, Deserialize)]
pub struct Verified {
    /// TUF's files by name: the root to trust, and the versions not to go back from.
    pub metadata: BTreeMap<String, String>,
    pub index: Index,
}

impl Verified {
    /// By the pin, so that trust in one root is never taken for trust in another.
    pub fn path(paths: &Paths, repo: &Repo) -> PathBuf {
        let digest =
            repo.settings.root.as_deref().unwrap_or_default().trim_start_matches("sha256:");
        paths.indexes().join(format!("{}.{digest}.json", repo.name))
    }

    pub fn load(paths: &Paths, repo: &Repo) -> Result<Option<Self>> {
        disk::load(&Self::path(paths, repo))
    }
}
