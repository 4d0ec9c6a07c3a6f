//! What a Python file may import. Imported code runs with the importer's permissions, so it must
//! come from the same package, or like the importer be the operator's.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use saltern_core::{CallError, python};
use saltern_sandbox::python::Origin;
use walkdir::WalkDir;

use crate::loader::loose_folders;
use crate::roots::{Found, OnDisk, Roots, is_plain};
use crate::{Job, lock};

/// `__context__`, by package.
pub(super) type Contexts = Mutex<HashMap<Option<usize>, String>>;

pub(super) struct Sources {
    roots: Roots,
    environments: Vec<String>,
    /// The config's folders, each with the folder of a root that it stands for.
    loose: Vec<(&'static str, PathBuf)>,
    package: Option<usize>,
    contexts: Arc<Contexts>,
}

fn folders() -> impl Iterator<Item = &'static str> {
    python::module_folders().chain([python::UTILS_FOLDER])
}

fn is_below_folders(path: &str) -> bool {
    is_plain(path) && !path.contains('?') && folders().any(|it| path.split('/').next() == Some(it))
}

impl Sources {
    pub fn new(job: &Job, saltenv: &str, package: Option<usize>) -> Self {
        let nearest = [saltenv.into(), job.saltenv(), "base".into()];
        let loose = folders().filter(|_| package.is_none()).flat_map(|folder| {
            loose_folders(job.engine().config(), folder).map(move |it| (folder, it.to_owned()))
        });
        Self {
            roots: job.files().clone(),
            environments: job.loader().with_synced(python::UTILS_FOLDER, &nearest),
            loose: loose.collect(),
            package,
            contexts: job.python().contexts.clone(),
        }
    }

    /// For text that a module made: it imports nothing and shares nothing.
    pub fn none(job: &Job) -> Self {
        let (roots, contexts) = (job.files().clone(), Arc::default());
        Self { roots, environments: Vec::new(), loose: Vec::new(), package: None, contexts }
    }

    fn find(&self, path: &str) -> Result<Option<Found>, CallError> {
        let is_source = is_below_folders(path) && path.ends_with(".py");
        let Some((first, rest)) = path.split_once('/').filter(|_| is_source) else {
            return Ok(None);
        };
        for (_, loose) in self.loose.iter().filter(|(folder, _)| *folder == first) {
            if let Some(found) = OnDisk::at(loose, rest)? {
                return Ok(Some(found.into()));
            }
        }
        for saltenv in &self.environments {
            match self.roots.find(saltenv, path)? {
                Some(found) if found.package == self.package => return Ok(Some(found)),
                _ => {}
            }
        }
        Ok(None)
    }
}

impl Origin for Sources {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, CallError> {
        self.find(path)?.map(|found| found.read()).transpose()
    }

    fn list(&self, folder: &str) -> Result<Vec<String>, CallError> {
        let mut paths = BTreeSet::new();
        for (first, loose) in &self.loose {
            let entries = WalkDir::new(loose).follow_links(true).into_iter().flatten();
            paths.extend(entries.filter_map(|entry| {
                Some(format!("{first}/{}", entry.path().strip_prefix(loose).ok()?.to_str()?))
            }));
        }
        for saltenv in self.environments.iter().filter(|_| is_below_folders(folder)) {
            for path in self.roots.list(saltenv, folder)?.into_keys() {
                let path = format!("{folder}/{path}");
                if path.ends_with(".py") {
                    self.roots.expect(saltenv, &path);
                    paths.insert(path);
                }
            }
        }
        let is_below =
            |path: &String| path.strip_prefix(folder).is_some_and(|it| it.starts_with('/'));
        let own = |path: String| self.find(&path).map(|found| found.map(|_| path)).transpose();
        paths.into_iter().filter(is_below).filter_map(own).collect()
    }

    fn context(&self) -> Option<String> {
        lock(&self.contexts).get(&self.package).cloned()
    }

    fn set_context(&self, context: String) {
        lock(&self.contexts).insert(self.package, context);
    }
}
