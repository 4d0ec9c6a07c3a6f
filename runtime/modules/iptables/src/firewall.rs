//! The iptables programs, and the file that their rules are saved in.

use salt::prelude::*;
use salt::process::{self, Command, Output};
use salt::{fs, job, regex};

use crate::{dump, rule};

salt::choice! {
    pub enum Family { V4 = "ipv4", V6 = "ipv6" }
}

impl Family {
    /// Fails unless the program is installed.
    pub fn program(self) -> Result<&'static str> {
        self.program_path().map(|_| self.name())
    }

    fn name(self) -> &'static str {
        if self == Self::V6 { "ip6tables" } else { "iptables" }
    }

    fn program_path(self) -> Result<String> {
        let name = self.name();
        process::which(name)
            .context(format_args!("{name} is not installed\nhint: install the package iptables"))
    }

    /// The running rules of one table, or of all.
    pub fn dump(self, table: Option<&str>) -> Result<String> {
        Command::new([format!("{}-save", self.program()?)]).option("-t", table).run()
    }

    /// `chosen`, or the file that the distribution loads at boot.
    pub fn rules_file(self, chosen: Option<&str>) -> Result<String> {
        if let Some(path) = chosen.filter(|path| !path.is_empty()) {
            return Ok(path.into());
        }
        Ok(match (job::grain::<String>("os_family")?.as_str(), self) {
            ("Debian", Self::V4) => "/etc/iptables/rules.v4".into(),
            ("Debian", Self::V6) => "/etc/iptables/rules.v6".into(),
            ("RedHat", _) => format!("/etc/sysconfig/{}", self.name()),
            (other, _) => bail!("there is no known file for rules on {other}\nhint: name one"),
        })
    }

    /// The running rules, less the lines that the option `iptables.save_filters` matches.
    fn dump_to_save(self) -> Result<String> {
        let filters = job::call("config.option", ["iptables.save_filters"])?;
        let dump = self.dump(None)?;
        let mut kept = String::new();
        'lines: for line in dump.split_inclusive('\n') {
            for filter in filters.one_or_many().iter().filter(|filter| filter.is_truthy()) {
                if regex::is_match(&filter.to_string(), line).context("iptables.save_filters")? {
                    continue 'lines;
                }
            }
            kept.push_str(line);
        }
        Ok(kept)
    }

    pub fn is_saved(self, file: Option<&str>) -> Result<bool> {
        let saved = fs::read_if_exists(&self.rules_file(file)?)?.unwrap_or_default();
        let saved = String::from_utf8_lossy(&saved);
        Ok(dump::substance(&saved).eq(dump::substance(&self.dump_to_save()?)))
    }

    pub fn save(self, file: Option<&str>) -> Result<String> {
        let (path, rules) = (self.rules_file(file)?, self.dump_to_save()?);
        if let Some(folder) = fs::parent(&path) {
            fs::create_directories(folder, fs::Attributes::KEEP)?;
        }
        fs::write(&path, rules)?;
        Ok(format!("Wrote 1 lines to \"{path}\""))
    }
}

pub struct Chain {
    pub family: Family,
    pub table: String,
    /// Empty for all the chains of the table.
    pub name: String,
}

impl Chain {
    pub fn new(family: Family, table: &str, name: Option<&str>) -> Result<Self> {
        let name = name.filter(|name| !name.is_empty()).context("Chain needs to be specified")?;
        Self::or_all(family, table, name)
    }

    pub fn or_all(family: Family, table: &str, name: &str) -> Result<Self> {
        family.program()?;
        ensure!(!table.is_empty(), "Table needs to be specified");
        for word in [table, name] {
            let is_plain = !word.starts_with(['-', '!']) && !word.contains(char::is_whitespace);
            ensure!(is_plain, "{word:?} is not a valid name for a table or a chain");
        }
        Ok(Self { family, table: table.into(), name: name.into() })
    }

    /// A whole command as it is shown to the user.
    pub fn command_line(&self, command: &str, position: &str, rule: &str) -> Result<String> {
        let (program, Self { table, name, .. }) = (self.family.program_path()?, self);
        let dashes = if command.len() == 1 { "-" } else { "--" };
        Ok(format!("{program} --wait -t {table} {dashes}{command} {name} {position} {rule}"))
    }

    fn output(&self, flag: &str, rest: &str) -> Result<Output> {
        Command::new([self.family.name(), "--wait", "-t", &self.table, flag])
            .args(Some(&self.name).filter(|name| !name.is_empty()))
            .args(rule::words(rest)?)
            .output()
    }

    /// Runs a command on the chain. A warning is no failure.
    pub fn run(&self, flag: &str, rest: &str) -> Result<()> {
        let output = self.output(flag, rest)?;
        ensure!(output.succeeded(), "{}", output.complaint());
        Ok(())
    }

    /// What iptables thinks of a rule.
    pub fn check(&self, rule: &str) -> Result<Presence> {
        let output = self.output("-C", rule)?;
        let complaint = output.complaint();
        // Status 2 is for a malformed rule, but also for one that names a missing chain or set.
        let names_nothing = complaint.contains(" exist") || complaint.contains("load target");
        Ok(match output.status {
            0 => Presence::Present,
            1 => Presence::Absent,
            2 if names_nothing => Presence::Absent,
            2 => Presence::Malformed(complaint),
            _ => bail!("{complaint}"),
        })
    }

    pub fn contains(&self, rule: &str) -> Result<bool> {
        Ok(matches!(self.check(rule)?, Presence::Present))
    }

    /// Its entry in [`dump::parse`], or null.
    fn description(&self) -> Result<Value> {
        let mut tables = dump::parse(&self.family.dump(Some(&self.table))?)?;
        let mut chains = Map::from_value(tables.remove(self.table.as_str()).unwrap_or_default())?;
        Ok(chains.remove(self.name.as_str()).unwrap_or_default())
    }

    pub fn exists(&self) -> Result<bool> {
        Ok(!self.description()?.is_null())
    }

    pub fn policy(&self) -> Result<Value> {
        Ok(self.description()?["policy"].clone())
    }

    /// Flushes and deletes it. One that cannot go is not flushed, which would open the firewall.
    pub fn remove(&self) -> Result<()> {
        ensure!(self.policy()? == "-", "it is built in");
        let tables = dump::parse(&self.family.dump(Some(&self.table))?)?;
        let chains = tables[self.table.as_str()].as_map().into_iter().flat_map(|it| it.iter());
        for (other, chain) in chains {
            let rules = chain["rules"].as_list().unwrap_or_default().iter();
            let mut targets = rules.flat_map(|rule| [&rule["jump"], &rule["goto"]]);
            let is_own =
                |target: &Value| target.one_or_many().iter().any(|it| it == self.name.as_str());
            ensure!(!targets.any(is_own), "a rule in {other} jumps to it");
        }
        self.run("-F", "")?;
        self.run("-X", "")
    }

    /// A negative position counts from the end: -1 is before the last rule.
    pub fn insert(&self, mut position: i64, rule: &str) -> Result<()> {
        if position < 0 {
            let count = self.description()?["rules"].as_list().unwrap_or_default().len();
            position = (count as i64 + position + 1).max(1);
        }
        self.run("-I", &format!("{position} {rule}"))
    }
}

pub enum Presence {
    Present,
    Absent,
    Malformed(String),
}
