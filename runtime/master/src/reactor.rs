//! Carries out the master's reactions.

use std::sync::Arc;

use anyhow::{Result, ensure};
use saltern_core::CallError;
use saltern_engine::reactor::{Cause, Kind, Performer, Reaction, Reactor};
use saltern_engine::{Job, JobSpec};
use saltern_value::{Map, Value, map};

use crate::access::Caller;
use crate::client::{Order, read_target};
use crate::daemon::Master;
use crate::jobs::{self, Publisher, Service};
use crate::local;
use crate::runners::Note;
use crate::support::seconds;

/// The user of runner and wheel reactions.
const USER: &str = "Reactor";

/// The settings that go to the minions with a job. As in Salt, unknown ones mean nothing.
const JOB_OPTIONS: [&str; 5] = ["ret", "ret_config", "ret_kwargs", "metadata", "start_event"];

struct OnMaster(Arc<Master>);

pub fn start(master: &Arc<Master>) -> Result<()> {
    let reactor = Reactor::new(master.config(), Box::new(OnMaster(master.clone())))?;
    master.bus.reactor.get_or_init(|| reactor);
    Ok(())
}

/// As in Salt, nothing reacts to the start or the end of a runner or wheel reaction.
pub fn is_own_event(tag: &str, data: &Map) -> bool {
    data["user"] == USER && ["salt/run/", "salt/wheel/"].iter().any(|area| tag.starts_with(area))
}

/// Answers the `reactor` runner.
pub fn manage(master: &Master, request: &Map) -> Result<Value> {
    let (reactor, pattern) = (master.bus.reactor.wait(), request["event"].to_string());
    let (status, comments) = match request["action"].as_str() {
        Some("add") => (
            reactor.add(&pattern, &request["reactors"])?,
            ["Reactor already exists.", "Reactor added."],
        ),
        Some("delete") => {
            (reactor.delete(&pattern), ["Reactor does not exists.", "Reactor deleted."])
        }
        _ => return Ok(reactor.list()),
    };
    Ok(map! { "status" => status, "comment" => comments[usize::from(status)] }.into())
}

impl Performer for OnMaster {
    fn job(&self) -> Result<Arc<Job>, CallError> {
        self.0.engine.job(JobSpec::default())
    }

    fn perform(&self, reaction: Reaction, cause: &Cause) -> Result<(), CallError> {
        let outcome = match reaction.kind {
            Kind::Local => publish(&self.0, reaction, cause),
            Kind::Runner => run(&self.0, Service::Runner, reaction, cause),
            Kind::Wheel => run(&self.0, Service::Wheel, reaction, cause),
            Kind::Caller => {
                let message = "a caller reaction runs only in a minion's reactor\n\
                               hint: on a master, use a local or runner reaction";
                return Err(CallError::invalid(message));
            }
        };
        outcome.map_err(|error| CallError::failed(format!("{error:#}")))
    }
}

fn publish(master: &Arc<Master>, reaction: Reaction, cause: &Cause) -> Result<()> {
    let Reaction { id, function, arguments, mut settings, .. } = reaction;
    ensure!(!settings["tgt"].is_null(), "it has no `tgt`");
    if let Some(older) = settings.remove("expr_form").filter(|_| settings["tgt_type"].is_null()) {
        settings.insert("tgt_type", older);
    }
    let target = read_target(&settings)?;
    let resolved = master.resolve(&target)?;
    if resolved.ids.is_empty() {
        tracing::warn!(
            "the target {:.200} of the reaction '{id:.200}' matches no minion",
            target.expression.to_string()
        );
    }
    let mut order = Order::new(master.config(), target, function, arguments.into_list());
    order.timeout = seconds(&settings["timeout"]).unwrap_or(order.timeout);
    order.options = JOB_OPTIONS.iter().filter_map(|key| settings.get_key_value(*key)).collect();
    let user = master.config().get("user").to_string();
    let job = jobs::publish(master, order, resolved, Publisher { user, minion: None })?;
    job.jid().as_str().into_iter().for_each(|jid| cause.starts(jid));
    Ok(())
}

fn run(master: &Arc<Master>, service: Service, reaction: Reaction, cause: &Cause) -> Result<()> {
    let Reaction { function, arguments, .. } = reaction;
    let mut jid = String::new();
    let mut show = |note| {
        if let Note::Started(started) = note {
            cause.starts(&started);
            jid = started;
        }
        Ok(())
    };
    let caller = Caller::operator(USER.into());
    let reply = local::perform(master, &caller, (service, function), arguments, &mut show)??;
    ensure!(
        reply.retcode == 0,
        "its job did not succeed\nhint: `salt-run jobs.lookup_jid {jid}` shows why"
    );
    Ok(())
}
