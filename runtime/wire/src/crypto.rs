//! Salt's primitives, from OpenSSL. No secret here implements `Debug`, so none can reach a log.

use std::str::FromStr;

use openssl::cipher_ctx::CipherCtx;
use openssl::encrypt::{Decrypter, Encrypter};
use openssl::error::ErrorStack;
use openssl::hash::MessageDigest;
use openssl::pkey::{PKey, Private, Public};
use openssl::rsa::{Padding, Rsa};
use openssl::sign::{Signer, Verifier};
use openssl::symm::{Cipher, Crypter, Mode};
use openssl::{base64, memcmp, rand, sha};
use saltern_core::digest::Algorithm;

pub const KEY_BITS: std::ops::RangeInclusive<u32> = 2048..=16384;
/// A huge exponent would make a stranger's key as dear to use as a private one.
const MAX_EXPONENT_BITS: i32 = 33;
const X931_PADDING: i32 = 5;

const CIPHER_KEY_BYTES: usize = 24;
const MAC_BYTES: usize = 32;
const BLOCK_BYTES: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl From<ErrorStack> for Error {
    fn from(stack: ErrorStack) -> Self {
        let reason = stack.errors().first().and_then(|error| error.reason());
        Self(format!("OpenSSL: {}", reason.unwrap_or("unknown error")))
    }
}

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    rand::rand_bytes(&mut bytes).expect("the system has randomness");
    bytes
}

/// The 32 hexadecimal digits that tie a reply to its request.
pub fn nonce() -> String {
    hex::encode(random::<16>())
}

pub fn sha256(bytes: &[u8]) -> [u8; 32] {
    let mut hasher = sha::Sha256::new();
    hasher.update(bytes);
    hasher.finish()
}

/// The hash inside a signature or a wrapped key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hash {
    #[default]
    Sha1,
    Sha224,
}

impl Hash {
    pub fn from_wrapping_name(name: &str) -> Option<Self> {
        [Self::Sha1, Self::Sha224].into_iter().find(|hash| hash.wrapping_name() == name)
    }

    pub fn from_signing_name(name: &str) -> Option<Self> {
        [Self::Sha1, Self::Sha224].into_iter().find(|hash| hash.signing_name() == name)
    }

    pub fn wrapping_name(self) -> &'static str {
        match self {
            Self::Sha1 => "OAEP-SHA1",
            Self::Sha224 => "OAEP-SHA224",
        }
    }

    pub fn signing_name(self) -> &'static str {
        match self {
            Self::Sha1 => "PKCS1v15-SHA1",
            Self::Sha224 => "PKCS1v15-SHA224",
        }
    }

    fn digest(self) -> MessageDigest {
        match self {
            Self::Sha1 => MessageDigest::sha1(),
            Self::Sha224 => MessageDigest::sha224(),
        }
    }
}

/// A key's PEM as Salt sends and compares it: Unix line ends, and none after the last line.
#[derive(Clone, PartialEq, Eq)]
pub struct Pem(String);

impl Pem {
    pub fn new(text: &str) -> Self {
        let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim);
        Self(lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What `salt-key -f` prints: the hash of the lines between the first and the last.
    pub fn fingerprint(&self, algorithm: Algorithm) -> String {
        let start = self.0.find('\n').map_or(0, |index| index + 1);
        let end = self.0.rfind('\n').map_or(0, |index| index + 1);
        let digits = algorithm.hex(&self.0.as_bytes()[start..end]);
        let pairs: Vec<_> = (0..digits.len()).step_by(2).map(|at| &digits[at..at + 2]).collect();
        pairs.join(":")
    }

    pub(crate) fn digest(&self) -> KeyDigest {
        sha256(self.0.as_bytes())
    }
}

/// Stands for a public key where it is only compared.
pub(crate) type KeyDigest = [u8; 32];

#[derive(Clone)]
pub struct PublicKey {
    key: PKey<Public>,
    pem: Pem,
}

impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let pem = Pem::new(text);
        let body = |label: &str| {
            let rest = pem.0.strip_prefix(&format!("-----BEGIN {label}-----\n"))?;
            let body = rest.strip_suffix(&format!("\n-----END {label}-----"))?;
            base64::decode_block(&body.replace('\n', "")).ok()
        };
        let rsa = (body("PUBLIC KEY").and_then(|der| Rsa::public_key_from_der(&der).ok()))
            .or_else(|| Rsa::public_key_from_der_pkcs1(&body("RSA PUBLIC KEY")?).ok())
            .ok_or_else(|| Error("it is not an RSA public key in PEM form".into()))?;
        check_size(rsa.n().num_bits() as u32)?;
        if !(2..=MAX_EXPONENT_BITS).contains(&rsa.e().num_bits()) {
            return Err(Error("its exponent is out of range".into()));
        }
        Ok(Self { key: PKey::from_rsa(rsa)?, pem })
    }
}

