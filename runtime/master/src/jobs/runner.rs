//! The record and the events of a job that runs on the master's machine.

use std::sync::Arc;

use anyhow::{Result, ensure};
use saltern_value::{Map, Value, map};

use super::changes::{self, NewJob, NewReturn};
use super::{Jid, Status, store};
use crate::access::Caller;
use crate::daemon::Master;
use crate::{events, wheel};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Runner,
    Wheel,
}

impl Service {
    pub fn name(self) -> &'static str {
        match self {
            Self::Runner => "runner",
            Self::Wheel => "wheel",
        }
    }

    fn tag(self, jid: Jid, stage: &str) -> String {
        let area = if self == Self::Runner { "run" } else { self.name() };
        format!("salt/{area}/{jid}/{stage}")
    }
}

/// It is lost if it is dropped before [`Self::close`].
pub struct RunnerJob {
    master: Arc<Master>,
    pub jid: Jid,
    service: Service,
    /// What both of its events say.
    data: Map,
}

impl RunnerJob {
    pub fn open(
        master: &Arc<Master>,
        (service, function): (Service, &str),
        arguments: Value,
        caller: &Caller,
        chosen: Option<Jid>,
    ) -> Result<Self> {
        let (next, id) = (master.jobs.jids.next(), master.id());
        let jid = chosen.unwrap_or(next);
        // A later one would be given to another job in its turn.
        ensure!(jid <= next, "the job id {jid} is in the future");
        ensure!(
            chosen.is_none() || master.jobs.store().job(jid)?.is_none(),
            "there already is a job {jid}"
        );
        let mut data = map! {
            "fun" => format!("{}.{function}", service.name()),
            "jid" => jid,
            "user" => &caller.user,
            "fun_args" => arguments,
        };
        wheel::hide_keys(&mut data);
        saltern_core::secrets::redact_arguments(&mut data);
        let mut load = data.clone();
        load.extend(map! { "id" => &id, "tgt" => &id });
        load.extend(caller.eauth.iter().map(|eauth| ("eauth".into(), eauth.into())));
        let record = NewJob { jid, load, targets: vec![(store::own_key(&id), Status::Running)] };
        master.jobs.ledger.apply(record, changes::add_job)?;
        master.bus.fire(&service.tag(jid, "new"), || data.clone());
        Ok(Self { master: master.clone(), jid, service, data })
    }

    pub fn close(mut self, value: Value, success: bool) -> Result<()> {
        let mut data = std::mem::take(&mut self.data);
        data.extend(map! { "_stamp" => events::stamp(), "return" => value, "success" => success });
        wheel::hide_keys(&mut data);
        let new = NewReturn {
            jid: self.jid,
            id: store::own_key(&self.master.id()),
            fields: map! { "return" => data.clone() },
            unbidden: None,
            is_kept: self.master.jobs.keeps_returns && self.master.config().flag("runner_returns"),
        };
        let stored = self.master.jobs.ledger.apply(new, changes::add_return);
        self.master.bus.fire(&self.service.tag(self.jid, "ret"), || data);
        stored.map(drop)
    }
}

impl Drop for RunnerJob {
    fn drop(&mut self) {
        let change = (self.jid, vec![store::own_key(&self.master.id())], Status::Lost);
        self.master.jobs.ledger.note(change, changes::set_status);
    }
}
