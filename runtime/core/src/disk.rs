//! Files that appear whole or not at all, private folders, and folders for scratch work.
//!
//! A draft or a scratch folder takes the first free name of a fixed series, and is locked while it
//! is in use. The next that wants the name thus finds and removes what a killed process left, so
//! litter cannot grow.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, AtFlags, OFlag, openat, renameat};
use nix::sys::stat::{Mode, fstatat};
use nix::unistd::{UnlinkatFlags, geteuid, linkat, unlinkat};

use crate::digest::Algorithm;
use crate::parting::{self, Cleanup};

const OPEN: OFlag = OFlag::O_CLOEXEC.union(OFlag::O_NOFOLLOW).union(OFlag::O_NONBLOCK);

const FIXED_NAMES: u64 = 64;
const STICKY: u32 = 0o1000;

fn random() -> u64 {
    RandomState::new().hash_one(())
}

/// It ends with random ones, so that another user cannot take them all beforehand.
fn names_for(purpose: &OsStr) -> impl Iterator<Item = String> {
    let turns = (0..FIXED_NAMES).chain(std::iter::repeat_with(random).take(4));
    turns.map(move |turn| name_for(purpose, turn))
}

fn no_free_name() -> io::Error {
    io::Error::other("every name for a temporary file is taken or locked")
}

fn name_for(purpose: &OsStr, turn: u64) -> String {
    let seed = [purpose.as_encoded_bytes(), &turn.to_le_bytes()].concat();
    format!(".saltern-{}", &Algorithm::Sha256.hex(&seed)[..16])
}

fn is_at(file: &File, folder: impl AsFd, name: &Path) -> bool {
    let named = fstatat(folder, name, AtFlags::AT_SYMLINK_NOFOLLOW).ok();
    named.zip(file.metadata().ok()).is_some_and(|(named, open)| named.st_ino == open.ino())
}

/// Locks what was just made. False if another process took it for abandoned first.
fn claim(made: &File, folder: impl AsFd, name: &Path) -> bool {
    // On a file system without locks, nothing is ever taken for abandoned.
    !matches!(made.try_lock(), Err(TryLockError::WouldBlock)) && is_at(made, folder, name)
}

/// What has this name, locked, unless it is in use.
fn abandoned(folder: impl AsFd, name: &Path) -> Option<File> {
    let found = File::from(openat(&folder, name, OPEN, Mode::empty()).ok()?);
    (found.try_lock().is_ok() && is_at(&found, folder, name)).then_some(found)
}

/// The folder that holds `path`, which may be a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `None` in place of the error that there is no such file.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Makes a folder, and those above it, with mode 0700. One that exists stays as it is.
pub fn create_private(folder: impl AsRef<Path>) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// As [`create_private`], but the folders above follow the umask, as other users may need them.
pub fn create_private_in_shared(folder: &Path) -> io::Result<()> {
    folder.parent().map_or(Ok(()), fs::create_dir_all)?;
    create_private(folder)
}

/// Puts a file of mode 0600 in the place of `path`, by [`Draft::replace`].
pub fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = Draft::of(path)?;
    draft.write_all(content)?;
    draft.replace()
}

/// Has a folder's names outlast a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    sync_folder_at(AT_FDCWD, folder)
}

fn sync_folder_at(base: impl AsFd, folder: &Path) -> io::Result<()> {
    let opened = openat(base, folder, OFlag::O_CLOEXEC | OFlag::O_DIRECTORY, Mode::empty());
    match opened.and_then(nix::unistd::fsync) {
        // A folder may be closed to reading, and some file systems cannot sync one.
        Err(Errno::EACCES | Errno::EINVAL) => Ok(()),
        synced => Ok(synced?),
    }
}

/// The next content of a file, under a hidden name beside it. Dropping it changes nothing.
pub struct Draft {
    // First, so that the name goes while the file is still locked.
    cleanup: Cleanup,
    file: File,
    folder: Arc<OwnedFd>,
    name: String,
    target: OsString,
}

