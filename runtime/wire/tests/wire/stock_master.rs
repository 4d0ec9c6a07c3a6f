//! Our minion under a master that the test plays, in Salt's protocol.

use std::net::TcpListener;

use saltern_core::Upstream;
use saltern_value::{Map, Value, map};
use saltern_wire::client::{HEARTBEAT_INTERVAL, Mode, Notice, Uplink};
use saltern_wire::codec;
use saltern_wire::crypto::{Hash, SharedKey};
use saltern_wire::protocol::handshake::{self, Reply, Request};
use saltern_wire::protocol::salt;
use saltern_wire::zmtp::{Event, SocketType};
use tempfile::TempDir;

use crate::lab::{MASTER, MINION, OTHER, eventually, job, key, next, uplink};
use crate::line::{Line, header};

struct Master {
    request_port: TcpListener,
    publish_port: TcpListener,
    requests: Line,
    subscriber: Option<Line>,
    session: SharedKey,
    fleet: SharedKey,
    _root: TempDir,
}

fn port(listener: &TcpListener) -> u16 {
    listener.local_addr().unwrap().port()
}

impl Master {
    fn start(settings: Map) -> (Self, Uplink) {
        let [request_port, publish_port] =
            [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let root = TempDir::new().unwrap();
        let minion = uplink(root.path(), "web", port(&request_port), Mode::Daemon, settings);
        let master = Self {
            requests: Line::accept(&request_port, SocketType::Router),
            subscriber: None,
            request_port,
            publish_port,
            session: SharedKey::generate(),
            fleet: SharedKey::generate(),
            _root: root,
        };
        (master, minion.unwrap())
    }

    fn with_minion() -> (Self, Uplink) {
        let (mut master, minion) = Self::start(map! {});
        master.admit(&minion);
        (master, minion)
    }

    fn admit(&mut self, minion: &Uplink) {
        self.grant(map! {});
        let subscriber = self.subscriber.insert(Line::accept(&self.publish_port, SocketType::Pub));
        assert_eq!(subscriber.event(), Event::Subscribe(Vec::new()));
        // A master sets no limit to silence until the first heartbeat, so that must not wait its turn.
        subscriber.stream.tcp().set_read_timeout(Some(HEARTBEAT_INTERVAL * 9 / 10)).unwrap();
        assert!(matches!(subscriber.event(), Event::Ping { .. }));
        assert_eq!(next(&minion.notices()), Notice::SignedIn);
    }

    /// Waits for the minion to hang up and connect again.
    fn await_return(&mut self) {
        eventually(|| self.requests.is_cut());
        self.requests = Line::accept(&self.request_port, SocketType::Router);
    }

    /// The outer layer of the next request.
    fn receive(&mut self) -> Value {
        codec::decode(&self.requests.message().body).unwrap()
    }

    fn send(&mut self, frame: &[u8]) {
        self.requests.send(Some(salt::DELIMITER), frame);
    }

    /// Answers the next request, which must be an `_auth`.
    fn grant(&mut self, extra: Map) {
        let outer = self.receive();
        let wrap =
            |secret: &SharedKey| key(MINION).public().wrap(&secret.text(), Hash::Sha1).unwrap();
        let signature = key(MASTER).sign_x931(&handshake::fleet_key_digest(&self.fleet)).unwrap();
        let mut load = map! {
            "pub_key" => key(MASTER).public().pem().as_str(),
            "publish_port" => port(&self.publish_port),
            "aes" => Value::Bytes(wrap(&self.fleet)),
            "session" => Value::Bytes(wrap(&self.session)),
            "sig" => Value::Bytes(signature),
            "nonce" => Request::read(&outer["load"]).unwrap().nonce,
        };
        load.extend(extra);
        self.send(&Reply::frame(&load, key(MASTER), Hash::Sha1).unwrap());
    }

    fn echo(&mut self, outer: &Value) {
        let load = codec::decode(&salt::open(&self.session, &outer["load"]).unwrap()).unwrap();
        let reply = salt::seal(&self.session, load["nonce"].as_str().unwrap(), &load["cmd"]);
        self.send(&codec::encode(&reply));
    }

    fn publish(&mut self, jid: &str, serial: i32, signer: Option<usize>) {
        let mut job = job(jid);
        job.insert("serial", serial);
        let signer = signer.map(|index| (key(index), Hash::Sha1));
        let frame = salt::publish_frame(&job.into(), &self.fleet, signer).unwrap();
        self.subscriber.as_mut().unwrap().send(None, &frame);
    }
}

#[test]
fn only_signed_and_new_jobs_are_taken() {
    let (mut master, minion) = Master::with_minion();
    assert!(!minion.is_saltern());
    master.publish("first", 5, Some(MASTER));
    master.publish("unsigned", 6, None);
    master.publish("forged", 7, Some(OTHER));
    master.publish("replayed", 5, Some(MASTER));
    master.publish("second", 6, Some(MASTER));
    for jid in ["first", "second"] {
        assert_eq!(next(&minion.notices()), Notice::Job(job(jid)));
    }
}

#[test]
fn a_signed_handshake_does_not_pass_for_a_signed_job() {
    let frame = Reply::frame(&map! { "ret" => true, "nonce" => "x" }, key(MASTER), Hash::Sha1);
    let outer = codec::decode(&frame.unwrap()).unwrap();
    assert!(Reply::read(&outer).unwrap().is_signed_by(key(MASTER).public(), Hash::Sha1));
    assert!(!salt::is_publish_signed_by(key(MASTER).public(), &outer));
}

#[test]
fn jobs_under_a_new_fleet_key_run_after_a_new_sign_in() {
    let (mut master, minion) = Master::with_minion();
    master.publish("old", 9, Some(MASTER));
    master.fleet = SharedKey::generate();
    master.publish("new", 1, Some(MASTER));
    master.grant(map! {});
    for jid in ["old", "new"] {
        assert_eq!(next(&minion.notices()), Notice::Job(job(jid)));
    }
}

#[test]
fn only_the_request_that_was_turned_away_is_sent_again() {
    let (mut master, minion) = Master::with_minion();
    std::thread::scope(|scope| {
        let served = scope.spawn(|| minion.request("served", map! {}));
        let first = master.receive();
        let turned_away = scope.spawn(|| minion.request("turned away", map! {}));
        master.receive();
        master.send(&codec::encode(&salt::BAD_LOAD.into()));
        master.echo(&first);
        master.grant(map! {});
        let second = master.receive();
        master.echo(&second);
        assert_eq!(served.join().unwrap().unwrap(), "served");
        assert_eq!(turned_away.join().unwrap().unwrap(), "turned away");
    });
}

#[test]
fn a_reply_to_another_or_an_altered_sign_in_is_refused() {
    let (mut master, minion) = Master::start(map! {});
    // The first is what our master says when `direct` was taken out on the way.
    for alteration in [
        map! { "asked" => handshake::receipt(b"an altered request") },
        map! { "nonce" => "0".repeat(32) },
        map! { "pub_key" => key(OTHER).public().pem().as_str() },
    ] {
        master.grant(alteration);
        master.await_return();
    }
    master.admit(&minion);
}

#[test]
fn a_master_that_has_proved_nothing_may_send_little() {
    let (mut master, minion) = Master::start(map! {});
    master.requests.write(&header(0, (64 << 10) + 1), 1);
    master.await_return();
    master.admit(&minion);
    master.requests.send(Some(b"unknown"), &[0; 100 << 10]);
    master.requests.sync();
    master.requests.write(&header(0, codec::MAX_BYTES + 1), 1);
    master.await_return();
}

#[test]
fn a_master_that_answers_no_heartbeat_is_left() {
    // The sign-in must not be what runs out.
    let (mut master, _minion) =
        Master::start(map! { "master_alive_interval" => 1, "auth_timeout" => 3600 });
    master.await_return();
}
