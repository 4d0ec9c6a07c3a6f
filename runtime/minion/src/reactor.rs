//! The minion's own reactor, over the events that stay on it or start there.

use std::sync::{Arc, Weak};

use anyhow::{Result, ensure};
use saltern_core::{CallError, Cancellation, clock};
use saltern_engine::reactor::{self, Cause, Kind, Performer, Reaction, Reactor};
use saltern_engine::{Job, Native};
use saltern_value::{Map, Value, map};

use crate::control::Control;
use crate::minion::Minion;
use crate::report;

pub(crate) const FUNCTIONS: &[Native] = &[Native::data(
    "event.fire(data, tag)",
    "Fires an event that stays on this minion, for its reactor, and says whether the minion is running.",
    |call| {
        let control: &Control = call.context();
        Ok(control.fire(&call.text("tag"), call.value("data")?, call.job.jid())?.into())
    },
)
.changing()];

struct OnMinion(Weak<Minion>);

/// As in Salt, it takes `reactor` under `engines`.
pub(crate) fn start(minion: &Arc<Minion>) -> Result<()> {
    let config = minion.engine.config();
    ensure!(
        !config.get("metrics")["enabled"].is_truthy(),
        "only a master serves metrics\nhint: remove `metrics` from this config"
    );
    if reactor::engine_options(config)?.is_some() {
        let reactor = Reactor::new(config, Box::new(OnMinion(Arc::downgrade(minion))))?;
        minion.reactor.get_or_init(|| reactor);
    } else if config.flag("reactor") {
        tracing::warn!(
            "the config key 'reactor' has no effect on a minion without `engines: [reactor]`"
        );
    }
    Ok(())
}

impl Minion {
    /// Gives an event to this minion's reactor, if it has one, and never waits. `jid` is of the job
    /// that fired it.
    pub fn fire_here(&self, tag: &str, data: &Value, jid: Option<&str>) {
        let Some(reactor) = self.reactor.get() else { return };
        let mut data: Map = data.as_map().cloned().unwrap_or_else(|| map! { "data" => data });
        data.insert("_stamp", clock::stamp());
        reactor.hear(reactor.files_for(tag), tag, data, jid.map(String::from));
    }
}

impl OnMinion {
    fn job_with(&self, jid: Option<String>) -> Result<(Arc<Minion>, Arc<Job>), CallError> {
        let minion = self.0.upgrade().ok_or_else(|| CallError::failed("the minion has stopped"))?;
        minion.job(jid, Cancellation::default()).map(|job| (minion.clone(), job))
    }
}

impl Performer for OnMinion {
    fn job(&self) -> Result<Arc<Job>, CallError> {
        self.job_with(None).map(|(_, job)| job)
    }

    fn perform(&self, reaction: Reaction, cause: &Cause) -> Result<(), CallError> {
        let Reaction { kind, function, arguments, .. } = reaction;
        if kind != Kind::Caller {
            return Err(CallError::invalid("a minion's reactor has only caller reactions"));
        }
        let jid = crate::new_jid();
        cause.starts(&jid);
        let (minion, job) = self.job_with(Some(jid.clone()))?;
        let _span = tracing::error_span!("job", jid, minion = job.id(), function).entered();
        if report::is_blacked_out(&job, &function) {
            return Err(CallError::denied("the minion is in blackout mode"));
        }
        let answer = job.run_on_this_thread(&function, arguments);
        minion.note_activity();
        match answer?.retcode() {
            0 => Ok(()),
            code => Err(CallError::failed(format!("{function} ended with the code {code}"))),
        }
    }
}
