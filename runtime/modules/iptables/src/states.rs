//! States for whole chains, and what they share with the states for rules.

use salt::prelude::*;

use crate::firewall::{Chain, Family};

#[derive(Arguments)]
pub struct Table {
    /// The table.
    #[default("filter")]
    pub table: String,
    /// `ipv4` or `ipv6`.
    #[default("ipv4")]
    pub family: Family,
}

/// The argument `save`: a boolean, or a file.
#[derive(Clone, PartialEq)]
pub struct Save {
    pub is_wanted: bool,
    pub file: Option<String>,
}

impl FromValue for Save {
    fn type_name() -> String {
        "true, false or a path".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Str(path) if path.starts_with('/') => {
                Ok(Self { is_wanted: true, file: Some(path) })
            }
            _ => match bool::from_value(value.clone()) {
                Ok(is_wanted) => Ok(Self { is_wanted, file: None }),
                Err(_) => Err(Error::invalid("must be true, false or an absolute path")),
            },
        }
    }

    fn absent() -> Option<Value> {
        Some(false.into())
    }
}

/// Makes a change and reports it as Salt does: under the key `locale`, and not in a dry run.
pub fn change(name: &str, would: String, make: impl FnOnce() -> Result<String>) -> Result<Outcome> {
    Change::new(Map::new()).would(would).apply_with(|outcome| {
        outcome.comment = make()?;
        outcome.changes = map! { "locale" => name };
        Ok(())
    })
}

/// Saves the rules. A failure fails the outcome, which keeps the changes already made.
pub fn save_into(
    outcome: &mut Outcome,
    family: Family,
    save: &Save,
    comment: impl FnOnce(&str, &str) -> String,
) {
    outcome.comment = match family.save(save.file.as_deref()) {
        Ok(report) => comment(&outcome.comment, &report),
        Err(error) => {
            outcome.verdict = salt::Verdict::Failed;
            format!("{}\nFailed to save the rules: {error}", outcome.comment)
        }
    };
}

/// Keeps a chain in a table.
#[salt::function]
pub fn chain_present(
    /// The chain.
    name: String,
    place: Table,
) -> Result<Outcome> {
    let Table { table, family } = place;
    let chain = Chain::new(family, &table, Some(&name))?;
    if chain.exists()? {
        return Ok(Outcome::unchanged(format!(
            "iptables {name} chain is already exist in {table} table for {family}"
        )));
    }
    let subject = format!("{name} chain in {table} table");
    change(&name, format!("iptables {subject} needs to be set for {family}"), || {
        chain.run("-N", "").context(format_args!("Failed to create {subject}"))?;
        Ok(format!("iptables {subject} create success for {family}"))
    })
}

/// Keeps a chain out of a table, with its rules. A chain that a rule jumps to is left whole.
#[salt::function]
pub fn chain_absent(
    /// The chain.
    name: String,
    place: Table,
) -> Result<Outcome> {
    let Table { table, family } = place;
    let chain = Chain::new(family, &table, Some(&name))?;
    if !chain.exists()? {
        return Ok(Outcome::unchanged(format!(
            "iptables {name} chain is already absent in {table} table for {family}"
        )));
    }
    let subject = format!("{name} chain in {table} table");
    change(&name, format!("iptables {subject} needs to be removed {family}"), || {
        chain.remove().context(format_args!("Failed to delete {subject}"))?;
        Ok(format!("iptables {subject} delete success for {family}"))
    })
}

/// Keeps a chain's policy.
#[salt::function]
pub fn set_policy(
    /// A name for the state.
    name: String,
    place: Table,
    /// The chain.
    chain: String,
    /// `ACCEPT` or `DROP`.
    policy: String,
    /// Saves the rules after a change: true, or a file.
    save: Save,
    _extra: Extra,
) -> Result<Outcome> {
    let Table { table, family } = place;
    let target = Chain::new(family, &table, Some(&chain))?;
    let subject =
        format!("iptables default policy for chain {chain} on table {table} for {family}");
    if target.policy()? == policy.as_str() {
        return Ok(Outcome::unchanged(format!("{subject} already set to {policy}")));
    }
    let done = format!("default policy for {chain} to {policy} family {family}");
    let mut outcome = change(&name, format!("{subject} needs to be set to {policy}"), || {
        target.run("-P", &policy).context("Failed to set iptables default policy")?;
        Ok(format!("Set {done}"))
    })?;
    if save.is_wanted && !outcome.changes.is_empty() {
        save_into(&mut outcome, family, &save, |_, _| format!("Set and saved {done}"));
    }
    Ok(outcome)
}

/// Deletes every rule of a chain or a table. It always reports a change.
#[salt::function]
pub fn flush(
    /// A name for the state.
    name: String,
    place: Table,
    /// The chain. Without it, all the table's chains are flushed.
    chain: Option<String>,
    _extra: Extra,
) -> Result<Outcome> {
    let (Table { table, family }, chain) = (place, chain.unwrap_or_default());
    let target = Chain::or_all(family, &table, &chain)?;
    let would =
        format!("iptables rules in {name} table {table} chain {family} family needs to be flushed");
    change(&name, would, || {
        target.run("-F", "").context("Failed to flush iptables rules")?;
        Ok(format!("Flush iptables rules in {table} table {chain} chain {family} family"))
    })
}
