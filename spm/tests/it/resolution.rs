use std::fs;

use saltern_spm::Allow;

use crate::machine::{Machine, YES, assert_refused};

/// Takes a name, a version and the dependencies of each release.
fn repository(releases: &[(&str, &str, &str)]) -> Machine {
    let machine = Machine::new("");
    for (name, version, needs) in releases {
        machine.package(name, version, &format!("dependencies: '{needs}'"));
    }
    machine.publish();
    machine
}

#[test]
fn a_name_gets_the_latest_final_release_in_its_range() {
    let machine = repository(
        &["1.9", "1.10", "2.9", "2.9.1", "2.10.0", "2.10.3", "3.0rc1"].map(|it| ("web", it, "")),
    );
    let cases = [
        ("web", "2.10.3"),
        ("web<2", "1.10"),
        ("web@2.9", "2.9"),
        ("web@2.10", "2.10.3"),
        ("web==2.10", "2.10.0"),
        ("web>2.10.3", "3.0rc1"),
    ];
    for (word, version) in cases {
        machine.install(word, YES).unwrap();
        assert_eq!(machine.listed(), format!("web {version}"), "{word}");
    }
}

#[test]
fn an_installed_package_moves_only_if_it_must() {
    let machine = repository(&[
        ("lib", "1", ""),
        ("lib", "2", ""),
        ("lib", "3", ""),
        ("old", "1", "lib<2"),
        ("any", "1", "lib"),
        ("app", "1", "lib"),
        ("app", "2", "lib>=2,<3"),
    ]);
    machine.install("old", YES).unwrap();
    machine.install("app", YES).unwrap();
    assert!(machine.said.take().contains("app 2-1 is held back:\n  app 2-1 needs lib>=2,<3\n"));
    machine.spm().remove(&["old".into()], YES).unwrap();
    machine.install("any", YES).unwrap();
    assert_eq!(machine.listed(), "any 1, app 1, lib 1");
    machine.spm().upgrade(&["app".into()], YES).unwrap();
    assert_eq!(machine.listed(), "any 1, app 2, lib 2");
    // What was asked for by name does not go back to make room.
    assert_refused(machine.install("old", YES), "an earlier app only if you name it too");
    machine.install("old, app@1", YES).unwrap();
    assert_eq!(machine.listed(), "any 1, app 1, lib 1, old 1");
}

#[test]
fn a_change_asks_only_the_repositories_that_it_needs() {
    let machine = repository(&[("lib", "1", "")]);
    machine.install("lib", YES).unwrap();
    let app = machine.package("app", "1", "dependencies: lib>=1");
    fs::remove_dir_all(machine.path("repo/metadata")).unwrap();
    machine.install(&app, YES).unwrap();
    let app = machine.package("app", "2", "dependencies: lib>=2");
    assert_refused(machine.install(&app, YES), "cannot use the repository team");
}

#[test]
fn packages_may_need_each_other_and_themselves() {
    let machine = repository(&[("a", "1", "b, a"), ("a", "2", "a<2"), ("b", "1", "a-formula")]);
    machine.install("a", YES).unwrap();
    assert_eq!(machine.listed(), "a 1, b 1");
}

