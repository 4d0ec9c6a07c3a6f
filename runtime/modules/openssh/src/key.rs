//! Public keys: their types and fingerprints.

use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use salt::prelude::*;
use salt::system;

pub(crate) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

#[derive(Arguments)]
pub struct Fingerprints {
    /// The hash that fingerprints are made with.
    #[default("sha256")]
    fingerprint_hash_type: String,
}

impl Default for Fingerprints {
    fn default() -> Self {
        Self { fingerprint_hash_type: "sha256".into() }
    }
}

impl Fingerprints {
    /// Hexadecimal, with a colon between bytes.
    pub fn of(&self, key: &str) -> Result<String> {
        let digest =
            system::digest(&self.fingerprint_hash_type.to_lowercase(), BASE64.decode(key)?)?;
        Ok(Vec::from_iter(digest.as_bytes().chunks(2).map(String::from_utf8_lossy)).join(":"))
    }

    /// `fingerprint` may also be as `ssh-keygen -l` prints it.
    pub fn matches(&self, key: &str, fingerprint: &str) -> Result<bool> {
        let fingerprint = fingerprint.trim();
        let Some(encoded) = fingerprint.strip_prefix("SHA256:") else {
            return Ok(self.of(key)?.eq_ignore_ascii_case(fingerprint));
        };
        let bytes = BASE64
            .decode(format!("{}=", encoded.trim_end_matches('=')))
            .context("the fingerprint")?;
        Ok(system::digest("sha256", BASE64.decode(key)?)? == hex::encode(bytes))
    }
}

pub fn is_valid(key: &str) -> bool {
    !key.is_empty() && BASE64.decode(key).is_ok()
}

pub(crate) fn is_type(word: &str) -> bool {
    ["ssh-", "ecdsa-sha2-", "sk-", "rsa-sha2-"].iter().any(|start| word.starts_with(start))
        && word.chars().all(|sign| sign.is_ascii_alphanumeric() || "@.-".contains(sign))
}

/// A key type's name in a file, from any of its short forms.
pub fn full_type(name: &str) -> Result<&str> {
    Ok(match name {
        "r" | "rsa" => "ssh-rsa",
        "d" | "dsa" | "dss" => "ssh-dss",
        "e" | "ecdsa" => "ecdsa-sha2-nistp256",
        "ed25519" => "ssh-ed25519",
        _ if is_type(name) => name,
        _ => bail!("Incorrect encryption key type '{name}'."),
    })
}

/// The first word, and all after the blanks that follow it.
pub(crate) fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once([' ', '\t']).unwrap_or((text, ""));
    (word, rest.trim_start())
}
