//! One make-believe minion of either kind.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use rustix::event::epoll::{self, EventData, EventFlags};
use saltern_value::{Map, Value, map};
use saltern_wire::codec;
use saltern_wire::crypto::{Hash, PrivateKey, PublicKey, SharedKey};
use saltern_wire::protocol::direct::{Direction, HINT, Kind, SEALED, Sequence};
use saltern_wire::protocol::handshake::{Reply, Request};
use saltern_wire::protocol::salt::{self, Algorithms, Requester};
use saltern_wire::zmtp::{self, Event, Message, Packet, SocketType, Stream};

use crate::Result;

// The numbers of direct requests, by what is done with the answer.
const PILLAR: u64 = 1;
const OTHER: u64 = 2;

/// The end of a connection, after which a minion would make another.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Lost(String);

/// A key of the pool, with what a stock minion derives from it.
pub struct Credentials {
    pub key: PrivateKey,
    pub token: Vec<u8>,
}

/// What the minions share.
#[derive(Default)]
pub struct Common {
    pub signed_in: usize,
    /// How many have had the pillar that they last asked for.
    pub pillars: usize,
    master_key: Option<PublicKey>,
    last_publish: Publish,
}

/// Opened once for all who hear it.
#[derive(Default)]
struct Publish {
    frame: Vec<u8>,
    job: Value,
    targets: HashSet<String>,
}

struct Connection {
    stream: Stream,
    /// What the poller tells of.
    watched: Option<EventFlags>,
}

impl Connection {
    fn open(address: SocketAddr, own: SocketType) -> Result<Self> {
        Ok(Self { stream: Stream::connect(address, own)?, watched: None })
    }

    fn exchange(&mut self, buffer: &mut [u8], subscribes: bool) -> Result<Vec<Message>> {
        let lost = |error: zmtp::Error| Lost(error.to_string());
        self.stream.flush();
        let (mut input, mut messages) = (self.stream.read(buffer).map_err(lost)?, Vec::new());
        while let Some(event) = self.stream.next(&mut input, codec::MAX_BYTES)? {
            match event {
                Event::Ready if subscribes => self.stream.subscribe(b""),
                Event::Message(message) => messages.push(message),
                _ => {}
            }
        }
        Ok(messages)
    }
}

enum Session {
    Direct { outgoing: Sequence, incoming: Sequence },
    Stock { requester: Requester, fleet: SharedKey },
}

pub struct Minion<'a> {
    pub id: String,
    number: usize,
    credentials: &'a Credentials,
    is_stock: bool,
    requests: Option<Connection>,
    subscription: Option<Connection>,
    session: Option<Session>,
    is_answered: bool,
    /// `None` while it is signed in: it has had an answer, and can hear jobs.
    outage: Option<Instant>,
    awaits_pillar: bool,
}

impl<'a> Minion<'a> {
    pub fn new(id: String, number: usize, credentials: &'a Credentials, is_stock: bool) -> Self {
        Self {
            id,
            number,
            credentials,
            is_stock,
            requests: None,
            subscription: None,
            session: None,
            is_answered: false,
            outage: Some(Instant::now()),
            awaits_pillar: false,
        }
    }

    pub fn connect(&mut self, master: SocketAddr) -> Result<()> {
        let own = if self.is_stock { SocketType::Req } else { SocketType::Dealer };
        self.requests = Some(Connection::open(master, own)?);
        let request = Request::new(&self.id, self.credentials.key.public(), !self.is_stock);
        self.send(salt::DELIMITER, request.frame());
        Ok(())
    }

    /// Returns how long it has not been signed in.
    pub fn hang_up(&mut self, common: &mut Common) -> Duration {
        (self.requests, self.subscription, self.session) = (None, None, None);
        self.is_answered = false;
        common.signed_in -= usize::from(self.outage.is_none());
        self.outage.get_or_insert_with(Instant::now).elapsed()
    }

    pub fn streams(&mut self) -> impl Iterator<Item = &mut Stream> {
        self.requests.iter_mut().chain(&mut self.subscription).map(|it| &mut it.stream)
    }