#[test]
fn a_long_chain_of_reasons_keeps_its_ends() {
    let names: Vec<_> = (0..=50).map(|number| format!("p{number}")).collect();
    let chain: Vec<_> = names.windows(2).map(|pair| (&*pair[0], "1", &*pair[1])).collect();
    let error = repository(&chain).install("p0", YES).unwrap_err();
    for part in ["you asked for p0", "(11 more reasons)", "needs p50, which is not in team"] {
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn a_release_for_a_later_salt_is_passed_over() {
    let machine = Machine::new("");
    machine.package("web", "1", "minimum_version: 2017.7");
    machine.package("web", "2", "minimum_version: 3008.2.0");
    machine.package("web", "3", "minimum_version: 3008.10");
    machine.publish();
    machine.install("web", YES).unwrap();
    assert_eq!(machine.listed(), "web 2");
    assert_refused(machine.install("web@3", YES), "needs Salt 3008.10");
}

#[test]
fn os_family_binds_only_a_masterless_minion() {
    let cases = [
        ("file_client: local", "", "RedHat, Suse", false),
        ("file_client: local", "", "RedHat, debian", true),
        ("file_client: local", "master", "RedHat, Suse", true),
        ("", "", "RedHat, Suse", true),
    ];
    for (settings, neighbour, families, is_installed) in cases {
        let machine = Machine::new(settings);
        if !neighbour.is_empty() {
            fs::write(machine.path(neighbour), "").unwrap();
        }
        let archive = machine.package("web", "1", &format!("os_family: {families}"));
        assert_eq!(machine.install(&archive, YES).is_ok(), is_installed, "{settings} {families}");
        machine.install(&archive, Allow { other_os: true, ..YES }).unwrap();
        let is_told = machine.said.take().contains("for RedHat, Suse, and this machine is Debian");
        assert_eq!(is_told, families.contains("Suse"));
    }
}

/// Trying every set says whether there is one, and how late the named package can be.
#[test]
fn resolving_agrees_with_trying_every_set() {
    const PACKAGES: usize = 4;
    const VERSIONS: usize = 3;
    let mut seed = 7_u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % limit
    };
    let machine = Machine::new("");
    // For each package and version: the packages that it needs, and the one version of each, or two.
    let mut worlds = [[[[None::<(usize, usize)>; PACKAGES]; VERSIONS]; PACKAGES]; 12];
    for (world, packages) in worlds.iter_mut().enumerate() {
        for (package, versions) in packages.iter_mut().enumerate() {
            for (version, needs) in versions.iter_mut().enumerate() {
                let mut words = Vec::new();
                for other in (0..PACKAGES).filter(|other| *other != package) {
                    if below(2) > 0 {
                        let least = below(VERSIONS);
                        let most = least + below(3) / 2;
                        needs[other] = Some((least, most));
                        words.push(format!("w{world}p{other}>={least},<={most}"));
                    }
                }
                let keys = format!("dependencies: '{}'", words.join(", "));
                machine.package(&format!("w{world}p{package}"), &version.to_string(), &keys);
            }
        }
    }
    machine.publish();
    let mut outcomes = std::collections::HashSet::new();
    for (world, packages) in worlds.iter().enumerate() {
        // A package at `VERSIONS` is absent.
        let is_whole = |set: &[usize; PACKAGES]| {
            let needs = packages.iter().zip(set).filter_map(|(versions, at)| versions.get(*at));
            needs.flat_map(|needs| needs.iter().zip(set)).all(|(range, at)| {
                range.is_none_or(|(least, most)| *at < VERSIONS && (least..=most).contains(at))
            })
        };
        let choices = VERSIONS + 1;
        let sets = (0..choices.pow(PACKAGES as u32)).map(|number| {
            std::array::from_fn(|place| number / choices.pow(place as u32) % choices)
        });
        let best = sets.filter(is_whole).map(|set| set[0]).filter(|at| *at < VERSIONS).max();
        let result = machine.install(&format!("w{world}p0"), Allow { only_showing: true, ..YES });
        outcomes.insert(best);
        let Some(best) = best else {
            assert_refused(result, "no set of releases fits");
            continue;
        };
        result.unwrap();
        let mut set = [VERSIONS; PACKAGES];
        for new in machine.reported.take()["installed"].as_array().unwrap() {
            let last_digit =
                |key: &str| (new[key].as_str().unwrap().bytes().last().unwrap() - b'0') as usize;
            set[last_digit("name")] = last_digit("version");
        }
        assert!(is_whole(&set) && set[0] == best, "world {world}: {set:?}");
    }
    assert!(outcomes.contains(&None) && outcomes.len() > 2, "{outcomes:?}");
}
