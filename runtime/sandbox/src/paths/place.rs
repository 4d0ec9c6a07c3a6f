//! Resolves a path one name at a time, keeping track of where it really is.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, ResolveFlags, Stat};
use rustix::io::Errno;

use crate::rehearsal::on_disk;

/// The kernel's own limit.
const MAX_LINKS: u32 = 40;
const MAX_PATH_BYTES: usize = 4096;
const HANDLE: OFlags = OFlags::PATH.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

#[derive(Clone, Copy)]
pub(crate) struct Links {
    pub follow_last: bool,
    /// Follows another user's link even to what that user does not own.
    pub follow_foreign: bool,
}

/// Where a path leads. Nothing need be there.
pub(crate) struct Place {
    real: PathBuf,
    /// An error is kept until the place has been checked, so that it tells nothing of forbidden paths.
    parent: Result<OwnedFd, Obstacle>,
    /// What was there when it was found, if finding it took a look.
    pub(super) seen: Option<Stat>,
}

#[derive(Clone)]
enum Obstacle {
    System(Errno),
    ForeignLink { link: PathBuf, owner: u32 },
}

impl From<Errno> for Obstacle {
    fn from(error: Errno) -> Self {
        Self::System(error)
    }
}

impl From<&Obstacle> for io::Error {
    fn from(obstacle: &Obstacle) -> Self {
        match obstacle {
            Obstacle::System(error) => (*error).into(),
            Obstacle::ForeignLink { link, owner } => io::Error::other(format!(
                "the link {} belongs to user {owner} and leads to what that user does not own\n\
                 hint: if you trust the link, give it to root, or name its target directly",
                link.display()
            )),
        }
    }
}

impl Place {
    /// `path` must be absolute.
    pub fn find(path: &Path, links: Links) -> Self {
        if path.as_os_str().len() > MAX_PATH_BYTES {
            return Self { real: "/".into(), parent: Err(Errno::NAMETOOLONG.into()), seen: None };
        }
        Self::without_links(path, links).unwrap_or_else(|| {
            let mut walk =
                Walk { links, links_left: MAX_LINKS, real: "/".into(), handles: Ok(Vec::new()) };
            walk.descend(path, links.follow_last);
            Self { parent: walk.parent(), real: walk.real, seen: None }
        })
    }

    /// Most paths have no link in them, which one system call can confirm.
    fn without_links(path: &Path, links: Links) -> Option<Self> {
        if path.components().any(|part| part == Component::ParentDir) {
            return None;
        }
        let flags = HANDLE | OFlags::DIRECTORY;
        let parent = fs::openat2(
            fs::CWD,
            &*on_disk(path.parent()?),
            flags,
            Mode::empty(),
            ResolveFlags::NO_SYMLINKS,
        )
        .ok()?;
        let name = path.file_name()?;
        let look = || fs::statat(&parent, name, AtFlags::SYMLINK_NOFOLLOW).ok();
        let seen = links.follow_last.then(look).flatten();
        let is_link =
            seen.is_some_and(|it| FileType::from_raw_mode(it.st_mode) == FileType::Symlink);
        (!is_link).then(|| Self { real: path.components().collect(), parent: Ok(parent), seen })
    }

    /// Past something missing or unreadable, this is the rest of the path as written.
    pub fn real_path(&self) -> &Path {
        &self.real
    }

    pub fn into_real_path(self) -> PathBuf {
        self.real
    }

    /// The real path, unless something other than a missing directory was in the way.
    pub fn checked_real_path(self) -> io::Result<PathBuf> {
        match &self.parent {
            Ok(_) | Err(Obstacle::System(Errno::NOENT | Errno::NOTDIR)) => Ok(self.real),
            Err(obstacle) => Err(obstacle.into()),
        }
    }

    /// The parent directory, and the name in it.
    pub(super) fn handle(&self) -> io::Result<(BorrowedFd<'_>, &OsStr)> {
        let parent = self.parent.as_ref().map_err(io::Error::from)?;
        Ok((parent.as_fd(), self.real.file_name().unwrap_or(".".as_ref())))
    }
}

struct Walk {
    links: Links,
    links_left: u32,
    real: PathBuf,
    /// One for each name of `real`. The last is `None` when nothing has that name.
    handles: Result<Vec<Option<OwnedFd>>, Obstacle>,
}

impl Walk {
    fn descend(&mut self, path: &Path, follow_last: bool) {
        let mut parts = path.components().peekable();
        while let Some(part) = parts.next() {
            match part {
                Component::RootDir => while self.ascend() {},
                Component::ParentDir => drop(self.ascend()),
                Component::Normal(name) => {
                    if let Err(obstacle) = self.step(name, follow_last || parts.peek().is_some()) {
                        self.handles = Err(obstacle);
                    }
                }
                Component::CurDir | Component::Prefix(_) => {}
            }
        }
    }

    /// Goes back the way we came, never through `..`, which a rename could point elsewhere.
    fn ascend(&mut self) -> bool {
        if let Ok(handles) = &mut self.handles {
            handles.pop();
        }
        self.real.pop()
    }

    fn step(&mut self, name: &OsStr, follow: bool) -> Result<(), Obstacle> {
        self.real.push(name);
        let handles = self.handles.as_mut().map_err(|obstacle| obstacle.clone())?;
        let opened = match handles.last() {
            None => fs::open(&*on_disk(&self.real), HANDLE, Mode::empty()),
            Some(Some(parent)) => fs::openat(parent, name, HANDLE, Mode::empty()),
            Some(None) => return Err(Errno::NOENT.into()),
        };
        let handle = match opened {
            Err(Errno::NOENT) => None,
            other => Some(other?),
        };
        if follow && let Some(handle) = &handle {
            let stat = fs::fstat(handle)?;
            if FileType::from_raw_mode(stat.st_mode) == FileType::Symlink {
                let target = fs::readlinkat(handle, "", Vec::new())?;
                return self.follow(OsStr::from_bytes(target.as_bytes()).into(), stat.st_uid);
            }
        }
        handles.push(handle);
        Ok(())
    }

    fn follow(&mut self, target: OsString, owner: u32) -> Result<(), Obstacle> {
        self.links_left = self.links_left.checked_sub(1).ok_or(Errno::LOOP)?;
        let link = self.real.clone();
        self.real.pop();
        self.descend(target.as_ref(), true);
        if self.links.follow_foreign || owner == 0 || owner == rustix::process::geteuid().as_raw() {
            return Ok(());
        }
        // For a link to nothing, what counts is the directory that a new file would land in.
        let reached =
            self.handles.as_ref().ok().and_then(|handles| handles.iter().flatten().next_back());
        match reached.map(fs::fstat).transpose()? {
            Some(stat) if stat.st_uid == owner => Ok(()),
            _ => Err(Obstacle::ForeignLink { link, owner }),
        }
    }

    fn parent(&mut self) -> Result<OwnedFd, Obstacle> {
        let handles = self.handles.as_mut().map_err(|obstacle| obstacle.clone())?;
        handles.pop();
        match handles.pop() {
            None => Ok(fs::open(&*on_disk("/".as_ref()), HANDLE, Mode::empty())?),
            Some(parent) => parent.ok_or(Errno::NOENT.into()),
        }
    }
}
