//! Copies of a master's files, named by their hashes.
//!
//! An entry appears whole and never changes, so jobs and processes share the folder with no lock.
//! Its time of modification says when it was last used, to within a day.

use std::fs::{self, File, Permissions};
use std::io::{self, Seek, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use saltern_core::digest::Algorithm;
use saltern_core::disk::{Draft, Scratch, create_private, if_present};

use crate::roots::protocol::{Facts, Key, SMALL_BYTES};

/// Below `cachedir`.
pub(crate) const CACHE_FOLDER: &str = "sources";
const FORMAT: &str = "v1";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const KEPT_DAYS: u32 = 30;
/// The most that is kept of small entries unused for two days. Each edit of a file leaves one.
const IDLE_BYTES: u64 = 32 << 20;
/// An empty file as old as the last sweep.
const SWEPT: &str = "swept";

pub(super) struct Cache {
    folder: PathBuf,
    /// For a cache that ends with its job.
    _temporary: Option<Scratch>,
}

#[derive(Clone)]
pub(in crate::roots) struct LocalCopy {
    pub file: PathBuf,
    pub hash: String,
}

/// The algorithm that gives such a hash. Only with one is `hash` safe as a file's name.
pub(super) fn algorithm_of(hash: &str) -> Option<Algorithm> {
    hash.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some(match hash.len() {
        32 => Algorithm::Md5,
        40 => Algorithm::Sha1,
        56 => Algorithm::Sha224,
        64 => Algorithm::Sha256,
        96 => Algorithm::Sha384,
        128 => Algorithm::Sha512,
        _ => return None,
    })
}

fn has_hash(mut file: &File, hash: &str) -> io::Result<bool> {
    let algorithm = algorithm_of(hash).ok_or(io::ErrorKind::InvalidData)?;
    file.rewind()?;
    Ok(algorithm.hex_of_stream(&mut file)? == hash)
}

fn age(facts: &fs::Metadata) -> Duration {
    facts.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

impl Cache {
    pub fn new(cache_dir: &Path) -> Self {
        Self { folder: cache_dir.join(CACHE_FOLDER).join(FORMAT), _temporary: None }
    }

    /// A cache whose content goes when it is dropped.
    pub fn temporary(&self) -> io::Result<Self> {
        create_private(&self.folder)?;
        let temporary = Scratch::in_folder(&self.folder)?;
        Ok(Self { folder: temporary.path().into(), _temporary: Some(temporary) })
    }

    pub fn is_new(&self) -> bool {
        !self.folder.join(SWEPT).exists()
    }

    pub fn has(&self, facts: &Facts) -> bool {
        self.folder.join(&facts.hash).exists()
    }

    /// An intact copy with the right mode, if the content is here.
    pub fn find(&self, facts: &Facts) -> io::Result<Option<LocalCopy>> {
        let mode = facts.mode & 0o7777;
        let mut file = self.folder.join(&facts.hash);
        let Some((mut content, first_mode)) = open_intact(&file, facts)? else { return Ok(None) };
        if first_mode != mode {
            file.set_extension(format!("{mode:o}"));
            if open_intact(&file, facts)?.is_none() {
                let draft = Draft::of(&file)?;
                content.rewind()?;
                io::copy(&mut content, &mut draft.file())?;
                finish(draft, &file, mode)?;
            }
        }
        Ok(Some(LocalCopy { file, hash: facts.hash.clone() }))
    }

    pub fn draft(&self, facts: &Facts) -> io::Result<Draft> {
        let path = self.folder.join(&facts.hash);
        Draft::of(&path).or_else(|_| create_private(&self.folder).and_then(|()| Draft::of(&path)))
    }

    /// Keeps a draft, unless it is not what `facts` describe.
    pub fn keep(&self, draft: Draft, facts: &Facts) -> io::Result<bool> {
        let is_right = has_hash(draft.file(), &facts.hash)?;
        if is_right {
            finish(draft, &self.folder.join(&facts.hash), facts.mode & 0o7777)?;
        }
        Ok(is_right)
    }

    pub fn store(&self, content: &[u8], facts: &Facts) -> io::Result<bool> {
        let mut draft = self.draft(facts)?;
        draft.write_all(content)?;
        self.keep(draft, facts)
    }

    /// Makes way for a large file. A job may be using its last version, so that goes with the next
    /// one or at the next sweep, unless it is used again.
    pub fn supersede(&self, (saltenv, path): &Key, facts: &Facts) -> io::Result<()> {
        self.sweep_if_due()?;
        let name = Algorithm::Sha256.hex(format!("{saltenv}\0{path}").as_bytes());
        let [latest, previous] =
            ["latest", "previous"].map(|ending| self.folder.join(&name).with_extension(ending));
        // Another job may be doing the same, and either outcome will do.
        if previous.metadata().is_ok_and(|old| age(&old) > DAY * KEPT_DAYS) {
            drop(previous.read_link().and_then(|old| fs::remove_file(self.folder.join(old))));
        }
        if let Ok(old) = File::open(&latest) {
            old.set_modified(SystemTime::UNIX_EPOCH)?;
            drop(fs::rename(&latest, &previous));
        }
        drop(fs::remove_file(&latest));
        drop(std::os::unix::fs::symlink(&facts.hash, &latest));
        Ok(())
    }

    pub fn sweep_if_due(&self) -> io::Result<()> {
        match self.folder.join(SWEPT).metadata() {
            Ok(swept) if age(&swept) < DAY => Ok(()),
            _ => self.sweep(),
        }
    }

    /// Removes what has not been used for long, and the drafts of jobs that were killed.
    fn sweep(&self) -> io::Result<()> {
        create_private(&self.folder)?;
        fs::write(self.folder.join(SWEPT), "")?;
        let mut idle = Vec::new();
        for entry in self.folder.read_dir()?.flatten() {
            let path = entry.path();
            let Ok(facts) = path.metadata().or_else(|_| entry.metadata()) else { continue };
            let is_draft = entry.file_name().as_encoded_bytes().starts_with(b".");
            if age(&facts) > DAY * if is_draft { 1 } else { KEPT_DAYS } {
                // Another sweep may have been first.
                drop(if facts.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) });
            } else if facts.is_file() && facts.len() <= SMALL_BYTES && age(&facts) > DAY * 2 {
                idle.push((age(&facts), facts.len(), path));
            }
        }
        idle.sort_unstable();
        let mut total = 0;
        for (_, size, path) in idle {
            total += size;
            if total > IDLE_BYTES {
                drop(fs::remove_file(path));
            }
        }
        Ok(())
    }
}

