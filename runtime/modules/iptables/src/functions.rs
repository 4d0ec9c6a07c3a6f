//! The execution functions. Those that change something answer true or empty text, as Salt's do.

use salt::fs;
use salt::prelude::*;
use salt::process::Command;

use crate::firewall::{Chain, Family};
use crate::{dump, rule};

#[derive(Arguments)]
pub struct Place {
    /// The table.
    #[default("filter")]
    table: String,
    /// The chain.
    chain: Option<String>,
}

#[derive(Arguments)]
pub struct Protocol {
    /// `ipv4` or `ipv6`.
    #[default("ipv4")]
    pub family: Family,
}

impl Place {
    fn chain(&self, protocol: Protocol) -> Result<Chain> {
        Chain::new(protocol.family, &self.table, self.chain.as_deref())
    }
}

fn required(what: &str, text: Option<String>) -> Result<String> {
    text.filter(|text| !text.trim().is_empty())
        .context(format_args!("{what} needs to be specified"))
}

/// The version of iptables, such as `v1.8.9`.
#[salt::function]
pub fn version(protocol: Protocol) -> Result<String> {
    let banner = Command::new([protocol.family.program()?, "--version"]).run()?;
    banner.split_whitespace().nth(1).map(String::from).context("iptables shows no version")
}

/// The text of a rule. Each further keyword is an option of iptables; `!` or `not` negates its value.
///
/// `connstate` stands for `--state`, `if` and `of` for the interfaces, and `name_` for `--name`.
#[salt::function]
pub fn build_rule(
    place: Place,
    /// With `full`: the command, such as `A` or `I`.
    command: Option<String>,
    /// With `full`: the rule's number.
    position: Option<String>,
    /// Gives the whole command line.
    full: bool,
    protocol: Protocol,
    options: Extra,
) -> Result<String> {
    let rule = rule::build(options.0)?;
    if !full {
        return Ok(rule);
    }
    let chain = place.chain(protocol)?;
    chain.command_line(&required("Command", command)?, &position.unwrap_or_default(), &rule)
}

/// The running rules, by table and chain.
#[salt::function]
pub fn get_rules(protocol: Protocol) -> Result<Map> {
    dump::parse(&protocol.family.dump(None)?)
}

/// The saved rules, by table and chain.
#[salt::function]
pub fn get_saved_rules(
    /// The file, if not the distribution's.
    conf_file: Option<String>,
    protocol: Protocol,
) -> Result<Map> {
    let saved = fs::read(&protocol.family.rules_file(conf_file.as_deref())?)?;
    dump::parse(&String::from_utf8_lossy(&saved))
}

/// A chain's policy, or null.
#[salt::function]
pub fn get_policy(place: Place, protocol: Protocol) -> Result<Value> {
    place.chain(protocol)?.policy()
}

/// A chain's saved policy, or null.
#[salt::function]
pub fn get_saved_policy(
    place: Place,
    /// The file, if not the distribution's.
    conf_file: Option<String>,
    protocol: Protocol,
) -> Result<Value> {
    let chain = required("Chain", place.chain)?;
    Ok(get_saved_rules(conf_file, protocol)?[place.table.as_str()][chain.as_str()]["policy"]
        .clone())
}

/// Sets a chain's policy.
#[salt::function]
pub fn set_policy(
    place: Place,
    /// `ACCEPT` or `DROP`.
    policy: Option<String>,
    protocol: Protocol,
) -> Result<String> {
    place.chain(protocol)?.run("-P", &required("Policy", policy)?).map(|()| String::new())
}

/// Saves the running rules, less the lines that the option `iptables.save_filters` matches.
#[salt::function]
pub fn save(
    /// The file, if not the distribution's.
    filename: Option<String>,
    protocol: Protocol,
) -> Result<String> {
    protocol.family.save(filename.as_deref())
}

/// Whether a chain has a rule.
#[salt::function]
pub fn check(
    place: Place,
    /// The rule, as on iptables' command line.
    rule: Option<String>,
    protocol: Protocol,
) -> Result<bool> {
    place.chain(protocol)?.contains(&required("Rule", rule)?)
}

/// Whether a chain exists.
#[salt::function]
pub fn check_chain(place: Place, protocol: Protocol) -> Result<bool> {
    place.chain(protocol)?.exists()
}

/// Creates a chain.
#[salt::function]
pub fn new_chain(place: Place, protocol: Protocol) -> Result<bool> {
    place.chain(protocol)?.run("-N", "").map(|()| true)
}

/// Deletes an empty chain.
#[salt::function]
pub fn delete_chain(place: Place, protocol: Protocol) -> Result<bool> {
    place.chain(protocol)?.run("-X", "").map(|()| true)
}

/// Adds a rule at the end of a chain. False if the chain has it already.
#[salt::function]
pub fn append(
    place: Place,
    /// The rule, as on iptables' command line.
    rule: Option<String>,
    protocol: Protocol,
) -> Result<bool> {
    let (chain, rule) = (place.chain(protocol)?, required("Rule", rule)?);
    if chain.contains(&rule)? {
        return Ok(false);
    }
    chain.run("-A", &rule).map(|()| true)
}

/// Adds a rule at a position. False if the chain has it already.
#[salt::function]
pub fn insert(
    place: Place,
    /// From 1, or from the end if negative.
    position: i64,
    /// The rule, as on iptables' command line.
    rule: Option<String>,
    protocol: Protocol,
) -> Result<Value> {
    let (chain, rule) = (place.chain(protocol)?, required("Rule", rule)?);
    if chain.contains(&rule)? {
        return Ok(false.into());
    }
    chain.insert(position, &rule).map(|()| "".into())
}

/// Deletes a rule, given its position or its text.
#[salt::function]
pub fn delete(
    place: Place,
    /// From 1.
    position: Option<u32>,
    /// The rule, as on iptables' command line.
    rule: Option<String>,
    protocol: Protocol,
) -> Result<String> {
    ensure!(position.is_none() || rule.is_none(), "Only specify a position or a rule, not both");
    let which = required("Rule", rule.or(position.map(|position| position.to_string())))?;
    place.chain(protocol)?.run("-D", &which).map(|()| String::new())
}

/// Deletes every rule of a chain, or of the whole table if no chain is named.
#[salt::function]
pub fn flush(place: Place, protocol: Protocol) -> Result<String> {
    let chain = Chain::or_all(protocol.family, &place.table, &place.chain.unwrap_or_default())?;
    chain.run("-F", "").map(|()| String::new())
}
