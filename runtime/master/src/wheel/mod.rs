//! Wheel functions: what a user or a reaction may do to the master itself. None writes its config
//! or its roots, which would be a way to run anything as root.

mod key;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use saltern_core::{Arguments, Function, Parameter, ParameterKind, suggest};
use saltern_engine::target::Matcher;
use saltern_value::{Map, Value};
use saltern_wire::server::Reach;

use crate::client::{Order, Progress};
use crate::daemon::Master;
use crate::jobs::{self, Publisher};
use crate::minions::Target;

struct Entry {
    name: &'static str,
    /// One that may be left out ends in `?`.
    parameters: &'static [&'static str],
    is_change: bool,
    body: fn(&Arc<Master>, &Map) -> Result<Value>,
}

const MINIONS: &[Entry] =
    &[Entry { name: "minions.connected", parameters: &[], is_change: false, body: connected }];

fn find(function: &str) -> Result<&'static Entry> {
    let all = || key::FUNCTIONS.iter().chain(MINIONS);
    all().find(|entry| entry.name == function).with_context(|| {
        let near = suggest::did_you_mean(function, all().map(|entry| entry.name.to_owned()));
        let hint = near.unwrap_or("the wheel has key.* and minions.connected".into());
        format!("'{function:.200}' is not available.\nhint: {hint}")
    })
}

pub fn is_change(function: &str) -> bool {
    find(function).is_ok_and(|entry| entry.is_change)
}

pub fn describe(function: &str) -> Result<Function> {
    let parameters = find(function)?.parameters.iter().map(|name| Parameter {
        name: name.trim_end_matches('?').into(),
        doc: String::new(),
        kind: if name.ends_with('?') { ParameterKind::Optional } else { ParameterKind::Required },
        type_name: String::new(),
        default: Value::Null,
    });
    Ok(Function { name: function.into(), doc: String::new(), parameters: parameters.collect() })
}

/// It neither checks a rule nor records a job.
pub fn call(master: &Arc<Master>, function: &str, arguments: Arguments) -> Result<Value> {
    let (signature, Arguments { positional, mut keywords }) = (describe(function)?, arguments);
    ensure!(positional.len() <= signature.parameters.len(), "{function} got too many arguments");
    for (Parameter { name, .. }, value) in signature.parameters.iter().zip(positional) {
        ensure!(keywords.insert(name, value).is_none(), "{function} got `{name}` twice");
    }
    if let Some(name) = keywords.keys().find(|name| !signature.declares(&name.to_string())) {
        bail!("{function} has no argument `{name}`");
    }
    for Parameter { name, kind, .. } in &signature.parameters {
        let is_missing = *kind == ParameterKind::Required && keywords[name.as_str()].is_null();
        ensure!(!is_missing, "{function} needs the argument `{name}`");
    }
    (find(function)?.body)(master, &keywords)
}

/// Takes the private keys that the wheel made out of what goes to the job store or the event bus.
/// An orchestration has them deep in its states' changes.
pub fn hide_keys(fields: &mut Map) {
    fn search(value: &mut Value) {
        match value {
            Value::Map(fields) => hide_keys(fields),
            Value::List(items) => items.iter_mut().for_each(search),
            _ => {}
        }
    }
    let is_key = |value: &&mut Value| value.as_str().is_some_and(|it| it.contains("PRIVATE KEY"));
    if let Some(key) = fields.get_mut("priv").filter(is_key) {
        *key = "REDACTED".into();
    }
    fields.values_mut().for_each(search);
}

/// A stock minion holds no connection that says who it is, so it is pinged.
fn connected(master: &Arc<Master>, _: &Map) -> Result<Value> {
    const PATIENCE: Duration = Duration::from_secs(2);
    let accepted = master.accepted.ids()?;
    let reached = |reach| accepted.iter().filter(move |id| master.server().reach(id) == reach);
    let mut ids = Vec::from_iter(reached(Reach::Direct).cloned());
    let stock = Target::new(Value::from_iter(reached(Reach::Stock)), Matcher::List);
    let (resolved, user) = (master.resolve(&stock)?, master.config().get("user").to_string());
    let ping = Order::new(master.config(), stock, "test.ping", Vec::new());
    let job = jobs::publish(master, ping, resolved, Publisher { user, minion: None })?;
    if let Some(following) = job.following {
        while let Some(progress) = following.next(PATIENCE)? {
            if let Progress::Returned { id, .. } = progress {
                ids.push(id);
            }
        }
    }
    ids.sort();
    Ok(ids.into())
}
