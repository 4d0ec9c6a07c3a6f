//! The master's half of direct delivery.

use std::fs;

use saltern_core::Upstream;
use saltern_value::{Value, map};
use saltern_wire::client::{self, Mode};
use saltern_wire::codec;
use saltern_wire::crypto::SharedKey;
use saltern_wire::protocol::direct::{Direction, Hint, Kind, SEALED, Sequence};
use saltern_wire::protocol::handshake::Request;
use saltern_wire::server::{Notice, Reach};

use crate::lab::{Lab, MINION, OTHER, REMOVALS, eventually, job, key, next, write};
use crate::peer::{DirectPeer, Peer, StockPeer, hello, load, nested};

#[test]
fn a_job_reaches_only_its_target_and_never_the_fleet_key() {
    let lab = Lab::new();
    lab.accept("db", MINION);
    let reply = Peer::connect(&lab).auth(&Request::new("web", key(MINION).public(), true));
    assert!(reply.load.get("session").is_some() && reply.load.get("aes").is_none());
    let (web, db) = (lab.daemon("web"), lab.daemon("db"));
    assert!(lab.server().deliver("web", &job("secret")));
    lab.assert_delivers("db", &db);
    assert_eq!(next(&web.notices()), client::Notice::Job(job("secret")));
}

#[test]
fn a_strangers_handshakes_leave_the_route_alone() {
    let lab = Lab::new();
    let web = lab.daemon("web");
    let stranger = Peer::connect(&lab);
    stranger.auth(&Request::new("web", key(MINION).public(), true));
    let mut guess = Sequence::new(&SharedKey::generate(), Direction::ToMaster);
    stranger.send(SEALED, &guess.seal(Kind::Hello, 0, &hello("web", true)));
    assert_eq!(stranger.hint(), Hint::Reset);
    stranger.knock("web", MINION);
    stranger.knock("web", OTHER);
    drop(stranger);
    web.request("_return", map! {}).unwrap();
    lab.assert_delivers("web", &web);
    assert!(lab.presence.is_empty());
}

#[test]
fn a_caller_takes_no_route_and_pins_nothing() {
    let lab = Lab::new();
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    let call = || {
        lab.uplink("web", Mode::Caller, map! {}).unwrap().request("_pillar", map! {}).unwrap();
        assert!(!next(&lab.requests).0.is_daemon);
    };
    call();
    assert!(!lab.server().deliver("web", &job("1")));
    assert!(stock.is_served(&stock.frame("_return")));
    assert!(lab.folder.pinned().unwrap().is_empty());
    lab.commands();

    let daemon = lab.daemon("web");
    call();
    lab.assert_delivers("web", &daemon);
    assert!(lab.presence.is_empty());
}

#[test]
fn a_pinned_key_cannot_go_back_until_it_is_unpinned() {
    let mut lab = Lab::new();
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    drop(lab.daemon("web"));
    assert!(!stock.is_served(&stock.frame("_return")));
    assert_eq!(Peer::connect(&lab).knock("web", MINION), Value::Bool(false));
    lab.restart();
    assert_eq!(Peer::connect(&lab).knock("web", MINION), Value::Bool(false));
    assert!(lab.folder.unpin("web").unwrap());
    assert_eq!(Peer::connect(&lab).knock("web", MINION), "accepted");
}

#[test]
fn a_pin_is_for_one_key() {
    let lab = Lab::new();
    let _web = lab.daemon("web");
    lab.accept("web", OTHER);
    assert_eq!(Peer::connect(&lab).knock("web", OTHER), "accepted");
}

#[test]
fn only_the_next_message_of_a_direction_is_taken() {
    let lab = Lab::new();
    type Forgery = fn(&mut DirectPeer, Vec<u8>) -> Vec<u8>;
    let forgeries: [Forgery; 5] = [
        |_, last| last,
        |peer, _| peer.hello.clone(),
        |peer, _| [(); 2].map(|()| peer.seal("skipped one", map! {}))[1].clone(),
        |peer, _| {
            let mut reflected = Sequence::new(&peer.key, Direction::ToMinion);
            let packed = codec::encode(&load("reflected", map! {}));
            [(); 3].map(|()| reflected.seal(Kind::Request, 1, &packed))[2].clone()
        },
        |peer, _| {
            let mut sealed = peer.seal("altered", map! {});
            sealed[20] ^= 1;
            sealed
        },
    ];
    for forge in forgeries {
        let mut peer = DirectPeer::sign_in(&lab, "web", MINION, false);
        let sealed = peer.seal("_return", map! {});
        peer.peer.send(SEALED, &sealed);
        assert_eq!(peer.receive().kind, Kind::Reply);
        let forged = forge(&mut peer, sealed);
        peer.peer.send(SEALED, &forged);
        assert_eq!(peer.peer.hint(), Hint::Reset);
        assert_eq!(lab.commands(), ["_return"]);
    }
}

#[test]
fn a_recorded_sign_in_is_useless_on_another_connection() {
    let lab = Lab::new();
    let mut real = DirectPeer::sign_in(&lab, "web", MINION, true);
    let stranger = Peer::connect(&lab);
    stranger.auth(&Request::new("web", key(MINION).public(), true));
    for recorded in [real.hello.clone(), real.seal("_return", map! {})] {
        stranger.send(SEALED, &recorded);
        assert_eq!(stranger.hint(), Hint::Reset);
    }
    assert!(lab.commands().is_empty());
    assert!(lab.server().deliver("web", &job("1")));
    assert_eq!(real.receive().kind, Kind::Job);
}

