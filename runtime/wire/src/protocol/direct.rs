//! Direct delivery's messages. Each is sealed under a key that was made for one connection, and
//! holds its direction and its place in that direction's sequence.

use saltern_value::Value;

use crate::codec;
use crate::crypto::SharedKey;

/// The first frame of a sealed message.
pub const SEALED: &[u8] = b"direct";
/// The first frame of a [`Hint`].
pub const HINT: &[u8] = b"hint";

/// Direction, count, kind and number.
const HEADER_BYTES: usize = 1 + 8 + 1 + 8;
/// The longest packed value that a message can carry.
pub const MAX_BODY_BYTES: usize = codec::MAX_BYTES - SharedKey::OVERHEAD - HEADER_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToMaster = 1,
    ToMinion = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `{id, daemon, syndic}`: a minion's first message under a key, which proves that it unwrapped it.
    Hello = 1,
    /// The master's first message under a key.
    Welcome,
    /// A load with its `cmd`.
    Request,
    Reply,
    /// The reason: as text, or under the key `denied` if asking again is of no use.
    Refusal,
    Job,
}

impl Kind {
    const ALL: [Self; 6] =
        [Self::Hello, Self::Welcome, Self::Request, Self::Reply, Self::Refusal, Self::Job];
}

/// A word from the master to a minion that has no session. It is not sealed, so it only ever
/// changes when the minion signs in next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// Its key has been accepted or rejected.
    Retry,
    /// Too many sign-ins are waiting.
    Busy,
    /// Its key is no longer accepted.
    Revoked,
    /// Another daemon has signed in with its id and key.
    Replaced,
    /// Its session is over for another reason.
    Reset,
}

impl Hint {
    pub fn word(self) -> &'static [u8] {
        match self {
            Self::Retry => b"retry",
            Self::Busy => b"busy",
            Self::Revoked => b"revoked",
            Self::Replaced => b"replaced",
            Self::Reset => b"reset",
        }
    }

    /// An unknown word is a reset.
    pub fn read(word: &[u8]) -> Self {
        let mut known = [Self::Retry, Self::Busy, Self::Revoked, Self::Replaced].into_iter();
        known.find(|hint| hint.word() == word).unwrap_or(Self::Reset)
    }
}

#[derive(Debug)]
pub struct Message {
    pub kind: Kind,
    /// Ties a reply or a refusal to its request.
    pub number: u64,
    pub body: Result<Value, codec::Error>,
}

/// One direction of a session, at either end.
pub struct Sequence {
    key: SharedKey,
    direction: Direction,
    count: u64,
}

impl Sequence {
    pub fn new(key: &SharedKey, direction: Direction) -> Self {
        Self { key: key.clone(), direction, count: 0 }
    }

    /// Messages must be sent in the order in which they were sealed.
    pub fn seal(&mut self, kind: Kind, number: u64, packed: &[u8]) -> Vec<u8> {
        self.count += 1;
        let (count, number) = (self.count.to_be_bytes(), number.to_be_bytes());
        self.key.seal(&[&[self.direction as u8], &count, &[kind as u8], &number, packed])
    }

    /// Opens only the very next message of this direction.
    pub fn open(&mut self, sealed: &[u8]) -> Option<Message> {
        self.open_in_place(&mut sealed.to_vec())
    }

    /// As [`Self::open`], with no copy. What another key sealed is left as it was.
    pub fn open_in_place(&mut self, sealed: &mut [u8]) -> Option<Message> {
        let plain = self.key.open_in_place(sealed)?;
        let (count, rest) = plain.strip_prefix(&[self.direction as u8])?.split_first_chunk()?;
        let (kind, rest) = rest.split_first()?;
        let (number, packed) = rest.split_first_chunk()?;
        let kind = Kind::ALL.into_iter().find(|known| *known as u8 == *kind)?;
        if u64::from_be_bytes(*count) != self.count + 1 {
            return None;
        }
        self.count += 1;
        Some(Message { kind, number: u64::from_be_bytes(*number), body: codec::decode(packed) })
    }
}
