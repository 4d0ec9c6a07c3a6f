//! Keeps the config's passwords out of the log, whatever message quotes one.

use saltern_core::secrets::is_name;
use saltern_value::{Map, Value};

/// Anything shorter would be found in ordinary words.
const SHORTEST: usize = 6;

#[derive(Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn of(config: &Map) -> Self {
        let mut secrets = Self::default();
        config.iter().for_each(|(key, value)| secrets.gather(key, value));
        // One may be a part of another.
        secrets.0.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets
    }

    fn gather(&mut self, key: &Value, value: &Value) {
        match value {
            Value::Map(map) => map.iter().for_each(|(key, value)| self.gather(key, value)),
            Value::List(items) => items.iter().for_each(|item| self.gather(key, item)),
            // YAML makes a number of a password of digits.
            Value::Str(_) | Value::Int(_) if key.as_str().is_some_and(is_name) => {
                self.0.extend(Some(value.to_string()).filter(|text| text.len() >= SHORTEST));
            }
            _ => {}
        }
    }

    pub fn hide(&self, message: &mut String) {
        self.0.iter().for_each(|secret| *message = message.replace(secret, "<redacted>"));
    }
}
