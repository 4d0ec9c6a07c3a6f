//! `jobs.db`: its format, and what can be read from it.

use anyhow::{Context, Result};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, OptionalExtension, Params, Row, ToSql};
use saltern_core::Config;
use saltern_value::{Map, Value};
use saltern_wire::codec;

use super::Jid;
use crate::database::Format;

pub(super) const FORMAT: Format = Format { file_name: "jobs.db", schema: SCHEMA, upgrades: &[] };

/// Every table is ordered by job, so new rows go at one end and expired ones leave at the other.
const SCHEMA: &str = "
    CREATE TABLE jobs (jid INTEGER PRIMARY KEY, load BLOB NOT NULL);
    CREATE TABLE targets (
        jid INTEGER, minion TEXT, status TEXT NOT NULL, PRIMARY KEY (jid, minion)
    ) WITHOUT ROWID;
    CREATE INDEX open_targets ON targets (minion) WHERE status IN ('sent', 'running');
    CREATE TABLE returns (jid INTEGER, minion TEXT, reply BLOB NOT NULL, UNIQUE (jid, minion));";

/// How the master is stored as a runner's target. No minion's id has a slash, so none can answer
/// for it.
pub(super) fn own_key(master_id: &str) -> String {
    format!("/{master_id}")
}

/// How far a job got on one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The minion was not connected, and was not sent the job.
    Offline,
    Sent,
    Running,
    Returned,
    /// The minion went away with the job, or came back without it.
    Lost,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Offline => "offline",
            Self::Sent => "sent",
            Self::Running => "running",
            Self::Returned => "returned",
            Self::Lost => "lost",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub jid: Jid,
    /// The job under Salt's keys: `fun`, `arg`, `tgt`, `tgt_type`, `user`, `jid` and any options.
    /// A runner's `fun` is `runner.NAME`, and its one target is the master's id.
    pub load: Map,
}

/// Reads the store. Any process may, whether or not the master runs.
pub struct Store(Connection);

impl Store {
    /// A master that has never run has an empty store, and nothing is created for it.
    pub fn open(config: &Config) -> Result<Self> {
        FORMAT.open(config).map(Self)
    }

    /// The newest `count` jobs that `is_wanted`, oldest first. Older ones are not read.
    pub fn latest(&self, count: usize, is_wanted: &dyn Fn(&Record) -> bool) -> Result<Vec<Record>> {
        let mut query = self.0.prepare_cached("SELECT jid, load FROM jobs ORDER BY jid DESC")?;
        let wanted =
            query.query_map([], record)?.filter(|row| row.as_ref().map_or(true, is_wanted));
        let mut records = wanted.take(count).collect::<Result<Vec<_>, _>>()?;
        records.reverse();
        Ok(records)
    }

    pub fn job(&self, jid: Jid) -> Result<Option<Record>> {
        Ok(self.rows("SELECT jid, load FROM jobs WHERE jid = ?", [jid], record)?.pop())
    }

    /// As [`Self::job`], unless `last` has it: a record may list thousands of targets, and is
    /// needed for the return of each.
    pub(crate) fn job_again<'a>(
        &self,
        jid: Jid,
        last: &'a mut Option<Record>,
    ) -> Result<Option<&'a Record>> {
        if last.as_ref().is_none_or(|record| record.jid != jid) {
            *last = self.job(jid)?;
        }
        Ok(last.as_ref())
    }

    /// In order of id.
    pub fn targets(&self, jid: Jid) -> Result<Vec<(String, Status)>> {
        let query = "SELECT ltrim(minion, '/'), status FROM targets WHERE jid = ? ORDER BY minion";
        self.rows(query, [jid], |row| row.try_into())
    }

    /// In order of id, each with `return` and what it has of `retcode`, `success` and `out`.
    /// A runner's `return` is the data of its `salt/run/JID/ret`.
    pub fn returns(&self, jid: Jid) -> Result<Vec<(String, Map)>> {
        let query = "SELECT ltrim(minion, '/'), reply FROM returns WHERE jid = ? ORDER BY minion";
        self.rows(query, [jid], |row| Ok((row.get(0)?, row.get::<_, Unpacked>(1)?.0)))
    }

    /// One minion's entry of [`Self::returns`].
    pub fn reply(&self, jid: Jid, id: &str) -> Result<Option<Map>> {
        let query = "SELECT reply FROM returns WHERE jid = ? AND minion = ?";
        let reply = self.0.prepare_cached(query)?.query_row((jid, id), |row| row.get(0));
        Ok(reply.optional()?.map(|Unpacked(reply)| reply))
    }

    /// Each job with a target that was sent it and has not returned, newest first.
    pub(super) fn unreturned(&self) -> Result<Vec<(Jid, String)>> {
        let query = "SELECT jid, minion FROM targets WHERE status IN ('sent', 'running', 'lost')
            ORDER BY jid DESC";
        self.rows(query, [], |row| row.try_into())
    }

    fn rows<T>(
        &self,
        query: &str,
        parameters: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let rows: Result<_, _> =
            self.0.prepare_cached(query)?.query_map(parameters, read)?.collect();
        rows.context("cannot read the job store")
    }
}

fn record(row: &Row) -> rusqlite::Result<Record> {
    Ok(Record { jid: row.get(0)?, load: row.get::<_, Unpacked>(1)?.0 })
}

struct Unpacked(Map);

impl FromSql for Unpacked {
    fn column_result(column: ValueRef<'_>) -> FromSqlResult<Self> {
        match codec::decode(column.as_blob()?).map_err(FromSqlError::other)? {
            Value::Map(map) => Ok(Self(map)),
            _ => Err(FromSqlError::InvalidType),
        }
    }
}

impl FromSql for Jid {
    fn column_result(column: ValueRef<'_>) -> FromSqlResult<Self> {
        column.as_i64().map(Self)
    }
}

impl ToSql for Jid {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(column)
    }
}

impl FromSql for Status {
    fn column_result(column: ValueRef<'_>) -> FromSqlResult<Self> {
        let name = column.as_str()?;
        let all = [Self::Offline, Self::Sent, Self::Running, Self::Returned, Self::Lost];
        all.into_iter().find(|status| status.name() == name).ok_or(FromSqlError::InvalidType)
    }
}

impl ToSql for Status {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.name().to_sql(column)
    }
}
