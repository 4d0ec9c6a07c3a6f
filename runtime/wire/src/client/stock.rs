//! A session with a stock master: Salt's requests, and the jobs that it publishes to all.

use std::net::SocketAddr;

use saltern_core::CallError;
use saltern_value::Value;

use super::Mode;
use super::session::Ending;
use super::sockets::Connection;
use super::supervisor::Supervisor;
use super::trust::StockGrant;
use crate::codec;
use crate::crypto::{PublicKey, SharedKey};
use crate::protocol::salt::{self, Requester};
use crate::zmtp::SocketType;

/// The most publishes that wait for a new fleet key.
const MAX_HELD: usize = 256;

pub struct Channel {
    master: PublicKey,
    requester: Requester,
    fleet: SharedKey,
    last_serial: i64,
    pub subscription: Option<Box<Connection>>,
    /// Sealed loads that the fleet key does not open.
    held: Vec<Value>,
    /// Unsealed answers. They name no request, so they are known only when all others are in.
    failures: usize,
    /// One of them was not about the session, so its request may have been carried out.
    complaint: Option<String>,
}

impl Channel {
    pub fn start(
        grant: StockGrant,
        owner: &Supervisor,
        mut address: SocketAddr,
    ) -> Result<Self, Ending> {
        let StockGrant { master, session, fleet, publish_port } = grant;
        let identity = &owner.identity;
        let token = identity.keys.key.sign_x931(salt::TOKEN_WORD).map_err(Ending::lost)?;
        let (id, algorithms) = (identity.id.clone(), identity.algorithms);
        address.set_port(owner.settings().publish_port.unwrap_or(publish_port));
        let subscription = (owner.settings().mode != Mode::Caller)
            .then(|| Connection::open(SocketType::Sub, address, owner.settings()));
        Ok(Self {
            master,
            requester: Requester { id, session, token, algorithms },
            last_serial: owner.last_serial(&fleet),
            fleet,
            subscription: subscription.transpose().map_err(Ending::lost)?.map(Box::new),
            held: Vec::new(),
            failures: 0,
            complaint: None,
        })
    }

    /// Takes the keys of a later sign-in on the same connection.
    pub fn renew(&mut self, grant: StockGrant, owner: &mut Supervisor) -> Result<(), Ending> {
        self.last_serial = owner.last_serial(&grant.fleet);
        (self.master, self.fleet) = (grant.master, grant.fleet);
        self.requester.session = grant.session;
        for sealed in std::mem::take(&mut self.held) {
            match salt::open(&self.fleet, &sealed) {
                Some(packed) => self.take_job(owner, &packed)?,
                None => tracing::warn!("dropped a job that the master's fleet key does not open"),
            }
        }
        Ok(())
    }

    pub fn is_ready(&self) -> bool {
        self.subscription.as_deref().is_none_or(Connection::is_up)
    }

    /// Whether it is time to sign in again. Requests that were turned away are queued for after.
    pub fn needs_new_keys(&mut self, owner: &mut Supervisor) -> bool {
        let has_failed = self.failures > 0 && self.failures >= owner.requests.in_flight();
        if has_failed {
            let complaint = self.complaint.take();
            let cause =
                format!("the master said '{}'", complaint.as_deref().unwrap_or(salt::BAD_LOAD));
            owner.requests.recall(complaint.is_none(), &cause);
            self.failures = 0;
        }
        has_failed || !self.held.is_empty()
    }

    pub fn send_queued(&self, owner: &mut Supervisor, connection: &mut Connection) {
        while self.failures == 0
            && connection.has_room()
            && let Some((number, request)) = owner.requests.next_to_send()
        {
            let frame;
            (request.nonce, frame) = self.requester.frame(&mut request.load);
            if frame.len() > codec::MAX_BYTES {
                owner.requests.answer(number, Err(CallError::failed(codec::Error::TooLarge)));
            } else {
                connection.send(salt::DELIMITER, frame);
            }
        }
    }

    pub fn receive_reply(&mut self, owner: &mut Supervisor, reply: &Value) {
        let (key, algorithms) = (&owner.identity.keys.key, owner.identity.algorithms);
        let opened = match reply {
            Value::Map(_) => salt::open_pillar(reply, &self.master, key, algorithms)
                .map(|(nonce, pillar)| (nonce, Ok(pillar))),
            sealed => self.requester.open_reply(sealed),
        };
        let Some((nonce, value)) = opened else {
            self.failures += 1;
            if *reply != salt::BAD_LOAD {
                let text = reply.as_str().filter(|text| text.len() < 200);
                let text = text.unwrap_or("something that does not open");
                self.complaint = Some(text.escape_debug().to_string());
            }
            return;
        };
        if let Some(number) = owner.requests.number_of(&nonce) {
            owner.requests.answer(number, value.map_err(CallError::failed));
        }
    }

    pub fn receive_publishes(&mut self, owner: &mut Supervisor) -> Result<(), Ending> {
        let Some(subscription) = &mut self.subscription else { return Ok(()) };
        for message in subscription.exchange(codec::MAX_BYTES)? {
            let Some(publish) = salt::outer(&message.body) else { continue };
            if owner.settings().verifies_publishes
                && !salt::is_publish_signed_by(&self.master, &publish)
            {
                tracing::error!(
                    "dropped a job that the master did not sign: see its sign_pub_messages"
                );
                continue;
            }
            // Later jobs wait behind a held one, as its serial would be too old after theirs.
            match salt::open(&self.fleet, &publish["load"]).filter(|_| self.held.is_empty()) {
                Some(packed) => self.take_job(owner, &packed)?,
                None if self.can_hold(&publish["load"]) => self.held.push(publish["load"].clone()),
                None => tracing::warn!("dropped a job while waiting for the new fleet key"),
            }
        }
        Ok(())
    }

    fn can_hold(&self, sealed: &Value) -> bool {
        let sizes = self.held.iter().chain([sealed]).map(|load| Some(codec::bytes(load)?.len()));
        self.held.len() < MAX_HELD
            && sizes.sum::<Option<usize>>().is_some_and(|total| total <= codec::MAX_BYTES)
    }

    fn take_job(&mut self, owner: &mut Supervisor, packed: &[u8]) -> Result<(), Ending> {
        let Ok(Value::Map(mut job)) = codec::decode(packed) else {
            tracing::warn!("dropped a job that is malformed or over the limits");
            return Ok(());
        };
        match job.remove("serial").and_then(|serial| serial.as_int()) {
            Some(serial) if serial > self.last_serial => {
                self.last_serial = serial;
                owner.last_publish = Some((self.fleet.clone(), serial));
                owner.take_job(job)
            }
            // Under zmq_filtering every job comes once for each of its targets.
            _ => {
                tracing::debug!("dropped a job whose serial is not new");
                Ok(())
            }
        }
    }
}
