//! Stock minions under our master.

use saltern_value::{Value, map};
use saltern_wire::codec;
use saltern_wire::protocol::salt::{self, Algorithms};
use saltern_wire::server::Reach;
use saltern_wire::zmtp::SocketType;

use crate::lab::{Lab, MASTER, MINION, OTHER, REMOVALS, eventually, job, key, next};
use crate::line::{Line, frame};
use crate::peer::{Peer, StockPeer, load, nested};

#[test]
fn a_request_reaches_the_handler_without_its_secrets() {
    let lab = Lab::new();
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    assert_eq!(lab.server().reach("web"), Reach::Unknown);
    let (nonce, frame) = stock.requester.frame(&mut load("_return", map! { "jid" => "1" }));
    let reply = stock.requester.open_reply(&stock.peer.ask(&frame)).unwrap();
    assert_eq!(reply, (nonce, Ok(map! { "jid" => "1", "id" => "web" }.into())));
    assert!(!next(&lab.requests).0.is_direct);
    assert_eq!(next(&lab.known_as_stock), "web");
    assert_eq!(lab.server().reach("web"), Reach::Stock);
}

#[test]
fn a_request_must_be_its_sessions_own() {
    let lab = Lab::with(map! { "request_server_ttl" => 600 });
    lab.accept("db", OTHER);
    let [web, db] =
        [("web", MINION), ("db", OTHER)].map(|(id, key)| StockPeer::sign_in(&lab, id, key));
    for (field, value) in [
        ("id", Value::from("db")),
        ("tok", Value::Bytes(db.requester.token.clone())),
        ("tok", Value::Null),
        ("nonce", "short".into()),
        ("ts", 0.into()),
        ("deep", nested(200)),
    ] {
        assert!(
            !web.is_served(&web.altered_frame(|load| _ = load.insert(field, value))),
            "{field}"
        );
    }
    let mut as_db = codec::decode(&web.altered_frame(|load| _ = load.insert("id", "db"))).unwrap();
    as_db.as_map_mut().unwrap().insert("id", "db");
    assert!(!web.is_served(&codec::encode(&as_db)));
    assert!(lab.commands().is_empty());
    assert!(web.is_served(&web.altered_frame(|load| _ = load.insert("deep", nested(100)))));
}

#[test]
fn a_change_cannot_be_replayed_but_a_read_can_be_repeated() {
    let mut lab = Lab::new();
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    for (command, is_read) in
        [("_minion_event", false), ("_file_recv", false), ("_file_list", true)]
    {
        let frame = stock.frame(command);
        assert!(stock.is_served(&frame));
        assert_eq!(Peer::connect(&lab).ask(&frame) != salt::BAD_LOAD, is_read, "{command}");
    }
    let frame = stock.frame("_return");
    assert!(stock.is_served(&frame));
    lab.restart();
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    assert!(!stock.is_served(&frame));
    assert!(stock.is_served(&stock.frame("_return")));
}

#[test]
fn a_session_ends_before_its_nonces_are_forgotten() {
    let lab = Lab::new();
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    assert_eq!((0..5000).take_while(|_| stock.is_served(&stock.frame("_return"))).count(), 4096);
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    assert!(stock.is_served(&stock.frame("_return")));
}

#[test]
fn a_session_lasts_for_publish_session() {
    let lab = Lab::with(map! { "publish_session" => 1 });
    let old = StockPeer::sign_in(&lab, "web", MINION);
    eventually(|| !old.is_served(&old.frame("_file_list")));
    let new = StockPeer::sign_in(&lab, "web", MINION);
    assert!(!new.requester.session.is_same_as(&old.requester.session));
    assert!(new.fleet.is_same_as(&old.fleet));
}

#[test]
fn a_strangers_handshakes_leave_a_session_alone() {
    let lab = Lab::new();
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    let stranger = Peer::connect(&lab);
    stranger.knock("web", MINION);
    stranger.direct_key("web", MINION);
    assert!(stock.is_served(&stock.frame("_return")));
    assert_eq!(lab.server().reach("web"), Reach::Stock);
    assert!(lab.folder.pinned().unwrap().is_empty());
}

