//! What minions say of their jobs. Nothing here blocks: each answer follows its commit.

use std::sync::Arc;

use anyhow::Result;
use saltern_core::secrets;
use saltern_value::{Map, Value, map};
use saltern_wire::server::Responder;

use super::carriers::speaks_for;
use super::changes::{self, NewJob, NewReturn, Parts, Receipt};
use super::dispatch::OWN_USER;
use super::following::FIND_JOB;
use super::watch::Watch;
use super::{Jid, Live, Status};
use crate::client::Progress;
use crate::daemon::Master;
use crate::events;
use crate::requests::answer;
use crate::resources::MOST_RESOURCES;

const MOST_HELD: usize = 20_000;

/// A `_return`. With the jid `req` it is of a job that the minion began by itself.
pub fn returned(master: &Arc<Master>, sender: String, mut fields: Map, reply: Responder) {
    let Some(id) = author(master, &sender, &fields) else {
        tracing::warn!(
            "refused a return from {sender} for {:.255}",
            fields["resource_id"].to_string()
        );
        return reply.deny("the job was not sent to a resource of this minion with that id");
    };
    master.metrics.denied_on_minion(&fields.remove("sandbox_denials").unwrap_or_default());
    fields.extend(map! { "cmd" => "_return", "id" => &id });
    secrets::redact_arguments(&mut fields);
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
            let parts = asked.filter(|_| is_running).map(|jid| {
                // A stock minion cannot say which of its resources are still at it.
                let Some(live) = master.jobs.live(jid) else { return vec![(jid, id.clone())] };
                live.carriers.behind(&id).map(|id| (jid, id.into())).collect()
            });
            return set_running(master, parts.unwrap_or_default(), reply);
        }
        (_, Some(jid)) => (jid, None),
        (_, None) => return reply.deny("the return has no valid jid"),
    };
    let new = NewReturn { jid, id, fields, unbidden, is_kept: master.jobs.keeps_returns };
    let master_then = master.clone();
    master.jobs.ledger.submit(new, changes::add_return, move |new, receipt| {
        match receive(&master_then, new, receipt) {
            Ok(Receipt::First | Receipt::Repeat) => {
                master_then.jobs.flusher.after_sync(|synced| match synced {
                    Ok(()) => reply.send(Value::Null),
                    Err(error) => reply.refuse(error),
                })
            }
            Ok(Receipt::NeverSent) => reply.deny("the job was never sent here, or has expired"),
            // The minion keeps it, and tries again.
            Err(error) => reply.refuse(error),
        }
    });
}

/// Whose return it is: the sender's, or that of the resource which it names. `None` if the sender
/// does not speak for that.
fn author(master: &Master, sender: &str, fields: &Map) -> Option<String> {
    if fields["resource_id"].is_null() {
        return Some(sender.into());
    }
    let jid = Jid::from_value(&fields["jid"]).filter(|_| !fields.contains_key("schedule"))?;
    let id = fields["resource_id"].to_string();
    if speaks_for(master, sender, jid, &id) {
        return Some(id);
    }
    // A key has taken the id while the job ran, and no other return will come.
    if let Some(live) =
        master.jobs.live(jid).filter(|live| live.carriers.of(&id) == sender && id != sender)
    {
        live.change(|watch, _| watch.settle(Progress::Lost(id)));
    }
    None
}

