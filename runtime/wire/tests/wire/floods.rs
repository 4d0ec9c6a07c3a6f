//! The limits on what peers can make the master hold.

use std::time::Duration;

use saltern_core::Upstream;
use saltern_value::{Value, map};
use saltern_wire::codec;
use saltern_wire::protocol::handshake::Request;
use saltern_wire::protocol::salt::{BAD_LOAD, DELIMITER};
use saltern_wire::server::Notice;
use saltern_wire::zmtp::{Packet, SocketType};

use crate::lab::{Lab, MINION, OTHER, eventually, job, key, next};
use crate::line::{Line, MORE, frame, header};
use crate::peer::{DirectPeer, Peer, StockPeer};

const MIB: usize = 1 << 20;

fn dealer(lab: &Lab) -> Line {
    Line::connect(lab.ports.request, SocketType::Dealer)
}

fn subscriber(lab: &Lab) -> Line {
    Line::connect(lab.ports.publish, SocketType::Sub)
}

#[test]
fn a_frame_over_its_senders_limit_ends_the_connection_unread() {
    let lab = Lab::new();
    let stock = |command| {
        let stock = StockPeer::sign_in(&lab, "web", MINION);
        assert!(stock.is_served(&stock.frame(command)));
        stock.peer.into_line()
    };
    let direct = || DirectPeer::sign_in(&lab, "web", MINION, false).peer.into_line();
    let limits: [(&dyn Fn() -> Line, usize); 5] = [
        (&|| subscriber(&lab), 1 << 10),
        (&|| dealer(&lab), 64 * MIB),
        (&|| stock("_file_list"), 64 * MIB),
        (&|| stock("_return"), 256 * MIB),
        (&direct, 256 * MIB),
    ];
    for (connect, limit) in limits {
        let [within, beyond] = [limit, limit + 1].map(|length| {
            let line = connect();
            line.write(&header(0, length), 1);
            line
        });
        eventually(|| beyond.is_cut());
        assert!(!within.is_cut());
    }
}

#[test]
fn a_minion_sends_more_than_a_stranger_may() {
    let lab = Lab::new();
    let (web, large) = (lab.daemon("web"), Value::Bytes(vec![7; 65 * MIB]));
    assert!(web.request("echo", map! { "x" => &large }).unwrap()["x"] == large);
}

#[test]
fn a_connection_whose_key_goes_is_a_strangers_again() {
    let lab = Lab::new();
    let minion = DirectPeer::sign_in(&lab, "web", MINION, true).peer;
    lab.delete("web");
    minion.hint();
    let line = minion.into_line();
    line.write(&header(0, 65 * MIB), 1);
    eventually(|| line.is_cut());
}

#[test]
fn a_message_that_never_ends_is_cut() {
    let lab = Lab::new();
    let stranger = dealer(&lab);
    stranger.write(&frame(MORE, b""), 2);
    eventually(|| stranger.is_cut());
}

#[test]
fn strangers_share_one_budget_of_what_has_come() {
    let lab = Lab::new();
    let web = lab.daemon("web");
    let strangers = [0, 60, 40, 40].map(|size| {
        let stranger = dealer(&lab);
        stranger.write(&header(0, 64 * MIB), 1);
        stranger.write(&vec![0; MIB], size);
        stranger
    });
    eventually(|| strangers[1].is_cut());
    lab.assert_delivers("web", &web);
    assert_eq!(strangers.map(|stranger| stranger.is_cut()), [false, true, false, false]);
}

#[test]
fn what_has_been_delivered_does_not_count() {
    let lab = Lab::new();
    let (stranger, junk) = (Peer::connect(&lab), vec![0; 8 * MIB]);
    (0..17).for_each(|_| assert_eq!(stranger.ask(&junk), BAD_LOAD));
}

#[test]
fn a_stranger_that_does_not_read_is_cut() {
    let lab = Lab::new();
    let stranger = dealer(&lab);
    socket2::SockRef::from(stranger.stream.tcp()).set_recv_buffer_size(0).unwrap();
    let junk = [frame(MORE, DELIMITER), frame(0, b"")].concat().repeat(4096);
    eventually(|| std::io::Write::write_all(&mut stranger.stream.tcp(), &junk).is_err());
}

