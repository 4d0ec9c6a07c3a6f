//! Reads served files, and remembers what it has worked out from each for as long as it is unchanged.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use foldhash::HashMap;
use saltern_core::CallError;
use saltern_core::digest::Algorithm;
use saltern_engine::roots::protocol::SMALL_BYTES;
use saltern_engine::roots::{OnDisk, Stamp};

use super::survey::mentioned_names;
use crate::support::lock;

const MAX_REMEMBERED: usize = 100_000;
/// A file this new could change again with no change to its stamp, on a coarse file system.
const SETTLING_SECONDS: u64 = 2;
const ATTEMPTS: usize = 3;

#[derive(Default)]
pub(super) struct Contents {
    sha256: Memory<String>,
    /// By the config's `hash_type`, if that is another.
    other_hashes: Memory<String>,
    mentions: Memory<Arc<[String]>>,
}

struct Memory<T>(Mutex<HashMap<Stamp, Arc<Mutex<Option<T>>>>>);

impl<T> Default for Memory<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Memory<T> {
    /// Minions that ask at once wait for one reading of the file.
    fn recall(
        &self,
        found: &OnDisk,
        work_out: impl Fn(&mut File) -> io::Result<T>,
    ) -> Result<(T, Stamp), CallError> {
        let slot = {
            let mut slots = lock(&self.0);
            if slots.len() >= MAX_REMEMBERED {
                slots.clear();
            }
            slots.entry(found.stamp).or_default().clone()
        };
        let mut slot = lock(&slot);
        if let Some(known) = &*slot {
            return Ok((known.clone(), found.stamp));
        }
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let is_settled = now.abs_diff(found.stamp.changed.0.unsigned_abs()) > SETTLING_SECONDS;
        let (result, stamp) = steadily(found, work_out)?;
        *slot = (is_settled && stamp == found.stamp).then(|| result.clone());
        Ok((result, stamp))
    }
}

impl Contents {
    /// With the stamp of the version that was hashed.
    pub fn hash(&self, found: &OnDisk, algorithm: Algorithm) -> Result<(String, Stamp), CallError> {
        let memory = if algorithm == Algorithm::Sha256 { &self.sha256 } else { &self.other_hashes };
        memory.recall(found, |file| algorithm.hex_of_stream(file))
    }

    pub fn mentions(&self, found: &OnDisk) -> Arc<[String]> {
        let read = |file: &mut File| {
            Ok(mentioned_names(&String::from_utf8_lossy(&up_to(file, SMALL_BYTES)?)).into())
        };
        self.mentions.recall(found, read).map(|(names, _)| names).unwrap_or_default()
    }
}

/// Up to `length` bytes from `offset` on, with the stamp of the version that they are from.
pub(super) fn piece(
    found: &OnDisk,
    offset: u64,
    length: u64,
) -> Result<(Vec<u8>, Stamp), CallError> {
    steadily(found, |file| {
        file.seek(SeekFrom::Start(offset))?;
        up_to(file, length)
    })
}

fn up_to(file: &mut File, length: u64) -> io::Result<Vec<u8>> {
    let left = file.metadata()?.len().saturating_sub(file.stream_position()?);
    let mut bytes = Vec::with_capacity(left.min(length) as usize);
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads the file again if it changed while it was read.
fn steadily<T>(
    found: &OnDisk,
    read: impl Fn(&mut File) -> io::Result<T>,
) -> Result<(T, Stamp), CallError> {
    let attempts = || {
        for _ in 0..ATTEMPTS {
            let mut file = File::open(&found.file)?;
            let before = Stamp::from(&file.metadata()?);
            let result = read(&mut file)?;
            if Stamp::from(&file.metadata()?) == before {
                return Ok((result, before));
            }
        }
        Err(io::Error::other("it keeps changing"))
    };
    attempts().map_err(|error| {
        CallError::failed(format!("the master cannot read salt://{}: {error}", found.path))
    })
}
