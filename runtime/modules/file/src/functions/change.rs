//! Functions that make, move and remove files, and set their owners, modes and times.

use salt::fs::{self, Attributes, FileKind};
use salt::prelude::*;
use salt::system;

use crate::access::{self, Access, Owner};
use crate::path::{self, Path};
use crate::tree;

#[derive(Arguments)]
pub struct NewDirectory {
    /// The owner of new directories.
    user: Option<Value>,
    /// Their group.
    group: Option<Value>,
    /// Their mode.
    mode: Option<Mode>,
}

impl NewDirectory {
    fn create(self, path: &str) -> Result<()> {
        let access =
            Owner { user: self.user, group: self.group, owner: None }.with_mode(self.mode)?;
        fs::create_directories(path, access.attributes())
    }
}

/// Makes a directory, and the missing ones above it.
#[salt::function]
pub fn mkdir(
    /// The directory.
    dir_path: Path,
    new: NewDirectory,
) -> Result<bool> {
    new.create(&dir_path.located()?).map(|()| true)
}

/// Makes the missing directories above a path. One that ends in a slash is made too.
#[salt::function]
pub fn makedirs(
    /// The path.
    path: Path,
    new: NewDirectory,
) -> Result<Option<String>> {
    let directory = path::normalize(path::dirname(&path.located()?));
    if fs::is_directory(&directory)? {
        return Ok(Some(format!("Directory '{directory}' already exists")));
    }
    new.create(&directory).map(|()| None)
}

/// Removes a file, a link, or a directory with all in it, and says whether there was one.
#[salt::function]
pub fn remove(
    /// The path.
    path: Path,
    _ignored: Extra,
) -> Result<bool> {
    let is_there = fs::symlink_metadata(path.absolute()?)?.is_some();
    if is_there {
        tree::remove(&path)?;
    }
    Ok(is_there)
}

/// Removes an empty directory, and says whether that worked.
#[salt::function]
pub fn rmdir(
    /// The directory.
    path: Path,
    /// Removes the empty directories below it first.
    recurse: bool,
    /// Lists what was removed and what could not be.
    verbose: bool,
    /// Removes only directories last changed more than this many days ago.
    older_than: Option<f64>,
) -> Result<Value> {
    let is_directory = fs::symlink_metadata(path.absolute()?)?
        .is_some_and(|found| found.kind == FileKind::Directory);
    ensure!(is_directory, "A valid directory was not specified.");
    let below = tree::walk(&path, if recurse { None } else { Some(0) })?;
    let below = below
        .into_iter()
        .rev()
        .filter(|node| node.kind == FileKind::Directory)
        .map(|node| node.path);
    let (mut deleted, mut errors) = (Vec::new(), Vec::new());
    for directory in below.chain([path.to_string()]) {
        let age = fs::metadata(&directory)?.map_or(0.0, |found| system::now() - found.modified);
        if older_than.is_none_or(|days| age > days * 86_400.0) {
            match fs::remove(&directory) {
                Ok(()) => deleted.push(directory),
                Err(error) => errors.push([directory, error.message]),
            }
        }
    }
    let result = errors.is_empty() && (recurse || !deleted.is_empty());
    Ok(if verbose {
        map! { "deleted" => deleted, "errors" => errors, "result" => result }.into()
    } else {
        result.into()
    })
}

/// Copies a file or a directory, with owners and modes.
#[salt::function]
pub fn copy(
    /// The original.
    src: Path,
    /// The copy.
    dst: Path,
    /// Allows a directory. Any true value will do, such as the path that `check_cmd` appends.
    #[default(false)]
    recurse: Value,
    /// Removes the directory at `dst` first.
    remove_existing: bool,
) -> Result<bool> {
    let (src, dst) = (src.absolute()?, dst.located()?);
    if fs::is_directory(src)? {
        ensure!(
            recurse.is_truthy(),
            "Cannot copy overwriting a directory without recurse flag set to true!"
        );
        if remove_existing {
            tree::make_way(src, &dst)?;
        }
    }
    tree::copy(src, &dst, &tree::same_attributes).map(|()| true)
}

/// Renames a file or a directory within one file system.
#[salt::function]
pub fn rename(
    /// The old path.
    src: Path,
    /// The new path.
    dst: Path,
) -> Result<bool> {
    fs::rename(src.absolute()?, &dst.located()?).map(|()| true)
}

