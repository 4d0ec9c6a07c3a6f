//! What `clean: True` removes from a directory.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use salt::fs;
use salt::prelude::*;
use salt_fetch::Filter;

use crate::path::{self, Path};
use crate::tree;

thread_local! {
    /// What each `file.recurse` of this job manages, by its directory.
    static RECURSED: RefCell<BTreeMap<String, Vec<String>>> = RefCell::default();
}

/// Has a later clean that requires the `file.recurse` of `directory` keep these paths.
pub fn remember_recursed(directory: &str, paths: &[String]) {
    RECURSED.with_borrow_mut(|recursed| {
        recursed.entry(path::normalize(directory)).or_default().extend_from_slice(paths)
    });
}

/// The paths below a directory that no state accounts for, each directory before what it holds.
pub struct Strays(pub Vec<String>);

impl Strays {
    /// Spares `managed`, what the required file states manage, what is excluded, and all above those.
    pub fn find(
        directory: &str,
        managed: &[String],
        requisites: &Map,
        filter: &Filter,
    ) -> Result<Self> {
        if !fs::is_directory(directory)? {
            return Ok(Self(Vec::new()));
        }
        let directory = path::normalize(directory);
        ensure!(directory != "/", "Refusing to clean \"/\"");
        let mut spared: Vec<_> = managed.iter().map(|path| path::normalize(path)).collect();
        let mut whole_trees = BTreeSet::new();
        let required = ["require", "watch"].iter().flat_map(|kind| requisites[*kind].one_or_many());
        for state in required.filter(|state| state["state"] == "file") {
            let name = path::normalize(&Path::from_value(state["name"].clone())?);
            let recursed = RECURSED.with_borrow(|recursed| recursed.get(&name).cloned());
            match recursed.filter(|_| state["fun"] == "recurse") {
                Some(paths) => spared.extend(paths.iter().map(|path| path::normalize(path))),
                None if name == directory || path::below(&directory, &name).is_some() => {
                    whole_trees.extend([name.clone()])
                }
                None => {}
            }
            spared.push(name);
        }
        let nodes = tree::walk(&directory, None)?;
        for node in &nodes {
            let is_in_whole_tree =
                path::ancestors(&node.path).any(|above| whole_trees.contains(above));
            if is_in_whole_tree
                || filter.excludes(path::below(&directory, &node.path).unwrap_or_default())?
            {
                spared.push(node.path.clone());
            }
        }
        let spared: BTreeSet<_> =
            spared.iter().flat_map(|path| path::ancestors(path).chain([path.as_str()])).collect();
        Ok(Self(
            nodes
                .into_iter()
                .map(|node| node.path)
                .filter(|path| !spared.contains(path.as_str()))
                .collect(),
        ))
    }

    /// Those that are not inside another, sorted.
    pub fn outermost(&self) -> Vec<String> {
        let all: BTreeSet<_> = self.0.iter().map(String::as_str).collect();
        all.iter()
            .filter(|path| !all.contains(path::dirname(path)))
            .map(|path| (*path).into())
            .collect()
    }

    pub fn remove(&self) -> Result<()> {
        self.outermost().iter().try_for_each(|path| tree::remove(path))
    }
}
