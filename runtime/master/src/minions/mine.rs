//! The mine: what minions publish for each other, and who may read it.

use indexmap::IndexSet;
use saltern_core::{CallError, Config};
use saltern_value::{Map, Value};

use super::{Kind, Minions, Target, check_depth, targets};
use crate::pattern::{self, Fit};

/// An entry with this key holds its value under [`DATA`], beside who may read it.
const WRAPPED: &str = "__saltmine_acl__";
const DATA: &str = "__data__";

/// Each that one request names is looked up for every target.
const MOST_FUNCTIONS: usize = 256;

impl Minions {
    /// Each of `ids` that has an entry for `function`, with its value, as the master may see it.
    pub fn mine_entries(&self, ids: &[String], function: &str) -> Result<Map, CallError> {
        self.entries_where(ids, function, &|_| Ok(true))
    }

    fn entries_where(
        &self,
        ids: &[String],
        function: &str,
        is_allowed: &dyn Fn(&Map) -> Result<bool, CallError>,
    ) -> Result<Map, CallError> {
        let mut found = Map::new();
        for id in ids {
            let entry = self.read(id, Kind::Mine, Some(function))?;
            match entry.and_then(|mut entry| entry.remove(function)) {
                Some(Value::Map(mut wrapped)) if wrapped.contains_key(WRAPPED) => {
                    if is_allowed(&wrapped)? {
                        found.insert(id, wrapped.remove(DATA).unwrap_or_default());
                    }
                }
                Some(value) => drop(found.insert(id, value)),
                None => {}
            }
        }
        Ok(found)
    }

    /// Whether `allow_tgt` lets `reader` see an entry. A malformed one lets nobody.
    fn may_read(&self, reader: &str, entry: &Map) -> Result<bool, CallError> {
        let Some(expression) = entry.get("allow_tgt") else { return Ok(true) };
        let Ok(kind) = entry["allow_tgt_type"].as_str().unwrap_or("glob").parse() else {
            return Ok(false);
        };
        let target = Target { expression: expression.clone(), kind, delimiter: ":".into() };
        // The author never learns the outcome, so its patterns for pillar values hold.
        let readers = targets::check_size(&target).and_then(|()| self.resolve(&target, &[reader]));
        Ok(readers.is_ok_and(|readers| !readers.ids.is_empty()))
    }
}

pub(super) fn keep(minions: &Minions, id: &str, fields: &Map) -> Result<(), CallError> {
    let data = fields["data"].as_map();
    let data = data.ok_or_else(|| CallError::invalid("mine data must be a mapping"))?;
    check_depth(data)?;
    match fields["clear"].is_truthy() {
        true => minions.replace(id, Kind::Mine, data),
        false => minions.extend(id, Kind::Mine, data),
    }
}

pub(super) fn answer(
    minions: &Minions,
    config: &Config,
    reader: &str,
    fields: &Map,
) -> Result<Value, CallError> {
    let (functions, is_several): (IndexSet<String>, _) = match &fields["fun"] {
        Value::Str(names) => (names.split(',').map(String::from).collect(), names.contains(',')),
        names => (names.one_or_many().iter().map(Value::to_string).collect(), true),
    };
    if functions.len() > MOST_FUNCTIONS {
        return Err(CallError::invalid(format!(
            "one request may name at most {MOST_FUNCTIONS} mine functions"
        )));
    }
    let mut granted = Vec::new();
    for function in &functions {
        if is_granted(config, reader, function, Fit::Whole) {
            granted.push(function);
        } else if is_granted(config, reader, function, Fit::Start) {
            // Salt would answer, and an empty answer would have a template drop its peers.
            return Err(CallError::denied(format!(
                "the master's `mine_get` does not allow {reader} to read {function:.200}\n{}",
                pattern::HINT
            )));
        }
    }
    if granted.is_empty() {
        return Ok(Map::new().into());
    }
    let target = Target {
        expression: fields["tgt"].clone(),
        kind: fields["tgt_type"].as_str().unwrap_or("glob").to_lowercase().parse()?,
        delimiter: ":".into(),
    };
    let ids = minions.resolve_for_minion(&target, &minions.ids(Kind::Mine)?, &[])?.ids;
    let mut by_function = Map::new();
    for function in granted {
        let found =
            minions.entries_where(&ids, function, &|entry| minions.may_read(reader, entry))?;
        if !is_several {
            return Ok(found.into());
        } else if !found.is_empty() {
            by_function.insert(function, found);
        }
    }
    Ok(by_function.into())
}

/// The config's `mine_get` maps patterns of ids to patterns of the functions that they may read.
fn is_granted(config: &Config, reader: &str, function: &str, fit: Fit) -> bool {
    let matches = |pattern: &Value, text: &str| pattern::matches(pattern, text, fit);
    let rules = config.get("mine_get");
    rules.is_null()
        || rules.as_map().into_iter().flatten().any(|(readers, functions)| {
            matches(readers, reader)
                && functions.one_or_many().iter().any(|pattern| matches(pattern, function))
        })
}