impl PublicKey {
    pub fn pem(&self) -> &Pem {
        &self.pem
    }

    /// Encrypts a short secret with OAEP.
    pub fn wrap(&self, secret: &[u8], hash: Hash) -> Result<Vec<u8>, Error> {
        let mut encrypter = Encrypter::new(&self.key)?;
        encrypter.set_rsa_padding(Padding::PKCS1_OAEP)?;
        encrypter.set_rsa_oaep_md(hash.digest())?;
        encrypter.set_rsa_mgf1_md(hash.digest())?;
        let mut wrapped = vec![0; self.key.size()];
        let length = encrypter.encrypt(secret, &mut wrapped)?;
        wrapped.truncate(length);
        Ok(wrapped)
    }

    pub fn verifies(&self, message: &[u8], signature: &[u8], hash: Hash) -> bool {
        Verifier::new(hash.digest(), &self.key)
            .and_then(|mut verifier| verifier.verify_oneshot(signature, message))
            .unwrap_or(false)
    }

    /// Whether `signature` is what [`PrivateKey::sign_x931`] makes of `message`.
    pub fn verifies_x931(&self, message: &[u8], signature: &[u8]) -> bool {
        let mut recovered = vec![0; self.key.size()];
        let padding = Padding::from_raw(X931_PADDING);
        (self.key.rsa().and_then(|rsa| rsa.public_decrypt(signature, &mut recovered, padding)))
            .is_ok_and(|length| recovered[..length] == *message)
    }
}

#[derive(Clone)]
pub struct PrivateKey {
    key: PKey<Private>,
    public: PublicKey,
}

impl PrivateKey {
    pub fn generate(bits: u32) -> Result<Self, Error> {
        check_size(bits)?;
        Self::new(Rsa::generate(bits)?)
    }

    pub fn from_pem(pem: &Pem, passphrase: Option<&str>) -> Result<Self, Error> {
        // An encrypted key needs the blank line after its headers, which `Pem` leaves out.
        let lines = pem.0.lines().map(|line| {
            format!("{line}{}", if line.starts_with("DEK-Info:") { "\n\n" } else { "\n" })
        });
        let text: String = lines.collect();
        // Given no passphrase at all, OpenSSL would ask at the terminal.
        let passphrase = passphrase.unwrap_or_default().replace('\0', "");
        Rsa::private_key_from_pem_passphrase(text.as_bytes(), passphrase.as_bytes())
            .map_err(|_| Error("it is not an RSA private key, or the passphrase is wrong".into()))
            .and_then(Self::new)
    }

    fn new(rsa: Rsa<Private>) -> Result<Self, Error> {
        let public = String::from_utf8_lossy(&rsa.public_key_to_pem()?).parse()?;
        Ok(Self { key: PKey::from_rsa(rsa)?, public })
    }

    pub fn to_pem(&self, passphrase: Option<&str>) -> Result<Vec<u8>, Error> {
        let rsa = self.key.rsa()?;
        Ok(match passphrase {
            Some(words) => {
                rsa.private_key_to_pem_passphrase(Cipher::aes_256_cbc(), words.as_bytes())?
            }
            None => rsa.private_key_to_pem()?,
        })
    }

    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    pub fn unwrap(&self, wrapped: &[u8], hash: Hash) -> Result<Vec<u8>, Error> {
        let mut decrypter = Decrypter::new(&self.key)?;
        decrypter.set_rsa_padding(Padding::PKCS1_OAEP)?;
        decrypter.set_rsa_oaep_md(hash.digest())?;
        decrypter.set_rsa_mgf1_md(hash.digest())?;
        let mut secret = vec![0; self.key.size()];
        let length = decrypter.decrypt(wrapped, &mut secret)?;
        secret.truncate(length);
        Ok(secret)
    }

    /// Signs with PKCS #1 v1.5.
    pub fn sign(&self, message: &[u8], hash: Hash) -> Result<Vec<u8>, Error> {
        Ok(Signer::new(hash.digest(), &self.key)?.sign_oneshot_to_vec(message)?)
    }

    /// Signs a short message, unhashed, with X9.31 padding.
    pub fn sign_x931(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let mut signature = vec![0; self.key.size()];
        let padding = Padding::from_raw(X931_PADDING);
        self.key.rsa()?.private_encrypt(message, &mut signature, padding)?;
        Ok(signature)
    }
}

