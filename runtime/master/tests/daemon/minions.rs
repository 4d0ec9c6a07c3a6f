use saltern_core::config::{Config, Role};
use saltern_engine::target::Matcher;
use saltern_engine::{Engine, Surroundings};
use saltern_master::minions::{Kind, Minions, PillarRequest, Target, pillar_job};
use saltern_value::{Map, Value, map};

use crate::{Lab, Minion, nested};

fn pillar(minion: &Minion, mut fields: Map) -> Value {
    fields.entry("grains".into()).or_insert(Map::new().into());
    minion.ask("_pillar", fields).unwrap()
}

fn compound(text: &str) -> Target {
    Target::new(text, Matcher::Compound)
}

#[test]
fn a_minion_cannot_talk_its_way_into_anothers_pillar() {
    let lab = Lab::start("");
    let top = "base: {db: [secret], 'G@id:db': [secret], 'I@role:db': [secret], '*': [all]}\n\
               # {{ 1 // grains.get('cores', 1) }}";
    let all = "{% if pillar.get('role') or salt['pillar.get']('role') %}trusted: 1{% endif %}";
    lab.write_pillar(&[("top.sls", top), ("secret.sls", "password: x"), ("all.sls", all)]);
    let web = lab.minion("web");
    let claims = map! {
        "grains" => map! { "id" => "db" },
        "pillar_override" => map! { "role" => "db" },
    };
    assert_eq!(pillar(&web, claims).to_string(), "{'role': 'db'}");
    assert_eq!(
        pillar(&web, map! { "grains" => map! { "cores" => 0 } })["_errors"],
        Value::from(["Rendering Primary Top file failed. Please see master log for details."])
    );
}

#[test]
fn targeting_goes_by_a_minions_own_pillar() {
    let lab = Lab::start("");
    let top = "{{ saltenv }}: {'*': [env]}";
    lab.write_pillar(&[("top.sls", top), ("env.sls", "env: {{ opts.pillarenv or 'none' }}")]);
    let minion = lab.minion("m");
    // A request without `one_off` is as a stock minion's.
    let steps = [
        (map! { "pillarenv" => "dev" }, "dev"),
        (map! {}, "none"),
        (map! { "pillarenv" => "dev" }, "none"),
        (map! { "pillarenv" => "dev", "one_off" => true }, "none"),
        (map! { "pillar_override" => map! { "env" => "x" }, "one_off" => false }, "none"),
        (map! { "pillarenv" => "dev", "clean_cache" => true }, "dev"),
        (map! { "pillarenv" => "base", "one_off" => false }, "base"),
    ];
    for (fields, env) in steps {
        pillar(&minion, fields.clone());
        let ids = lab.client.resolve(&compound(&format!("I@env:{env}"))).unwrap();
        assert_eq!(ids, ["m"], "{fields:?}");
    }
}

#[test]
fn a_minion_whose_grains_cannot_decide_a_target_is_left_out_and_named() {
    let lab = Lab::start("");
    let minions = Minions::open(&lab.config).unwrap();
    let odd = map! { "(?" => "x" };
    for (id, role) in [("db", Value::from("db")), ("odd", odd.into()), ("web", "web".into())] {
        minions.replace(id, Kind::Grains, &map! { "role" => role }).unwrap();
    }
    let cases = [
        ("not G@role:db", "odd web", "new"),
        ("G@role:db or new", "db new", ""),
        ("not G@role:db and w*", "web", ""),
        ("P@role:(?:db|web)", "db web", "new odd"),
    ];
    for (text, ids, undecided) in cases {
        let resolved = minions.resolve(&compound(text), &["db", "new", "odd", "web"]).unwrap();
        assert_eq!([resolved.ids.join(" "), resolved.undecided.join(" ")], [ids, undecided]);
    }
    assert!(minions.resolve(&compound("P@role:("), &["db", "new"]).is_err());
}

