//! A publisher's keys, and the root that names them.
//!
//! The folder holds `format`, an Ed25519 key in PKCS #8 for each role, and each version of the
//! root. Each role has its own key, so the root's can be kept offline.

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::Ed25519KeyPair;
use jiff::{SignedDuration, Timestamp};
use tough::editor::signed::SignedRole;
use tough::key_source::{KeySource, LocalKeySource};
use tough::schema::{KeyHolder, Role, RoleKeys, RoleType, Root, Signed};
use tough::sign::Sign;

use super::FIRST_ROOT;
use crate::disk;

pub const SPEC_VERSION: &str = "1.0.0";
const ROLES: [RoleType; 4] =
    [RoleType::Root, RoleType::Targets, RoleType::Snapshot, RoleType::Timestamp];
const FORMAT_FILE: &str = "format";
const YEAR: SignedDuration = SignedDuration::from_hours(365 * 24);
const ROOT_YEARS: i32 = 10;

pub struct Keys {
    pub folder: PathBuf,
    /// Each version of the root as it was signed, from the first.
    pub roots: Vec<Vec<u8>>,
    pub root: Root,
}

impl Keys {
    /// Makes keys and a root in a new folder inside `parent`, and moves it to where `place` says
    /// for that root, so that no one finds half of them.
    pub async fn create(parent: &Path, place: impl FnOnce(&[u8]) -> PathBuf) -> Result<Self> {
        disk::create_folder(parent)?;
        let staging = tempfile::Builder::new()
            .permissions(std::fs::Permissions::from_mode(0o700))
            .tempdir_in(parent)
            .with_context(|| format!("cannot make keys in {}", parent.display()))?;
        let root = Root {
            spec_version: SPEC_VERSION.into(),
            consistent_snapshot: false,
            version: NonZeroU64::MIN,
            expires: Timestamp::now() + YEAR * ROOT_YEARS,
            keys: HashMap::new(),
            roles: HashMap::new(),
            _extra: HashMap::new(),
        };
        let mut keys = Self { folder: staging.path().into(), roots: Vec::new(), root };
        for role in ROLES {
            let pair = Ed25519KeyPair::generate()?;
            disk::replace(&keys.path(role), pair.to_pkcs8v1()?.as_ref(), disk::PRIVATE)?;
            let key = pair.tuf_key();
            let keyids = vec![key.key_id()?];
            keys.root.keys.insert(key.key_id()?, key);
            keys.root.roles.insert(
                role,
                RoleKeys { keyids, threshold: NonZeroU64::MIN, _extra: HashMap::new() },
            );
        }
        disk::replace(
            &keys.folder.join(FORMAT_FILE),
            format!("{}\n", disk::FORMAT).as_bytes(),
            disk::PRIVATE,
        )?;
        keys.sign_root().await?;
        keys.folder = place(&keys.roots[0]);
        (std::fs::rename(staging.path(), &keys.folder).and_then(|()| disk::sync(parent)))
            .with_context(|| format!("cannot make keys in {}", keys.folder.display()))?;
        Ok(keys)
    }

    pub fn open(folder: &Path) -> Result<Option<Self>> {
        let Some(format) = disk::read_if_present(&folder.join(FORMAT_FILE))? else {
            return Ok(None);
        };
        let damaged = || format!("the keys in {} are damaged", folder.display());
        let format = String::from_utf8_lossy(&format).trim().parse().with_context(damaged)?;
        disk::check_format(format, folder.display())?;
        let mut roots = vec![disk::read(&folder.join(FIRST_ROOT))?];
        while let Some(next) = disk::read_if_present(&folder.join(root_name(roots.len() + 1)))? {
            roots.push(next);
        }
        let latest: Signed<Root> =
            serde_json::from_slice(&roots[roots.len() - 1]).with_context(damaged)?;
        Ok(Some(Self { folder: folder.into(), roots, root: latest.signed }))
    }

    /// Signs a new root if this one would not outlast `expires` by a year. Says whether it is due
    /// and could not be done, because the root's key is elsewhere.
    pub async fn renew_root(&mut self, expires: Timestamp) -> Result<bool> {
        let is_due = self.root.expires < expires + YEAR;
        if !is_due || !self.path(RoleType::Root).exists() {
            return Ok(is_due);
        }
        self.root.version = self.root.version.saturating_add(1);
        self.root.expires = expires + YEAR * ROOT_YEARS;
        self.sign_root().await.map(|()| false)
    }

    async fn sign_root(&mut self) -> Result<()> {
        let signed = self.sign(self.root.clone()).await?;
        self.root
            .verify_role(signed.signed())
            .context("the root's key is not the one that the root names")?;
        self.roots.push(signed.buffer().clone());
        disk::replace(
            &self.folder.join(root_name(self.roots.len())),
            signed.buffer(),
            disk::PRIVATE,
        )
    }

    pub async fn sign<T: Role + serde::Serialize>(&self, role: T) -> Result<SignedRole<T>> {
        let path = self.path(T::TYPE);
        let metadata =
            path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            metadata.permissions().mode() & 0o007 == 0,
            "the key {0} is open to every user\nhint: chmod 600 {0}",
            path.display()
        );
        let keys: [Box<dyn KeySource>; 1] = [Box::new(LocalKeySource { path: path.clone() })];
        let signed =
            SignedRole::new(role, &KeyHolder::Root(self.root.clone()), &keys, &SystemRandom::new())
                .await;
        signed.map_err(|error| anyhow::anyhow!("cannot sign with {}: {error}", path.display()))
    }

    fn path(&self, role: RoleType) -> PathBuf {
        self.folder.join(format!("{role}.pk8"))
    }
}

pub fn root_name(version: usize) -> String {
    format!("{version}.root.json")
}
