//! The thread that answers `_auth`.
//!
//! Anybody can send one with a public key that they have seen, so answering it never touches a
//! session or a route: it only wraps a secret to that key.

use std::sync::Arc;
use std::{io, thread};

use crossbeam_channel::Sender;
use saltern_core::{Config, Diagnostic};
use saltern_value::{Map, Value, map};

use super::admission::{Admission, Decision};
use super::headcount::Headcount;
use super::link::{Connection, Offer, Task};
use super::registry::Withheld;
use super::warnings::Warnings;
use super::{Notice, Shared};
use crate::codec;
use crate::crypto::{self, PublicKey, SharedKey};
use crate::keys::KeyFolder;
use crate::protocol::handshake::{self, DIRECT_VERSION, Reply, Request};
use crate::protocol::salt;

/// Handshakes that may wait: these, and one for each accepted key, so that a whole fleet can come
/// back at once. Each connection has one at most.
const SPARE_WAITING: usize = 4096;

pub struct Knock {
    pub connection: Arc<Connection>,
    pub request: Request,
    pub receipt: String,
}

pub struct Gate {
    knocks: Sender<Knock>,
    accepted_keys: Headcount,
}

impl Gate {
    pub fn start(config: &Config, folder: KeyFolder, shared: Arc<Shared>) -> io::Result<Self> {
        let (sender, knocks) = crossbeam_channel::unbounded();
        let accepted_keys = Headcount::new(folder.clone());
        let admission = Admission::new(config, folder, shared.settings.max_pending_keys);
        let mut keeper = Keeper { shared, admission, warnings: Warnings::default() };
        let thread = thread::Builder::new().name("handshakes".into());
        thread.spawn(move || knocks.iter().for_each(|knock| keeper.serve(knock)))?;
        Ok(Self { knocks: sender, accepted_keys })
    }

    /// False if too many are waiting.
    pub fn enqueue(&mut self, knock: Knock) -> bool {
        let surplus = self.knocks.len().checked_sub(SPARE_WAITING);
        surplus.is_none_or(|surplus| surplus < self.accepted_keys.get())
            && self.knocks.send(knock).is_ok()
    }
}

struct Keeper {
    shared: Arc<Shared>,
    admission: Admission,
    warnings: Warnings,
}

/// The load of a reply, and for direct delivery the session that it offers.
type Grant = (Map, Option<Box<Offer>>);

impl From<crypto::Error> for Diagnostic {
    fn from(error: crypto::Error) -> Self {
        Self::new(error)
    }
}

impl Keeper {
    fn serve(&mut self, knock: Knock) {
        if !knock.connection.is_open() {
            return;
        }
        let (reply, offer) = match self.answer(&knock) {
            Ok((reply, offer)) => (Some(reply), offer),
            // Silence makes a minion try again, where a refusal would make it exit.
            Err(error) => {
                self.warnings.warn(&format!("cannot sign {} in: {error}", knock.request.id));
                (None, None)
            }
        };
        self.shared.outbox.post(Task::Handshake { connection: knock.connection, reply, offer });
    }

