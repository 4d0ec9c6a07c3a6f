//! The job that the module runs in, and the other modules. A key is a path such as `nginx:port`.

use saltern_value::wire;

use crate::export::decode;
use crate::wit::{job, types};
use crate::{Context, FromValue, Map, Outcome, Reply, Result, Value};

/// True under `test=True`. [`crate::Change`] asks for you.
pub fn is_dry_run() -> bool {
    job::is_dry_run()
}

fn found<T: FromValue>(store: &str, key: &str, json: Option<String>) -> Result<T> {
    decode(json.as_deref().unwrap_or("null")).context(format_args!("the {store} '{key}'"))
}

/// A missing grain is null, so ask for an `Option` unless it must be there.
pub fn grain<T: FromValue>(key: &str) -> Result<T> {
    found("grain", key, job::grain(key)?)
}

/// As [`grain`]. Needs `pillar` in the manifest.
pub fn pillar<T: FromValue>(key: &str) -> Result<T> {
    found("pillar key", key, job::pillar(key)?)
}

/// As [`grain`]. Needs `config` in the manifest.
pub fn config<T: FromValue>(key: &str) -> Result<T> {
    found("config key", key, job::config(key)?)
}

/// Calls an execution function by position alone: `call("service.reload", ["nginx"])`. Needs `call`.
pub fn call(
    function: &str,
    positional: impl IntoIterator<Item = impl Into<Value>>,
) -> Result<Value> {
    Ok(call_with(function, positional.into_iter().map(Into::into).collect(), &Map::new())?.value)
}

pub fn call_with(function: &str, positional: Vec<Value>, keywords: &Map) -> Result<Reply> {
    let arguments = types::Arguments {
        positional: wire::encode(&Value::List(positional)),
        keywords: wire::encode_map(keywords),
    };
    let reply = job::call(function, &arguments)?;
    Ok(Reply { value: decode(&reply.value)?, retcode: reply.retcode })
}

/// Applies a state function, such as `file.managed`. Needs `states`.
pub fn apply(function: &str, arguments: &Map) -> Result<Outcome> {
    let types::Outcome { verdict, changes, comment, extra } =
        job::apply(function, &wire::encode_map(arguments))?;
    Ok(Outcome { verdict, changes: decode(&changes)?, comment, extra: decode(&extra)? })
}

pub fn has_function(function: &str) -> bool {
    job::has_function(function)
}

/// Needs `events`.
pub fn send_event(tag: &str, data: impl Into<Value>) -> Result<()> {
    Ok(job::send_event(tag, &wire::encode(&data.into()))?)
}
