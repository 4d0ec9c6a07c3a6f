//! What salt-cloud remembers of each machine that it has asked for. It holds no secret.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use saltern_core::Config;
use saltern_core::digest::Algorithm;
use saltern_core::disk::{create_private, if_present, write_private};
use saltern_value::Value;
use saltern_wire::keys::{KeyFolder, Pem, io_failed, is_safe_id};
use serde::{Deserialize, Serialize};

use crate::driver::Site;

const FORMAT: i64 = 1;
const RECORD: &str = ".json";
const HOST_KEY: &str = ".hosts";

/// Beside the minions' keys, since it says whose they are, and a cache may be emptied.
pub(crate) struct Ledger {
    keys: KeyFolder,
    folder: PathBuf,
    locks: PathBuf,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    format: i64,
    pub site: Site,
    /// Makes a repeated request the same request.
    pub token: String,
    /// As its driver described it. Null until the driver has answered.
    pub node: Value,
    /// The id under which its key is accepted. None if that is another machine's.
    pub minion_id: Option<String>,
    /// Every public key that was made for it: an install that failed may have left any of them.
    pub keys: Vec<String>,
    /// The shell script that takes its minion away, for a host that goes on running.
    pub removal: Option<String>,
    pub is_finished: bool,
}

impl Record {
    pub fn new(site: Site) -> Self {
        Self {
            format: FORMAT,
            site,
            token: saltern_wire::crypto::nonce(),
            node: Value::Null,
            minion_id: None,
            keys: Vec::new(),
            removal: None,
            is_finished: false,
        }
    }

    /// Whether a listed machine of its name is this one, and not another that has taken the name.
    pub fn is_of(&self, site: &Site, node: &Value) -> bool {
        match &self.node {
            Value::Null => self.site == *site,
            known => self.site.driver == site.driver && known["id"] == node["id"],
        }
    }

    pub fn owns(&self, key: &Pem) -> bool {
        self.keys.iter().any(|own| own == key.as_str())
    }
}

impl Ledger {
    pub fn new(config: &Config) -> Self {
        let keys = KeyFolder::new(config);
        Self { folder: keys.root().join("cloud"), locks: config.cache_dir().join("cloud"), keys }
    }

    /// A provider may list a name that no file could have, and so has no record.
    fn file(&self, name: &str, ending: &str) -> Option<PathBuf> {
        let file = format!("{name}{ending}");
        is_safe_id(&file).then(|| self.folder.join(file))
    }

    /// Where the machine's SSH host key is kept from the first contact on.
    pub fn known_hosts(&self, name: &str) -> Option<PathBuf> {
        self.file(name, HOST_KEY)
    }

    pub fn read(&self, name: &str) -> Result<Option<Record>> {
        let Some(path) = self.file(name, RECORD) else { return Ok(None) };
        let read = || {
            let Some(text) = if_present(fs::read_to_string(&path))? else { return Ok(None) };
            let found = &serde_json::from_str::<Value>(&text)?["format"];
            ensure!(
                found.as_int() == Some(FORMAT),
                "it has format {found}, and this Saltern reads format {FORMAT}\nhint: upgrade Saltern"
            );
            Ok(Some(serde_json::from_str(&text)?))
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// By name.
    pub fn all(&self) -> Result<Vec<(String, Record)>> {
        let entries = if_present(fs::read_dir(&self.folder));
        let entries = entries.map_err(|error| io_failed("list", &self.folder, error))?;
        let mut records = Vec::new();
        for entry in entries.into_iter().flatten() {
            if let Some(name) = entry?.file_name().to_string_lossy().strip_suffix(RECORD) {
                records.extend(self.read(name)?.map(|record| (name.to_owned(), record)));
            }
        }
        records.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(records)
    }

    /// It is on the disk when this returns.
    pub fn write(&self, name: &str, record: &Record) -> Result<()> {
        let path =
            self.file(name, RECORD).with_context(|| format!("{name:?} is no file's name"))?;
        let write = || {
            self.keys.create()?;
            create_private(&self.folder)?;
            anyhow::Ok(write_private(&path, &serde_json::to_vec_pretty(record)?)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn forget(&self, name: &str) -> Result<()> {
        self.forget_host_key(name)?;
        remove(self.file(name, RECORD))
    }

    pub fn forget_host_key(&self, name: &str) -> Result<()> {
        remove(self.known_hosts(name))
    }

    /// Keeps other processes from a machine until the result is dropped. `seen` is its record as
    /// it was when the work was planned.
    pub fn claim(&self, name: &str, seen: Option<&Record>) -> Result<File> {
        let lock = self.lock_file(name)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another salt-cloud is at work on {name}"),
            locked => locked?,
        }
        ensure!(self.read(name)?.as_ref() == seen, "another salt-cloud has been at work on {name}");
        Ok(lock)
    }

    /// Waits for any other install at an address: two names may stand for one host.
    pub fn take_turn(&self, address: &str, port: u16) -> Result<File> {
        let lock = self.lock_file(&format!("{address}/{port}"))?;
        lock.lock()?;
        Ok(lock)
    }

    fn lock_file(&self, subject: &str) -> Result<File> {
        let path = self.locks.join(Algorithm::Sha256.hex(subject.as_bytes()));
        let made = create_private(&self.locks);
        let file = made.and_then(|()| File::create(&path));
        file.with_context(|| format!("cannot write {}", path.display()))
    }
}

fn remove(path: Option<PathBuf>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    let removed = if_present(fs::remove_file(&path));
    removed.map(drop).with_context(|| format!("cannot remove {}", path.display()))
}