/// An entry and its mode. A crash can spoil a small one, which is not synced, so that is hashed.
fn open_intact(path: &Path, facts: &Facts) -> io::Result<Option<(File, u32)>> {
    let Some(file) = if_present(File::open(path))? else { return Ok(None) };
    let found = file.metadata()?;
    let is_intact = (found.len() > SMALL_BYTES && facts.size == Some(found.len()))
        || has_hash(&file, &facts.hash)?;
    if is_intact && age(&found) > DAY {
        file.set_modified(SystemTime::now())?;
    }
    Ok(is_intact.then_some((file, found.mode() & 0o7777)))
}

fn finish(draft: Draft, path: &Path, mode: u32) -> io::Result<()> {
    draft.file().set_permissions(Permissions::from_mode(mode))?;
    if draft.file().metadata()?.len() > SMALL_BYTES {
        draft.file().sync_data()?;
    }
    // A job may be about to use an intact entry for its mode, so only a spoiled one is replaced.
    match draft.create_unsynced() {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            let hash = path.file_stem().unwrap_or_default().to_string_lossy();
            if !has_hash(&File::open(path)?, &hash)? {
                draft.replace_unsynced()?;
            }
        }
        created => created?,
    }
    Ok(())
}

impl LocalCopy {
    /// The same file under `name`, in a folder beside it.
    pub fn named(&self, name: &str) -> io::Result<PathBuf> {
        let folder = self.file.with_extension("named");
        create_private(&folder)?;
        let named = folder.join(name);
        let inode = |path: &Path| path.metadata().map(|facts| facts.ino());
        if inode(&named).ok() != Some(inode(&self.file)?) {
            let link = |draft: &Path| fs::hard_link(&self.file, draft);
            tempfile::Builder::new().make_in(&folder, link)?.persist(&named)?;
        }
        Ok(named)
    }
}
