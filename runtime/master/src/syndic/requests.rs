//! What a syndic sends its upper master.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use saltern_core::memory::footprint_of_entries;
use saltern_value::{Map, Value, map};
use saltern_wire::server::{Peer, Responder};

use super::{MATCHED, RETURNS, ROSTER, claim, held_by, instance};
use crate::daemon::Master;
use crate::events::is_open_to;
use crate::jobs::{Jid, syndicated};
use crate::requests::answer;
use crate::support::{lock, take_list};

const LONGEST_TAG: usize = 4096;

/// Whether a request is one that only a syndic makes.
pub fn is_from_syndic(id: &str, command: &str, fields: &Map) -> bool {
    let is_own = |tag: &Value| tag.as_str().and_then(|tag| tag.strip_prefix("syndic/")) == Some(id);
    match command {
        "_minion_event" => {
            is_own(&fields["pretag"]) || fields["tag"] == *format!("salt/syndic/{id}/start")
        }
        _ => [ROSTER, MATCHED, RETURNS].contains(&command),
    }
}

/// Notes from an event that a minion uses the key of a syndic.
pub fn note_event(master: &Master, id: &str, fields: &Map) -> Result<()> {
    match &master.syndics.holdings {
        Some(holdings)
            if master.syndics.policy.lists(id)
                && fields["tag"] == *format!("salt/minion/{id}/start") =>
        {
            holdings.add_twin(id)
        }
        _ => Ok(()),
    }
}

pub(super) fn not_listed(master: &Master, id: &str) -> String {
    let lines = match master.config().flag("order_masters") {
        true if master.syndics.policy.is_empty() => format!("`syndics: [{id}]`"),
        true => format!("{id} under `syndics`"),
        false => format!("`order_masters: True` and `syndics: [{id}]`"),
    };
    format!(
        "{id} acts as a syndic, which the upper master does not allow it\n\
         hint: if it is one, put {lines} in that master's config, and restart it"
    )
}

/// Runs on the wire's thread.
pub fn route(master: &Arc<Master>, peer: Peer, command: &str, fields: Map, reply: Responder) {
    let (syndics, id) = (&master.syndics, peer.id.clone());
    if !syndics.policy.lists(&id) {
        let message = not_listed(master, &id);
        if master.config().flag("order_masters") && lock(&syndics.unlisted).insert(id) {
            tracing::warn!("{message}");
        }
        return reply.deny(message);
    }
    match command {
        MATCHED => {
            syndics.questions.answer(&id, fields);
            return reply.send(Value::Null);
        }
        ROSTER if fields["master"] == Value::from(instance(master.config())) => {
            return reply
                .deny("`syndic_master` is the syndic's own master\nhint: name the one above");
        }
        ROSTER if master.server().has_syndic(&id) => _ = lock(&syndics.present).insert(id.clone()),
        _ => {}
    }
    let (for_worker, command, bytes) =
        (master.clone(), command.to_owned(), footprint_of_entries(&fields));
    let work = move || answer(reply, serve(&for_worker, &peer, &command, fields));
    if !master.quick.submit(&id, bytes, work) {
        tracing::warn!("refused a request from {id}: too many are waiting");
    }
}

/// A Saltern syndic's connection is gone.
pub fn left(master: &Master, id: &str) {
    if lock(&master.syndics.present).remove(id) {
        master.syndics.questions.give_up_on(id);
        match held_by(master, id) {
            Ok(ids) => syndicated::left(master, ids),
            Err(error) => tracing::error!("{error:#}"),
        }
    }
}

fn serve(master: &Arc<Master>, peer: &Peer, command: &str, mut fields: Map) -> Result<Value> {
    let (id, holdings) = (peer.id.as_str(), master.syndics.holdings.as_ref());
    if let Some(holdings) = holdings
        && holdings.is_stock(id)? == peer.is_direct
    {
        holdings.set_stock(id, !peer.is_direct)?;
    }
    match command {
        ROSTER => return take_roster(master, id, &fields),
        RETURNS => syndicated::take_reports(master, id, take_list(&mut fields, "load"))?,
        _ if fields["events"].is_null() => {
            let data = || map! { "id" => id, "data" => &fields["data"], "tag" => &fields["tag"] };
            master.bus.fire(&format!("salt/syndic/{id}/start"), data);
        }
        _ => {
            for event in take_list(&mut fields, "events") {
                let tag = event["tag"].as_str().filter(|tag| tag.len() <= LONGEST_TAG);
                if let (Some(tag), Some(data)) = (tag, event["data"].as_map()) {
                    relay_event(master, peer, tag, data)?;
                }
            }
        }
    }
    // A stock syndic takes any other answer for a future, and passes no return up again.
    Ok(Value::Null)
}

/// Answers with the returns that the master still lacks from these minions.
fn take_roster(master: &Master, syndic: &str, fields: &Map) -> Result<Value> {
    let ids =
        BTreeSet::from_iter(fields["ids"].as_list().into_iter().flatten().map(Value::to_string));
    if let Some(holdings) = master.syndics.holdings.as_ref().filter(|_| !fields["ids"].is_null()) {
        holdings.release(syndic, &|id| !ids.contains(id))?;
    }
    let claims = claim(master, syndic, ids)?;
    let complaint = claims.complaint(syndic);
    complaint.iter().for_each(|complaint| tracing::warn!("{complaint}"));
    let owed = syndicated::owed(master, &claims.granted)?;
    Ok(map! { "complaint" => complaint, "owed" => owed }.into())
}

/// Every event goes out under the syndic's name. One that a minion behind it could have sent here
/// itself goes out under its own tag too.
fn relay_event(master: &Arc<Master>, peer: &Peer, tag: &str, data: &Map) -> Result<()> {
    let syndic = peer.id.as_str();
    master.bus.fire(&format!("syndic/{syndic}/{tag}"), || data.clone());
    if let Some(id) = data["id"].as_str().filter(|id| is_open_to(id, tag))
        && claim(master, syndic, [id.into()])?.granted.contains(id)
    {
        master.bus.fire(tag, || data.clone());
    }
    let Some(holdings) = master.syndics.holdings.as_ref().filter(|_| !peer.is_direct) else {
        return Ok(());
    };
    // Such events are all that a stock syndic tells of its minions.
    match *tag.split('/').collect::<Vec<_>>() {
        ["salt", "key"] if data["act"] == "delete" => {
            holdings.release(syndic, &|id| data["id"] == *id)
        }
        [.., "salt", "job", jid, stage @ ("new" | "error")] => {
            let Some(jid) = Jid::parse(jid) else { return Ok(()) };
            if stage == "error" {
                tracing::warn!("the master behind the syndic {syndic} refused job {jid}");
            }
            let ids = data["minions"].as_list().into_iter().flatten().map(Value::to_string);
            syndicated::take_targets(master, syndic, jid, ids.collect())
        }
        _ => Ok(()),
    }
}
