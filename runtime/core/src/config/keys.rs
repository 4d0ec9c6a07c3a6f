//! The table of known keys: their defaults, and what setting one comes to.

use std::sync::LazyLock;

use saltern_value::{Map, Value};

use super::Role;
use crate::Diagnostic;

static TABLE: LazyLock<Value> =
    LazyLock::new(|| saltern_yaml::load(include_str!("keys.yaml")).expect("the table is YAML"));

const SECTIONS: [&str; 7] = [
    "supported",
    "unsupported",
    "tuning",
    "fleet",
    "unsupported_by_daemons",
    "tuning_of_daemons",
    "inert",
];
const NO_DEFAULT: &str = "unset";
/// Each takes text or a number.
const NAMES: [&str; 5] = ["id", "saltenv", "pillarenv", "environment", "state_top_saltenv"];

pub fn defaults(role: Role) -> Map {
    let differences: &[&str] = match role {
        Role::Minion => &[],
        Role::Proxy => &["proxy"],
        Role::Master => &["master"],
        Role::Spm => &["master", "spm"],
    };
    (SECTIONS.iter().chain(differences))
        .filter_map(|section| TABLE[*section].as_map())
        .flatten()
        .filter(|(_, default)| **default != NO_DEFAULT)
        .collect()
}

/// Whether the key is a setting of any kind, and so not the user's own data.
pub fn is_known(key: &str) -> bool {
    SECTIONS.iter().any(|section| TABLE[*section].get(key).is_some())
}

/// Refuses a setting that Saltern would have to ignore or guess at, or returns a warning about it.
pub fn check(key: &str, value: &Value) -> Result<Option<String>, Diagnostic> {
    if differs("unsupported", key, value) {
        return Err(unsupported(key));
    }
    refuse_sdb(key, value)?;
    super::git::check_sources(key, value)?;
    if differs("tuning", key, value) {
        return Ok(Some(no_effect(key)));
    }
    let default = ["types", "supported", "spm"].iter().find_map(|section| TABLE[*section].get(key));
    let wanted = match (default, value) {
        (_, Value::Null | Value::Bool(false)) => return Ok(None),
        (_, Value::List(_) | Value::Map(_)) if NAMES.contains(&key) => "text",
        _ if NAMES.contains(&key) => return Ok(None),
        // Each takes a second form: a domain, and the longest queue.
        _ if matches!(key, "minion_id_remove_domain" | "state_queue") => return Ok(None),
        (Some(Value::Bool(_)), Value::Bool(_) | Value::Int(0 | 1)) => return Ok(None),
        (Some(Value::Bool(_)), _) => "True or False",
        (Some(Value::List(_)), Value::Str(_)) => return Ok(None),
        (Some(default), _) if !default.is_null() && *default != NO_DEFAULT => default.kind(),
        _ => return Ok(None),
    };
    if wanted == value.kind() {
        return Ok(None);
    }
    Err(mistyped(key, wanted, value))
}

/// As [`check`], for the keys that only a daemon would act on.
pub fn check_for_daemon(key: &str, value: &Value) -> Result<Option<String>, Diagnostic> {
    if differs("unsupported_by_daemons", key, value) {
        return Err(unsupported(key));
    }
    // As text, `auto_accept: 'False'` would accept every key.
    match (daemons_default(key), value) {
        (_, Value::Null | Value::Bool(false)) => {}
        // As a list, `interface` would open the master on every address. `master` may be one.
        (Some(default @ Value::Str(_)), _)
            if *default != NO_DEFAULT && value.as_str().is_none() && key != "master" =>
        {
            return Err(mistyped(key, "text", value));
        }
        (_, Value::Int(0 | 1)) | (Some(Value::Bool(_)), Value::Bool(_)) => {}
        (Some(Value::Bool(_)), _) => return Err(mistyped(key, "True or False", value)),
        (Some(Value::Map(_)), _) if value.is_truthy() && value.as_map().is_none() => {
            return Err(mistyped(key, "a mapping", value));
        }
        (Some(Value::Int(_)), _) if value.as_float().is_none() => {
            return Err(mistyped(key, "a number", value));
        }
        _ => {}
    }
    Ok(differs("tuning_of_daemons", key, value).then(|| no_effect(key)))
}

fn daemons_default(key: &str) -> Option<&'static Value> {
    ["fleet", "master", "proxy"].iter().find_map(|section| TABLE[*section].get(key))
}

/// The number that was written in quotes for a daemon's key that takes one. Else the value as it is.
pub fn unquote(key: &str, value: Value) -> Value {
    let (Some(Value::Int(_)), Value::Str(text)) = (daemons_default(key), &value) else {
        return value;
    };
    let fraction = || text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    text.trim()
        .parse()
        .ok()
        .map(Value::Int)
        .or_else(|| fraction().map(Value::Float))
        .unwrap_or(value)
}

/// Whether `section` lists the key, and the value does something that its default does not.
fn differs(section: &str, key: &str, value: &Value) -> bool {
    TABLE[section].get(key).is_some_and(|default| {
        let is_on = default.is_truthy() && *default != NO_DEFAULT;
        value != default && (is_on || value.is_truthy())
    })
}

fn unsupported(key: &str) -> Diagnostic {
    Diagnostic::new(format!("the config key '{key}' is not supported"))
        .hint("remove it, or use a config folder of Saltern's own with -c")
}

fn mistyped(key: &str, wanted: &str, value: &Value) -> Diagnostic {
    let error =
        Diagnostic::new(format!("the config key '{key}' must be {wanted}, not {}", value.kind()));
    let lacks_quotes = wanted == "text" && !matches!(value, Value::List(_) | Value::Map(_));
    if lacks_quotes { error.hint("put the value in quotes") } else { error }
}

fn no_effect(key: &str) -> String {
    format!("the config key '{key}' has no effect in Saltern")
}

pub fn refuse_sdb(key: &str, value: &Value) -> Result<(), Diagnostic> {
    if has_sdb_url(value) {
        let message = format!("the config key '{key}' holds an sdb:// URL, which is not supported");
        return Err(Diagnostic::new(message).hint("write the value itself, or keep it in pillar"));
    }
    Ok(())
}

/// Salt replaces each of these with a value from a store.
fn has_sdb_url(value: &Value) -> bool {
    match value {
        Value::Str(text) => text.starts_with("sdb://"),
        Value::List(items) => items.iter().any(has_sdb_url),
        Value::Map(map) => map.values().any(has_sdb_url),
        _ => false,
    }
}
