//! The files of `-conf` packages. They stay in the package's folder, where edits are noticed like
//! any other, and Salt's config folder gets a link to each.
//!
//! The links cannot change with the generation, so a note lists those to see to, and stays until
//! that is done.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nix::unistd::AccessFlags;
use saltern_core::disk::if_present;
use serde::{Deserialize, Serialize};

use crate::generation::Generation;
use crate::paths::{CONFIG, Paths};
use crate::record::{Edit, Record};
use crate::{Spm, disk};

#[derive(Serialize, Deserialize)]
struct Pending {
    config_dir: PathBuf,
    /// The config files of each package folder that comes or goes.
    folders: BTreeMap<String, Vec<String>>,
}

impl Spm<'_> {
    /// A package's edits, with each of its links that is gone or, as by `sed -i`, was replaced.
    pub(crate) fn differences(&self, record: &Record) -> Result<BTreeMap<PathBuf, Edit>> {
        let mut edits = record.edits()?;
        edits.extend(broken(self.config.config_dir(), record));
        Ok(edits)
    }
}

pub fn broken(config_dir: &Path, record: &Record) -> impl Iterator<Item = (PathBuf, Edit)> {
    record.config_paths().filter_map(|file| {
        let (place, target) = (config_dir.join(file), record.folder.join(CONFIG).join(file));
        let edit = if place.symlink_metadata().is_ok() { Edit::Changed } else { Edit::Missing };
        (!place.read_link().is_ok_and(|found| found == target)).then_some((place, edit))
    })
}

/// Links are made after the change, so whatever would stop one must show before it.
pub fn check_place(paths: &Paths, place: &Path, package: &str) -> Result<()> {
    let folder = place.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(place);
    nix::unistd::access(folder, AccessFlags::W_OK)
        .with_context(|| format!("cannot write {}", place.display()))?;
    ensure!(
        is_free(paths, place),
        "{package} would replace {}, which is not spm's\nhint: move it away first",
        place.display()
    );
    Ok(())
}

/// Whether spm may put a link here: there is nothing, or a link of its own.
fn is_free(paths: &Paths, place: &Path) -> bool {
    match place.read_link() {
        Ok(target) => target.starts_with(paths.packages()),
        Err(error) => error.kind() == std::io::ErrorKind::NotFound,
    }
}

/// Takes each package that comes or goes, with the name of its folder.
pub(super) fn prepare<'a>(
    paths: &Paths,
    config_dir: &Path,
    changing: impl Iterator<Item = (&'a Record, String)>,
) -> Result<()> {
    let listed =
        changing.map(|(record, name)| (name, record.config_paths().map(Into::into).collect()));
    let mut pending = Pending { config_dir: config_dir.into(), folders: listed.collect() };
    pending.folders.retain(|_, files| !files.is_empty());
    if pending.folders.is_empty() { Ok(()) } else { disk::save(&paths.pending_links(), &pending) }
}

pub(super) fn finish(paths: &Paths, current: &Generation) -> Result<()> {
    let Some(pending) = disk::load::<Pending>(&paths.pending_links())? else { return Ok(()) };
    let (present, gone): (Vec<_>, Vec<_>) =
        pending.folders.iter().partition(|(name, _)| current.folders.contains(name));
    // New links first, so that a file of both the old and the new version is never absent.
    for (is_present, folders) in [(true, present), (false, gone)] {
        for (name, file) in
            folders.iter().flat_map(|(name, files)| files.iter().map(move |file| (name, file)))
        {
            let target = paths.packages().join(name).join(CONFIG).join(file);
            let place = pending.config_dir.join(file);
            let is_linked = place.read_link().is_ok_and(|found| found == target);
            if is_present && !is_linked && is_free(paths, &place) {
                link(&target, &place)
                    .with_context(|| format!("cannot write {}", place.display()))?;
            } else if !is_present && is_linked {
                disk::delete(&place)?;
                place.parent().map(saltern_core::disk::sync_folder).transpose()?;
            }
        }
    }
    disk::delete(&paths.pending_links())
}

fn link(target: &Path, place: &Path) -> Result<()> {
    let folder = place.parent().context("it is in no folder")?;
    disk::create_folder(folder)?;
    let next = folder.join(".spm-next");
    if_present(fs::remove_file(&next))?;
    symlink(target, &next)?;
    fs::rename(&next, place)?;
    Ok(saltern_core::disk::sync_folder(folder)?)
}
