//! Base64, hashes and HMACs.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::digest::KeyInit;
use hmac::{Hmac, Mac};
use salt::prelude::*;
use salt::{fs, system};
use sha1::Sha1;
use sha2::{Sha256, Sha512};

salt::execution_module!(
    digest,
    digest_file,
    md5_digest,
    sha256_digest,
    sha512_digest,
    base64_b64encode,
    base64_b64decode,
    base64_encodestring,
    base64_b64decode as "base64_decodestring",
    base64_encodefile,
    base64_decodefile,
    hmac_compute,
    hmac_signature,
    github_signature,
);

/// What fills one line of MIME's 76 characters.
const LINE_BYTES: usize = 57;

/// Text or bytes.
struct Data(Vec<u8>);

impl FromValue for Data {
    fn type_name() -> String {
        "text or bytes".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Bytes(bytes) => Ok(Self(bytes)),
            other => String::from_value(other).map(|text| Self(text.into())),
        }
    }
}

/// The hash of a text, in hexadecimal.
#[salt::function]
fn digest(
    /// The text.
    instr: Data,
    /// The algorithm, such as `sha256` or `sha512`.
    #[default("md5")]
    checksum: String,
) -> Result<String> {
    system::digest(&checksum, instr.0)
}

/// The hash of a file, in hexadecimal.
#[salt::function]
fn digest_file(
    /// The file.
    infile: String,
    /// The algorithm, such as `sha256` or `sha512`.
    #[default("md5")]
    checksum: String,
) -> Result<String> {
    ensure!(fs::is_file(&infile)?, "File path '{infile}' not found.");
    fs::open(&infile)?.digest(&checksum)
}

/// The MD5 of a text, in hexadecimal.
#[salt::function]
fn md5_digest(
    /// The text.
    instr: Data,
) -> Result<String> {
    system::digest("md5", instr.0)
}

/// The SHA-256 of a text, in hexadecimal.
#[salt::function]
fn sha256_digest(
    /// The text.
    instr: Data,
) -> Result<String> {
    system::digest("sha256", instr.0)
}

/// The SHA-512 of a text, in hexadecimal.
#[salt::function]
fn sha512_digest(
    /// The text.
    instr: Data,
) -> Result<String> {
    system::digest("sha512", instr.0)
}

/// A text in base64, on one line.
#[salt::function]
fn base64_b64encode(
    /// The text.
    instr: Data,
) -> String {
    BASE64_STANDARD.encode(instr.0)
}

/// A text in base64, in lines of 76 characters.
#[salt::function]
fn base64_encodestring(
    /// The text.
    instr: Data,
) -> String {
    instr.0.chunks(LINE_BYTES).map(|line| BASE64_STANDARD.encode(line) + "\n").collect()
}

/// A file in base64, in lines of 76 characters.
#[salt::function]
fn base64_encodefile(
    /// The file.
    fname: String,
) -> Result<String> {
    Ok(base64_encodestring(Data(fs::read(&fname)?)))
}

/// Decodes base64, to text if it is UTF-8 and else to bytes.
#[salt::function]
fn base64_b64decode(
    /// The base64. It may be in several lines.
    instr: Data,
) -> Result<Value> {
    let text = String::from_utf8(decode(instr)?);
    Ok(text.map_or_else(|error| Value::Bytes(error.into_bytes()), Value::Str))
}

/// Decodes base64 into a file.
#[salt::function]
fn base64_decodefile(
    /// The base64. It may be in several lines.
    instr: Data,
    /// The file.
    outfile: String,
) -> Result<bool> {
    fs::write(&outfile, decode(instr)?).map(|()| true)
}

fn decode(Data(mut base64): Data) -> Result<Vec<u8>> {
    base64.retain(|byte| !byte.is_ascii_whitespace());
    BASE64_STANDARD.decode(base64).context("it is not base64")
}

/// The HMAC-SHA256 of a text, in hexadecimal.
#[salt::function]
fn hmac_compute(
    /// The text.
    string: Data,
    /// The key.
    shared_secret: Data,
) -> Result<String> {
    Ok(format!("{:x}", keyed::<Hmac<Sha256>>(&shared_secret, &string)?.finalize().into_bytes()))
}

/// Whether an HMAC-SHA256 is that of a text.
#[salt::function]
fn hmac_signature(
    /// The text.
    string: Data,
    /// The key.
    shared_secret: Data,
    /// The HMAC, in base64.
    challenge_hmac: Data,
) -> Result<bool> {
    let claimed = BASE64_STANDARD.decode(challenge_hmac.0).unwrap_or_default();
    verify::<Hmac<Sha256>>(&shared_secret, &string, &claimed)
}

/// Whether the signature of a GitHub webhook is that of its body.
#[salt::function]
fn github_signature(
    /// The body.
    string: Data,
    /// The key.
    shared_secret: Data,
    /// `sha1=`, `sha256=` or `sha512=`, then the HMAC in hexadecimal.
    challenge_hmac: String,
) -> Result<bool> {
    let (verify, digits): (fn(&Data, &Data, &[u8]) -> _, _) = match challenge_hmac.split_once('=') {
        Some(("sha1", digits)) => (verify::<Hmac<Sha1>>, digits),
        Some(("sha256", digits)) => (verify::<Hmac<Sha256>>, digits),
        Some(("sha512", digits)) => (verify::<Hmac<Sha512>>, digits),
        _ => bail!("the signature must start with sha1=, sha256= or sha512="),
    };
    verify(&shared_secret, &string, &hex::decode(digits).unwrap_or_default())
}

fn keyed<M: Mac + KeyInit>(key: &Data, message: &Data) -> Result<M> {
    let mac = <M as Mac>::new_from_slice(&key.0).map_err(Error::invalid)?;
    Ok(mac.chain_update(&message.0))
}

/// It takes the same time wherever `claimed` is wrong.
fn verify<M: Mac + KeyInit>(key: &Data, message: &Data, claimed: &[u8]) -> Result<bool> {
    Ok(keyed::<M>(key, message)?.verify_slice(claimed).is_ok())
}
