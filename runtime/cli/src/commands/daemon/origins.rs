//! Adds the file and line to a daemon's complaint about a key of its config.

use std::collections::HashMap;

use saltern_core::{Config, Diagnostic, Location};

/// Where each key was last set. It outlasts the config, which the daemon takes.
pub struct Origins(HashMap<String, Location>);

impl Origins {
    pub fn of(config: &Config) -> Self {
        let last = |key: &str| Some((key.into(), config.origins(key).last()?.clone()));
        Self(config.written_keys().into_iter().filter_map(last).collect())
    }

    /// Only an error that says `config key 'NAME'`, in its message or its hint, can be placed.
    pub fn locate(&self, error: anyhow::Error) -> anyhow::Error {
        let is_located = error.downcast_ref().is_some_and(|it: &Diagnostic| it.location.is_some());
        let text = format!("{error:#}");
        let key = text.split_once("config key '").and_then(|(_, rest)| rest.split('\'').next());
        let Some(origin) = key.and_then(|key| self.0.get(key)).filter(|_| !is_located) else {
            return error;
        };
        let said = match text.split_once("\nhint: ") {
            Some((message, hint)) => Diagnostic::new(message).hint(hint),
            None => Diagnostic::new(&text),
        };
        said.at(origin.clone()).into()
    }
}
