//! The way back to whoever made a request.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use saltern_value::{Map, Value, map};

use super::link::{Connection, Link, Task};
use super::{Shared, stock};
use crate::codec;
use crate::protocol::direct::{Hint, Kind, MAX_BODY_BYTES};
use crate::protocol::salt;

/// The most requests of one connection that the handler holds at once.
const MAX_UNANSWERED: usize = 256;

pub(super) enum Way {
    Direct { link: Arc<Link>, number: u64 },
    Stock { id: String, context: stock::Context },
}

/// Answers one request, from any thread. Dropping it fails the request. Nothing reaches a
/// minion whose key has been deleted in the meantime.
pub struct Responder {
    shared: Arc<Shared>,
    connection: Arc<Connection>,
    way: Option<Way>,
}

impl Responder {
    /// Refuses at once, and gives `None`, if the connection has too many requests open.
    pub(super) fn new(
        shared: &Arc<Shared>,
        connection: &Arc<Connection>,
        way: Way,
    ) -> Option<Self> {
        let mut responder =
            Self { shared: shared.clone(), connection: connection.clone(), way: Some(way) };
        if connection.unanswered.fetch_add(1, Ordering::Relaxed) >= MAX_UNANSWERED {
            responder.give_up(&format!("more than {MAX_UNANSWERED} requests are unanswered"));
            return None;
        }
        Some(responder)
    }

    pub fn send(mut self, value: Value) {
        self.answer(Ok(value));
    }

    /// Our minion gets the reason as an error. A stock one gets an empty mapping, or a pillar that
    /// has the reason under `_errors`.
    pub fn refuse(mut self, reason: impl ToString) {
        self.answer(Err(reason.to_string().into()));
    }

    /// As [`Self::refuse`], for what is not worth asking again: our minion's error is `Denied`.
    pub fn deny(mut self, reason: impl ToString) {
        self.answer(Err(map! { "denied" => reason.to_string() }.into()));
    }

    /// A stock minion would take a refusal for an empty listing, or for a stored return. After
    /// `bad load` it tries once more, and then fails.
    fn give_up(&mut self, reason: &str) {
        if self.way.take_if(|way| matches!(way, Way::Stock { .. })).is_none() {
            return self.answer(Err(reason.into()));
        }
        self.connection.unanswered.fetch_sub(1, Ordering::Relaxed);
        let frame = codec::encode(&salt::BAD_LOAD.into());
        self.shared.outbox.post(Task::Reply(self.connection.clone(), frame));
    }

    fn answer(&mut self, answer: Result<Value, Value>) {
        let Some(way) = self.way.take() else { return };
        self.connection.unanswered.fetch_sub(1, Ordering::Relaxed);
        match way {
            Way::Direct { link, number } => self.answer_direct(&link, number, answer),
            Way::Stock { id, context } => {
                let is_accepted = self.shared.registry().accepts(&id, &context.session.digest);
                let reply = is_accepted.then(|| self.seal_for_stock(&context, answer)).flatten();
                let frame = codec::encode(&reply.unwrap_or_else(|| salt::BAD_LOAD.into()));
                self.shared.outbox.post(Task::Reply(self.connection.clone(), frame));
            }
        }
    }

    fn answer_direct(&self, link: &Arc<Link>, number: u64, answer: Result<Value, Value>) {
        let outbox = &self.shared.outbox;
        if !self.shared.registry().accepts(&link.peer.id, &link.key) {
            return self.shared.registry().end_link(link, Some(Hint::Revoked));
        }
        let refuse = |why: Value| link.send(outbox, Kind::Refusal, number, &codec::encode(&why));
        match answer.map(|value| codec::encode(&value)) {
            Ok(packed) if packed.len() > MAX_BODY_BYTES => {
                refuse(codec::Error::TooLarge.to_string().into())
            }
            Ok(packed) => link.send(outbox, Kind::Reply, number, &packed),
            Err(reason) => refuse(reason),
        }
    }

    fn seal_for_stock(
        &self,
        stock::Context { session, nonce, algorithms, is_pillar }: &stock::Context,
        answer: Result<Value, Value>,
    ) -> Option<Value> {
        if !is_pillar {
            return Some(salt::seal(&session.key, nonce, &answer.unwrap_or(Map::new().into())));
        }
        let pillar = answer.unwrap_or_else(|reason| map! { "_errors" => [reason] }.into());
        salt::seal_pillar(pillar, nonce, &self.shared.keys.key, &session.minion, *algorithms)
            .inspect_err(|error| tracing::error!("cannot seal a pillar: {error}"))
            .ok()
    }
}

impl Drop for Responder {
    fn drop(&mut self) {
        self.give_up("the master dropped the request");
    }
}