/// Moves a file or a directory, to another file system too.
#[salt::function]
pub fn r#move(
    /// The old path.
    src: Path,
    /// The new path, or a directory to move into.
    dst: Path,
    /// Only renames, as `file.rename` does.
    disallow_copy_and_unlink: bool,
) -> Result<Value> {
    if disallow_copy_and_unlink {
        return rename(src, dst).map(Value::from);
    }
    let mut new_path = dst.absolute()?.to_owned();
    if fs::is_directory(&dst)? {
        new_path = fs::join(&dst, path::basename(src.trim_end_matches('/')));
        ensure!(
            fs::symlink_metadata(&new_path)?.is_none(),
            "Destination path '{new_path}' already exists"
        );
    }
    tree::relocate(src.absolute()?, &new_path)?;
    Ok(map! { "result" => true, "comment" => format!("'{src}' moved to '{dst}'") }.into())
}

/// Makes a symbolic link.
#[salt::function]
pub fn symlink(
    /// Where it points.
    src: String,
    /// The link.
    path: Path,
    /// Replaces a file or a link that is in the way.
    force: bool,
    /// The same as `force`: a link is always made in one step.
    atomic: bool,
    /// Has no effect.
    _follow_symlinks: bool,
) -> Result<bool> {
    match fs::symlink_metadata(path.absolute()?)?.map(|found| found.kind) {
        Some(FileKind::Symlink)
            if path::normalize(&fs::read_link(&path)?) == path::normalize(&src) =>
        {
            return Ok(true);
        }
        Some(FileKind::Symlink) => ensure!(force || atomic, "Found existing symlink: {path}"),
        Some(_) => ensure!(force || atomic, "Existing path is not a symlink: {path}"),
        None => {}
    }
    fs::create_symlink(&path, &src).map(|()| true)
}

/// Makes a hard link.
#[salt::function]
pub fn link(
    /// The existing file.
    src: Path,
    /// Its further name.
    path: Path,
) -> Result<bool> {
    fs::create_hard_link(&path.located()?, src.absolute()?).map(|()| true)
}

#[derive(Arguments)]
pub struct NewOwner {
    /// The path.
    path: Path,
    /// The owner's name or number.
    user: Option<Value>,
    /// The group's name or number.
    group: Option<Value>,
}

impl NewOwner {
    fn set(self, follow: bool) -> Result<()> {
        let path = self.path.located()?;
        let access: Access =
            Owner { user: self.user, group: self.group, owner: None }.with_mode(None)?;
        access::set_attributes(&path, follow && fs::exists(&path)?, access.attributes())
    }
}

/// Sets the owner and the group of what a path leads to.
#[salt::function]
pub fn chown(new: NewOwner) -> Result<()> {
    new.set(true)
}

/// Sets the owner and the group of a path, without following a link.
#[salt::function]
pub fn lchown(new: NewOwner) -> Result<()> {
    new.set(false)
}

/// Sets the group of what a path leads to.
#[salt::function]
pub fn chgrp(
    /// The path.
    path: Path,
    /// The group's name or number.
    group: Value,
) -> Result<()> {
    NewOwner { path, user: None, group: Some(group) }.set(true)
}

/// Sets the mode of what a path leads to, and gives it.
#[salt::function]
pub fn set_mode(
    /// The path.
    path: Path,
    /// The mode.
    mode: Mode,
) -> Result<Mode> {
    let located = path.located()?;
    ensure!(fs::exists(&located)?, "{path}: File not found");
    fs::set_attributes(&located, Attributes::mode(mode.0)).map(|()| mode)
}

#[derive(Arguments)]
pub struct Times {
    /// The time of last access, in seconds since 1970. The default is now.
    pub atime: Option<f64>,
    /// The time of last change, in seconds since 1970. The default is now.
    pub mtime: Option<f64>,
}

/// Sets a file's times, and makes it if it is missing.
#[salt::function]
pub fn touch(
    /// The file.
    name: Path,
    times: Times,
) -> Result<bool> {
    let (path, now) = (name.located()?, system::now());
    if !fs::exists(&path)? {
        fs::append(&path, "")?;
    }
    fs::set_times(&path, times.atime.unwrap_or(now), times.mtime.unwrap_or(now)).map(|()| true)
}
