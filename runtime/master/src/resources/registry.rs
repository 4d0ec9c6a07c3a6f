//! `resources.db`, and the copy in memory that the wire's thread can ask without waiting.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use foldhash::HashMap;
use rusqlite::{Connection, TransactionBehavior};
use saltern_core::{Config, lock};

use super::Resource;
use crate::database::Format;

const FORMAT: Format = Format {
    file_name: "resources.db",
    upgrades: &[],
    schema: "
        CREATE TABLE resources (
            id TEXT PRIMARY KEY, type TEXT NOT NULL, minion TEXT NOT NULL, is_named INT NOT NULL
        ) WITHOUT ROWID;
        CREATE TABLE stock_claims (
            minion TEXT, type TEXT, id TEXT, PRIMARY KEY (minion, type, id)
        ) WITHOUT ROWID;",
};

/// A type and an id.
pub(super) type Claim = (String, String);

/// Only the master changes it. Another process sees it as it was when it opened it.
pub struct Registry {
    /// Held for the whole of a change.
    database: Mutex<Connection>,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    by_id: BTreeMap<String, Arc<Resource>>,
    by_manager: HashMap<String, BTreeSet<String>>,
    /// What each stock minion takes for its own, and acts on whether it was granted or not.
    stock_claims: HashMap<String, Arc<BTreeSet<Claim>>>,
}

impl Index {
    fn insert(&mut self, resource: Arc<Resource>) {
        self.by_manager.entry(resource.manager.clone()).or_default().insert(resource.id.clone());
        self.by_id.insert(resource.id.clone(), resource);
    }

    fn remove(&mut self, resource: &Resource) {
        self.by_id.remove(&resource.id);
        let Some(ids) = self.by_manager.get_mut(&resource.manager) else { return };
        ids.remove(&resource.id);
        if ids.is_empty() {
            self.by_manager.remove(&resource.manager);
        }
    }
}

#[derive(Default)]
struct Change {
    dropped: Vec<Arc<Resource>>,
    added: Vec<Arc<Resource>>,
    stock_claims: Vec<(String, BTreeSet<Claim>)>,
}

/// What came of a registration.
pub(super) struct Outcome {
    pub dropped: Vec<Arc<Resource>>,
    /// Other minions' resources, which keep the ids that were asked for.
    pub kept_by_others: Vec<Arc<Resource>>,
}

impl Registry {
    pub fn create(config: &Config) -> Result<Self> {
        Self::load(FORMAT.create(config)?).context("cannot read the master's resources.db")
    }

    pub fn open(config: &Config) -> Result<Self> {
        Self::load(FORMAT.open(config)?).context("cannot read the master's resources.db")
    }

    fn load(database: Connection) -> rusqlite::Result<Self> {
        let mut index = Index::default();
        for row in
            database.prepare("SELECT * FROM resources")?.query_map([], |row| row.try_into())?
        {
            let (id, kind, manager, is_named) = row?;
            index.insert(Arc::new(Resource { id, kind, manager, is_named }));
        }
        for row in
            database.prepare("SELECT * FROM stock_claims")?.query_map([], |row| row.try_into())?
        {
            let (minion, kind, id) = row?;
            Arc::make_mut(index.stock_claims.entry(minion).or_default()).insert((kind, id));
        }
        Ok(Self { database: database.into(), index: index.into() })
    }

    pub fn get(&self, id: &str) -> Option<Arc<Resource>> {
        lock(&self.index).by_id.get(id).cloned()
    }

    pub fn ids_of(&self, manager: &str) -> Vec<String> {
        lock(&self.index).by_manager.get(manager).into_iter().flatten().cloned().collect()
    }

    /// Those that count with these keys, which are sorted. So is the answer, by id.
    pub fn in_force(&self, accepted: &[String]) -> Vec<Arc<Resource>> {
        let mut all = self.all();
        all.retain(|resource| is_in_force(resource, accepted));
        all
    }

    fn all(&self) -> Vec<Arc<Resource>> {
        lock(&self.index).by_id.values().cloned().collect()
    }

