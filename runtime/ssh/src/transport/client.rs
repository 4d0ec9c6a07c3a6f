//! What all hosts share: a private folder, and the limits on sessions.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit};
use nix::unistd::geteuid;
use saltern_core::disk::{Draft, create_private_in_shared};
use saltern_core::{Config, lock};
use saltern_value::Value;

use super::Host;
use super::gate::Gate;
use super::options::login_files_stamp;
use crate::program::Programs;
use crate::{Error, Settings};

/// A socket's path has 107 bytes, and OpenSSH adds 17 to the 25 of ours while it binds one.
const LONGEST_FOLDER: usize = 64;
const DEFAULT_PERSIST_SECONDS: u64 = 60;
/// By default sshd starts to drop connections once ten have yet to log in.
const LOGINS_PER_ADDRESS: usize = 8;
const LOGIN_LEASE: Duration = Duration::from_secs(5);

pub struct Client {
    preferred_folder: PathBuf,
    folder: OnceLock<Result<Folder, Error>>,
    /// How long an idle connection stays open, even after this process has ended. `None` if the
    /// config is at fault.
    pub(super) persist_seconds: Option<u64>,
    pub(super) sessions: Arc<Gate>,
    logins: Mutex<HashMap<(String, u16), Arc<Gate>>>,
    pub(crate) programs: Programs,
}

pub(crate) struct Folder {
    pub path: PathBuf,
    /// Goes into each socket's name, which would otherwise tell of the password.
    pub salt: String,
}

impl Client {
    /// Touches no file.
    pub fn new(config: &Config) -> Arc<Self> {
        Self::persisting(config, DEFAULT_PERSIST_SECONDS)
    }

    /// With another default for `ssh_control_persist`.
    pub fn persisting(config: &Config, seconds: u64) -> Arc<Self> {
        let persist_seconds = match config.get("ssh_control_persist") {
            Value::Null => Some(seconds),
            Value::Bool(false) => Some(0),
            given => given.to_string().parse().ok(),
        };
        // A session has two descriptors, and the rest of the process needs some.
        let descriptors = getrlimit(Resource::RLIMIT_NOFILE).map_or(1024, |(soft, _)| soft);
        Arc::new(Self {
            preferred_folder: config.cache_dir().join("ssh-v1"),
            folder: OnceLock::new(),
            persist_seconds,
            sessions: Gate::new((descriptors / 4).clamp(8, 1024) as usize, Duration::MAX),
            logins: Mutex::default(),
            programs: Programs::new(config.config_dir()),
        })
    }

    /// Hosts share a connection only if they have one name and log in the same way.
    pub fn host(self: &Arc<Self>, name: &str, settings: Settings) -> Result<Host, Error> {
        settings.check()?;
        self.persist_seconds.ok_or(Error::local("`ssh_control_persist` must be whole seconds"))?;
        let login_files = login_files_stamp(&settings);
        Ok(Host { client: self.clone(), name: name.into(), settings, login_files })
    }

    /// How many sessions may be open at once.
    pub(crate) fn room(&self) -> usize {
        self.sessions.room
    }

    pub(super) fn logins(&self, settings: &Settings) -> Arc<Gate> {
        let mut gates = lock(&self.logins);
        let gate = gates.entry((settings.address().into(), settings.port));
        gate.or_insert_with(|| Gate::new(LOGINS_PER_ADDRESS, LOGIN_LEASE)).clone()
    }

    pub(crate) fn folder(&self) -> Result<&Folder, Error> {
        let folder = self.folder.get_or_init(|| {
            let shared = PathBuf::from(format!("/tmp/saltern-ssh-v1-{}", geteuid()));
            // Anyone can take that name first.
            let own = || Folder::open(&PathBuf::from(format!("/tmp/saltern-ssh-{}", token())));
            (Folder::open(&self.preferred_folder))
                .or_else(|_| Folder::open(&shared))
                .or_else(|_| own())
                .map_err(|error| Error::local(format!("cannot make a folder in /tmp: {error}")))
        });
        let folder = folder.as_ref().map_err(Clone::clone)?;
        // A cleaner may have removed it since a daemon started.
        make_private(&folder.path).map_err(|error| {
            Error::local(format!("cannot use {}: {error}", folder.path.display()))
        })?;
        Ok(folder)
    }
}

impl Folder {
    fn open(path: &Path) -> io::Result<Self> {
        if path.as_os_str().len() > LONGEST_FOLDER {
            return Err(io::ErrorKind::InvalidFilename.into());
        }
        make_private(path)?;
        let file = path.join("salt");
        if !file.exists() {
            let mut draft = Draft::of(&file)?;
            draft.write_all((token() + &token()).as_bytes())?;
            // Another process may be first.
            _ = draft.create_unsynced();
        }
        Ok(Self { path: path.into(), salt: fs::read_to_string(file)? })
    }
}

fn make_private(path: &Path) -> io::Result<()> {
    let found = fs::symlink_metadata(path).or_else(|_| {
        create_private_in_shared(path)?;
        fs::symlink_metadata(path)
    })?;
    if found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & 0o077 == 0 {
        return Ok(());
    }
    Err(io::Error::other("it is not private to this user"))
}

/// Sixteen random hexadecimal digits.
pub fn token() -> String {
    let mut bytes = [0; 8];
    getrandom::fill(&mut bytes).expect("the kernel has randomness");
    hex::encode(bytes)
}
