//! Bytes to events, however the bytes are split.

use std::mem::take;
use std::time::Duration;

use super::{COMMAND, Error, Event, GREETING_BYTES, LONG, MORE, Message, SocketType};

const MAX_COMMAND_BYTES: usize = 4 << 10;
const MAX_LABEL_BYTES: usize = 255;
const MAX_PING_CONTEXT_BYTES: usize = 16;
const LONG_HEADER_BYTES: usize = 9;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Greeting,
    Handshake,
    Traffic,
}

/// Holds only what has arrived of an unfinished message, and nothing between messages.
pub struct Decoder {
    own: SocketType,
    stage: Stage,
    is_peer_3_0: bool,
    header: [u8; LONG_HEADER_BYTES],
    header_length: u8,
    label: Option<Vec<u8>>,
    body: Vec<u8>,
}

impl Decoder {
    pub fn new(own: SocketType) -> Self {
        Self {
            own,
            stage: Stage::Greeting,
            is_peer_3_0: false,
            header: [0; LONG_HEADER_BYTES],
            header_length: 0,
            label: None,
            body: Vec::new(),
        }
    }

    pub fn is_ready(&self) -> bool {
        self.stage == Stage::Traffic
    }

    pub fn is_peer_3_0(&self) -> bool {
        self.is_peer_3_0
    }

    /// The bytes of the unfinished frame.
    pub fn backlog(&self) -> usize {
        self.body.len()
    }

    /// What the peer says is still to come of that frame.
    pub fn awaited(&self) -> usize {
        self.claimed_length().map_or(0, |length| length - self.body.len())
    }

    /// Takes bytes from `input` up to the next event, or all of them. A message's body is refused
    /// as soon as it claims more than `max_bytes`.
    pub fn next(&mut self, input: &mut &[u8], max_bytes: usize) -> Result<Option<Event>, Error> {
        if self.stage == Stage::Greeting && !self.read_greeting(input)? {
            return Ok(None);
        }
        while let Some(length) = self.read_header(input) {
            let flags = self.header[0] & !LONG;
            if length > self.room_for(flags, max_bytes)? {
                return Err(Error::TooLarge);
            }
            if !self.fill(input, length) {
                break;
            }
            self.header_length = 0;
            let body = take(&mut self.body);
            let event = match flags {
                COMMAND => self.command(&body)?,
                MORE => {
                    self.label = Some(body);
                    None
                }
                _ => Some(self.message(body)),
            };
            if event.is_some() {
                return Ok(event);
            }
        }
        Ok(None)
    }

    /// Checks it as far as it has come, since an older peer would not send the rest.
    fn read_greeting(&mut self, input: &mut &[u8]) -> Result<bool, Error> {
        let is_whole = self.fill(input, GREETING_BYTES);
        let fits = |(at, byte): (usize, &u8)| match at {
            0 => *byte == 0xff,
            9 => *byte == 0x7f,
            10 => *byte >= 3,
            12..32 => byte == b"NULL".get(at - 12).unwrap_or(&0),
            _ => true,
        };
        if !self.body.iter().enumerate().all(fits) {
            return Err(Error::Foreign);
        }
        if is_whole {
            self.is_peer_3_0 = take(&mut self.body)[10..12] == [3, 0];
            self.stage = Stage::Handshake;
        }
        Ok(is_whole)
    }

    fn read_header(&mut self, input: &mut &[u8]) -> Option<usize> {
        while self.claimed_length().is_none() {
            self.header[usize::from(self.header_length)] = *input.split_off_first()?;
            self.header_length += 1;
        }
        self.claimed_length()
    }

    /// `None` until the header is whole.
    fn claimed_length(&self) -> Option<usize> {
        let (flags, length) = self.header[..self.header_length.into()].split_first()?;
        if flags & LONG == 0 {
            return length.first().map(|length| usize::from(*length));
        }
        Some(u64::from_be_bytes(length.try_into().ok()?).try_into().unwrap_or(usize::MAX))
    }

    /// libzmq may send a heartbeat between the frames of a message.
    fn room_for(&self, flags: u8, max_bytes: usize) -> Result<usize, Error> {
        match flags {
            COMMAND => Ok(MAX_COMMAND_BYTES),
            _ if !self.is_ready() => Err(Error::Malformed),
            MORE if self.label.is_some() => Err(Error::TooManyFrames),
            MORE => Ok(MAX_LABEL_BYTES),
            0 => Ok(max_bytes),
            _ => Err(Error::Malformed),
        }
    }

    /// Says whether the body has reached `length`. Its room is at most twice what has arrived.
    fn fill(&mut self, input: &mut &[u8], length: usize) -> bool {
        let missing = length - self.body.len();
        let part;
        (part, *input) = input.split_at(missing.min(input.len()));
        if part.len() > self.body.capacity() - self.body.len() {
            self.body.reserve_exact(part.len().max(self.body.len()).min(missing));
        }
        self.body.extend_from_slice(part);
        part.len() == missing
    }

    /// In version 3.0 a subscription is a message.
    fn message(&mut self, body: Vec<u8>) -> Event {
        match (self.own, self.label.take(), &body[..]) {
            (SocketType::Pub, None, [1, topic @ ..]) => Event::Subscribe(topic.into()),
            (SocketType::Pub, None, [0, topic @ ..]) => Event::Cancel(topic.into()),
            (_, label, _) => Event::Message(Message { label, body }),
        }
    }

    fn command(&mut self, mut body: &[u8]) -> Result<Option<Event>, Error> {
        let name = sized::<1>(&mut body)?;
        Ok(Some(match (self.is_ready(), name) {
            (false, b"READY") => {
                if !self.own.talks_to(socket_type(body)?) {
                    return Err(Error::WrongSocket);
                }
                self.stage = Stage::Traffic;
                Event::Ready
            }
            (false, _) => return Err(Error::Foreign),
            (true, b"SUBSCRIBE") => Event::Subscribe(body.into()),
            (true, b"CANCEL") => Event::Cancel(body.into()),
            (true, b"PING") => {
                let (tenths, context) = body.split_first_chunk().ok_or(Error::Malformed)?;
                Event::Ping {
                    patience: Duration::from_millis(100) * u16::from_be_bytes(*tenths).into(),
                    context: context[..context.len().min(MAX_PING_CONTEXT_BYTES)].into(),
                }
            }
            // A PONG says no more than any other bytes do.
            (true, _) => return Ok(None),
        }))
    }
}

/// Takes a field that follows its length, of `WIDTH` bytes.
fn sized<'a, const WIDTH: usize>(rest: &mut &'a [u8]) -> Result<&'a [u8], Error> {
    let digits = rest.split_off(..WIDTH).ok_or(Error::Malformed)?;
    let length = digits.iter().fold(0, |length, byte| length << 8 | usize::from(*byte));
    rest.split_off(..length).ok_or(Error::Malformed)
}

/// The one property that matters. `Identity` does not: an answer goes to the connection that asked.
fn socket_type(mut properties: &[u8]) -> Result<&[u8], Error> {
    while !properties.is_empty() {
        let (name, value) = (sized::<1>(&mut properties)?, sized::<4>(&mut properties)?);
        if name.eq_ignore_ascii_case(b"Socket-Type") {
            return Ok(value);
        }
    }
    Err(Error::WrongSocket)
}
