//! A publisher's keys, and the root that names them.
//!
//! The folder holds `format`, an Ed25519 key in PKCS #8 for each role, and each version of the
//! root. Each role has its own key, so the root's can be kept offline.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::num::NonZeroU64;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::Ed25519KeyPair;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tough::editor::signed::SignedRole;
use tough::key_source::{KeySource, LocalKeySource};
use tough::schema::{KeyHolder, Role, RoleKeys, RoleType, Root, Signed};
use tough::sign::Sign;

use super::{FIRST_ROOT, root_name};
use crate::disk;

pub const SPEC_VERSION: &str = "1.0.0";
pub const YEAR: SignedDuration = SignedDuration::from_hours(365 * 24);
const ROOT_YEARS: i32 = 10;
const ROLES: [RoleType; 4] =
    [RoleType::Root, RoleType::Targets, RoleType::Snapshot, RoleType::Timestamp];
const FORMAT_FILE: &str = "format";
const SIGNINGS_FILE: &str = "signed.json";

pub struct Keys {
    pub folder: PathBuf,
    /// Each version of the root as it was signed, from the first.
    pub roots: Vec<Vec<u8>>,
    pub root: Root,
    /// Where the root's key is, if not in the folder.
    root_key: Option<PathBuf>,
    _lock: File,
}

/// The index last signed in each repository's folder, kept where its web server cannot write.
#[derive(Default, Serialize, Deserialize)]
struct Signings {
    folders: BTreeMap<String, Signing>,
}

#[derive(Serialize, Deserialize)]
pub struct Signing {
    pub version: NonZeroU64,
    /// Of the index, and of the timestamp.
    pub sha256: String,
    #[serde(default)]
    pub timestamp: String,
}

impl Signing {
    pub fn has(&self, file: &[u8]) -> bool {
        [&self.sha256, &self.timestamp].contains(&&disk::sha256(file))
    }
}

impl Keys {
    /// Makes keys and a root in a new folder inside `parent`, and moves it to where `place` says
    /// for that root, so that no one finds half of them.
    pub async fn create(
        parent: &Path,
        place: impl FnOnce(&[u8]) -> PathBuf,
        root_key: Option<&Path>,
    ) -> Result<Self> {
        if let Some(file) = root_key.filter(|file| file.symlink_metadata().is_ok()) {
            anyhow::bail!("{} exists\nhint: name a new file for a new root's key", file.display());
        }
        disk::create_folder(parent)?;
        let scratch = saltern_core::disk::Scratch::in_folder(parent)
            .with_context(|| format!("cannot make keys in {}", parent.display()))?;
        let staging = scratch.path().join("keys");
        disk::create_folder_with_mode(&staging, 0o700)?;
        let root = Root {
            spec_version: SPEC_VERSION.into(),
            consistent_snapshot: false,
            version: NonZeroU64::MIN,
            expires: Timestamp::now() + YEAR * ROOT_YEARS,
            keys: HashMap::new(),
            roles: HashMap::new(),
            _extra: HashMap::new(),
        };
        let mut keys = Self {
            folder: staging.clone(),
            roots: Vec::new(),
            root,
            root_key: root_key.map(Into::into),
            _lock: lock(&staging)?,
        };
        for role in ROLES {
            generate(&keys.path(role), role, &mut keys.root)?;
        }
        let format = format!("{}\n", disk::FORMAT);
        disk::replace(&keys.folder.join(FORMAT_FILE), format.as_bytes(), disk::PRIVATE)?;
        keys.keep_root(&keys.sign(keys.root.clone()).await?)?;
        keys.folder = place(&keys.roots[0]);
        (fs::rename(&staging, &keys.folder).and_then(|()| saltern_core::disk::sync_folder(parent)))
            .with_context(|| format!("cannot make keys in {}", keys.folder.display()))?;
        Ok(keys)
    }

    pub fn open(folder: &Path, root_key: Option<&Path>) -> Result<Option<Self>> {
        let Some(format) = disk::read_if_present(&folder.join(FORMAT_FILE))? else {
            return Ok(None);
        };
        let damaged = || format!("the keys in {} are damaged", folder.display());
        let format = String::from_utf8_lossy(&format).trim().parse().with_context(damaged)?;
        disk::check_format(format, folder.display())?;
        let lock = lock(folder)?;
        let mut roots = vec![disk::read(&folder.join(FIRST_ROOT))?];
        while let Some(next) = disk::read_if_present(&folder.join(root_name(roots.len() + 1)))? {
            roots.push(next);
        }
        let latest: Signed<Root> =
            serde_json::from_slice(&roots[roots.len() - 1]).with_context(damaged)?;
        let root_key = root_key.map(Into::into);
        let keys =
            Self { folder: folder.into(), roots, root: latest.signed, root_key, _lock: lock };
        keys.finish_rotation()?;
        if let Some(file) = &keys.root_key {
            ensure!(
                keys.names(RoleType::Root, &disk::read(file)?),
                "{} is not the key that the root names",
                file.display()
            );
        }
        Ok(Some(keys))
    }

    pub fn has_root_key(&self) -> bool {
        self.path(RoleType::Root).exists()
    }

    /// Whether the root would not outlast `expires` by a year.
    pub fn is_root_due(&self, expires: Timestamp) -> bool {
        self.root.expires < expires + YEAR
    }

