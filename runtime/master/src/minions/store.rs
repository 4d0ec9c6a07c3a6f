//! `minions.db`: a row for each top-level key, so that a target reads only the key that it names.

use std::sync::Mutex;

use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior};
use saltern_core::digest::Algorithm;
use saltern_core::{CallError, Config, lock};
use saltern_value::{Map, Value, wire};

use super::inherited;
use crate::database::Format;

/// Values stand apart from the index of `entries`, or each search would read the large ones that
/// it passes.
const FORMAT: Format = Format {
    file_name: "minions.db",
    schema: "
        CREATE TABLE known (
            kind TEXT, minion TEXT, digest TEXT NOT NULL, PRIMARY KEY (kind, minion)
        ) WITHOUT ROWID;
        CREATE TABLE entries (
            minion TEXT, kind TEXT, key TEXT, value TEXT NOT NULL, UNIQUE (minion, kind, key)
        );",
    upgrades: &["
        ALTER TABLE entries RENAME TO old_entries;
        CREATE TABLE entries (
            minion TEXT, kind TEXT, key TEXT, value TEXT NOT NULL, UNIQUE (minion, kind, key)
        );
        INSERT INTO entries SELECT * FROM old_entries;
        DROP TABLE old_entries;"],
};

/// Of one minion's grains, and of its mine.
const MOST_BYTES: usize = 16 << 20;
const MOST_KEYS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Grains,
    Pillar,
    Mine,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Grains, Self::Pillar, Self::Mine];

    pub fn name(self) -> &'static str {
        match self {
            Self::Grains => "grains",
            Self::Pillar => "pillar",
            Self::Mine => "mine",
        }
    }
}

/// Any process may use it, whether or not the master runs.
pub struct Minions {
    database: Mutex<Connection>,
    pub(super) nodegroups: Value,
}

impl Minions {
    /// For the master, which makes the file, with what Salt's master had cached.
    pub fn create(config: &Config) -> anyhow::Result<Self> {
        let is_new = !FORMAT.path(config).exists();
        let minions = Self::with(config, FORMAT.create(config)?);
        if is_new {
            inherited::import(config, &minions)?;
        }
        Ok(minions)
    }

    pub fn open(config: &Config) -> anyhow::Result<Self> {
        Ok(Self::with(config, FORMAT.open(config)?))
    }

    fn with(config: &Config, database: Connection) -> Self {
        Self { database: database.into(), nodegroups: config.get("nodegroups").clone() }
    }

    /// The minions that have such data, sorted.
    pub fn ids(&self, kind: Kind) -> Result<Vec<String>, CallError> {
        self.using(|database| {
            let query = "SELECT minion FROM known WHERE kind = ? ORDER BY minion";
            database.prepare_cached(query)?.query_map([kind.name()], |row| row.get(0))?.collect()
        })
    }

    /// All of a minion's data, or the entry under `key` alone. `None` if it never sent any.
    pub fn read(&self, id: &str, kind: Kind, key: Option<&str>) -> Result<Option<Map>, CallError> {
        let rows = self.using(|database| {
            let pair = |row: &rusqlite::Row| <(String, String)>::try_from(row);
            let rows: Vec<_> = match key {
                Some(key) => database
                    .prepare_cached(
                        "SELECT key, value FROM entries WHERE minion = ? AND kind = ? AND key = ?",
                    )?
                    .query_map((id, kind.name(), key), pair)?
                    .collect::<Result<_, _>>()?,
                None => database
                    .prepare_cached(
                        "SELECT key, value FROM entries WHERE minion = ? AND kind = ? ORDER BY key",
                    )?
                    .query_map((id, kind.name()), pair)?
                    .collect::<Result<_, _>>()?,
            };
            let is_known = !rows.is_empty() || digest(database, id, kind)?.is_some();
            Ok(is_known.then_some(rows))
        })?;
        let decoded =
            |(key, text): (String, String)| Ok((key, wire::decode(&text).map_err(failed)?));
        rows.map(|rows| rows.into_iter().map(decoded).collect()).transpose()
    }

    /// Writes nothing if the data is as it was, which it is for most state runs.
    pub fn replace(&self, id: &str, kind: Kind, data: &Map) -> Result<(), CallError> {
        let new = Algorithm::Sha256.hex(wire::encode_map(data).as_bytes());
        if self.using(|database| digest(database, id, kind))?.is_some_and(|old| old == new) {
            return Ok(());
        }
        self.add(id, kind, data, Some(&new))
    }

