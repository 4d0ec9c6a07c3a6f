//! Keys on disk, and the local socket.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use saltern_core::config::Role;
use saltern_core::digest::Algorithm;
use saltern_value::{Value, map};
use saltern_wire::keys::KeyState::{Accepted, Denied, Pending};
use saltern_wire::keys::{MasterKeys, MinionKeys, Pem, generate_pair};
use saltern_wire::local;
use tempfile::TempDir;

use crate::lab::{Lab, MASTER, OTHER, config, key, write};
use crate::peer::Peer;

fn assert_private(path: &Path) {
    assert_eq!(path.metadata().unwrap().mode() & 0o007, 0, "{}", path.display());
    for entry in fs::read_dir(path).into_iter().flatten() {
        assert_private(&entry.unwrap().path());
    }
}

#[test]
fn no_key_is_open_to_other_users() {
    let lab = Lab::with(map! { "master_sign_pubkey" => true });
    let _web = lab.daemon("web");
    Peer::connect(&lab).knock("new", OTHER);
    Peer::connect(&lab).knock("web", OTHER);
    MinionKeys::load(&config(Role::Minion, &lab.path("fresh"), map! {})).unwrap();
    ["pki", "web/pki", "fresh/pki"].into_iter().for_each(|pki| assert_private(&lab.path(pki)));
}

#[test]
fn salts_layouts_are_used_as_they_are() {
    let pem = String::from_utf8(key(MASTER).to_pem(None).unwrap()).unwrap();
    let layouts: [&dyn Fn(&Path); 3] = [
        &|pki| write(pki.join("master.pem"), pem.replace('\n', "\r\n")),
        &|pki| write(pki.join("lab.pem"), &pem),
        &|pki| {
            write(pki.join("old-host.pem"), &pem);
            symlink("/where/it/was/old-host.pem", pki.join("master.pem")).unwrap();
        },
    ];
    for lay_out in layouts {
        let root = TempDir::new().unwrap();
        lay_out(&root.path().join("pki"));
        let keys = MasterKeys::load(&config(Role::Master, root.path(), map! {})).unwrap();
        assert!(keys.key.public().pem() == key(MASTER).public().pem());
    }
}

#[test]
fn a_key_that_cannot_be_read_is_never_replaced() {
    let root = TempDir::new().unwrap();
    let locked = key(MASTER).to_pem(Some("sesame")).unwrap();
    write(root.path().join("locked.pem"), &locked);
    symlink("gone", root.path().join("link.pem")).unwrap();
    for (name, passphrase) in [("locked", None), ("locked", Some("wrong")), ("link", None)] {
        assert!(generate_pair(root.path(), name, 2048, passphrase).is_err());
    }
    let opened = generate_pair(root.path(), "locked", 2048, Some("sesame")).unwrap();
    assert!(opened.public().pem() == key(MASTER).public().pem());
}

#[test]
fn a_fingerprint_covers_the_lines_between_the_labels() {
    // printf 'abc\ndef\n' | md5sum
    let expected = "f7:2f:e7:88:e1:36:ba:9e:53:51:8a:fa:8b:40:7e:ac";
    for text in ["-B-\nabc\ndef\n-E-", "\u{feff}-B-\r\nabc \r\ndef\r\n\r\n-E-\r\n"] {
        assert_eq!(Pem::new(text).fingerprint(Algorithm::Md5), expected);
    }
}

#[test]
fn an_id_has_one_key_and_stays_in_its_folder() {
    let lab = Lab::new();
    lab.folder.write(Denied, "web", key(OTHER).public().pem()).unwrap();
    lab.folder.accept("web", Denied).unwrap();
    assert!(lab.folder.read(Accepted, "web").unwrap().as_ref() == Some(key(OTHER).public().pem()));
    assert!(lab.list(Denied).is_empty());

    write(lab.path("pki/minions_pre/junk"), "junk");
    assert!(lab.folder.accept("junk", Pending).is_err());
    assert!(lab.folder.delete("../master.pem", Accepted).is_err());
    symlink(lab.path("pki/minions/web"), lab.path("pki/minions/link")).unwrap();
    assert_eq!(lab.list(Accepted), ["web"]);
}

#[test]
fn a_local_socket_is_private_at_any_depth() {
    let root = TempDir::new().unwrap();
    for path in [root.path().join("run/socket"), root.path().join("x".repeat(150)).join("socket")] {
        drop(local::bind(&path).unwrap());
        let listener = local::bind(&path).expect("a dead daemon's socket is replaced");
        assert_private(path.parent().unwrap());
        local::send(&mut local::connect(&path).unwrap(), &Value::Bytes(b"hi".into())).unwrap();
        let (mut stream, _) = listener.accept().unwrap();
        assert!(local::Credentials::of(&stream).unwrap().is_trusted());
        assert_eq!(local::receive(&mut stream).unwrap(), Some(Value::Bytes(b"hi".into())));
        assert_eq!(local::receive(&mut stream).unwrap(), None);
        assert_eq!(local::bind(&path).unwrap_err().kind(), ErrorKind::AddrInUse);
    }
    assert!(!local::Credentials { uid: u32::MAX - 1, pid: 1 }.is_trusted());
    assert_eq!(local::receive(&mut &[0xff; 4][..]).unwrap_err().kind(), ErrorKind::InvalidData);
    assert_eq!(local::receive(&mut &[0; 2][..]).unwrap_err().kind(), ErrorKind::UnexpectedEof);
}
