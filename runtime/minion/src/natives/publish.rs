//! The `publish` execution module: jobs that a minion asks its master to run elsewhere.

use std::time::{Duration, Instant};

use saltern_core::{CallError, Reply};
use saltern_engine::{Call, Native};
use saltern_value::{Map, Value, map};

use super::master;

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(300);

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        "publish.publish(tgt, fun, arg=None, tgt_type='glob', returner='', timeout=5, via_master=None)",
        "Runs a function on other minions, if the master's `peer` allows it, and gives the returns that come in time.",
        |call| {
            let returns = publish(call, "clean")?;
            Ok(Map::from_iter(returns.iter().map(|(id, data)| (id, &data["ret"]))).into())
        },
    )
    .changing(),
    Native::data(
        "publish.full_data(tgt, fun, arg=None, tgt_type='glob', returner='', timeout=5)",
        "As publish.publish, with each return under the key `ret`.",
        |call| Ok(publish(call, "full")?.into()),
    )
    .changing(),
    Native::data(
        "publish.runner(fun, arg=None, timeout=5)",
        "Runs a runner function on the master, if its `peer_run` allows it.",
        runner,
    )
    .changing(),
];

/// What both kinds of request carry.
fn request_fields(call: &Call) -> Result<Map, CallError> {
    let given = match call.value("arg")? {
        Value::Str(text) => saltern_yaml::yamlify_arg(&text),
        other => other,
    };
    Ok(map! {
        "fun" => call.text("fun"),
        "arg" => given.one_or_many().to_vec(),
        "tmo" => call.value("timeout")?,
        "no_parse" => Value::List(Vec::new()),
    })
}

fn runner(call: &Call) -> Result<Reply, CallError> {
    Ok(master(call)?.request("minion_runner", request_fields(call)?)?.into())
}

fn publish(call: &Call, form: &str) -> Result<Map, CallError> {
    call.refuse("returner")?;
    call.refuse("via_master")?;
    if call.text("fun").starts_with("publish.") {
        return Err(CallError::invalid("a function of `publish` cannot be published"));
    }
    let timeout = saltern_core::clock::seconds(&call.value("timeout")?);
    let timeout = timeout.ok_or_else(|| call.wrong_type("timeout", "a number of seconds"))?;
    let mut fields = request_fields(call)?;
    fields.extend(map! {
        "tgt" => call.value("tgt")?,
        "tgt_type" => call.text("tgt_type"),
        "ret" => "",
        "form" => form,
    });
    let (master, started) = (master(call)?, Instant::now());
    let job = master.request("minion_pub", fields)?;
    if !job.is_truthy() {
        tracing::warn!(
            "the master did not publish {}\nhint: see `peer` in its config",
            call.text("fun")
        );
    }
    let (targets, mut pause) = (job["minions"].one_or_many(), FIRST_PAUSE);
    let mut returns = Map::new();
    // The protocol has no way to wait for returns.
    while !targets.iter().all(|id| returns.contains_key(id)) && started.elapsed() < timeout {
        call.scope.cancellation.sleep(pause)?;
        pause = (pause * 2).min(LONGEST_PAUSE);
        if let Value::Map(so_far) = master.request("pub_ret", map! { "jid" => &job["jid"] })? {
            returns = so_far;
        }
    }
    Ok(returns)
}