    pub async fn renew_root(&mut self, expires: Timestamp) -> Result<()> {
        self.keep_root(&self.sign(self.next_root(expires)).await?)
    }

    /// The new keys wait beside the old until the root that names them is on disk, so a run that
    /// dies at any point leaves a set that works.
    pub async fn rotate(&mut self, with_root: bool, expires: Timestamp) -> Result<()> {
        ensure!(
            self.has_root_key(),
            "replacing keys takes the root's key, which is not in {}\nhint: name it with --root-key",
            self.folder.display()
        );
        let mut next = self.next_root(expires);
        for role in ROLES.into_iter().filter(|role| with_root || *role != RoleType::Root) {
            generate(&self.waiting_path(role), role, &mut next)?;
        }
        // Clients believe the old key's word for the new root, and want the new key's as well.
        let mut signed = self.sign(next.clone()).await?;
        if with_root {
            let by_new_key = sign(next.clone(), &next, &self.waiting_path(RoleType::Root)).await?;
            signed = by_new_key.add_old_signatures(signed.signed().signatures.clone())?;
        }
        self.keep_root(&signed)?;
        self.finish_rotation()
    }

    fn finish_rotation(&self) -> Result<()> {
        for role in ROLES {
            let (waiting, path) = (self.waiting_path(role), self.path(role));
            if disk::read_if_present(&waiting)?.is_some_and(|key| self.names(role, &key)) {
                fs::rename(waiting, &path)
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        Ok(())
    }

    /// Whether the root gives this private key that role.
    fn names(&self, role: RoleType, pkcs8: &[u8]) -> bool {
        Ed25519KeyPair::from_pkcs8(pkcs8)
            .is_ok_and(|pair| self.root.keys(role).any(|key| *key == pair.tuf_key()))
    }

    fn next_root(&self, expires: Timestamp) -> Root {
        let version = self.root.version.saturating_add(1);
        Root { version, expires: expires + YEAR * ROOT_YEARS, ..self.root.clone() }
    }

    fn keep_root(&mut self, signed: &SignedRole<Root>) -> Result<()> {
        let next = &signed.signed().signed;
        (self.root.verify_role(signed.signed()).and_then(|()| next.verify_role(signed.signed())))
            .ok()
            .context("the root's key is not the one that the root names")?;
        disk::replace(&self.folder.join(root_name(next.version)), signed.buffer(), disk::PRIVATE)?;
        self.roots.push(signed.buffer().clone());
        self.root = next.clone();
        Ok(())
    }

    pub async fn sign<T: Role + Serialize>(&self, role: T) -> Result<SignedRole<T>> {
        sign(role, &self.root, &self.path(T::TYPE)).await
    }

    pub fn last_signed(&self, repository: &Path) -> Result<Option<Signing>> {
        Ok(self.signings()?.folders.remove(&*repository.to_string_lossy()))
    }

    pub fn record_signing(&self, repository: &Path, signing: Signing) -> Result<()> {
        let mut signings = self.signings()?;
        signings.folders.insert(repository.to_string_lossy().into(), signing);
        disk::save(&self.folder.join(SIGNINGS_FILE), &signings)
    }

    fn signings(&self) -> Result<Signings> {
        disk::load(&self.folder.join(SIGNINGS_FILE)).map(Option::unwrap_or_default)
    }

    fn path(&self, role: RoleType) -> PathBuf {
        let elsewhere = self.root_key.clone().filter(|_| role == RoleType::Root);
        elsewhere.unwrap_or_else(|| self.folder.join(format!("{role}.pk8")))
    }

    fn waiting_path(&self, role: RoleType) -> PathBuf {
        self.path(role).with_added_extension("new")
    }
}

/// Several repositories may share one folder of keys.
fn lock(folder: &Path) -> Result<File> {
    let locked = File::open(folder).and_then(|file| file.lock().map(|()| file));
    locked.with_context(|| format!("cannot lock {}", folder.display()))
}

/// Writes a new key, and makes it the only one of its role in `root`.
fn generate(path: &Path, role: RoleType, root: &mut Root) -> Result<()> {
    let pair = Ed25519KeyPair::generate()?;
    disk::replace(&std::path::absolute(path)?, pair.to_pkcs8v1()?.as_ref(), disk::PRIVATE)?;
    let (key, id) = (pair.tuf_key(), pair.tuf_key().key_id()?);
    root.keys.insert(id.clone(), key);
    let keys = RoleKeys { keyids: vec![id], threshold: NonZeroU64::MIN, _extra: HashMap::new() };
    for replaced in root.roles.insert(role, keys).into_iter().flat_map(|old| old.keyids) {
        root.keys.remove(&replaced);
    }
    Ok(())
}

async fn sign<T: Role + Serialize>(role: T, root: &Root, key: &Path) -> Result<SignedRole<T>> {
    let metadata = key.metadata().with_context(|| format!("cannot read {}", key.display()))?;
    ensure!(
        metadata.permissions().mode() & 0o007 == 0,
        "the key {0} is open to every user\nhint: chmod 600 {0}",
        key.display()
    );
    let keys: [Box<dyn KeySource>; 1] = [Box::new(LocalKeySource { path: key.into() })];
    let signed =
        SignedRole::new(role, &KeyHolder::Root(root.clone()), &keys, &SystemRandom::new()).await;
    signed.map_err(|error| anyhow!("cannot sign with {}: {error}", key.display()))
}
