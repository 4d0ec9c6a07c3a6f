//! Keeps the code cache from growing for ever. An entry's modification time is that of its last use.
//!
//! Removing an entry is always safe: a process that has mapped it keeps it, and the next compiles it again.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Enough for a module that differs between a few environments, and for a rollback.
const KEPT_VERSIONS: usize = 4;
const KEPT_NOTES: usize = 1024;
const KEPT_UNUSED: Duration = Duration::from_secs(90 * 86400);
/// Jobs that follow each other closely write nothing to the disk.
const USE_RESOLUTION: Duration = Duration::from_secs(60);

pub(super) fn mark_used(entry: &File) -> io::Result<()> {
    match entry.metadata()?.modified()?.elapsed() {
        Ok(unused) if unused < USE_RESOLUTION => Ok(()),
        _ => entry.set_modified(SystemTime::now()),
    }
}

/// Spares `newest`, even if the clock has been set back.
pub(super) fn prune(folder: &Path, newest: &str) -> io::Result<()> {
    let entries = fs::read_dir(folder)?.flatten().filter_map(|entry| {
        Some((entry.file_name().into_string().ok()?, entry.metadata().ok()?.modified().ok()?))
    });
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(|(name, used)| (name != newest, Reverse(*used)));
    let mut counts = HashMap::<_, usize>::new();
    for (name, used) in &entries {
        let (series, most) = match name.split_once('-') {
            Some((module, _)) => (module, KEPT_VERSIONS),
            None if name.ends_with(".note") => (".note", KEPT_NOTES),
            // Such as a file that is being written.
            None => (name.as_str(), 1),
        };
        let count = counts.entry(series).or_default();
        *count += 1;
        if *count > most || used.elapsed().is_ok_and(|unused| unused > KEPT_UNUSED) {
            // Another process may be removing the same.
            let _ = fs::remove_file(folder.join(name));
        }
    }
    Ok(())
}
