//! What a thread that owns sockets needs: a way to wait, and a mailbox.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use nix::libc;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd};
use saltern_core::Config;
pub use saltern_core::lock;

/// Keeps descriptors that the process was started with from the programs that it runs, which may
/// be another user's.
pub fn withhold_descriptors() {
    let entries = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let numbers = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<i32>().ok());
    for number in numbers.filter(|number| *number > libc::STDERR_FILENO) {
        // SAFETY: it only sets a flag, and fails harmlessly on a number that was closed meanwhile.
        unsafe { libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

pub fn raise_descriptor_limit() {
    if let Ok((_, most)) = getrlimit(Resource::RLIMIT_NOFILE) {
        _ = setrlimit(Resource::RLIMIT_NOFILE, most, most);
    }
}

/// A config key's length of time, or else `default` seconds.
pub fn seconds(config: &Config, key: &str, default: f64) -> Duration {
    config.seconds(key).unwrap_or(Duration::from_secs_f64(default))
}

/// A config key's whole number, which may be written as text.
pub fn number<T: std::str::FromStr>(
    config: &Config,
    key: &str,
    default: T,
) -> Result<T, saltern_core::Diagnostic> {
    match config.get(key) {
        saltern_value::Value::Null => Ok(default),
        value => value.to_string().parse().map_err(|_| {
            saltern_core::Diagnostic::new(format!("the config key '{key}' cannot be {value:?}"))
        }),
    }
}

/// Waits until one of the items is ready, a signal comes, or the deadline passes.
pub fn wait(items: &mut [PollFd], deadline: Option<Instant>) {
    _ = rustix::event::poll(items, deadline.map(time_until).as_ref());
}

/// An hour at most, which every way of waiting can take.
pub fn time_until(deadline: Instant) -> Timespec {
    let left = deadline.saturating_duration_since(Instant::now());
    left.min(Duration::from_secs(3600)).try_into().unwrap_or_default()
}

/// A queue whose reader can wait on it together with sockets.
pub struct Mailbox<T> {
    /// `None` once closed.
    items: Mutex<Option<Vec<T>>>,
    bell: OwnedFd,
}

impl<T> Mailbox<T> {
    pub fn new() -> io::Result<Self> {
        let bell = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        Ok(Self { items: Mutex::new(Some(Vec::new())), bell })
    }

    /// Drops the item if the mailbox is closed.
    pub fn post(&self, item: T) {
        if let Some(items) = &mut *lock(&self.items) {
            if items.is_empty() {
                self.ring();
            }
            items.push(item);
        }
    }

    /// Everything posted so far, or `None` once closed.
    pub fn take(&self) -> Option<Vec<T>> {
        let mut guard = lock(&self.items);
        let items = std::mem::take(guard.as_mut()?);
        if !items.is_empty() {
            _ = rustix::io::read(&self.bell, &mut [0; 8]);
        }
        Some(items)
    }

    /// Returns what was left.
    pub fn close(&self) -> Vec<T> {
        let left = lock(&self.items).take();
        self.ring();
        left.unwrap_or_default()
    }

    pub fn poll_item(&self) -> PollFd<'_> {
        PollFd::new(self, PollFlags::IN)
    }

    fn ring(&self) {
        _ = rustix::io::write(&self.bell, &1u64.to_ne_bytes());
    }
}

/// Readable while something waits, and once closed.
impl<T> AsFd for Mailbox<T> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }
}