#[test]
fn a_pillar_is_signed_and_sealed_for_its_minion() {
    let lab = Lab::new();
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    let (nonce, frame) = stock.requester.frame(&mut load("_pillar", map! {}));
    // Stock minions send it again with the same nonce.
    for reply in [stock.peer.ask(&frame), stock.peer.ask(&frame)] {
        let open = |master, minion| {
            salt::open_pillar(&reply, key(master).public(), key(minion), Algorithms::default())
        };
        assert_eq!(open(MASTER, MINION), Some((nonce.clone(), map! { "id" => "web" }.into())));
        assert_eq!([open(OTHER, MINION), open(MASTER, OTHER)], [None, None]);
    }
}

#[test]
fn a_key_that_goes_ends_its_session_and_the_fleet_key() {
    for remove in REMOVALS {
        let lab = Lab::new();
        lab.accept("db", OTHER);
        let [web, db] =
            [("web", MINION), ("db", OTHER)].map(|(id, key)| StockPeer::sign_in(&lab, id, key));
        assert!(web.is_served(&web.frame("_return")));
        remove(&lab);
        assert!(!web.is_served(&web.frame("_return")));
        assert!(db.is_served(&db.frame("_return")));
        assert!(!StockPeer::sign_in(&lab, "db", OTHER).fleet.is_same_as(&web.fleet));
    }
}

#[test]
fn only_a_holder_of_the_fleet_key_rotates_it() {
    let lab = Lab::new();
    ["ours", "unused", "silent"].into_iter().for_each(|id| lab.accept(id, MINION));
    let fleet = || StockPeer::sign_in(&lab, "web", MINION).fleet;
    let (first, _ours) = (fleet(), lab.daemon("ours"));
    lab.delete("ours");
    lab.delete("unused");
    assert!(fleet().is_same_as(&first));
    // It never made a request, but the key was wrapped to it.
    Peer::connect(&lab).knock("silent", MINION);
    lab.delete("silent");
    assert!(!fleet().is_same_as(&first));
}

#[test]
fn publishes_are_signed_and_counted() {
    for uses_topics in [false, true] {
        let lab = Lab::with(map! { "zmq_filtering" => uses_topics });
        let stock = StockPeer::sign_in(&lab, "web", MINION);
        let [mut subscriber, other] =
            [(); 2].map(|()| Line::connect(lab.ports.publish, SocketType::Sub));
        // The SHA-1 of "web", and a topic that overlaps it.
        let topics =
            if uses_topics { ["ca84d1343b96baa8137c943ed1860e522cacb238", "ca"] } else { [""; 2] };
        topics.iter().for_each(|topic| subscriber.stream.subscribe(topic.as_bytes()));
        subscriber.sync();
        other.write(
            &[frame(0, b"\x01"), frame(0, b"\x01no such topic"), frame(0, b"\0")].concat(),
            1,
        );
        other.sync();
        let mut job = job("1");
        job.extend(map! { "tgt" => ["db", "web"], "tgt_type" => "list" });
        (0..2).for_each(|_| lab.server().broadcast(&job).unwrap());
        let [first, second] = [(); 2].map(|()| {
            let message = subscriber.message();
            assert_eq!(message.label, uses_topics.then(|| topics[0].into()));
            let publish = codec::decode(&message.body).unwrap();
            assert!(salt::is_publish_signed_by(key(MASTER).public(), &publish));
            codec::decode(&salt::open(&stock.fleet, &publish["load"]).unwrap()).unwrap()
        });
        assert_eq!(first["fun"], "test.ping");
        assert_eq!(second["serial"].as_int(), first["serial"].as_int().map(|serial| serial + 1));
        other.sync();
    }
}

#[test]
fn under_filtering_a_syndic_hears_the_jobs_for_a_list() {
    for (has_syndics, first_heard) in [(true, "syndic"), (false, "broadcast")] {
        let lab = Lab::with(map! { "zmq_filtering" => true, "order_masters" => has_syndics });
        let mut syndic = Line::connect(lab.ports.publish, SocketType::Sub);
        syndic.stream.subscribe(b"broadcast");
        syndic.stream.subscribe(b"syndic");
        syndic.sync();
        lab.server().broadcast(&map! { "tgt" => ["deep"], "tgt_type" => "list" }).unwrap();
        lab.server().broadcast(&job("1")).unwrap();
        assert_eq!(syndic.message().label, Some(first_heard.into()));
    }
}

/// An empty answer would pass for an empty folder.
#[test]
fn a_dropped_request_is_not_answered_as_a_refused_one_is() {
    let lab = Lab::new();
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    let is_answered =
        |command| stock.is_served(&stock.requester.frame(&mut load(command, map! {})).1);
    assert!(is_answered("refuse") && !is_answered("forget"));
}
