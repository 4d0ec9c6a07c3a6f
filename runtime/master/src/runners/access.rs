//! The runners over tokens, and the ways to the wheel from a template or an orchestration.

use saltern_core::{Arguments, CallError, Outcome, Reply};
use saltern_engine::{Call, Native};
use saltern_value::{Map, Value, map};

use super::failed;
use super::run::{Run, client};
use crate::access::Tokens;
use crate::client::Client;
use crate::wheel;

pub(super) const DELETE_TOKEN: &str = "auth.del_token";

pub(super) const RUNNERS: &[Native] = &[
    Native::data("auth.list_tokens()", "Who holds a token, and from when until when.", |call| {
        let holders = tokens(call)?.holders().map_err(failed)?.into_iter().map(|holder| {
            map! {
                "user" => holder.user,
                "eauth" => holder.eauth,
                "start" => holder.start,
                "expire" => holder.expire,
            }
        });
        Ok(Value::from_iter(holders).into())
    }),
    Native::data("auth.revoke(user)", "Revokes all of a user's tokens, and counts them.", |call| {
        Ok(tokens(call)?.revoke_all(&call.text("user")).map_err(failed)?.into())
    })
    .changing(),
    Native::data(
        "auth.del_token(token)",
        "Revokes a token, and tells whether it existed.",
        |call| Ok(tokens(call)?.revoke(&call.text("token")).map_err(failed)?.into()),
    )
    .changing(),
];

pub(super) const SALTUTIL: &[Native] = &[Native::data(
    "saltutil.wheel(name, *args, **kwargs)",
    "On a master, runs a wheel function, and gives its `fun`, `jid`, `return` and `success`.",
    |call| {
        let positional = call.rest.iter().map(|value| value.to_value());
        run(call, positional.collect::<Result<_, _>>()?).map(Reply::from)
    },
)];

pub(super) const STATES: &[Native] = &[Native::state(
    "salt.wheel(name, **kwargs)",
    "Runs a wheel function, such as key.accept, with the state's other arguments.",
    state,
)];

fn tokens(call: &Call) -> Result<Tokens, CallError> {
    Tokens::open(call.job.engine().config()).map_err(failed)
}

fn run(call: &Call, positional: Vec<Value>) -> Result<Map, CallError> {
    let function = call.text("name");
    if call.scope.dry_run && wheel::is_change(&function) {
        return Err(CallError::denied(format!("{function} may not run in a dry run")));
    }
    let mut keywords = call.extra_map()?;
    keywords.retain(|key, _| !key.to_string().starts_with("__"));
    // A pillar's template is in no run.
    let master = match Run::of(call) {
        Ok(_) => client(call)?,
        Err(_) => Client::new(call.job.engine().config()),
    };
    let errand = master.wheel(&function, Arguments { positional, keywords }).map_err(failed)?;
    let jid = errand.jid.clone();
    let outcome = errand.wait().map_err(failed)?;
    Ok(map! {
        "fun" => format!("wheel.{function}"),
        "jid" => jid,
        "return" => outcome.value,
        "success" => outcome.retcode == 0,
    })
}

fn state(call: &Call) -> Result<Outcome, CallError> {
    let said = |verb| format!("Wheel function '{}' {verb}.", call.text("name"));
    if call.scope.dry_run {
        wheel::describe(&call.text("name")).map_err(failed)?;
        return Ok(Outcome {
            result: None,
            comment: said("would be executed"),
            ..Outcome::default()
        });
    }
    let ended = run(call, Vec::new())?;
    let is_success = ended["success"].is_truthy();
    Ok(Outcome {
        result: Some(is_success),
        changes: map! { "return" => &ended["return"] },
        comment: said(if is_success { "executed" } else { "failed" }),
        extra: map! { "__jid__" => &ended["jid"] },
    })
}
