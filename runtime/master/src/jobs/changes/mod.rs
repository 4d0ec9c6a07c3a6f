//! Every change that the master makes to the job store.

use rusqlite::{Connection, OptionalExtension, Result};
use saltern_value::Map;
use saltern_wire::codec;

use super::{Jid, Status};

/// How many rows one step of [`expire`] removes, so that returns never wait long.
const EXPIRY_STEP: i64 = 2000;
/// A return counts as one more row for each page that it fills, since each is read to be freed.
const PAGE_BYTES: i64 = 4096;

/// A job that is seen to run outlives its retention, but only by this long.
const RUNNING_GRACE_MICROSECONDS: i64 = 7 * 86_400 * 1_000_000;

pub fn latest_jid(db: &Connection) -> Result<Option<Jid>> {
    db.query_row("SELECT max(jid) FROM jobs", [], |row| row.get(0))
}

pub struct NewJob {
    pub jid: Jid,
    pub load: Map,
    pub targets: Vec<(String, Status)>,
}

pub fn add_job(db: &Connection, job: &NewJob) -> Result<()> {
    let load = codec::encode_map(&job.load);
    db.prepare_cached("INSERT INTO jobs VALUES (?, ?)")?.execute((job.jid, load))?;
    let mut add = db.prepare_cached("INSERT INTO targets VALUES (?, ?, ?)")?;
    job.targets.iter().try_for_each(|(id, status)| add.execute((job.jid, id, status)).map(drop))
}

/// The master's own word on whether it sent the job.
pub fn set_status(db: &Connection, (jid, ids, status): &(Jid, Vec<String>, Status)) -> Result<()> {
    let mut set = db.prepare_cached(
        "UPDATE targets SET status = ? WHERE jid = ? AND minion = ? AND status != 'returned'",
    )?;
    ids.iter().try_for_each(|id| set.execute((status, jid, id)).map(drop))
}

/// Jobs, each with a target that a minion speaks of.
pub type Parts = Vec<(Jid, String)>;

/// A minion's word that it has these jobs, which counts for those that it was sent.
pub fn set_running(db: &Connection, parts: &Parts) -> Result<()> {
    let mut set = db.prepare_cached(
        "UPDATE targets SET status = 'running'
         WHERE jid = ? AND minion = ? AND status IN ('sent', 'lost')",
    )?;
    parts.iter().try_for_each(|(jid, id)| set.execute((jid, id)).map(drop))
}

pub fn decline(db: &Connection, parts: &Parts) -> Result<()> {
    let query = "DELETE FROM targets WHERE jid = ? AND minion = ? AND status IN ('sent', 'lost')";
    parts.iter().try_for_each(|(jid, id)| db.prepare_cached(query)?.execute((jid, id)).map(drop))
}

/// These targets' jobs up to `latest` that they have not returned are lost.
pub fn lose(db: &Connection, (ids, latest): &(Vec<String>, Jid)) -> Result<()> {
    let query = "UPDATE targets INDEXED BY open_targets SET status = 'lost'
        WHERE minion = ? AND jid <= ? AND status IN ('sent', 'running')";
    ids.iter().try_for_each(|id| db.prepare_cached(query)?.execute((id, latest)).map(drop))
}

/// The minions that owe a return.
pub fn debtors(db: &Connection, (): &()) -> Result<Vec<String>> {
    let query = "SELECT DISTINCT minion FROM targets WHERE status IN ('sent', 'running')";
    db.prepare(query)?.query_map([], |row| row.get(0))?.collect()
}

