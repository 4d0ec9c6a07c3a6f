//! The record of the last sync, by which a job finds the modules of other environments.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;
use saltern_core::{CallError, ModuleKind};
use saltern_value::{Map, Value};

use super::Loader;
use crate::lock;
use crate::roots::Found;
use crate::store::Record;

impl Loader {
    fn record(&self) -> Record {
        Record(self.engine.config().cache_dir().join("synced.json"))
    }

    /// A record that cannot be read only loses the modules of other environments.
    fn synced(&self) -> Arc<Map> {
        let read = || self.record().read().unwrap_or_default().into();
        lock(&self.known.synced).get_or_insert_with(read).clone()
    }

    /// `environments`, then the others of the last sync of a folder such as `_modules`.
    pub fn with_synced(&self, folder: &str, environments: &[String]) -> Vec<String> {
        let synced = self.synced();
        let others = synced[word(folder)].one_or_many().iter().map(Value::to_string);
        IndexSet::<String>::from_iter(environments.iter().cloned().chain(others))
            .into_iter()
            .collect()
    }

    /// Notes that these are all the files of a folder such as `_modules`.
    pub fn record_sync(
        &self,
        folder: &str,
        environments: &[String],
        files: &BTreeMap<String, Found>,
    ) -> Result<Synced, CallError> {
        let (word, mut now) = (word(folder), Map::new());
        for (name, file) in files {
            now.insert(format!("{word}.{name}"), file.hash()?);
        }
        let before = self.synced();
        let changed = now.iter().filter(|(key, hash)| before.get(*key) != Some(hash));
        let changed = changed.map(|(key, _)| key.to_string()).collect();
        if !files.is_empty() {
            now.insert(word, Value::from_iter(environments.iter().collect::<IndexSet<_>>()));
        }
        let is_of_kind =
            |key: &Value| key.as_str().and_then(|key| key.split('.').next()) == Some(word);
        let before = Map::from_iter(before.iter().filter(|(key, _)| is_of_kind(key)));
        let is_different = before != now;
        if is_different {
            let gone =
                before.keys().filter(|key| !now.contains_key(*key)).filter_map(Value::as_str);
            for name in gone.filter_map(|key| Some(key.split_once('.')?.1)) {
                let kinds = ModuleKind::ALL.into_iter().filter(|kind| kind.folder() == folder);
                kinds.for_each(|kind| self.engine.components.unload(kind, name));
            }
            self.record().change(|entries| {
                entries.retain(|key, _| !is_of_kind(key));
                entries.extend(now);
            })?;
            lock(&self.known.synced).take();
        }
        Ok(Synced { changed, is_different })
    }
}

/// How a folder compares with its last sync.
#[derive(Default)]
pub(crate) struct Synced {
    /// The new and the changed, such as `modules.mycheck`.
    pub changed: Vec<String>,
    /// Also if a file has gone.
    pub is_different: bool,
}

/// As in `sync_modules`.
fn word(folder: &str) -> &str {
    folder.trim_start_matches('_')
}
