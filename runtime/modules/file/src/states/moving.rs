//! `file.copy`, `file.rename` and `file.touch`.

use salt::accounts;
use salt::fs::{self, Attributes, FileKind, Metadata};
use salt::prelude::*;

use crate::access::{self, Access, Owner};
use crate::functions::change::{self, Times};
use crate::path::{self, Path};
use crate::tree;

/// Copies a file or a directory on the minion, unless the copy exists.
#[salt::function]
pub fn copy(
    /// The copy.
    name: Path,
    /// The original.
    source: Path,
    /// Copies on every run, in place of what is there.
    force: bool,
    /// Makes the missing directories above the copy.
    makedirs: bool,
    /// Keeps the original's owner, group and mode, and ignores those given.
    preserve: bool,
    owner: Owner,
    /// The copy's mode. The default is the original's.
    mode: Option<Mode>,
    /// The mode of new directories above it. The default follows from `mode`.
    dir_mode: Option<Mode>,
    /// If `name` is a directory, copies into it.
    subdir: bool,
    _ignored: Extra,
) -> Result<Outcome> {
    let (mut name, source) = (name.absolute()?.to_owned(), source.located()?);
    let did = format!("Copied \"{source}\" to \"{name}\"");
    let original =
        fs::metadata(&source)?.context(format_args!("Source file \"{source}\" is not present"))?;
    let access = match preserve {
        true => {
            Owner { user: Some(original.uid.into()), group: Some(original.gid.into()), owner: None }
                .unchecked(None)?
        }
        false => owner.with_mode(mode)?.with_default_accounts()?,
    };
    if subdir && fs::is_directory(&name)? {
        name = fs::join(&name, path::basename(source.trim_end_matches('/')));
    }
    let found = fs::symlink_metadata(&name)?;
    if found.is_some() && !force {
        return Ok(kept(&name));
    }
    let would = format!("File \"{source}\" is set to be copied to \"{name}\"");
    Change::new(Map::new()).would(would).did(did).apply_with(|outcome| {
        let mode = access.mode.unwrap_or(Mode(original.mode));
        prepare_directory(
            &name,
            makedirs,
            &access.with_mode(dir_mode.or(Some(access::directory_mode_for(mode)))),
        )?;
        // One file takes the place of another in one step.
        if original.kind == FileKind::Directory
            || found.is_some_and(|found| found.kind != FileKind::File)
        {
            tree::make_way(&source, &name)?;
        }
        let attributes = |found: &Metadata| {
            let is_top = (found.device, found.inode) == (original.device, original.inode);
            Attributes {
                mode: Some(if is_top { mode.0 } else { found.mode }),
                ..access.attributes()
            }
        };
        tree::copy(&source, &name, &attributes)?;
        outcome.changes.insert(&name, &source);
        if !preserve {
            let (uid, gid) = accounts::own_ids();
            outcome.changes.extend(access.changes(&Metadata { uid, gid, ..original }));
        }
        Ok(())
    })
}

/// Moves a file or a directory, unless the new path exists.
#[salt::function]
pub fn rename(
    /// The new path.
    name: Path,
    /// The old path.
    source: Path,
    /// Removes what is at the new path.
    force: bool,
    /// Makes the missing directories above the new path.
    makedirs: bool,
    _ignored: Extra,
) -> Result<Outcome> {
    let (name, source) = (name.absolute()?, source.located()?);
    if fs::symlink_metadata(&source)?.is_none() {
        return Ok(Outcome::unchanged(format!(
            "Source file \"{source}\" has already been moved out of place"
        )));
    }
    if !force && fs::symlink_metadata(name)?.is_some() {
        return Ok(kept(name));
    }
    let would = format!("File \"{source}\" is set to be moved to \"{name}\"");
    Change::new(Map::new())
        .would(would)
        .did(format!("Moved \"{source}\" to \"{name}\""))
        .apply_with(|outcome| {
            prepare_directory(name, makedirs, &Access::default())?;
            outcome.changes.insert(name, &source);
            tree::displace(&source, name)
        })
}

/// Sets a file's times, and makes it if it is missing.
#[salt::function]
pub fn touch(
    /// The file.
    name: Path,
    times: Times,
    /// Makes the missing directories above it.
    makedirs: bool,
) -> Result<Outcome> {
    let change = match fs::metadata(name.absolute()?)? {
        None => Change::new(map! { "new" => &*name })
            .would(format!("File {name} is set to be created"))
            .did(format!("Created empty file {name}")),
        Some(found)
            if (times.atime, times.mtime) == (Some(found.accessed), Some(found.modified)) =>
        {
            return Ok(Outcome::unchanged(format!("File {name} exists and has the correct times")));
        }
        Some(found) => Change::new(map! { "touched" => &*name })
            .would(format!("Times set to be updated on file {name}"))
            .did(format!(
                "Updated times on {} {name}",
                if found.kind == FileKind::Directory { "directory" } else { "file" }
            )),
    };
    change.apply(|| {
        if makedirs {
            Access::default().make_parents(&name)?;
        }
        ensure!(
            fs::is_directory(path::dirname(&name))?,
            "Directory not present to touch file {name}"
        );
        change::touch(name, times)
    })
}

fn kept(name: &str) -> Outcome {
    Outcome::unchanged(format!("The target file \"{name}\" exists and will not be overwritten"))
}

fn prepare_directory(name: &str, makedirs: bool, access: &Access) -> Result<()> {
    let directory = fs::parent(name).unwrap_or("/");
    ensure!(
        makedirs || fs::is_directory(directory)?,
        "The target directory {directory} is not present"
    );
    access.make_parents(name)
}
