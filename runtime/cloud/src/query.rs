//! Lists providers, profiles, machines, and what a provider offers.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use saltern_core::Scope;
use saltern_master::minions::{Kind, Minions};
use saltern_value::{Map, Value};

use crate::catalog::Provider;
use crate::driver::Site;
use crate::{Cloud, Machine, Report};

/// How much is shown of each machine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Brief,
    Full,
    /// The fields of `query.selection`.
    Selected,
}

/// The machines of the sites that answered, and the errors of the others.
#[derive(Default)]
pub(crate) struct Survey {
    pub sites: Vec<(Site, Map)>,
    pub errors: Vec<String>,
}

impl Cloud {
    pub fn list_providers(&self) -> Result<Report> {
        let mut report = Report::default();
        for provider in self.catalog.providers_like("all")? {
            report.put(&[&provider.alias, &provider.driver], Map::new());
        }
        Ok(report)
    }

    /// `word` is `all`, or names providers.
    pub fn list_profiles(&self, word: &str) -> Result<Report> {
        let (wanted, mut report) = (self.catalog.providers_like(word)?, Report::default());
        for name in self.catalog.profiles.keys().map(Value::to_string) {
            match self.machine(&name, "any", &Map::new()).map(|machine| machine.site) {
                Ok(site) if wanted.iter().any(|provider| provider.label() == site.label()) => {
                    report.put(
                        &[&name, if word == site.driver { word } else { &site.alias }],
                        Map::new(),
                    )
                }
                Ok(_) => {}
                Err(error) => report.errors.push(format!("{error:#}")),
            }
        }
        Ok(report)
    }

    /// `operation` is `avail_images`, `avail_sizes` or `avail_locations`.
    pub fn list_offers(&self, operation: &str, word: &str) -> Result<Report> {
        let mut report = Report::default();
        for provider in self.catalog.providers_like(word)? {
            match self.offers(provider, operation) {
                Ok(offers) => report.put(&[&provider.alias, &provider.driver], offers),
                Err(error) => report.errors.push(format!("{}: {error:#}", provider.label())),
            }
        }
        Ok(report)
    }

    fn offers(&self, provider: &Provider, operation: &str) -> Result<Value> {
        let mut driver = self.driver(&self.home(provider))?;
        let Some(function) = driver.connection.operation(operation)? else {
            let is_of_profiles = operation == "avail_images" && !driver.has_inventory()?;
            let profiles =
                self.profile_sites().filter(|(_, site)| site.label() == provider.label());
            let profiles = Value::from_iter(profiles.map(|(name, _)| name));
            return Ok(Map::from_iter(is_of_profiles.then_some(("Profiles", profiles))).into());
        };
        let settings =
            provider.settings.iter().filter(|(key, _)| function.declares(&key.to_string()));
        driver.query(operation, settings.collect())
    }

    /// Runs an operation that concerns no machine, at one provider.
    pub fn call_function(&self, operation: &str, word: &str, keywords: Map) -> Result<Report> {
        ensure!(
            !matches!(operation, "create" | "destroy"),
            "'{operation}' is not a function\nhint: use -p or -d, which also see to the minion's key"
        );
        let provider = match &self.catalog.providers_like(word)?[..] {
            [only] => *only,
            several => bail!(
                "'{word}' means several providers\nhint: name one of {}",
                Vec::from_iter(several.iter().map(|provider| provider.label())).join(", ")
            ),
        };
        let mut driver = self.driver(&self.home(provider))?;
        let value = match operation {
            "list_nodes" | "list_nodes_full" if keywords.is_empty() => {
                driver.nodes(operation != "list_nodes")?.into()
            }
            _ => driver.connection.call(operation, keywords, &Scope::default())?,
        };
        let mut report = Report::default();
        report.put(&[&provider.alias, &provider.driver], value);
        Ok(report)
    }