#[test]
fn a_session_speaks_only_for_its_own_id() {
    let lab = Lab::new();
    lab.accept("db", MINION);
    let mut peer = DirectPeer::sign_in(&lab, "web", MINION, false);
    assert_eq!(peer.ask("_pillar", map! { "id" => "db" }).kind, Kind::Refusal);
    assert_eq!(peer.ask("_pillar", map! { "id" => "web" }).kind, Kind::Reply);
    assert_eq!(lab.commands().len(), 1);

    let peer = Peer::connect(&lab);
    let mut outgoing = Sequence::new(&peer.direct_key("web", MINION), Direction::ToMaster);
    peer.send(SEALED, &outgoing.seal(Kind::Hello, 0, &hello("db", true)));
    assert_eq!(peer.hint(), Hint::Reset);
}

#[test]
fn a_request_over_the_limits_fails_alone() {
    let lab = Lab::new();
    let web = lab.daemon("web");
    let error = |value| web.request("_return", map! { "x" => value }).unwrap_err().message;
    assert_eq!(error(nested(200)), "the message nests more than 128 deep");
    assert_eq!(error(Value::Bytes(vec![0; 256 << 20])), "the message is larger than 256 MiB");
    web.request("_return", map! { "x" => nested(100) }).unwrap();
    assert_eq!(lab.commands().len(), 1);
}

#[test]
fn a_connection_has_only_so_many_requests_open() {
    let lab = Lab::new();
    let mut peer = DirectPeer::sign_in(&lab, "web", MINION, false);
    for _ in 0..256 {
        let sealed = peer.seal("hold", map! {});
        peer.peer.send(SEALED, &sealed);
    }
    assert_eq!(peer.ask("_return", map! {}).kind, Kind::Refusal);
    next(&lab.held).send(Value::Null);
    assert_eq!(peer.receive().kind, Kind::Reply);
    assert_eq!(peer.ask("_return", map! {}).kind, Kind::Reply);
}

#[test]
fn a_key_that_goes_ends_its_sessions_and_no_others() {
    for remove in REMOVALS {
        let lab = Lab::new();
        lab.accept("db", MINION);
        let (web, db) = (lab.daemon("web"), lab.daemon("db"));
        let mut caller = DirectPeer::sign_in(&lab, "web", MINION, false);
        remove(&lab);
        let sealed = caller.seal("_pillar", map! {});
        caller.peer.send(SEALED, &sealed);
        assert_eq!(caller.peer.hint(), Hint::Revoked);
        assert!(!lab.server().deliver("web", &job("1")));
        assert_eq!(next(&lab.presence), Notice::Disconnected("web".into()));
        assert_eq!(next(&web.notices()), client::Notice::Lost);
        assert!(web.request("_pillar", map! {}).is_err());
        assert!(lab.commands().is_empty());
        lab.assert_delivers("db", &db);

        lab.accept("web", MINION);
        assert_eq!(next(&web.notices()), client::Notice::SignedIn);
    }
}

#[test]
fn an_answer_is_withheld_from_a_key_that_went_meanwhile() {
    let lab = Lab::new();
    let mut peer = DirectPeer::sign_in(&lab, "web", MINION, false);
    let sealed = peer.seal("hold", map! {});
    peer.peer.send(SEALED, &sealed);
    let responder = next(&lab.held);
    lab.delete("web");
    responder.send("a secret".into());
    assert_eq!(peer.peer.hint(), Hint::Revoked);
}

#[test]
fn saving_the_same_key_again_disturbs_nothing() {
    let lab = Lab::new();
    let web = lab.daemon("web");
    write(lab.path("draft"), key(MINION).public().pem().as_str().replace('\n', "\r\n"));
    fs::rename(lab.path("draft"), lab.path("pki/minions/web")).unwrap();
    lab.server().keys_changed();
    lab.assert_delivers("web", &web);
    assert!(lab.presence.is_empty());
}

#[test]
fn the_newest_daemon_has_the_route() {
    let lab = Lab::new();
    let old = DirectPeer::sign_in(&lab, "web", MINION, true);
    let mut new = DirectPeer::sign_in(&lab, "web", MINION, true);
    assert_eq!(old.peer.hint(), Hint::Replaced);
    drop(old);
    let [up, down] = [Notice::Connected("web".into()), Notice::Disconnected("web".into())];
    assert_eq!([(); 3].map(|()| next(&lab.presence)), [up.clone(), down.clone(), up]);
    assert!(lab.server().deliver("web", &job("1")));
    assert_eq!(new.receive().kind, Kind::Job);
    drop(new);
    assert_eq!(next(&lab.presence), down);
    assert_eq!(lab.server().reach("web"), Reach::Offline);
}

#[test]
fn a_minion_that_does_not_read_is_hung_up_on() {
    let lab = Lab::new();
    let peer = DirectPeer::sign_in(&lab, "web", MINION, true);
    let large = map! { "arg" => "x".repeat(4096) };
    eventually(|| (0..100).any(|_| !lab.server().deliver("web", &large)));
    assert_eq!(lab.server().reach("web"), Reach::Offline);
    let line = peer.peer.into_line();
    eventually(|| line.is_cut());
}
