//! Reads a config to its end, whatever it holds, to tell all that stands in Saltern's way.

use std::path::Path;

use saltern_value::{Map, Value};

use super::files::Settings;
use super::{Config, Role, keys};
use crate::Diagnostic;

pub struct Survey {
    /// Without what was refused.
    pub config: Config,
    /// The files that could not be read.
    pub faults: Vec<Diagnostic>,
    pub verdicts: Vec<Verdict>,
}

/// What [`Config::load`] or a daemon would say of one key. [`Config::origins`] has its places.
pub struct Verdict {
    pub key: String,
    /// The item of its list that is meant.
    pub item: Option<Value>,
    pub is_refusal: bool,
    pub said: Diagnostic,
}

impl Survey {
    /// Takes what [`Config::load`] takes.
    pub fn read(role: Role, config_dir: Option<&Path>, overrides: Map) -> Result<Self, Diagnostic> {
        let blank = Settings { faults: Some(Vec::new()), ..Settings::default() };
        let (config_dir, settings) = Config::gather(role, config_dir, overrides, blank)?;
        let (mut values, mut verdicts) = (Map::new(), Vec::new());
        for (key, value) in settings.values {
            let name = key.to_string();
            let kept = judge(&name, keys::unquote(&name, value), &mut verdicts);
            values.extend(kept.map(|value| (key, value)));
        }
        loop {
            let (kept, origins) = (values.clone(), settings.origins.clone());
            let kept = Settings { values: kept, origins, ..Settings::default() };
            let said = match Config::from_settings(role, config_dir.clone(), kept) {
                Ok(config) => {
                    // Those about a key are among the verdicts.
                    let config = Config { warnings: settings.warnings, ..config };
                    let faults = settings.faults.unwrap_or_default();
                    return Ok(Self { config, faults, verdicts });
                }
                Err(said) => said,
            };
            let is_meant = |key: &String| said.message.starts_with(&format!("invalid {key}:"));
            let Some(key) = values.keys().map(Value::to_string).find(is_meant) else {
                return Err(said);
            };
            values.remove(key.as_str());
            verdicts.push(Verdict { key, item: None, is_refusal: true, said });
        }
    }
}

/// Gives what can be kept of a key's value.
fn judge(key: &str, value: Value, verdicts: &mut Vec<Verdict>) -> Option<Value> {
    let warning =
        |value: &Value| Ok(keys::check(key, value)?.or(keys::check_for_daemon(key, value)?));
    let verdict = |item, is_refusal, said| Verdict { key: key.into(), item, is_refusal, said };
    let said: Diagnostic = match warning(&value) {
        Ok(warning) => {
            verdicts.extend(warning.map(|text| verdict(None, false, Diagnostic::new(text))));
            return Some(value);
        }
        Err(said) => said,
    };
    let mut kept = Vec::new();
    let mut refused = Vec::new();
    for item in value.as_list().unwrap_or_default() {
        match warning(&Value::from_iter([item])) {
            Ok(_) => kept.push(item.clone()),
            Err(said) => refused.push(verdict(Some(item.clone()), true, said)),
        }
    }
    // The same words for every item are about the key.
    if kept.is_empty() && refused.iter().all(|it| it.said == said) && refused.len() != 1 {
        refused = vec![verdict(None, true, said)];
    }
    verdicts.extend(refused);
    (!kept.is_empty()).then(|| kept.into())
}

impl Config {
    /// The keys that its files set, in the order of their names.
    pub fn written_keys(&self) -> Vec<&str> {
        let mut keys = Vec::from_iter(self.origins.keys().map(String::as_str));
        keys.sort_unstable();
        keys
    }

    /// The same config with `value` for a key, or else its default. Nothing is derived anew.
    pub fn replacing(&self, key: &str, value: Option<Value>) -> Self {
        let value = value.or_else(|| keys::defaults(self.role).remove(key)).unwrap_or_default();
        let mut config = self.clone();
        if config.git_settings.contains_key(key) {
            config.git_settings.insert(key, value.clone());
        }
        config.opts.insert(key, value);
        config
    }
}
