//! Our minion under our master.

use std::{fs, thread};

use saltern_core::Upstream;
use saltern_core::digest::Algorithm;
use saltern_value::{Map, Value, map};
use saltern_wire::client::{ErrorKind, Mode, Notice};
use saltern_wire::crypto::Hash;
use saltern_wire::keys::KeyState::Pending;
use saltern_wire::server::{self, Reach};

use crate::lab::{Lab, MASTER, MINION, OTHER, eventually, key, next, write};

fn failure(lab: &Lab, id: &str, settings: Map) -> Option<ErrorKind> {
    lab.uplink(id, Mode::Caller, settings).err().map(|error| error.kind)
}

#[test]
fn a_large_request_has_longer_than_a_small_one() {
    let lab = Lab::new();
    let settings = map! { "request_channel_timeout" => 2, "request_channel_tries" => 1 };
    let web = lab.uplink("web", Mode::Caller, settings).unwrap();
    let large = map! { "x" => Value::Bytes(vec![0; 30 << 20]) };
    thread::scope(|threads| {
        let waiting = threads.spawn(|| web.request("hold", large));
        let reply = next(&lab.held);
        assert!(web.request("hold", map! {}).is_err());
        reply.send(true.into());
        assert_eq!(waiting.join().unwrap(), Ok(true.into()));
    });
}

#[test]
fn requests_from_many_threads_get_their_own_answers() {
    let lab = Lab::new();
    let web = &lab.daemon("web");
    assert!(web.is_saltern());
    thread::scope(|scope| {
        let slow = scope.spawn(|| web.request("hold", map! {}));
        let responder = next(&lab.held);
        let quick: Vec<_> = (0..100)
            .map(|n| {
                scope.spawn(move || web.request("echo", map! { "n" => n }).unwrap()["n"].as_int())
            })
            .collect();
        assert!(quick.into_iter().map(|thread| thread.join().unwrap()).eq((0..100).map(Some)));
        responder.send("late".into());
        assert_eq!(slow.join().unwrap().unwrap(), "late");
    });
    assert_eq!(web.request("refuse", map! {}).unwrap_err().message, "not today");
    assert_eq!(
        web.request("forget", map! {}).unwrap_err().message,
        "the master dropped the request"
    );
}

#[test]
fn a_pending_minion_is_told_of_its_acceptance() {
    let lab = Lab::new();
    let [by_command, by_hand] = ["a", "b"].map(|id| lab.uplink(id, Mode::Daemon, map! {}).unwrap());
    assert_eq!([next(&lab.auth_acts), next(&lab.auth_acts)], ["pend", "pend"]);
    assert_eq!(failure(&lab, "a", map! {}), Some(ErrorKind::Pending));

    lab.folder.accept("a", Pending).unwrap();
    lab.server().keys_changed();
    assert!(matches!(lab.server().reach("a"), Reach::Arriving | Reach::Direct));
    assert_eq!(next(&by_command.notices()), Notice::SignedIn);

    fs::copy(lab.path("pki/minions_pre/b"), lab.path("pki/minions/b")).unwrap();
    assert_eq!(next(&by_hand.notices()), Notice::SignedIn);
    assert!(lab.list(Pending).is_empty());
}

#[test]
fn a_rejected_minion_stops_unless_it_is_told_to_retry() {
    let lab = Lab::new();
    let stops = lab.uplink("a", Mode::Daemon, map! {}).unwrap();
    eventually(|| lab.folder.reject("a", Pending).is_ok());
    let Notice::Fatal(error) = next(&stops.notices()) else { panic!("it went on") };
    assert_eq!((error.kind, error.exit_code()), (ErrorKind::Rejected, 77));
    assert!(stops.request("_pillar", map! {}).is_err());

    let settings = map! { "rejected_retry" => true, "acceptance_wait_time" => 0.1 };
    let retries = lab.uplink("a", Mode::Daemon, settings).unwrap();
    assert_eq!([(); 3].map(|()| next(&lab.auth_acts)), ["pend", "reject", "reject"]);
    lab.folder.accept("a", saltern_wire::keys::KeyState::Rejected).unwrap();
    assert_eq!(next(&retries.notices()), Notice::SignedIn);
}

#[test]
fn a_restart_repeats_reads_and_nothing_else() {
    let mut lab = Lab::new();
    let web = lab.daemon("web");
    thread::scope(|scope| {
        let change = scope.spawn(|| web.request("hold", map! {}));
        let read = scope.spawn(|| web.request("_file_hold", map! {}));
        let _unanswered = [next(&lab.held), next(&lab.held)];
        lab.stop();
        assert_eq!(next(&web.notices()), Notice::Lost);
        assert!(change.join().unwrap().is_err());
        lab.restart();
        next(&lab.held).send("again".into());
        assert_eq!(read.join().unwrap().unwrap(), "again");
    });
    assert_eq!(next(&web.notices()), Notice::SignedIn);
    lab.assert_delivers("web", &web);
}

#[test]
fn our_minions_are_awaited_for_a_while_after_a_restart() {
    let mut lab = Lab::new();
    drop(lab.daemon("web"));
    assert_eq!(next(&lab.presence), server::Notice::Disconnected("web".into()));
    assert_eq!(lab.server().reach("web"), Reach::Offline);
    lab.restart();
    assert_eq!(lab.server().reach("web"), Reach::Arriving);
    eventually(|| lab.server().reach("web") == Reach::Offline);
}

#[test]
fn a_session_gets_new_keys_without_a_break() {
    let lab = Lab::with(map! { "publish_session" => 1 });
    let web = lab.daemon("web");
    eventually(|| {
        web.request("echo", map! {}).unwrap();
        lab.assert_delivers("web", &web);
        lab.auth_acts.len() > 2
    });
    assert!(lab.presence.is_empty());
}

