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
