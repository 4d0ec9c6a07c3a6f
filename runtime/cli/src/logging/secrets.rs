//! Keeps the config's passwords out of the log, whatever message quotes one.

use saltern_value::{Map, Value};

/// How the name of a key that holds a secret ends.
const ENDINGS: [&str; 5] = ["password", "passwd", "passphrase", "secret", "token"];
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
        let is_secret = |key: &str| ENDINGS.iter().any(|ending| key.ends_with(ending));
        match value {
            Value::Map(map) => map.iter().for_each(|(key, value)| self.gather(key, value)),
            Value::List(items) => items.iter().for_each(|item| self.gather(key, item)),
            Value::Str(text) if text.len() >= SHORTEST && key.as_str().is_some_and(is_secret) => {
                self.0.push(text.clone());
            }
            _ => {}
        }
    }

    pub fn hide(&self, message: &mut String) {
        self.0.iter().for_each(|secret| *message = message.replace(secret, "<redacted>"));
    }
}
