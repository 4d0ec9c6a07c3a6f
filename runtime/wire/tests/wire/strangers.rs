//! What somebody with no accepted private key can get from the request port.

use saltern_value::{Map, Value, map};
use saltern_wire::codec;
use saltern_wire::crypto::{Hash, Pem};
use saltern_wire::keys::KeyState;
use saltern_wire::protocol::direct::{Hint, SEALED};
use saltern_wire::protocol::handshake::Request;
use saltern_wire::protocol::salt::{self, BAD_LOAD};

use crate::lab::{Lab, MASTER, MINION, OTHER, key, next};
use crate::peer::{Peer, StockPeer, nested, outcome};

fn altered_auth(alter: impl FnOnce(&mut Map)) -> Vec<u8> {
    let mut outer =
        codec::decode(&Request::new("new", key(OTHER).public(), false).frame()).unwrap();
    alter(outer.as_map_mut().unwrap());
    codec::encode(&outer)
}

fn auth_with(field: &str, value: impl Into<Value>) -> Vec<u8> {
    altered_auth(|outer| {
        outer.get_mut("load").and_then(Value::as_map_mut).unwrap().insert(field, value);
    })
}

#[test]
fn only_the_handshake_is_taken_in_the_clear() {
    let lab = Lab::new();
    let peer = Peer::connect(&lab);
    for command in ["publish", "runner", "wheel", "mk_token", "ping", "_pillar", "_return"] {
        assert_eq!(peer.ask(&auth_with("cmd", command)), BAD_LOAD, "{command}");
    }
    for junk in [&b""[..], b"\xc1", b"\x81", b"\x01\x02", b"\xdd\xff\xff\xff\xff"] {
        assert_eq!(peer.ask(junk), BAD_LOAD);
    }
    peer.send(SEALED, &[0; 96]);
    assert_eq!(peer.hint(), Hint::Reset);
    assert!(lab.commands().is_empty());
    assert_eq!(peer.knock("web", MINION), "accepted");
}

#[test]
fn versions_below_three_are_refused() {
    let lab = Lab::new();
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    for version in [Value::Null, 0.into(), 1.into(), 2.into(), 3.into()] {
        let is_current = version == Value::Int(3);
        let auth = altered_auth(|outer| _ = outer.insert("version", &version));
        assert_eq!(stock.peer.ask(&auth) != BAD_LOAD, is_current);
        let mut request = codec::decode(&stock.frame("_return")).unwrap();
        request.as_map_mut().unwrap().insert("version", version);
        assert_eq!(stock.is_served(&codec::encode(&request)), is_current);
    }
}

#[test]
fn ids_that_are_unsafe_as_paths_are_refused() {
    let lab = Lab::with(map! { "auto_accept" => true });
    let peer = Peer::connect(&lab);
    let long = "x".repeat(256);
    for id in ["", ".", "..", "../master.pem", "/etc/x", "a/b", "a\\b", "a\0b", "a\nb", &long] {
        assert_eq!(peer.ask(&auth_with("id", id)), BAD_LOAD, "{id:?}");
    }
    assert_eq!(peer.ask(&auth_with("id", 7)), BAD_LOAD);
    assert_eq!(peer.knock("db-1.example.com", OTHER), "accepted");
    assert_eq!(lab.list(KeyState::Accepted), ["db-1.example.com", "web"]);
}

#[test]
fn the_master_signs_no_text_of_a_strangers_choosing() {
    let lab = Lab::new();
    let peer = Peer::connect(&lab);
    assert_eq!(peer.ask(&auth_with("nonce", "z".repeat(32))), BAD_LOAD);
    assert_eq!(peer.ask(&auth_with("nonce", "a".repeat(200))), BAD_LOAD);
    assert_eq!(peer.ask(&auth_with("nonce", "a".repeat(32)))["enc"], "clear");
}

#[test]
fn only_a_usable_public_key_is_filed() {
    let lab = Lab::new();
    let peer = Peer::connect(&lab);
    let small = openssl::rsa::Rsa::generate(1024).unwrap().public_key_to_pem().unwrap();
    let padded = format!("{}\nand more", key(OTHER).public().pem().as_str());
    for text in ["", "junk", &padded, str::from_utf8(&small).unwrap()] {
        assert_eq!(peer.ask(&auth_with("pub", text)), BAD_LOAD);
    }
    assert!(lab.list(KeyState::Pending).is_empty());
    assert_eq!(peer.knock("new", OTHER), Value::Bool(true));
    let filed = lab.folder.read(KeyState::Pending, "new").unwrap();
    assert_eq!(filed.as_ref().map(Pem::as_str), Some(key(OTHER).public().pem().as_str()));
}

#[test]
fn a_large_or_deep_handshake_is_refused() {
    let lab = Lab::new();
    let peer = Peer::connect(&lab);
    assert_eq!(peer.ask(&auth_with("extra", "x".repeat(9000))), BAD_LOAD);
    assert_eq!(peer.ask(&auth_with("extra", nested(200))), BAD_LOAD);
    assert_eq!(peer.ask(&vec![0x91; 1 << 20]), BAD_LOAD);
    assert_eq!(peer.ask(&auth_with("extra", nested(20)))["enc"], "clear");
}

#[test]
fn a_stock_minions_first_request_may_be_large() {
    let lab = Lab::new();
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    assert!(
        stock.is_served(&stock.altered_frame(|load| _ = load.insert("x", "x".repeat(4 << 20))))
    );
}

#[test]
fn a_connection_has_one_handshake_at_a_time() {
    let lab = Lab::new();
    let peer = Peer::connect(&lab);
    let frame = Request::new("web", key(MINION).public(), true).frame();
    (0..900).for_each(|_| peer.send(salt::DELIMITER, &frame));
    // The routing thread answers this one itself, so it marks the end of the flood.
    peer.send(salt::DELIMITER, b"");
    while codec::decode(&peer.receive(salt::DELIMITER)).unwrap() != BAD_LOAD {}
    // Handshakes are served in order, so this one comes after all that were taken.
    Peer::connect(&lab).knock("new", OTHER);
    let taken = std::iter::repeat_with(|| next(&lab.auth_acts)).take_while(|act| *act != "pend");
    assert!((1..900).contains(&taken.count()));
}

#[test]
fn unknown_algorithms_get_salts_answer() {
    let lab = Lab::new();
    let peer = Peer::connect(&lab);
    assert_eq!(peer.ask(&auth_with("enc_algo", "OAEP-MD5"))["load"]["ret"], "bad enc algo");
    assert_eq!(peer.ask(&auth_with("sig_algo", "PSS-SHA1"))["load"]["ret"], "bad sig algo");
}

#[test]
fn a_token_comes_back_and_a_bad_one_looks_the_same() {
    let lab = Lab::new();
    let returned = |token: Vec<u8>| {
        let request =
            Request { token: Some(token), ..Request::new("web", key(MINION).public(), false) };
        let reply = Peer::connect(&lab).auth(&request);
        assert_eq!(outcome(&reply), "accepted");
        key(MINION).unwrap(codec::bytes(&reply.load["token"]).unwrap(), Hash::Sha1).unwrap()
    };
    assert_eq!(returned(key(MASTER).public().wrap(b"secret", Hash::Sha1).unwrap()), b"secret");
    assert_eq!(returned(vec![1; 256]).len(), 76);
}
