//! One `ssh` process. A single thread moves its three streams, so none can block another.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use saltern_core::Cancellation;

use super::gate::Pass;
use super::{Output, Stream, Watcher};
use crate::{Error, Failure};

/// The most that a host can make this process hold.
const MAX_HELD_BYTES: usize = 128 << 20;
const PIECE_BYTES: usize = 256 << 10;
const LAST_WORDS_BYTES: usize = 4096;
const RECHECK_MILLISECONDS: u8 = 100;

/// How long to wait, and what may end the wait early.
pub(crate) struct Patience<'a> {
    limit: Option<Duration>,
    /// Without it, the limit is on the time since anything moved.
    start: Option<Instant>,
    cancellation: &'a Cancellation,
}

impl<'a> Patience<'a> {
    pub fn total(limit: Option<Duration>, cancellation: &'a Cancellation) -> Self {
        Self { limit, start: Some(Instant::now()), cancellation }
    }

    pub fn while_moving(limit: Duration, cancellation: &'a Cancellation) -> Self {
        Self { limit: Some(limit), start: None, cancellation }
    }

    fn check(&self, last_moved: Instant) -> Result<(), Error> {
        self.cancellation.check().map_err(|cause| Error::new(Failure::Cancelled, cause))?;
        match self.limit.filter(|limit| self.start.unwrap_or(last_moved).elapsed() > *limit) {
            Some(limit) => Err(Error::new(
                Failure::TimedOut,
                format!("Timed out after {} seconds", limit.as_secs_f32()),
            )),
            None => Ok(()),
        }
    }
}

/// One end of a pair of sockets, with what has been read from it.
struct Incoming {
    socket: UnixStream,
    bytes: Vec<u8>,
    is_open: bool,
    /// How many of the bytes are known not to start what is being waited for.
    searched: usize,
}

impl Incoming {
    fn pair() -> io::Result<(Self, OwnedFd)> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        Ok((Self { socket, bytes: Vec::new(), is_open: true, searched: 0 }, theirs.into()))
    }

    /// Whether anything came.
    fn read(&mut self) -> bool {
        let before = self.bytes.len();
        match (&self.socket).take(PIECE_BYTES as u64).read_to_end(&mut self.bytes) {
            Ok(PIECE_BYTES) => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            _ => self.is_open = false,
        }
        self.bytes.len() > before
    }

    /// Whether `text` has come. The same must be asked for until [`Self::take_before`].
    fn has(&mut self, text: &str) -> bool {
        let rest = &self.bytes[self.searched..];
        let found = memchr::memmem::find(rest, text.as_bytes());
        self.searched += found.unwrap_or(rest.len().saturating_sub(text.len()));
        found.is_some()
    }

    /// Takes all up to the `text` that it [`Self::has`], and drops that.
    fn take_before(&mut self, text: &str) -> String {
        let rest = self.bytes.split_off(self.searched + text.len());
        self.bytes.truncate(self.searched);
        let before = self.take_text();
        self.bytes = rest;
        before
    }

    fn take_text(&mut self) -> String {
        self.searched = 0;
        String::from_utf8_lossy(&std::mem::take(&mut self.bytes)).into_owned()
    }
}

pub(crate) struct Session {
    ssh: Child,
    /// Both its stdin and its stdout, which saves a descriptor.
    stdout: Incoming,
    stderr: Incoming,
    unsent: Vec<u8>,
    sent: usize,
    last_moved: Instant,
    _pass: Pass,
}

impl Session {
    pub(super) fn spawn(mut ssh: Command, pass: Pass) -> Result<Self, Error> {
        let spawn = || -> io::Result<Self> {
            let ((stdout, both), (stderr, errors)) = (Incoming::pair()?, Incoming::pair()?);
            let ssh = ssh.stdin(both.try_clone()?).stdout(both).stderr(errors).spawn()?;
            let (unsent, last_moved) = (Vec::new(), Instant::now());
            Ok(Self { ssh, stdout, stderr, unsent, sent: 0, last_moved, _pass: pass })
        };
        spawn().map_err(|error| {
            let is_missing = error.kind() == ErrorKind::NotFound;
            let hint = if is_missing { "\nhint: install OpenSSH's client" } else { "" };
            Error::local(format!("cannot start ssh: {error}{hint}"))
        })
    }

    /// Gives the waiting shell its script, as one line: `read` leaves what follows to the script.
    pub fn start(&mut self, script: &str) -> Result<(), Error> {
        if script.contains('\0') {
            return Err(Error::local("a command cannot hold a NUL character"));
        }
        if !script.contains('\n') {
            self.send(format!("{script}\n").as_bytes());
            return Ok(());
        }
        let line = super::quote(&script.replace('\\', r"\\").replace('\n', r"\n"));
        self.send(format!("eval \"$(printf %b {line})\"\n").as_bytes());
        Ok(())
    }

    /// Queues input, which goes out during later waits.
    pub fn send(&mut self, bytes: &[u8]) {
        self.unsent.extend_from_slice(bytes);
        self.last_moved = Instant::now();
    }

    /// Stops early if the other side ends.
    pub fn send_all(&mut self, input: &mut dyn Read, patience: &Patience) -> Result<(), Error> {
        while !self.has_ended() {
            let read = input.take(PIECE_BYTES as u64).read_to_end(&mut self.unsent);
            let length = read.map_err(|error| Error::local(format!("cannot read: {error}")))?;
            self.flush(patience)?;
            if length == 0 {
                break;
            }
        }
        Ok(())
    }

