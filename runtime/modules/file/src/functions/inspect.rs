//! Functions that look at files and change nothing.

use std::collections::BTreeSet;

use salt::fs::{self, FileKind, Metadata};
use salt::prelude::*;
use salt::{ErrorKind, accounts};
use salt_fetch::Checksum;

use crate::access::{self, Account};
use crate::path::{self, Path};
use crate::tree;

/// What is at a path. As in Python, what cannot be looked at is not there.
pub fn probe(path: &Path, follow: bool) -> Result<Option<Metadata>> {
    match path.located().and_then(|path| access::look(&path, follow)) {
        Err(error) if error.kind != ErrorKind::Denied => Ok(None),
        found => found,
    }
}

fn is_kind(path: &Path, follow: bool, kind: FileKind) -> Result<bool> {
    Ok(probe(path, follow)?.is_some_and(|found| found.kind == kind))
}

#[derive(Arguments)]
pub struct Subject {
    /// The path.
    path: Path,
    /// Looks at what a link leads to.
    #[default(true)]
    follow_symlinks: bool,
}

impl Subject {
    /// A link that leads nowhere stands for itself.
    fn metadata(&self) -> Result<Metadata> {
        let found = match probe(&self.path, self.follow_symlinks)? {
            None => probe(&self.path, false)?,
            found => found,
        };
        found.context(format_args!("Path not found: {}", self.path))
    }
}

/// Whether a path leads to a regular file.
#[salt::function]
pub fn file_exists(
    /// The path.
    path: Path,
) -> Result<bool> {
    is_kind(&path, true, FileKind::File)
}

/// Whether a path leads to a directory.
#[salt::function]
pub fn directory_exists(
    /// The path.
    path: Path,
) -> Result<bool> {
    is_kind(&path, true, FileKind::Directory)
}

/// Whether a path is a symbolic link.
#[salt::function]
pub fn is_link(
    /// The path.
    path: Path,
    /// Has no effect.
    _nostat: bool,
) -> Result<bool> {
    is_kind(&path, false, FileKind::Symlink)
}

/// Whether a file has more than one name.
#[salt::function]
pub fn is_hardlink(
    /// The path.
    path: Path,
) -> Result<bool> {
    Ok(probe(&path, false)?.is_some_and(|found| found.links > 1))
}

/// Whether a path leads to a block device.
#[salt::function]
pub fn is_blkdev(
    /// The path.
    name: Path,
) -> Result<bool> {
    is_kind(&name, true, FileKind::BlockDevice)
}

/// Whether a path leads to a character device.
#[salt::function]
pub fn is_chrdev(
    /// The path.
    name: Path,
) -> Result<bool> {
    is_kind(&name, true, FileKind::CharacterDevice)
}

/// Whether a path leads to a named pipe.
#[salt::function]
pub fn is_fifo(
    /// The path.
    name: Path,
) -> Result<bool> {
    is_kind(&name, true, FileKind::Fifo)
}

pub fn kind_name(kind: FileKind) -> &'static str {
    match kind {
        FileKind::File => "file",
        FileKind::Directory => "dir",
        FileKind::Symlink => "link",
        FileKind::BlockDevice => "block",
        FileKind::CharacterDevice => "char",
        FileKind::Fifo => "pipe",
        FileKind::Socket => "socket",
    }
}

/// A path's type, owner, mode, size and times.
#[salt::function]
pub fn stats(
    /// The path.
    path: Path,
    /// Adds the file's hash by this algorithm, as `sum`.
    hash_type: Option<String>,
    /// Looks at what a link leads to.
    #[default(true)]
    follow_symlinks: bool,
) -> Result<Map> {
    let subject = Subject { path, follow_symlinks };
    let (found, path) = (subject.metadata()?, subject.path.located()?);
    let mut stats = map! {
        "inode" => found.inode,
        "uid" => found.uid,
        "gid" => found.gid,
        "group" => access::group_name(found.gid)?,
        "user" => access::user_name(found.uid)?,
        "atime" => found.accessed,
        "mtime" => found.modified,
        "ctime" => found.changed,
        "size" => found.size,
        "mode" => Mode(found.mode),
    };
    if let Some(algorithm) = hash_type {
        stats.insert("sum", fs::open(&path)?.digest(&algorithm)?);
    }
    stats.insert("type", kind_name(found.kind));
    stats.insert(
        "target",
        if follow_symlinks { fs::real_path(&path)? } else { path::normalize(&path) },
    );
    Ok(stats)
}

/// A path's mode, such as `0644`.
#[salt::function]
pub fn get_mode(subject: Subject) -> Result<Mode> {
    Ok(Mode(subject.metadata()?.mode))
}

/// The name of a path's owner.
#[salt::function]
pub fn get_user(subject: Subject) -> Result<Value> {
    access::user_name(subject.metadata()?.uid)
}

/// The name of a path's group.
#[salt::function]
pub fn get_group(subject: Subject) -> Result<Value> {
    access::group_name(subject.metadata()?.gid)
}

/// The number of a path's owner.
#[salt::function]
pub fn get_uid(subject: Subject) -> Result<u32> {
    Ok(subject.metadata()?.uid)
}

/// The number of a path's group.
#[salt::function]
pub fn get_gid(subject: Subject) -> Result<u32> {
    Ok(subject.metadata()?.gid)
}

