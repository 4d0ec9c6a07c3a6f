//! Passwords are hashed here, so that none reaches the server or its log in the clear.

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use hmac::{Hmac, Mac};
use salt::prelude::*;
use salt::system;
use sha2::{Digest, Sha256};

const SCRAM_PREFIX: &str = "SCRAM-SHA-256$";
const SCRAM_ROUNDS: u32 = 4096;
/// A role can store any verifier for itself. One that would take longer to check is replaced.
const MOST_SCRAM_ROUNDS: u32 = 1_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Md5,
    Scram,
}

impl FromValue for Method {
    fn type_name() -> String {
        "md5 or scram-sha-256".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        match value.to_string().as_str() {
            "md5" | "True" => Ok(Self::Md5),
            "scram-sha-256" => Ok(Self::Scram),
            _ => Err(Error::invalid(format!("must be {}, not {value}", Self::type_name()))),
        }
    }
}

#[derive(Clone)]
pub enum Password {
    /// In the clear, or already hashed.
    Text(String),
    Removed,
}

impl FromValue for Password {
    fn type_name() -> String {
        "text, or false".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Bool(true) => Err(Self::mismatch(&value)),
            Value::Bool(false) => Ok(Self::Removed),
            value => String::from_value(value).map(Self::Text),
        }
    }
}

impl Password {
    /// An empty password, which a missing pillar key gives, is neither set nor checked.
    pub fn is_given(&self) -> bool {
        !matches!(self, Self::Text(text) if text.is_empty())
    }

    /// What the server is to store.
    pub fn verifier(&self, role: &str, method: Method) -> Result<Option<String>> {
        let Self::Text(text) = self else { return Ok(None) };
        Ok(Some(match method {
            _ if is_hashed(text) => text.clone(),
            Method::Scram => scram(text, &system::random_bytes(16), SCRAM_ROUNDS)?,
            Method::Md5 => md5(text, role)?,
        }))
    }

    /// With no method named, either will do: SCRAM is never weakened to MD5 unasked.
    pub fn matches(&self, role: &str, method: Option<Method>, stored: &str) -> Result<bool> {
        let Self::Text(text) = self else { return Ok(stored.is_empty()) };
        Ok(match scram_parameters(stored) {
            _ if is_hashed(text) => text == stored,
            Some((salt, rounds)) => {
                method != Some(Method::Md5) && scram(text, &salt, rounds)? == stored
            }
            None => method != Some(Method::Scram) && md5(text, role)? == stored,
        })
    }
}

fn is_hashed(text: &str) -> bool {
    let is_digest = |hex: &str| {
        hex.len() == 32 && hex.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
    };
    text.starts_with(SCRAM_PREFIX) || text.strip_prefix("md5").is_some_and(is_digest)
}

fn md5(password: &str, role: &str) -> Result<String> {
    Ok(format!("md5{}", system::digest("md5", format!("{password}{role}"))?))
}

fn scram_parameters(verifier: &str) -> Option<(Vec<u8>, u32)> {
    let (rounds, salt) = verifier.strip_prefix(SCRAM_PREFIX)?.split_once('$')?.0.split_once(':')?;
    let rounds = rounds.parse().ok().filter(|rounds| *rounds <= MOST_SCRAM_ROUNDS)?;
    Some((BASE64.decode(salt).ok()?, rounds))
}

/// RFC 5803's form. Like the server, it takes a password that SASLprep rejects as it is.
fn scram(password: &str, salt: &[u8], rounds: u32) -> Result<String> {
    let password = stringprep::saslprep(password).unwrap_or(password.into());
    let salted = pbkdf2::pbkdf2_hmac_array::<Sha256, 32>(password.as_bytes(), salt, rounds);
    let signer = Hmac::<Sha256>::new_from_slice(&salted).map_err(Error::failed)?;
    let key = |name: &str| signer.clone().chain_update(name).finalize().into_bytes();
    Ok(format!(
        "{SCRAM_PREFIX}{rounds}:{}${}:{}",
        BASE64.encode(salt),
        BASE64.encode(Sha256::digest(key("Client Key"))),
        BASE64.encode(key("Server Key"))
    ))
}
