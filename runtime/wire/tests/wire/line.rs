//! A connection of either end that blocks, for a test to send what it likes.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};

use saltern_wire::codec;
use saltern_wire::zmtp::{Event, Message, Packet, SocketType, Stream};

use crate::lab::{PATIENCE, eventually};

pub const MORE: u8 = 1;
pub const LONG: u8 = 2;
pub const COMMAND: u8 = 4;

/// The start of a frame of any length, true or not.
pub fn header(flags: u8, length: usize) -> Vec<u8> {
    [&[flags | LONG][..], &(length as u64).to_be_bytes()].concat()
}

pub fn frame(flags: u8, body: &[u8]) -> Vec<u8> {
    match u8::try_from(body.len()) {
        Ok(length) => [&[flags, length], body].concat(),
        Err(_) => [&header(flags, body.len()), body].concat(),
    }
}

pub struct Line {
    pub stream: Stream,
    events: VecDeque<Event>,
}

impl Line {
    pub fn connect(port: u16, own: SocketType) -> Self {
        Self::greeted(TcpStream::connect(("127.0.0.1", port)).unwrap(), own)
    }

    pub fn accept(listener: &TcpListener, own: SocketType) -> Self {
        let mut tcp = None;
        listener.set_nonblocking(true).unwrap();
        eventually(|| listener.accept().map(|(accepted, _)| tcp = Some(accepted)).is_ok());
        Self::greeted(tcp.unwrap(), own)
    }

    pub fn greeted(tcp: TcpStream, own: SocketType) -> Self {
        tcp.set_read_timeout(Some(PATIENCE)).unwrap();
        tcp.set_nodelay(true).unwrap();
        let mut line = Self { stream: Stream::new(tcp, own), events: VecDeque::new() };
        assert_eq!(line.event(), Event::Ready);
        line
    }

    pub fn send(&mut self, label: Option<&[u8]>, body: &[u8]) {
        self.stream.send(Packet::message(label, body.to_vec()));
    }

    /// Stops early if the other end hangs up.
    pub fn write(&self, bytes: &[u8], times: usize) {
        _ = (0..times).try_for_each(|_| self.stream.tcp().write_all(bytes));
    }

    #[track_caller]
    pub fn event(&mut self) -> Event {
        let mut buffer = [0; 16 << 10];
        while self.events.is_empty() {
            let mut input = self.stream.read(&mut buffer).unwrap();
            assert!(!input.is_empty(), "nothing came");
            while let Some(event) = self.stream.next(&mut input, codec::MAX_BYTES).unwrap() {
                self.events.push_back(event);
            }
        }
        self.events.pop_front().unwrap()
    }

    #[track_caller]
    pub fn message(&mut self) -> Message {
        loop {
            if let Event::Message(message) = self.event() {
                return message;
            }
        }
    }

    /// Waits until the other end has dealt with all that was sent. Only heartbeats may be on their way.
    pub fn sync(&self) {
        self.write(&frame(COMMAND, b"\x04PING\0\0mark"), 1);
        let (mut tcp, mut start) = (self.stream.tcp(), [0; 2]);
        loop {
            tcp.read_exact(&mut start).unwrap();
            let mut body = vec![0; start[1].into()];
            tcp.read_exact(&mut body).unwrap();
            if !body.starts_with(b"\x04PING") {
                return assert_eq!((start[0], &*body), (COMMAND, &b"\x04PONGmark"[..]));
            }
        }
    }

    /// Throws away what has come.
    pub fn is_cut(&self) -> bool {
        let mut tcp = self.stream.tcp();
        tcp.set_nonblocking(true).unwrap();
        let end = tcp.read_to_end(&mut Vec::new());
        tcp.set_nonblocking(false).unwrap();
        !end.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }
}
