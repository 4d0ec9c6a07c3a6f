//! The stored index, and what packing keeps.

use std::fs;
use std::path::PathBuf;

use saltern_core::ModuleKind;
use serde_json::{Value, json};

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
    fs::write(&stored, text.replace("\ndb\t[", "\ndb\t?")).unwrap();
    machine.install("web", YES).unwrap();
    assert_eq!(machine.listed(), "web 2");
    assert_refused(machine.install("db", YES), "is damaged");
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

#[test]
fn an_index_stored_as_one_line_still_serves_and_still_stops_a_rollback() {
    let (machine, stored) = published();
    let served = ["targets", "snapshot", "timestamp"]
        .map(|role| machine.path(&format!("repo/metadata/{role}.json")));
    let earlier = served.each_ref().map(|path| fs::read(path).unwrap());
    machine.publish();
    let later = served.each_ref().map(|path| fs::read(path).unwrap());
    let serve = |files: &[Vec<u8>]| {
        served.iter().zip(files).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
    };

    let text = fs::read_to_string(&stored).unwrap();
    let header: Value = serde_json::from_str(text.lines().next().unwrap()).unwrap();
    let formula = json!({
        "name": "web", "version": "2", "release": "1", "summary": "From before", "description": "",
    });
    let index = json!([{ "formula": formula, "modules": [] }]);
    let old = json!({ "format": 1, "metadata": header["metadata"], "index": index });
    fs::write(stored.with_extension("json"), old.to_string()).unwrap();
    fs::remove_file(&stored).unwrap();

    machine.spm().search("web").unwrap();
    assert!(machine.said.take().contains("From before"));
    serve(&earlier);
    assert_refused(machine.install("web", YES), "rolled back");
    serve(&later);
    machine.install("db", YES).unwrap();
    assert!(stored.exists() && !stored.with_extension("json").exists());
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
