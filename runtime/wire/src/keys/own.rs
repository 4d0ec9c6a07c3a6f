//! A master's or a minion's own key pair, and the master's key as a minion remembers it.

use std::fs;
use std::path::{Path, PathBuf};

use openssl::base64;
use saltern_core::config::Role;
use saltern_core::{Config, Diagnostic};

use super::files::{self, failed};
use super::{KeyFolder, folder, read_pem};
use crate::crypto::{Hash, KEY_BITS, Pem, PrivateKey, PublicKey};

pub fn read_public_key(path: &Path) -> Result<Option<PublicKey>, Diagnostic> {
    let key = files::read(path)?.map(|text| text.parse()).transpose();
    key.map_err(|cause| failed("use", path, cause))
}

pub fn read_private_key(
    path: &Path,
    passphrase: Option<&str>,
) -> Result<Option<PrivateKey>, Diagnostic> {
    let key = read_pem(path)?.map(|pem| PrivateKey::from_pem(&pem, passphrase)).transpose();
    key.map_err(|cause| failed("use", path, cause))
}

/// Writes `NAME.pem` and `NAME.pub` in a folder. An existing private key is kept, and returned.
pub fn generate_pair(
    folder: &Path,
    name: &str,
    bits: u32,
    passphrase: Option<&str>,
) -> Result<PrivateKey, Diagnostic> {
    let [private, public] = ["pem", "pub"].map(|ending| folder.join(format!("{name}.{ending}")));
    let mut is_new = false;
    if private.symlink_metadata().is_err() {
        let pem = PrivateKey::generate(bits).and_then(|key| key.to_pem(passphrase));
        let pem = pem.map_err(|cause| failed("generate", &private, cause))?;
        files::make_folder(folder)?;
        // A daemon and a salt-call may both get here: the first one's key is the key.
        is_new = files::write_once(&private, &pem)?;
    }
    let key = read_private_key(&private, passphrase)?
        .ok_or_else(|| failed("read", &private, "it is a link to a missing file"))?;
    files::hide_from_others(&private);
    if is_new || public.symlink_metadata().is_err() {
        files::write(&public, format!("{}\n", key.public().pem().as_str()).as_bytes())?;
    }
    Ok(key)
}

pub fn key_bits(config: &Config) -> u32 {
    let bits = config.get("keysize").as_int();
    bits.map_or(*KEY_BITS.start(), |bits| bits.try_into().unwrap_or_default())
}

pub fn signing_key_name(config: &Config) -> &str {
    config.text("master_sign_key_name").unwrap_or("master_sign")
}

pub struct MasterKeys {
    pub key: PrivateKey,
    endorsement: Option<Endorsement>,
}

/// Under `master_sign_pubkey`: a second key's signature of the master's public key, in base64.
enum Endorsement {
    Stored(String),
    ByHash { sha1: Option<String>, sha224: String },
}

impl MasterKeys {
    /// Reads the master's keys, making those that are missing.
    pub fn load(config: &Config) -> Result<Self, Diagnostic> {
        let folder = KeyFolder::new(config);
        folder.create()?;
        let (root, bits) = (folder.root(), key_bits(config));
        let key = generate_pair(root, &Self::name(config), bits, config.text("key_pass"))?;
        let endorsement = if !config.flag("master_sign_pubkey") {
            None
        } else if config.flag("master_use_pubkey_signature") {
            let path = Self::signature_path(config);
            let signature = read_pem(&path)?.ok_or_else(|| {
                failed("read", &path, "master_use_pubkey_signature is set, but it is missing")
                    .hint("make it with salt-key --gen-signature")
            })?;
            Some(Endorsement::Stored(signature.as_str().into()))
        } else {
            let passphrase = config.text("signing_key_pass");
            let signer = generate_pair(root, signing_key_name(config), bits, passphrase)?;
            let sign = |hash| Self::endorse(&signer, key.public().pem(), hash);
            // Some systems forbid SHA-1 signatures.
            Some(Endorsement::ByHash { sha1: sign(Hash::Sha1).ok(), sha224: sign(Hash::Sha224)? })
        };
        Ok(Self { key, endorsement })
    }

