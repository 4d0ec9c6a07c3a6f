//! Finds the Python files of one kind.

use indexmap::IndexMap;
use saltern_core::{CallError, python};

use crate::Job;
use crate::loader::loose_folders;
use crate::roots::{Found, OnDisk};

/// A module's file, which is yet to be read.
pub(crate) struct PythonFile {
    /// The file's own, which its `__virtual__` may change.
    pub name: String,
    /// Below a file root, even if it lies in a folder of the config.
    pub path: String,
    pub saltenv: String,
    pub found: Found,
}

/// Where the module that an entry of its folder stands for would start.
fn start_of(entry: &str) -> Option<(String, String)> {
    let start = if entry.contains('.') { entry.into() } else { format!("{entry}/__init__.py") };
    Some((python::module_name(&start)?.into(), start))
}

impl Job {
    /// Those in the config's folders and the user's roots, and then the packages'. A file hides a
    /// later one of its name.
    pub(crate) fn python_files(
        &self,
        folder: &str,
        environments: &[String],
    ) -> Result<Vec<PythonFile>, CallError> {
        let mut all = Vec::new();
        let mut add = |name, start: &str, saltenv: &str, found| {
            let (path, saltenv) = (format!("{folder}/{start}"), saltenv.into());
            all.push(PythonFile { name, path, saltenv, found });
        };
        for loose in loose_folders(self.engine().config(), folder) {
            let entries = std::fs::read_dir(loose).into_iter().flatten().flatten();
            let mut starts =
                Vec::from_iter(entries.filter_map(|it| start_of(it.file_name().to_str()?)));
            starts.sort();
            for (name, start) in starts {
                if let Some(found) = OnDisk::at(loose, &start)? {
                    add(name, &start, &self.saltenv(), found.into());
                }
            }
        }
        for saltenv in environments {
            let entries = self.files().names(saltenv, folder)?;
            let starts = Vec::from_iter(entries.iter().filter_map(|entry| start_of(entry)));
            for (_, start) in &starts {
                self.files().expect(saltenv, &format!("{folder}/{start}"));
            }
            for (name, start) in starts {
                if let Some(found) = self.files().find(saltenv, &format!("{folder}/{start}"))? {
                    add(name, &start, saltenv, found);
                }
            }
        }
        all.sort_by_key(|file| file.found.is_packaged());
        let mut visible = IndexMap::new();
        for file in all {
            visible.entry(file.name.clone()).or_insert(file);
        }
        Ok(visible.into_values().collect())
    }
}
