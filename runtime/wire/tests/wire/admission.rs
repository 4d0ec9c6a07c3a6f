//! What becomes of the keys that are offered.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use saltern_value::{Value, map};
use saltern_wire::client::{ErrorKind, Mode};
use saltern_wire::keys::KeyState::{Accepted, Denied, Pending, Rejected};
use saltern_wire::protocol::handshake::Request;
use saltern_wire::protocol::salt;

use crate::lab::{Lab, MASTER, MINION, OTHER, eventually, key, next, write};
use crate::peer::{Peer, StockPeer, outcome};

const WAIT: Value = Value::Bool(true);
const NO: Value = Value::Bool(false);

#[test]
fn a_key_is_pending_until_it_is_accepted_or_rejected() {
    let lab = Lab::new();
    let peer = Peer::connect(&lab);
    assert_eq!([peer.knock("a", OTHER), peer.knock("b", OTHER)], [WAIT, WAIT]);
    lab.folder.accept("a", Pending).unwrap();
    lab.folder.reject("b", Pending).unwrap();
    assert_eq!([peer.knock("a", OTHER), peer.knock("b", OTHER)], ["accepted".into(), NO]);
    assert_eq!([(); 4].map(|()| next(&lab.auth_acts)), ["pend", "pend", "accept", "reject"]);
}

#[test]
fn another_key_for_an_id_is_denied_and_only_the_first_is_kept() {
    let lab = Lab::with(map! { "auto_accept" => true });
    let peer = Peer::connect(&lab);
    lab.folder.write(Pending, "new", key(MINION).public().pem()).unwrap();
    for id in ["web", "new"] {
        assert_eq!([peer.knock(id, OTHER), peer.knock(id, MASTER)], [NO, NO]);
        assert!(lab.folder.read(Denied, id).unwrap().as_ref() == Some(key(OTHER).public().pem()));
        assert_eq!(peer.knock(id, MINION), "accepted");
    }
    assert_eq!(next(&lab.auth_acts), "denied");
}

#[test]
fn strangers_can_file_only_so_many_keys() {
    let lab = Lab::with(map! { "max_pending_keys" => 2, "autoreject_file" => "/reject" });
    write(lab.path("reject"), "bad*");
    let peer = Peer::connect(&lab);
    assert_eq!(
        ["a", "b", "c", "a"].map(|id| peer.knock(id, MINION)),
        [WAIT, WAIT, "full".into(), WAIT]
    );
    assert_eq!(["a", "b", "web"].map(|id| peer.knock(id, OTHER)), [NO, NO, NO]);
    assert_eq!(["bad1", "bad2", "bad3"].map(|id| peer.knock(id, OTHER)), [NO, NO, NO]);
    assert_eq!([Pending, Denied, Rejected].map(|state| lab.list(state).len()), [2, 2, 2]);
    assert_eq!(peer.knock("web", MINION), "accepted");
    lab.folder.delete("a", Pending).unwrap();
    eventually(|| peer.knock("c", MINION) == WAIT);
}

#[test]
fn files_of_patterns_accept_and_reject() {
    let lab = Lab::with(map! { "autosign_file" => "/sign", "autoreject_file" => "/reject" });
    write(lab.path("sign"), "\u{feff}app*\r\n# db1\r\n\r\n  cache[0-9]+ ");
    write(lab.path("reject"), "app-old\nweb\n");
    fs::set_permissions(lab.path("sign"), Permissions::from_mode(0o644)).unwrap();
    let peer = Peer::connect(&lab);
    for (id, expected) in [
        ("app1", "accepted".into()),
        ("cache12", "accepted".into()),
        ("web", "accepted".into()),
        ("cache12x", WAIT),
        ("db1", WAIT),
        ("app-old", NO),
    ] {
        assert_eq!(peer.knock(id, MINION), expected, "{id}");
    }
    assert_eq!(lab.list(Rejected), ["app-old"]);
    fs::set_permissions(lab.path("sign"), Permissions::from_mode(0o666)).unwrap();
    assert_eq!(peer.knock("app2", MINION), WAIT);
}

#[test]
fn no_new_key_gets_past_an_autoreject_file_that_cannot_be_read() {
    let lab = Lab::with(map! { "auto_accept" => true, "autoreject_file" => "/reject" });
    fs::create_dir(lab.path("reject")).unwrap();
    let peer = Peer::connect(&lab);
    peer.send(salt::DELIMITER, &Request::new("bad", key(OTHER).public(), false).frame());
    // This shows that the handshake is queued, and the next one is served after it.
    assert_eq!(peer.ask(b""), salt::BAD_LOAD);
    assert_eq!(Peer::connect(&lab).knock("web", MINION), "accepted");
    assert_eq!(lab.list(Accepted), ["web"]);
    fs::remove_dir(lab.path("reject")).unwrap();
    assert_eq!(Peer::connect(&lab).knock("good", OTHER), "accepted");
}

#[test]
fn an_autosign_stub_works_once_while_it_is_fresh() {
    let lab = Lab::new();
    let stub = |id| File::create(lab.path("pki/minions_autosign").join(id)).unwrap();
    stub("fresh");
    stub("stale").set_modified(SystemTime::now() - Duration::from_secs(3 * 3600)).unwrap();
    let peer = Peer::connect(&lab);
    assert_eq!(peer.knock("stale", MINION), WAIT);
    assert_eq!(peer.knock("fresh", MINION), "accepted");
    lab.delete("fresh");
    assert_eq!(peer.knock("fresh", MINION), WAIT);
}

#[test]
fn a_listed_grain_accepts() {
    let lab = Lab::with(map! { "autosign_grains_dir" => "/grains" });
    for (path, text) in [("grains/uuid", "my uuid\n\n"), ("outside", "x\n")] {
        write(lab.path(path), text);
        fs::set_permissions(lab.path(path), Permissions::from_mode(0o600)).unwrap();
    }
    for autosign_grains in
        [map! { "uuid" => "" }, map! { "uuid" => "x" }, map! { "../outside" => "x" }]
    {
        let request =
            Request { autosign_grains, ..Request::new("new", key(MINION).public(), false) };
        assert_eq!(outcome(&Peer::connect(&lab).auth(&request)), WAIT);
    }
    lab.uplink("new", Mode::Caller, map! { "autosign_grains" => ["uuid"] }).unwrap();
    assert_eq!((lab.list(Accepted), lab.list(Pending)), (vec!["new".into(), "web".into()], vec![]));
}

#[test]
fn max_minions_counts_those_that_are_present() {
    let lab = Lab::with(map! { "max_minions" => 2 });
    ["old", "third"].into_iter().for_each(|id| lab.accept(id, MINION));
    let peer = Peer::connect(&lab);
    // A handshake alone takes no place.
    assert_eq!(peer.knock("third", MINION), "accepted");
    let (web, old) = (lab.daemon("web"), StockPeer::sign_in(&lab, "old", MINION));
    assert!(old.is_served(&old.frame("_return")));
    assert_eq!([peer.knock("third", MINION), peer.knock("old", MINION)], ["full", "accepted"]);
    assert_eq!(lab.uplink("third", Mode::Caller, map! {}).err().unwrap().kind, ErrorKind::Pending);
    drop(web);
    next(&lab.presence);
    lab.daemon("third");
}
