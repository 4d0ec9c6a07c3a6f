//! SNMP v3's user-based security (RFC 3414).

use salt::prelude::*;
use salt::system;
use salt_driver::Settings;

use crate::crypto::{Auth, Direction, Nonce, Privacy};
use crate::link::{Link, random};
use crate::message::{ENCRYPTED, Header, Payload, REPORTABLE, SIGNED, read_scoped, scoped};
use crate::pdu::{self, Pdu};

pub const SETTINGS: [&str; 6] =
    ["user", "auth_protocol", "auth_password", "priv_protocol", "priv_password", "context"];

const WINDOW_SECONDS: u32 = 150;
const MAX_CLOCK: u32 = i32::MAX as u32;
/// Enough to learn of a new engine, then of its clock, and then be answered.
const ROUNDS: usize = 3;
/// Under which an agent counts each reason for a report.
const USM_STATS: &[u64] = &[1, 3, 6, 1, 6, 3, 15, 1, 1];

pub struct User {
    name: String,
    context: String,
    /// Each protocol is with its stretched password.
    auth: Option<(Auth, Vec<u8>)>,
    privacy: Option<(Privacy, Vec<u8>)>,
    engine: Engine,
    last_salt: u64,
}

/// What is known of the agent. Its id is empty until it has been discovered.
#[derive(Default)]
struct Engine {
    id: Vec<u8>,
    auth_key: Vec<u8>,
    privacy_key: Vec<u8>,
    boots: u32,
    time: u32,
    /// When its clock showed `time`, by ours.
    read_at: f64,
}

struct Received {
    engine: Vec<u8>,
    boots: u32,
    time: u32,
    pdu: Pdu,
}

/// Takes the spellings of other tools too, such as `SHA-256` and `AES-128`.
fn protocol<T: FromValue>(settings: &Settings, key: &str) -> Result<Option<T>> {
    let name = settings.optional::<String>(key)?.map(|name| name.to_lowercase().replace('-', ""));
    let name = match name.as_deref() {
        Some("sha1") => Some("sha"),
        Some("aes128") => Some("aes"),
        other => other,
    };
    Option::from_value(name.into())
        .map_err(|reason| Error::failed(format!("the setting '{key}' {reason}")))
}

impl User {
    pub fn new(settings: &Settings) -> Result<Self> {
        for (setting, needed) in [
            ("auth_protocol", "auth_password"),
            ("priv_protocol", "priv_password"),
            ("priv_password", "auth_password"),
        ] {
            let is_lacking = settings.has(setting) && !settings.has(needed);
            ensure!(!is_lacking, "the setting '{setting}' needs '{needed}'");
        }
        let hash = protocol(settings, "auth_protocol")?.unwrap_or(Auth::Sha);
        let cipher = protocol(settings, "priv_protocol")?.unwrap_or(Privacy::Aes);
        let stretched = |key| -> Result<_> {
            Ok(settings.secret(key)?.map(|password| hash.stretch(password.as_bytes())))
        };
        Ok(Self {
            name: settings.required("user")?,
            context: settings.optional("context")?.unwrap_or_default(),
            auth: stretched("auth_password")?.map(|key| (hash, key)),
            privacy: stretched("priv_password")?.map(|key| (cipher, key)),
            engine: Engine::default(),
            last_salt: u64::from_be_bytes(random()?),
        })
    }

    pub fn request(&mut self, link: &mut Link, request: &Pdu) -> Result<Pdu> {
        if self.engine.id.is_empty() {
            self.discover(link)?;
        }
        for _ in 0..ROUNDS {
            let received = self.exchange(link, request)?;
            if received.pdu.kind == pdu::RESPONSE {
                self.follow(&received)?;
                return Ok(received.pdu);
            }
            let counter = received.pdu.bindings.first().map(|(oid, _)| oid);
            match counter.and_then(|oid| oid.0.strip_prefix(USM_STATS)?.first()) {
                // The time, or the engine, is not what it was: the agent has restarted.
                Some(2 | 4) => self.follow(&received)?,
                Some(1) => bail!(
                    "the device does not offer '{}' this level of security\nhint: check whether the user has an auth_password and a priv_password",
                    self.name
                ),
                Some(3) => bail!("the device has no user '{}'", self.name),
                Some(5) => bail!(
                    "the device refused the signature\nhint: check auth_password and auth_protocol"
                ),
                Some(6) => bail!(
                    "the device could not decrypt the request\nhint: check priv_password and priv_protocol"
                ),
                _ => bail!(
                    "the device refused the request, with the report {}",
                    counter.context("the device sent an empty report")?
                ),
            }
        }
        bail!("the device keeps refusing the engine id and time that it has itself reported")
    }

    /// An agent answers an empty request from nobody with its id and clock.
    fn discover(&mut self, link: &mut Link) -> Result<()> {
        let header = Header { id: link.next_id(), flags: REPORTABLE, ..Header::default() };
        let probe = Pdu { id: header.id, ..Pdu::request(pdu::GET, Vec::new()) };
        let message = header.write(&scoped(&[], "", &probe));
        let hint = "check the address, and that the device speaks SNMP v3";
        let report = link.exchange(&message, hint, |reply| self.open(reply, &header, &probe))?;
        self.follow(&report)
    }

