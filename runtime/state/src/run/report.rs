//! Results in Salt's format.

use saltern_core::Outcome;
use saltern_value::{Map, Value};

use crate::IndexMap;
use crate::chunk::Chunk;

const MASK: &str = "**********";

/// What became of one state.
#[derive(Clone)]
pub(super) struct Finished {
    pub outcome: Outcome,
    /// False if its requisites ruled it out.
    pub has_run: bool,
    /// How often it was called, counting retries and `mod_watch`; 1 if never.
    pub calls: usize,
    pub start_time: String,
    pub milliseconds: f64,
}

impl Finished {
    pub fn has_failed(&self) -> bool {
        self.outcome.result == Some(false)
    }
}

/// The results of a run, by tag, in the order in which the states finished.
#[derive(Debug, Default)]
pub struct Report {
    results: IndexMap<String, Map>,
}

impl Report {
    pub fn has_failures(&self) -> bool {
        self.results.values().any(|result| result["result"] == Value::Bool(false))
    }

    pub fn has_changes(&self) -> bool {
        self.results.values().any(|result| result["changes"].is_truthy())
    }

    /// Drops the states that succeeded and changed nothing.
    pub fn make_terse(&mut self) {
        self.results
            .retain(|_, result| !result["result"].is_truthy() || result["changes"].is_truthy());
    }

    pub fn into_map(self) -> Map {
        self.results.into_iter().collect()
    }

    pub(super) fn add(&mut self, chunk: &Chunk, run_number: usize, finished: Finished) -> &Map {
        let Outcome { result, changes, comment, extra } = finished.outcome;
        if result == Some(false) && finished.has_run {
            tracing::error!("{}", comment.trim_end());
        } else {
            tracing::info!("Completed state [{}]: {comment}", chunk.name);
        }
        let mut entry = Map::new();
        entry.reserve(10);
        entry.insert("name", &chunk.arguments["name"]);
        entry.extend(extra);
        entry.insert("changes", changes);
        entry.insert("result", result);
        entry.insert("comment", comment);
        entry.insert("__sls__", chunk.origin.sls.as_deref());
        entry.insert("__run_num__", run_number);
        entry.insert("start_time", finished.start_time);
        entry.insert("duration", finished.milliseconds);
        entry.insert("__id__", &chunk.id);
        if !finished.has_run {
            entry.insert("__state_ran__", false);
        }
        self.results.entry(chunk.tag()).insert_entry(entry).into_mut()
    }
}

/// `no_log`: hides all text in the comment, the changes and the warnings.
pub(super) fn mask(outcome: &mut Outcome) {
    if !outcome.comment.is_empty() {
        MASK.clone_into(&mut outcome.comment);
    }
    let mut pending: Vec<_> = outcome.changes.values_mut().collect();
    pending.extend(outcome.extra.get_mut("warnings"));
    while let Some(value) = pending.pop() {
        match value {
            Value::Str(_) | Value::Bytes(_) if value.is_truthy() => *value = MASK.into(),
            Value::List(items) => pending.extend(items),
            Value::Map(entries) => pending.extend(entries.values_mut()),
            _ => {}
        }
    }
}
