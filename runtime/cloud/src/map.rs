//! Map files: the machines that each profile should have.

use std::collections::HashSet;
use std::path::{self, Path};

use anyhow::{Context, Result, bail, ensure};
use saltern_core::Arguments;
use saltern_value::{Map, Value, map};

use crate::{Cloud, Machine};

impl Cloud {
    /// The machines of a file or a `salt://` URL, in its order: all of them, or those of `names`.
    pub fn read_map(&self, path: &str, names: &[String]) -> Result<Vec<Machine>> {
        let mut machines = self.machines_in(path).with_context(|| format!("the map {path}"))?;
        let all = HashSet::<&str>::from_iter(machines.iter().map(|machine| &*machine.name));
        if let Some(name) = names.iter().find(|name| !all.contains(name.as_str())) {
            bail!("the map {path} has no machine '{name}'");
        }
        machines.retain(|machine| names.is_empty() || names.contains(&machine.name));
        Ok(machines)
    }

    fn machines_in(&self, path: &str) -> Result<Vec<Machine>> {
        let source = if path.starts_with("salt://") {
            path.into()
        } else {
            ensure!(Path::new(path).is_file(), "there is no such file");
            path::absolute(path)?.to_string_lossy().into_owned()
        };
        let keywords =
            map! { "path" => source, "default_renderer" => self.config().get("renderer") };
        let profiles = self.job.run("slsutil.renderer", Arguments::new([], keywords))?.reply.value;
        let profiles = profiles.as_map().context("it must map profiles to their machines")?;
        ensure!(!profiles.contains_key("include"), "`include` is not supported\nhint: use Jinja's");

        let (mut machines, mut names) = (Vec::new(), HashSet::new());
        for (profile, listed) in profiles {
            for entry in listed.one_or_many() {
                check_indentation(entry)?;
                let alone = || Map::from_iter([(entry, Value::Null)]);
                for (name, overrides) in entry.as_map().cloned().unwrap_or_else(alone) {
                    let (name, overrides) = named(&name, overrides)?;
                    ensure!(names.insert(name.clone()), "it names '{name}' twice");
                    machines.push(self.machine(&profile.to_string(), &name, &overrides)?);
                }
            }
        }
        ensure!(!machines.is_empty(), "it has no machines");
        Ok(machines)
    }
}

/// Settings that are level with their machine's name would each be made a machine.
fn check_indentation(entry: &Value) -> Result<()> {
    let mut pairs = entry.as_map().into_iter().flatten();
    let Some((name, Value::Null)) = pairs.next() else { return Ok(()) };
    let is_setting = |key: &&Value| ["grains", "minion", "tag"].iter().any(|usual| *key == usual);
    match pairs.map(|(key, _)| key).find(is_setting) {
        Some(key) => bail!("'{key}' would be a machine\nhint: indent it further than '{name}'"),
        None => Ok(()),
    }
}

fn named(key: &Value, overrides: Value) -> Result<(String, Map)> {
    let overrides = match overrides {
        Value::Null | Value::Bool(_) => Map::new(),
        Value::Map(overrides) => overrides,
        other => bail!("the settings of '{key}' must be a mapping, not {}", other.kind()),
    };
    match overrides.get("name").unwrap_or(key) {
        name @ (Value::Str(_) | Value::Int(_)) => Ok((name.to_string(), overrides)),
        other => bail!("{other:?} is not a machine's name\nhint: put it in quotes"),
    }
}
