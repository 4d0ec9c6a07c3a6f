//! Reads and sets the job's environment variables, which the commands of `cmd` inherit.

use salt::prelude::*;
use salt::{job, process};

salt::execution_module!(get, item, items, has_value, setval, setenv);
salt::state_module!(setenv_state as "setenv");

/// Every variable.
#[salt::function]
fn items() -> Map {
    process::variables().into_iter().collect()
}

/// One variable's value.
#[salt::function]
fn get(
    /// The variable.
    key: String,
    /// What to give if it is not set; by default empty text.
    default: Fallback,
) -> Value {
    items().remove(key.as_str()).unwrap_or(default.0)
}

/// Some variables, with their values.
#[salt::function]
fn item(
    /// The variables.
    keys: Vec<String>,
    /// What to give for one that is not set; by default empty text.
    default: Fallback,
) -> Map {
    let all = items();
    keys.iter().map(|key| (key, all.get(key.as_str()).unwrap_or(&default.0).clone())).collect()
}

/// A default for which null is a value of its own.
struct Fallback(Value);

impl FromValue for Fallback {
    fn type_name() -> String {
        Value::type_name()
    }

    fn from_value(value: Value) -> Result<Self> {
        Ok(Self(value))
    }

    fn absent() -> Option<Value> {
        Some("".into())
    }
}

/// Whether a variable is set.
#[salt::function]
fn has_value(
    /// The variable.
    key: String,
    /// The value that it must have too.
    value: Option<String>,
) -> bool {
    items().get(key.as_str()).is_some_and(|found| value.is_none_or(|value| *found == *value))
}

#[derive(Arguments)]
struct Manner {
    /// Makes `False` remove a variable, and not merely empty it.
    false_unsets: bool,
    /// Treats every variable that is not named as `False`.
    clear_all: bool,
    /// Also makes the change for the running minion's later jobs, until it is restarted.
    update_minion: bool,
    /// Only for Windows.
    _permanent: Option<Value>,
}

impl Manner {
    /// The value that each variable is to have, with null for none.
    fn targets(&self, given: Map) -> Result<Map> {
        let mut all = if self.clear_all { items() } else { Map::new() };
        all.values_mut().for_each(|value| *value = false.into());
        all.extend(given);
        all.into_iter()
            .map(|(key, value)| {
                Ok((key.to_string(), target(value, self.false_unsets).context(&key)?))
            })
            .collect()
    }

    fn share(&self, targets: &Map) -> Result<()> {
        const KEEP: &str = "saltutil.keep_environ";
        // A master has no such function, and no minion to update.
        if self.update_minion && job::has_function(KEEP) {
            job::call(KEEP, [targets.clone()])?;
        }
        Ok(())
    }
}

fn target(value: Value, false_unsets: bool) -> Result<Option<String>> {
    match value {
        Value::Bool(false) => Ok((!false_unsets).then(String::new)),
        other => String::from_value(other).map(Some),
    }
}

fn set_all(targets: &Map) -> Result<()> {
    targets
        .iter()
        .try_for_each(|(key, value)| process::set_variable(&key.to_string(), value.as_str()))
}

/// Sets a variable until the job ends, and gives its value.
#[salt::function]
fn setval(
    /// The variable.
    key: String,
    /// Its value, or `False` to empty it.
    val: Value,
    /// Makes `False` remove the variable.
    false_unsets: bool,
    /// Only for Windows.
    _permanent: Option<Value>,
) -> Result<Option<String>> {
    let value = target(val, false_unsets).context("the argument 'val'")?;
    process::set_variable(&key, value.as_deref()).map(|()| value)
}

/// Sets variables until the job ends, and gives their values.
#[salt::function]
fn setenv(
    /// The variables, each with its value or `False` to empty it.
    environ: Map,
    manner: Manner,
) -> Result<Map> {
    let targets = manner.targets(environ)?;
    set_all(&targets)?;
    manner.share(&targets).map(|()| targets)
}

/// Sets variables for the states that follow.
#[salt::function]
fn setenv_state(
    /// The variable, unless `value` is a mapping.
    name: String,
    /// Its value, `False` to empty it, or a mapping of variables to such.
    value: Value,
    manner: Manner,
) -> Result<Outcome> {
    let mut targets = manner.targets(match value {
        Value::Map(variables) => variables,
        value => map! { name => value },
    })?;
    let current = items();
    let is_set = |key: &Value, value: &Value| current.get(key).unwrap_or(&Value::Null) == value;
    if job::is_dry_run() {
        targets.retain(|key, value| !is_set(key, value));
        return Ok(match targets.is_empty() {
            true => Outcome::unchanged("Environ values are already set with the correct values"),
            false => Outcome::unchanged("Environ values will be changed").with_changes(targets),
        });
    }
    manner.share(&targets)?;
    if targets.iter().all(|(key, value)| is_set(key, value)) {
        return Ok(Outcome::unchanged("Environ values were already set with the correct values"));
    }
    Change::new(targets.clone()).did("Environ values were set").apply(|| set_all(&targets))
}
