//! Keys on disk, in Salt's layout. Whatever is written here, only its owner can read.

mod files;
mod folder;
mod own;

pub use self::files::io_failed;
pub use self::folder::{KeyFolder, KeyState, is_safe_id};
pub use self::own::{
    MasterKeys, MinionKeys, generate_pair, key_bits, pair_folder, read_private_key,
    read_public_key, signing_key_name,
};
pub use crate::crypto::{Pem, PrivateKey, PublicKey};

use saltern_core::Diagnostic;
use saltern_core::digest::Algorithm;

/// The PEM in a file, whatever its line ends, or `None` if there is no such file.
pub fn read_pem(path: &std::path::Path) -> Result<Option<Pem>, Diagnostic> {
    Ok(files::read(path)?.as_deref().map(Pem::new))
}

/// A key's fingerprint under the config's `hash_type`.
pub fn fingerprint(config: &saltern_core::Config, pem: &Pem) -> Result<String, Diagnostic> {
    Ok(pem.fingerprint(fingerprint_hash(config)?))
}

pub(crate) fn fingerprint_hash(config: &saltern_core::Config) -> Result<Algorithm, Diagnostic> {
    config.text("hash_type").unwrap_or("sha256").parse().map_err(Diagnostic::new)
}
