//! Who the minion is, and whether it believes a reply to its `_auth`.

use std::sync::Mutex;
use std::time::Duration;

use openssl::base64;
use saltern_core::digest::Algorithm;
use saltern_core::{Config, Diagnostic};
use saltern_value::{Map, Value};

use super::session::Ending;
use super::{Error, ErrorKind, Mode};
use crate::codec;
use crate::crypto::{Hash, Pem, PublicKey, SharedKey};
use crate::keys::{self, MinionKeys};
use crate::protocol::handshake::{self, DIRECT_VERSION, Reply, Request};
use crate::protocol::salt::Algorithms;
use crate::socket::lock;

/// Or two masters with different keys could each be the first that a minion meets.
static MEETING: Mutex<()> = Mutex::new(());

pub struct Identity {
    pub id: String,
    pub keys: MinionKeys,
    pub algorithms: Algorithms,
    autosign_grains: Map,
    master_finger: Option<(String, Algorithm)>,
    always_checks_endorsement: bool,
}

/// An `_auth` that has been sent.
pub struct Attempt {
    nonce: String,
    receipt: String,
}

pub enum Verdict {
    Pending,
    Rejected,
    Full,
    Direct { session: SharedKey, lifetime: Duration },
    Stock(StockGrant),
}

pub struct StockGrant {
    pub master: PublicKey,
    pub session: SharedKey,
    pub fleet: SharedKey,
    pub publish_port: u16,
}

pub fn algorithms(config: &Config) -> Result<Algorithms, Diagnostic> {
    let hash = |key, parse: fn(&str) -> Option<Hash>, known| {
        (config.text(key).map_or(Some(Hash::default()), parse))
            .ok_or_else(|| Diagnostic::new(format!("{key} must be {known}-SHA1 or {known}-SHA224")))
    };
    Ok(Algorithms {
        wrapping: hash("encryption_algorithm", Hash::from_wrapping_name, "OAEP")?,
        signing: hash("signing_algorithm", Hash::from_signing_name, "PKCS1v15")?,
    })
}

impl Identity {
    pub fn load(
        config: &Config,
        mode: Mode,
        grain: impl Fn(&str) -> Value,
    ) -> Result<Self, Diagnostic> {
        let algorithms = algorithms(config)?;
        let finger = config.flag("master_finger").then(|| config.get("master_finger").to_string());
        let names = config.list("autosign_grains").iter().map(Value::to_string);
        let mut keys = MinionKeys::load(config)?;
        if mode == Mode::Syndic {
            keys.master_key_path.set_file_name("syndic_master.pub");
        }
        Ok(Self {
            id: config.id().into(),
            algorithms,
            master_finger: finger.zip(Some(keys::fingerprint_hash(config)?)),
            always_checks_endorsement: config.flag("always_verify_signature"),
            autosign_grains: names.map(|name| (name.clone(), grain(&name))).collect(),
            keys,
        })
    }

    /// It has no `token`: the master's signature of the nonce proves as much.
    pub fn attempt(&self) -> (Attempt, Vec<u8>) {
        let request = Request {
            algorithms: self.algorithms,
            autosign_grains: self.autosign_grains.clone(),
            ..Request::new(&self.id, self.keys.key.public(), true)
        };
        let frame = request.frame();
        (Attempt { nonce: request.nonce, receipt: handshake::receipt(&frame) }, frame)
    }

