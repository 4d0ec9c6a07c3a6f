//! Works out which machines are missing or unfinished, and finds every fault that it can before
//! any is created.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use saltern_value::{Map, Value};

use crate::driver::Site;
use crate::install::{Install, Master};
use crate::ledger::Record;
use crate::{Cloud, Machine};

pub struct Creation {
    /// Each needs only those of earlier rounds.
    pub(crate) rounds: Vec<Vec<Task>>,
    pub(crate) existing: Vec<(String, Site)>,
}

pub(crate) struct Task {
    pub machine: Machine,
    pub recorded: Option<Record>,
    /// The machine, if an earlier run has created it.
    pub node: Option<Value>,
    pub driver_settings: Map,
    /// None if only a machine is wanted.
    pub install: Option<Install>,
    pub deploys: bool,
    pub has_inventory: bool,
}

impl Task {
    pub fn requirements(&self) -> impl Iterator<Item = String> {
        self.machine.settings["requires"].one_or_many().iter().map(Value::to_string)
    }
}

impl Cloud {
    pub fn plan(&self, machines: Vec<Machine>) -> Result<Creation> {
        let mut listed = HashMap::<Site, Map>::new();
        let mut find = |site: &Site, name: &str| {
            let nodes = match listed.entry(site.clone()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => unknown.insert(self.nodes_at(site, false)?),
            };
            anyhow::Ok(nodes.get(name).cloned())
        };
        let (mut tasks, mut existing, mut ids) = (Vec::new(), Vec::new(), HashSet::new());
        for machine in machines {
            let (name, site) = (machine.name.clone(), machine.site.clone());
            let (recorded, node) = (self.ledger.read(&name)?, find(&site, &name)?);
            match (&recorded, &node) {
                (Some(record), Some(node)) if record.is_of(&site, node) && !record.is_finished => {}
                (_, Some(_)) => {
                    existing.push((name, site));
                    continue;
                }
                (Some(record), None) if record.site != site => {
                    let elsewhere = find(&record.site, &name).with_context(|| {
                        format!("{name} was created under {}", record.site.label())
                    })?;
                    if elsewhere.is_some() {
                        ensure!(
                            record.is_finished,
                            "{name} is unfinished under another provider or in another location\n\
                             hint: finish it with the profile that made it, or destroy it"
                        );
                        existing.push((name, record.site.clone()));
                        continue;
                    }
                }
                _ => {}
            }
            let task = self.task(machine, recorded, node).with_context(|| name.clone())?;
            if let Some(install) = task.install.as_ref().filter(|_| task.deploys) {
                let id = install.minion_id();
                ensure!(ids.insert(id.to_owned()), "two machines would have the minion id '{id}'");
            }
            tasks.push(task);
        }
        let ready = existing.iter().map(|(name, _)| name.clone()).collect();
        Ok(Creation { rounds: rounds(tasks, ready)?, existing })
    }

    fn task(
        &self,
        machine: Machine,
        recorded: Option<Record>,
        node: Option<Value>,
    ) -> Result<Task> {
        let driver = self.driver(&machine.site)?;
        driver.connection.require("create")?;
        let (deploys, has_inventory) = (machine.flag("deploy", true)?, driver.has_inventory()?);
        machine.refuse_unsupported(has_inventory)?;
        let mut install = None;
        if deploys || !has_inventory {
            let is_local = deploys && machine.flag("local_master", true)?;
            let master = match is_local {
                false => Master::Elsewhere,
                true if self.fleet.is_running()? => Master::Running,
                true => Master::Stopped,
            };
            let finger = is_local.then(|| self.fleet.master_finger()).transpose()?;
            let made = Install::new(&machine, has_inventory, master, finger)?;
            let id = install.insert(made).minion_id();
            if let Some((key, _)) = machine.first_jobs().first().filter(|_| deploys) {
                ensure!(
                    master == Master::Running,
                    "the setting '{key}' needs a master that is running on this machine"
                );
            }
            if is_local {
                self.fleet.check_free(id, recorded.as_ref())?;
                ensure!(
                    node.is_some() || recorded.is_none() || !self.fleet.is_connected(id)?,
                    "its provider does not list it, but the minion '{id}' is connected\n\
                     hint: check the provider's account; `salt-cloud -d` forgets the machine"
                );
            }
        }
        let driver_settings = machine.settings_for_driver()?;
        Ok(Task { machine, recorded, node, driver_settings, install, deploys, has_inventory })
    }
}

fn rounds(mut tasks: Vec<Task>, mut ready: HashSet<String>) -> Result<Vec<Vec<Task>>> {
    let mut rounds = Vec::new();
    while !tasks.is_empty() {
        let is_free = |task: &mut Task| task.requirements().all(|name| ready.contains(&name));
        let round = Vec::from_iter(tasks.extract_if(.., is_free));
        if round.is_empty() {
            let names = HashSet::<&String>::from_iter(tasks.iter().map(|task| &task.machine.name));
            let mut required = tasks.iter().flat_map(Task::requirements);
            match required.find(|name| !ready.contains(name) && !names.contains(name)) {
                Some(name) => bail!("'{name}' is required, but is not among the machines"),
                None => bail!("the machines' `requires` go round in a circle"),
            }
        }
        ready.extend(round.iter().map(|task| task.machine.name.clone()));
        rounds.push(round);
    }
    Ok(rounds)
}

impl Creation {
    pub fn is_empty(&self) -> bool {
        self.rounds.is_empty()
    }

    pub fn describe(&self) -> String {
        let tasks = |exists| {
            let tasks = self.rounds.iter().flatten().filter(|task| task.node.is_some() == exists);
            Vec::from_iter(tasks.map(|task| &task.machine.name))
        };
        let groups = [
            ("already exist", self.existing.iter().map(|(name, _)| name).collect()),
            ("are set to be finished", tasks(true)),
            ("are set to be created", tasks(false)),
        ];
        let mut text = String::new();
        for (what, names) in groups.into_iter().filter(|(_, names)| !names.is_empty()) {
            text += &format!("The following virtual machines {what}:\n");
            text.extend(names.iter().map(|name| format!("  {name}\n")));
        }
        text
    }
}
