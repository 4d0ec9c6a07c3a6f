//! The switch on a minion's command. It runs on the wire's one thread, so whatever could wait is
//! handed to a pool or to the job store's thread.

mod events;
mod grants;
mod peers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use nix::unistd::{AccessFlags, access};
use saltern_value::{Map, Value, map};
use saltern_wire::codec;
use saltern_wire::keys::KeyState;
use saltern_wire::server::{Handler, Notice, Peer, Responder};

pub(crate) use self::events::relay as relay_event;
use crate::daemon::Master;
use crate::{jobs, minions, preserved, resources, syndic};

pub struct Switch(pub Arc<Master>);

/// A panic must not end the wire's thread. The request's [`Responder`] refuses it as it is dropped.
impl Handler for Switch {
    fn request(&self, peer: Peer, command: &str, fields: Map, reply: Responder) {
        _ = catch_unwind(AssertUnwindSafe(|| self.route(peer, command, fields, reply)));
    }

    fn notice(&self, notice: Notice) {
        _ = catch_unwind(AssertUnwindSafe(|| self.heed(notice)));
    }
}

impl Switch {
    fn route(&self, peer: Peer, command: &str, fields: Map, reply: Responder) {
        let (master, id) = (&self.0, peer.id.clone());
        let pool = match command {
            _ if syndic::is_from_syndic(&id, command, &fields) => {
                return syndic::route(master, peer, command, fields, reply);
            }
            "_return" => {
                if fields["fun"] != "saltutil.find_job" {
                    master.files.job_ended(&id);
                }
                return jobs::returned(master, id, fields, reply);
            }
            "_job_declined" => return jobs::declined(master, id, &fields, reply),
            "_job_started" => return jobs::started(master, id, &fields, reply),
            "_jobs_held" => return jobs::held(master, id, &fields, reply),
            "_pillar" => &master.renders,
            "_register_resources" if fields["resources"].is_truthy() => &master.renders,
            "minion_publish" | "minion_runner" => &master.errands,
            _ => &master.quick,
        };
        let (master, command) = (master.clone(), command.to_owned());
        // A whole fleet's grains may wait here, and take a tenth of the memory while packed.
        let packed = codec::encode_map(&fields);
        let bytes = packed.len();
        let work = move || {
            let Ok(Value::Map(fields)) = codec::decode(&packed) else { return };
            drop(packed);
            let sender = &peer.id;
            if command == "revoke_auth" {
                return revoke(&master, sender, &fields, reply);
            }
            let outcome = serve(&master, &peer, &command, fields);
            if let Err(error) = &outcome {
                tracing::debug!("refused {command} from {sender}: {error:#}");
            }
            answer(reply, outcome);
        };
        if !pool.submit(&id, bytes, work) {
            tracing::warn!("refused a request from {id}: too many are waiting");
        }
    }

    fn heed(&self, notice: Notice) {
        let master = &self.0;
        match notice {
            Notice::Auth { id, act, result, key } => {
                if master.config().flag("auth_events") {
                    let data =
                        || map! { "result" => result, "act" => act, "id" => &id, "pub" => key };
                    master.bus.fire("salt/auth", data);
                }
            }
            Notice::SyndicLeft(id) => syndic::left(master, &id),
            Notice::KnownAsStock(id) => jobs::signed_in(master, &id),
            Notice::Connected(id) => jobs::connected(master, &id),
            Notice::Disconnected(id) => jobs::left(master, &id),
        }
    }
}

pub fn answer(reply: Responder, outcome: Result<Value>) {
    match outcome {
        Ok(value) => reply.send(value),
        Err(error) => reply.refuse(format!("{error:#}")),
    }
}

fn serve(master: &Arc<Master>, peer: &Peer, command: &str, fields: Map) -> Result<Value> {
    let id = peer.id.as_str();
    match command {
        _ if !fields["resource_id"].is_null() => resources::serve(master, id, command, fields),
        "_register_resources" => resources::register(master, peer, &fields),
        "_minion_event" => relay_event(master, id, fields),
        "minion_pub" => peers::publish(master, id, &fields),
        "minion_publish" => peers::publish_and_wait(master, id, &fields),
        "pub_ret" => peers::returns(master, id, &fields),
        "minion_runner" => peers::run(master, id, &fields),
        _ => {
            let outcome = (master.files.answer(id, command, &fields))
                .or_else(|| minions::answer(&master.minions, &master.engine, id, command, &fields));
            let value =
                outcome.ok_or_else(|| anyhow!("the master has no command '{command}'"))??;
            if command == "_pillar" && master.config().flag("minion_data_cache_events") {
                let data = || map! { "Minion data cache refresh" => id };
                master.bus.fire(&format!("minion/refresh/{id}"), data);
            }
            Ok(value)
        }
    }
}

/// Deletes the minion's own key. The answer goes first, since none reaches a minion with no key.
fn revoke(master: &Master, id: &str, fields: &Map, reply: Responder) {
    let keys = &master.accepted.folder;
    if !master.config().flag("allow_minion_key_revoke") {
        return reply.refuse("the master's `allow_minion_key_revoke` is off");
    }
    if let Err(error) = access(&keys.root().join(KeyState::Accepted.folder()), AccessFlags::W_OK) {
        return reply.refuse(format!("the master cannot change its keys: {error}"));
    }
    reply.send(true.into());
    master.server().flush();
    let delete = || {
        if fields["preserve_minion_cache"].is_truthy() {
            preserved::replace(master.config(), &[id])?;
        }
        keys.delete(id, KeyState::Accepted)?;
        tracing::info!("{id} revoked its own key");
        let forgotten = master.keys_changed();
        master.bus.fire("salt/key", || map! { "result" => true, "act" => "delete", "id" => id });
        forgotten
    };
    if let Err(error) = delete() {
        tracing::error!("cannot revoke the key of {id}: {error:#}");
    }
}
