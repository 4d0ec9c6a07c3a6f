//! Either end of a connection to the master's socket.

use std::io::{self, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use saltern_value::{Map, Value};
use saltern_wire::local;

pub struct Connection(BufReader<UnixStream>);

impl Connection {
    pub fn new(stream: UnixStream) -> Self {
        Self(BufReader::new(stream))
    }

    pub fn send(&mut self, message: Map) -> io::Result<()> {
        local::send(self.0.get_mut(), &message.into())
    }

    pub fn send_frame(&mut self, frame: &[u8]) -> io::Result<()> {
        self.0.get_mut().write_all(frame)
    }

    /// `None` if the other end has closed.
    pub fn receive(&mut self) -> io::Result<Option<Map>> {
        self.receive_at_most(u64::MAX)
    }

    pub fn receive_at_most(&mut self, bytes: u64) -> io::Result<Option<Map>> {
        let mut limited = (&mut self.0).take(bytes);
        match local::receive(&mut limited) {
            Err(_) if limited.limit() == 0 => {
                Err(io::Error::other(format!("the request has more than {bytes} bytes")))
            }
            received => Self::as_map(received?),
        }
    }

    fn as_map(received: Option<Value>) -> io::Result<Option<Map>> {
        match received {
            Some(Value::Map(message)) => Ok(Some(message)),
            Some(other) => Err(io::Error::other(format!("a message is {}", other.kind()))),
            None => Ok(None),
        }
    }

    /// Whether there is something to [`Self::receive`] within `patience`.
    pub fn wait(&self, patience: Duration) -> io::Result<bool> {
        let start = Instant::now();
        while self.0.buffer().is_empty() {
            let left = patience.saturating_sub(start.elapsed());
            let milliseconds = left.as_micros().div_ceil(1000).try_into();
            match self.poll(PollFlags::POLLIN, milliseconds.unwrap_or(PollTimeout::MAX)) {
                Ok(true) => break,
                Ok(false) if start.elapsed() >= patience => return Ok(false),
                Ok(false) | Err(Errno::EINTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(true)
    }

    pub fn is_closed(&self) -> bool {
        self.poll(PollFlags::empty(), PollTimeout::ZERO) == Ok(true)
    }

    /// A hang-up is reported whatever is asked for.
    fn poll(&self, wanted: PollFlags, timeout: PollTimeout) -> nix::Result<bool> {
        Ok(poll(&mut [PollFd::new(self.0.get_ref().as_fd(), wanted)], timeout)? > 0)
    }
}
