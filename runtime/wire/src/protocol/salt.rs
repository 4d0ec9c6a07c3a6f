//! Salt's own messages: requests under a session key, and publishes under the fleet key.

use std::time::SystemTime;

use saltern_value::{Map, Value, map};

use crate::codec;
use crate::crypto::{self, Hash, PrivateKey, PublicKey, SharedKey};

pub const VERSION: i64 = 3;
/// The first frame of a request or a reply.
pub const DELIMITER: &[u8] = b"";
/// The unsealed answer that makes a minion sign in again.
pub const BAD_LOAD: &str = "bad load";
/// What a minion signs, once, to make the `tok` of its requests.
pub const TOKEN_WORD: &[u8] = b"salt";
pub const NONCE_BYTES: usize = 32;
const PREFIX: &[u8] = b"pickle::";
/// Enough for any message's outer layer, which a stranger may have written.
const MAX_OUTER_VALUES: usize = 512;

/// Whether a command only reads, so that carrying it out twice does no harm.
pub fn is_repeatable(command: &str) -> bool {
    let is_file_read = command.starts_with("_file") && command != "_file_recv";
    is_file_read
        || matches!(
            command,
            "_pillar"
                | "_serve_file"
                | "_dir_list"
                | "_symlink_list"
                | "_master_opts"
                | "_master_tops"
                | "_mine_get"
                | "pub_ret"
        )
}

/// Reads the part of a message that is not sealed.
pub fn outer(frame: &[u8]) -> Option<Value> {
    codec::decode_at_most(frame, MAX_OUTER_VALUES).ok()
}

/// `nonce` is empty except in a reply.
pub fn seal(key: &SharedKey, nonce: &str, load: &Value) -> Value {
    Value::Bytes(key.seal(&[PREFIX, nonce.as_bytes(), &codec::encode_for_salt(load)]))
}

/// What was packed, after the nonce if there is one.
pub fn open(key: &SharedKey, sealed: &Value) -> Option<Vec<u8>> {
    let mut plain = key.open(codec::bytes(sealed)?).filter(|plain| plain.starts_with(PREFIX))?;
    plain.drain(..PREFIX.len());
    Some(plain)
}

pub fn unix_time() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() as i64)
}

/// A minion's choice of hashes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Algorithms {
    pub wrapping: Hash,
    pub signing: Hash,
}

impl Algorithms {
    /// The error is Salt's answer to a choice that it does not know.
    pub fn read(message: &Value) -> Result<Self, &'static str> {
        let hash = |key, parse: fn(&str) -> Option<Hash>| match &message[key] {
            Value::Null => Some(Hash::default()),
            name => name.as_str().and_then(parse),
        };
        Ok(Self {
            wrapping: hash("enc_algo", Hash::from_wrapping_name).ok_or("bad enc algo")?,
            signing: hash("sig_algo", Hash::from_signing_name).ok_or("bad sig algo")?,
        })
    }

    pub fn write(self, message: &mut Map) {
        message.insert("enc_algo", self.wrapping.wrapping_name());
        message.insert("sig_algo", self.signing.signing_name());
    }
}

/// What a minion needs to make requests as stock Salt does.
pub struct Requester {
    pub id: String,
    pub session: SharedKey,
    pub token: Vec<u8>,
    pub algorithms: Algorithms,
}

impl Requester {
    /// Stamps a load, which has its `cmd`, and returns its nonce and its frame.
    pub fn frame(&self, load: &mut Value) -> (String, Vec<u8>) {
        let nonce = crypto::nonce();
        if let Value::Map(fields) = load {
            fields.insert("id", &self.id);
            fields.insert("nonce", &nonce);
            fields.insert("ts", unix_time());
            fields.insert("tok", Value::Bytes(self.token.clone()));
        }
        let sealed = seal(&self.session, "", load);
        let mut request =
            map! { "enc" => "aes", "load" => sealed, "version" => VERSION, "id" => &self.id };
        self.algorithms.write(&mut request);
        (nonce, codec::encode_map(&request))
    }

    /// A sealed reply's nonce and value.
    pub fn open_reply(&self, reply: &Value) -> Option<(String, Result<Value, codec::Error>)> {
        let plain = open(&self.session, reply)?;
        let (nonce, packed) = plain.split_at_checked(NONCE_BYTES)?;
        Some((str::from_utf8(nonce).ok()?.into(), codec::decode(packed)))
    }
}

/// The reply to `_pillar`, which is signed, and sealed under a key of its own.
pub fn seal_pillar(
    pillar: Value,
    nonce: &str,
    master: &PrivateKey,
    minion: &PublicKey,
    algorithms: Algorithms,
) -> Result<Value, crypto::Error> {
    let key = SharedKey::generate();
    let wrapped = Value::Bytes(minion.wrap(&key.text(), algorithms.wrapping)?);
    let data = map! { "key" => &wrapped, "pillar" => pillar, "nonce" => nonce };
    let data = codec::encode_for_salt(&data.into());
    let signature = master.sign(&data, algorithms.signing)?;
    let signed = map! { "data" => Value::Bytes(data), "sig" => Value::Bytes(signature) };
    Ok(map! { "key" => wrapped, "pillar" => seal(&key, "", &signed.into()) }.into())
}

/// The nonce and the pillar in a reply that the master signed.
pub fn open_pillar(
    reply: &Value,
    master: &PublicKey,
    minion: &PrivateKey,
    algorithms: Algorithms,
) -> Option<(String, Value)> {
    let wrapped = codec::bytes(&reply["key"])?;
    let key = SharedKey::from_text(&minion.unwrap(wrapped, algorithms.wrapping).ok()?).ok()?;
    let signed = outer(&open(&key, &reply["pillar"])?)?;
    let data = codec::bytes(&signed["data"])?;
    if !master.verifies(data, codec::bytes(&signed["sig"])?, algorithms.signing) {
        return None;
    }
    let mut data = codec::decode(data).ok().filter(|data| data["key"] == reply["key"])?;
    Some((data["nonce"].as_str()?.into(), data.as_map_mut()?.remove("pillar")?))
}

/// A job for every holder of the fleet key. `job` has its `serial`.
pub fn publish_frame(
    job: &Value,
    fleet: &SharedKey,
    signer: Option<(&PrivateKey, Hash)>,
) -> Result<Vec<u8>, crypto::Error> {
    let mut publish = map! { "enc" => "aes", "load" => seal(fleet, "", job) };
    if let Some((key, hash)) = signer {
        let signature = key.sign(codec::bytes(&publish["load"]).unwrap_or_default(), hash)?;
        publish.insert("sig_algo", hash.signing_name());
        publish.insert("sig", Value::Bytes(signature));
    }
    Ok(codec::encode_map(&publish))
}

pub fn is_publish_signed_by(master: &PublicKey, publish: &Value) -> bool {
    let (Some(load), Some(signature), Ok(algorithms)) =
        (codec::bytes(&publish["load"]), codec::bytes(&publish["sig"]), Algorithms::read(publish))
    else {
        return false;
    };
    // The same key signs replies to `_auth`, in which a stock master repeats any nonce at all.
    let is_handshake = outer(load).is_some_and(|signed| signed.get("nonce").is_some());
    !is_handshake && master.verifies(load, signature, algorithms.signing)
}
