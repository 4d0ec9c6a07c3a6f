//! `_auth` and its reply, which both kinds of minion start with.

use saltern_value::{Map, Value, map};

use super::salt::{self, Algorithms};
use crate::codec;
use crate::crypto::{self, Hash, Pem, PrivateKey, PublicKey, SharedKey};
use crate::keys::is_safe_id;

/// The longest `_auth`: room for the largest key, a token and some grains.
pub const MAX_REQUEST_BYTES: usize = 8 << 10;
/// The version of direct delivery, under `direct` in a request and in the reply that grants it.
pub const DIRECT_VERSION: i64 = 1;

/// An `_auth`. Nothing in it is signed: anybody can send any of it.
#[derive(Clone)]
pub struct Request {
    pub id: String,
    pub key: Pem,
    pub nonce: String,
    pub algorithms: Algorithms,
    pub wants_direct: bool,
    pub autosign_grains: Map,
    /// A stock minion's secret, wrapped to the master's key, which it wants back.
    pub token: Option<Vec<u8>>,
}

impl Request {
    pub fn new(id: &str, key: &PublicKey, wants_direct: bool) -> Self {
        Self {
            id: id.into(),
            key: key.pem().clone(),
            nonce: crypto::nonce(),
            algorithms: Algorithms::default(),
            wants_direct,
            autosign_grains: Map::new(),
            token: None,
        }
    }

    pub fn frame(&self) -> Vec<u8> {
        let mut load = map! {
            "cmd" => "_auth", "id" => &self.id, "nonce" => &self.nonce, "pub" => self.key.as_str(),
        };
        self.algorithms.write(&mut load);
        if self.wants_direct {
            load.insert("direct", DIRECT_VERSION);
        }
        if !self.autosign_grains.is_empty() {
            load.insert("autosign_grains", self.autosign_grains.clone());
        }
        if let Some(token) = &self.token {
            load.insert("token", Value::Bytes(token.clone()));
        }
        let request = map! { "enc" => "clear", "load" => load, "version" => salt::VERSION };
        codec::encode_for_salt(&request.into())
    }

    /// The error is the unsigned answer to send.
    pub fn read(load: &Value) -> Result<Self, Value> {
        // The master signs the nonce, so a stranger gets no more say in it than Salt's form allows.
        let is_nonce = |text: &&str| {
            text.len() == salt::NONCE_BYTES && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let (Some("_auth"), Some(id), Some(key), Some(nonce)) = (
            load["cmd"].as_str(),
            load["id"].as_str().filter(|id| is_safe_id(id)),
            load["pub"].as_str(),
            load["nonce"].as_str().filter(is_nonce),
        ) else {
            return Err(salt::BAD_LOAD.into());
        };
        let unknown = |why| map! { "enc" => "clear", "load" => map! { "ret" => why } };
        Ok(Self {
            id: id.into(),
            key: Pem::new(key),
            nonce: nonce.into(),
            algorithms: Algorithms::read(load).map_err(unknown)?,
            wants_direct: load["direct"].as_int().is_some_and(|newest| newest >= DIRECT_VERSION),
            autosign_grains: load["autosign_grains"].as_map().cloned().unwrap_or_default(),
            token: codec::bytes(&load["token"]).map(Vec::from),
        })
    }
}

/// What Saltern's master puts under `asked` in its signed reply, so that a minion can tell that
/// its request was not altered on the way.
pub fn receipt(request_frame: &[u8]) -> String {
    hex::encode(crypto::sha256(request_frame))
}

/// What the `sig` inside a stock minion's reply signs.
pub fn fleet_key_digest(fleet: &SharedKey) -> Vec<u8> {
    hex::encode(crypto::sha256(&fleet.text())).into_bytes()
}

/// A master's signed answer.
pub struct Reply {
    pub load: Value,
    packed: Vec<u8>,
    signature: Vec<u8>,
}

impl Reply {
    pub fn frame(load: &Map, master: &PrivateKey, hash: Hash) -> Result<Vec<u8>, crypto::Error> {
        let packed = codec::encode_map(load);
        let signature = Value::Bytes(master.sign(&packed, hash)?);
        let reply = map! { "enc" => "clear", "load" => Value::Bytes(packed), "sig" => signature };
        Ok(codec::encode_map(&reply))
    }

    /// Reads it without checking the signature.
    pub fn read(outer: &Value) -> Option<Self> {
        let packed = codec::bytes(&outer["load"])?;
        let signature = codec::bytes(&outer["sig"])?.into();
        Some(Self { load: salt::outer(packed)?, packed: packed.into(), signature })
    }

    pub fn is_signed_by(&self, master: &PublicKey, hash: Hash) -> bool {
        master.verifies(&self.packed, &self.signature, hash)
    }

    /// The key under `session`, or the fleet key under `aes`.
    pub fn shared_key(&self, field: &str, minion: &PrivateKey, hash: Hash) -> Option<SharedKey> {
        SharedKey::from_text(&minion.unwrap(codec::bytes(&self.load[field])?, hash).ok()?).ok()
    }
}
