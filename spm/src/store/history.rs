//! The sets that were installed before, and a copy of each package that has left since.
//!
//! A rollback therefore needs no repository and no cache, whatever the packages' source was.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bzip2::Compression;
use bzip2::read::BzDecoder;
use bzip2::write::BzEncoder;

use super::{Store, load_record};
use crate::arrival::Arrival;
use crate::contents::{Contents, Item};
use crate::generation::Generation;
use crate::paths::Paths;
use crate::record::Record;
use crate::{disk, package, parallel};

/// How many changes can be undone.
const DEPTH: usize = 10;

fn entry(paths: &Paths, number: u64) -> PathBuf {
    paths.history().join(format!("{number}.json"))
}

fn copy_path(stem: &Path) -> PathBuf {
    stem.with_added_extension("tar.bz2")
}

/// The set that `generation` replaced, unless that is forgotten.
pub fn before(paths: &Paths, generation: &Generation) -> Result<Option<Generation>> {
    generation.previous.map_or(Ok(None), |number| disk::load(&entry(paths, number)))
}

/// Writes the entry `number`. The caller syncs.
pub fn remember(paths: &Paths, number: u64, set: &Generation, leaving: &[Record]) -> Result<()> {
    // An edited file may hold secrets.
    disk::create_folder_with_mode(&paths.history(), 0o700)?;
    parallel::map(leaving, |record| {
        let stem = paths.history().join(super::file_name(&record.folder));
        let copy = copy_path(&stem);
        pack(&record.folder, &copy).with_context(|| format!("cannot write {}", copy.display()))?;
        disk::save_unsynced(&Record::path(&stem), record)
    })?;
    let left = leaving.iter().map(|record| super::file_name(&record.folder)).collect();
    disk::save_unsynced(&entry(paths, number), &Generation { left, ..set.clone() })
}

/// Takes the regular files, edited or not.
fn pack(folder: &Path, copy: &Path) -> Result<()> {
    let mut tar = tar::Builder::new(BzEncoder::new(File::create(copy)?, Compression::fast()));
    for entry in walkdir::WalkDir::new(folder).into_iter().filter(|_| folder.exists()) {
        let entry = entry?;
        let relative = entry.path().strip_prefix(folder)?;
        let is_plain = relative.to_str().is_some_and(|path| package::check_path(path).is_ok());
        if is_plain && entry.file_type().is_file() {
            tar.append_path_with_name(entry.path(), relative)?;
        }
    }
    tar.into_inner()?.finish()?;
    Ok(())
}

fn unpack(copy: &Path) -> Result<Contents> {
    let mut tar = tar::Archive::new(BzDecoder::new(File::open(copy)?));
    let mut contents = Contents::new();
    for entry in tar.entries()? {
        let (mut entry, mut bytes) = (entry?, Vec::new());
        let path = String::from_utf8(entry.path_bytes().into())?;
        package::check_path(&path)?;
        entry.read_to_end(&mut bytes)?;
        contents.insert(path, Item { bytes, mode: entry.header().mode()? & 0o777 });
    }
    // Only the end of the stream has its checksum.
    std::io::copy(&mut tar.into_inner(), &mut std::io::sink())?;
    Ok(contents)
}

/// Deletes all that the last changes before `current` do not need.
pub fn prune(paths: &Paths, current: &Generation) -> Result<()> {
    let in_place: HashSet<_> = current.folders.iter().collect();
    let (mut needed, mut previous) = (HashSet::new(), current.previous);
    for _ in 0..DEPTH {
        let Some(path) = previous.map(|number| entry(paths, number)) else { break };
        let Some(set) = disk::load::<Generation>(&path)? else { break };
        for name in set.folders.iter().filter(|name| !in_place.contains(name)) {
            let stem = paths.history().join(name);
            needed.extend([Record::path(&stem), copy_path(&stem)]);
        }
        needed.insert(path);
        previous = set.previous;
    }
    let all = disk::list(&paths.history())?.into_iter();
    all.filter(|path| !needed.contains(path)).try_for_each(|path| disk::delete(&path))
}

impl Store<'_> {
    /// The packages before the last change, in search order, each with whether that change took it.
    pub fn earlier_records(&self) -> Result<Option<Vec<(Record, bool)>>> {
        let current = self.current()?;
        let Some(set) = before(self.paths, &current)? else { return Ok(None) };
        let load = |name: &String| {
            let is_in_place = current.folders.contains(name);
            let parent = if is_in_place { self.paths.packages() } else { self.paths.history() };
            Ok((load_record(&parent.join(name))?, set.left.contains(name)))
        };
        set.folders.iter().map(load).collect::<Result<_>>().map(Some)
    }

    /// One of those that has left, as it was then. Its hooks have run already.
    pub fn bring_back(&self, record: &Record) -> Result<Arrival> {
        let copy = copy_path(&record.folder);
        let contents = unpack(&copy).with_context(|| format!("cannot read {}", copy.display()))?;
        Ok(Arrival { record: record.clone(), contents, hooks: Vec::new() })
    }
}
