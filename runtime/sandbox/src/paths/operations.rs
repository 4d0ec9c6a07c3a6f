//! What can be done at a [`Place`].

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use rustix::fs::{
    self, AtFlags, Dir, FileType, Gid, Mode, OFlags, Stat, Timespec, Timestamps, Uid,
};
use rustix::io::Errno;

use super::Place;
use crate::bindings::wit::files::{Attributes, Entry, FileKind, Metadata, Usage};

/// A FIFO or a terminal must not make opening wait.
pub(super) const OPEN: OFlags =
    OFlags::NOFOLLOW.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK).union(OFlags::NOCTTY);
const MAX_TREE_DEPTH: usize = 512;

impl From<FileType> for FileKind {
    fn from(kind: FileType) -> Self {
        match kind {
            FileType::RegularFile | FileType::Unknown => Self::File,
            FileType::Directory => Self::Directory,
            FileType::Symlink => Self::Symlink,
            FileType::BlockDevice => Self::BlockDevice,
            FileType::CharacterDevice => Self::CharacterDevice,
            FileType::Fifo => Self::Fifo,
            FileType::Socket => Self::Socket,
        }
    }
}

impl From<&Stat> for Metadata {
    // The fields' types differ between architectures.
    #[allow(clippy::unnecessary_cast)]
    fn from(stat: &Stat) -> Self {
        let seconds = |whole, nanoseconds| whole as f64 + nanoseconds as f64 / 1e9;
        Self {
            kind: FileType::from_raw_mode(stat.st_mode).into(),
            size: stat.st_size as u64,
            mode: stat.st_mode & 0o7777,
            uid: stat.st_uid,
            gid: stat.st_gid,
            accessed: seconds(stat.st_atime, stat.st_atime_nsec),
            modified: seconds(stat.st_mtime, stat.st_mtime_nsec),
            changed: seconds(stat.st_ctime, stat.st_ctime_nsec),
            device: stat.st_dev as u64,
            inode: stat.st_ino as u64,
            links: stat.st_nlink as u64,
        }
    }
}

impl Place {
    /// As [`Self::stat`], for a place that has only just been found.
    pub fn into_stat(self) -> io::Result<Option<Metadata>> {
        self.seen.map_or_else(|| self.stat(), |seen| Ok(Some((&seen).into())))
    }

