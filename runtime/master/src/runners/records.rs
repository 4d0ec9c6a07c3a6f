//! The native functions that read the job store.

use saltern_core::{CallError, Reply};
use saltern_engine::{Call, Native};
use saltern_value::{Map, Value};

use super::failed;
use super::run::Run;
use crate::jobs::{Jid, Record, Store};

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        "master.jobs(count=None, without=None)",
        "The recorded jobs, oldest first, each with `jid`, `fun`, `arg`, `tgt`, `tgt_type` and \
         `user`: all of them or the newest `count`, less those of the function `without` and the \
         caller's own.",
        jobs,
    ),
    Native::data(
        "master.job(jid)",
        "One job as in master.jobs, with each target's status under `targets` and the returns \
         under `returns`; or None.",
        job,
    ),
];

fn jobs(call: &Call) -> Result<Reply, CallError> {
    let own = Jid::parse(&Run::of(call)?.jid);
    let count = match call.value("count")? {
        Value::Null => usize::MAX,
        count => (count.as_int().and_then(|count| count.try_into().ok()))
            .ok_or_else(|| call.wrong_type("count", "an integer from 0 up"))?,
    };
    let without = call.value("without")?;
    let is_wanted = |record: &Record| Some(record.jid) != own && record.load["fun"] != without;
    let records =
        Store::open(call.job.engine().config()).and_then(|store| store.latest(count, &is_wanted));
    Ok(Value::from_iter(records.map_err(failed)?.into_iter().map(|record| record.load)).into())
}

fn job(call: &Call) -> Result<Reply, CallError> {
    Run::of(call)?;
    let read = || {
        let store = Store::open(call.job.engine().config())?;
        let record = Jid::parse(&call.text("jid")).map(|jid| store.job(jid)).transpose()?;
        let Some(Record { jid, mut load }) = record.flatten() else { return Ok(None) };
        let targets = store.targets(jid)?.into_iter().map(|(id, status)| (id, status.name()));
        load.insert("targets", Map::from_iter(targets));
        load.insert("returns", Map::from_iter(store.returns(jid)?));
        Ok(Some(load))
    };
    read().map(Reply::from).map_err(failed)
}
