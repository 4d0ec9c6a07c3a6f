use std::collections::HashMap;
use std::os::fd::{AsFd, AsRawFd};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::inotify::{AddWatchFlags as Mask, InitFlags, Inotify, InotifyEvent, WatchDescriptor};
use saltern_core::CallError;
use wasmtime::component::Resource;

use super::files::Access;
use super::{Guest, Result};
use crate::bindings::Error;
use crate::bindings::wit::watches::{Change, ChangeKind, Host, HostWatcher};

/// Watches come out of one allowance for all of a user's processes.
const MAX_WATCHES: usize = 16_384;
/// How long a cancelled job may go on waiting.
const WAIT_SLICE: Duration = Duration::from_millis(200);

const KINDS: [(ChangeKind, Mask); 13] = [
    (ChangeKind::Accessed, Mask::IN_ACCESS),
    (ChangeKind::Attributes, Mask::IN_ATTRIB),
    (ChangeKind::Opened, Mask::IN_OPEN),
    (ChangeKind::Modified, Mask::IN_MODIFY),
    (ChangeKind::ClosedAfterWriting, Mask::IN_CLOSE_WRITE),
    (ChangeKind::ClosedWithoutWriting, Mask::IN_CLOSE_NOWRITE),
    (ChangeKind::Created, Mask::IN_CREATE),
    (ChangeKind::Deleted, Mask::IN_DELETE),
    (ChangeKind::MovedFrom, Mask::IN_MOVED_FROM),
    (ChangeKind::MovedTo, Mask::IN_MOVED_TO),
    (ChangeKind::DeletedItself, Mask::IN_DELETE_SELF),
    (ChangeKind::MovedItself, Mask::IN_MOVE_SELF),
    (ChangeKind::Overflow, Mask::IN_Q_OVERFLOW),
];

pub struct Watcher {
    inotify: Inotify,
    paths: HashMap<WatchDescriptor, String>,
}

impl Watcher {
    fn change(&mut self, event: InotifyEvent) -> Option<Change> {
        if event.mask.contains(Mask::IN_IGNORED) {
            self.paths.remove(&event.wd);
        }
        let (kind, _) = KINDS.into_iter().find(|(_, mask)| event.mask.contains(*mask))?;
        let watched = self.paths.get(&event.wd).map_or("", String::as_str);
        let path = match event.name {
            Some(name) => format!("{}/{}", watched.trim_end_matches('/'), name.display()),
            None => watched.into(),
        };
        Some(Change { kind, path, is_directory: event.mask.contains(Mask::IN_ISDIR) })
    }

    fn take(&mut self, wait: Duration) -> nix::Result<Vec<Change>> {
        let mut ready = [PollFd::new(self.inotify.as_fd(), PollFlags::POLLIN)];
        let wait = PollTimeout::try_from(wait).unwrap_or(PollTimeout::ZERO);
        match poll(&mut ready, wait).and_then(|_| self.inotify.read_events()) {
            Err(Errno::EAGAIN | Errno::EINTR) => Ok(Vec::new()),
            events => Ok(events?.into_iter().filter_map(|event| self.change(event)).collect()),
        }
    }
}

impl Host for Guest {
    fn new_watcher(&mut self) -> Result<Resource<Watcher>> {
        self.current()?;
        let inotify = Inotify::init(InitFlags::IN_CLOEXEC | InitFlags::IN_NONBLOCK)
            .map_err(|error| Error::io("watch files", error))?;
        Ok(self.resources.push(Watcher { inotify, paths: HashMap::new() })?)
    }
}

impl HostWatcher for Guest {
    fn add(
        &mut self,
        watcher: Resource<Watcher>,
        path: String,
        kinds: Vec<ChangeKind>,
    ) -> Result<()> {
        let failed = |error| Error::io(format_args!("watch {path}"), error);
        let pinned = self.locate(&path, true, Access::Read)?.pin().map_err(failed)?;
        let Watcher { inotify, paths } = self.resources.get_mut(&watcher)?;
        if paths.len() >= MAX_WATCHES {
            return Err(Error::failed(format!("a watcher takes at most {MAX_WATCHES} paths")));
        }
        let wanted = KINDS.into_iter().filter(|(kind, _)| kinds.contains(kind));
        let checked = format!("/proc/self/fd/{}", pinned.as_raw_fd());
        let watch = inotify.add_watch(checked.as_str(), wanted.map(|(_, mask)| mask).collect());
        paths.insert(watch.map_err(|error| failed(error.into()))?, path);
        Ok(())
    }

    fn take(&mut self, watcher: Resource<Watcher>, timeout: f64) -> Result<Vec<Change>> {
        let deadline = Instant::now() + self.timeout(timeout)?;
        loop {
            self.check_cancellation().map_err(CallError::from)?;
            let left = deadline.saturating_duration_since(Instant::now());
            let changes = (self.resources.get_mut(&watcher)?.take(left.min(WAIT_SLICE)))
                .map_err(|error| Error::io("read the changes to files", error))?;
            if !changes.is_empty() || left <= WAIT_SLICE {
                return Ok(changes);
            }
        }
    }

    fn drop(&mut self, watcher: Resource<Watcher>) -> wasmtime::Result<()> {
        Ok(self.resources.delete(watcher).map(drop)?)
    }
}
