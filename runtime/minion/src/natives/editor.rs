//! What the functions and states of the schedule and of beacons have in common.

use saltern_core::{CallError, Outcome, Reply};
use saltern_engine::Call;
use saltern_value::{Map, Value, map};
use saltern_yaml::Flow;

use crate::standing::{Desk, Kind};

pub(super) type Done = Result<Outcome, CallError>;

pub(super) struct Editor<'a> {
    pub desk: Desk<'a>,
    pub name: String,
    /// The call's other keywords.
    pub keywords: Map,
    pub is_test: bool,
    pub persist: bool,
}

impl<'a> Editor<'a> {
    pub fn new(call: &'a Call, kind: Kind) -> Result<Self, CallError> {
        let mut keywords = call.extra_map()?;
        keywords.retain(|key, _| !key.to_string().starts_with("__"));
        let mut take = |key: &str| keywords.remove(key).map(|value| value.is_truthy());
        let is_test = take("test") == Some(true) || call.scope.dry_run;
        let is_offline = take("offline") == Some(true) || call.flag("offline");
        let persist =
            is_offline || take("persist").unwrap_or(kind == Kind::Schedule || call.flag("save"));
        Ok(Self {
            desk: Desk::open(call, kind, is_offline)?,
            name: call.text("name"),
            keywords,
            is_test,
            persist,
        })
    }

    pub fn current(&self) -> Option<&Value> {
        self.desk.listing.get(&self.name)
    }

    /// Sets the named entry, or with null removes it. The comments are for a test and for the change.
    pub fn set(&self, entry: Value, changes: Value, comments: [String; 2]) -> Done {
        match self.desk.objection(&self.name) {
            Some(objection) => failed(objection),
            None => {
                self.edit(map! { &self.name => entry }, map! { &self.name => changes }, comments)
            }
        }
    }

    pub fn edit(&self, edits: Map, changes: Map, [predicted, done]: [String; 2]) -> Done {
        if self.is_test {
            return Ok(Outcome { result: None, comment: predicted, changes, ..Outcome::default() });
        }
        self.desk.edit(edits, self.persist)?;
        Ok(Outcome { result: Some(true), comment: done, changes, ..Outcome::default() })
    }
}

pub(super) fn unchanged(comment: String) -> Done {
    Ok(Outcome { result: Some(true), comment, ..Outcome::default() })
}

pub(super) fn failed(comment: String) -> Done {
    Ok(Outcome { result: Some(false), comment, ..Outcome::default() })
}

/// A state has other words than its function for a change that was made.
pub(super) fn reworded(done: Done, comment: String) -> Done {
    done.map(|outcome| match outcome.result == Some(true) && !outcome.changes.is_empty() {
        true => Outcome { comment, ..outcome },
        false => outcome,
    })
}

/// As an execution function answers.
pub(super) fn reply(done: Done) -> Result<Reply, CallError> {
    let Outcome { result, comment, changes, .. } = done?;
    let mut reply = map! { "comment" => comment, "result" => result != Some(false) };
    if result.is_some() && !changes.is_empty() {
        reply.insert("changes", changes);
    }
    Ok(Reply { value: reply.into(), retcode: i32::from(result == Some(false)) })
}

/// As YAML under the kind's key, unless the call's `return_yaml` is false.
pub(super) fn listed(call: &Call, kind: Kind, entries: Value) -> Reply {
    match call.flag("return_yaml") {
        true => {
            saltern_yaml::dump(&map! { kind.key() => entries }.into(), Flow::Block.into()).into()
        }
        false => entries.into(),
    }
}

pub(super) fn enabled_or_disabled(is_on: bool) -> (&'static str, &'static str) {
    if is_on { ("enabled", "Enabled") } else { ("disabled", "Disabled") }
}