#[test]
fn a_caller_gives_up_on_a_master_that_is_down() {
    let mut lab = Lab::new();
    lab.stop();
    assert_eq!(failure(&lab, "web", map! { "auth_timeout" => 0.1 }), Some(ErrorKind::Unreachable));
}

#[test]
fn master_finger_is_checked_before_the_key_is_kept() {
    let lab = Lab::new();
    let digits = |index| key(index).public().pem().fingerprint(Algorithm::Sha256);
    let finger = |index| map! { "master_finger" => digits(index) };
    assert_eq!(failure(&lab, "web", finger(OTHER)), Some(ErrorKind::WrongMaster));
    assert!(!lab.path("web/pki/minion_master.pub").exists());
    assert_eq!(failure(&lab, "web", finger(MASTER)), None);
    assert!(lab.path("web/pki/minion_master.pub").exists());
}

#[test]
fn a_changed_master_key_is_refused() {
    let lab = Lab::new();
    for id in ["web", "pending"] {
        write(lab.path(id).join("pki/minion_master.pub"), key(OTHER).public().pem().as_str());
        assert_eq!(failure(&lab, id, map! {}), Some(ErrorKind::WrongMaster));
    }
    let saved =
        format!("\u{feff}{}\n\n", key(MASTER).public().pem().as_str()).replace('\n', "\r\n");
    write(lab.path("web/pki/minion_master.pub"), saved);
    assert_eq!(failure(&lab, "web", map! {}), None);
}

#[test]
fn a_new_master_key_is_taken_if_the_signing_key_vouches_for_it() {
    let (signing, plain) = (Lab::with(map! { "master_sign_pubkey" => true }), Lab::new());
    let signer = fs::read_to_string(signing.path("pki/master_sign.pub")).unwrap();
    let other = key(MINION).public().pem().as_str();
    let wrong = Some(ErrorKind::WrongMaster);
    for (lab, signer, expected) in
        [(&plain, &*signer, wrong), (&signing, other, wrong), (&signing, &signer, None)]
    {
        write(lab.path("web/pki/minion_master.pub"), key(OTHER).public().pem().as_str());
        write(lab.path("web/pki/master_sign.pub"), signer);
        assert_eq!(failure(lab, "web", map! { "verify_master_pubkey_sign" => true }), expected);
    }
    assert_eq!(failure(&signing, "web", map! {}), None);
}

#[test]
fn always_verify_signature_checks_a_known_key_too() {
    let lab = Lab::new();
    write(lab.path("web/pki/minion_master.pub"), key(MASTER).public().pem().as_str());
    write(lab.path("web/pki/master_sign.pub"), key(OTHER).public().pem().as_str());
    for (always, expected) in [(false, None), (true, Some(ErrorKind::WrongMaster))] {
        let settings =
            map! { "verify_master_pubkey_sign" => true, "always_verify_signature" => always };
        assert_eq!(failure(&lab, "web", settings), expected);
    }
}

#[test]
fn a_stored_signature_needs_no_signing_key_on_the_master() {
    let stored = tempfile::NamedTempFile::new().unwrap();
    // Salt signs the key's file as it is, and salt-key here signs it without its last newline.
    for (signed, ending, expected) in
        [(MASTER, "", None), (MASTER, "\n", None), (MINION, "", Some(ErrorKind::WrongMaster))]
    {
        let text = format!("{}{ending}", key(signed).public().pem().as_str());
        let signature = key(OTHER).sign(text.as_bytes(), Hash::Sha1).unwrap();
        write(stored.path(), openssl::base64::encode_block(&signature) + "\n");
        let lab = Lab::with(map! {
            "master_sign_pubkey" => true,
            "master_use_pubkey_signature" => true,
            "master_pubkey_signature" => stored.path().to_str(),
        });
        write(lab.path("web/pki/master_sign.pub"), key(OTHER).public().pem().as_str());
        assert_eq!(failure(&lab, "web", map! { "verify_master_pubkey_sign" => true }), expected);
        assert!(!lab.path("pki/master_sign.pem").exists());
    }
}

#[test]
fn the_master_listens_on_a_device_by_its_name() {
    assert_eq!(failure(&Lab::with(map! { "interface" => "lo" }), "web", map! {}), None);
}

#[test]
fn sha224_works_throughout() {
    let settings =
        map! { "encryption_algorithm" => "OAEP-SHA224", "signing_algorithm" => "PKCS1v15-SHA224" };
    assert_eq!(failure(&Lab::new(), "web", settings), None);
}

#[test]
fn bad_settings_are_named() {
    let lab = Lab::new();
    for (key, value, word) in [
        ("master", Value::from([Value::from("127.0.0.1"), true.into()]), "is not a host"),
        ("master", "127.0.0.1:port".into(), "HOST:PORT"),
        ("signing_algorithm", "PSS".into(), "signing_algorithm"),
        ("id", "../web".into(), "cannot be a minion's id"),
    ] {
        let error = lab.uplink("web", Mode::Caller, map! { key => value }).err().unwrap();
        assert!(error.kind == ErrorKind::Setup && error.to_string().contains(word), "{error}");
    }
}

#[test]
fn a_name_that_is_not_found_ends_a_daemon_under_retry_dns_count() {
    let lab = Lab::new();
    // A name with a null in it fails without a query to any resolver.
    let settings = map! { "master" => "no\0name", "retry_dns" => 1, "retry_dns_count" => 1 };
    let daemon = lab.uplink("web", Mode::Daemon, settings).unwrap();
    let Notice::Fatal(error) = next(&daemon.notices()) else { panic!("it went on") };
    assert!(error.to_string().starts_with("cannot find the master"), "{error}");
}
