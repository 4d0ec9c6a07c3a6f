//! Which jobs and events a caller is shown: its own, and what its rules would let it find out.

use saltern_value::{Map, Value};

use super::Caller;
use super::check::within;
use super::rules::Within;
use crate::daemon::Master;
use crate::jobs::{Jid, Service};

/// Whoever may run it freely on a minion can read all that the minion does.
const CONTROL: &str = "cmd.run";

pub struct Sight<'a> {
    master: &'a Master,
    user: String,
    eauth: Option<String>,
    pub sees_everything: bool,
    sees_jobs: bool,
    sees_keys: bool,
    controlled: Vec<Within>,
    /// The returns of a job come together, and need one look at the store.
    last_job: Option<(Jid, bool)>,
}

impl<'a> Sight<'a> {
    pub fn of(master: &'a Master, caller: &Caller) -> Self {
        let rules = caller.rules.as_ref().filter(|_| !caller.is_operator);
        let may =
            |service, function| rules.is_none_or(|it| it.are_free_on_master(service, function));
        let controlled = rules.into_iter().flat_map(|rules| rules.where_free(CONTROL));
        Self {
            master,
            user: caller.user.clone(),
            eauth: caller.eauth.clone(),
            sees_everything: may(Service::Runner, "state.event"),
            sees_jobs: may(Service::Runner, "jobs.list_job"),
            sees_keys: may(Service::Wheel, "key.list_all"),
            controlled: controlled.cloned().collect(),
            last_job: None,
        }
    }

    /// `load` is the job's record.
    pub fn shows_job(&self, load: &Map) -> bool {
        let is_of_minions = load.contains_key("tgt_type");
        self.sees_jobs || self.is_own(load) || (is_of_minions && self.controls_all())
    }

    pub fn shows_event(&mut self, tag: &str, data: &Map) -> bool {
        match *Vec::from_iter(tag.splitn(4, '/')) {
            _ if self.sees_everything => true,
            ["salt", "job" | "run" | "wheel", jid, ..] => self.shows_job_by_id(jid),
            ["salt", "key" | "auth", ..] => self.sees_keys,
            ["salt", "netapi", ..] => self.is_own(data) || self.controls_all(),
            ["salt", "presence", ..] => self.sees_keys || self.controls_all(),
            // Only a minion's event has a tag of this kind and its sender's id.
            _ => data["id"]
                .as_str()
                .is_some_and(|id| crate::events::is_open_to(id, tag) && self.controls(id)),
        }
    }

    fn shows_job_by_id(&mut self, jid: &str) -> bool {
        let Some(jid) = Jid::parse(jid) else { return self.sees_jobs };
        if let Some((_, is_shown)) = self.last_job.filter(|(last, _)| *last == jid) {
            return is_shown;
        }
        let record = self.master.jobs.store().job(jid).ok().flatten();
        let is_shown = record.map_or(self.sees_jobs, |record| self.shows_job(&record.load));
        self.last_job = Some((jid, is_shown));
        is_shown
    }

    fn is_own(&self, record: &Map) -> bool {
        self.eauth.is_some()
            && record["eauth"].as_str() == self.eauth.as_deref()
            && record["user"] == Value::from(&self.user)
    }

    fn controls_all(&self) -> bool {
        self.controlled.contains(&None)
    }

    fn controls(&self, id: &str) -> bool {
        !within(self.master, &Vec::from_iter(&self.controlled), &[id.into()], &[]).is_empty()
    }
}
