//! The config of a repository or of a user.

use std::collections::BTreeMap;

use salt::prelude::*;

use crate::repo::{Commas, Repo, Reporting, Who};

pub struct Config {
    repo: Repo,
    scope: &'static str,
}

impl Config {
    pub fn new(directory: Option<&str>, who: &Who, global: bool) -> Result<Self> {
        ensure!(global || directory.is_some(), "'cwd' argument required unless global=True");
        let repo = Repo::around(directory.filter(|_| !global).unwrap_or("/"), who)?;
        Ok(Self { repo, scope: if global { "--global" } else { "--local" } })
    }

    fn line<'a>(&self, action: &'a str, key: &'a str, value: Option<&'a str>) -> Vec<&'a str> {
        [self.scope, action, "--", key].into_iter().chain(value).collect()
    }

    fn read(&self, action: &str, key: &str, value_regex: Option<&str>) -> Result<Vec<String>> {
        let line = [vec!["config", "--null"], self.line(action, key, value_regex)].concat();
        let records = self.repo.ask(&line)?.unwrap_or_default();
        Ok(records.split_terminator('\0').map(Into::into).collect())
    }

    fn change(&self, action: &str, key: &str, value: Option<&str>) -> Result<()> {
        self.repo.run(&[vec!["config"], self.line(action, key, value)].concat()).map(drop)
    }

    /// None if the key is not set.
    pub fn values(&self, key: &str) -> Result<Option<Vec<String>>> {
        Ok(Some(self.read("--get-all", key, None)?).filter(|values| !values.is_empty()))
    }

    pub fn matching(
        &self,
        key_regex: &str,
        value_regex: Option<&str>,
    ) -> Result<BTreeMap<String, Vec<String>>> {
        let mut found = BTreeMap::<String, Vec<String>>::new();
        for record in self.read("--get-regexp", key_regex, value_regex)? {
            let (key, value) = record.split_once('\n').unwrap_or((&record, ""));
            found.entry(key.into()).or_default().push(value.into());
        }
        Ok(found)
    }

    pub fn set(&self, key: &str, values: &[String], add: bool) -> Result<()> {
        values.iter().enumerate().try_for_each(|(index, value)| {
            self.change(if add || index > 0 { "--add" } else { "--replace-all" }, key, Some(value))
        })
    }

    pub fn unset(&self, key: &str, value_regex: Option<&str>, all: bool) -> Result<()> {
        self.change(if all { "--unset-all" } else { "--unset" }, key, value_regex)
    }
}

#[derive(Arguments)]
pub struct Values {
    /// The key's one value.
    pub value: Option<String>,
    /// The key's several values.
    multivar: Option<Commas>,
}

impl Values {
    pub fn into_list(self) -> Result<Vec<String>> {
        match (self.value, self.multivar) {
            (Some(_), Some(_)) => bail!("Only one of 'value' and 'multivar' is permitted"),
            (Some(value), None) => Ok(vec![value]),
            (None, Some(Commas(values))) if !values.is_empty() => Ok(values),
            (None, _) => bail!("One of 'value' and 'multivar' is required"),
        }
    }
}

#[derive(Arguments)]
pub struct Place {
    /// A directory in the repository.
    cwd: Option<String>,
    who: Who,
    _reporting: Reporting,
    /// The user's config, in place of a repository's.
    global: bool,
}

impl Place {
    fn config(&self) -> Result<Config> {
        Config::new(self.cwd.as_deref(), &self.who, self.global)
    }
}

/// The last value of a key, or null.
#[salt::function]
pub fn config_get(
    /// The key.
    key: String,
    place: Place,
    /// Gives a list of all its values.
    all: bool,
) -> Result<Value> {
    let values = place.config()?.values(&key)?;
    Ok(if all { values.into() } else { values.and_then(|mut values| values.pop()).into() })
}

/// The values of each key that matches a regular expression.
#[salt::function]
pub fn config_get_regexp(
    /// The expression for keys.
    key: String,
    /// An expression for values.
    value_regex: Option<String>,
    place: Place,
) -> Result<BTreeMap<String, Vec<String>>> {
    place.config()?.matching(&key, value_regex.as_deref())
}

/// Sets a key, and gives its values.
#[salt::function]
pub fn config_set(
    /// The key.
    key: String,
    values: Values,
    place: Place,
    /// Keeps the values that it has.
    add: bool,
) -> Result<Option<Vec<String>>> {
    let config = place.config()?;
    config.set(&key, &values.into_list()?, add)?;
    config.values(&key)
}

/// Removes a key's value.
#[salt::function]
pub fn config_unset(
    /// The key.
    key: String,
    /// An expression for the value to remove.
    value_regex: Option<String>,
    place: Place,
    /// Allows removing more than one.
    all: bool,
) -> Result<bool> {
    let config = place.config()?;
    ensure!(config.values(&key)?.is_some(), "Key '{key}' does not exist");
    config.unset(&key, value_regex.as_deref(), all).map(|()| true)
}