pub struct NewReturn {
    pub jid: Jid,
    pub id: String,
    /// The fields of a `_return`.
    pub fields: Map,
    /// The job, if the return is the first that the master hears of it.
    pub unbidden: Option<NewJob>,
    /// False under `job_cache: False`, which keeps the job and its statuses alone.
    pub is_kept: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receipt {
    First,
    Repeat,
    NeverSent,
}

pub fn add_return(db: &Connection, new: &NewReturn) -> Result<Receipt> {
    new.unbidden.iter().try_for_each(|job| add_job(db, job))?;
    let key = (new.jid, &new.id);
    let mut status =
        db.prepare_cached("SELECT status FROM targets WHERE jid = ? AND minion = ?")?;
    match status.query_row(key, |row| row.get(0)).optional()? {
        None | Some(Status::Offline) => return Ok(Receipt::NeverSent),
        Some(Status::Returned) => return Ok(Receipt::Repeat),
        Some(Status::Sent | Status::Running | Status::Lost) => {}
    }
    db.prepare_cached("UPDATE targets SET status = 'returned' WHERE jid = ? AND minion = ?")?
        .execute(key)?;
    if new.is_kept {
        let kept = ["return", "retcode", "success", "out"].into_iter();
        let reply =
            codec::encode_map(&kept.filter_map(|key| Some((key, new.fields.get(key)?))).collect());
        let mut add = db.prepare_cached("INSERT INTO returns VALUES (?, ?, ?)")?;
        add.execute((new.jid, &new.id, reply))?;
    }
    Ok(Receipt::First)
}

#[derive(Clone)]
pub struct Expiry {
    pub after: Jid,
    pub before: Jid,
    /// Jobs that a command is waiting for, in order.
    pub awaited: Vec<Jid>,
}

/// Removes the oldest of the expired jobs. Gives the jid to go on after, if there may be more.
///
/// A large job takes many steps. Its record goes first, so that nobody is shown a part of it, and
/// its targets last, so that a master which stops half way finds the rest again.
pub fn expire(db: &Connection, expiry: &Expiry) -> Result<Option<Jid>> {
    let mut next = db.prepare_cached(
        "SELECT min(jid) FROM (
            SELECT min(jid) AS jid FROM jobs WHERE jid > ?1 AND jid < ?2
            UNION ALL SELECT min(jid) FROM targets WHERE jid > ?1 AND jid < ?2)",
    )?;
    let (mut after, mut room) = (expiry.after, EXPIRY_STEP);
    while room > 0 {
        let Some(jid) = next.query_row((after, expiry.before), |row| row.get(0))? else {
            return Ok(None);
        };
        if is_spared(db, jid, expiry)? || remove(db, jid, &mut room)? {
            after = jid;
        }
        room -= 1;
    }
    Ok(Some(after))
}

fn is_spared(db: &Connection, jid: Jid, expiry: &Expiry) -> Result<bool> {
    let running = "SELECT 1 FROM jobs CROSS JOIN targets USING (jid)
        WHERE jobs.jid = ? AND status = 'running'";
    let has_grace = expiry.before.0 - jid.0 < RUNNING_GRACE_MICROSECONDS;
    Ok(expiry.awaited.binary_search(&jid).is_ok()
        || (has_grace && db.prepare_cached(running)?.exists([jid])?))
}

/// Removes as many of a job's rows as there is `room` for, and says whether that was all.
fn remove(db: &Connection, jid: Jid, room: &mut i64) -> Result<bool> {
    db.prepare_cached("DELETE FROM jobs WHERE jid = ?")?.execute([jid])?;
    let mut first = db.prepare_cached("SELECT rowid, length(reply) FROM returns WHERE jid = ?")?;
    let mut delete = db.prepare_cached("DELETE FROM returns WHERE rowid = ?")?;
    while *room > 0
        && let Some((row, bytes)) =
            first.query_row([jid], |row| <(i64, i64)>::try_from(row)).optional()?
    {
        delete.execute([row])?;
        *room -= 1 + bytes / PAGE_BYTES;
    }
    let some_targets = "DELETE FROM targets
        WHERE jid = ?1 AND minion IN (SELECT minion FROM targets WHERE jid = ?1 LIMIT ?2)";
    *room -= db.prepare_cached(some_targets)?.execute((jid, (*room).max(0)))? as i64;
    Ok(*room > 0)
}

#[cfg(test)]
mod tests;