fn id_or_empty(account: Option<Account>) -> Value {
    account.and_then(|account| account.id).map_or("".into(), Value::from)
}

/// A user's number, or empty text if there is no such user.
#[salt::function]
pub fn user_to_uid(
    /// The user's name.
    user: Value,
) -> Result<Value> {
    Ok(if user.is_null() {
        accounts::own_ids().0.into()
    } else {
        id_or_empty(Account::user(Some(user))?)
    })
}

/// A group's number, or empty text if there is no such group.
#[salt::function]
pub fn group_to_gid(
    /// The group's name.
    group: Value,
) -> Result<Value> {
    Ok(id_or_empty(Account::group(Some(group))?))
}

/// A user's name, or the number if it has none.
#[salt::function]
pub fn uid_to_user(
    /// The user's number.
    uid: u32,
) -> Result<Value> {
    access::user_name(uid)
}

/// A group's name, or the number if it has none.
#[salt::function]
pub fn gid_to_group(
    /// The group's number.
    gid: u32,
) -> Result<Value> {
    access::group_name(gid)
}

/// A file's hash, in hexadecimal.
#[salt::function]
pub fn get_hash(
    /// The file.
    path: Path,
    /// The algorithm: md5, sha1, sha224, sha256, sha384 or sha512.
    #[default("sha256")]
    form: String,
    /// Has no effect.
    _chunk_size: Option<u64>,
) -> Result<String> {
    fs::open(&path.located()?)?.digest(&form)
}

/// As `file.get_hash`, but answers `File not found` in place of failing.
#[salt::function]
pub fn get_sum(
    /// The file.
    path: Path,
    /// The algorithm.
    #[default("sha256")]
    form: String,
) -> Result<String> {
    if is_kind(&path, true, FileKind::File)? {
        get_hash(path, form, None)
    } else {
        Ok("File not found".into())
    }
}

/// Whether a file has a hash.
#[salt::function]
pub fn check_hash(
    /// The file.
    path: Path,
    /// The hash, as `HEX`, `sha256=HEX` or `sha256:HEX`.
    file_hash: String,
) -> Result<bool> {
    match file_hash.split_once([':', '=']) {
        Some((algorithm, hex)) => {
            Ok(get_hash(path, algorithm.trim().into(), None)?.eq_ignore_ascii_case(hex.trim()))
        }
        None => Checksum::parse(&file_hash)?.matches(&path.located()?),
    }
}

/// A file's content.
#[salt::function]
pub fn read(
    /// The file.
    path: Path,
    /// Gives bytes, and not text whose lines end in a line feed.
    binary: bool,
) -> Result<Value> {
    let path = path.located()?;
    Ok(if binary {
        Value::Bytes(fs::read(&path)?)
    } else {
        fs::read_text(&path)?.replace("\r\n", "\n").into()
    })
}

/// The names in a directory, with `.` and `..`.
#[salt::function]
pub fn readdir(
    /// The directory.
    path: Path,
) -> Result<Vec<String>> {
    ensure!(fs::is_directory(path.absolute()?)?, "A valid directory was not specified.");
    let names = fs::list_directory(&path)?.into_iter().map(|entry| entry.name);
    Ok([".".into(), "..".into()].into_iter().chain(names).collect())
}

/// Where a symbolic link points.
#[salt::function]
pub fn readlink(
    /// The link.
    path: Path,
    /// Follows every link to the end.
    canonicalize: bool,
) -> Result<String> {
    let link = path.absolute()?;
    ensure!(is_kind(&path, false, FileKind::Symlink)?, "A valid link was not specified: {link}");
    if canonicalize { fs::real_path(link) } else { fs::read_link(link) }
}

salt::choice! {
    pub enum Use { Find = "f", Read = "r", Write = "w", Execute = "x" }
}

/// Whether a path's mode lets Saltern's user do something.
#[salt::function]
pub fn access(
    /// The path.
    path: Path,
    /// `f` to find it, `r` to read, `w` to write or `x` to execute.
    mode: Use,
) -> Result<bool> {
    path.absolute()?;
    let Some(found) = probe(&path, true)? else { return Ok(false) };
    let bit = match mode {
        Use::Find => return Ok(true),
        Use::Read => 4,
        Use::Write => 2,
        Use::Execute => 1,
    };
    let (uid, gid) = accounts::own_ids();
    if uid == 0 {
        return Ok(mode != Use::Execute
            || found.kind == FileKind::Directory
            || found.mode & 0o111 != 0);
    }
    let is_member = found.gid == gid
        || accounts::groups_of(&access::user_name(uid)?.to_string())?.contains(&found.gid);
    let shift = if found.uid == uid {
        6
    } else if is_member {
        3
    } else {
        0
    };
    Ok(found.mode >> shift & bit != 0)
}

/// The bytes in a file, or in all the files below a directory.
#[salt::function]
pub fn diskusage(
    /// The path.
    path: Path,
) -> Result<u64> {
    let Some(top) = probe(&path, true)? else { return Ok(0) };
    if top.kind != FileKind::Directory {
        return Ok(top.size);
    }
    let mut files = BTreeSet::new();
    for node in tree::walk(&path.located()?, None)? {
        let found = fs::metadata(&node.path)?.filter(|found| found.kind != FileKind::Directory);
        files.extend(found.map(|found| (found.device, found.inode, found.size)));
    }
    Ok(files.iter().map(|(.., size)| size).sum())
}