fn check_size(bits: u32) -> Result<(), Error> {
    let (least, most) = KEY_BITS.into_inner();
    (KEY_BITS.contains(&bits).then_some(()))
        .ok_or_else(|| Error(format!("a key must have {least} to {most} bits, not {bits}")))
}

/// A session key or the fleet key: AES-192-CBC, then HMAC-SHA256.
#[derive(Clone)]
pub struct SharedKey {
    bytes: [u8; CIPHER_KEY_BYTES + MAC_BYTES],
    mac_key: PKey<Private>,
}

impl SharedKey {
    /// The most that sealing adds to a message.
    pub const OVERHEAD: usize = 2 * BLOCK_BYTES + MAC_BYTES;

    pub fn generate() -> Self {
        Self::new(random())
    }

    fn new(bytes: [u8; CIPHER_KEY_BYTES + MAC_BYTES]) -> Self {
        Self { mac_key: PKey::hmac(&bytes[CIPHER_KEY_BYTES..]).expect("OpenSSL has HMAC"), bytes }
    }

    pub fn from_text(text: &[u8]) -> Result<Self, Error> {
        let bytes = str::from_utf8(text).ok().and_then(|text| base64::decode_block(text).ok());
        (bytes.and_then(|bytes| bytes.try_into().ok()).map(Self::new))
            .ok_or_else(|| Error("it is not a session key".into()))
    }

    /// The form in which it is wrapped and hashed.
    pub fn text(&self) -> Vec<u8> {
        base64::encode_block(&self.bytes).into_bytes()
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        memcmp::eq(&self.bytes, &other.bytes)
    }

    /// Seals the parts as one message.
    pub fn seal(&self, parts: &[&[u8]]) -> Vec<u8> {
        let mut sealed = self.encrypt(parts).expect("OpenSSL has AES");
        sealed.extend_from_slice(&self.mac(&sealed));
        sealed
    }

    /// The IV and the ciphertext, with room for the MAC after them.
    fn encrypt(&self, parts: &[&[u8]]) -> Result<Vec<u8>, ErrorStack> {
        let (key, iv) = (&self.bytes[..CIPHER_KEY_BYTES], random::<BLOCK_BYTES>());
        let mut crypter = Crypter::new(Cipher::aes_192_cbc(), Mode::Encrypt, key, Some(&iv))?;
        let mut out = vec![0; parts.iter().map(|part| part.len()).sum::<usize>() + Self::OVERHEAD];
        out[..BLOCK_BYTES].copy_from_slice(&iv);
        let mut length = BLOCK_BYTES;
        for part in parts {
            length += crypter.update(part, &mut out[length..])?;
        }
        length += crypter.finalize(&mut out[length..])?;
        out.truncate(length);
        Ok(out)
    }

    /// The message, if this key sealed it.
    pub fn open(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        let mut plain = sealed.to_vec();
        let length = self.open_in_place(&mut plain)?.len();
        plain.truncate(BLOCK_BYTES + length);
        plain.drain(..BLOCK_BYTES);
        Some(plain)
    }

    /// As [`Self::open`], with no copy. What another key sealed is left as it was.
    pub fn open_in_place<'a>(&self, sealed: &'a mut [u8]) -> Option<&'a [u8]> {
        let (covered, mac) = sealed.split_last_chunk::<MAC_BYTES>()?;
        let encrypted_bytes = covered.len().checked_sub(BLOCK_BYTES)?;
        if !memcmp::eq(mac, &self.mac(covered)) {
            return None;
        }
        // OpenSSL wants a spare block after the ciphertext, which the MAC's place gives it.
        let (iv, data) = sealed.split_at_mut(BLOCK_BYTES);
        let (cipher, key) =
            (openssl::cipher::Cipher::aes_192_cbc(), &self.bytes[..CIPHER_KEY_BYTES]);
        let mut context = CipherCtx::new().ok()?;
        context.decrypt_init(Some(cipher), Some(key), Some(iv)).ok()?;
        let mut length = context.cipher_update_inplace(data, encrypted_bytes).ok()?;
        length += context.cipher_final(&mut data[length..]).ok()?;
        Some(&data[..length])
    }

    fn mac(&self, covered: &[u8]) -> [u8; MAC_BYTES] {
        let mut mac = [0; MAC_BYTES];
        Signer::new(MessageDigest::sha256(), &self.mac_key)
            .and_then(|mut signer| signer.sign_oneshot(&mut mac, covered))
            .expect("OpenSSL has HMAC");
        mac
    }
}
