//! The files of one `salt-cp`, which its targets fetch as an environment of their own.
//!
//! So they travel like any source, and are in no job, event or broadcast.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use saltern_core::Config;
use saltern_core::disk::create_private;
use saltern_core::parting::Cleanup;
use saltern_engine::roots::protocol::OFFER_PREFIX;

use super::is_name;

const FILES: &str = "files";
/// An empty file for each minion that may read them.
const TARGETS: &str = "targets";

/// It is withdrawn when it is dropped or its process ends.
pub struct Offer {
    folder: PathBuf,
    _cleanup: Cleanup,
    /// The master's user and group, which must be able to read what root offers.
    owner: (u32, u32),
    count: usize,
    _lock: File,
}

fn all_offers(config: &Config) -> PathBuf {
    config.cache_dir().join("offers-v1")
}

fn is_open(offer: &Path) -> bool {
    File::open(offer).is_ok_and(|folder| folder.try_lock_shared().is_err())
}

/// Where the files of the offer `saltenv` are, if it is open to the minion `id`.
pub(super) fn folder_for(config: &Config, saltenv: &str, id: &str) -> Option<PathBuf> {
    let offer = all_offers(config).join(saltenv);
    let is_for_it = is_name(saltenv) && is_name(id) && offer.join(TARGETS).join(id).exists();
    (is_for_it && is_open(&offer)).then(|| offer.join(FILES))
}

impl Offer {
    pub fn open(config: &Config, minions: &[String]) -> Result<Self> {
        let offers = all_offers(config);
        Self::open_in(&offers, config.cache_dir(), minions)
            .with_context(|| format!("cannot put the files in {}", offers.display()))
    }

    fn open_in(offers: &Path, cache_dir: &Path, minions: &[String]) -> Result<Self> {
        let cache = cache_dir.metadata()?;
        let owner = (cache.uid(), cache.gid());
        // Another `salt-cp` must not take this offer for an abandoned one before it is locked.
        let turn = private_folder(offers, owner)?;
        turn.lock()?;
        for entry in offers.read_dir()? {
            let offer = entry?.path();
            if !is_open(&offer) {
                // Its own process may be removing it.
                drop(fs::remove_dir_all(offer));
            }
        }
        let folder =
            tempfile::Builder::new().prefix(OFFER_PREFIX).rand_bytes(16).tempdir_in(offers)?.keep();
        let doomed = folder.clone();
        let cleanup = Cleanup::new(move || _ = fs::remove_dir_all(doomed));
        let lock = private_folder(&folder, owner)?;
        lock.lock()?;
        private_folder(&folder.join(FILES), owner)?;
        private_folder(&folder.join(TARGETS), owner)?;
        for id in minions {
            ensure!(is_name(id), "{id:?} is not a minion's id");
            File::create_new(folder.join(TARGETS).join(id))?;
        }
        Ok(Self { folder, _cleanup: cleanup, owner, count: 0, _lock: lock })
    }

    /// Copies a file as it is now, and gives the URL of the copy.
    pub fn add(&mut self, source: &Path) -> Result<String> {
        self.count += 1;
        let copy = || -> io::Result<()> {
            let mut copy = File::create_new(self.folder.join(FILES).join(self.count.to_string()))?;
            hand_over(&copy, self.owner, 0o600)?;
            io::copy(&mut File::open(source)?, &mut copy).map(drop)
        };
        copy()
            .with_context(|| format!("cannot copy {} to the master's cache", source.display()))?;
        let saltenv = self.folder.file_name().unwrap_or_default().display();
        Ok(format!("salt://{}?saltenv={saltenv}", self.count))
    }
}

fn private_folder(path: &Path, owner: (u32, u32)) -> io::Result<File> {
    create_private(path)?;
    let flags = nix::libc::O_NOFOLLOW | nix::libc::O_DIRECTORY;
    let folder = File::options().read(true).custom_flags(flags).open(path)?;
    hand_over(&folder, owner, 0o700)?;
    Ok(folder)
}

fn hand_over(file: &File, (user, group): (u32, u32), mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))?;
    if nix::unistd::geteuid().is_root() { fchown(file, Some(user), Some(group)) } else { Ok(()) }
}
