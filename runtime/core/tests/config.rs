//! Config folders as people write them.

use std::fs;
use std::path::{Path, PathBuf};

use saltern_core::config::{Config, Role};
use saltern_value::{Map, map};
use tempfile::TempDir;

/// A config folder with these files, in which `@` stands for the folder.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.replace('@', folder.path().to_str().unwrap())).unwrap();
    }
    folder
}

fn minion(files: &[(&str, &str)]) -> Result<Config, String> {
    let folder = folder(files);
    Config::load(Role::Minion, Some(folder.path()), Map::new())
        .map_err(|error| error.to_string().replace(folder.path().to_str().unwrap(), "@"))
}

#[test]
fn no_file_gives_each_role_its_defaults() {
    let folder = folder(&[]);
    for (role, cache) in [(Role::Minion, "minion"), (Role::Master, "master"), (Role::Spm, "master")]
    {
        let config = Config::load(role, Some(folder.path()), Map::new()).unwrap();
        assert_eq!(config.cache_dir(), Path::new("/var/cache/salt").join(cache));
        assert_eq!(config.file_roots(), &[("base".into(), vec!["/srv/salt".into()])]);
        assert_eq!(config.get("renderer"), "jinja|yaml");
        assert!(!config.id().is_empty() && config.warnings().is_empty());
    }
}

/// Salt leaves the default roots at /srv, outside `root_dir`.
#[test]
fn paths_follow_root_dir_and_nothing_is_created() {
    let folder = folder(&[("minion", "root_dir: '@/r/'\ncachedir: /c\nlog_file: @/r/log")]);
    let config = Config::load(Role::Minion, Some(folder.path()), Map::new()).unwrap();
    let root = folder.path().join("r");
    assert_eq!(config.cache_dir(), root.join("c"));
    assert_eq!(config.path("extension_modules").unwrap(), root.join("c/extmods"));
    assert_eq!(config.path("log_file").unwrap(), root.join("log"));
    assert_eq!(config.pillar_roots()[0].1, [root.join("srv/pillar")]);
    assert_eq!(
        config.get("file_roots")["base"].one_or_many(),
        [root.join("srv/salt").to_str().unwrap()]
    );
    assert!(!root.exists());
}

#[test]
fn written_roots_stay_put_and_may_be_patterns() {
    let text = "root_dir: /r\nfile_roots:\n  dev: /d\n  base: [/a, '@/f/*']";
    let folder =
        folder(&[("minion", text), ("f/y/top.sls", ""), ("f/x/top.sls", ""), ("f/.git/HEAD", "")]);
    let config = Config::load(Role::Minion, Some(folder.path()), Map::new()).unwrap();
    let base = vec![PathBuf::from("/a"), folder.path().join("f/x"), folder.path().join("f/y")];
    assert_eq!(config.file_roots(), &[("dev".into(), vec!["/d".into()]), ("base".into(), base)]);
}

/// Salt's spm would install outside the minion's `root_dir`, where the minion never looks.
#[test]
fn spm_shares_the_root_dir_beside_it() {
    for (files, root) in [
        (&[("minion.d/a.conf", "root_dir: /m")][..], "/m"),
        (&[("master", "root_dir: /n")], "/n"),
        (&[("minion", "root_dir: /m"), ("spm", "root_dir: /s")], "/s"),
    ] {
        let config = Config::load(Role::Spm, Some(folder(files).path()), Map::new()).unwrap();
        assert_eq!(
            config.path("spm_repos_config").unwrap(),
            Path::new(root).join("etc/salt/spm.repos")
        );
    }
}

#[test]
fn included_files_merge_with_each_other_and_replace_the_main_one() {
    let config = minion(&[
        (
            "minion",
            "\u{feff}grains: {main: 1}\r\nlast: main\r\ninclude: [extra, absent]\r\nfile_roots:",
        ),
        ("minion.d/b.conf", "grains: {roles: [db, web]}\nlast: b"),
        ("minion.d/a.conf", "grains: {roles: [web], a: 1}\ninclude: ../deep"),
        ("minion.d/c.conf.bak", "grains: {backup: 1}"),
        ("deep", "from_deep: 1"),
        ("extra", "last: extra"),
    ])
    .unwrap();
    assert_eq!(config.get("grains").to_string(), "{'roles': ['web', 'db'], 'a': 1}");
    assert_eq!(config.get("last"), "extra");
    assert!(config.flag("from_deep"));
    assert_eq!(config.warnings(), ["the config's include 'absent' matches no files"]);
}

#[test]
fn the_command_line_wins() {
    let folder = folder(&[("minion", "id: a\nmodule_dirs: [/a]")]);
    let overrides = map! { "id" => "b", "module_dirs" => ["/b"] };
    let config = Config::load(Role::Minion, Some(folder.path()), overrides).unwrap();
    assert_eq!(config.id(), "b");
    assert_eq!(config.list("module_dirs"), ["/b", "/a"]);
}

#[test]
fn the_id_is_the_configs_or_the_saved_one() {
    let saved = ("etc/salt/minion_id", "\u{feff}saved \r\n");
    for (text, id) in
        [("id: 42", "42"), ("", "saved"), ("append_domain: example.com", "saved.example.com")]
    {
        assert_eq!(
            minion(&[("minion", &format!("root_dir: '@'\n{text}")), saved]).unwrap().id(),
            id
        );
    }
}

