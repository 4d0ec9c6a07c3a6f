//! Archives by their SHA-256. Whatever is read is hashed again, so the folder needs no trust.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use saltern_core::disk::Draft;

use crate::{Spm, archive, disk};

/// Of archives that are not installed. It is roomy, as a machine with no network has no others.
const MAX_SPARE_BYTES: u64 = 1 << 30;

pub struct Cache {
    folder: PathBuf,
}

impl Spm<'_> {
    pub(crate) fn cache(&self) -> Cache {
        let folder = self.config.path("spm_cache_dir");
        let folder = folder.unwrap_or_else(|| self.config.under_root("/var/cache/salt/spm"));
        Cache { folder: folder.join("sha256") }
    }
}

pub fn file_name(sha256: &str) -> String {
    format!("{sha256}.spm")
}

impl Cache {
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.into() }
    }

    /// The archive that has this hash. A damaged copy counts as none.
    pub fn get(&self, sha256: &str) -> Option<Vec<u8>> {
        hex::decode(sha256).ok()?;
        archive::load(&self.path(sha256)).ok().filter(|bytes| disk::sha256(bytes) == sha256)
    }

    /// Keeps an archive, and returns its hash. It is not synced: a crash costs only a download.
    pub fn put(&self, bytes: &[u8]) -> Result<String> {
        let sha256 = disk::sha256(bytes);
        let path = self.path(&sha256);
        disk::create_folder(&self.folder)?;
        let write = || {
            let mut draft = Draft::of(&path)?;
            draft.write_all(bytes)?;
            draft.replace_unsynced()
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(sha256)
    }

    /// Deletes the earliest archives that pass the limit, but none that has one of these hashes.
    pub fn trim<'a>(&self, installed: impl Iterator<Item = &'a str>) -> Result<()> {
        let installed: HashSet<_> = installed.map(|sha256| self.path(sha256)).collect();
        let spare = disk::list(&self.folder)?.into_iter().filter(|path| !installed.contains(path));
        let mut spare: Vec<_> = spare.filter_map(|it| Some((it.metadata().ok()?, it))).collect();
        spare.sort_by_key(|(metadata, _)| Reverse(metadata.modified().ok()));
        let mut total = 0;
        for (metadata, path) in spare.iter().filter(|(metadata, _)| metadata.is_file()) {
            total += metadata.len();
            if total > MAX_SPARE_BYTES {
                disk::delete(path)?;
            }
        }
        Ok(())
    }

    fn path(&self, sha256: &str) -> PathBuf {
        self.folder.join(file_name(sha256))
    }
}
