//! Notices edits to a module's folder.

use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use walkdir::{DirEntry, WalkDir};

const INTERVAL: Duration = Duration::from_millis(200);
/// What a build writes at the top of the folder, besides hidden files.
const BUILT: [&str; 3] = ["dist", "target", "Cargo.lock"];
/// What tools write at any depth.
const LITTER: [&str; 2] = ["node_modules", "__pycache__"];

/// A folder's files as they were at one moment.
pub struct Snapshot {
    folder: PathBuf,
    files: Vec<(PathBuf, u64, Option<SystemTime>)>,
}

impl Snapshot {
    pub fn of(folder: &Path) -> Self {
        let is_source = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_built = entry.depth() == 1 && BUILT.contains(&&*name);
            entry.depth() == 0 || !(name.starts_with('.') || is_built || LITTER.contains(&&*name))
        };
        let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        let files = entries.filter_entry(is_source).flatten().filter_map(|entry| {
            let facts = entry.metadata().ok().filter(|facts| facts.is_file())?;
            Some((entry.into_path(), facts.len(), facts.modified().ok()))
        });
        Self { folder: folder.into(), files: files.collect() }
    }

    /// Returns once the folder has changed and come to rest, as an editor saves in several steps.
    pub fn wait_for_change(mut self) {
        let mut has_changed = false;
        loop {
            sleep(INTERVAL);
            let now = Self::of(&self.folder);
            match now.files == self.files {
                true if has_changed => return,
                true => {}
                false => (self, has_changed) = (now, true),
            }
        }
    }
}
