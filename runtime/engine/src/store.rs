//! Writes the few small files that the engine keeps: the grains file and the mine.

use std::fmt::Display;
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use saltern_core::CallError;
use saltern_core::disk::{Draft, folder_of};
use saltern_value::{Map, map, wire};

/// Keeps other writers out, in any process, until the result is dropped.
pub(crate) fn lock_folder_of(file: &Path) -> io::Result<File> {
    std::fs::create_dir_all(folder_of(file))?;
    let folder = File::open(folder_of(file))?;
    folder.lock()?;
    Ok(folder)
}

/// Replaces `file` in one step, keeping its owner and mode. A new one gets `mode`.
pub fn replace(file: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    let mut draft = Draft::of(file)?;
    let old = file.metadata().ok();
    if let Some(old) = &old {
        std::os::unix::fs::fchown(draft.file(), Some(old.uid()), Some(old.gid()))?;
    }
    draft.file().set_permissions(Permissions::from_mode(old.map_or(mode, |old| old.mode())))?;
    draft.write_all(content)?;
    draft.replace()
}

/// A mapping that the engine keeps between jobs, in a file that only its user may read.
pub(crate) struct Record(pub PathBuf);

impl Record {
    const FORMAT: i64 = 1;

    pub fn read(&self) -> Result<Map, CallError> {
        let text = match std::fs::read_to_string(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Map::new()),
            read => read.map_err(|error| self.failed(&error))?,
        };
        let record = wire::decode(&text).map_err(|error| self.failed(&error))?;
        let (found, known) = (&record["format"], Self::FORMAT);
        if found.as_int() != Some(known) {
            return Err(self.failed(&format!(
                "it has format {found}, and this Saltern reads format {known}\nhint: upgrade Saltern"
            )));
        }
        record["entries"].as_map().cloned().ok_or_else(|| self.failed(&"it has no entries"))
    }

    pub fn change(&self, edit: impl FnOnce(&mut Map)) -> Result<(), CallError> {
        let _lock = lock_folder_of(&self.0).map_err(|error| self.failed(&error))?;
        let mut entries = self.read()?;
        edit(&mut entries);
        let text = wire::encode_map(&map! { "format" => Self::FORMAT, "entries" => entries });
        replace(&self.0, text.as_bytes(), 0o600).map_err(|error| self.failed(&error))
    }

    fn failed(&self, reason: &dyn Display) -> CallError {
        CallError::failed(format!("cannot use {}: {reason}", self.0.display()))
    }
}