    /// Has the poller tell of whatever its connections wait for.
    pub fn watch(&mut self, poller: &OwnedFd, token: u64) -> Result<()> {
        for Connection { stream, watched } in self.requests.iter_mut().chain(&mut self.subscription)
        {
            let room = if stream.is_blocked() { EventFlags::OUT } else { EventFlags::empty() };
            let (flags, data) = (EventFlags::IN | room, EventData::new_u64(token));
            match watched.replace(flags) {
                None => epoll::add(poller, stream.tcp(), data, flags)?,
                Some(before) if before != flags => {
                    epoll::modify(poller, stream.tcp(), data, flags)?
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    pub fn serve(&mut self, buffer: &mut [u8], common: &mut Common) -> Result<()> {
        let Some(requests) = &mut self.requests else { return Ok(()) };
        for Message { label, body } in requests.exchange(buffer, false)? {
            if label.as_deref() == Some(HINT) {
                return Err(Lost(format!("the master said '{}'", body.escape_ascii())).into());
            }
            self.hear_master(&body, common)?;
        }
        if let Some(subscription) = &mut self.subscription {
            for message in subscription.exchange(buffer, true)? {
                self.hear_publish(message.body, &mut common.last_publish)?;
            }
        }
        let is_in = self.is_answered && self.streams().all(|stream| stream.is_ready());
        if self.outage.take_if(|_| is_in).is_some() {
            common.signed_in += 1;
        }
        Ok(())
    }

    /// Takes the answer to `_auth`, and makes a first request.
    fn sign_in(&mut self, frame: &[u8], common: &mut Common) -> Result<()> {
        let reply = Reply::read(&codec::decode(frame)?).ok_or("its sign-in was not taken")?;
        let shared_key = |field| reply.shared_key(field, &self.credentials.key, Hash::Sha1);
        let key = shared_key("session").ok_or("its key was refused")?;
        let first = if let Some(fleet) = shared_key("aes") {
            if common.master_key.is_none() {
                common.master_key = Some(reply.load["pub_key"].to_string().parse()?);
            }
            let port: u16 = reply.load["publish_port"].to_string().parse()?;
            let address = (std::net::Ipv4Addr::LOCALHOST, port).into();
            self.subscription = Some(Connection::open(address, SocketType::Sub)?);
            let (token, algorithms) = (self.credentials.token.clone(), Algorithms::default());
            let requester = Requester { id: self.id.clone(), session: key, token, algorithms };
            self.session = Some(Session::Stock { requester, fleet });
            let tag = format!("salt/minion/{}/start", self.id);
            map! { "cmd" => "_minion_event", "tag" => tag, "data" => "started" }
        } else {
            let mut outgoing = Sequence::new(&key, Direction::ToMaster);
            let hello = codec::encode_map(&map! { "id" => &self.id, "daemon" => true });
            self.send(SEALED, outgoing.seal(Kind::Hello, 0, &hello));
            let incoming = Sequence::new(&key, Direction::ToMinion);
            self.session = Some(Session::Direct { outgoing, incoming });
            map! { "cmd" => "_jobs_held", "jids" => Value::List(Vec::new()) }
        };
        self.request(OTHER, first);
        if self.awaits_pillar {
            self.ask_for_pillar();
        }
        Ok(())
    }

    pub fn ask_for_pillar(&mut self) {
        let [.., high, low] = self.number.to_be_bytes();
        let (os, family) = [("Debian", "Debian"), ("Rocky", "RedHat")][self.number % 2];
        let mut grains = map! {
            "id" => &self.id, "host" => &self.id, "fqdn" => format!("{}.example.com", self.id),
            "ipv4" => [format!("10.0.{high}.{low}")], "kernel" => "Linux", "os" => os,
            "os_family" => family, "role" => ["web", "db", "cache"][self.number % 3],
            "mem_total" => 7936, "num_cpus" => 4,
            "cpu_flags" => Value::from_iter((0..120).map(|flag| format!("flag{flag}"))),
        };
        // A real machine has about as many.
        grains.extend((0..55).map(|fact| (format!("fact{fact}").into(), "a few words".into())));
        self.awaits_pillar = true;
        self.request(PILLAR, map! { "cmd" => "_pillar", "grains" => grains, "ver" => "2" });
    }

    fn send(&mut self, label: &[u8], body: Vec<u8>) {
        if let Some(requests) = &mut self.requests {
            requests.stream.send(Packet::message(Some(label), body));
        }
    }

    fn request(&mut self, number: u64, load: Map) {
        let (label, body) = match &mut self.session {
            Some(Session::Direct { outgoing, .. }) => {
                (SEALED, outgoing.seal(Kind::Request, number, &codec::encode_map(&load)))
            }
            Some(Session::Stock { requester, .. }) => {
                (salt::DELIMITER, requester.frame(&mut load.into()).1)
            }
            None => return,
        };
        self.send(label, body);
    }

    fn hear_master(&mut self, frame: &[u8], common: &mut Common) -> Result<()> {
        const ENDED: &str = "the master ended its session";
        let pillar = match &mut self.session {
            None => return self.sign_in(frame, common),
            Some(Session::Direct { incoming, .. }) => {
                let message = incoming.open(frame).ok_or(ENDED)?;
                match message.kind {
                    Kind::Reply => Some(message.body?).filter(|_| message.number == PILLAR),
                    Kind::Job => return self.run(&message.body?),
                    Kind::Refusal => return Err(format!("refused: {}", message.body?).into()),
                    _ => return Ok(()),
                }
            }
            Some(Session::Stock { requester, .. }) => {
                match (codec::decode(frame)?, &common.master_key) {
                    (reply @ Value::Map(_), Some(master)) => {
                        let own = &self.credentials.key;
                        Some(
                            salt::open_pillar(&reply, master, own, requester.algorithms)
                                .ok_or(ENDED)?
                                .1,
                        )
                    }
                    (reply, _) => requester.open_reply(&reply).ok_or(ENDED)?.1.map(|_| None)?,
                }
            }
        };
        self.is_answered = true;
        if let Some(pillar) = pillar {
            if pillar["id"] != *self.id || pillar.get("_errors").is_some() {
                return Err(format!("its pillar is not its own, or has errors: {pillar}").into());
            }
            common.pillars += usize::from(std::mem::take(&mut self.awaits_pillar));
        }
        Ok(())
    }

    /// Only a list of ids is matched: any other target is taken to mean every minion.
    fn hear_publish(&mut self, frame: Vec<u8>, last: &mut Publish) -> Result<()> {
        let Some(Session::Stock { fleet, .. }) = &self.session else { return Ok(()) };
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
        let function = job["fun"].as_str().ok_or("a job has no function")?;
        let (value, retcode) = match function {
            "test.ping" => (Value::Bool(true), 0),
            "saltutil.find_job" => (Map::new().into(), 0),
            _ => (format!("'{function}' is not available.").into(), 254),
        };
        let load = map! {
            "cmd" => "_return", "jid" => &job["jid"], "fun" => function,
            "fun_args" => &job["arg"], "user" => &job["user"],
            "return" => value, "retcode" => retcode, "success" => retcode == 0,
        };
        self.request(OTHER, load);
        Ok(())
    }
}
