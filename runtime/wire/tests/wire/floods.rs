//! What ZeroMQ would hold without end, sent over bare TCP.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::{Mutex, MutexGuard, PoisonError};

use saltern_value::{Value, map};
use saltern_wire::codec;
use saltern_wire::protocol::handshake::Request;
use saltern_wire::protocol::salt::BAD_LOAD;

use crate::lab::{Lab, MINION, OTHER, PATIENCE, eventually, key};
use crate::peer::{Peer, StockPeer};

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;
const MIB: usize = 1 << 20;

/// The servers of all tests share one heap, which each of them watches.
fn alone() -> MutexGuard<'static, ()> {
    static HEAP: Mutex<()> = Mutex::new(());
    HEAP.lock().unwrap_or_else(PoisonError::into_inner)
}

fn frame(flags: u8, body: &[u8]) -> Vec<u8> {
    match u8::try_from(body.len()) {
        Ok(length) => [&[flags, length], body].concat(),
        Err(_) => [&[flags | LONG][..], &(body.len() as u64).to_be_bytes(), body].concat(),
    }
}

struct Bare(TcpStream);

impl Bare {
    fn greeted(port: u16, kind: &str) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        let mut bare = Self(stream);
        let mut greeting = b"\xff\0\0\0\0\0\0\0\x01\x7f\x03\0NULL".to_vec();
        greeting.resize(64, 0);
        let ready = [b"\x05READY\x0bSocket-Type\0\0\0", &[kind.len() as u8][..], kind.as_bytes()];
        bare.send(&[greeting, frame(COMMAND, &ready.concat())].concat(), 1);
        bare.0.read_exact(&mut [0; 64]).unwrap();
        bare.frame();
        bare
    }

    fn dealer(lab: &Lab) -> Self {
        Self::greeted(lab.ports.request, "DEALER")
    }

    /// Stops early if the master hangs up.
    fn send(&mut self, bytes: &[u8], times: usize) {
        _ = (0..times).try_for_each(|_| self.0.write_all(bytes));
    }

    fn frame(&mut self) -> Vec<u8> {
        let (mut flags, mut length) = ([0], [0; 8]);
        self.0.read_exact(&mut flags).unwrap();
        self.0.read_exact(&mut length[if flags[0] & LONG == 0 { 7 } else { 0 }..]).unwrap();
        let mut body = vec![0; u64::from_be_bytes(length) as usize];
        self.0.read_exact(&mut body).unwrap();
        body
    }

    fn post(&mut self, body: &[u8]) {
        self.send(&[frame(MORE, b""), frame(0, body)].concat(), 1);
    }

    fn ask(&mut self, body: &[u8]) -> Value {
        self.post(body);
        self.frame();
        codec::decode(&self.frame()).unwrap()
    }

    fn is_cut(&self) -> bool {
        self.0.set_nonblocking(true).unwrap();
        let end = (&self.0).read_to_end(&mut Vec::new());
        self.0.set_nonblocking(false).unwrap();
        !end.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }
}

#[test]
fn a_message_that_never_ends_is_cut_and_the_largest_is_not() {
    let (_alone, lab) = (alone(), Lab::new());
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    let [mut stranger, mut minion] = [(); 2].map(|()| Bare::dealer(&lab));
    stranger.send(&frame(MORE, &vec![0; MIB]), 65);
    eventually(|| stranger.is_cut());

    let largest = stock.altered_frame(|load| {
        load.insert("cmd", "refuse");
        load.insert("x", Value::Bytes(vec![0; codec::MAX_BYTES - 1024]));
    });
    assert!(minion.ask(&largest) != BAD_LOAD);
    // Its 128 MiB count from the watchdog's first look after the request, so it sends slowly.
    let (part, mut rounds) = (frame(MORE, &vec![0; MIB]), 0);
    eventually(|| {
        minion.send(&part, usize::from(rounds < 250));
        rounds += 1;
        minion.is_cut()
    });
    assert!(rounds > 128);
}

#[test]
fn strangers_share_one_budget() {
    let (_alone, lab) = (alone(), Lab::new());
    let web = lab.daemon("web");
    let strangers = [60, 40, 40].map(|size| {
        let mut stranger = Bare::dealer(&lab);
        stranger.send(&frame(MORE, &vec![0; MIB]), size);
        stranger
    });
    // None is past its own limit. The smaller ones go too if the C library counts them as heap.
    eventually(|| strangers[0].is_cut());
    lab.assert_delivers("web", &web);
}

#[test]
fn empty_frames_count_as_the_memory_that_they_take() {
    let (_alone, lab) = (alone(), Lab::new());
    let mut stranger = Bare::dealer(&lab);
    let (frames, mut rounds) = (frame(MORE, b"").repeat(16 << 10), 0);
    // A round is 32 KiB on the wire and 1 MiB in memory.
    eventually(|| {
        stranger.send(&frames, usize::from(rounds < 400));
        rounds += 1;
        stranger.is_cut()
    });
}

#[test]
fn what_has_been_delivered_does_not_count() {
    let (_alone, lab) = (alone(), Lab::new());
    let (mut stranger, junk) = (Bare::dealer(&lab), vec![0; 8 * MIB]);
    (0..12).for_each(|_| assert_eq!(stranger.ask(&junk), BAD_LOAD));
}

#[test]
fn a_subscriber_has_only_so_many_topics() {
    let lab = Lab::new();
    let [modest, greedy] = [3, 200].map(|topics| {
        let mut subscriber = Bare::greeted(lab.ports.publish, "SUB");
        for topic in 0..topics {
            subscriber.send(&frame(0, format!("\x01{topic:040}").as_bytes()), 1);
        }
        subscriber
    });
    eventually(|| greedy.is_cut());
    assert!(!modest.is_cut());
}

#[test]
fn the_oldest_idle_strangers_make_room() {
    let lab = Lab::with(map! { "max_pending_keys" => 0 });
    let web = lab.daemon("web");
    let subscribers: Vec<_> = (0..150).map(|_| Bare::greeted(lab.ports.publish, "SUB")).collect();
    let dealers: Vec<_> = (0..150).map(|_| Bare::dealer(&lab)).collect();
    // 256 may stay, and 4 for the one accepted key.
    let open = |all: &[Bare]| all.iter().filter(|bare| !bare.is_cut()).count();
    eventually(|| open(&subscribers) + open(&dealers) == 260);
    assert!(subscribers[0].is_cut() && !dealers[149].is_cut());
    assert_eq!(Peer::connect(&lab).knock("web", OTHER), Value::Bool(false));
    lab.assert_delivers("web", &web);
}

#[test]
fn only_so_many_handshakes_wait() {
    let lab = Lab::new();
    // Reading this key holds the handshakes' thread until the test lets go.
    let pipe = lab.path("pki/minions_pre/slow");
    nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
    let mut slow = Bare::dealer(&lab);
    slow.post(&Request::new("slow", key(OTHER).public(), true).frame());
    let hold = std::fs::File::options().write(true).open(pipe).unwrap();

    let knock = Request::new("web", key(MINION).public(), true).frame();
    let is_busy = || {
        let mut bare = Bare::dealer(&lab);
        bare.post(&knock);
        // Whatever the handshake gets at once comes before the answer to this.
        bare.post(b"");
        [bare.frame(), bare.frame()] == [&b"hint"[..], b"busy"]
    };
    std::thread::scope(|scope| {
        (0..32).for_each(|_| _ = scope.spawn(|| assert!((0..4096 / 32).all(|_| !is_busy()))));
    });
    assert!(is_busy());
    drop(hold);
    eventually(|| !is_busy());
    lab.daemon("web");
}