#[test]
fn a_subscriber_has_only_so_many_topics() {
    let lab = Lab::new();
    let [modest, greedy] = [3, 200].map(|topics| {
        let mut subscriber = subscriber(&lab);
        (0..topics)
            .for_each(|topic| subscriber.stream.subscribe(format!("{topic:040}").as_bytes()));
        subscriber
    });
    eventually(|| greedy.is_cut());
    modest.sync();
}

#[test]
fn a_subscriber_that_does_not_read_misses_publishes_alone() {
    let lab = Lab::with(map! { "pub_hwm" => 2 });
    let [mut quick, mut slow] = [(); 2].map(|()| {
        let mut subscriber = subscriber(&lab);
        subscriber.stream.subscribe(b"");
        subscriber.sync();
        subscriber
    });
    let large = map! { "arg" => "x".repeat(8 * MIB) };
    let sent = [(); 6].map(|()| {
        lab.server().broadcast(&large).unwrap();
        quick.message()
    });
    assert!([slow.message(), slow.message()] == sent[..2]);
    lab.server().broadcast(&job("last")).unwrap();
    let last = quick.message();
    assert!(std::iter::repeat_with(|| slow.message()).take_while(|it| *it != last).count() < 4);
}

#[test]
fn the_oldest_idle_strangers_make_room() {
    let lab = Lab::with(map! { "max_pending_keys" => 0 });
    let web = lab.daemon("web");
    let mut strangers: Vec<_> = (0..150).map(|_| subscriber(&lab)).collect();
    strangers.extend((0..150).map(|_| dealer(&lab)));
    // 256 may stay, and 4 for the one accepted key.
    eventually(|| strangers[..40].iter().all(Line::is_cut));
    strangers[40..].iter().for_each(Line::sync);
    assert_eq!(Peer::connect(&lab).knock("web", OTHER), Value::Bool(false));
    lab.assert_delivers("web", &web);
}

#[test]
fn a_minion_with_too_many_connections_loses_the_oldest_but_its_route() {
    let lab = Lab::new();
    let web = lab.daemon("web");
    let caller = |_| DirectPeer::sign_in(&lab, "web", MINION, false).peer.into_line();
    let callers: Vec<_> = (0..256).map(caller).collect();
    eventually(|| callers[0].is_cut());
    callers[1..].iter().for_each(Line::sync);
    lab.assert_delivers("web", &web);
}

#[test]
fn a_minion_whose_heartbeats_stop_is_gone() {
    let lab = Lab::new();
    let mut web = DirectPeer::sign_in(&lab, "web", MINION, true).peer.into_line();
    web.stream.send(Packet::ping(Duration::from_millis(100)));
    let notices = [Notice::Connected("web".into()), Notice::Disconnected("web".into())];
    assert_eq!([(); 2].map(|()| next(&lab.presence)), notices);
}

#[test]
fn only_so_many_handshakes_wait() {
    let lab = Lab::new();
    // Reading this key holds the handshakes' thread until the test lets go.
    let pipe = lab.path("pki/minions_pre/slow");
    nix::unistd::mkfifo(&pipe, nix::sys::stat::Mode::S_IRWXU).unwrap();
    let slow = Peer::connect(&lab);
    slow.send(DELIMITER, &Request::new("slow", key(OTHER).public(), true).frame());
    let hold = std::fs::File::options().write(true).open(pipe).unwrap();

    let knock = Request::new("web", key(MINION).public(), true).frame();
    let is_busy = || {
        let mut line = dealer(&lab);
        line.send(Some(DELIMITER), &knock);
        // Whatever the handshake gets at once comes before the answer to this.
        line.send(Some(DELIMITER), &codec::encode(&Value::Null));
        line.message().body == b"busy"
    };
    std::thread::scope(|scope| {
        (0..32).for_each(|_| _ = scope.spawn(|| assert!((0..4096 / 32).all(|_| !is_busy()))));
    });
    // There is one more place, for the one accepted key.
    assert!(!is_busy() && is_busy());
    drop(hold);
    eventually(|| !is_busy());
    lab.daemon("web");
}
