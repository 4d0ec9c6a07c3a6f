//! The machines that a command names, and actions on them.

use anyhow::{Result, bail};
use saltern_value::{Map, Value, map};

use crate::catalog::is_written_as;
use crate::driver::Site;
use crate::ledger::Record;
use crate::query::Survey;
use crate::{Cloud, Machine, Report};

pub struct Selection {
    pub(crate) chosen: Vec<Chosen>,
    /// Of the providers that did not answer, and the names that none has.
    pub(crate) errors: Vec<String>,
}

pub(crate) struct Chosen {
    pub name: String,
    pub site: Site,
    /// Null for one that is recorded, and that its provider does not list.
    pub node: Value,
    /// What the ledger has under its name, which may be of another machine.
    pub recorded: Option<Record>,
}

impl Chosen {
    pub fn record(&self) -> Option<&Record> {
        let is_own = |record: &&Record| self.node.is_null() || record.is_of(&self.site, &self.node);
        self.recorded.as_ref().filter(is_own)
    }

    pub fn path(&self) -> [&str; 3] {
        [&self.site.alias, &self.site.driver, &self.name]
    }
}

impl Cloud {
    /// The machines with these names or ids: at any provider, or at that of a profile.
    pub fn select(&self, names: &[String], profile: Option<&str>) -> Result<Selection> {
        let machine = |name: &String| Some(self.machine(profile?, name, &Map::new()));
        let machines = names.iter().filter_map(machine).collect::<Result<Vec<_>>>()?;
        let mut sites = self.sites(profile.map(|_| &machines[..]))?;
        sites.retain(|site| machines.first().is_none_or(|one| one.site.label() == site.label()));
        let Survey { sites, errors } = self.survey(sites, false);
        let mut selection = Selection { chosen: Vec::new(), errors };
        let among = if selection.errors.is_empty() { "" } else { " among those that were listed" };
        for word in names {
            let found = self.find(word, &sites, None)?;
            if found.is_empty() {
                selection.errors.push(format!("there is no machine '{word}'{among}"));
            }
            selection.add(found)?;
        }
        Ok(selection)
    }

    /// Those of a map's machines that exist.
    pub fn select_mapped(&self, machines: &[Machine]) -> Result<Selection> {
        let Survey { sites, errors } = self.survey(self.sites(Some(machines))?, false);
        let mut selection = Selection { chosen: Vec::new(), errors };
        for machine in machines {
            selection.add(self.find(&machine.name, &sites, Some(&machine.site))?)?;
        }
        Ok(selection)
    }

    /// With `expected`, a machine of that name elsewhere counts only if it is the recorded one.
    fn find(
        &self,
        word: &str,
        sites: &[(Site, Map)],
        expected: Option<&Site>,
    ) -> Result<Vec<Chosen>> {
        let mut found = Vec::new();
        for (site, nodes) in sites {
            let by_id = || {
                nodes
                    .iter()
                    .find(|(_, node)| expected.is_none() && is_written_as(&node["id"], word))
            };
            let Some((name, node)) = nodes.get_key_value(word).or_else(by_id) else { continue };
            let (name, recorded) = (name.to_string(), self.ledger.read(&name.to_string())?);
            let one = Chosen { name, site: site.clone(), node: node.clone(), recorded };
            if expected.is_none_or(|own| own.label() == site.label()) || one.record().is_some() {
                found.push(one);
            }
        }
        if found.is_empty()
            && let Some(record) = self.ledger.read(word)?
            && (sites.iter().any(|answered| answered.0 == record.site)
                || self.catalog.provider(&record.site.label()).is_err())
        {
            let site = record.site.clone();
            found.push(Chosen {
                name: word.into(),
                site,
                node: Value::Null,
                recorded: Some(record),
            });
        }
        Ok(found)
    }

    /// Runs a driver's operation, such as `reboot`, on each machine.
    pub fn act(&self, selection: Selection, operation: &str, keywords: &Map) -> Report {
        let act = |one: &Chosen| {
            self.check_not_interrupted()?;
            let mut driver = self.driver(&one.site)?;
            match operation {
                _ if one.node.is_null() => bail!("its provider does not list it"),
                "create" => bail!("'create' is not an action\nhint: use -p"),
                "show_instance" if !driver.has(operation)? => {
                    Ok(driver.nodes(true)?.remove(&*one.name).unwrap_or_default())
                }
                _ => driver.act(operation, &one.name, &one.node, keywords.clone()),
            }
        };
        let outcomes = self.each(&selection.chosen, act);
        selection.report(outcomes)
    }
}

impl Selection {
    pub fn is_empty(&self) -> bool {
        self.chosen.is_empty()
    }

    /// A line for each machine, under its provider.
    pub fn describe(&self) -> String {
        self.describe_with(|_| String::new())
    }

    pub(crate) fn describe_with(&self, remark: impl Fn(&Chosen) -> String) -> String {
        let mut tree = Report::default();
        self.chosen.iter().for_each(|one| tree.put(&one.path(), remark(one)));
        let mut text = String::new();
        for (alias, drivers) in &tree.data {
            text += &format!("  {alias}:\n");
            for (driver, machines) in drivers.as_map().into_iter().flatten() {
                text += &format!("    {driver}:\n");
                let machines = machines.as_map().into_iter().flatten();
                text.extend(machines.map(|(name, remark)| format!("      {name}{remark}\n")));
            }
        }
        text
    }

    /// `found` is all that one word means.
    fn add(&mut self, found: Vec<Chosen>) -> Result<()> {
        // Two providers with one account list the same machine.
        let is_same = |one: &Chosen, other: &Chosen| {
            (&one.name, &one.site.driver, &one.node["id"])
                == (&other.name, &other.site.driver, &other.node["id"])
        };
        if found.iter().any(|other| !is_same(&found[0], other)) {
            let places =
                found.iter().map(|one| format!("{} at {}", one.node["id"], one.site.label()));
            bail!(
                "nothing was done, since several machines are named '{}'\nhint: name one by its id: {}",
                found[0].name,
                Vec::from_iter(places).join(", ")
            );
        }
        let is_at_home = |one: &Chosen| one.record().is_some_and(|record| record.site == one.site);
        let best = found.into_iter().min_by_key(|one| !is_at_home(one));
        let new = best.filter(|one| !self.chosen.iter().any(|other| is_same(one, other)));
        self.chosen.extend(new);
        Ok(())
    }

    pub(crate) fn report(self, outcomes: Vec<Result<Value>>) -> Report {
        let mut report = Report { errors: self.errors, ..Report::default() };
        for (one, outcome) in self.chosen.iter().zip(outcomes) {
            match outcome {
                Ok(value) => report.put(&one.path(), value),
                Err(error) => report.fail(&one.path(), &error),
            }
        }
        report
    }
}

/// For an event.
pub(crate) fn about(site: &Site) -> Map {
    map! { "provider" => site.label(), "driver" => &site.driver }
}
