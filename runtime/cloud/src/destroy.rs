//! Destroys machines, and then removes their keys.

use anyhow::{Context, Result, ensure};
use saltern_value::{Map, Value, map};

use crate::selection::{Chosen, about};
use crate::{Cloud, Report, Selection};

impl Cloud {
    /// What [`Self::destroy`] would do.
    pub fn describe_destruction(&self, selection: &Selection) -> String {
        selection.describe_with(|one| {
            let key = self.key_of(one).ok().flatten();
            let key = key.map(|id| format!(", with the minion key '{id}'")).unwrap_or_default();
            match &one.node["id"] {
                Value::Null => format!(" (only its record: its provider does not list it){key}"),
                id if *id == *one.name => key,
                id => format!(" ({id}){key}"),
            }
        })
    }

    pub fn destroy(&self, selection: Selection) -> Report {
        let outcomes = self.each(&selection.chosen, |one| self.destroy_one(one));
        selection.report(outcomes)
    }

    fn destroy_one(&self, one: &Chosen) -> Result<Value> {
        self.check_not_interrupted()?;
        let Chosen { name, site, node, recorded } = one;
        let _claim = self.ledger.claim(name, recorded.as_ref())?;
        let key = self.key_of(one)?;
        self.fleet.announce(name, "destroying", "destroying instance", about(site));
        let outcome = if node.is_null() {
            map! { "Destroyed" => format!("{name} was already gone.") }.into()
        } else {
            let mut driver = self.driver(site)?;
            let outcome = driver.act("destroy", name, node, Map::new())?;
            ensure!(outcome != Value::Bool(false), "its driver did not destroy it");
            outcome
        };
        (self.say)(&format!("{name}: destroyed"));
        if let Some(script) = one.record().and_then(|record| record.removal.as_ref()) {
            let removed = key
                .as_ref()
                .context("its key is not accepted")
                .and_then(|id| self.fleet.run(id, "cmd.run", vec![script.into()]));
            if let Err(error) = removed {
                (self.say)(&format!(
                    "{name}: the minion's config and key stay on the host: {error:#}"
                ));
            }
        }
        if let Some(id) = key {
            self.fleet.delete_key(&id).context("it was destroyed, but its key was not removed")?;
            (self.say)(&format!("{name}: the key '{id}' is removed"));
        }
        if one.record().is_some() {
            self.ledger.forget(name)?;
        }
        self.fleet.announce(name, "destroyed", "destroyed instance", about(site));
        Ok(outcome)
    }

    /// The id of its accepted key. One that was made for another machine is never its own.
    fn key_of(&self, one: &Chosen) -> Result<Option<String>> {
        let record = one.record();
        let id = record.map_or(Some(&one.name), |record| record.minion_id.as_ref());
        let Some(id) = id else { return Ok(None) };
        let Some(key) = self.fleet.accepted_key(id)? else { return Ok(None) };
        let is_own = match record {
            Some(record) if !record.keys.is_empty() || !record.is_finished => record.owns(&key),
            // Its minion was installed by other means.
            _ => !self.ledger.all()?.iter().any(|(_, other)| other.owns(&key)),
        };
        Ok(is_own.then(|| id.clone()))
    }
}
