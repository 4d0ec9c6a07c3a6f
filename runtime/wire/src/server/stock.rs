//! Stock minions: their sessions, the checks on their requests, and publishes.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use saltern_core::Diagnostic;
use saltern_core::digest::Algorithm;
use saltern_value::{Map, Value};

use super::Shared;
use crate::codec;
use crate::crypto::{self, KeyDigest, PublicKey, SharedKey};
use crate::protocol::salt::{self, Algorithms};
use crate::socket::lock;

/// A session that has remembered this many nonces is over, and its minion signs in again.
const MAX_NONCES: usize = 4096;

/// The key under which jobs are published.
#[derive(Clone)]
pub struct Fleet {
    pub key: SharedKey,
    pub generation: u64,
    /// The master's signature of the key, made at the first stock sign-in.
    pub signature: Arc<OnceLock<Vec<u8>>>,
    serial: i64,
}

impl Fleet {
    pub fn new(generation: u64) -> Self {
        Self { key: SharedKey::generate(), generation, signature: Arc::default(), serial: 0 }
    }
}

/// Shared by all of a stock minion's processes. It is never stored, so it cannot outlive the
/// memory of its nonces.
pub struct Session {
    pub key: SharedKey,
    pub minion: PublicKey,
    pub digest: KeyDigest,
    started: Instant,
    /// The `tok` that has been verified, which spares later requests the RSA.
    token: OnceLock<Vec<u8>>,
    /// Hashes of the nonces of the requests that changed something.
    nonces: Mutex<HashSet<u64>>,
}

impl Session {
    pub fn new(minion: PublicKey) -> Self {
        Self {
            key: SharedKey::generate(),
            digest: minion.pem().digest(),
            minion,
            started: Instant::now(),
            token: OnceLock::new(),
            nonces: Mutex::default(),
        }
    }

    pub fn is_spent(&self, lifetime: Duration) -> bool {
        self.started.elapsed() > lifetime || lock(&self.nonces).len() >= MAX_NONCES
    }

    fn is_token(&self, token: &[u8]) -> bool {
        if self.token.get().is_none() && self.minion.verifies_x931(salt::TOKEN_WORD, token) {
            _ = self.token.set(token.into());
        }
        self.token.get().is_some_and(|known| known == token)
    }

    fn is_first_use(&self, nonce: &str) -> bool {
        let hash = crypto::sha256(nonce.as_bytes());
        lock(&self.nonces).insert(hash.first_chunk().map_or(0, |start| u64::from_le_bytes(*start)))
    }
}

/// A request that has passed every check.
pub struct Request {
    pub id: String,
    pub command: String,
    pub fields: Map,
    pub context: Context,
}

/// What it takes to answer a request.
pub struct Context {
    pub session: Arc<Session>,
    pub nonce: String,
    pub algorithms: Algorithms,
    pub is_pillar: bool,
}

impl Request {
    /// The error is for the log: the sender hears only `bad load`.
    pub fn check(shared: &Shared, outer: &Value) -> Result<Self, String> {
        let id = outer["id"].as_str().ok_or("it has no id")?;
        let session = shared.registry().stock_session(id).ok_or("its id has no session")?;
        let refused = |why: &str| format!("{why}, in the session of {id}");
        let packed = salt::open(&session.key, &outer["load"]);
        let load = codec::decode(&packed.ok_or_else(|| refused("it has the wrong key"))?);
        let Value::Map(mut fields) = load.map_err(|error| refused(&error.to_string()))? else {
            return Err(refused("its load is not a mapping"));
        };
        let [command, nonce, token, time] =
            ["cmd", "nonce", "tok", "ts"].map(|key| fields.remove(key).unwrap_or_default());
        let (Value::Str(command), Value::Str(nonce)) = (command, nonce) else {
            return Err(refused("it lacks a command or a nonce"));
        };
        let ttl = shared.settings.request_ttl;
        let age = salt::unix_time().saturating_sub(time.as_int().unwrap_or_default());
        let fault = if nonce.len() != salt::NONCE_BYTES {
            "its nonce is malformed"
        } else if fields["id"] != id {
            "it names another id"
        } else if !codec::bytes(&token).is_some_and(|token| session.is_token(token)) {
            "its token is wrong"
        } else if ttl > 0 && age > ttl {
            "it is older than request_server_ttl"
        } else if !salt::is_repeatable(&command) && !session.is_first_use(&nonce) {
            "it is a replay"
        } else if !shared.registry().confirm_stock(id) {
            "max_minions is reached"
        } else {
            let algorithms = Algorithms::read(outer).map_err(refused)?;
            let context = Context { session, nonce, algorithms, is_pillar: command == "_pillar" };
            return Ok(Self { id: id.into(), command, fields, context });
        };
        Err(refused(fault))
    }
}

pub fn publish_frame(shared: &Shared, job: &Map) -> Result<Vec<u8>, Diagnostic> {
    let fleet = {
        let mut registry = shared.registry();
        registry.fleet.serial += 1;
        registry.fleet.clone()
    };
    let mut job = job.clone();
    job.insert("serial", fleet.serial);
    let signer = shared.settings.publish_signing.map(|hash| (&shared.keys.key, hash));
    salt::publish_frame(&job.into(), &fleet.key, signer)
        .map_err(|error| Diagnostic::new(format!("cannot sign the job: {error}")))
}

/// Under `zmq_filtering`, a minion hears only `broadcast` and its own topic, and a syndic only
/// `broadcast` and `syndic`.
pub fn topics(job: &Map, has_syndics: bool) -> Vec<String> {
    let Some(ids) = job["tgt"].as_list().filter(|_| job["tgt_type"] == "list") else {
        return vec!["broadcast".into()];
    };
    let of_minions = ids.iter().map(|id| Algorithm::Sha1.hex(id.to_string().as_bytes()));
    of_minions.chain(has_syndics.then(|| "syndic".into())).collect()
}
