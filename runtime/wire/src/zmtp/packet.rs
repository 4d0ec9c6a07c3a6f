//! Greetings, messages and commands as bytes.

use std::sync::Arc;
use std::time::Duration;

use super::{COMMAND, GREETING_BYTES, LONG, MORE, SocketType};

/// Something to send. Its body is not copied, and other packets may share it.
pub struct Packet {
    head: Vec<u8>,
    body: Arc<Vec<u8>>,
}

impl Packet {
    /// The greeting of version 3.1, and `READY`.
    pub fn greeting(own: SocketType, identity: &[u8]) -> Self {
        let mut head = b"\xff\0\0\0\0\0\0\0\0\x7f\x03\x01NULL".to_vec();
        head.resize(GREETING_BYTES, 0);
        let mut properties = Vec::new();
        for (name, value) in [("Socket-Type", own.name()), ("Identity", identity)] {
            if !value.is_empty() {
                let length = (value.len() as u32).to_be_bytes();
                properties.extend([&[name.len() as u8], name.as_bytes(), &length, value].concat());
            }
        }
        let ready = Self::command("READY", &properties);
        head.extend(ready.head);
        Self { head, body: ready.body }
    }

    pub fn message(label: Option<&[u8]>, body: impl Into<Arc<Vec<u8>>>) -> Self {
        let (mut head, body) = (Vec::with_capacity(24), body.into());
        if let Some(label) = label {
            push_header(&mut head, MORE, label.len());
            head.extend_from_slice(label);
        }
        push_header(&mut head, 0, body.len());
        Self { head, body }
    }

    pub fn subscription(topic: &[u8], is_for_3_0: bool) -> Self {
        match is_for_3_0 {
            true => Self::message(None, [&[1], topic].concat()),
            false => Self::command("SUBSCRIBE", topic),
        }
    }

    /// Asks for a sign of life, and to be taken for dead after a silence of `patience`.
    pub fn ping(patience: Duration) -> Self {
        let tenths = u16::try_from(patience.as_millis() / 100).unwrap_or(u16::MAX);
        Self::command("PING", &tenths.to_be_bytes())
    }

    pub fn pong(context: &[u8]) -> Self {
        Self::command("PONG", context)
    }

    fn command(name: &str, data: &[u8]) -> Self {
        let (mut head, body) = (Vec::new(), [&[name.len() as u8], name.as_bytes(), data].concat());
        push_header(&mut head, COMMAND, body.len());
        Self { head, body: body.into() }
    }

    /// The bytes, in order.
    pub fn parts(&self) -> [&[u8]; 2] {
        [&self.head, &self.body]
    }

    pub fn size(&self) -> usize {
        self.head.len() + self.body.len()
    }
}

fn push_header(head: &mut Vec<u8>, flags: u8, length: usize) {
    match u8::try_from(length) {
        Ok(length) => head.extend([flags, length]),
        Err(_) => head.extend([flags | LONG].into_iter().chain((length as u64).to_be_bytes())),
    }
}
