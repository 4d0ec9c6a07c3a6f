//! The master's half of direct delivery on one connection.

use std::sync::Arc;
use std::time::{Duration, Instant};

use saltern_value::{Map, Value};

use super::link::{Connection, Link, Offer};
use super::responder::{Responder, Way};
use super::{Handler, Shared};
use crate::protocol::direct::{Direction, Hint, Kind, Message, Sequence};

/// How long after its key's lifetime a session may still take to get a new one.
const RENEWAL_GRACE: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Channel {
    pub offer: Option<Box<Offer>>,
    session: Option<Session>,
}

struct Session {
    link: Arc<Link>,
    incoming: Sequence,
    keyed: Instant,
}

impl Channel {
    /// An error ends the session, if there is one.
    pub fn receive(
        &mut self,
        shared: &Arc<Shared>,
        handler: &dyn Handler,
        connection: &Arc<Connection>,
        sealed: &mut [u8],
    ) -> Result<(), Hint> {
        if let Some(Session { link, incoming, .. }) = &mut self.session
            && let Some(message) = incoming.open_in_place(sealed)
        {
            if link.has_ended() {
                return Ok(());
            }
            if !shared.registry().accepts(&link.peer.id, &link.key) {
                return Err(Hint::Revoked);
            }
            return serve(shared, handler, link, message);
        }
        let offer = self.offer.take().ok_or(Hint::Reset)?;
        let mut incoming = Sequence::new(&offer.session, Direction::ToMaster);
        let hello = incoming.open_in_place(sealed).filter(|message| message.kind == Kind::Hello);
        let hello = hello.and_then(|hello| hello.body.ok());
        let hello = hello.filter(|hello| hello["id"] == *offer.id).ok_or(Hint::Reset)?;
        let link = self.greet(shared, connection, &offer, &hello)?;
        self.session = Some(Session { link, incoming, keyed: Instant::now() });
        Ok(())
    }

    /// Starts a session, or gives the one there is its new key.
    fn greet(
        &mut self,
        shared: &Shared,
        connection: &Arc<Connection>,
        offer: &Offer,
        hello: &Value,
    ) -> Result<Arc<Link>, Hint> {
        let is_daemon = hello["daemon"].is_truthy();
        let mut registry = shared.registry();
        if !registry.accepts(&offer.id, &offer.key) {
            return Err(Hint::Revoked);
        }
        if !registry.has_room_for(&offer.id) {
            return Err(Hint::Busy);
        }
        let link = Arc::new(Link::new(offer, is_daemon, connection.clone()));
        if let Some(Session { link: old, .. }) = self.session.take() {
            if !old.has_ended() && old.peer == link.peer {
                old.welcome(&shared.outbox, &offer.session);
                return Ok(old);
            }
            registry.end_link(&old, None);
        }
        link.welcome(&shared.outbox, &offer.session);
        if is_daemon {
            registry.set_route(&link);
        } else if hello["syndic"].is_truthy() {
            registry.set_syndic_route(&link);
        }
        Ok(link)
    }

    /// The session's link, unless it has ended.
    pub fn link(&self) -> Option<Arc<Link>> {
        self.session.as_ref().map(|session| session.link.clone()).filter(|link| !link.has_ended())
    }

    pub fn end(&mut self, shared: &Shared) {
        if let Some(Session { link, .. }) = self.session.take() {
            shared.registry().end_link(&link, None);
        }
    }

    /// Ends a session that has not renewed its key.
    pub fn expire(&self, shared: &Shared) {
        if let Some(Session { link, keyed, .. }) = &self.session
            && keyed.elapsed() > shared.settings.session_lifetime + RENEWAL_GRACE
        {
            shared.registry().end_link(link, Some(Hint::Reset));
        }
    }
}

fn serve(
    shared: &Arc<Shared>,
    handler: &dyn Handler,
    link: &Arc<Link>,
    Message { kind, number, body }: Message,
) -> Result<(), Hint> {
    if kind != Kind::Request {
        return Err(Hint::Reset);
    }
    let way = Way::Direct { link: link.clone(), number };
    let Some(responder) = Responder::new(shared, &link.connection, way) else { return Ok(()) };
    match body.map_err(|error| error.to_string()).and_then(|load| split(load, &link.peer.id)) {
        Ok((command, fields)) => handler.request(link.peer.clone(), &command, fields, responder),
        Err(reason) => responder.refuse(reason),
    }
    Ok(())
}

fn split(load: Value, id: &str) -> Result<(String, Map), String> {
    let Value::Map(mut fields) = load else { return Err("the request is not a mapping".into()) };
    let Some(Value::Str(command)) = fields.remove("cmd") else {
        return Err("the request has no command".into());
    };
    match fields.insert("id", id) {
        Some(named) if named != id => Err(format!("the request names an id that is not {id}")),
        _ => Ok((command, fields)),
    }
}
