//! The config key `syndics`: which keys are syndics, and for which ids each may answer.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use saltern_core::Config;
use saltern_value::{Value, glob};
use saltern_wire::keys::is_safe_id;

pub const NONE_LISTED: &str = "`order_masters` is set, but no key may act as a syndic\n\
    hint: name the syndics' ids in the master's config, as in `syndics: [ID]`, and restart it";

/// Each syndic with its globs. One with none may have any id that no other's globs mean.
#[derive(Default)]
pub struct Policy(BTreeMap<String, Vec<String>>);

impl Policy {
    pub fn read(config: &Config) -> Result<Self> {
        let policy = Self::parse(config.list("syndics"))?;
        match (config.flag("order_masters"), policy.is_empty()) {
            (false, false) => bail!("`syndics` is set, but `order_masters` is not\nhint: set both"),
            (true, true) => tracing::warn!("{NONE_LISTED}"),
            _ => {}
        }
        Ok(policy)
    }

    /// Also fails for `order_masters` alone, with which a master starts and then refuses jobs.
    pub fn check(config: &Config) -> Result<()> {
        ensure!(!(Self::read(config)?.is_empty() && config.flag("order_masters")), NONE_LISTED);
        Ok(())
    }

    fn parse(entries: &[Value]) -> Result<Self> {
        let mut policy = Self::default();
        let mut add = |id: &Value, globs: &[Value]| {
            let is_word = |it: &Value| matches!(it, Value::Str(_) | Value::Int(_));
            let name = id.to_string();
            ensure!(
                is_word(id) && is_safe_id(&name) && !glob::is_pattern(&name),
                "'{id}', under the config key 'syndics', is not an id\nhint: name each syndic in full"
            );
            ensure!(globs.iter().all(is_word), "the minions of the syndic {id} must be globs");
            policy.0.entry(name).or_default().extend(globs.iter().map(Value::to_string));
            Ok(())
        };
        for entry in entries {
            let Some(by_id) = entry.as_map() else {
                add(entry, &[])?;
                continue;
            };
            for (id, globs) in by_id {
                ensure!(
                    globs.is_null() || globs.is_truthy(),
                    "the syndic {id} is allowed no minion\nhint: give it globs, or remove it"
                );
                add(id, if globs.is_null() { &[] } else { globs.one_or_many() })?;
            }
        }
        Ok(policy)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn lists(&self, syndic: &str) -> bool {
        self.0.contains_key(syndic)
    }

    /// Whether one of the syndic's own globs means the id.
    pub fn assigns(&self, syndic: &str, id: &str) -> bool {
        self.0.get(syndic).is_some_and(|globs| globs.iter().any(|it| glob::matches(it, id)))
    }

    pub fn permits(&self, syndic: &str, id: &str) -> bool {
        match self.0.get(syndic) {
            Some(globs) if globs.is_empty() => !self.ids().any(|other| self.assigns(other, id)),
            _ => self.assigns(syndic, id),
        }
    }
}

#[cfg(test)]
mod tests {
    use saltern_value::map;

    use super::*;

    #[test]
    fn globs_confine_a_syndic_and_keep_others_out() {
        let policy = Policy::parse(&["free".into(), map! { "eu" => "eu-*" }.into()]).unwrap();
        for (syndic, id, expected) in [
            ("eu", "eu-1", true),
            ("eu", "us-1", false),
            ("free", "us-1", true),
            ("free", "eu-1", false),
            ("minion", "us-1", false),
        ] {
            assert_eq!(policy.permits(syndic, id), expected, "{syndic} for {id}");
        }
        for entry in ["*".into(), true.into(), map! { "eu" => Value::List(Vec::new()) }.into()] {
            assert!(Policy::parse(&[entry]).is_err());
        }
    }
}
