//! Hashes passwords as `crypt(3)` does.

use salt::prelude::*;
use salt::system;
use sha_crypt::{ROUNDS_DEFAULT, Sha256Params, Sha512Params, sha256_crypt_b64, sha512_crypt_b64};

const ALPHABET: &[u8; 64] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const SALT_LENGTH: u16 = 16;
/// As libxcrypt has it. The work grows with the square of the length.
const MAX_PASSWORD_BYTES: usize = 511;

salt::choice! {
    pub enum Algorithm { Sha512 = "sha512", Sha256 = "sha256" }
}

/// `salt` may start with `rounds=N$`, and is random if left out.
pub fn generate(password: &str, salt: Option<&str>, algorithm: Algorithm) -> Result<String> {
    ensure!(
        password.len() <= MAX_PASSWORD_BYTES,
        "a password may have at most {MAX_PASSWORD_BYTES} bytes"
    );
    let random_letter = |byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()]);
    let random =
        String::from_iter(system::random_bytes(SALT_LENGTH).into_iter().map(random_letter));
    let setting = salt.unwrap_or(&random);
    let (rounds, salt) = match setting.strip_prefix("rounds=").and_then(|rest| rest.split_once('$'))
    {
        Some((rounds, salt)) => (Some(rounds.parse::<usize>().context("the salt's rounds")?), salt),
        None => (None, setting),
    };
    let is_allowed = |byte: u8| byte.is_ascii_graphic() && !b"$:;*!\\".contains(&byte);
    ensure!(salt.bytes().all(is_allowed), "a salt may have only letters, digits, dots and slashes");
    let salt = &salt[..salt.len().min(SALT_LENGTH.into())];
    let (secret, seasoning, count) =
        (password.as_bytes(), salt.as_bytes(), rounds.unwrap_or(ROUNDS_DEFAULT));
    let (id, digest) = match algorithm {
        Algorithm::Sha512 => (
            6,
            Sha512Params::new(count)
                .and_then(|params| sha512_crypt_b64(secret, seasoning, &params)),
        ),
        Algorithm::Sha256 => (
            5,
            Sha256Params::new(count)
                .and_then(|params| sha256_crypt_b64(secret, seasoning, &params)),
        ),
    };
    let digest = digest.ok().context("a salt's rounds must be from 1000 to 999999999")?;
    let rounds = rounds.map(|rounds| format!("rounds={rounds}$")).unwrap_or_default();
    Ok(format!("${id}${rounds}{salt}${digest}"))
}

/// Hashes with the algorithm and salt of `old` where it can, so that the same password gives the same hash.
pub fn regenerate(password: &str, old: &str) -> Result<String> {
    let setting = old.trim_start_matches('!').rsplit_once('$').map_or("", |(setting, _)| setting);
    match setting.split_at_checked(3) {
        Some(("$6$", salt)) => generate(password, Some(salt), Algorithm::Sha512),
        Some(("$5$", salt)) => generate(password, Some(salt), Algorithm::Sha256),
        _ => generate(password, None, Algorithm::Sha512),
    }
}