    pub fn stat(&self) -> io::Result<Option<Metadata>> {
        let stat = self
            .handle()
            .and_then(|(parent, name)| Ok(fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?));
        match stat {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(None)
            }
            stat => Ok(Some((&stat?).into())),
        }
    }

    pub(super) fn open_with(&self, flags: OFlags, mode: u32) -> io::Result<OwnedFd> {
        let (parent, name) = self.handle()?;
        Ok(fs::openat(parent, name, flags, Mode::from_raw_mode(mode))?)
    }

    pub fn pin(&self) -> io::Result<OwnedFd> {
        self.open_with(OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, 0)
    }

    /// Opens a regular file for reading, and gives its size.
    pub fn open(&self) -> io::Result<(File, u64)> {
        let file = File::from(self.open_with(OPEN, 0)?);
        match file.metadata()? {
            found if found.is_file() => Ok((file, found.len())),
            found if found.is_dir() => Err(Errno::ISDIR.into()),
            _ => Err(io::Error::other("it is not a regular file")),
        }
    }

    pub fn open_for_writing(&self, append: bool, umask: Option<u32>) -> io::Result<File> {
        let position = if append { OFlags::APPEND } else { OFlags::TRUNC };
        Ok(self
            .open_with(
                OPEN | OFlags::WRONLY | OFlags::CREATE | position,
                0o666 & !umask.unwrap_or(0),
            )?
            .into())
    }

    pub fn list(&self) -> io::Result<Vec<Entry>> {
        let directory = self.open_with(OPEN | OFlags::DIRECTORY, 0)?;
        let mut entries = Vec::new();
        for (name, kind) in children(directory.as_fd())? {
            let target = (kind == FileType::Symlink)
                .then(|| fs::readlinkat(&directory, &name, Vec::new()))
                .transpose()?;
            let target = target.map(|target| target.to_string_lossy().into());
            entries.push(Entry { name: name.to_string_lossy().into(), kind: kind.into(), target });
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    pub fn read_link(&self) -> io::Result<String> {
        let (parent, name) = self.handle()?;
        Ok(fs::readlinkat(parent, name, Vec::new())?.to_string_lossy().into())
    }

    pub fn usage(&self) -> io::Result<Usage> {
        let found = fs::fstatvfs(self.pin()?)?;
        Ok(Usage {
            total_bytes: found.f_blocks.saturating_mul(found.f_frsize),
            free_bytes: found.f_bfree.saturating_mul(found.f_frsize),
            available_bytes: found.f_bavail.saturating_mul(found.f_frsize),
            total_inodes: found.f_files,
            free_inodes: found.f_ffree,
        })
    }

    pub fn create_directory(
        &self,
        mut attributes: Attributes,
        umask: Option<u32>,
    ) -> io::Result<()> {
        let (parent, name) = self.handle()?;
        attributes.mode = attributes.mode.or(umask.map(|umask| 0o777 & !umask));
        // It stays private until it has its owner.
        fs::mkdirat(
            parent,
            name,
            Mode::from_raw_mode(if attributes.mode.is_some() { 0o700 } else { 0o777 }),
        )?;
        let directory = self.open_with(OPEN | OFlags::DIRECTORY, 0)?;
        set_owner(directory.as_fd(), attributes)
            .and_then(|()| {
                attributes
                    .mode
                    .map_or(Ok(()), |mode| fs::fchmod(&directory, Mode::from_raw_mode(mode)))
            })
            .inspect_err(|_| drop(self.remove()))
            .map_err(Into::into)
    }

    pub fn create_symlink(&self, target: &str) -> io::Result<()> {
        let (parent, name) = self.handle()?;
        let temporary = temporary_name()?;
        fs::symlinkat(target, parent, &temporary)?;
        Ok(fs::renameat(parent, &temporary, parent, name).inspect_err(|_| {
            // The failed rename is the error worth reporting.
            let _ = fs::unlinkat(parent, &temporary, AtFlags::empty());
        })?)
    }

    pub fn link_as(&self, new: &Place) -> io::Result<()> {
        let ((parent, name), (new_parent, new_name)) = (self.handle()?, new.handle()?);
        Ok(fs::linkat(parent, name, new_parent, new_name, AtFlags::empty())?)
    }

    pub fn rename_to(&self, new: &Place) -> io::Result<()> {
        let ((parent, name), (new_parent, new_name)) = (self.handle()?, new.handle()?);
        Ok(fs::renameat(parent, name, new_parent, new_name)?)
    }

    pub fn remove(&self) -> io::Result<()> {
        let (parent, name) = self.handle()?;
        match fs::unlinkat(parent, name, AtFlags::empty()) {
            Err(Errno::ISDIR) => Ok(fs::unlinkat(parent, name, AtFlags::REMOVEDIR)?),
            other => Ok(other?),
        }
    }

    pub fn remove_tree(&self) -> io::Result<()> {
        if self.real_path().parent().is_none() {
            return Err(io::Error::other("it is the root directory"));
        }
        let (parent, name) = self.handle()?;
        remove_tree(parent, name, 0)
    }

    pub fn set_attributes(&self, attributes: Attributes) -> io::Result<()> {
        let pinned = self.pin()?;
        set_owner(pinned.as_fd(), attributes)?;
        // A link has no mode, and a pinned handle can be given one only through /proc.
        if let Some(mode) = attributes.mode
            && FileType::from_raw_mode(fs::fstat(&pinned)?.st_mode) != FileType::Symlink
        {
            fs::chmod(format!("/proc/self/fd/{}", pinned.as_raw_fd()), Mode::from_raw_mode(mode))?;
        }
        Ok(())
    }

    pub fn set_times(&self, accessed: f64, modified: f64) -> io::Result<()> {
        let (parent, name) = self.handle()?;
        let time = |seconds: f64| Timespec {
            tv_sec: seconds.floor() as i64,
            tv_nsec: (seconds.rem_euclid(1.0) * 1e9) as _,
        };
        let times = Timestamps { last_access: time(accessed), last_modification: time(modified) };
        Ok(fs::utimensat(parent, name, &times, AtFlags::SYMLINK_NOFOLLOW)?)
    }
}

pub(super) fn set_owner(
    file: BorrowedFd<'_>,
    Attributes { uid, gid, .. }: Attributes,
) -> Result<(), Errno> {
    match (uid, gid) {
        (None, None) => Ok(()),
        (Some(u32::MAX), _) | (_, Some(u32::MAX)) => Err(Errno::INVAL),
        _ => fs::chownat(
            file,
            "",
            uid.map(Uid::from_raw),
            gid.map(Gid::from_raw),
            AtFlags::EMPTY_PATH,
        ),
    }
}

/// Hidden and with no extension, so that nothing which reads a whole directory picks it up.
pub(super) fn temporary_name() -> io::Result<String> {
    Ok(format!(
        ".saltern-{:016x}",
        getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?
    ))
}

fn children(directory: BorrowedFd<'_>) -> io::Result<Vec<(OsString, FileType)>> {
    let mut children = Vec::new();
    for entry in Dir::read_from(directory)? {
        let entry = entry?;
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        if name != "." && name != ".." {
            let kind = match entry.file_type() {
                FileType::Unknown => FileType::from_raw_mode(
                    fs::statat(directory, name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode,
                ),
                known => known,
            };
            children.push((name.into(), kind));
        }
    }
    Ok(children)
}

fn remove_tree(parent: BorrowedFd<'_>, name: &OsStr, depth: usize) -> io::Result<()> {
    match fs::unlinkat(parent, name, AtFlags::empty()) {
        Err(Errno::ISDIR) if depth < MAX_TREE_DEPTH => {}
        Err(Errno::ISDIR) => {
            return Err(io::Error::other(format!(
                "it is more than {MAX_TREE_DEPTH} directories deep"
            )));
        }
        Err(Errno::NOENT) if depth > 0 => return Ok(()),
        other => return Ok(other?),
    }
    // Trying the directory itself first finds a mount point before anything in it is lost.
    match fs::unlinkat(parent, name, AtFlags::REMOVEDIR) {
        Err(Errno::NOTEMPTY | Errno::EXIST) => {}
        Err(Errno::BUSY) => {
            return Err(io::Error::other(format!(
                "a file system is mounted on {}",
                name.display()
            )));
        }
        other => return Ok(other?),
    }
    let directory = fs::openat(parent, name, OPEN | OFlags::DIRECTORY, Mode::empty())?;
    for (child, _) in children(directory.as_fd())? {
        remove_tree(directory.as_fd(), &child, depth + 1)?;
    }
    Ok(fs::unlinkat(parent, name, AtFlags::REMOVEDIR)?)
}
