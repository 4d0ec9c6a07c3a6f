//! Orchestration: the state language, run on the master with its own id, grains and pillar, or on
//! a masterless minion.

use saltern_core::{Arguments, CallError, Job as _, ModuleKind, Reply};
use saltern_value::{Value, map};

use crate::natives::{Call, Native};

/// The keywords that a `state.*` function gets as they are, where they are given.
const PASSED_ON: [&str; 5] = ["saltenv", "test", "exclude", "pillar", "pillarenv"];

macro_rules! orchestrating {
    ($name:literal, $doc:literal) => {
        Native::data(
            concat!(
                $name,
                "(mods, saltenv='base', test=None, exclude=None, pillar=None, pillarenv=None, \
                 pillar_enc=None)"
            ),
            $doc,
            orchestrate,
        )
    };
}

macro_rules! showing {
    ($name:literal, $doc:literal) => {
        Native::data(
            concat!(
                $name,
                "(mods, saltenv='base', test=None, queue=False, pillar=None, pillarenv=None, \
                 pillar_enc=None)"
            ),
            $doc,
            |call| by_id(call, "state.show_sls", &["mods"]),
        )
    };
}

pub(crate) const FUNCTIONS: &[Native] = &[orchestrating!(
    "state.orchestrate",
    "Applies an orchestration on a masterless minion. Only `salt.state` works there, and its \
     target can match only this minion."
)];

pub(crate) const RUNNERS: &[Native] = &[
    orchestrating!(
        "state.orchestrate",
        "Applies SLS files on the master, whose `salt` states act on minions. With `test=True` it \
         is a dry run, on the minions too."
    ),
    orchestrating!("state.orch", "The same as state.orchestrate."),
    orchestrating!("state.sls", "The same as state.orchestrate."),
    Native::data(
        "state.orchestrate_single(fun, name, test=None, queue=False, pillar=None, **kwargs)",
        "Applies one state function on the master, with the other keywords as its arguments.",
        |call| apply(call, "state.single", &["fun", "name"]),
    ),
    Native::data(
        "state.orchestrate_high(data, test=None, queue=False, pillar=None, **kwargs)",
        "Applies states on the master that are given as data, as to state.high.",
        |call| apply(call, "state.high", &["data"]),
    ),
    showing!("state.orchestrate_show_sls", "The declarations in an orchestration's SLS files."),
    showing!("state.orch_show_sls", "The same as state.orchestrate_show_sls."),
];

fn orchestrate(call: &Call) -> Result<Reply, CallError> {
    if !call.flag("mods") {
        return Err(CallError::invalid(format!("{}: `mods` names no SLS file", call.function())));
    }
    let Reply { value, retcode } = apply(call, "state.sls", &["mods"])?;
    let value = map! { "data" => value, "outputter" => "highstate", "retcode" => retcode };
    Ok(Reply { value: value.into(), retcode })
}

/// As in Salt, a state that failed fails the orchestration even if an `onfail` answered it.
fn apply(call: &Call, function: &str, positional: &[&str]) -> Result<Reply, CallError> {
    let Reply { value, retcode } = by_id(call, function, positional)?;
    let mut results =
        value[call.job.id()].as_map().into_iter().flat_map(|results| results.values());
    let has_failed = retcode != 0 || results.any(|result| result["result"] == Value::Bool(false));
    Ok(Reply { value, retcode: has_failed.into() })
}

/// What an execution function returns, under the master's id.
fn by_id(call: &Call, function: &str, positional: &[&str]) -> Result<Reply, CallError> {
    call.refuse("pillar_enc")?;
    let positional = positional.iter().map(|name| call.value(name)).collect::<Result<_, _>>()?;
    let mut keywords = call.extra_map()?;
    for name in PASSED_ON.into_iter().filter(|name| !call.get(name).is_null()) {
        keywords.insert(name, call.value(name)?);
    }
    // On a master they run side by side, and inside each other, unless they ask to queue.
    if call.job.engine().natives().find(ModuleKind::Execution, "master.publish").is_some() {
        keywords.insert(if call.flag("queue") { "queue" } else { "concurrent" }, true);
    }
    let Reply { value, retcode } =
        call.job.call(function, Arguments { positional, keywords }, &call.scope)?;
    Ok(Reply { value: map! { call.job.id() => value }.into(), retcode })
}
