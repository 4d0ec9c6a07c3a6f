//! The stored index, and what packing keeps.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use saltern_core::ModuleKind;

use crate::machine::{Machine, YES, assert_refused, component, formula};

/// Has `db` and two versions of `web`.
fn published() -> (Machine, PathBuf) {
    let machine = Machine::new("");
    for (name, version) in [("db", "1"), ("web", "1"), ("web", "2")] {
        machine.package(name, version, "");
    }
    machine.publish();
    let mut stored = fs::read_dir(machine.path("root/var/lib/salt/spm/indexes")).unwrap();
    let path = stored.next().unwrap().unwrap().path();
    (machine, path)
}

#[test]
fn an_install_parses_only_the_packages_that_it_needs() {
    let (machine, stored) = published();
    let text = fs::read_to_string(&stored).unwrap();
    fs::write(&stored, text.replace("\ndb\t{", "\ndb\t?")).unwrap();
    machine.install("web", YES).unwrap();
    assert_eq!(machine.listed(), "web 2");
    assert_refused(machine.install("db", YES), "is damaged");
}

#[test]
fn a_search_parses_only_the_latest_releases() {
    let (machine, stored) = published();
    let text = fs::read_to_string(&stored).unwrap();
    fs::write(&stored, text.replace("\nweb\t{", "\nweb\t?")).unwrap();
    machine.spm().search("web").unwrap();
    assert_eq!(machine.reported.take()[0]["version"], "2");
}

#[test]
fn the_cache_sheds_its_oldest_archives_but_never_an_installed_one() {
    let (machine, _) = published();
    machine.install("db", YES).unwrap();
    let cache = machine.path("root/var/cache/salt/spm/sha256");
    let installed = fs::read_dir(&cache).unwrap().next().unwrap().unwrap().path();
    let [older, newer] = ["0a.spm", "0b.spm"].map(|name| cache.join(name));
    for (seconds, path) in (1..).zip([&installed, &older, &newer]) {
        let file = fs::File::options().create(true).append(true).open(path).unwrap();
        if *path != installed {
            file.set_len(600 << 20).unwrap();
        }
        file.set_modified(UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
    }
    machine.install("web", YES).unwrap();
    assert_eq!([installed, older, newer].map(|path| path.exists()), [true, false, true]);
}

#[test]
fn a_large_index_is_fetched_only_when_its_timestamp_changes() {
    let machine = Machine::new("");
    for version in 1..=5 {
        machine.package("web", &version.to_string(), &format!("optional: {}", "a".repeat(60_000)));
    }
    machine.publish();
    fs::remove_file(machine.path("repo/metadata/targets.json")).unwrap();
    machine.spm().update_repos(None).unwrap();
    machine.package("web", "6", "");
    machine.publish();
    machine.install("web", YES).unwrap();
    assert_eq!(machine.listed(), "web 6");
}

#[test]
fn a_stored_index_that_lost_a_package_is_not_used() {
    let (machine, stored) = published();
    let text = fs::read_to_string(&stored).unwrap();
    fs::write(&stored, &text[..=text.find("\nweb\t").unwrap()]).unwrap();
    assert_refused(machine.install("web", YES), "is damaged");
}

/// The paths in the archive, and its FORMULA.
fn packed(machine: &Machine, name: &str, files: &[(&str, &[u8])]) -> (Vec<String>, String) {
    let archive = fs::File::open(machine.build(name, "1", files).unwrap()).unwrap();
    let (mut paths, mut formula) = (Vec::new(), String::new());
    for entry in tar::Archive::new(bzip2::read::BzDecoder::new(archive)).entries().unwrap().skip(1)
    {
        let entry = entry.unwrap();
        paths.push(entry.path().unwrap().strip_prefix(name).unwrap().display().to_string());
        if paths.last().unwrap() == "FORMULA" {
            formula = std::io::read_to_string(entry).unwrap();
        }
    }
    (paths, formula)
}

#[test]
fn packing_keeps_every_kind_of_content() {
    let machine = Machine::new("");
    let module = component("web", &ModuleKind::ALL, "");
    let files = [
        ("dist/web.wasm", &*module),
        ("_grains/web.py", b""),
        ("pillar.example", b""),
        ("web/reactor/start.sls", b""),
    ];
    let mut wanted = ModuleKind::ALL.map(|kind| format!("{}/web.wasm", kind.folder())).to_vec();
    wanted.extend(files[1..].iter().map(|(path, _)| path.to_string()).chain(["FORMULA".into()]));
    wanted.sort();
    assert_eq!(packed(&machine, "web", &files).0, wanted);

    let reactor = [("web-reactor/start.sls", &b""[..])];
    assert_eq!(packed(&machine, "web-reactor", &reactor).0, ["FORMULA", reactor[0].0]);

    let keys = formula("web-conf", "1") + "top_level_dir: master.d\n";
    let config = [("FORMULA", keys.as_bytes()), ("master.d/web.conf", b"")];
    assert_eq!(packed(&machine, "web-conf", &config).0, ["FORMULA", "master.d/web.conf"]);

    let hooked = formula("hook", "1") + "# Kept too.\npost_local_state: |\n  done: test.nop\n";
    assert_eq!(packed(&machine, "hook", &[("FORMULA", hooked.as_bytes())]).1, hooked);
}

#[test]
fn lists_of_names_are_packed_as_text_with_the_same_meaning() {
    let machine = Machine::new("");
    for version in ["1.0", "1.10", "2.0"] {
        machine.package("lib", version, "");
    }
    let keys = formula("web", "1.10") + "dependencies: ['lib>=1.2,<2']\noptional: []\n";
    let (_, packed) = packed(&machine, "web", &[("FORMULA", keys.as_bytes())]);
    assert!(packed.contains("dependencies: lib>=1.2,<2\n") && !packed.contains('['), "{packed}");
    machine.publish();
    machine.install("web", YES).unwrap();
    assert_eq!(machine.listed(), "lib 1.10, web 1.10");
}
