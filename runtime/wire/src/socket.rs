//! What the thread that owns a ZeroMQ socket needs: word of its connections, and a mailbox.

use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use nix::libc;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use saltern_core::Config;
pub use saltern_core::lock;
use zmq::{PollItem, SocketEvent};

/// A context whose descriptors no program inherits. libzmq leaves its epoll sets open across
/// `exec`, and a program that runs as another user could add a pointer of its own to one.
pub fn context() -> zmq::Result<zmq::Context> {
    let context = zmq::Context::new();
    // The first socket starts the threads that have those sets.
    drop(context.socket(zmq::PAIR)?);
    let entries = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let numbers = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<i32>().ok());
    for number in numbers.filter(|number| *number > libc::STDERR_FILENO) {
        // SAFETY: it only sets a flag, and fails harmlessly on a number that was closed meanwhile.
        unsafe { libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
    Ok(context)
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
pub fn wait(items: &mut [PollItem], deadline: Option<Instant>) {
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let milliseconds =
        left.map_or(-1, |left| left.as_micros().div_ceil(1000).min(3_600_000) as i64);
    _ = zmq::poll(items, milliseconds);
}

/// A message's last three frames, and how many it had.
pub struct Frames {
    pub first: Option<zmq::Message>,
    pub label: Option<zmq::Message>,
    pub body: zmq::Message,
    pub count: usize,
    /// What the frames after the first took on the wire.
    pub bytes: usize,
}

impl Frames {
    pub fn receive(socket: &zmq::Socket) -> Option<Self> {
        let body = socket.recv_msg(zmq::DONTWAIT).ok()?;
        let mut frames = Self { first: None, label: None, body, count: 1, bytes: 0 };
        while frames.body.get_more() {
            let next = socket.recv_msg(zmq::DONTWAIT).ok()?;
            frames.bytes += next.len() + if next.len() > 255 { 9 } else { 2 };
            frames.first = frames.label.replace(std::mem::replace(&mut frames.body, next));
            frames.count += 1;
        }
        Some(frames)
    }

    pub fn label(&self) -> &[u8] {
        self.label.as_deref().unwrap_or_default()
    }
}

/// A socket that reports on its connections. It must be dropped before its [`Monitor`].
pub struct Monitored {
    pub socket: zmq::Socket,
}

/// Hears a [`Monitored`] socket's events, on any thread.
pub struct Monitor(zmq::Socket);

impl Monitored {
    pub fn new(
        context: &zmq::Context,
        kind: zmq::SocketType,
        events: &[SocketEvent],
    ) -> zmq::Result<(Self, Monitor)> {
        let (socket, monitor) = (context.socket(kind)?, context.socket(zmq::PAIR)?);
        let endpoint = unused_endpoint();
        socket.set_linger(0)?;
        socket.monitor(&endpoint, events.iter().map(|event| i32::from(event.to_raw())).sum())?;
        // ZeroMQ's own thread would block on a full queue of events.
        monitor.set_rcvhwm(0)?;
        monitor.connect(&endpoint)?;
        Ok((Self { socket }, Monitor(monitor)))
    }

    pub fn poll_item(&self) -> PollItem<'_> {
        self.socket.as_poll_item(zmq::POLLIN)
    }
}

impl Monitor {
    pub fn socket(&self) -> &zmq::Socket {
        &self.0
    }

    pub fn poll_item(&self) -> PollItem<'_> {
        self.0.as_poll_item(zmq::POLLIN)
    }

    /// The next event, and the descriptor of the connection that it is about.
    pub fn event(&self) -> Option<(SocketEvent, i32)> {
        let frames = Frames::receive(&self.0)?;
        let (event, rest) = frames.label().split_first_chunk()?;
        let event = SocketEvent::from_raw(u16::from_ne_bytes(*event));
        Some((event, i32::from_ne_bytes(*rest.first_chunk()?)))
    }
}

impl Drop for Monitored {
    /// An event with nobody to hear it blocks ZeroMQ's thread for ever, so ask for none.
    fn drop(&mut self) {
        _ = self.socket.monitor(&unused_endpoint(), 0);
    }
}

fn unused_endpoint() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    format!("inproc://monitor-{}", COUNT.fetch_add(1, Ordering::Relaxed))
}

/// A queue whose reader can wait on it together with sockets.
pub struct Mailbox<T> {
    /// `None` once closed.
    items: Mutex<Option<Vec<T>>>,
    bell: UnixStream,
    ear: UnixStream,
}

impl<T> Mailbox<T> {
    pub fn new() -> io::Result<Self> {
        let (bell, ear) = UnixStream::pair()?;
        bell.set_nonblocking(true)?;
        ear.set_nonblocking(true)?;
        Ok(Self { items: Mutex::new(Some(Vec::new())), bell, ear })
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
            _ = (&self.ear).read(&mut [0; 8]);
        }
        Some(items)
    }

    /// Returns what was left.
    pub fn close(&self) -> Vec<T> {
        let left = lock(&self.items).take();
        self.ring();
        left.unwrap_or_default()
    }

    pub fn poll_item(&self) -> PollItem<'_> {
        PollItem::from_fd(self.ear.as_raw_fd(), zmq::POLLIN)
    }

    fn ring(&self) {
        _ = (&self.bell).write(&[0]);
    }
}
