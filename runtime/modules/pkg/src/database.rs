//! What is installed, read once and kept for as long as its files stay as they are.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use salt::fs;
use salt::prelude::*;

/// Versions by package name. rpm can have several of one package installed.
pub type Versions = BTreeMap<String, Vec<String>>;

/// All but `installed` is dpkg's alone.
#[derive(Default)]
pub struct Database {
    /// Oldest first.
    pub installed: Versions,
    /// On disk, but not set up.
    pub broken: Versions,
    /// Removed, but for their config files.
    pub removed: Versions,
    /// `install`, `hold`, `deinstall` or `purge`.
    pub selections: BTreeMap<String, String>,
    /// The other names that installed packages answer to.
    pub provided: BTreeSet<String>,
    pub architecture: String,
}

impl Database {
    pub fn versions(&self, name: &str) -> &[String] {
        self.installed.get(name).map_or(&[], Vec::as_slice)
    }
}

/// Tells whether any of some files has changed.
#[derive(PartialEq)]
pub struct Stamp(Vec<(u64, u64, f64)>);

impl Stamp {
    pub fn of(paths: &[impl AsRef<str>]) -> Result<Self> {
        let mut marks = Vec::new();
        for path in paths {
            let found = fs::symlink_metadata(path.as_ref())?;
            marks.extend(found.map(|found| (found.inode, found.size, found.modified)));
        }
        Ok(Self(marks))
    }
}

thread_local! {
    static KEPT: RefCell<Option<(Stamp, Rc<Database>)>> = const { RefCell::new(None) };
}

/// Without any of `files` to watch, it reads every time.
pub fn cached(files: &[&str], read: fn() -> Result<Database>) -> Result<Rc<Database>> {
    let stamp = Stamp::of(files)?;
    let database = match KEPT.take() {
        Some((kept, database)) if kept == stamp && !stamp.0.is_empty() => database,
        _ => Rc::new(read()?),
    };
    KEPT.set(Some((stamp, database.clone())));
    Ok(database)
}

pub fn forget() {
    KEPT.take();
}

pub fn joined(versions: &Versions, name: &str) -> String {
    versions.get(name).map(|versions| versions.join(",")).unwrap_or_default()
}

pub fn old_and_new(old: impl Into<Value>, new: impl Into<Value>) -> Map {
    map! { "old" => old.into(), "new" => new.into() }
}

pub fn difference(old: &Versions, new: &Versions) -> Map {
    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let changed = names.into_iter().filter(|name| old.get(*name) != new.get(*name));
    changed.map(|name| (name, old_and_new(joined(old, name), joined(new, name)))).collect()
}