    pub fn judge(&self, attempt: &Attempt, outer: &Value) -> Result<Verdict, Ending> {
        if let Some(complaint @ ("bad enc algo" | "bad sig algo")) = outer["load"]["ret"].as_str() {
            let hint = "check encryption_algorithm and signing_algorithm";
            let message = format!("the master answered '{complaint}'");
            return Err(Ending::Fatal(Error::new(ErrorKind::Setup, message, hint)));
        }
        let malformed = || Ending::lost("its answer to the sign-in makes no sense");
        let reply = Reply::read(outer).ok_or_else(malformed)?;
        let load = &reply.load;
        let is_altered = load.get("asked").is_some_and(|asked| *asked != *attempt.receipt);
        if load["nonce"] != *attempt.nonce || is_altered {
            return Err(Ending::lost("it answered another sign-in than the one that was sent"));
        }
        let _alone = lock(&MEETING);
        let known = self.keys.master_key().map_err(Error::from)?;
        let Some(offered) = load["pub_key"].as_str() else {
            let is_foreign =
                known.is_some_and(|key| !reply.is_signed_by(&key, self.algorithms.signing));
            return match &load["ret"] {
                // An endorsed new key shows itself only on acceptance.
                _ if is_foreign && self.keys.endorser.is_some() => Ok(Verdict::Pending),
                _ if is_foreign => Err(self.changed_master().into()),
                Value::Bool(true) => Ok(Verdict::Pending),
                Value::Bool(false) => Ok(Verdict::Rejected),
                word if *word == "full" => Ok(Verdict::Full),
                _ => Err(malformed()),
            };
        };
        let master: PublicKey = offered.parse().map_err(|_| malformed())?;
        if !reply.is_signed_by(&master, self.algorithms.signing) {
            return Err(Ending::lost("its answer to the sign-in has a bad signature"));
        }
        let is_known = known.as_ref().is_some_and(|known| known.pem() == master.pem());
        self.check_master(master.pem(), load, known.is_some(), is_known)?;
        let verdict = self.read_grant(&reply, &master).ok_or_else(malformed)?;
        if !is_known {
            self.keys.remember_master(&master).map_err(Error::from)?;
        }
        Ok(verdict)
    }

    fn check_master(
        &self,
        master: &Pem,
        load: &Value,
        knows_one: bool,
        is_known: bool,
    ) -> Result<(), Error> {
        if let Some((wanted, algorithm)) = &self.master_finger {
            let actual = master.fingerprint(*algorithm);
            if !actual.eq_ignore_ascii_case(wanted.trim()) {
                let message = format!("the master's fingerprint is {actual}, not {wanted}");
                let hint = "compare master_finger with `salt-key -F` on the master; \
                            another machine may be posing as it";
                return Err(Error::new(ErrorKind::WrongMaster, message, hint));
            }
        }
        match &self.keys.endorser {
            Some(_) if is_known && !self.always_checks_endorsement => Ok(()),
            Some(endorser) if self.is_endorsed(endorser, master, &load["pub_sig"]) => Ok(()),
            Some(_) => Err(Error::new(
                ErrorKind::WrongMaster,
                "the master's key is not signed by the signing key that this minion has",
                "set master_sign_pubkey on the master, and copy its master_sign.pub here",
            )),
            None if knows_one && !is_known => Err(self.changed_master()),
            None => Ok(()),
        }
    }

    fn is_endorsed(&self, endorser: &PublicKey, master: &Pem, signature: &Value) -> bool {
        let text = Pem::new(signature.as_str().unwrap_or_default()).as_str().replace('\n', "");
        let signature = base64::decode_block(&text).unwrap_or_default();
        // A stored signature is of the key's file, last newline and all.
        ["", "\n"].iter().any(|ending| {
            let signed = format!("{}{ending}", master.as_str());
            endorser.verifies(signed.as_bytes(), &signature, self.algorithms.signing)
        })
    }

    fn changed_master(&self) -> Error {
        let path = self.keys.master_key_path.display();
        let hint = format!("if the master was given a new key, delete {path} and start again");
        let message = "the master's key has changed: another machine may be posing as it";
        Error::new(ErrorKind::WrongMaster, message, hint)
    }

    fn read_grant(&self, reply: &Reply, master: &PublicKey) -> Option<Verdict> {
        let shared_key = |field| reply.shared_key(field, &self.keys.key, self.algorithms.wrapping);
        let (load, session) = (&reply.load, shared_key("session")?);
        if load["direct"].as_int() == Some(DIRECT_VERSION) {
            let seconds = u32::try_from(load["lifetime"].as_int()?).ok()?.max(1);
            return Some(Verdict::Direct {
                session,
                lifetime: Duration::from_secs(seconds.into()),
            });
        }
        let fleet = shared_key("aes")?;
        let publish_port = load["publish_port"].to_string().parse().ok()?;
        (master.verifies_x931(&handshake::fleet_key_digest(&fleet), codec::bytes(&load["sig"])?))
            .then(|| {
                Verdict::Stock(StockGrant { master: master.clone(), session, fleet, publish_port })
            })
    }
}