    /// Every machine of every provider, or else those of a map, where one may be `Absent`.
    pub fn query(&self, detail: Detail, map: Option<&[Machine]>) -> Result<Report> {
        let fields = self.catalog.main["query.selection"].one_or_many();
        ensure!(
            detail != Detail::Selected || !fields.is_empty(),
            "no fields are selected\nhint: list them under `query.selection` in the cloud config"
        );
        let Survey { sites, errors } = self.survey(self.sites(map)?, detail != Detail::Brief);
        let mut report = Report { errors, ..Report::default() };
        let wanted = map.map(|map| HashSet::<&str>::from_iter(map.iter().map(|one| &*one.name)));
        let mut found = HashSet::new();
        for (site, nodes) in &sites {
            for (name, node) in nodes {
                let (name, mut node) = (name.to_string(), node.clone());
                if wanted.as_ref().is_some_and(|wanted| !wanted.contains(&*name)) {
                    continue;
                }
                if let (Detail::Selected, Some(node)) = (detail, node.as_map_mut()) {
                    node.retain(|field, _| fields.contains(field));
                }
                if self.ledger.read(&name)?.is_some_and(|record| !record.is_finished) {
                    (self.say)(&format!("{name}: its install is not finished"));
                }
                // Two locations of a provider may each have a machine of one name.
                let is_taken = !report.data[&*site.alias][&*site.driver][&*name].is_null();
                let place = site.location.as_deref().unwrap_or_default();
                let shown = if is_taken { format!("{name} in {place}") } else { name.clone() };
                report.put(&[&site.alias, &site.driver, &shown], node);
                found.insert(name);
            }
        }
        for Machine { name, site, .. } in map.unwrap_or_default() {
            if !found.contains(name) && sites.iter().any(|answered| answered.0 == *site) {
                report.put(&[&site.alias, &site.driver, name], "Absent");
            }
        }
        Ok(report)
    }

    fn home(&self, provider: &Provider) -> Site {
        Site::new(provider, self.catalog.main["location"].as_str())
    }

    fn profile_sites(&self) -> impl Iterator<Item = (String, Site)> {
        self.catalog.profiles.keys().filter_map(|name| {
            let machine = self.machine(&name.to_string(), "any", &Map::new()).ok()?;
            Some((machine.profile, machine.site))
        })
    }

    /// Everywhere that there may be a machine, or else one of a map's.
    pub(crate) fn sites(&self, map: Option<&[Machine]>) -> Result<Vec<Site>> {
        let mut sites = Vec::new();
        let mut records = self.ledger.all()?;
        if let Some(machines) = map {
            sites.extend(machines.iter().map(|machine| machine.site.clone()));
            let names = HashSet::<&String>::from_iter(machines.iter().map(|machine| &machine.name));
            records.retain(|(name, _)| names.contains(name));
        } else {
            sites.extend(self.catalog.providers_like("all")?.into_iter().map(|one| self.home(one)));
            sites.extend(self.profile_sites().map(|(_, site)| site));
        }
        let forced = self.catalog.main["location"].as_str();
        sites.extend(records.into_iter().map(|(_, record)| record.site).filter(|site| {
            self.catalog.provider(&site.label()).is_ok()
                && (forced.is_none() || forced == site.location.as_deref())
        }));
        let mut seen = HashSet::new();
        sites.retain(|site| seen.insert(site.clone()));
        Ok(sites)
    }

    pub(crate) fn survey(&self, sites: Vec<Site>, is_full: bool) -> Survey {
        let (mut survey, mut seen) = (Survey::default(), HashSet::new());
        for site in sites {
            match self.nodes_at(&site, is_full) {
                Ok(mut nodes) => {
                    // A driver may list all its locations, whichever it is asked in.
                    nodes.retain(|name, node| {
                        seen.insert((site.label(), name.clone(), node["id"].clone()))
                    });
                    survey.sites.push((site, nodes));
                }
                Err(error) => survey.errors.push(format!("{error:#}")),
            }
        }
        survey
    }

    pub(crate) fn nodes_at(&self, site: &Site, is_full: bool) -> Result<Map> {
        let nodes = self.driver(site).and_then(|mut driver| driver.nodes(is_full));
        let place = site.location.as_ref().map(|place| format!(" in {place}")).unwrap_or_default();
        nodes.with_context(|| format!("cannot list the machines of {}{place}", site.label()))
    }

    /// The hosts that a driver with no inventory has taken over, with their last known grains.
    pub(crate) fn recorded_nodes(&self, site: &Site, is_full: bool) -> Result<Map> {
        let minions = is_full.then(|| Minions::open(self.config()).ok()).flatten();
        let mut nodes = Map::new();
        for (name, record) in self.ledger.all()? {
            let Some(node) = record.node.as_map().filter(|_| record.site == *site) else {
                continue;
            };
            let known = minions.as_ref().zip(record.minion_id.as_ref());
            let grains =
                known.map(|(minions, id)| minions.read(id, Kind::Grains, None)).transpose()?;
            let mut shown = grains.flatten().unwrap_or_default();
            shown.extend(node.clone());
            nodes.insert(name, shown);
        }
        Ok(nodes)
    }
}
