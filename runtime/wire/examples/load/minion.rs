//! One make-believe minion of either kind.

use std::collections::HashSet;

use saltern_value::{Map, Value, map};
use saltern_wire::codec;
use saltern_wire::crypto::{Hash, PrivateKey, SharedKey};
use saltern_wire::protocol::direct::{Direction, Kind, SEALED, Sequence};
use saltern_wire::protocol::handshake::{Reply, Request};
use saltern_wire::protocol::salt::{self, Algorithms, Requester};

use crate::Result;
use crate::zmtp::Stream;

/// A key of the pool, with what a stock minion derives from it.
pub struct Credentials {
    pub key: PrivateKey,
    pub token: Vec<u8>,
}

pub struct Minion {
    pub id: String,
    pub requests: Stream,
    pub subscription: Option<Stream>,
    session: Session,
}

enum Session {
    Direct { outgoing: Sequence, incoming: Sequence },
    Stock { requester: Requester, fleet: SharedKey },
}

/// The last publish, which is opened once for all who hear it.
#[derive(Default)]
pub struct Publish {
    frame: Vec<u8>,
    job: Value,
    targets: HashSet<String>,
}

impl Minion {
    /// Connects and sends `_auth`. [`Self::sign_in`] does the rest, so that many can overlap.
    pub fn knock(port: u16, id: &str, key: &PrivateKey, is_stock: bool) -> Result<Stream> {
        let stream = Stream::connect(port, if is_stock { "REQ" } else { "DEALER" })?;
        stream.send(salt::DELIMITER, &Request::new(id, key.public(), !is_stock).frame())?;
        Ok(stream)
    }

    /// Also sends a first request, whose answer [`Self::await_answer`] reads.
    pub fn sign_in(id: &str, mut requests: Stream, credentials: &Credentials) -> Result<Self> {
        let outer = codec::decode(&requests.receive()?.unwrap_or_default())?;
        let reply = Reply::read(&outer).ok_or("the master did not take the sign-in")?;
        let shared_key = |field| reply.shared_key(field, &credentials.key, Hash::Sha1);
        let key = shared_key("session").ok_or_else(|| format!("the master refused {id}"))?;
        let mut subscription = None;
        let first;
        let session = if let Some(fleet) = shared_key("aes") {
            let port = reply.load["publish_port"].to_string().parse()?;
            subscription.insert(Stream::connect(port, "SUB")?).subscribe_to_all()?;
            let tag = format!("salt/minion/{id}/start");
            first = map! { "cmd" => "_minion_event", "tag" => tag, "data" => "started" };
            let (token, algorithms) = (credentials.token.clone(), Algorithms::default());
            let requester = Requester { id: id.into(), session: key, token, algorithms };
            Session::Stock { requester, fleet }
        } else {
            let mut outgoing = Sequence::new(&key, Direction::ToMaster);
            let hello = codec::encode_map(&map! { "id" => id, "daemon" => true });
            requests.send(SEALED, &outgoing.seal(Kind::Hello, 0, &hello))?;
            first = map! { "cmd" => "_jobs_held", "jids" => Value::List(Vec::new()) };
            Session::Direct { outgoing, incoming: Sequence::new(&key, Direction::ToMinion) }
        };
        let mut minion = Self { id: id.into(), requests, subscription, session };
        minion.request(first)?;
        Ok(minion)
    }

    pub fn await_answer(&mut self) -> Result<()> {
        while !self.hear_master()? {}
        Ok(())
    }

    fn request(&mut self, load: Map) -> Result<()> {
        Ok(match &mut self.session {
            Session::Direct { outgoing, .. } => {
                let sealed = outgoing.seal(Kind::Request, 1, &codec::encode_map(&load));
                self.requests.send(SEALED, &sealed)
            }
            Session::Stock { requester, .. } => {
                self.requests.send(salt::DELIMITER, &requester.frame(&mut load.into()).1)
            }
        }?)
    }

    /// Reads one message from the request port. Returns whether it answered a request.
    pub fn hear_master(&mut self) -> Result<bool> {
        let Some(frame) = self.requests.receive()? else { return Ok(false) };
        let ended = || format!("the master ended the session of {}", self.id);
        let message = match &mut self.session {
            Session::Direct { incoming, .. } => incoming.open(&frame).ok_or_else(ended)?,
            Session::Stock { requester, .. } => {
                requester.open_reply(&codec::decode(&frame)?).ok_or_else(ended)?.1?;
                return Ok(true);
            }
        };
        match message.kind {
            Kind::Job => self.run(&message.body?)?,
            Kind::Refusal => {
                return Err(format!("{} was refused: {}", self.id, message.body?).into());
            }
            _ => {}
        }
        Ok(message.kind == Kind::Reply)
    }

    /// Reads one message from the publish port. Only a list of ids is matched: any other target
    /// is taken to mean every minion.
    pub fn hear_publish(&mut self, last: &mut Publish) -> Result<()> {
        let (Some(stream), Session::Stock { fleet, .. }) = (&mut self.subscription, &self.session)
        else {
            return Ok(());
        };
        let Some(frame) = stream.receive()? else { return Ok(()) };
        if frame != last.frame {
            let packed = salt::open(fleet, &codec::decode(&frame)?["load"]);
            let job = codec::decode(&packed.ok_or("the fleet key has changed")?)?;
            let targets = job["tgt"].one_or_many().iter().map(Value::to_string).collect();
            *last = Publish { frame, job, targets };
        }
        if last.job["tgt_type"] != "list" || last.targets.contains(&self.id) {
            self.run(&last.job)?;
        }
        Ok(())
    }

    fn run(&mut self, job: &Value) -> Result<()> {
        let (value, retcode) = match job["fun"].as_str() {
            Some("test.ping") => (Value::Bool(true), 0),
            Some("saltutil.find_job") => (Map::new().into(), 0),
            _ => (format!("'{}' is not available.", job["fun"]).into(), 254),
        };
        self.request(map! {
            "cmd" => "_return", "jid" => &job["jid"], "fun" => &job["fun"],
            "fun_args" => &job["arg"], "user" => &job["user"],
            "return" => value, "retcode" => retcode, "success" => retcode == 0,
        })
    }
}
