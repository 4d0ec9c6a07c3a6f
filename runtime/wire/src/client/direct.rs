//! The minion's half of direct delivery.

use saltern_core::CallError;
use saltern_value::{Value, map};

use super::Mode;
use super::session::Ending;
use super::sockets::Connection;
use super::supervisor::Supervisor;
use crate::codec;
use crate::crypto::SharedKey;
use crate::protocol::direct::{Direction, Kind, MAX_BODY_BYTES, Message, SEALED, Sequence};

pub struct Channel {
    outgoing: Sequence,
    /// `None` until the first welcome.
    incoming: Option<Sequence>,
    /// Under the newest key, until its welcome comes.
    awaited: Option<Sequence>,
}

impl Channel {
    /// Says hello under a new key. Messages under the `old` one are read until the welcome.
    pub fn start(
        old: Option<Self>,
        key: &SharedKey,
        owner: &Supervisor,
        connection: &mut Connection,
    ) -> Self {
        let mode = owner.settings().mode;
        let hello = codec::encode_map(&map! {
            "id" => &owner.identity.id,
            "daemon" => mode == Mode::Daemon,
            "syndic" => mode == Mode::Syndic,
        });
        let mut outgoing = Sequence::new(key, Direction::ToMaster);
        connection.send(SEALED, outgoing.seal(Kind::Hello, 0, &hello));
        let awaited = Some(Sequence::new(key, Direction::ToMinion));
        Self { outgoing, incoming: old.and_then(|old| old.incoming), awaited }
    }

    pub fn is_ready(&self) -> bool {
        self.incoming.is_some()
    }

    pub fn send_queued(&mut self, owner: &mut Supervisor, connection: &mut Connection) {
        while connection.has_room()
            && let Some((number, request)) = owner.requests.next_to_send()
        {
            let packed = codec::encode(&request.load);
            if packed.len() > MAX_BODY_BYTES {
                owner.requests.answer(number, Err(CallError::failed(codec::Error::TooLarge)));
            } else {
                connection.send(SEALED, self.outgoing.seal(Kind::Request, number, &packed));
            }
        }
    }

    pub fn receive(&mut self, owner: &mut Supervisor, sealed: &mut [u8]) -> Result<(), Ending> {
        let mut open = |sequence: &mut Option<Sequence>| sequence.as_mut()?.open_in_place(sealed);
        let Some(Message { kind, number, body }) = open(&mut self.incoming) else {
            if open(&mut self.awaited).is_none_or(|message| message.kind != Kind::Welcome) {
                return Err(Ending::lost("a message was forged, repeated or out of order"));
            }
            self.incoming = self.awaited.take();
            owner.signed_in(true);
            return Ok(());
        };
        match (kind, body) {
            (Kind::Reply, body) => owner.requests.answer(number, body.map_err(CallError::failed)),
            (Kind::Refusal, reason) => {
                let reason = reason.unwrap_or_default();
                let error =
                    reason.get("denied").map_or(CallError::failed(&reason), CallError::denied);
                owner.requests.answer(number, Err(error));
            }
            (Kind::Job, Ok(Value::Map(job))) => return owner.take_job(job),
            // The master learns that the job is lost when the minion signs in again.
            (_, Err(error)) => return Err(Ending::lost(error)),
            _ => return Err(Ending::lost("it sent a message of the wrong kind")),
        }
        Ok(())
    }
}
