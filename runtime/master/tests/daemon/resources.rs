use saltern_core::ErrorKind;
use saltern_master::client::Progress;
use saltern_value::{Value, map};

use crate::{Lab, Minion};

const PILLAR: [(&str, &str); 3] = [
    ("top.sls", "base: {boss: [boss], 'db* or T@dummy': [{match: compound}, secret]}"),
    ("boss.sls", "resources: {dummy: {resource_ids: [db1, db2]}}"),
    ("secret.sls", "secret: of {{ grains.id }}"),
];

fn claim(minion: &Minion, ids: &[&str]) -> Vec<String> {
    let fields = map! { "resources" => map! { "dummy" => ids.to_vec() } };
    let answer = minion.ask("_register_resources", fields).unwrap();
    answer["refused"].as_map().unwrap().keys().map(Value::to_string).collect()
}

fn secret(minion: &Minion, resource: &str) -> Option<String> {
    let fields = map! { "resource_id" => resource, "grains" => map! { "id" => "another" } };
    minion.ask("_pillar", fields).ok().map(|pillar| pillar["secret"].to_string())
}

#[test]
fn only_its_manager_gets_a_resources_pillar_and_jobs_or_answers_for_it() {
    let lab = Lab::start("");
    lab.write_pillar(&PILLAR);
    let (boss, other) = (lab.minion("boss"), lab.minion("other"));
    let own = map! { "resources" => map! { "dummy" => map! { "resource_ids" => ["db3"] } } };
    let fields = map! { "grains" => own.clone(), "pillar_override" => own };
    assert!(other.ask("_pillar", fields).unwrap()["secret"].is_null());
    assert_eq!(claim(&other, &["db1", "db3"]), ["db1", "db3"]);
    assert_eq!(claim(&boss, &["db1", "db2", "db3", "other"]), ["db3", "other"]);
    assert_eq!(secret(&boss, "db1").as_deref(), Some("of db1"));
    for (minion, id) in [(&other, "db1"), (&other, "db3"), (&boss, "db3"), (&boss, "other")] {
        assert_eq!(secret(minion, id), None, "{id}");
    }
    for command in ["_mine", "minion_pub", "_register_resources"] {
        let refusal = boss.ask(command, map! { "resource_id" => "db1" }).unwrap_err();
        assert!(refusal.message.contains("may not ask"), "{refusal}");
    }

    let run = lab.client.publish(lab.order("[do]*")).unwrap();
    let (job, _) = (boss.next_job(), other.next_job());
    assert_eq!(job["resource_ids"], Value::from(["db1", "db2"]));
    let answer = |minion: &Minion, id: &str, jid: &Value| {
        let fields = map! { "jid" => jid, "resource_id" => id, "return" => id };
        minion.ask("_return", fields).map(drop).map_err(|error| error.kind)
    };
    let (jid, unbidden) = (&job["jid"], &Value::from("req"));
    for (minion, id, jid) in [(&other, "db1", jid), (&boss, "other", jid), (&boss, "db1", unbidden)]
    {
        assert_eq!(answer(minion, id, jid), Err(ErrorKind::Denied), "{id}");
    }
    other.ask("_job_declined", map! { "jid" => jid, "resource_ids" => ["db1"] }).unwrap();
    other.ask("_job_declined", map! { "jid" => jid }).unwrap();
    assert_eq!(answer(&boss, "db1", jid), Ok(()));

    // The master is not even told of this key.
    lab.enrol_like("db2", "other");
    assert_eq!(secret(&boss, "db2"), None);
    assert_eq!(answer(&boss, "db2", jid), Err(ErrorKind::Denied));
    let returned =
        Progress::Returned { id: "db1".into(), value: "db1".into(), retcode: 0, out: None };
    let expected = [Progress::Declined("other".into()), returned, Progress::Lost("db2".into())];
    assert_eq!(Vec::from_iter(run.map(Result::unwrap)), expected);
}
