//! What minions say of their jobs. Nothing here blocks: each answer follows its commit.

use std::sync::Arc;

use anyhow::Result;
use saltern_value::{Map, Value, map};
use saltern_wire::server::Responder;

use super::changes::{self, NewJob, NewReturn, Receipt};
use super::dispatch::OWN_USER;
use super::following::FIND_JOB;
use super::{Jid, Status};
use crate::client::Progress;
use crate::daemon::Master;
use crate::events;
use crate::requests::answer;

const MOST_HELD: usize = 20_000;

/// A `_return`. With the jid `req` it is of a job that the minion began by itself.
pub fn returned(master: &Arc<Master>, id: String, mut fields: Map, reply: Responder) {
    fields.extend(map! { "cmd" => "_return", "id" => &id });
    let (jid, unbidden) = match (fields["jid"].as_str(), Jid::from_value(&fields["jid"])) {
        _ if !fields.contains_key("return") => return reply.deny("the return has no value"),
        (Some("nocache"), _) => {
            announce(master, "nocache", &id, &fields);
            return reply.send(Value::Null);
        }
        // A scheduled job with a returner makes up its own jid, which is not taken on trust.
        (name, _) if name == Some("req") || fields.contains_key("schedule") => {
            let job = unbidden_job(master.jobs.jids.next(), &id, &mut fields);
            (job.jid, Some(job))
        }
        (_, Some(_)) if fields["fun"] == FIND_JOB && fields["user"] == OWN_USER => {
            let is_running = fields["return"].as_map().is_some_and(|job| !job.is_empty());
            let asked = fields["fun_args"].one_or_many().first().and_then(Jid::from_value);
            return set_running(
                master,
                id,
                asked.filter(|_| is_running).into_iter().collect(),
                reply,
            );
        }
        (_, Some(jid)) => (jid, None),
        (_, None) => return reply.deny("the return has no valid jid"),
    };
    let new = NewReturn { jid, id, fields, unbidden, is_kept: master.jobs.keeps_returns };
    let master_then = master.clone();
    master.jobs.ledger.submit(new, changes::add_return, move |new, receipt| {
        match receive(&master_then, new, receipt) {
            Ok(Receipt::First | Receipt::Repeat) => reply.send(Value::Null),
            Ok(Receipt::NeverSent) => reply.deny("the job was never sent here, or has expired"),
            // The minion keeps it, and tries again.
            Err(error) => reply.refuse(error),
        }
    });
}

fn unbidden_job(jid: Jid, id: &str, fields: &mut Map) -> NewJob {
    let arguments =
        fields.get("arg").or(fields.get("fun_args")).map_or(&[][..], Value::one_or_many);
    let added =
        map! { "jid" => jid, "arg" => arguments.to_vec(), "tgt_type" => "glob", "tgt" => id };
    fields.extend(added);
    let keys = ["fun", "arg", "jid", "tgt", "tgt_type", "user", "metadata", "schedule"];
    let load: Map = keys.into_iter().filter_map(|key| Some((key, fields.get(key)?))).collect();
    NewJob { jid, load, targets: vec![(id.into(), Status::Sent)] }
}

fn receive(master: &Master, new: NewReturn, receipt: Result<Receipt>) -> Result<Receipt> {
    let NewReturn { jid, id, fields, is_kept, .. } = new;
    let is_stored = match receipt {
        Ok(Receipt::Repeat) => return receipt,
        Ok(Receipt::First) => {
            tracing::info!("Got return from {id} for job {jid}");
            announce(master, &jid.to_string(), &id, &fields);
            is_kept
        }
        Ok(Receipt::NeverSent) => {
            tracing::warn!("refused a return from {id} for job {jid}, which it was not sent");
            return receipt;
        }
        // Whoever waits for it still sees it, since a stock minion will not send it again.
        Err(ref error) => {
            tracing::error!("the return from {id} for job {jid} is not stored: {error}");
            false
        }
    };
    if let Some(live) = master.jobs.live(jid) {
        live.change(|watch, _| watch.returned(Progress::returned(id, fields), is_stored));
    }
    receipt
}

