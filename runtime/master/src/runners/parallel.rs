//! The state `salt.parallel_runners`, which is native because a module has no threads.

use std::thread;

use saltern_core::{Arguments, CallError, Job as _, Outcome};
use saltern_engine::{Call, Native};
use saltern_value::{Map, Value, map};

use super::spawn;

/// Each takes a thread, and connections to the master.
const MAX_RUNNERS: usize = 64;

pub(super) const STATES: &[Native] = &[Native::state(
    "salt.parallel_runners(name, runners)",
    "Runs runners at the same time, and fails if one of them does. `runners` maps a label to that \
     runner's `name`, which is by default the label, and its `arg` and `kwarg`.",
    parallel_runners,
)];

fn parallel_runners(call: &Call) -> Result<Outcome, CallError> {
    let runners = match call.value("runners")? {
        Value::Map(runners) => runners,
        name @ Value::Str(_) => map! { name => Value::Null },
        _ => return Err(call.wrong_type("runners", "a mapping or a runner's name")),
    };
    if runners.len() > MAX_RUNNERS {
        return Err(CallError::invalid(format!("at most {MAX_RUNNERS} runners can run at once")));
    }
    let requests = runners.iter().map(|(label, given)| request(label, given, call.scope.saltenv()));
    let requests = requests.collect::<Result<Vec<_>, _>>()?;
    if call.scope.dry_run {
        let comment = format!("Runners {} would be executed.", listed(runners.keys()));
        return Ok(Outcome { result: None, comment, ..Outcome::default() });
    }

    let (job, scope) = (&call.job, &call.scope);
    let runs = thread::scope(|threads| {
        let start = |request| spawn(threads, move || job.call("saltutil.runner", request, scope));
        let finish = |thread: Result<thread::ScopedJoinHandle<'_, _>, CallError>| {
            thread?.join().unwrap_or_else(|_| Err(CallError::failed("the runner crashed")))
        };
        Vec::from_iter(Vec::from_iter(requests.into_iter().map(start)).into_iter().map(finish))
    });
    let (mut returns, mut failed) = (Map::new(), Vec::new());
    for (label, run) in runners.keys().zip(runs) {
        let run =
            run.map_or_else(|error| map! { "return" => error.message }.into(), |run| run.value);
        if !run["success"].is_truthy() || run["return"].get("Error").is_some() {
            failed.push(label);
        }
        returns.insert(label, &run["return"]);
    }
    let comment = match failed[..] {
        [] => "All runner functions executed successfully.".into(),
        [label] => format!("Runner {label} failed."),
        _ => format!("Runners {} failed.", listed(failed.iter().copied())),
    };
    let (result, changes) = (Some(failed.is_empty()), changes(returns));
    Ok(Outcome { result, changes, comment, ..Outcome::default() })
}

/// The arguments of `saltutil.runner` for one entry, which is a mapping or a list of mappings.
fn request(label: &Value, given: &Value, saltenv: &str) -> Result<Arguments, CallError> {
    let invalid = |what: &dyn std::fmt::Display| {
        CallError::invalid(format!(
            "the runner '{label}' cannot take `{what}`\n\
             hint: it takes `name`, `arg` and `kwarg`, and its keywords go under `kwarg`"
        ))
    };
    let mut keywords = map! { "name" => label, "saltenv" => saltenv, "full_return" => true };
    for part in given.one_or_many() {
        for (key, value) in part.as_map().ok_or_else(|| invalid(part))? {
            if !["name", "arg", "kwarg"].iter().any(|known| key == known) {
                return Err(invalid(key));
            }
            keywords.insert(key, value);
        }
    }
    Ok(Arguments::new([], keywords))
}

/// Orchestrations that changed nothing and did not fail leave no changes, for `onchanges`.
fn changes(mut returns: Map) -> Map {
    let is_noop = |result: &Value| !result["changes"].is_truthy() && result["result"].is_truthy();
    let is_idle = |run: &Value| run.as_map().is_some_and(|results| results.values().all(is_noop));
    returns.retain(|_, value| {
        value["outputter"] != "highstate"
            || !value["data"].as_map().is_some_and(|runs| runs.values().all(is_idle))
    });
    if returns.is_empty() {
        returns
    } else {
        map! { "ret" => returns }
    }
}

fn listed<'a>(labels: impl Iterator<Item = &'a Value>) -> String {
    Vec::from_iter(labels.map(Value::to_string)).join(", ")
}
