//! One connection. Its owner waits for the socket, and decides how much may be queued.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, IoSlice, Read};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::libc::{EINPROGRESS, MSG_NOSIGNAL};
use socket2::{Domain, SockRef, Socket, Type};

use super::{Decoder, Error, Event, Packet, SocketType};
use crate::crypto;

const GREETING_TIME: Duration = Duration::from_secs(30);
/// The most that one read takes of small messages, which bounds the work of a peer's turn.
const TURN_BYTES: usize = 8 << 10;

/// It has no buffers while nothing is half read or half written.
pub struct Stream {
    tcp: TcpStream,
    decoder: Decoder,
    queue: VecDeque<Arc<Packet>>,
    queued_bytes: usize,
    /// How much of the queue's first packet has gone.
    written: usize,
    has_greeted: bool,
    /// The kernel had no room at the last write.
    is_blocked: bool,
    /// Until the greeting is complete, when the connection was made.
    heard: Instant,
    /// From the peer's last heartbeat.
    patience: Duration,
}

impl Stream {
    /// Sends the greeting. If the socket blocks, so do reading and sending.
    pub fn new(tcp: TcpStream, own: SocketType) -> Self {
        // Under libzmq, whoever could guess the routing id could take the connection's place.
        let identity = if own == SocketType::Dealer { crypto::nonce() } else { String::new() };
        let mut stream = Self {
            tcp,
            decoder: Decoder::new(own),
            queue: VecDeque::new(),
            queued_bytes: 0,
            written: 0,
            has_greeted: false,
            is_blocked: false,
            heard: Instant::now(),
            patience: Duration::ZERO,
        };
        stream.send(Packet::greeting(own, identity.as_bytes()));
        stream
    }

    /// Does not wait. A connection that fails later is [`Error::Closed`] when it is read.
    pub fn connect(address: SocketAddr, own: SocketType) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(address), Type::STREAM.nonblocking(), None)?;
        socket.set_tcp_nodelay(true)?;
        match socket.connect(&address.into()) {
            Err(error) if error.raw_os_error() != Some(EINPROGRESS) => Err(error),
            _ => Ok(Self::new(socket.into(), own)),
        }
    }

    pub fn tcp(&self) -> &TcpStream {
        &self.tcp
    }

    pub fn is_ready(&self) -> bool {
        self.decoder.is_ready()
    }

    /// Whether to call [`Self::flush`] when the socket has room.
    pub fn is_blocked(&self) -> bool {
        self.is_blocked
    }

    /// The bytes of a message that is not yet whole.
    pub fn backlog(&self) -> usize {
        self.decoder.backlog()
    }

    pub fn queued_packets(&self) -> usize {
        self.queue.len()
    }

    pub fn queued_bytes(&self) -> usize {
        self.queued_bytes
    }

    /// The peer's last sign of life.
    pub fn heard(&self) -> Instant {
        self.heard
    }

    /// When to give up on a peer that has not finished its greeting, or whose heartbeats stopped.
    pub fn expiry(&self) -> Option<Instant> {
        let time = if self.is_ready() { self.patience } else { GREETING_TIME };
        (!time.is_zero()).then(|| self.heard + time)
    }

    /// Writes what the kernel has room for, and queues the rest. It does not fail: reading finds
    /// that a connection is over, after whatever the peer sent last.
    pub fn send(&mut self, packet: impl Into<Arc<Packet>>) {
        let packet = packet.into();
        self.queued_bytes += packet.size();
        self.queue.push_back(packet);
        if !self.is_blocked {
            self.flush();
        }
    }

    /// Only once it is ready, as the form depends on the peer's version.
    pub fn subscribe(&mut self, topic: &[u8]) {
        self.send(Packet::subscription(topic, self.decoder.is_peer_3_0()));
    }

    /// Bytes that already wait would reach the peer first, and show as much.
    pub fn send_heartbeat(&mut self, packet: Packet) {
        if self.is_ready() && self.queue.is_empty() {
            self.send(packet);
        }
    }

    pub fn flush(&mut self) {
        let was_blocked = std::mem::take(&mut self.is_blocked);
        // Nothing may follow the greeting until the peer's has come.
        while let Some(packet) = self.queue.front().filter(|_| !self.has_greeted || self.is_ready())
        {
            let mut slices = packet.parts().map(IoSlice::new);
            let mut rest = &mut slices[..];
            IoSlice::advance_slices(&mut rest, self.written);
            let left = packet.size() - self.written;
            let count = match SockRef::from(&self.tcp).send_vectored_with_flags(rest, MSG_NOSIGNAL)
            {
                Ok(count) => count,
                Err(error) if is_transient(&error) => 0,
                Err(_) => {
                    _ = self.tcp.shutdown(std::net::Shutdown::Both);
                    left
                }
            };
            // The peer has made room. It cannot answer a heartbeat that is behind a long message.
            if was_blocked && count > 0 && self.is_ready() {
                self.heard = Instant::now();
            }
            self.queued_bytes -= count;
            if count < left {
                (self.written, self.is_blocked) = (self.written + count, true);
                return;
            }
            (self.written, self.has_greeted) = (0, true);
            self.queue.pop_front();
        }
        if self.queue.is_empty() {
            self.queue = VecDeque::new();
        }
    }

    /// Reads once, perhaps nothing. All of it must go to [`Self::next`] before the next read.
    pub fn read<'a>(&mut self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let most = self.decoder.awaited().max(TURN_BYTES).min(buffer.len());
        match self.tcp.read(&mut buffer[..most]) {
            Err(error) if is_transient(&error) => Ok(&[]),
            Ok(0) | Err(_) => Err(Error::Closed),
            Ok(count) => {
                if self.is_ready() {
                    self.heard = Instant::now();
                }
                Ok(&buffer[..count])
            }
        }
    }

    /// As [`Decoder::next`], and answers heartbeats.
    pub fn next(&mut self, input: &mut &[u8], max_bytes: usize) -> Result<Option<Event>, Error> {
        let event = self.decoder.next(input, max_bytes)?;
        match &event {
            Some(Event::Ready) => {
                self.heard = Instant::now();
                self.flush();
            }
            Some(Event::Ping { patience, context }) => {
                self.patience = *patience;
                self.send_heartbeat(Packet::pong(context));
            }
            _ => {}
        }
        Ok(event)
    }

    /// Also frees what the kernel holds for a peer that does not read, and stops one that sends.
    pub fn reset_on_drop(&self) {
        _ = SockRef::from(&self.tcp).set_linger(Some(Duration::ZERO));
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
