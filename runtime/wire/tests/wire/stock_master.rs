//! Our minion under a master that the test plays, in Salt's protocol.

use saltern_core::Upstream;
use saltern_value::{Map, Value, map};
use saltern_wire::client::{Mode, Notice, Uplink};
use saltern_wire::codec;
use saltern_wire::crypto::{Hash, SharedKey};
use saltern_wire::protocol::handshake::{self, Reply, Request};
use saltern_wire::protocol::salt;
use tempfile::TempDir;

use crate::lab::{MASTER, MINION, OTHER, job, key, next, uplink};
use crate::peer::socket;

struct Master {
    requests: zmq::Socket,
    publisher: zmq::Socket,
    session: SharedKey,
    fleet: SharedKey,
    root: TempDir,
}

fn listen(kind: zmq::SocketType) -> zmq::Socket {
    let socket = socket(kind);
    socket.bind("tcp://127.0.0.1:*").unwrap();
    socket
}

fn port(socket: &zmq::Socket) -> u16 {
    socket.get_last_endpoint().unwrap().unwrap().rsplit(':').next().unwrap().parse().unwrap()
}

impl Master {
    fn start() -> (Self, Uplink) {
        let master = Self {
            requests: listen(zmq::ROUTER),
            publisher: listen(zmq::XPUB),
            session: SharedKey::generate(),
            fleet: SharedKey::generate(),
            root: TempDir::new().unwrap(),
        };
        let minion =
            uplink(master.root.path(), "web", port(&master.requests), Mode::Daemon, map! {});
        (master, minion.unwrap())
    }

    fn with_minion() -> (Self, Uplink) {
        let (master, minion) = Self::start();
        master.grant(map! {});
        master.publisher.recv_bytes(0).expect("a subscription");
        assert_eq!(next(&minion.notices()), Notice::SignedIn);
        (master, minion)
    }

    /// The sender and the outer layer of the next request.
    fn receive(&self) -> (Vec<u8>, Value) {
        let [sender, _, frame] = self.requests.recv_multipart(0).unwrap().try_into().unwrap();
        (sender, codec::decode(&frame).unwrap())
    }

    fn send(&self, to: &[u8], frame: &[u8]) {
        self.requests.send_multipart([to, salt::DELIMITER, frame], 0).unwrap();
    }

    /// Answers the next request, which must be an `_auth`. Returns its sender.
    fn grant(&self, extra: Map) -> Vec<u8> {
        let (sender, outer) = self.receive();
        let wrap =
            |secret: &SharedKey| key(MINION).public().wrap(&secret.text(), Hash::Sha1).unwrap();
        let signature = key(MASTER).sign_x931(&handshake::fleet_key_digest(&self.fleet)).unwrap();
        let mut load = map! {
            "pub_key" => key(MASTER).public().pem().as_str(),
            "publish_port" => port(&self.publisher),
            "aes" => Value::Bytes(wrap(&self.fleet)),
            "session" => Value::Bytes(wrap(&self.session)),
            "sig" => Value::Bytes(signature),
            "nonce" => Request::read(&outer["load"]).unwrap().nonce,
        };
        load.extend(extra);
        self.send(&sender, &Reply::frame(&load, key(MASTER), Hash::Sha1).unwrap());
        sender
    }

    fn echo(&self, (sender, outer): (Vec<u8>, Value)) {
        let load = codec::decode(&salt::open(&self.session, &outer["load"]).unwrap()).unwrap();
        let reply = salt::seal(&self.session, load["nonce"].as_str().unwrap(), &load["cmd"]);
        self.send(&sender, &codec::encode(&reply));
    }

    fn publish(&self, jid: &str, serial: i32, signer: Option<usize>) {
        let mut job = job(jid);
        job.insert("serial", serial);
        let signer = signer.map(|index| (key(index), Hash::Sha1));
        self.publisher
            .send(salt::publish_frame(&job.into(), &self.fleet, signer).unwrap(), 0)
            .unwrap();
    }
}

#[test]
fn only_signed_and_new_jobs_are_taken() {
    let (master, minion) = Master::with_minion();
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
    let (master, minion) = Master::with_minion();
    std::thread::scope(|scope| {
        let served = scope.spawn(|| minion.request("served", map! {}));
        let first = master.receive();
        let turned_away = scope.spawn(|| minion.request("turned away", map! {}));
        master.send(&master.receive().0, &codec::encode(&salt::BAD_LOAD.into()));
        master.echo(first);
        master.grant(map! {});
        master.echo(master.receive());
        assert_eq!(served.join().unwrap().unwrap(), "served");
        assert_eq!(turned_away.join().unwrap().unwrap(), "turned away");
    });
}

#[test]
fn a_reply_to_another_or_an_altered_sign_in_is_refused() {
    let (master, minion) = Master::start();
    // The first is what our master says when `direct` was taken out on the way.
    let mut connections = vec![
        master.grant(map! { "asked" => handshake::receipt(b"an altered request") }),
        master.grant(map! { "nonce" => "0".repeat(32) }),
        master.grant(map! { "pub_key" => key(OTHER).public().pem().as_str() }),
        master.grant(map! {}),
    ];
    assert_eq!(next(&minion.notices()), Notice::SignedIn);
    connections.dedup();
    assert_eq!(connections.len(), 4);
}
