use std::time::Duration;

use saltern_core::ErrorKind;
use saltern_engine::target::Matcher;
use saltern_master::client::{Order, Progress, Run};
use saltern_master::jobs::Jid;
use saltern_master::minions::Target;
use saltern_value::{Value, map};
use saltern_wire::client::Mode;

use crate::{Lab, next_event, until};

fn returned(id: &str, value: impl Into<Value>) -> Progress {
    Progress::Returned { id: id.into(), value: value.into(), retcode: 0, out: None }
}

fn rest(run: Run) -> Vec<Progress> {
    run.map(Result::unwrap).collect()
}

fn stored(lab: &Lab, jid: &str) -> Vec<String> {
    let returns = lab.store().returns(Jid::parse(jid).unwrap()).unwrap();
    returns.iter().map(|(id, reply)| format!("{id}:{}", reply["return"])).collect()
}

#[test]
fn a_return_counts_once_and_only_from_a_minion_that_was_sent_the_job() {
    let lab = Lab::start("");
    let (target, bystander) = (lab.minion("web1"), lab.minion("db1"));
    lab.disconnect("web2", lab.minion("web2"));
    let mut events = lab.client.events("salt/job/*/ret/*").unwrap();
    let mut run = lab.client.publish(lab.order("web*")).unwrap();
    assert_eq!(run.next().unwrap().unwrap(), Progress::Offline("web2".into()));
    let jid = target.next_jid();

    for stranger in [&bystander, &lab.connect("web2", &[&jid])] {
        assert_eq!(stranger.answer(&jid, "forged").unwrap_err().kind, ErrorKind::Denied);
    }
    for bad in ["20200101000000000000", "../../jobs", ""] {
        assert!(target.answer(bad, "made up").is_err(), "{bad}");
    }
    target.answer(&jid, "first").unwrap();
    assert_eq!(stored(&lab, &jid), ["web1:first"]);
    target.answer(&jid, "second").unwrap();
    assert_eq!(rest(run), [returned("web1", "first")]);
    assert_eq!(stored(&lab, &jid), ["web1:first"]);
    lab.await_statuses(&jid, "web1:returned web2:offline");

    // The bystander's first job is the next one, and the repeat made no event.
    lab.client.publish(lab.order("db1")).unwrap();
    let later = bystander.next_jid();
    assert!(later > jid);
    bystander.answer(&later, "own").unwrap();
    let tags = [(); 2].map(|()| next_event(&mut events).0);
    assert_eq!(tags, [format!("salt/job/{jid}/ret/web1"), format!("salt/job/{later}/ret/db1")]);
}

#[test]
fn a_command_that_stops_reading_still_gets_every_return_in_order() {
    let lab = Lab::start("");
    lab.enrol("model");
    let ids: Vec<_> = (0..80).map(|number| format!("web{number}")).collect();
    ids.iter().for_each(|id| lab.enrol_like(id, "model"));
    let fleet: Vec<_> = ids.iter().map(|id| lab.connect(id, &[])).collect();
    let target = Target::new(Value::from_iter(&ids), Matcher::List);
    let run = lab.client.publish(Order { target, ..lab.order("") }).unwrap();
    // The first fills the socket, and more of the rest wait than the master keeps in memory.
    let value = |id: &str| id.repeat(if id == "web0" { 1 << 20 } else { 1 });
    for (id, minion) in ids.iter().zip(&fleet) {
        let job = minion.next_job();
        assert_eq!(job["tgt"], Value::from_iter([id]));
        let mut fields = map! { "jid" => &job["jid"], "return" => value(id) };
        // This one would print the value without the id.
        fields.insert("out", "newline_values_only");
        minion.ask("_return", fields).unwrap();
    }
    assert!(rest(run).into_iter().eq(ids.iter().map(|id| returned(id, value(id)))));
}

#[test]
fn a_job_is_lost_with_its_minion_until_that_brings_it_back() {
    let lab = Lab::start("");
    let minion = lab.minion("m");
    let runs = [(); 2].map(|()| lab.client.publish(lab.order("m")).unwrap());
    let [kept, dropped] = [(); 2].map(|()| minion.next_jid());
    lab.await_statuses(&kept, "m:sent");
    minion.ask("_job_started", map! { "jid" => &kept }).unwrap();
    lab.await_statuses(&kept, "m:running");
    lab.disconnect("m", minion);
    lab.await_statuses(&kept, "m:lost");

    let minion = lab.connect("m", &[&kept]);
    lab.await_statuses(&kept, "m:running");
    let [kept_run, dropped_run] = runs;
    assert_eq!(rest(dropped_run), [Progress::Lost("m".into())]);
    minion.answer(&kept, 1).unwrap();
    assert_eq!(rest(kept_run), [returned("m", 1)]);

    lab.await_statuses(&dropped, "m:lost");
    minion.answer(&dropped, "late").unwrap();
    lab.await_statuses(&dropped, "m:returned");
}

