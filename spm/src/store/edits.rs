//! Keeping what the operator changed in a package that is about to go.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Store;
use crate::contents::Item;
use crate::disk;
use crate::record::Record;

impl Store<'_> {
    /// Copies edited files aside, unless that is done. Nothing saved earlier is overwritten.
    pub(super) fn save_edits(&self, record: &Record) -> Result<()> {
        for path in record.edits_to_keep()?.keys() {
            // A pillar file that the user added may hold secrets.
            disk::create_folder_with_mode(&self.paths.saved_edits(), 0o700)?;
            let mut copy = self.paths.saved_edits().join(path.strip_prefix(self.paths.packages())?);
            let Some(content) = Content::of(path)? else { continue };
            while copy.symlink_metadata().is_ok() && Content::of(&copy)?.as_ref() != Some(&content)
            {
                copy.add_extension("later");
            }
            if copy.symlink_metadata().is_err() {
                content.write(&copy)?;
                self.console.note(&format!("Saved your edit as {}", copy.display()));
            }
        }
        Ok(())
    }
}

#[derive(PartialEq)]
enum Content {
    File(Item),
    Link(PathBuf),
}

impl Content {
    fn of(path: &Path) -> Result<Option<Self>> {
        if path.is_symlink() {
            return Ok(Some(Self::Link(path.read_link()?)));
        }
        Ok(Item::read(path)?.map(Self::File))
    }

    fn write(&self, path: &Path) -> Result<()> {
        path.parent().map(disk::create_folder).transpose()?;
        match self {
            Self::File(Item { bytes, mode }) => disk::replace(path, bytes, *mode),
            Self::Link(target) => {
                symlink(target, path).with_context(|| format!("cannot write {}", path.display()))
            }
        }
    }
}
