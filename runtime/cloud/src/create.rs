//! Creates machines, and reports each that exists, whatever else has failed.

use std::collections::HashSet;

use anyhow::{Context, Result, anyhow, bail};
use saltern_core::{CallError, ErrorKind, Scope};
use saltern_value::{Map, Value, map};

use crate::driver::{self, Driver};
use crate::ledger::Record;
use crate::plan::Task;
use crate::selection::about;
use crate::{Cloud, Creation, Report};

/// One machine on its way.
pub(crate) struct Work<'a> {
    pub cloud: &'a Cloud,
    pub task: &'a Task,
    pub driver: Driver<'a>,
    pub record: Record,
    /// What is reported of it besides the driver's description.
    pub extra: Map,
}

impl Cloud {
    /// A machine that exists is what a map asks for, and an error for a profile.
    pub fn create(&self, creation: Creation, is_of_map: bool) -> Report {
        let (mut report, mut failed) = (Report::default(), HashSet::new());
        for (name, site) in &creation.existing {
            match is_of_map {
                true => report.put(&[name, "Message"], "Already running."),
                false => {
                    report.fail(&[name], &anyhow!("{name} already exists under {}", site.label()))
                }
            }
        }
        for round in &creation.rounds {
            let outcomes = self.each(round, |task| {
                let mut shown = Map::new();
                let outcome = match task.requirements().find(|name| failed.contains(name)) {
                    Some(name) => Err(anyhow!("it was not begun, since it requires {name}")),
                    None => self.create_one(task, &mut shown),
                };
                if outcome.is_err() {
                    (self.say)(&format!("{}: failed", task.machine.name));
                }
                (shown, outcome)
            });
            for (task, (shown, outcome)) in round.iter().zip(outcomes) {
                report.put(&[&task.machine.name], shown);
                if let Err(error) = outcome {
                    report.fail(&[&task.machine.name], &error);
                    failed.insert(task.machine.name.clone());
                }
            }
        }
        report
    }

    /// The machines that were asked for and are not finished, by this command or another.
    pub fn unfinished(&self) -> Result<Vec<String>> {
        let records = self.ledger.all()?.into_iter();
        Ok(records.filter(|(_, record)| !record.is_finished).map(|(name, _)| name).collect())
    }

    pub(crate) fn check_not_interrupted(&self) -> Result<()> {
        self.cancellation.check().ok().context("salt-cloud was interrupted")
    }

    fn create_one(&self, task: &Task, shown: &mut Map) -> Result<()> {
        let Task { machine, recorded, .. } = task;
        self.check_not_interrupted().context("it was not begun")?;
        let _claim = self.ledger.claim(&machine.name, recorded.as_ref())?;
        let mut record = recorded.clone().unwrap_or_else(|| Record::new(machine.site.clone()));
        if task.node.is_none() && record.site != machine.site {
            record.token = Record::new(machine.site.clone()).token;
        }
        (record.site, record.is_finished) = (machine.site.clone(), false);
        let driver = self.driver(&machine.site)?;
        let mut work = Work { cloud: self, task, driver, record, extra: Map::new() };

        let outcome = work.obtain().and_then(|()| work.finish());
        work.record.node.as_map_mut().map(|node| node.remove("ssh_username"));
        shown.extend(work.record.node.as_map().cloned().unwrap_or_default());
        shown.extend(std::mem::take(&mut work.extra));
        // Nothing was done to a host that ran before.
        if !task.has_inventory && work.record.keys.is_empty() {
            return outcome.and(self.ledger.forget(&machine.name));
        }
        match outcome {
            Err(error) if !work.record.node.is_null() && !work.record.is_finished => bail!(
                "{error:#}\nhint: the machine exists; the same command finishes it, and -d destroys it"
            ),
            other => other,
        }
    }
}

impl Work<'_> {
    pub fn name(&self) -> &str {
        &self.task.machine.name
    }

    pub fn say(&self, step: &str) {
        (self.cloud.say)(&format!("{}: {step}", self.name()));
    }

    pub fn save(&self) -> Result<()> {
        self.cloud.ledger.write(self.name(), &self.record)
    }

    pub fn announce(&self, step: &str, event: &str) {
        let mut data = about(&self.record.site);
        data.insert("profile", &self.task.machine.profile);
        data.extend(self.record.node.get("id").map(|id| ("instance_id".into(), id.clone())));
        self.cloud.fleet.announce(self.name(), step, event, data);
    }

    /// Leaves the machine's description in the record.
    fn obtain(&mut self) -> Result<()> {
        if let Some(node) = self.task.node.as_ref().filter(|_| self.task.has_inventory) {
            self.record.node = node.clone();
            return self.save();
        }
        let earlier = std::mem::take(&mut self.record.node);
        self.announce("creating", "starting create");
        let mut node = self.request()?;
        // An earlier request with this token made a machine that has since ended.
        if node["state"] == "terminated" && self.task.recorded.is_some() {
            self.record.token = saltern_wire::crypto::nonce();
            node = self.request()?;
        }
        self.record.node = node;
        if self.task.has_inventory {
            self.say(&format!("created as {}", self.record.node["id"]));
        }
        if earlier["id"] != self.record.node["id"] {
            self.cloud.ledger.forget_host_key(self.name())?;
        }
        self.save()
    }

    /// Nothing cuts it short: the answer is the only word of a machine that may already exist.
    fn request(&mut self) -> Result<Value> {
        self.save()?;
        let name = &*self.task.machine.name;
        let keywords = map! {
            "name" => name, "token" => &self.record.token,
            "settings" => self.task.driver_settings.clone(),
        };
        let error = match self.driver.connection.call("create", keywords, &Scope::default()) {
            Ok(node) => match driver::checked("create", &node) {
                Ok(node) => return Ok(node),
                Err(error) => CallError::failed(error),
            },
            Err(error) => error,
        };
        if error.kind == ErrorKind::InvalidArguments || !self.task.has_inventory {
            match &self.task.recorded {
                Some(earlier) => self.cloud.ledger.write(name, earlier)?,
                None => self.cloud.ledger.forget(name)?,
            }
            return Err(error.into());
        }
        let listed = self.cloud.nodes_at(&self.record.site, false);
        match listed.ok().and_then(|mut nodes| nodes.remove(name)) {
            Some(node) => {
                self.record.node = node;
                self.save()?;
                Err(error.into())
            }
            None => bail!(
                "{error}\nhint: the machine may have been created; -Q shows that, \
                 and the same command creates no second one"
            ),
        }
    }

    fn finish(&mut self) -> Result<()> {
        let task = self.task;
        match &task.install {
            Some(install) if task.deploys => {
                self.extra.insert("deployed", false);
                self.install(install)?;
                self.extra.insert("deployed", true);
            }
            Some(install) => return self.log_in(install).map(drop),
            None => {
                let is_free = self.cloud.fleet.check_free(self.name(), Some(&self.record)).is_ok();
                if self.record.keys.is_empty() {
                    self.record.minion_id = is_free.then(|| self.name().to_owned());
                }
            }
        }
        self.record.is_finished = true;
        self.save()?;
        self.announce("created", "created instance");
        let Some(id) = self.record.minion_id.as_ref().filter(|_| task.deploys) else {
            return Ok(());
        };
        for (key, function) in task.machine.first_jobs() {
            let value = self.cloud.fleet.run(id, &function, Vec::new())?;
            if key == "start_action" {
                self.extra.insert("ret", value);
            }
        }
        Ok(())
    }
}