#[test]
fn a_daemons_config_and_the_users_data_are_accepted() {
    let text = "master: [a, b]\nbeacons: {load: []}\nfileserver_backend: [roots]\next_pillar: []\n\
                mysql.host: db\ngrains_cache: true";
    let config = minion(&[("minion", text)]).unwrap();
    assert_eq!(config.get("mysql.host"), "db");
    assert_eq!(config.warnings(), ["the config key 'grains_cache' has no effect in Saltern"]);
}

#[test]
fn module_settings_are_read() {
    let text = "module_limits: {memory_mb: 64}\nmodule_overrides: [cmd]\nmodule_permissions: {a: {read: [/etc/a]}}";
    let config = minion(&[("minion", text)]).unwrap();
    assert_eq!(
        (config.module_limits().memory_mb, config.module_limits().reply_mb),
        (Some(64), None)
    );
    assert!(config.allows_override("cmd") && !config.allows_override("file"));
    assert!(config.module_permissions("a").is_some() && config.module_permissions("b").is_none());
}

/// Salt goes on without an included file that it cannot parse, and takes `'False'` for true.
#[test]
fn faults_are_errors_with_a_place() {
    for (text, expected) in [
        (
            "a: 1\next_pillar: [vault: x]",
            "'vault' in the config key 'ext_pillar' is not supported\n  --> @/minion.d/a.conf:2",
        ),
        ("test: 'False'", "the config key 'test' must be True or False, not text"),
        (
            "user: 65534",
            "the config key 'user' must be text, not an integer\n  --> @/minion.d/a.conf:1\nhint: put",
        ),
        ("key_pass: 123456", "the config key 'key_pass' must be text, not an integer"),
        ("id: [web]", "the config key 'id' must be text, not a list"),
        ("saltenv: {a: b}", "the config key 'saltenv' must be text, not a mapping"),
        ("allow_undefined: 'False'", "the config key 'allow_undefined' must be True or False"),
        ("file_roots: [/srv]", "the config key 'file_roots' must be a mapping, not a list"),
        (
            "file_roots: {base: [{a: 1}]}",
            "invalid file_roots: {'a': 1}, under 'base', is not a path",
        ),
        ("module_limits: {memory: 1}", "invalid module_limits: there is no limit 'memory'"),
        ("module_limits: {reply_mb: 0}", "invalid module_limits: reply_mb must be from 1"),
        ("module_permissions: {a: {raed: []}}", "invalid module_permissions: a: "),
        ("db: {password: 'sdb://vault/db'}", "the config key 'db' holds an sdb:// URL"),
        ("id:web", "the config must be a mapping of keys, not text"),
        (
            "a: 1\na: 2",
            "the config is not valid YAML: found conflicting ID 'a'\n  --> @/minion.d/a.conf:2",
        ),
        ("include: '*.conf'", "a config file includes itself"),
    ] {
        let error = minion(&[("minion.d/a.conf", text)]).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_daemon_refuses_what_is_not_text_where_it_would_fall_back_on_a_default() {
    for text in
        ["interface: [127.0.0.1]", "interface: 1", "pki_dir: {a: b}", "master_finger: 12:34"]
    {
        let error = minion(&[("minion", text)]).unwrap().check_for_daemon().unwrap_err();
        assert!(error.message.contains("must be text"), "{error}");
        assert_eq!(error.location.unwrap().line, Some(1));
    }
    let fine = "master: [a, b]\nid: 7\nsaltenv: 2027\nstartup_states: false\nssh_port: 22";
    assert_eq!(minion(&[("minion", fine)]).unwrap().check_for_daemon(), Ok(vec![]));
}

#[test]
fn a_number_in_quotes_counts_as_the_number() {
    let text = "auth_timeout: '7'\nloop_interval: ' 0.5'\nprocess_count_max: '3'\nown: '4'";
    let config = minion(&[("minion", text)]).unwrap();
    let milliseconds = |key| config.seconds(key).map(|time| time.as_millis());
    assert_eq!(
        ["auth_timeout", "loop_interval", "own"].map(milliseconds),
        [Some(7000), Some(500), None]
    );
    assert_eq!(config.get("process_count_max").as_int(), Some(3));
}

#[test]
fn only_a_daemon_minds_the_keys_of_daemons() {
    let verdict = |text: &str| {
        let verdict = minion(&[("minion.d/own.conf", text)]).unwrap().check_for_daemon();
        verdict.map_err(|error| error.message)
    };
    let timers = "schedule: {__mine_interval: {function: mine.update, minutes: 60}, enabled: true}";
    assert_eq!(verdict(timers), Ok(vec![]));
    assert_eq!(verdict("master_port: '4506'\nloop_interval: 0.5\nbeacons: {}"), Ok(vec![]));
    assert_eq!(
        verdict("recon_default: 5"),
        Ok(vec!["the config key 'recon_default' has no effect in Saltern".into()])
    );
    for (text, message) in [
        ("schedule: [nightly]", "'schedule' must be a mapping, not a list"),
        ("transport: tcp", "'transport' is not supported"),
        ("auto_accept: 'False'", "'auto_accept' must be True or False, not text"),
        ("master_port: any", "'master_port' must be a number, not text"),
    ] {
        assert_eq!(verdict(text), Err(format!("the config key {message}")));
    }
}