    /// The name of the master's key files, less `.pem` or `.pub`. Salt 3008 names them after the
    /// host, and leaves `master.pem` as an absolute link, which breaks when the folder moves.
    pub fn name(config: &Config) -> String {
        let root = files::pki_dir(config);
        let host = config.id().strip_suffix("_master").unwrap_or(config.id());
        let target = fs::read_link(root.join("master.pem")).ok();
        let linked = target.as_deref().and_then(Path::file_stem).and_then(|stem| stem.to_str());
        let mut names = [Some(host), linked].into_iter().flatten();
        names.find(|name| root.join(format!("{name}.pem")).is_file()).unwrap_or("master").into()
    }

    /// Where `master_use_pubkey_signature` looks for the result of [`Self::endorse`].
    pub fn signature_path(config: &Config) -> PathBuf {
        let root = files::pki_dir(config);
        if let Some(name) = config.text("master_pubkey_signature") {
            return root.join(name);
        }
        let by_host = ["", "_master"].map(|end| format!("{}{end}_pubkey_signature", config.id()));
        let found = by_host.into_iter().map(|name| root.join(name)).find(|path| path.exists());
        found.unwrap_or_else(|| root.join("master_pubkey_signature"))
    }

    /// A signing key's signature of a master's public key, in base64.
    pub fn endorse(signer: &PrivateKey, key: &Pem, hash: Hash) -> Result<String, Diagnostic> {
        let signature = signer.sign(key.as_str().as_bytes(), hash).map_err(Diagnostic::new)?;
        Ok(base64::encode_block(&signature))
    }

    pub(crate) fn endorsement(&self, hash: Hash) -> Option<&str> {
        match (self.endorsement.as_ref()?, hash) {
            (Endorsement::Stored(signature), _) => Some(signature),
            (Endorsement::ByHash { sha1, .. }, Hash::Sha1) => sha1.as_deref(),
            (Endorsement::ByHash { sha224, .. }, Hash::Sha224) => Some(sha224),
        }
    }
}

/// Holds the id of the proxy whose key pair is in `pki_dir` itself.
const OWNER_FILE: &str = "minion.id";

/// Where a minion's `minion.pem` and `minion.pub` are.
///
/// Salt's proxies share the pair in `pki_dir`. Here that is the first proxy's, and each other has a
/// folder of its own below. A pair that nobody has claimed stays shared: masters know it by each id.
pub fn pair_folder(config: &Config) -> PathBuf {
    let root = files::pki_dir(config);
    let own = root.join(config.id());
    let is_anothers = || {
        let owner = fs::read_to_string(root.join(OWNER_FILE));
        owner.is_ok_and(|owner| owner.trim_end_matches(['\r', '\n']) != config.id())
    };
    let is_apart =
        config.role() == Role::Proxy && (own.join("minion.pem").exists() || is_anothers());
    if is_apart { own } else { root }
}

pub struct MinionKeys {
    pub key: PrivateKey,
    /// Where the master's key is kept from the first sign-in on.
    pub master_key_path: PathBuf,
    /// The key that must have signed the master's, under `verify_master_pubkey_sign`.
    pub(crate) endorser: Option<PublicKey>,
}

impl MinionKeys {
    /// Reads the minion's keys, making the pair if it is missing.
    pub fn load(config: &Config) -> Result<Self, Diagnostic> {
        if !folder::is_safe_id(config.id()) {
            return Err(folder::unsafe_id(config.id()));
        }
        let root = files::pki_dir(config);
        if config.role() == Role::Proxy
            && pair_folder(config).join("minion.pem").symlink_metadata().is_err()
        {
            files::make_folder(&root)?;
            if !root.join(OWNER_FILE).exists() {
                files::write_once(&root.join(OWNER_FILE), format!("{}\n", config.id()).as_bytes())?;
            }
        }
        let key = generate_pair(&pair_folder(config), "minion", key_bits(config), None)?;
        files::hide_from_others(&root);
        let read_endorser = || {
            let path = root.join(format!("{}.pub", signing_key_name(config)));
            read_public_key(&path)?.ok_or_else(|| {
                failed("read", &path, "verify_master_pubkey_sign is set, but it is missing")
                    .hint("copy it from the master's pki folder")
            })
        };
        let endorser = config.flag("verify_master_pubkey_sign").then(read_endorser).transpose()?;
        Ok(Self { key, master_key_path: root.join("minion_master.pub"), endorser })
    }

    pub fn master_key(&self) -> Result<Option<PublicKey>, Diagnostic> {
        read_public_key(&self.master_key_path)
    }

    pub(crate) fn remember_master(&self, key: &PublicKey) -> Result<(), Diagnostic> {
        files::write(&self.master_key_path, key.pem().as_str().as_bytes())
    }
}
