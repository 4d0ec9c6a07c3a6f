//! The providers and profiles of the config, with what they extend.

use anyhow::{Context, Result, anyhow, bail, ensure};
use saltern_core::suggest::did_you_mean;
use saltern_value::{Map, Value};

const MAX_EXTENSIONS: usize = 50;

pub struct Catalog {
    /// The `cloud` file, under the command line's flags.
    pub(crate) main: Map,
    pub(crate) providers: Vec<Provider>,
    /// As written. One that is faulty stands in no other's way.
    pub(crate) profiles: Map,
    /// For the command to log.
    pub warnings: Vec<String>,
}

pub(crate) struct Provider {
    pub alias: String,
    pub driver: String,
    pub settings: Map,
}

impl Provider {
    pub fn label(&self) -> String {
        format!("{}:{}", self.alias, self.driver)
    }
}

impl Catalog {
    pub(crate) fn new(
        main: Map,
        written: &Map,
        profiles: Map,
        warnings: Vec<String>,
    ) -> Result<Self> {
        let mut providers = Vec::<Provider>::new();
        for (alias, entries) in written {
            let alias = alias.to_string();
            for entry in entries.one_or_many() {
                let settings = extended(entry, |name| parent_provider(written, name))
                    .with_context(|| format!("the provider '{alias}'"))?;
                // One with no driver is there to be extended.
                let Some(driver) = settings["driver"].as_str().map(String::from) else { continue };
                ensure!(
                    !providers.iter().any(|other| other.alias == alias && other.driver == driver),
                    "the provider '{alias}' has two entries for the driver '{driver}'"
                );
                providers.push(Provider { alias: alias.clone(), driver, settings });
            }
        }
        Ok(Self { main, providers, profiles, warnings })
    }

    /// The providers that `all`, an alias, a driver's name or `ALIAS:DRIVER` means.
    pub(crate) fn providers_like(&self, word: &str) -> Result<Vec<&Provider>> {
        ensure!(
            !self.providers.is_empty(),
            "there are no cloud providers\nhint: write one, with its `driver`, in cloud.providers"
        );
        let found = Vec::from_iter(self.providers.iter().filter(|provider| {
            ["all", &provider.alias, &provider.driver, &provider.label()].contains(&word)
        }));
        if found.is_empty() { Err(self.no_provider(word)) } else { Ok(found) }
    }

    /// The one that a profile means by an alias or `ALIAS:DRIVER`.
    pub(crate) fn provider(&self, name: &str) -> Result<&Provider> {
        let is_meant = |provider: &&Provider| provider.alias == name || provider.label() == name;
        self.providers.iter().find(is_meant).ok_or_else(|| self.no_provider(name))
    }

    fn no_provider(&self, name: &str) -> anyhow::Error {
        let known = Vec::from_iter(self.providers.iter().map(Provider::label)).join(", ");
        let known = if known.is_empty() { "none" } else { &known };
        anyhow!("there is no provider '{name}'\nhint: those with a `driver` are: {known}")
    }

    pub(crate) fn profile(&self, name: &str) -> Result<Map> {
        let find = |name: &str| {
            let found = self.profiles.iter().find(|(known, _)| is_written_as(known, name));
            found.map(|(_, profile)| profile).with_context(|| {
                let hint = did_you_mean(name, self.profiles.keys().map(Value::to_string));
                let hint = hint.unwrap_or("`--list-profiles all` lists them".into());
                format!("there is no profile '{name}'\nhint: {hint}")
            })
        };
        extended(find(name)?, find).with_context(|| format!("the profile '{name}'"))
    }

    /// The provider that a profile's settings name.
    pub(crate) fn provider_of(&self, profile: &Map) -> Result<&Provider> {
        ensure!(profile["provider"].is_truthy(), "it needs the setting 'provider'");
        self.provider(&profile["provider"].to_string())
    }
}

/// An entry, laid over all that it `extends`.
fn extended<'a>(entry: &'a Value, find: impl Fn(&str) -> Result<&'a Value>) -> Result<Map> {
    let (mut chain, mut next) = (Vec::new(), Some(entry));
    while let Some(entry) = next {
        ensure!(chain.len() < MAX_EXTENSIONS, "its `extends` go round in a circle");
        let entry = entry.as_map().context("it must be a mapping of settings")?;
        let parent = Some(&entry["extends"]).filter(|name| !name.is_null());
        next = parent.map(|name| find(&name.to_string())).transpose()?;
        chain.push(entry);
    }
    let mut settings = Map::new();
    chain.into_iter().rev().for_each(|entry| merge(&mut settings, entry));
    settings.remove("extends");
    Ok(settings)
}

fn parent_provider<'a>(written: &'a Map, name: &str) -> Result<&'a Value> {
    let (alias, driver) = name.split_once(':').unwrap_or((name, ""));
    let entries = written[alias].one_or_many();
    let has_driver = |entry: &&Value| {
        entry["driver"] == driver || entry["extends"].to_string().ends_with(&format!(":{driver}"))
    };
    match (entries.iter().find(has_driver), entries) {
        (Some(entry), _) => Ok(entry),
        (None, [only]) if driver.is_empty() || only["driver"].is_null() => Ok(only),
        _ => {
            bail!("it extends '{name}', which is no provider\nhint: write `extends: ALIAS:DRIVER`")
        }
    }
}

/// Mappings are merged at every depth, and all else is replaced.
pub(crate) fn merge(into: &mut Map, from: &Map) {
    for (key, value) in from {
        match (into.get_mut(key), value) {
            (Some(Value::Map(old)), Value::Map(new)) => merge(old, new),
            _ => drop(into.insert(key, value)),
        }
    }
}

/// YAML reads a name or an id such as 2024 as a number.
pub(crate) fn is_written_as(value: &Value, word: &str) -> bool {
    value == word || value.as_int().is_some_and(|number| word.parse() == Ok(number))
}
