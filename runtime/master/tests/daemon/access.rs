use anyhow::Result;
use saltern_core::Arguments;
use saltern_master::client::{Client, Heard, Login, Order, Proof, Reason, Refusal};
use saltern_value::{Map, Value, map};

use crate::{Lab, PATIENCE, next_event, until};

const RULES: &str = "sharedsecret: s\ntoken_expire_user_override: {sharedsecret: [ann]}
external_auth:
  sharedsecret:
    '*': [test.echo]
    webmaster: [{'web*': [.*]}]
    auditor: ['@jobs']
    dba: [{'web*': [test.ping, {test.echo: {args: [b]}}]}, {'db*': [{test.echo: {args: [a]}}]}]
    keeper: ['@wheel']\n";

fn login(user: &str) -> Login {
    let (eauth, username, password) = ("sharedsecret".into(), user.into(), "s".into());
    Login { eauth, username, password, ..Login::default() }
}

fn log_in(lab: &Lab, user: &str) -> Client {
    lab.client.acting_for(Proof::Token(lab.client.login(login(user)).unwrap().token))
}

fn reason<T>(outcome: Result<T>) -> Option<Reason> {
    Some(outcome.err()?.downcast_ref::<Refusal>()?.reason)
}

#[test]
fn each_user_hears_only_the_events_that_it_may() {
    let lab = Lab::start(RULES);
    let [web, db] = ["web", "db"].map(|id| lab.minion(id));
    let users = ["ann", "bob", "webmaster", "auditor", "keeper"].map(|user| log_in(&lab, user));
    let streams = users.each_ref().map(|user| user.events("*").unwrap());

    let mut run = users[0].publish(lab.order("db")).unwrap();
    db.answer(&db.next_jid(), "secret").unwrap();
    run.next().unwrap().unwrap();
    assert_eq!(lab.jobs()[0].load["user"], "ann");
    web.ask("_minion_event", map! { "tag" => "web/up" }).unwrap();
    db.ask("_minion_event", map! { "tag" => "db/up" }).unwrap();
    lab.client.fire("salt/key", Map::new()).unwrap();
    assert_eq!(reason(users[0].fire("salt/key", Map::new())), Some(Reason::Forbidden));

    let ret = "salt/job/JID/ret/db";
    let job = format!("salt/job/JID/new salt/job/JID/publish {ret}");
    let expected = [&job, "", "web/up", &job, "salt/key"];
    for ((user, mut events), expected) in users.iter().zip(streams).zip(expected) {
        user.fire("salt/netapi/hook/end", map! { "user" => "root" }).unwrap();
        let (mut tags, mut is_over) = (Vec::new(), false);
        // The return's event may come after its command has been told.
        while !is_over || (expected.contains(ret) && !tags.iter().any(|tag| tag == ret)) {
            let (tag, data) = next_event(&mut events);
            if tag == "salt/netapi/hook/end" {
                assert_eq!(data["user"], Value::from(user.session().unwrap().user));
                is_over = true;
            } else if tag != "salt/auth" && !tag.starts_with("salt/minion/") {
                tags.push(tag.replace(run.jid.as_ref().unwrap(), "JID"));
            }
        }
        assert_eq!(tags.join(" "), expected);
    }
}

#[test]
fn a_token_and_its_stream_end_with_a_logout_or_with_time() {
    let lab = Lab::start(RULES);
    let ann = log_in(&lab, "ann");
    let mut events = ann.events("*").unwrap();
    ann.logout().unwrap();
    assert_eq!(reason(events.read(Some(PATIENCE))), Some(Reason::Unauthenticated));
    assert_eq!(reason(ann.publish(lab.order("*"))), Some(Reason::Unauthenticated));

    let brief = |user| lab.client.login(Login { token_expire: Some(3), ..login(user) }).unwrap();
    let bob = brief("bob");
    assert_eq!((bob.expire - bob.start).round(), 43200.0);
    let ann = lab.client.acting_for(Proof::Token(brief("ann").token));
    until(|| reason(ann.session()) == Some(Reason::Unauthenticated));
}

#[test]
fn a_job_cannot_carry_what_the_rules_did_not_see() {
    let lab =
        Lab::start(&format!("{RULES}publisher_acl_blacklist: {{users: [eve], modules: [cmd]}}"));
    let (ann, mut order) = (log_in(&lab, "ann"), lab.order("*"));
    order.options = map! { "module_executors" => ["sudo"] };
    assert_eq!(reason(ann.publish(order)), Some(Reason::Forbidden));
    assert_eq!(reason(ann.open_runner("a.b", Vec::new(), None)), Some(Reason::Forbidden));
    assert_eq!(reason(lab.client.login(login("eve"))), Some(Reason::Forbidden));

    let from_above = |rule: &str| {
        let proof = Proof::Vouched { user: "ann".into(), rules: Some(vec![rule.into()]) };
        lab.client.acting_for(proof).publish(lab.order("*"))
    };
    assert_eq!(reason(from_above("test.ping")), Some(Reason::Forbidden));
    assert!(from_above("test.echo").is_ok());
    let proof = Proof::Vouched { user: "ann".into(), rules: Some(vec![".*".into()]) };
    let order = Order { options: map! { "ret" => "mysql" }, ..lab.order("*") };
    assert_eq!(reason(lab.client.acting_for(proof).publish(order)), Some(Reason::Forbidden));

    for (function, expected) in [("cmd.run", Some(Reason::Forbidden)), ("cmdx.run", None)] {
        let order = Order { function: function.into(), ..lab.order("*") };
        assert_eq!(reason(lab.client.publish(order)), expected);
    }
}

#[test]
fn one_rules_call_does_not_reach_another_rules_minions() {
    let lab = Lab::start(RULES);
    lab.enrol("web");
    lab.enrol_like("db", "web");
    let dba = log_in(&lab, "dba");
    for (glob, functions, arguments, is_allowed) in [
        ("db", "test.echo", "[a]", true),
        ("web", "[test.ping, test.echo]", "[[], [b]]", true),
        ("*", "test.echo", "[a]", false),
        ("*", "test.echo", "[b]", false),
        ("db", "test.echo", "[b]", false),
        ("db", "[test.echo, test.ping]", "[[a], []]", false),
        ("*", "[test.echo, test.echo]", "[[a], [b]]", false),
    ] {
        let [function, list] = [functions, arguments].map(|it| saltern_yaml::load(it).unwrap());
        let order = Order { function, arguments: list.one_or_many().into(), ..lab.order(glob) };
        let expected = (!is_allowed).then_some(Reason::Forbidden);
        assert_eq!(reason(dba.publish(order)), expected, "{glob} {functions} {arguments}");
    }
}

#[test]
fn a_generated_key_goes_to_its_caller_alone() {
    let lab = Lab::start(RULES);
    let mut events = lab.client.events("salt/wheel/*/ret").unwrap();
    let arguments = Arguments::new(["new".into()], Map::new());
    let outcome = log_in(&lab, "keeper").wheel("key.gen_accept", arguments).unwrap().wait();
    assert!(outcome.unwrap().value["priv"].to_string().contains("PRIVATE KEY"));
    let Some(Heard::Event { data, .. }) = events.read(Some(PATIENCE)).unwrap() else { panic!() };
    let stored = lab.store().returns(lab.jobs()[0].jid).unwrap();
    assert_eq!(data["return"]["priv"], "REDACTED");
    assert_eq!(stored[0].1["return"]["return"]["priv"], "REDACTED");
}