    pub fn extend(&self, id: &str, kind: Kind, data: &Map) -> Result<(), CallError> {
        self.add(id, kind, data, None)
    }

    /// With a `digest`, `data` takes the place of all that is there.
    fn add(&self, id: &str, kind: Kind, data: &Map, digest: Option<&str>) -> Result<(), CallError> {
        // The pillar is the operator's, and the rest the minion's.
        let fits = |keys, bytes| kind == Kind::Pillar || (keys <= MOST_KEYS && bytes <= MOST_BYTES);
        let is_added = fits(data.len(), 0)
            && self.using(|database| {
                let change = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
                if digest.is_some() {
                    delete_entries(&change, id, kind)?;
                }
                insert(&change, id, kind, data, digest.unwrap_or_default())?;
                let query = "SELECT count(*), total(octet_length(key) + octet_length(value))
                    FROM entries WHERE minion = ? AND kind = ?";
                let (keys, bytes): (i64, f64) = change
                    .prepare_cached(query)?
                    .query_row((id, kind.name()), |row| row.try_into())?;
                match fits(keys as usize, bytes as usize) {
                    true => change.commit().map(|()| true),
                    false => Ok(false),
                }
            })?;
        is_added.then_some(()).ok_or_else(|| {
            CallError::invalid(format!(
                "the {} of {id} would pass {MOST_KEYS} keys or {} MiB",
                kind.name(),
                MOST_BYTES >> 20
            ))
        })
    }

    pub fn remove(&self, id: &str, kind: Kind, key: &str) -> Result<(), CallError> {
        self.changing(|change| {
            let query = "DELETE FROM entries WHERE minion = ? AND kind = ? AND key = ?";
            change.execute(query, (id, kind.name(), key))?;
            let query = "UPDATE known SET digest = '' WHERE kind = ? AND minion = ?";
            change.execute(query, (kind.name(), id)).map(drop)
        })
    }

    pub fn clear(&self, id: &str, kind: Kind) -> Result<(), CallError> {
        self.changing(|change| {
            delete_entries(change, id, kind)?;
            let query = "DELETE FROM known WHERE kind = ? AND minion = ?";
            change.execute(query, (kind.name(), id)).map(drop)
        })
    }

    /// Drops all that is known of a minion whose key is gone.
    pub fn forget(&self, id: &str) -> Result<(), CallError> {
        Kind::ALL.into_iter().try_for_each(|kind| self.clear(id, kind))
    }

    fn using<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, CallError> {
        work(&mut lock(&self.database)).map_err(failed)
    }

    fn changing(
        &self,
        work: impl FnOnce(&Transaction) -> rusqlite::Result<()>,
    ) -> Result<(), CallError> {
        self.using(|database| {
            let change = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            work(&change)?;
            change.commit()
        })
    }
}

fn failed(error: impl std::fmt::Display) -> CallError {
    CallError::failed(format!("cannot use the master's {}: {error}", FORMAT.file_name))
}

fn digest(database: &Connection, id: &str, kind: Kind) -> rusqlite::Result<Option<String>> {
    let query = "SELECT digest FROM known WHERE kind = ? AND minion = ?";
    database.prepare_cached(query)?.query_row((kind.name(), id), |row| row.get(0)).optional()
}

fn delete_entries(change: &Transaction, id: &str, kind: Kind) -> rusqlite::Result<()> {
    let query = "DELETE FROM entries WHERE minion = ? AND kind = ?";
    change.prepare_cached(query)?.execute((id, kind.name())).map(drop)
}

/// `digest` is that of all the minion's data of this kind, or empty.
fn insert(
    change: &Transaction,
    id: &str,
    kind: Kind,
    data: &Map,
    digest: &str,
) -> rusqlite::Result<()> {
    let mut entry = change.prepare_cached("REPLACE INTO entries VALUES (?, ?, ?, ?)")?;
    for (key, value) in data {
        entry.execute((id, kind.name(), key.to_string(), wire::encode(value)))?;
    }
    let mut known = change.prepare_cached("REPLACE INTO known VALUES (?, ?, ?)")?;
    known.execute((kind.name(), id, digest)).map(drop)
}