    pub(super) fn stock_claims(&self) -> HashMap<String, Arc<BTreeSet<Claim>>> {
        lock(&self.index).stock_claims.clone()
    }

    /// Makes `wanted` the manager's resources, but for those whose holder does not give way.
    pub(super) fn replace(
        &self,
        manager: &str,
        wanted: BTreeMap<String, Resource>,
        stock_claims: BTreeSet<Claim>,
        gives_way: &dyn Fn(&Resource, &Resource) -> bool,
    ) -> Result<Outcome> {
        let mut database = lock(&self.database);
        let (mut change, mut kept_by_others) = (Change::default(), Vec::new());
        let unwanted = self.ids_of(manager).into_iter().filter(|id| !wanted.contains_key(id));
        change.dropped.extend(unwanted.filter_map(|id| self.get(&id)));
        for resource in wanted.into_values() {
            match self.get(&resource.id) {
                Some(holder) if *holder == resource => {}
                Some(holder) if holder.manager != manager && !gives_way(&holder, &resource) => {
                    kept_by_others.push(holder);
                }
                holder => {
                    change.dropped.extend(holder);
                    change.added.push(resource.into());
                }
            }
        }
        let before = lock(&self.index).stock_claims.get(manager).cloned();
        if *before.unwrap_or_default() != stock_claims {
            change.stock_claims.push((manager.into(), stock_claims));
        }
        Ok(Outcome { dropped: self.apply(&mut database, change)?, kept_by_others })
    }

    /// Drops, and gives, what is no longer in force. The keys are listed while nothing can be
    /// registered, so that a minion which is accepted meanwhile is not taken for a deleted one.
    pub(super) fn prune(
        &self,
        accepted: &dyn Fn() -> Result<Arc<[String]>>,
    ) -> Result<Vec<Arc<Resource>>> {
        let mut database = lock(&self.database);
        let (mut dropped, accepted) = (self.all(), accepted()?);
        dropped.retain(|resource| !is_in_force(resource, &accepted));
        let gone = self.stock_claims().into_keys().filter(|id| accepted.binary_search(id).is_err());
        let stock_claims = gone.map(|id| (id, BTreeSet::new())).collect();
        self.apply(&mut database, Change { dropped, stock_claims, added: Vec::new() })
    }

    fn apply(&self, database: &mut Connection, change: Change) -> Result<Vec<Arc<Resource>>> {
        if change.dropped.is_empty() && change.added.is_empty() && change.stock_claims.is_empty() {
            return Ok(Vec::new());
        }
        write(database, &change).context("cannot write to the master's resources.db")?;
        let mut index = lock(&self.index);
        change.dropped.iter().for_each(|resource| index.remove(resource));
        change.added.into_iter().for_each(|resource| index.insert(resource));
        for (minion, claims) in change.stock_claims {
            match claims.is_empty() {
                true => index.stock_claims.remove(&minion),
                false => index.stock_claims.insert(minion, claims.into()),
            };
        }
        Ok(change.dropped)
    }
}

fn is_in_force(resource: &Resource, accepted: &[String]) -> bool {
    accepted.binary_search(&resource.manager).is_ok()
        && accepted.binary_search(&resource.id).is_err()
}

fn write(database: &mut Connection, change: &Change) -> rusqlite::Result<()> {
    let db = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for resource in &change.dropped {
        db.prepare_cached("DELETE FROM resources WHERE id = ?")?.execute([&resource.id])?;
    }
    for Resource { id, kind, manager, is_named } in change.added.iter().map(Arc::as_ref) {
        db.prepare_cached("INSERT INTO resources VALUES (?, ?, ?, ?)")?
            .execute((id, kind, manager, is_named))?;
    }
    for (minion, claims) in &change.stock_claims {
        db.execute("DELETE FROM stock_claims WHERE minion = ?", [minion])?;
        for (kind, id) in claims {
            db.prepare_cached("INSERT INTO stock_claims VALUES (?, ?, ?)")?
                .execute((minion, kind, id))?;
        }
    }
    db.commit()
}
