//! The built-in beacons. The minion calls each again and again on an instance of its own, which
//! is where a beacon remembers what it has seen. None changes anything.

mod gauges;
mod inotify;
mod service;

use salt::prelude::*;

salt::execution_module!(gauges::diskusage, inotify::inotify, gauges::load, service::service);

/// A beacon's config is a list of mappings, which together are its settings.
fn settings(config: Vec<Map>) -> Map {
    config.into_iter().flatten().collect()
}

fn switch(settings: &Map, key: &str, default: bool) -> Result<bool> {
    match &settings[key] {
        Value::Null => Ok(default),
        given => given.as_bool().context(format_args!("`{key}` must be True or False")),
    }
}

/// The entries under `key`, each with its own settings.
fn subjects(settings: &Map, key: &str) -> Result<Vec<(String, Map)>> {
    let subjects = settings[key].as_map().context(format_args!("it needs `{key}`, a mapping"))?;
    let read = |(name, own): (&Value, &Value)| {
        ensure!(
            own.is_null() || own.as_map().is_some(),
            "the settings of {name} must be a mapping"
        );
        Ok((name.to_string(), own.as_map().cloned().unwrap_or_default()))
    };
    subjects.iter().map(read).collect()
}