impl Draft {
    /// It starts with mode 0600.
    pub fn of(path: &Path) -> io::Result<Self> {
        let flags = OFlag::O_CLOEXEC | OFlag::O_DIRECTORY | OFlag::O_PATH;
        let folder = openat(AT_FDCWD, folder_of(path), flags, Mode::empty())?;
        Self::in_folder(folder, path.file_name().ok_or(ErrorKind::IsADirectory)?, 0o600)
    }

    /// The umask and the folder's ACL apply to `mode`.
    pub fn in_folder(folder: OwnedFd, target: &OsStr, mode: u32) -> io::Result<Self> {
        let flags =
            OPEN.difference(OFlag::O_NONBLOCK) | OFlag::O_RDWR | OFlag::O_CREAT | OFlag::O_EXCL;
        let remove =
            |folder: &OwnedFd, name: &str| unlinkat(folder, name, UnlinkatFlags::NoRemoveDir);
        let _gate = parting::hold_off();
        for name in names_for(target) {
            let create = || openat(&folder, &*name, flags, Mode::from_bits_truncate(mode));
            let reclaim = || {
                abandoned(&folder, name.as_ref())
                    .is_some_and(|_lock| remove(&folder, &name).is_ok())
            };
            let made = match create() {
                Err(Errno::EEXIST) if reclaim() => create(),
                made => made,
            };
            match made.map(File::from) {
                Ok(file) if claim(&file, &folder, name.as_ref()) => {
                    let folder = Arc::new(folder);
                    let place = (folder.clone(), name.clone());
                    let cleanup = Cleanup::new(move || _ = remove(&place.0, &place.1));
                    return Ok(Self { cleanup, file, folder, name, target: target.into() });
                }
                Ok(_) | Err(Errno::EEXIST) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Err(no_free_name())
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Takes the file's place. After a power cut the file is whole, and it is this one.
    pub fn replace(&self) -> io::Result<()> {
        self.file.sync_all()?;
        self.replace_unsynced()?;
        self.sync_folder()
    }

    /// For a file that is checked before use, or that was synced as far as it needs to be.
    pub fn replace_unsynced(&self) -> io::Result<()> {
        let _gate = parting::hold_off();
        renameat(&self.folder, &*self.name, &self.folder, &*self.target)?;
        self.cleanup.call_off();
        // The file may have locks of its own.
        _ = self.file.unlock();
        Ok(())
    }

    /// As [`Self::replace`], but a file that exists stays, and the error is `AlreadyExists`.
    pub fn create(self) -> io::Result<()> {
        self.file.sync_all()?;
        self.create_unsynced()?;
        self.sync_folder()
    }

    pub fn create_unsynced(&self) -> io::Result<()> {
        let (folder, name, target) = (&self.folder, &*self.name, &*self.target);
        let gate = parting::hold_off();
        match rustix::fs::renameat_with(
            folder,
            name,
            folder,
            target,
            rustix::fs::RenameFlags::NOREPLACE,
        ) {
            Ok(()) => self.cleanup.call_off(),
            // NFS knows no such rename.
            Err(rustix::io::Errno::INVAL) => {
                linkat(folder, name, folder, target, AtFlags::empty())?;
            }
            Err(error) => return Err(error.into()),
        }
        drop(gate);
        Ok(())
    }

    pub fn sync_folder(&self) -> io::Result<()> {
        sync_folder_at(&self.folder, ".".as_ref())
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// An empty folder of mode 0700, which goes with all that is in it when this is dropped.
pub struct Scratch {
    _cleanup: Cleanup,
    _lock: File,
    path: PathBuf,
}

impl Scratch {
    /// In the system's folder for temporary files.
    pub fn new() -> io::Result<Self> {
        Self::in_folder(&std::env::temp_dir())
    }

    pub fn in_folder(parent: &Path) -> io::Result<Self> {
        let (parent, user) = (std::path::absolute(parent)?, geteuid().as_raw());
        let is_own = |folder: &File| folder.metadata().is_ok_and(|found| found.uid() == user);
        // Another user may take a name between its making and its opening here. Where anyone may
        // rename, the owner proves nothing, and on a network share it may not even be ours.
        let is_safe = |folder: &File| {
            is_own(folder) || parent.metadata().is_ok_and(|found| found.mode() & STICKY == 0)
        };
        let create = |path: &Path| DirBuilder::new().mode(0o700).create(path);
        let reclaim = |path: &Path| {
            abandoned(AT_FDCWD, path)
                .is_some_and(|it| is_own(&it) && fs::remove_dir_all(path).is_ok())
        };
        let (gate, purpose) = (parting::hold_off(), format!("scratch/{user}"));
        for outer in names_for(purpose.as_ref()).map(|name| parent.join(name)) {
            let made = match create(&outer) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists && reclaim(&outer) => {
                    create(&outer)
                }
                made => made,
            };
            match made.and_then(|()| Ok(File::from(openat(AT_FDCWD, &outer, OPEN, Mode::empty())?)))
            {
                Ok(lock) if is_safe(&lock) && claim(&lock, AT_FDCWD, &outer) => {
                    // A killed process's programs may still write to the path that it gave them.
                    let path = outer.join(format!("{:x}", random()));
                    let made = create(&path);
                    let cleanup = Cleanup::new(move || _ = fs::remove_dir_all(outer));
                    drop(gate);
                    let scratch = Self { _cleanup: cleanup, _lock: lock, path };
                    return made.map(|()| scratch);
                }
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                // Another process took it for abandoned.
                Err(error) if error.kind() == ErrorKind::NotFound && parent.is_dir() => {}
                Err(error) => return Err(error),
            }
        }
        Err(no_free_name())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(folder: &Path) -> usize {
        fs::read_dir(folder).unwrap().count()
    }

    #[test]
    fn a_draft_removes_an_abandoned_one_and_spares_one_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("motd");
        fs::write(folder.path().join(name_for("motd".as_ref(), 0)), "half").unwrap();
        let [mut first, mut second] = [(); 2].map(|()| Draft::of(&path).unwrap());
        assert_eq!(count(folder.path()), 2);
        first.write_all(b"first").unwrap();
        second.write_all(b"second").unwrap();
        first.replace().unwrap();
        // The first one's name is another's by the time that it is dropped.
        let third = Draft::of(&path).unwrap();
        drop(first);
        assert_eq!(second.create().unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert_eq!(fs::read(&path).unwrap(), b"first");
        third.replace().unwrap();
        assert_eq!(count(folder.path()), 1);
    }

    #[test]
    fn a_link_in_a_drafts_place_is_not_followed() {
        let folder = tempfile::tempdir().unwrap();
        let [path, other] = ["motd", "other"].map(|name| folder.path().join(name));
        fs::write(&other, "kept").unwrap();
        let link = folder.path().join(name_for("motd".as_ref(), 0));
        std::os::unix::fs::symlink(&other, link).unwrap();
        Draft::of(&path).unwrap().replace().unwrap();
        assert_eq!(fs::read(&other).unwrap(), b"kept");
    }

    #[test]
    fn a_file_is_written_though_all_fixed_names_are_taken() {
        let folder = tempfile::tempdir().unwrap();
        for turn in 0..FIXED_NAMES {
            fs::create_dir(folder.path().join(name_for("motd".as_ref(), turn))).unwrap();
        }
        let path = folder.path().join("motd");
        write_private(&path, b"whole").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"whole");
    }

    #[test]
    fn a_scratch_folder_reclaims_an_abandoned_one_under_a_new_path_and_goes() {
        let parent = tempfile::tempdir().unwrap();
        let old = Scratch::in_folder(parent.path()).unwrap().path().to_owned();
        fs::create_dir_all(old.join("abandoned")).unwrap();
        let both = [(); 2].map(|()| Scratch::in_folder(parent.path()).unwrap());
        assert!(!old.exists());
        assert_eq!((count(both[0].path()), count(parent.path())), (0, 2));
        drop(both);
        assert_eq!(count(parent.path()), 0);
    }
}