#[test]
fn the_mine_is_read_only_by_those_whom_the_master_and_its_author_allow() {
    let lab = Lab::start("mine_get: {web1|guest: [key]}\nnodegroups: {staff: 'not I@role:gu*'}");
    let [web1, web10, guest] = ["web1", "web10", "guest"].map(|id| lab.minion(id));
    let minions = Minions::open(&lab.config).unwrap();
    for id in ["web1", "web10", "guest"] {
        minions.replace(id, Kind::Pillar, &map! { "role" => id }).unwrap();
    }
    let guarded = map! {
        "__saltmine_acl__" => 1,
        "__data__" => "guarded",
        "allow_tgt" => "not I@role:gu*",
        "allow_tgt_type" => "compound",
    };
    web10.ask("_mine", map! { "data" => map! { "key" => guarded, "other" => 1 } }).unwrap();
    guest.ask("_mine", map! { "data" => map! { "key" => "open" } }).unwrap();
    let get = |reader: &Minion, target: &str, function: &str| {
        let fields = map! { "tgt" => target, "tgt_type" => "compound", "fun" => function };
        reader.ask("_mine_get", fields).map(|found| found.to_string())
    };
    let cases = [
        (&web1, "*", "key", "{'guest': 'open', 'web10': 'guarded'}"),
        (&guest, "*", "key", "{'guest': 'open'}"),
        (&web1, "*", "other", "{}"),
        (&web1, "I@role:guest", "key", "{'guest': 'open'}"),
        (&web1, "I@role:gu* or J@role:gu", "key", "{}"),
        (&web1, "N@staff", "key", "{'web10': 'guarded'}"),
    ];
    for (reader, target, function, expected) in cases {
        assert_eq!(get(reader, target, function).unwrap(), expected, "{function} of {target}");
    }
    assert!(get(&web10, "*", "key").unwrap_err().message.contains("must match the whole"));
    assert!(get(&web1, &["E@a"; 200].join(" or "), "key").is_err());
}

#[test]
fn a_minion_stores_only_so_much_and_all_of_it_can_be_read_back() {
    let lab = Lab::start("");
    let minion = lab.minion("m");
    let send = |data: Map| minion.ask("_mine", map! { "data" => data });
    send((1..10_000).map(|key| (key, 0)).collect()).unwrap();
    assert!(send(map! { "a" => 0, "b" => 0 }).is_err());
    assert!(send(map! { "a" => "x".repeat(16 << 20) }).is_err());
    assert!(send(map! { "a" => nested(33) }).is_err());
    assert!(minion.ask("_grains", map! { "grains" => map! { "a" => nested(33) } }).is_err());
    send(map! { "a" => nested(32) }).unwrap();
    let found = minion.ask("_mine_get", map! { "tgt" => "m", "fun" => "a" }).unwrap();
    assert_eq!(found["m"], nested(32));
}

#[test]
fn pillars_that_overlap_share_no_data_and_see_an_edit_at_once() {
    let lab = Lab::start("");
    let own = "{% from 'map.jinja' import seen %}{% do seen.append(grains.id) %}seen: {{ seen }}";
    lab.write_pillar(&[("top.sls", "base: {'*': [own]}"), ("own.sls", own)]);
    let engine = Engine::new(lab.config.clone(), Surroundings::default()).unwrap();
    // A job that is still there keeps the templates compiled.
    let mut jobs = Vec::new();
    for (id, first) in [("a", 1), ("b", 1), ("c", 2)] {
        lab.write_pillar(&[("map.jinja", &format!("{{% set seen = [{first}] %}}"))]);
        let job = pillar_job(&engine, PillarRequest { id: id.into(), ..Default::default() });
        let job = job.unwrap();
        assert_eq!(job.pillar().unwrap().to_string(), format!("{{'seen': [{first}, '{id}']}}"));
        jobs.push(job);
    }
}

#[test]
fn the_first_format_of_the_minions_data_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let settings = map! { "root_dir" => folder.path().to_str() };
    let config = Config::load(Role::Master, Some(folder.path()), settings).unwrap();
    std::fs::create_dir_all(config.cache_dir()).unwrap();
    let old = rusqlite::Connection::open(config.cache_dir().join("minions.db")).unwrap();
    old.execute_batch(
        r#"CREATE TABLE known (
            kind TEXT, minion TEXT, digest TEXT NOT NULL, PRIMARY KEY (kind, minion)
        ) WITHOUT ROWID;
        CREATE TABLE entries (
            minion TEXT, kind TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (minion, kind, key)
        ) WITHOUT ROWID;
        INSERT INTO known VALUES ('grains', 'm', ''), ('mine', 'm', '');
        INSERT INTO entries VALUES
            ('m', 'grains', 'os', '"Debian"'), ('m', 'mine', 'b', '[1]'), ('m', 'mine', 'c', '2');
        PRAGMA user_version = 1;"#,
    )
    .unwrap();
    for _ in 0..2 {
        let minions = Minions::create(&config).unwrap();
        assert_eq!(minions.resolve(&compound("G@os:Debian"), &["m"]).unwrap().ids, ["m"]);
        minions.extend("m", Kind::Mine, &map! { "c" => 3, "a" => 0 }).unwrap();
        let mine = Value::from(minions.read("m", Kind::Mine, None).unwrap());
        assert_eq!(mine.to_string(), "{'a': 0, 'b': [1], 'c': 3}");
    }
    assert_eq!(old.query_row("PRAGMA user_version", [], |row| row.get(0)), Ok(2));
}
