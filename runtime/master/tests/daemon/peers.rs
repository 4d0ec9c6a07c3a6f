use std::thread;

use saltern_master::minions::{Kind, Minions};
use saltern_value::{Map, Value, map};
use saltern_wire::keys::{KeyFolder, KeyState};

use crate::{Lab, next_event};

fn request(target: &str, function: &str) -> Map {
    map! { "tgt" => target, "fun" => function, "arg" => ["1", "key=[2]"], "ret" => "", "tmo" => 60 }
}

#[test]
fn a_minion_publishes_only_what_peer_allows_and_reads_only_its_own_jobs() {
    let lab = Lab::start("peer: {web$: [{db: [test.echo]}]}");
    let (web, db) = (lab.minion("web"), lab.minion("db"));
    let refused = [
        (&db, "db", "test.echo"),
        (&web, "*", "test.echo"),
        (&web, "db", "cmd.run"),
        (&web, "db", "test.echo,cmd.run"),
    ];
    for (minion, target, function) in refused {
        for command in ["minion_pub", "minion_publish", "minion_runner"] {
            let error = minion.ask(command, request(target, function)).unwrap_err();
            assert!(error.message.contains("does not allow"), "{command} {function}: {error}");
        }
    }

    let published = web.ask("minion_pub", request("db", "test.echo")).unwrap();
    let job = db.next_job();
    assert_eq!((&job["jid"], &published["minions"]), (&published["jid"], &Value::from(["db"])));
    assert_eq!(job["arg"].to_string(), "[1, {'__kwarg__': True, 'key': [2]}]");
    db.answer(&job["jid"].to_string(), "hi").unwrap();
    let returns = [&web, &db].map(|minion| minion.ask("pub_ret", map! { "jid" => &job["jid"] }));
    assert_eq!(returns.map(|seen| seen.unwrap().to_string()), ["{'db': {'ret': 'hi'}}", "{}"]);

    thread::scope(|scope| {
        scope.spawn(|| db.answer(&db.next_jid(), "again").unwrap());
        let returns = web.ask("minion_publish", request("db", "test.echo")).unwrap();
        assert_eq!(returns.to_string(), "{'db': 'again'}");
    });
}

#[test]
fn a_peer_is_never_asked_to_try_a_pattern_on_its_pillar() {
    let lab = Lab::start("peer: {web: [test.echo]}");
    let (web, db) = (lab.minion("web"), lab.minion("db"));
    let secret = map! { "password" => "abc" };
    Minions::open(&lab.config).unwrap().replace("db", Kind::Pillar, &secret).unwrap();
    let mut guess = request("db and not I@password:a*", "test.echo");
    guess.insert("tgt_type", "compound");
    web.ask("minion_pub", guess.clone()).unwrap();
    let job = db.next_job();
    assert_eq!((&job["tgt"], job["tgt_type"].as_str()), (&Value::from(["db"]), Some("list")));
    guess.insert("tmo", 1e9);
    assert!(web.ask("minion_pub", guess).is_err());
}

#[test]
fn a_key_that_is_revoked_or_deleted_takes_its_minions_data_along() {
    let lab = Lab::start("");
    let fleet = ["deleted", "kept", "revoked"].map(|id| lab.minion(id));
    for minion in &fleet {
        minion.ask("_grains", map! { "grains" => map! { "role" => "web" } }).unwrap();
    }
    let mut events = lab.client.events("salt/key").unwrap();
    assert_eq!(fleet[2].ask("revoke_auth", Map::new()), Ok(true.into()));
    assert_eq!(next_event(&mut events).1["id"], "revoked");
    let keys = KeyFolder::new(&lab.config);
    keys.delete("deleted", KeyState::Accepted).unwrap();
    lab.client.keys_changed().unwrap();
    assert_eq!(keys.list(KeyState::Accepted).unwrap(), ["kept"]);
    assert_eq!(Minions::open(&lab.config).unwrap().ids(Kind::Grains).unwrap(), ["kept"]);

    let strict = Lab::start("allow_minion_key_revoke: False");
    assert!(strict.minion("m").ask("revoke_auth", Map::new()).is_err());
    assert!(KeyFolder::new(&strict.config).contains(KeyState::Accepted, "m"));
}
