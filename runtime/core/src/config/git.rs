//! The keys about git repositories, whose passwords no template or module may see.

use saltern_value::{Map, Value};

use crate::{Diagnostic, logins};

/// Gives those keys as they were written, and leaves them in `opts` without their secrets.
pub(super) fn take_settings(opts: &mut Map) -> Map {
    let is_about_git = |key: &Value| {
        let starts = ["gitfs_", "git_pillar_", "ext_pillar"];
        key.as_str().is_some_and(|key| starts.iter().any(|start| key.starts_with(start)))
    };
    let settings: Map = opts.iter().filter(|(key, _)| is_about_git(key)).collect();
    opts.extend(without_secrets(&settings));
    settings
}

fn without_secrets(settings: &Map) -> Map {
    let is_secret = |key: String| key.ends_with("password") || key.ends_with("passphrase");
    let entry = |(key, value): (&Value, &Value)| match is_secret(key.to_string()) {
        true => (hide(key), Value::from("********")),
        false => (hide(key), hide(value)),
    };
    settings.iter().map(entry).collect()
}

fn hide(value: &Value) -> Value {
    match value {
        Value::Str(text) => logins::hide(text).into(),
        Value::List(items) => items.iter().map(hide).collect(),
        Value::Map(map) => without_secrets(map).into(),
        other => other.clone(),
    }
}

/// Refuses a file server backend or an external pillar that Saltern does not have.
pub(super) fn check_sources(key: &str, value: &Value) -> Result<(), Diagnostic> {
    let known: &[&str] = match key {
        "fileserver_backend" if value.is_truthy() => &["roots", "gitfs", "git"],
        "ext_pillar" if value.is_truthy() => &["git"],
        _ => return Ok(()),
    };
    let mut names = value.one_or_many().iter().flat_map(|item| match item.as_map() {
        Some(map) => map.keys().collect(),
        None => vec![item],
    });
    match names.find(|name| !known.iter().any(|known| *name == known)) {
        None => Ok(()),
        Some(name) => {
            let message = format!("'{}' in the config key '{key}' is not supported", hide(name));
            Err(Diagnostic::new(message).hint(format!("Saltern has {}", known.join(", "))))
        }
    }
}
