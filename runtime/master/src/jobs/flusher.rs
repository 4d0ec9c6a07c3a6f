//! The thread that syncs the job store before a return is acknowledged, which lets a minion forget
//! it. Commits do not wait for the disk, so neither does a job that goes out or a command that waits.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use crossbeam_channel::Sender;
use saltern_core::disk;

type Then = Box<dyn FnOnce(Result<()>) + Send>;

pub struct Flusher(Sender<Then>);

impl Flusher {
    /// A commit is safe once SQLite's write-ahead log is, since a checkpoint syncs for itself.
    pub fn start(store: &Path) -> Result<Self> {
        disk::sync_folder(disk::folder_of(store))?;
        let mut log = store.canonicalize()?.into_os_string();
        log.push("-wal");
        let (log, (queue, waiting)) = (PathBuf::from(log), crossbeam_channel::unbounded::<Then>());
        crate::support::thread("job store sync").spawn(move || {
            while let Ok(first) = waiting.recv() {
                let group = Vec::from_iter([first].into_iter().chain(waiting.try_iter()));
                // SQLite has no lock on this file that closing it could drop.
                let synced = File::open(&log).and_then(|log| log.sync_data());
                let outcome = || {
                    synced.as_ref().map_err(|error| anyhow!("cannot sync the job store: {error}"))
                };
                if let Err(error) = outcome() {
                    tracing::error!("{error}");
                }
                group.into_iter().for_each(|then| then(outcome().copied()));
            }
        })?;
        Ok(Self(queue))
    }

    /// Calls `then` once all that has been committed would outlast a power cut.
    pub fn after_sync(&self, then: impl FnOnce(Result<()>) + Send + 'static) {
        _ = self.0.send(Box::new(then));
    }
}
