//! `syndics.db`: which syndic holds each id. The first to report an id keeps it, down or up.

use std::collections::BTreeSet;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use rusqlite::{Connection, OptionalExtension};
use saltern_core::Config;
use saltern_wire::keys::is_safe_id;

use super::is_syndic_alone;
use crate::daemon::Master;
use crate::database::Format;
use crate::support::lock;

const FORMAT: Format = Format { file_name: "syndics.db", schema: SCHEMA, upgrades: &[] };
const SCHEMA: &str = "
    CREATE TABLE stock_syndics (id TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE twins (id TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE minions (id TEXT PRIMARY KEY, syndic TEXT NOT NULL) WITHOUT ROWID;
    CREATE INDEX by_syndic ON minions (syndic);";

/// Behind one syndic.
const MOST_MINIONS: i64 = 100_000;

pub struct Holdings(Mutex<Connection>);

impl Holdings {
    pub fn create(config: &Config) -> Result<Self> {
        Ok(Self(FORMAT.create(config)?.into()))
    }

    pub fn is_stock(&self, syndic: &str) -> Result<bool> {
        let db = lock(&self.0);
        Ok(db.prepare_cached("SELECT 1 FROM stock_syndics WHERE id = ?")?.exists([syndic])?)
    }

    pub fn set_stock(&self, syndic: &str, is_stock: bool) -> Result<()> {
        let change = match is_stock {
            true => "INSERT OR IGNORE INTO stock_syndics VALUES (?)",
            false => "DELETE FROM stock_syndics WHERE id = ?",
        };
        lock(&self.0).prepare_cached(change)?.execute([syndic])?;
        Ok(())
    }

    /// Whether a minion has started with this syndic's key.
    pub fn has_twin(&self, syndic: &str) -> Result<bool> {
        Ok(lock(&self.0).prepare_cached("SELECT 1 FROM twins WHERE id = ?")?.exists([syndic])?)
    }

    pub fn add_twin(&self, syndic: &str) -> Result<()> {
        Ok(lock(&self.0).execute("INSERT OR IGNORE INTO twins VALUES (?)", [syndic]).map(drop)?)
    }

    /// Sorted.
    fn ids(&self, syndic: &str) -> Result<Vec<String>> {
        let db = lock(&self.0);
        let mut query = db.prepare_cached("SELECT id FROM minions WHERE syndic = ? ORDER BY id")?;
        Ok(query.query_map([syndic], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Frees those of the syndic's ids that `is_gone`.
    pub fn release(&self, syndic: &str, is_gone: &dyn Fn(&str) -> bool) -> Result<()> {
        let (ids, mut db) = (self.ids(syndic)?, lock(&self.0));
        let db = db.transaction()?;
        for id in ids.iter().filter(|id| is_gone(id)) {
            let change = "DELETE FROM minions WHERE id = ? AND syndic = ?";
            db.prepare_cached(change)?.execute([id, syndic])?;
        }
        Ok(db.commit()?)
    }
}

#[derive(Default)]
pub struct Claims {
    pub granted: BTreeSet<String>,
    /// Each id with the reason.
    refused: Vec<(String, String)>,
}

impl Claims {
    pub fn complaint(&self, syndic: &str) -> Option<String> {
        let (id, reason) = self.refused.first()?;
        let more = match self.refused.len() - 1 {
            0 => String::new(),
            count => format!(" (and {count} more)"),
        };
        Some(format!("the syndic {syndic} may not answer for {id:.255}{more}: {reason}"))
    }
}

/// Why an id is not this syndic's, whoever else has reported it.
fn objection(
    master: &Master,
    accepted: &[String],
    (syndic, is_alone): (&str, bool),
    id: &String,
) -> Option<&'static str> {
    if !is_safe_id(id) {
        Some("it is not a valid id")
    } else if accepted.binary_search(id).is_ok() && !(id == syndic && is_alone) {
        Some("this master has a key with that id")
    } else if master.resources.get(id).is_some() {
        Some("this master has a resource with that id")
    } else if !master.syndics.policy.permits(syndic, id) {
        Some("the master's `syndics` does not give it that id")
    } else {
        None
    }
}

/// The ids that a syndic holds and may still answer for, sorted.
pub fn held_by(master: &Master, syndic: &str) -> Result<Vec<String>> {
    let Some(holdings) = &master.syndics.holdings else { return Ok(Vec::new()) };
    let (accepted, mut ids) = (master.accepted.ids()?, holdings.ids(syndic)?);
    let claimant = (syndic, is_syndic_alone(master, syndic));
    ids.retain(|id| objection(master, &accepted, claimant, id).is_none());
    Ok(ids)
}

/// Decides which of these ids the syndic may answer for, and has it hold those.
pub fn claim(
    master: &Master,
    syndic: &str,
    ids: impl IntoIterator<Item = String>,
) -> Result<Claims> {
    let (mut claims, policy) = (Claims::default(), &master.syndics.policy);
    let Some(holdings) = &master.syndics.holdings else { return Ok(claims) };
    let (accepted, claimant) = (master.accepted.ids()?, (syndic, is_syndic_alone(master, syndic)));
    let keeps = |holder: &String, id: &str| {
        // Two syndics that the config gives the same id stand in for each other.
        let is_relieved = policy.assigns(syndic, id) && !master.syndics.is_present(holder);
        accepted.binary_search(holder).is_ok() && policy.permits(holder, id) && !is_relieved
    };
    let mut db = lock(&holdings.0);
    let (db, mut has_grown) = (db.transaction()?, false);
    for id in ids {
        if let Some(reason) = objection(master, &accepted, claimant, &id) {
            claims.refused.push((id, reason.into()));
            continue;
        }
        let mut find = db.prepare_cached("SELECT syndic FROM minions WHERE id = ?")?;
        match find.query_row([&id], |row| row.get::<_, String>(0)).optional()? {
            Some(holder) if holder == syndic => {}
            Some(holder) if keeps(&holder, &id) => {
                if !policy.assigns(syndic, &id) {
                    claims.refused.push((id, format!("it is behind the syndic {holder}")));
                }
                continue;
            }
            _ => {
                db.prepare_cached("REPLACE INTO minions VALUES (?, ?)")?.execute([&id, syndic])?;
                has_grown = true;
            }
        }
        claims.granted.insert(id);
    }
    if has_grown {
        let query = "SELECT count(*) FROM minions WHERE syndic = ?";
        let count: i64 = db.query_row(query, [syndic], |row| row.get(0))?;
        ensure!(count <= MOST_MINIONS, "the syndic {syndic} has more than {MOST_MINIONS} minions");
    }
    db.commit()?;
    Ok(claims)
}