    fn answer(&mut self, knock: &Knock) -> Result<(Vec<u8>, Option<Box<Offer>>), Diagnostic> {
        let Knock { connection, request, receipt } = knock;
        let id = &request.id;
        let key: PublicKey = match request.key.as_str().parse() {
            Ok(key) => key,
            Err(error) => {
                self.warnings.warn(&format!("refused a key for {id}: {error}"));
                return Ok((codec::encode(&salt::BAD_LOAD.into()), None));
            }
        };
        let has_room = self.shared.registry().has_room_for(id);
        let mut decision = if has_room { self.admission.decide(request)? } else { Decision::Full };
        let grant = match decision {
            Decision::Accept if request.wants_direct => Some(self.grant_direct(request, &key)?),
            Decision::Accept => self.grant_stock(request, &key)?,
            _ => None,
        };
        if decision == Decision::Accept && grant.is_none() {
            decision = Decision::Deny;
        }
        let (mut load, offer) = grant.unwrap_or_else(|| {
            let is_pending = decision == Decision::Pend;
            let word =
                if decision == Decision::Full { "full".into() } else { Value::from(is_pending) };
            (map! { "ret" => word }, None)
        });
        load.insert("asked", receipt);
        load.insert("nonce", &request.nonce);
        let reply = Reply::frame(&load, &self.shared.keys.key, request.algorithms.signing)?;

        tracing::info!("sign-in of {id}: {}", decision.act());
        if request.wants_direct && decision == Decision::Pend {
            let mut registry = self.shared.registry();
            registry.add_waiter(id, connection.clone(), request.key.digest());
            // The operator may have been quicker than this thread.
            registry.recheck(id);
        }
        self.shared.outbox.post(Task::Notice(Notice::Auth {
            id: id.clone(),
            act: decision.act(),
            result: matches!(decision, Decision::Accept | Decision::Pend),
            key: request.key.as_str().into(),
        }));
        Ok((reply, offer))
    }

    /// What both kinds of minion are told.
    fn welcome(
        &self,
        request: &Request,
        key: &PublicKey,
        session: &SharedKey,
    ) -> Result<Map, Diagnostic> {
        let mut load = map! {
            "enc" => "pub",
            "pub_key" => self.shared.keys.key.public().pem().as_str(),
            "session" => Value::Bytes(key.wrap(&session.text(), request.algorithms.wrapping)?),
        };
        if let Some(signature) = self.shared.keys.endorsement(request.algorithms.signing) {
            load.insert("pub_sig", signature);
        }
        Ok(load)
    }

    fn grant_direct(&self, request: &Request, key: &PublicKey) -> Result<Grant, Diagnostic> {
        let session = SharedKey::generate();
        let mut load = self.welcome(request, key, &session)?;
        load.insert("direct", DIRECT_VERSION);
        load.insert("lifetime", self.shared.settings.session_lifetime.as_secs());
        let offer = Offer { id: request.id.clone(), key: request.key.digest(), session };
        Ok((load, Some(Box::new(offer))))
    }

    /// `None` for a key that is pinned to direct delivery.
    fn grant_stock(
        &mut self,
        request: &Request,
        key: &PublicKey,
    ) -> Result<Option<Grant>, Diagnostic> {
        let (id, hash) = (&request.id, request.algorithms.wrapping);
        let mut registry = self.shared.registry();
        let (session, fleet) = (registry.grant_stock(id, key), registry.fleet.clone());
        drop(registry);
        let session = match session {
            Ok(session) => session,
            Err(Withheld::KeyChanged) => return Err(Diagnostic::new("its key has just changed")),
            Err(Withheld::Pinned) => {
                self.warnings.warn(&format!(
                    "refused a stock sign-in of {id}, whose key is pinned to direct delivery; if \
                     it runs stock Salt again, run `salt-key --unpin {id}`"
                ));
                return Ok(None);
            }
        };
        let master = &self.shared.keys.key;
        if fleet.signature.get().is_none() {
            _ = fleet.signature.set(master.sign_x931(&handshake::fleet_key_digest(&fleet.key))?);
        }
        let mut load = self.welcome(request, key, &session.key)?;
        load.insert("publish_port", self.shared.ports.publish);
        load.insert("aes", Value::Bytes(key.wrap(&fleet.key.text(), hash)?));
        load.insert("sig", fleet.signature.get().cloned().map(Value::Bytes));
        if let Some(token) = &request.token {
            // Noise stands in for a token that does not unwrap, so a stranger cannot tell.
            let secret = master.unwrap(token, hash).ok();
            let wrapped = secret.and_then(|secret| key.wrap(&secret, hash).ok());
            let wrapped = wrapped.map_or_else(|| key.wrap(&crypto::random::<76>(), hash), Ok)?;
            load.insert("token", Value::Bytes(wrapped));
        }
        Ok(Some((load, None)))
    }
}