    /// Takes the agent's word for its id and clock. A forged report gains nothing by that: a
    /// response must still be signed with the user's key, and have the id of a new request.
    fn follow(&mut self, received: &Received) -> Result<()> {
        let engine = &mut self.engine;
        if engine.id != received.engine {
            engine.id.clone_from(&received.engine);
            if let Some((hash, stretched)) = &self.auth {
                engine.auth_key = hash.localize(stretched, &engine.id);
                if let Some((cipher, stretched)) = &self.privacy {
                    engine.privacy_key = cipher.key(*hash, stretched, &engine.id);
                }
            }
        }
        (engine.boots, engine.time) = (received.boots, received.time);
        engine.read_at = system::now();
        ensure!(!engine.id.is_empty(), "the device does not tell its engine id");
        Ok(())
    }

    fn exchange(&mut self, link: &mut Link, request: &Pdu) -> Result<Received> {
        self.last_salt = self.last_salt.wrapping_add(1);
        let (engine, salt) = (&self.engine, self.last_salt.to_be_bytes());
        let elapsed = (system::now() - engine.read_at) as u32;
        let mut header = Header {
            id: link.next_id(),
            flags: REPORTABLE,
            engine: &engine.id,
            boots: engine.boots,
            time: engine.time.saturating_add(elapsed).min(MAX_CLOCK),
            user: self.name.as_bytes(),
            ..Header::default()
        };
        let mut payload = scoped(&engine.id, &self.context, request);
        if let Some((cipher, _)) = self.privacy {
            (header.flags, header.salt) = (header.flags | ENCRYPTED, &salt);
            let nonce = Nonce { boots: header.boots, time: header.time, salt };
            let sealed = cipher.apply(Direction::Encrypt, &engine.privacy_key, &nonce, payload);
            let sealed = sealed.context("cannot encrypt the request")?;
            payload = yasna::construct_der(|writer| writer.write_bytes(&sealed));
        }
        let mut signature = Vec::new();
        if let Some((hash, _)) = self.auth {
            header.flags |= SIGNED;
            let blank = Header { signature: &vec![0; hash.signature_bytes()], ..header };
            signature = hash.sign(&engine.auth_key, &blank.write(&payload));
        }
        let message = Header { signature: &signature, ..header }.write(&payload);
        let hint = "a device may ignore a wrong priv_password, priv_protocol or context";
        link.exchange(&message, hint, |reply| self.open(reply, &header, request))
    }

    /// The reply to a request, if that is what a datagram is. Only a report may be less protected.
    fn open(&self, datagram: &[u8], sent: &Header<'_>, request: &Pdu) -> Option<Received> {
        let (header, payload) = Header::read(datagram).ok()?;
        let level = header.flags & (SIGNED | ENCRYPTED);
        if header.id != sent.id || level == ENCRYPTED {
            return None;
        }
        if level & SIGNED != 0 && !self.is_authentic(datagram, &header) {
            return None;
        }
        let pdu = match payload {
            Payload::Plain(pdu) => pdu,
            Payload::Sealed(sealed) => self.decrypt(&header, sealed)?,
        };
        let is_timely = (header.boots, header.time.saturating_add(WINDOW_SECONDS))
            >= (sent.boots, sent.time)
            && header.boots < MAX_CLOCK;
        let is_response = pdu.answers(request)
            && level == sent.flags & (SIGNED | ENCRYPTED)
            && (is_timely || level == 0);
        let Header { engine, boots, time, .. } = header;
        (is_response || pdu.kind == pdu::REPORT).then(|| Received {
            engine: engine.into(),
            boots,
            time,
            pdu,
        })
    }

    fn is_authentic(&self, datagram: &[u8], header: &Header<'_>) -> bool {
        let Some((hash, _)) = self.auth else { return false };
        let start = header.signature.as_ptr().addr() - datagram.as_ptr().addr();
        let mut blanked = datagram.to_vec();
        blanked[start..][..header.signature.len()].fill(0);
        !self.engine.id.is_empty()
            && (header.engine, header.user) == (&self.engine.id[..], self.name.as_bytes())
            && hash.verifies(&self.engine.auth_key, &blanked, header.signature)
    }

    fn decrypt(&self, header: &Header<'_>, sealed: Vec<u8>) -> Option<Pdu> {
        let (cipher, _) = self.privacy.as_ref()?;
        let Header { boots, time, salt, .. } = *header;
        let nonce = Nonce { boots, time, salt: salt.try_into().ok()? };
        let plain = cipher.apply(Direction::Decrypt, &self.engine.privacy_key, &nonce, sealed)?;
        // The parser ends in an error if padding follows, when the PDU has been read.
        let mut pdu = None;
        let _ = yasna::parse_ber(&plain, |reader| read_scoped(reader).map(|read| pdu = Some(read)));
        pdu
    }
}
