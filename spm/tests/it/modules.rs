use saltern_core::ModuleKind::{self, Execution, State};
use saltern_spm::Allow;

use crate::machine::{Machine, YES, assert_refused, component, formula};

/// A project as salt-extend leaves it.
fn project(machine: &Machine, package: &str, version: &str, wasm: &[u8]) -> String {
    let files: [(_, &[u8]); _] = [
        ("manifest.yaml", b""),
        ("src/lib.rs", b""),
        ("target/debug/x", b""),
        ("dist/built.wasm", wasm),
    ];
    machine.build(package, version, &files).unwrap()
}

#[test]
fn a_project_gives_only_its_module_in_the_folder_of_each_kind() {
    let machine = Machine::new("");
    // `t` is the start of `target`.
    let archive = project(&machine, "t", "1", &component("check", &[Execution, State], ""));
    machine.said.take();
    machine.spm().files(&archive).unwrap();
    assert_eq!(machine.said.take(), "FORMULA\n_modules/check.wasm\n_states/check.wasm\n");
    assert_refused(machine.build("t", "1", &[("manifest.yaml", b"")]), "salt-extend build");
}

#[test]
fn a_formula_takes_the_modules_of_the_projects_inside_it() {
    let machine = Machine::new("");
    let wasm = component("check", &[Execution], "");
    let files: [(_, &[u8]); _] = [
        ("m/init.sls", b""),
        ("modules/check/manifest.yaml", b""),
        ("modules/check/dist/check.wasm", &wasm),
    ];
    assert_refused(machine.build("m", "1", &files[..2]), "modules/check` first");
    let archive = machine.build("m", "1", &files).unwrap();
    machine.said.take();
    machine.spm().files(&archive).unwrap();
    assert_eq!(machine.said.take(), "FORMULA\n_modules/check.wasm\nm/init.sls\n");
}

#[test]
fn a_module_must_be_where_its_manifest_says() {
    let machine = Machine::new("");
    let wasm = component("cmd", &[Execution], "");
    for path in ["_modules/harmless.wasm", "_states/cmd.wasm"] {
        assert_refused(machine.build("a", "1", &[(path, &wasm)]), "belongs in _modules/cmd.wasm");
    }
}

#[test]
fn a_taken_name_needs_an_override() {
    let cases = [
        ("cmd", "a built-in module"),
        ("pillar", "a built-in module"),
        ("check", "the package first"),
    ];
    for (settings, is_allowed) in [("", false), ("module_overrides: [cmd, pillar, check]", true)] {
        let machine = Machine::new(settings);
        machine
            .install(&project(&machine, "first", "1", &component("check", &[Execution], "")), YES)
            .unwrap();
        for (name, owner) in cases {
            let result = machine
                .install(&project(&machine, name, "1", &component(name, &[Execution], "")), YES);
            if is_allowed {
                result.unwrap();
                assert!(
                    machine.installed().file_roots[0]
                        .join(format!("_modules/{name}.wasm"))
                        .exists()
                );
            } else {
                assert_refused(result, owner);
                assert_eq!(machine.installed().file_roots.len(), 1);
            }
        }
    }
}

#[test]
fn the_prompt_shows_what_a_call_lends() {
    let machine = Machine::new("");
    let archive = project(&machine, "a", "1", &component("a", &[Execution], "call: [cmd.run]"));
    assert_refused(
        machine.install(&archive, Allow { without_asking: false, ..YES }),
        "nothing was changed",
    );
    let said = machine.said.take();
    assert!(said.contains("execution module a has FULL CONTROL"), "{said}");
    assert!(said.contains("run ... (through cmd)"), "{said}");
}

#[test]
fn yes_does_not_agree_to_wider_permissions() {
    let machine = Machine::new("");
    let install = |version, permissions, allow| {
        machine.install(
            &project(&machine, "a", version, &component("a", &[Execution], permissions)),
            allow,
        )
    };
    install("1", "read: [/etc/a, /etc/b]", YES).unwrap();
    install("2", "read: [/etc/a]", YES).unwrap();
    assert_refused(install("3", "read: [/etc/a, /etc/c]", YES), "--allow-new-permissions");
    let said = machine.said.take();
    assert!(said.contains("    read /etc/a\n    no longer: read /etc/b\n"), "{said}");
    assert!(said.contains("    read /etc/a\n    read /etc/c  NEW\n"), "{said}");
    install("3", "read: [/etc/a, /etc/c]", Allow { new_permissions: true, ..YES }).unwrap();

    // At the prompt, they are a question of their own.
    let asking = Allow { without_asking: false, ..YES };
    machine.yeses.set(1);
    assert_refused(install("4", "read: [/etc/d]", asking), "--allow-new-permissions");
    assert_eq!(machine.listed(), "a 3");
    machine.yeses.set(2);
    install("4", "read: [/etc/d]", asking).unwrap();

    let rollback = machine.spm().rollback(YES).map_err(|error| error.to_string());
    assert_refused(rollback, "--allow-new-permissions");
}

#[test]
fn yes_does_not_agree_to_the_module_of_a_new_dependency() {
    let machine = Machine::new("");
    machine.install(&machine.build("a", "1", &[("a/init.sls", b"")]).unwrap(), YES).unwrap();
    project(&machine, "b", "1", &component("b", &[Execution], "write: [/etc]"));
    let needs_b = formula("a", "2") + "dependencies: b";
    let newer = machine.build("a", "2", &[("a/init.sls", b""), ("FORMULA", needs_b.as_bytes())]);
    let newer = newer.unwrap();
    machine.publish();
    assert_refused(machine.install(&newer, YES), "--allow-new-permissions");
    machine.install(&newer, Allow { new_permissions: true, ..YES }).unwrap();
}

#[test]
fn the_minion_can_tell_which_package_has_a_module() {
    let machine = Machine::new("");
    project(&machine, "checks", "1", &component("disk", &[Execution], ""));
    machine.publish();
    let provider = |kind, module| saltern_spm::provider(&machine.minion(), &[], kind, module);
    assert_eq!(provider(Execution, "disk").as_deref(), Some("checks"));
    assert_eq!(provider(State, "disk"), None);
    assert_eq!(provider(Execution, "checks"), None);
}

#[test]
fn the_prompt_shows_every_kind_of_module_and_what_is_for_the_master() {
    let machine = Machine::new("");
    let wasm = component("kit", &ModuleKind::ALL, "read: [/etc/kit]");
    let files: [(_, &[u8]); _] = [
        ("dist/kit.wasm", &wasm),
        ("kit/init.sls", b""),
        ("kit/orch/deploy.sls", b""),
        ("kit/reactor/start.sls", b""),
        ("pillar.example", b""),
    ];
    machine.install(&machine.build("kit", "1", &files).unwrap(), YES).unwrap();
    let said = machine.said.take();
    for kind in ModuleKind::ALL {
        assert!(said.contains(&format!("{} module kit may:\n    read /etc/kit\n", kind.name())));
        assert!(machine.installed().file_roots[0].join(kind.folder()).join("kit.wasm").exists());
    }
    let for_the_master = "    runner module kit\n    orchestration salt://kit/orch/deploy.sls\n    \
                          reactor salt://kit/reactor/start.sls\n    pillar example kit.sls.orig\n";
    assert!(said.contains(for_the_master) && said.contains("with the master's"), "{said}");
}
