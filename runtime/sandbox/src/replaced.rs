//! The files that modules have lately replaced, so that a beacon can tell their work from an edit
//! that follows it at once. A file's times are too coarse for that.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use saltern_core::lock;

const MAX_FILES: usize = 10_000;

/// The inode, size, time of writing, mode, owner and group.
type Version = (u64, u64, Option<SystemTime>, [u32; 3]);

static IS_KEPT: AtomicBool = AtomicBool::new(false);
/// By real path, each with when it was replaced.
static FILES: Mutex<BTreeMap<PathBuf, (SystemTime, Version)>> = Mutex::new(BTreeMap::new());

fn version(file: &Metadata) -> Version {
    (file.ino(), file.size(), file.modified().ok(), [file.mode(), file.uid(), file.gid()])
}

/// Until this is called, nothing is recorded.
pub fn keep_record() {
    IS_KEPT.store(true, Ordering::Relaxed);
}

/// `file` is complete, and about to get this path.
pub(crate) fn note(path: &Path, file: &File) {
    if IS_KEPT.load(Ordering::Relaxed)
        && let Ok(found) = file.metadata()
    {
        let mut files = lock(&FILES);
        if files.len() >= MAX_FILES {
            files.clear();
        }
        files.insert(path.into(), (SystemTime::now(), version(&found)));
    }
}

/// A module is about to change this path, or what is below it, in some other way.
pub(crate) fn forget(path: &Path) {
    let mut files = lock(&FILES);
    let below = files.range(path.to_owned()..).map(|(known, _)| known);
    for known in Vec::from_iter(below.take_while(|known| known.starts_with(path)).cloned()) {
        files.remove(&known);
    }
}

/// A program is about to run, and may change any file.
pub(crate) fn forget_all() {
    lock(&FILES).clear();
}

/// Whether a module replaced the file after `since`, and someone else has certainly changed it since.
pub fn is_changed_by_another(path: &Path, since: SystemTime) -> bool {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    let known = lock(&FILES).get(&real).copied().filter(|(when, _)| *when >= since);
    known.is_some_and(|(_, left)| real.metadata().ok().map(|found| version(&found)) != Some(left))
}
