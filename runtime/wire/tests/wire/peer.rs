//! A bare connection to the lab's master, over which a test sends what it likes.

use std::cell::RefCell;

use saltern_value::{Map, Value, map};
use saltern_wire::codec;
use saltern_wire::crypto::{Hash, SharedKey};
use saltern_wire::protocol::direct::{Direction, HINT, Hint, Kind, Message, SEALED, Sequence};
use saltern_wire::protocol::handshake::{Reply, Request};
use saltern_wire::protocol::salt::{self, Algorithms, Requester};
use saltern_wire::zmtp::SocketType;

use crate::lab::{Lab, MASTER, key};
use crate::line::Line;

pub struct Peer(RefCell<Line>);

impl Peer {
    pub fn connect(lab: &Lab) -> Self {
        Self(Line::connect(lab.ports.request, SocketType::Dealer).into())
    }

    pub fn into_line(self) -> Line {
        self.0.into_inner()
    }

    pub fn send(&self, label: &[u8], body: &[u8]) {
        self.0.borrow_mut().send(Some(label), body);
    }

    #[track_caller]
    pub fn receive(&self, label: &[u8]) -> Vec<u8> {
        let message = self.0.borrow_mut().message();
        assert_eq!(str::from_utf8(&message.label.unwrap()), str::from_utf8(label));
        message.body
    }

    #[track_caller]
    pub fn hint(&self) -> Hint {
        Hint::read(&self.receive(HINT))
    }

    /// Sends a frame in Salt's form, and gives the reply's outer layer.
    pub fn ask(&self, frame: &[u8]) -> Value {
        self.send(salt::DELIMITER, frame);
        codec::decode(&self.receive(salt::DELIMITER)).unwrap()
    }

    pub fn auth(&self, request: &Request) -> Reply {
        let reply = Reply::read(&self.ask(&request.frame())).expect("a signed reply");
        assert!(reply.is_signed_by(key(MASTER).public(), request.algorithms.signing));
        assert_eq!(reply.load["nonce"], *request.nonce);
        reply
    }

    /// `accepted`, or the `ret` that a stock `_auth` gets.
    pub fn knock(&self, id: &str, index: usize) -> Value {
        outcome(&self.auth(&Request::new(id, key(index).public(), false)))
    }

    pub fn direct_key(&self, id: &str, index: usize) -> SharedKey {
        let reply = self.auth(&Request::new(id, key(index).public(), true));
        reply.shared_key("session", key(index), Hash::Sha1).unwrap()
    }
}

pub fn outcome(reply: &Reply) -> Value {
    reply.load.get("session").map_or_else(|| reply.load["ret"].clone(), |_| "accepted".into())
}

pub fn load(command: &str, mut fields: Map) -> Value {
    fields.insert("cmd", command);
    fields.into()
}

/// Signed in as stock Salt does it.
pub struct StockPeer {
    pub peer: Peer,
    pub requester: Requester,
    pub fleet: SharedKey,
}

impl StockPeer {
    pub fn sign_in(lab: &Lab, id: &str, index: usize) -> Self {
        let peer = Peer::connect(lab);
        let reply = peer.auth(&Request::new(id, key(index).public(), false));
        let shared_key = |field| reply.shared_key(field, key(index), Hash::Sha1).unwrap();
        let requester = Requester {
            id: id.into(),
            session: shared_key("session"),
            token: key(index).sign_x931(salt::TOKEN_WORD).unwrap(),
            algorithms: Algorithms::default(),
        };
        Self { peer, requester, fleet: shared_key("aes") }
    }

    pub fn frame(&self, command: &str) -> Vec<u8> {
        self.requester.frame(&mut load(command, map! {})).1
    }

    /// A request with its sealed load altered.
    pub fn altered_frame(&self, alter: impl FnOnce(&mut Map)) -> Vec<u8> {
        let mut inner = load("altered", map! {});
        let mut outer = codec::decode(&self.requester.frame(&mut inner).1).unwrap();
        alter(inner.as_map_mut().unwrap());
        outer.as_map_mut().unwrap().insert("load", salt::seal(&self.requester.session, "", &inner));
        codec::encode(&outer)
    }

    #[track_caller]
    pub fn is_served(&self, frame: &[u8]) -> bool {
        let reply = self.peer.ask(frame);
        assert!(reply == salt::BAD_LOAD || self.requester.open_reply(&reply).is_some());
        reply != salt::BAD_LOAD
    }
}

/// Signed in for direct delivery.
pub struct DirectPeer {
    pub peer: Peer,
    pub key: SharedKey,
    pub hello: Vec<u8>,
    pub outgoing: Sequence,
    incoming: Sequence,
}

impl DirectPeer {
    pub fn sign_in(lab: &Lab, id: &str, index: usize, is_daemon: bool) -> Self {
        let peer = Peer::connect(lab);
        let key = peer.direct_key(id, index);
        let mut outgoing = Sequence::new(&key, Direction::ToMaster);
        let hello = outgoing.seal(Kind::Hello, 0, &hello(id, is_daemon));
        peer.send(SEALED, &hello);
        let incoming = Sequence::new(&key, Direction::ToMinion);
        let mut signed_in = Self { peer, key, hello, outgoing, incoming };
        assert_eq!(signed_in.receive().kind, Kind::Welcome);
        signed_in
    }

    pub fn seal(&mut self, command: &str, fields: Map) -> Vec<u8> {
        self.outgoing.seal(Kind::Request, 7, &codec::encode(&load(command, fields)))
    }

    pub fn receive(&mut self) -> Message {
        self.incoming.open(&self.peer.receive(SEALED)).unwrap()
    }

    pub fn ask(&mut self, command: &str, fields: Map) -> Message {
        let sealed = self.seal(command, fields);
        self.peer.send(SEALED, &sealed);
        self.receive()
    }
}

pub fn hello(id: &str, is_daemon: bool) -> Vec<u8> {
    codec::encode_map(&map! { "id" => id, "daemon" => is_daemon })
}

pub fn nested(depth: usize) -> Value {
    (0..depth).fold(Value::Null, |inner, _| Value::List(vec![inner]))
}
