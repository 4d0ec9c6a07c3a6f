//! Salt's filters for digests, Base64 and chance.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use minijinja::Value;
use saltern_core::digest::Algorithm;

use crate::error::{Result, bail, check_text_size, error};
use crate::live::List;
use crate::python::call::{Call, Table};
use crate::python::print;

/// The namespace of the `uuid` filter, which Salt fixes.
const UUID_NAMESPACE: u128 = 0x91633ebf_1c86_5e33_935a_28061f4b480e;

pub const FILTERS: Table = &[
    ("md5", |call| digest(call, Algorithm::Md5)),
    ("sha1", |call| digest(call, Algorithm::Sha1)),
    ("sha256", |call| digest(call, Algorithm::Sha256)),
    ("sha512", |call| digest(call, Algorithm::Sha512)),
    ("base64_encode", |call| Ok(BASE64_STANDARD.encode(call.bytes("instr")?).into())),
    ("base64_decode", |call| {
        let mut encoded = call.bytes("instr")?;
        encoded.retain(|byte| !byte.is_ascii_whitespace());
        let decoded = BASE64_STANDARD
            .decode(encoded)
            .map_err(|_| error("base64_decode was given text that is not Base64"))?;
        Ok(String::from_utf8(decoded)
            .map_or_else(|binary| Value::from_bytes(binary.into_bytes()), Value::from))
    }),
    ("hmac_compute", |call| Ok(hex::encode(signer(call)?.finalize().into_bytes()).into())),
    ("hmac", |call| {
        let (signer, claimed) =
            (signer(call)?, BASE64_STANDARD.decode(call.bytes("challenge_hmac")?));
        Ok(claimed.is_ok_and(|claimed| signer.verify_slice(&claimed).is_ok()).into())
    }),
    ("uuid", |call| {
        let digits = Algorithm::Sha1
            .hex(&[UUID_NAMESPACE.to_be_bytes().to_vec(), call.bytes("val")?].concat());
        let variant = 8 | (u8::from_str_radix(&digits[16..17], 16).map_err(error)? & 3);
        let (time, rest) =
            (format!("{}-{}-5{}", &digits[..8], &digits[8..12], &digits[13..16]), &digits[17..]);
        Ok(format!("{time}-{variant:x}{}-{}", &rest[..3], &rest[3..15]).into())
    }),
    ("random_hash", random_hash),
    ("rand_str", random_hash),
    ("random_str", |call| {
        let size = call.size_or("size", 32)?;
        Ok(BASE64_STANDARD.encode(random_bytes(size)?)[..size].into())
    }),
    ("random_shuffle", |call| {
        let items = call.items("value")?;
        shuffled(call, items).map(List::of)
    }),
    ("random_sample", |call| {
        let (items, size) = (call.items("value")?, call.size("size")?);
        if size > items.len() {
            bail!("random_sample cannot take {size} of {} items", items.len());
        }
        Ok(List::of(shuffled(call, items)?.into_iter().take(size)))
    }),
    ("gen_mac", |call| {
        let octets: Vec<_> = random_bytes(3)?.iter().map(|octet| format!("{octet:02X}")).collect();
        Ok(format!("{}:{}", call.text_or("prefix", "AC:DE:48")?, octets.join(":")).into())
    }),
];

fn digest(call: &mut Call, algorithm: Algorithm) -> Result {
    Ok(algorithm.hex(&call.bytes("instr")?).into())
}

fn signer(call: &mut Call) -> Result<Hmac<sha2::Sha256>> {
    let message = call.bytes("string")?;
    Ok(Hmac::<sha2::Sha256>::new_from_slice(&call.bytes("shared_secret")?)
        .map_err(error)?
        .chain_update(message))
}

fn random_bytes(count: usize) -> Result<Vec<u8>> {
    check_text_size(count)?;
    let mut bytes = vec![0; count];
    getrandom::fill(&mut bytes).map_err(error)?;
    Ok(bytes)
}

pub fn random_below(bound: usize) -> Result<usize> {
    Ok(((u128::from(getrandom::u64().map_err(error)?) * bound as u128) >> 64) as usize)
}

fn random_hash(call: &mut Call) -> Result {
    let number = random_below(call.size_or("size", 9_999_999_999)? + 1)?;
    let algorithm: Algorithm = call.text_or("hash_type", "md5")?.parse().map_err(error)?;
    Ok(algorithm.hex(number.to_string().as_bytes()).into())
}

/// The same `seed` always gives the same order.
fn shuffled(call: &mut Call, items: Vec<Value>) -> Result<Vec<Value>> {
    let seed = call
        .optional("seed")?
        .map_or_else(|| random_bytes(16).map(hex::encode), |seed| print::text(&seed))?;
    check_text_size(items.len().saturating_mul(seed.len()))?;
    let mut numbered: Vec<_> = items.into_iter().enumerate().collect();
    numbered.sort_by_cached_key(|(index, _)| {
        Algorithm::Sha256.hex(format!("{index} {seed}").as_bytes())
    });
    Ok(numbered.into_iter().map(|(_, item)| item).collect())
}
