use std::fs;

use crate::machine::{Machine, YES};

fn install_version(machine: &Machine, version: &str) {
    let files = [("web/init.sls", version.as_bytes()), ("web/other.sls", version.as_bytes())];
    machine.install(&machine.build("web", version, &files).unwrap(), YES).unwrap();
}

#[test]
fn looking_creates_nothing() {
    let machine = Machine::new("");
    assert!(machine.installed().file_roots.is_empty());
    assert!(!machine.path("root").exists());
}

#[test]
fn a_reader_keeps_its_generation_and_a_late_edit_to_it_is_saved() {
    let machine = Machine::new("");
    install_version(&machine, "1");
    let held = machine.installed();
    let state = held.file_roots[0].join("web/init.sls");
    install_version(&machine, "2");
    machine.spm().remove(&["web-formula".into()], YES).unwrap();
    assert!(machine.installed().file_roots.is_empty());
    assert_eq!(fs::read_to_string(&state).unwrap(), "1");

    fs::write(&state, "mine").unwrap();
    drop(held);
    install_version(&machine, "3");
    assert!(!state.exists());
    let saved = machine.path("root/srv/spm/saved-edits/web-1-1@1/salt/web/init.sls");
    assert_eq!(fs::read_to_string(saved).unwrap(), "mine");
}

#[test]
fn a_reader_never_sees_half_a_change() {
    let machine = Machine::new("");
    install_version(&machine, "1");
    let minion = machine.minion();
    std::thread::scope(|scope| {
        let (running, is_running) = std::sync::mpsc::channel::<()>();
        scope.spawn(move || {
            while is_running.try_recv() == Err(std::sync::mpsc::TryRecvError::Empty) {
                let installed = saltern_spm::installed(&minion).unwrap();
                let read = |path| fs::read(installed.file_roots[0].join(path)).unwrap();
                assert_eq!(read("web/init.sls"), read("web/other.sls"));
            }
        });
        (2..12).for_each(|version| install_version(&machine, &version.to_string()));
        drop(running);
    });
}

#[test]
fn a_later_format_is_named() {
    let machine = Machine::new("");
    install_version(&machine, "1");
    fs::write(machine.path("root/srv/spm/current"), r#"{"format": 2}"#).unwrap();
    let error = saltern_spm::installed(&machine.minion()).unwrap_err().to_string();
    assert!(error.contains("has format 2, and this spm reads format 1"), "{error}");
}

#[test]
fn the_last_ten_changes_can_be_undone() {
    let machine = Machine::new("");
    (1..=12).for_each(|version| install_version(&machine, &version.to_string()));
    // An entry, a record and a copy for each.
    assert_eq!(fs::read_dir(machine.path("root/srv/spm/history")).unwrap().count(), 30);
    for version in (2..12).rev() {
        machine.spm().rollback(YES).unwrap();
        let state = machine.installed().file_roots[0].join("web/init.sls");
        assert_eq!(fs::read_to_string(state).unwrap(), version.to_string());
    }
    let error = machine.spm().rollback(YES).unwrap_err().to_string();
    assert_eq!((&*error, &*machine.listed()), ("there is no change to roll back", "web 2"));
}

#[test]
fn a_store_of_saltern_0_1_can_be_changed_and_rolled_back_to() {
    let machine = Machine::new("");
    let record = r#"{"format":1,"formula":{"name":"web","version":"1","release":"1","summary":"A test",
        "description":"A test"},"modules":[],"source":{"kind":"unsigned_file","path":"/web-1-1.spm"},
        "sha256":"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08","is_requested":true,
        "files":{"salt/web/init.sls":{"is_executable":false,
        "sha256":"6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b"}}}"#;
    let store = machine.path("root/srv/spm");
    for (path, text) in [
        ("packages/web-1-1@4/salt/web/init.sls", "1"),
        ("packages/web-1-1@4.json", record),
        ("generations/4.json", r#"{"format":1,"folders":["web-1-1@4"]}"#),
    ] {
        fs::create_dir_all(store.join(path).parent().unwrap()).unwrap();
        fs::write(store.join(path), text).unwrap();
    }
    std::os::unix::fs::symlink("generations/4.json", store.join("current")).unwrap();
    machine.spm().verify(&[]).unwrap();
    assert!(machine.spm().rollback(YES).is_err());
    install_version(&machine, "2");
    assert_eq!(machine.listed(), "web 2");
    machine.spm().rollback(YES).unwrap();
    machine.spm().verify(&[]).unwrap();
    assert_eq!(machine.listed(), "web 1");
}

#[test]
fn what_a_power_cut_left_half_written_is_cleared_away() {
    let machine = Machine::new("");
    install_version(&machine, "1");
    fs::create_dir(machine.path("root/srv/spm/packages/web-2-1@2")).unwrap();
    for path in ["packages/web-2-1@2.json", "generations/2.json", "history/2.json"] {
        fs::write(machine.path("root/srv/spm").join(path), r#"{"form"#).unwrap();
    }
    install_version(&machine, "2");
    assert_eq!(machine.listed(), "web 2");
}