/// Returns an error in the name of a target that could not safely be sent the job.
pub(super) fn withhold(master: &Arc<Master>, live: &Live, id: &str, reason: &str) {
    let mut fields = map! {
        "cmd" => "_return",
        "id" => id,
        "jid" => live.jid,
        "fun" => &live.job["fun"],
        "fun_args" => &live.job["arg"],
        "return" => format!("ERROR: {reason}"),
        "retcode" => 1,
        "success" => false,
        "out" => "nested",
    };
    secrets::redact_arguments(&mut fields);
    let is_kept = master.jobs.keeps_returns;
    let new = NewReturn { jid: live.jid, id: id.into(), fields, unbidden: None, is_kept };
    let master_then = master.clone();
    master.jobs.ledger.submit(new, changes::add_return, move |new, receipt| {
        drop(receive(&master_then, new, receipt));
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

pub(super) fn receive(
    master: &Master,
    new: NewReturn,
    receipt: Result<Receipt>,
) -> Result<Receipt> {
    let NewReturn { jid, id, fields, is_kept, unbidden } = new;
    let is_stored = match receipt {
        Ok(Receipt::Repeat) => return receipt,
        Ok(Receipt::First) => {
            let function = &fields["fun"];
            tracing::info!(%jid, minion = id, function = function.as_str(), "Got return from {id} for job {jid}");
            let latency = unbidden
                .is_none()
                .then(|| jid.time().duration_until(jiff::Timestamp::now()).unsigned_abs());
            master.metrics.returned(function, Progress::retcode(&fields) == 0, latency);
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

/// What a report is about: the sender's own part in a job, or the parts of its `resource_ids`.
fn parts(master: &Master, sender: &str, fields: &Map) -> Parts {
    let Some(jid) = Jid::from_value(&fields["jid"]) else { return Parts::new() };
    match fields.get("resource_ids") {
        Some(ids) => resource_parts(master, sender, ids.one_or_many().iter().map(|id| (jid, id))),
        None => vec![(jid, sender.into())],
    }
}

fn resource_parts<'a>(
    master: &Master,
    sender: &str,
    named: impl Iterator<Item = (Jid, &'a Value)>,
) -> Parts {
    let named = named.take(MOST_HELD + MOST_RESOURCES).map(|(jid, id)| (jid, id.to_string()));
    named.filter(|(jid, id)| speaks_for(master, sender, *jid, id)).collect()
}

/// A `_job_started`.
pub fn started(master: &Master, id: String, fields: &Map, reply: Responder) {
    set_running(master, parts(master, &id, fields), reply);
}

/// A `_jobs_held`, which follows each sign-in. The minion's other jobs stay lost. Under `resources`
/// it has, for each jid, the resources that still run it.
pub fn held(master: &Master, id: String, fields: &Map, reply: Responder) {
    let jids = fields["jids"].one_or_many();
    if jids.len() > MOST_HELD {
        return reply.deny(format!("a minion may hold at most {MOST_HELD} jobs"));
    }
    for live in master.jobs.all_live() {
        live.change_behind(&id, Watch::came_back_without);
    }
    let named = (fields["resources"].as_map().into_iter().flatten())
        .filter_map(|(jid, ids)| Some((Jid::from_value(jid)?, ids.one_or_many())))
        .flat_map(|(jid, ids)| ids.iter().map(move |id| (jid, id)));
    let mut parts = resource_parts(master, &id, named);
    parts.extend(jids.iter().filter_map(Jid::from_value).map(|jid| (jid, id.clone())));
    set_running(master, parts, reply);
}

/// Answering after the commit puts the store's queue under the wire's limit on open requests.
fn set_running(master: &Master, parts: Parts, reply: Responder) {
    if parts.is_empty() {
        return reply.send(Value::Null);
    }
    for (jid, id) in &parts {
        if let Some(live) = master.jobs.live(*jid) {
            live.change(|watch, now| watch.running(id, now));
        }
    }
    master.jobs.ledger.submit(parts, changes::set_running, |_, outcome| {
        answer(reply, outcome.map(Value::from));
    });
}

/// A `_job_declined`.
pub fn declined(master: &Arc<Master>, id: String, fields: &Map, reply: Responder) {
    let Some(jid) = Jid::from_value(&fields["jid"]) else {
        return reply.refuse("the request has no valid jid");
    };
    let master_then = master.clone();
    master.jobs.ledger.submit(
        parts(master, &id, fields),
        changes::decline,
        move |parts, outcome| {
            if let Some(live) = master_then.jobs.live(jid) {
                live.change(|watch, _| parts.into_iter().for_each(|(_, id)| watch.declined(id)));
            }
            answer(reply, outcome.map(Value::from));
        },
    );
}

/// A Saltern minion has signed in. What it had from before the master started is lost until it
/// says otherwise.
pub fn connected(master: &Arc<Master>, id: &str) {
    if let Some(latest) = master.jobs.latest_inherited {
        lose(master, id, latest);
    }
    super::signed_in(master, id);
}

/// A Saltern minion's connection is gone. Its jobs are lost until it says otherwise.
pub fn left(master: &Master, id: &str) {
    lose(master, id, master.jobs.jids.next());
    for live in master.jobs.all_live() {
        live.change_behind(id, Watch::left);
    }
}

fn lose(master: &Master, minion: &str, latest: Jid) {
    let mut ids = master.resources.ids_of(minion);
    ids.push(minion.into());
    master.jobs.ledger.note((ids, latest), changes::lose);
}
