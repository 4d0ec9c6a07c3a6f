//! One TCP connection to a master, with its heartbeats.

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::session::Ending;
use super::settings::Settings;
use crate::codec;
use crate::zmtp::{self, Event, Message, Packet, SocketType, Stream};

const CONNECT_TIME: Duration = Duration::from_secs(5);
const READ_BYTES: usize = 64 << 10;
pub const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(10);
/// How long either end puts up with the other's silence.
pub const MAX_SILENCE: Duration = Duration::from_secs(30);

pub struct Connection {
    stream: Stream,
    own: SocketType,
    /// `None` once the master's machine has answered.
    connect_by: Option<Instant>,
    heartbeat_interval: Duration,
    max_silence: Duration,
    next_heartbeat: Instant,
    /// The first heartbeat since the master was last heard.
    unanswered: Option<Instant>,
}

impl Connection {
    pub fn open(own: SocketType, address: SocketAddr, settings: &Settings) -> io::Result<Self> {
        let (now, asked) = (Instant::now(), settings.alive_interval.unwrap_or(Duration::MAX));
        let heartbeat_interval = HEARTBEAT_INTERVAL.min(asked);
        Ok(Self {
            stream: Stream::connect(address, own)?,
            own,
            connect_by: Some(now + CONNECT_TIME),
            heartbeat_interval,
            max_silence: MAX_SILENCE.min(asked),
            // The master puts up with any silence until it has had one.
            next_heartbeat: now,
            unanswered: None,
        })
    }

    pub fn is_up(&self) -> bool {
        self.stream.is_ready()
    }

    /// Whether the master has read enough for another request to be queued.
    pub fn has_room(&self) -> bool {
        self.stream.queued_bytes() < codec::MAX_BYTES
    }

    pub fn poll_item(&self) -> PollFd<'_> {
        let room = if self.stream.is_blocked() { PollFlags::OUT } else { PollFlags::empty() };
        PollFd::new(self.stream.tcp(), PollFlags::IN | room)
    }

    /// When [`Self::exchange`] is due even if the socket is not ready.
    pub fn deadline(&self) -> Option<Instant> {
        self.expiry().into_iter().chain(self.is_up().then_some(self.next_heartbeat)).min()
    }

    fn expiry(&self) -> Option<Instant> {
        let answer_by = self.unanswered.map(|sent| sent + self.max_silence);
        [self.connect_by, answer_by, self.stream.expiry()].into_iter().flatten().min()
    }

    pub fn send(&mut self, label: &[u8], body: Vec<u8>) {
        self.stream.send(Packet::message(Some(label), body));
    }

    /// Writes what it can and reads once, so that no master keeps the thread from other work.
    pub fn exchange(&mut self, max_bytes: usize) -> Result<Vec<Message>, Ending> {
        self.stream.flush();
        let messages = self.read(max_bytes).map_err(|error| match error {
            zmtp::Error::Closed if !self.is_up() => self.silent(),
            error => Ending::lost(error),
        })?;
        let now = Instant::now();
        self.connect_by.take_if(|_| self.stream.tcp().peer_addr().is_ok());
        self.unanswered.take_if(|sent| *sent <= self.stream.heard());
        if self.expiry().is_some_and(|time| time <= now) {
            return Err(self.silent());
        }
        if self.is_up() && self.next_heartbeat <= now {
            self.stream.send_heartbeat(Packet::ping(MAX_SILENCE));
            self.next_heartbeat = now + self.heartbeat_interval;
            self.unanswered.get_or_insert(now);
        }
        Ok(messages)
    }

    fn read(&mut self, max_bytes: usize) -> Result<Vec<Message>, zmtp::Error> {
        let (mut buffer, mut messages) = ([0; READ_BYTES], Vec::new());
        let mut input = self.stream.read(&mut buffer)?;
        while let Some(event) = self.stream.next(&mut input, max_bytes)? {
            match event {
                Event::Ready if self.own == SocketType::Sub => self.stream.subscribe(b""),
                Event::Message(message) => messages.push(message),
                _ => {}
            }
        }
        Ok(messages)
    }

    fn silent(&self) -> Ending {
        Ending::lost(if self.is_up() {
            "it has stopped answering"
        } else {
            "nothing answers there"
        })
    }
}
