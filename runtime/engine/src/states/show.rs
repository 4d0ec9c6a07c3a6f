//! The functions that compile states and run none.

use indexmap::IndexSet;
use saltern_core::{CallError, Reply};
use saltern_state::Plan;
use saltern_value::{Map, Value, glob, map};

use super::session::{Session, Step, names};
use crate::natives::Call;

pub(super) fn sls(call: &Call) -> Result<Reply, CallError> {
    Session::look(call, |session| Ok(session.load_mods()?.into_value()?.into()))
}

pub(super) fn low_sls(call: &Call) -> Result<Reply, CallError> {
    Session::look(call, |session| Ok(session.written_chunks()?.into()))
}

pub(super) fn highstate(call: &Call) -> Result<Reply, CallError> {
    Session::look(call, |session| Ok(session.load(session.top_matches()?)?.into_value()?.into()))
}

pub(super) fn lowstate(call: &Call) -> Result<Reply, CallError> {
    Session::look(call, |session| Ok(session.highstate_chunks()?.into()))
}

pub(super) fn states(call: &Call) -> Result<Reply, CallError> {
    Session::look(call, |session| {
        let chunks = session.highstate_chunks()?;
        let files: IndexSet<_> = chunks.iter().map(|chunk| &chunk["__sls__"]).collect();
        Ok(Value::from_iter(files).into())
    })
}

pub(super) fn top(call: &Call) -> Result<Reply, CallError> {
    Session::look(call, |session| Ok(Map::from_iter(session.top_matches()?).into()))
}

pub(super) fn usage(call: &Call) -> Result<Reply, CallError> {
    Session::look(call, |session| {
        let (matches, files) = (session.top_matches()?, session.job.files());
        let mut usage = Map::new();
        for saltenv in files.environments()? {
            let listed = matches.get(&saltenv).map(Vec::as_slice).unwrap_or_default();
            let is_used = |sls: &String| listed.iter().any(|pattern| glob::matches(pattern, sls));
            let (used, unused): (Vec<_>, Vec<_>) =
                files.list_sls(&saltenv)?.into_iter().partition(is_used);
            let (count_used, count_unused) = (used.len(), unused.len());
            let entry = map! {
                "used" => used,
                "unused" => unused,
                "count_all" => count_used + count_unused,
                "count_used" => count_used,
                "count_unused" => count_unused,
            };
            usage.insert(saltenv, entry);
        }
        Ok(usage.into())
    })
}

pub(super) fn sls_exists(call: &Call) -> Result<Reply, CallError> {
    Session::look(call, |session| {
        let exists = session.load_mods().is_ok_and(|high| high.into_value().is_ok());
        Ok(Reply { value: exists.into(), retcode: (!exists).into() })
    })
}

pub(super) fn id_exists(call: &Call) -> Result<Reply, CallError> {
    Session::look(call, |session| {
        let chunks = session.written_chunks()?;
        let declared: IndexSet<_> = chunks.iter().map(|chunk| &chunk["__id__"]).collect();
        let mut wanted = names(&call.value("ids")?).into_iter().map(Value::from);
        Ok(wanted.all(|id| declared.contains(&id)).into())
    })
}

impl Session<'_> {
    fn written_chunks(&self) -> Step<Vec<Map>> {
        Ok(Plan::compile_as_written(self.load_mods()?, self, &self.settings)?.listing())
    }

    fn highstate_chunks(&self) -> Step<Vec<Map>> {
        Ok(self.compile(self.load(self.top_matches()?)?)?.listing())
    }
}
