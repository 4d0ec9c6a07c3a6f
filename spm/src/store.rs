//! Changing what is installed. Nothing shows until one link is replaced, so a run that dies at
//! any point leaves the old set or the new one, and the next run clears away the rest.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::generation::{self, Generation, Installed};
use crate::package::Package;
use crate::paths::{PILLAR, Paths, STATES};
use crate::record::Record;
use crate::{Console, disk};

/// Ends a package folder's name, before the number of the generation that brought it.
const MARK: char = '@';

/// The installed packages, in the order in which they are searched.
pub fn records(installed: &Installed) -> Result<Vec<Record>> {
    let load = |folder: &PathBuf| {
        Record::load(folder)?
            .with_context(|| format!("{} is missing", Record::path(folder).display()))
    };
    installed.folders.iter().map(load).collect()
}

/// The right to change packages and repositories, which one spm has at a time.
pub struct Store<'a> {
    paths: &'a Paths,
    console: &'a dyn Console,
    _lock: File,
}

impl<'a> Store<'a> {
    pub fn lock(paths: &'a Paths, console: &'a dyn Console) -> Result<Self> {
        let path = paths.lock();
        let lock = || -> Result<File> {
            path.parent().map(disk::create_folder).transpose()?;
            let file = File::options().create(true).append(true).mode(disk::PRIVATE).open(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    console.note("Waiting for another spm to finish");
                    file.lock()?;
                }
                other => other?,
            }
            Ok(file)
        };
        Ok(Self {
            paths,
            console,
            _lock: lock().with_context(|| format!("cannot lock {}", path.display()))?,
        })
    }

    pub fn records(&self) -> Result<Vec<Record>> {
        records(&Installed::open(self.paths)?)
    }

    /// Makes `wanted` the installed set. Those with a package are written; the others are in place.
    pub fn commit(&self, wanted: &[(&Record, Option<&Package>)]) -> Result<()> {
        self.collect_garbage()?;
        let switched = self.switch(wanted);
        if let Err(error) = self.collect_garbage() {
            self.console.note(&format!("warning: cannot clear away old packages: {error:#}"));
        }
        switched
    }

    fn switch(&self, wanted: &[(&Record, Option<&Package>)]) -> Result<()> {
        let generations = disk::list(&self.paths.generations())?;
        let numbers =
            generations.iter().filter_map(|path| path.file_stem()?.to_str()?.parse::<u64>().ok());
        let number = numbers.max().unwrap_or(0) + 1;
        let mut generation = Generation::default();
        for (record, package) in wanted {
            let mut name = file_name(&record.folder);
            if let Some(package) = package {
                name = format!(
                    "{}-{}{MARK}{number}",
                    record.formula.name,
                    record.formula.full_version()
                );
                let folder = self.paths.packages().join(&name);
                unpack(package, &folder)
                    .with_context(|| format!("cannot write {}", folder.display()))?;
                disk::save(&Record::path(&folder), record)?;
            }
            generation.folders.push(name);
        }
        let file = self.paths.generations().join(format!("{number}.json"));
        disk::save(&file, &generation)?;

        let (store, current) = (self.paths.store(), self.paths.current());
        let next = current.with_extension("next");
        let target = file.strip_prefix(&store)?;
        let replace_link = || -> io::Result<()> {
            disk::if_present(fs::remove_file(&next))?;
            symlink(target, &next)?;
            disk::sync(&store)?;
            fs::rename(&next, &current)?;
            disk::sync(&store)
        };
        replace_link().with_context(|| format!("cannot write {}", current.display()))
    }

    /// Deletes what neither the current generation nor a running reader's has.
    fn collect_garbage(&self) -> Result<()> {
        let current = disk::if_present(self.paths.current().read_link())?;
        let mut used = BTreeSet::new();
        for path in disk::list(&self.paths.generations())? {
            let is_current =
                current.as_ref().is_some_and(|current| current.file_name() == path.file_name());
            let delete = || {
                generation::delete_if_unused(&path)
                    .with_context(|| format!("cannot delete {}", path.display()))
            };
            if is_current || !delete()? {
                used.extend(disk::load::<Generation>(&path)?.unwrap_or_default().folders);
            }
        }
        let names = disk::list(&self.paths.packages())?.into_iter().map(|path| file_name(&path));
        let folders: BTreeSet<_> =
            names.map(|name| name.trim_end_matches(".json").to_owned()).collect();
        for name in folders.difference(&used).filter(|name| name.contains(MARK)) {
            let folder = self.paths.packages().join(name);
            // A folder without a record is half written or half deleted, and no one has used it.
            if let Some(record) = Record::load(&folder)? {
                self.save_edits(&record)?;
            }
            let delete = || {
                disk::if_present(fs::remove_file(Record::path(&folder)))?;
                disk::sync(&self.paths.packages())?;
                disk::if_present(fs::remove_dir_all(&folder))
            };
            delete().with_context(|| format!("cannot delete {}", folder.display()))?;
        }
        Ok(())
    }

    /// Copies edited files aside, unless that is done. Nothing saved earlier is overwritten.
    pub fn save_edits(&self, record: &Record) -> Result<()> {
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
    File { bytes: Vec<u8>, mode: u32 },
    Link(PathBuf),
}

impl Content {
    fn of(path: &Path) -> Result<Option<Self>> {
        let metadata = path.symlink_metadata()?;
        Ok(if metadata.is_symlink() {
            Some(Self::Link(path.read_link()?))
        } else if metadata.is_file() {
            Some(Self::File {
                bytes: disk::read(path)?,
                mode: metadata.permissions().mode() & 0o777,
            })
        } else {
            None
        })
    }

    fn write(&self, path: &Path) -> Result<()> {
        path.parent().map(disk::create_folder).transpose()?;
        match self {
            Self::File { bytes, mode } => disk::replace(path, bytes, *mode),
            Self::Link(target) => {
                symlink(target, path).with_context(|| format!("cannot write {}", path.display()))
            }
        }
    }
}

fn unpack(package: &Package, folder: &Path) -> Result<()> {
    for root in [STATES, PILLAR] {
        disk::create_folder(&folder.join(root))?;
    }
    for (path, file) in package.placed_files() {
        let path = folder.join(path);
        path.parent().map(disk::create_folder).transpose()?;
        let mode = if file.is_executable { disk::EXECUTABLE } else { disk::PUBLIC };
        let mut out = File::options().write(true).create_new(true).mode(mode).open(&path)?;
        out.write_all(&file.bytes)?;
        out.set_permissions(Permissions::from_mode(mode))?;
    }
    // Syncing after all the writing lets the file system do it in one go.
    for entry in walkdir::WalkDir::new(folder).contents_first(true) {
        disk::sync(entry?.path())?;
    }
    Ok(())
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
