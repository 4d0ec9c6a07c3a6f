//! The part of ZeroMQ's wire format that Salt uses: ZMTP 3.0 and 3.1 (ZeroMQ's RFCs 23 and 37)
//! with the NULL mechanism, messages of one or two frames, subscriptions and heartbeats.
//!
//! [`Decoder`] and [`Packet`] do no I/O. [`Stream`] puts them on a TCP connection.

mod decoder;
mod packet;
mod stream;

use std::time::Duration;

pub use self::decoder::Decoder;
pub use self::packet::Packet;
pub use self::stream::Stream;

const GREETING_BYTES: usize = 64;

// A frame's flags.
const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;

/// What an end says that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SocketType {
    Router,
    Dealer,
    Req,
    Pub,
    Sub,
}

impl SocketType {
    fn name(self) -> &'static [u8] {
        match self {
            Self::Router => b"ROUTER",
            Self::Dealer => b"DEALER",
            Self::Req => b"REQ",
            Self::Pub => b"PUB",
            Self::Sub => b"SUB",
        }
    }

    fn talks_to(self, peer: &[u8]) -> bool {
        match self {
            Self::Router => matches!(peer, b"REQ" | b"DEALER"),
            Self::Dealer | Self::Req => matches!(peer, b"ROUTER" | b"REP"),
            Self::Pub => matches!(peer, b"SUB" | b"XSUB"),
            Self::Sub => matches!(peer, b"PUB" | b"XPUB"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// The first frame of two: a delimiter, a topic, or a word of direct delivery.
    pub label: Option<Vec<u8>>,
    pub body: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The peer's greeting is complete. It comes first, and once.
    Ready,
    Message(Message),
    Subscribe(Vec<u8>),
    Cancel(Vec<u8>),
    Ping {
        /// The silence after which the peer should be taken for dead, unless it is zero.
        patience: Duration,
        context: Vec<u8>,
    },
}

/// Why a connection is of no more use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the connection was closed")]
    Closed,
    #[error("it does not speak version 3 of ZeroMQ's protocol, unencrypted")]
    Foreign,
    #[error("it is the wrong kind of ZeroMQ socket for this port")]
    WrongSocket,
    #[error("it sent a malformed frame")]
    Malformed,
    #[error("it sent a message of more than two frames")]
    TooManyFrames,
    #[error("it sent a frame that is too large")]
    TooLarge,
}
