//! The keys, signatures and ciphers of SNMP v3 (RFC 3414, 3826 and 7860).

use aes::cipher::block_padding::NoPadding;
use aes::cipher::{AsyncStreamCipher, BlockDecryptMut, BlockEncryptMut, KeyIvInit};
use hmac::{Hmac, Mac};
use sha2::digest::DynDigest;

const STRETCHED_BYTES: usize = 1 << 20;
const DES_BLOCK: usize = 8;

salt::choice! {
    pub enum Auth {
        Md5 = "md5",
        Sha = "sha",
        Sha224 = "sha224",
        Sha256 = "sha256",
        Sha384 = "sha384",
        Sha512 = "sha512",
    }
}

salt::choice! {
    /// The last two lengthen a short key as Cisco does.
    pub enum Privacy {
        Des = "des",
        Aes = "aes",
        Aes192 = "aes192",
        Aes256 = "aes256",
        Aes192C = "aes192c",
        Aes256C = "aes256c",
    }
}

/// Evaluates `$body` with `$hash` as the protocol's hash.
macro_rules! with_hash {
    ($auth:expr, $hash:ident => $body:expr) => {
        with_hash!($auth, $hash, $body, Md5 md5::Md5, Sha sha1::Sha1, Sha224 sha2::Sha224,
            Sha256 sha2::Sha256, Sha384 sha2::Sha384, Sha512 sha2::Sha512)
    };
    ($auth:expr, $hash:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $auth { $(Auth::$variant => { type $hash = $type; $body })* }
    };
}

impl Auth {
    fn hash<'a>(self, parts: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
        let mut hasher: Box<dyn DynDigest> = with_hash!(self, H => Box::new(H::default()));
        parts.into_iter().for_each(|part| hasher.update(part));
        hasher.finalize().into()
    }

    /// The hash of a password repeated for 1 MiB, which is never held in memory at once.
    pub fn stretch(self, password: &[u8]) -> Vec<u8> {
        let piece = password.repeat(1024_usize.div_ceil(password.len()));
        let whole = std::iter::repeat_n(&piece[..], STRETCHED_BYTES / piece.len());
        self.hash(whole.chain([&piece[..STRETCHED_BYTES % piece.len()]]))
    }

    /// The key that a stretched password has on one engine.
    pub fn localize(self, stretched: &[u8], engine: &[u8]) -> Vec<u8> {
        self.hash([stretched, engine, stretched])
    }

    pub fn signature_bytes(self) -> usize {
        match self {
            Self::Md5 | Self::Sha => 12,
            Self::Sha224 => 16,
            Self::Sha256 => 24,
            Self::Sha384 => 32,
            Self::Sha512 => 48,
        }
    }

    pub fn sign(self, key: &[u8], message: &[u8]) -> Vec<u8> {
        with_hash!(self, H => {
            mac::<Hmac<H>>(key, message).finalize().into_bytes()[..self.signature_bytes()].to_vec()
        })
    }

    pub fn verifies(self, key: &[u8], message: &[u8], signature: &[u8]) -> bool {
        signature.len() == self.signature_bytes()
            && with_hash!(self, H => mac::<Hmac<H>>(key, message).verify_truncated_left(signature))
                .is_ok()
    }
}

fn mac<M: Mac + hmac::digest::KeyInit>(key: &[u8], message: &[u8]) -> M {
    <M as Mac>::new_from_slice(key).expect("HMAC takes a key of any length").chain_update(message)
}

/// What makes one message's initial vector.
pub struct Nonce {
    pub boots: u32,
    pub time: u32,
    pub salt: [u8; 8],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Encrypt,
    Decrypt,
}

impl Privacy {
    pub fn key(self, auth: Auth, stretched: &[u8], engine: &[u8]) -> Vec<u8> {
        let length = match self {
            Self::Des | Self::Aes => 16,
            Self::Aes192 | Self::Aes192C => 24,
            Self::Aes256 | Self::Aes256C => 32,
        };
        // No hash is shorter than half of the longest key.
        let mut key = auth.localize(stretched, engine);
        if key.len() < length {
            key.extend(match self {
                Self::Aes192C | Self::Aes256C => auth.localize(&auth.stretch(&key), engine),
                _ => auth.hash([&key[..]]),
            });
        }
        key.truncate(length);
        key
    }

    /// What DES decrypts keeps its padding. Nothing comes of a length that DES cannot have made.
    pub fn apply(
        self,
        direction: Direction,
        key: &[u8],
        nonce: &Nonce,
        mut data: Vec<u8>,
    ) -> Option<Vec<u8>> {
        if self == Self::Des {
            let (key, base) = key.split_at(DES_BLOCK);
            let vector = Vec::from_iter(base.iter().zip(nonce.salt).map(|(a, b)| a ^ b));
            if direction == Direction::Encrypt {
                let length = data.len().next_multiple_of(DES_BLOCK);
                data.resize(length, 0);
                let cipher = cbc::Encryptor::<des::Des>::new_from_slices(key, &vector).ok()?;
                cipher.encrypt_padded_mut::<NoPadding>(&mut data, length).ok()?;
            } else {
                let cipher = cbc::Decryptor::<des::Des>::new_from_slices(key, &vector).ok()?;
                cipher.decrypt_padded_mut::<NoPadding>(&mut data).ok()?;
            }
            return Some(data);
        }
        let vector =
            [&nonce.boots.to_be_bytes()[..], &nonce.time.to_be_bytes(), &nonce.salt].concat();
        match key.len() {
            16 => cfb::<aes::Aes128>(direction, key, &vector, data),
            24 => cfb::<aes::Aes192>(direction, key, &vector, data),
            _ => cfb::<aes::Aes256>(direction, key, &vector, data),
        }
    }
}

fn cfb<C: BlockEncryptMut + aes::cipher::BlockCipher + aes::cipher::KeyInit>(
    direction: Direction,
    key: &[u8],
    vector: &[u8],
    mut data: Vec<u8>,
) -> Option<Vec<u8>> {
    if direction == Direction::Encrypt {
        cfb_mode::Encryptor::<C>::new_from_slices(key, vector).ok()?.encrypt(&mut data);
    } else {
        cfb_mode::Decryptor::<C>::new_from_slices(key, vector).ok()?.decrypt(&mut data);
    }
    Some(data)
}