/// Fires the return's event, and as Salt does, two more for each failed state of a highstate.
fn announce(master: &Master, jid: &str, id: &str, fields: &Map) {
    master.bus.fire(&format!("salt/job/{jid}/ret/{id}"), || fields.clone());
    let (Some(function @ ("state.highstate" | "state.sls")), Value::Map(states), true) =
        (fields["fun"].as_str(), &fields["return"], fields["retcode"].is_truthy())
    else {
        return;
    };
    for (key, state) in states.iter().filter(|(_, state)| state["result"] == Value::Bool(false)) {
        let parts: Vec<_> = key.as_str().unwrap_or_default().split("_|-").collect();
        let name = format!("{}.{}", parts[0], parts[parts.len() - 1]);
        let data = || {
            let mut data = state.as_map().cloned().unwrap_or_default();
            data.extend(map! { "retcode" => &fields["retcode"], "id" => id });
            data
        };
        if events::is_open_to(id, &name) {
            master.bus.fire(&name, data);
        }
        master.bus.fire(&format!("salt/job/{jid}/sub/{id}/error/{function}"), || {
            let mut data = data();
            let error = format!("Error: {name}");
            data.extend(
                map! { "jid" => jid, "success" => false, "return" => error, "fun" => function },
            );
            data.extend(fields.get("user").map(|user| ("user".into(), user.clone())));
            data
        });
    }
}

/// A `_job_started`.
pub fn started(master: &Master, id: String, fields: &Map, reply: Responder) {
    set_running(master, id, Jid::from_value(&fields["jid"]).into_iter().collect(), reply);
}

/// A `_jobs_held`, which follows each sign-in. The minion's other jobs stay lost.
pub fn held(master: &Master, id: String, fields: &Map, reply: Responder) {
    let jids = fields["jids"].one_or_many();
    if jids.len() > MOST_HELD {
        return reply.deny(format!("a minion may hold at most {MOST_HELD} jobs"));
    }
    for live in master.jobs.all_live() {
        live.change(|watch, now| watch.came_back_without(&id, now));
    }
    set_running(master, id, jids.iter().filter_map(Jid::from_value).collect(), reply);
}

/// Answering after the commit puts the store's queue under the wire's limit on open requests.
fn set_running(master: &Master, id: String, jids: Vec<Jid>, reply: Responder) {
    if jids.is_empty() {
        return reply.send(Value::Null);
    }
    for live in jids.iter().filter_map(|jid| master.jobs.live(*jid)) {
        live.change(|watch, now| watch.running(&id, now));
    }
    master.jobs.ledger.submit((id, jids), changes::set_running, |_, outcome| {
        answer(reply, outcome.map(Value::from));
    });
}

/// A `_job_declined`.
pub fn declined(master: &Arc<Master>, id: String, fields: &Map, reply: Responder) {
    let Some(jid) = Jid::from_value(&fields["jid"]) else {
        return reply.refuse("the request has no valid jid");
    };
    let master_then = master.clone();
    master.jobs.ledger.submit((id, jid), changes::decline, move |(id, jid), outcome| {
        if let Some(live) = master_then.jobs.live(jid) {
            live.change(|watch, _| watch.declined(id));
        }
        answer(reply, outcome.map(|_| Value::Null));
    });
}

/// A Saltern minion has signed in. What it had from before the master started is lost until it
/// says otherwise.
pub fn connected(master: &Arc<Master>, id: &str) {
    if let Some(latest) = master.jobs.latest_inherited {
        master.jobs.ledger.note((id.to_owned(), latest), changes::lose);
    }
    super::signed_in(master, id);
}

/// A Saltern minion's connection is gone. Its jobs are lost until it says otherwise.
pub fn left(master: &Master, id: &str) {
    master.jobs.ledger.note((id.to_owned(), master.jobs.jids.next()), changes::lose);
    for live in master.jobs.all_live() {
        live.change(|watch, now| watch.left(id, now));
    }
}