#[test]
fn a_job_is_held_for_a_new_minion_only_until_the_timeout() {
    let lab = Lab::start("");
    lab.enrol("m");
    let brief = Order { timeout: Duration::from_millis(50), ..lab.order("m") };
    assert_eq!(rest(lab.client.publish(brief).unwrap()), [Progress::Offline("m".into())]);
    let held = lab.client.publish(Order { detach: true, ..lab.order("m") }).unwrap().jid.unwrap();
    lab.await_statuses(&held, "m:offline");

    let minion = lab.connect("m", &[]);
    assert_eq!(minion.next_jid(), held);
    minion.answer(&held, 1).unwrap();
    lab.await_statuses(&held, "m:returned");
}

#[test]
fn a_minion_may_decline_a_job_or_say_nothing() {
    let lab = Lab::start("");
    let (other, _mute) = (lab.minion("a"), lab.minion("b"));
    let run = lab.client.publish(lab.order("a")).unwrap();
    let jid = other.next_jid();
    other.ask("_job_declined", map! { "jid" => &jid }).unwrap();
    assert_eq!(rest(run), [Progress::Declined("a".into())]);
    lab.await_statuses(&jid, "");

    let (timeout, gather_timeout) = (Duration::from_millis(50), Duration::from_millis(50));
    let run = lab.client.publish(Order { timeout, gather_timeout, ..lab.order("b") }).unwrap();
    assert_eq!(rest(run), [Progress::Silent("b".into())]);
}

#[test]
fn a_minions_own_job_gets_a_jid_and_without_a_job_cache_no_return_is_kept() {
    for (settings, expected) in [("", &["m:1"][..]), ("job_cache: False", &[])] {
        let lab = Lab::start(settings);
        let minion = lab.minion("m");
        minion.answer("req", 1).unwrap();
        let run = lab.client.publish(lab.order("m")).unwrap();
        minion.answer(&minion.next_jid(), 1).unwrap();
        assert_eq!(rest(run), [returned("m", 1)]);

        let jobs = lab.jobs();
        assert_eq!(jobs.len(), 2);
        for job in jobs {
            assert_eq!(job.load["tgt"], "m");
            assert_eq!(stored(&lab, &job.jid.to_string()), expected);
        }
    }
}

#[test]
fn old_jobs_expire_unless_they_still_run() {
    let lab = Lab::start("keep_jobs_seconds: 1\nloop_interval: 1");
    let minion = lab.minion("m");
    let run = lab.client.publish(lab.order("m")).unwrap();
    let long = minion.next_jid();
    minion.ask("_job_started", map! { "jid" => &long }).unwrap();
    drop(run);
    // More rows than one step of expiry removes.
    (0..700).for_each(|count| drop(minion.answer("req", count).unwrap()));
    until(|| lab.jobs().len() == 1);
    minion.answer(&long, 1).unwrap();
    until(|| lab.jobs().is_empty());
    assert_eq!(stored(&lab, &long), [""; 0]);
}

#[test]
fn a_return_is_acknowledged_only_once_the_store_is_synced() {
    let lab = Lab::start("order_masters: true\nsyndics: [hub]\n");
    let web = lab.minion("web");
    lab.enrol_like("hub", "web");
    let hub = lab.sign_in("hub", Mode::Syndic);
    hub.ask("_syndic_minions", map! { "ids" => ["deep"] }).unwrap();
    std::thread::scope(|threads| {
        threads.spawn(|| drop(lab.client.publish(lab.order("*e*")).unwrap()));
        let answer = map! { "ticket" => &hub.next_job()["ticket"], "ids" => ["deep"] };
        hub.ask("_syndic_matched", answer).unwrap();
    });
    let jid = web.next_jid();
    let report = map! { "jid" => &jid, "return" => map! { "deep" => map! { "return" => "b" } } };
    let send_both =
        || [web.answer(&jid, "a"), hub.ask("_syndic_return", map! { "load" => [report.clone()] })];

    // SQLite keeps its log open, so only the sync misses it.
    let [log, aside] = ["jobs.db-wal", "aside"].map(|name| lab.config.cache_dir().join(name));
    std::fs::rename(&log, &aside).unwrap();
    for outcome in send_both() {
        assert!(outcome.unwrap_err().message.starts_with("cannot sync the job store"));
    }
    std::fs::rename(&aside, &log).unwrap();
    assert_eq!(send_both(), [Ok(Value::Null), Ok(Value::Null)]);
    assert_eq!(stored(&lab, &jid), ["deep:b", "web:a"]);
}

#[test]
fn a_runner_job_is_stored_or_else_lost() {
    let lab = Lab::start("");
    let [finished, broken] =
        [(); 2].map(|()| lab.client.open_runner("test.arg", vec![], None).unwrap());
    let jids = [finished.jid.clone(), broken.jid.clone()];
    lab.await_statuses(&jids[0], "lab:running");
    lab.minion("lab").answer(&jids[0], "forged").expect_err("a minion with the master's id");
    finished.close("done".into(), true).unwrap();
    drop(broken);
    lab.await_statuses(&jids[1], "lab:lost");
    lab.await_statuses(&jids[0], "lab:returned");
    let (id, reply) = lab.store().returns(Jid::parse(&jids[0]).unwrap()).unwrap().remove(0);
    assert_eq!((id.as_str(), &reply["return"]["return"]), ("lab", &"done".into()));
}
