//! Changing what is installed. Nothing shows until one link is replaced, so a run that dies at
//! any point leaves the old set or the new one, and the next run clears away the rest.

mod adoption;
pub mod config_links;
mod edits;
mod garbage;
mod history;

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;

use anyhow::{Context, Result};
use saltern_core::disk::if_present;

use crate::contents::{self, Member};
use crate::generation::{Generation, Installed};
use crate::paths::Paths;
use crate::record::Record;
use crate::{Console, Spm, disk, parallel};

/// Ends a package folder's name, before the number of the generation that brought it.
const MARK: char = '@';

/// What a change does to the history that `rollback` follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Back,
}

impl Spm<'_> {
    /// The installed packages, in the order in which they are searched.
    pub(crate) fn records(&self, installed: &Installed) -> Result<Vec<Record>> {
        let mut records = own_records(installed)?;
        records.extend(adoption::records(self, &records)?);
        Ok(records)
    }
}

fn own_records(installed: &Installed) -> Result<Vec<Record>> {
    installed.folders.iter().map(|folder| load_record(folder)).collect()
}

fn load_record(folder: &Path) -> Result<Record> {
    Record::load(folder)?.with_context(|| format!("{} is missing", Record::path(folder).display()))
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

    /// Finishes what a run that died after replacing the link had left to do.
    pub fn recover(&self, spm: &Spm<'_>) -> Result<()> {
        config_links::finish(self.paths, &self.current()?)?;
        adoption::release(spm, || self.own_records())
    }

    fn current(&self) -> Result<Generation> {
        Ok(disk::load(&self.paths.current())?.unwrap_or_default())
    }

    fn own_records(&self) -> Result<Vec<Record>> {
        own_records(&Installed::open(self.paths)?)
    }

    /// Makes `wanted` the installed set.
    pub fn commit(&self, spm: &Spm<'_>, wanted: &[Member<'_>], way: Direction) -> Result<()> {
        self.collect_garbage()?;
        let result = self.change(spm, wanted, way);
        // A link in the config folder may still lead into an old package.
        let linked = self.current().and_then(|current| config_links::finish(self.paths, &current));
        linked
            .context("the config folder's links are not up to date; the next change tries again")?;
        if let Err(error) = self.collect_garbage() {
            self.console.note(&format!("warning: cannot clear away old packages: {error:#}"));
        }
        result
    }

    fn change(&self, spm: &Spm<'_>, wanted: &[Member<'_>], way: Direction) -> Result<()> {
        let in_place = wanted.iter().filter(|(_, contents)| contents.is_none());
        let staying: HashSet<_> = in_place.map(|(record, _)| record.formula.key()).collect();
        let is_leaving = |record: &Record| !staying.contains(record.formula.key());

        let mut leaving = self.own_records()?;
        let mut shared = adoption::records(spm, &leaving)?;
        shared.retain(is_leaving);
        if !shared.is_empty() {
            self.take_over(spm, leaving, &shared)?;
            leaving = self.own_records()?;
        }
        leaving.retain(is_leaving);
        leaving.iter().try_for_each(|record| self.save_edits(record))?;

        let (current, number) = (self.current()?, self.next_number()?);
        let previous = match way {
            Direction::Forward => {
                history::remember(self.paths, number, &current, &leaving)?;
                Some(number)
            }
            Direction::Back => history::before(self.paths, &current)?.and_then(|it| it.previous),
        };
        let arriving = wanted.iter().filter(|(_, contents)| contents.is_some());
        let arriving = arriving.map(|(record, _)| (*record, folder_name(record, number)));
        let changing = leaving.iter().map(|record| (record, file_name(&record.folder)));
        config_links::prepare(self.paths, spm.config.config_dir(), changing.chain(arriving))?;
        self.switch(number, wanted, previous)
    }

    /// Moves packages from the folder that Salt's spm shares out into folders of their own, from
    /// where they can leave at a stroke. Their files are served all the while.
    fn take_over(&self, spm: &Spm<'_>, own: Vec<Record>, shared: &[Record]) -> Result<()> {
        let copies = shared.iter().map(adoption::copy).collect::<Result<Vec<_>>>()?;
        let own = own.iter().map(|record| (record, None));
        let members: Vec<_> = own.chain(shared.iter().zip(copies.iter().map(Some))).collect();
        self.switch(self.next_number()?, &members, self.current()?.previous)?;
        adoption::release(spm, || self.own_records())
    }

    fn next_number(&self) -> Result<u64> {
        let generations = disk::list(&self.paths.generations())?;
        Ok(generations.iter().filter_map(|path| number_of(path)).max().unwrap_or(0) + 1)
    }

    /// Writes a generation, syncs the file system once, and makes that generation current.
    fn switch(&self, number: u64, wanted: &[Member<'_>], previous: Option<u64>) -> Result<()> {
        let (mut folders, mut unwritten) = (Vec::new(), Vec::new());
        for &(record, contents) in wanted {
            match contents {
                Some(contents) => {
                    folders.push(folder_name(record, number));
                    let folder = self.paths.packages().join(folder_name(record, number));
                    unwritten.push((record, contents, folder));
                }
                None if record.shares_folder => {}
                None => folders.push(file_name(&record.folder)),
            }
        }
        disk::create_folder(&self.paths.packages())?;
        parallel::map(&unwritten, |(record, contents, folder)| {
            contents::write(contents, folder)
                .with_context(|| format!("cannot write {}", folder.display()))?;
            disk::save_unsynced(&Record::path(folder), record)
        })?;
        let file = self.paths.generations().join(format!("{number}.json"));
        disk::save_unsynced(&file, &Generation { folders, previous, left: Vec::new() })?;

        let (store, current) = (self.paths.store(), self.paths.current());
        let next = current.with_extension("next");
        let target = file.strip_prefix(&store)?;
        let replace_link = || -> io::Result<()> {
            if_present(fs::remove_file(&next))?;
            symlink(target, &next)?;
            nix::unistd::syncfs(File::open(&store)?)?;
            fs::rename(&next, &current)?;
            saltern_core::disk::sync_folder(&store)
        };
        replace_link().with_context(|| format!("cannot write {}", current.display()))
    }

    /// Notes whether the operator asked for a package, or has it only as a dependency.
    pub fn mark(&self, record: &Record, is_requested: bool) -> Result<()> {
        disk::save(&Record::path(&record.folder), &Record { is_requested, ..record.clone() })
    }
}

fn folder_name(record: &Record, number: u64) -> String {
    format!("{}-{}{MARK}{number}", record.formula.name, record.formula.full_version())
}

fn number_of(generation: &Path) -> Option<u64> {
    generation.file_stem()?.to_str()?.parse().ok()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