    pub fn flush(&mut self, patience: &Patience) -> Result<(), Error> {
        while !self.unsent.is_empty() && !self.has_ended() {
            self.exchange(patience, None)?;
        }
        Ok(())
    }

    /// Waits briefly until a stream or `other` is ready, and moves what can be moved.
    pub(super) fn exchange(
        &mut self,
        patience: &Patience,
        other: Option<BorrowedFd>,
    ) -> Result<(), Error> {
        patience.check(self.last_moved)?;
        let mut wanted = PollFlags::POLLIN;
        wanted.set(PollFlags::POLLOUT, !self.unsent.is_empty());
        let stderr = self.stderr.is_open.then(|| self.stderr.socket.as_fd());
        let mut ready = vec![PollFd::new(self.stdout.socket.as_fd(), wanted)];
        ready.extend(stderr.into_iter().chain(other).map(|fd| PollFd::new(fd, PollFlags::POLLIN)));
        // An interruption only shortens the wait.
        _ = poll(&mut ready, RECHECK_MILLISECONDS);
        if self.write() | self.stdout.read() | self.stderr.read() {
            self.last_moved = Instant::now();
        }
        if self.stdout.bytes.len() + self.stderr.bytes.len() > MAX_HELD_BYTES {
            let message = format!("the host sent more than {} MiB at once", MAX_HELD_BYTES >> 20);
            return Err(Error::new(Failure::Remote, message));
        }
        Ok(())
    }

    fn write(&mut self) -> bool {
        if self.unsent.is_empty() {
            return false;
        }
        match self.stdout.socket.write(&self.unsent[self.sent..]) {
            Ok(length) => self.sent += length,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return false,
            // Nobody reads it any more, and the exit status will say why.
            Err(_) => self.sent = self.unsent.len(),
        }
        if self.sent == self.unsent.len() {
            (self.unsent, self.sent) = (Vec::new(), 0);
        }
        true
    }

    pub fn has_ended(&self) -> bool {
        !self.stdout.is_open
    }

    /// Once both streams have shown the line `mark`, takes what came before it on each.
    pub(super) fn take_before(&mut self, mark: &str) -> Option<(String, String)> {
        let line = format!("{mark}\n");
        (self.stdout.has(&line) && self.stderr.has(&line))
            .then(|| (self.stdout.take_before(&line), self.stderr.take_before(&line)))
    }

    pub(super) fn take_prompt(&mut self, prompt: &str) -> bool {
        let found = memchr::memmem::find(&self.stderr.bytes, prompt.as_bytes());
        self.stderr.searched = 0;
        found.map(|start| self.stderr.bytes.drain(..start + prompt.len())).is_some()
    }

    /// What comes before `mark`, with the exit status on the line after it. `None` at the end.
    pub(super) fn output_before(
        &mut self,
        mark: &str,
        patience: &Patience,
    ) -> Result<Option<Output>, Error> {
        loop {
            if let Some((stdout, stderr)) = self.take_before(mark) {
                let retcode = self.line(patience)?.map(|status| status.parse().unwrap_or(255));
                return Ok(retcode.map(|retcode| Output { stdout, stderr, retcode }));
            } else if self.has_ended() {
                return Ok(None);
            }
            self.exchange(patience, None)?;
        }
    }

    /// The next line of stdout, or `None` at its end.
    pub fn line(&mut self, patience: &Patience) -> Result<Option<String>, Error> {
        while !self.stdout.has("\n") {
            if self.has_ended() {
                return Ok(None);
            }
            self.exchange(patience, None)?;
        }
        Ok(Some(self.stdout.take_before("\n")))
    }

    /// The end of what has come on stderr, for a message.
    pub fn last_words(&mut self) -> String {
        while self.stderr.read() && self.stderr.bytes.len() < MAX_HELD_BYTES {}
        self.stderr.bytes.drain(..self.stderr.bytes.len().saturating_sub(LAST_WORDS_BYTES));
        let said = self.stderr.take_text();
        let lines = said.lines().filter(|line| !line.starts_with("Warning: Permanently added"));
        Vec::from_iter(lines).join("\n").trim().into()
    }

    /// Closes its input and waits for its end.
    pub fn finish(
        mut self,
        patience: &Patience,
        mut watch: Option<&mut Watcher<'_>>,
    ) -> Result<Output, Error> {
        self.flush(patience)?;
        _ = self.stdout.socket.shutdown(Shutdown::Write);
        loop {
            if let Some(watch) = &mut watch {
                watch(Stream::Stdout, &std::mem::take(&mut self.stdout.bytes));
                watch(Stream::Stderr, &std::mem::take(&mut self.stderr.bytes));
            }
            // A ProxyCommand may keep stderr open, so its end is not waited for.
            if !self.has_ended() {
                self.exchange(patience, None)?;
            } else if self.stderr.bytes.len() > MAX_HELD_BYTES || !self.stderr.read() {
                break;
            }
        }
        let retcode = self.ssh.wait().ok().and_then(|status| status.code()).unwrap_or(255);
        Ok(Output { stdout: self.stdout.take_text(), stderr: self.stderr.take_text(), retcode })
    }

    pub(super) fn pid(&self) -> u32 {
        self.ssh.id()
    }

    /// For a login that hangs, whose ProxyCommand would stay behind.
    pub(super) fn kill_helpers(&self) {
        _ = killpg(Pid::from_raw(self.pid() as i32), Signal::SIGKILL);
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        _ = self.ssh.kill();
        _ = self.ssh.wait();
    }
}
