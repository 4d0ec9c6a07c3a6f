//! Clearing away old generations, and what a run that died had begun to write.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};
use saltern_core::disk::if_present;

use super::{MARK, Store, file_name, history, number_of};
use crate::disk;
use crate::generation::{self, Generation};
use crate::record::Record;

impl Store<'_> {
    /// Deletes what neither the current generation nor a running reader's has.
    pub(super) fn collect_garbage(&self) -> Result<()> {
        let current = if_present(self.paths.current().read_link())?;
        let current = current.as_deref().and_then(number_of);
        let mut used = BTreeSet::new();
        for path in disk::list(&self.paths.generations())? {
            let delete = || {
                generation::delete_if_unused(&path)
                    .with_context(|| format!("cannot delete {}", path.display()))
            };
            if current.is_some() && number_of(&path) == current || !delete()? {
                used.extend(disk::load::<Generation>(&path)?.unwrap_or_default().folders);
            }
        }
        let names = disk::list(&self.paths.packages())?.into_iter().map(|path| file_name(&path));
        let names: BTreeSet<_> =
            names.map(|name| name.trim_end_matches(".json").to_owned()).collect();
        let mut unused = Vec::new();
        for name in names.difference(&used) {
            let Some((_, number)) = name.rsplit_once(MARK) else { continue };
            let folder = self.paths.packages().join(name);
            match Record::load(&folder) {
                Ok(Some(record)) => self.save_edits(&record)?,
                // It is half written or half deleted, and no one is using it.
                Ok(None) => {}
                Err(_) if number.parse().ok() > current => {}
                Err(error) => return Err(error),
            }
            disk::delete(&Record::path(&folder))?;
            unused.push(folder);
        }
        if !unused.is_empty() {
            saltern_core::disk::sync_folder(&self.paths.packages())?;
        }
        for folder in unused {
            if_present(fs::remove_dir_all(&folder))
                .with_context(|| format!("cannot delete {}", folder.display()))?;
        }
        history::prune(self.paths, &self.current()?)
    }
}
