use saltern_master::client::Heard;
use saltern_value::{Value, map};

use crate::{Lab, PATIENCE, nested, next_event};

#[test]
fn a_minion_sends_no_event_as_the_master_or_as_another() {
    let lab = Lab::start("");
    let minion = lab.minion("m");
    let mut events = lab.client.events("*").unwrap();
    let event = |tag| map! { "tag" => tag, "data" => map! { "id" => "victim" } };
    for tag in ["salt/auth", "salt/job/1/ret/victim", "salt/minion/victim/start"] {
        assert!(minion.ask("_minion_event", event(tag)).is_err(), "{tag}");
    }
    let listed = map! { "events" => vec![event("auth")], "pretag" => "salt" };
    assert!(minion.ask("_minion_event", listed).is_err());
    minion.ask("_minion_event", event("salt/minion/m/start")).unwrap();

    let expected = [
        ("auth", map! { "id" => "m" }),
        (
            "salt/minion/m/start",
            event("salt/minion/m/start")
                .into_iter()
                .chain(map! { "id" => "m", "cmd" => "_minion_event" })
                .collect(),
        ),
    ];
    for (tag, data) in expected {
        let mut heard = next_event(&mut events);
        assert!(heard.1.remove("_stamp").is_some());
        assert_eq!(heard, (tag.into(), data));
    }
}

#[test]
fn a_reader_that_stalls_is_told_what_it_missed_and_holds_nobody_up() {
    const SENT: u64 = 40;
    let lab = Lab::start("");
    let [mut stalled, mut prompt] = [(); 2].map(|()| lab.client.events("big").unwrap());
    for count in 0..SENT {
        lab.client.fire("big", map! { "count" => count, "fill" => "x".repeat(500_000) }).unwrap();
        assert_eq!(next_event(&mut prompt).1["count"], Value::from(count));
    }
    let mut heard = 0;
    let missed = loop {
        match stalled.read(Some(PATIENCE)).unwrap().unwrap() {
            Heard::Event { .. } => heard += 1,
            Heard::Missed(count) => break count,
        }
    };
    assert_eq!(heard + missed, SENT);
    lab.client.fire("big", map! { "count" => "after" }).unwrap();
    assert_eq!(next_event(&mut stalled).1["count"], "after");
}

#[test]
fn a_large_return_is_trimmed_on_the_bus_alone() {
    let lab = Lab::start("max_event_size: 2000");
    let minion = lab.minion("m");
    let mut events = lab.client.events("salt/job/*/ret/m").unwrap();
    minion.answer("req", "x".repeat(3000)).unwrap();
    assert_eq!(next_event(&mut events).1["return"], "VALUE_TRIMMED");
    let jid = lab.jobs()[0].jid;
    assert_eq!(lab.store().reply(jid, "m").unwrap().unwrap()["return"], "x".repeat(3000).as_str());
}

#[test]
fn presence_events_follow_connections() {
    let lab = Lab::start("presence_events: True\nloop_interval: 1");
    let mut events = lab.client.events("salt/presence/change").unwrap();
    let minion = lab.minion("m");
    assert_eq!(next_event(&mut events).1["new"], Value::from(["m"]));
    drop(minion);
    assert_eq!(next_event(&mut events).1["lost"], Value::from(["m"]));
}

#[test]
fn the_deepest_event_that_a_minion_can_send_does_not_end_its_readers() {
    let lab = Lab::start("");
    let minion = lab.minion("m");
    let mut events = lab.client.events("deep").unwrap();
    let sent = (0..=128).rev().find(|levels| {
        minion.ask("_minion_event", map! { "tag" => "deep", "data" => nested(*levels) }).is_ok()
    });
    let expected = if sent > Some(126) { "VALUE_TRIMMED".into() } else { nested(sent.unwrap()) };
    assert_eq!(next_event(&mut events).1["data"], expected);
}
