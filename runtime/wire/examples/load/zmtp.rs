//! Just enough of ZeroMQ's framing for a client. A ZeroMQ socket takes three descriptors, so ten
//! thousand of them would not fit one process.

use std::io::{self, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;
const GREETING_BYTES: usize = 64;
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Stream(BufReader<TcpStream>);

impl Stream {
    /// Connects on loopback, as a socket of the named type.
    pub fn connect(port: u16, socket_type: &str) -> io::Result<Self> {
        let mut tcp = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        tcp.set_nodelay(true)?;
        tcp.set_read_timeout(Some(PATIENCE))?;
        let mut greeting = b"\xff\0\0\0\0\0\0\0\x01\x7f\x03\0NULL".to_vec();
        greeting.resize(GREETING_BYTES, 0);
        let length = (socket_type.len() as u32).to_be_bytes();
        let ready = [b"\x05READY\x0bSocket-Type", &length[..], socket_type.as_bytes()].concat();
        tcp.write_all(&[greeting, frame(COMMAND, &ready)].concat())?;
        let mut stream = Self(BufReader::with_capacity(1024, tcp));
        stream.0.read_exact(&mut [0; GREETING_BYTES])?;
        stream.receive()?;
        Ok(stream)
    }

    pub fn tcp(&self) -> &TcpStream {
        self.0.get_ref()
    }

    pub fn send(&self, label: &[u8], body: &[u8]) -> io::Result<()> {
        self.tcp().write_all(&[frame(MORE, label), frame(0, body)].concat())
    }

    pub fn subscribe_to_all(&self) -> io::Result<()> {
        self.tcp().write_all(&frame(0, &[1]))
    }

    /// Asks to be hung up on after 30 seconds of silence, as a real minion does.
    pub fn ping(&self) -> io::Result<()> {
        self.tcp().write_all(&frame(COMMAND, b"\x04PING\x01\x2c"))
    }

    pub fn has_buffered(&self) -> bool {
        !self.0.buffer().is_empty()
    }

    /// The last frame of the next message, or `None` for a command.
    pub fn receive(&mut self) -> io::Result<Option<Vec<u8>>> {
        loop {
            let (mut flags, mut length) = ([0], [0; 8]);
            self.0.read_exact(&mut flags)?;
            self.0.read_exact(&mut length[if flags[0] & LONG == 0 { 7 } else { 0 }..])?;
            let mut body = vec![0; u64::from_be_bytes(length) as usize];
            self.0.read_exact(&mut body)?;
            if flags[0] & MORE == 0 {
                return Ok((flags[0] & COMMAND == 0).then_some(body));
            }
        }
    }
}

fn frame(flags: u8, body: &[u8]) -> Vec<u8> {
    match u8::try_from(body.len()) {
        Ok(length) => [&[flags, length], body].concat(),
        Err(_) => [&[flags | LONG][..], &(body.len() as u64).to_be_bytes(), body].concat(),
    }
}
