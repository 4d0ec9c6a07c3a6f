//! What the log holds at its most talkative.

use std::fmt::{Debug, Write};
use std::sync::Mutex;

use saltern_core::Upstream;
use saltern_value::map;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::lab::{Lab, MASTER, MINION, key};
use crate::peer::{DirectPeer, Peer, StockPeer};

static LOG: Mutex<String> = Mutex::new(String::new());

struct Recorder;

impl Subscriber for Recorder {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn event(&self, event: &Event<'_>) {
        let mut log = LOG.lock().unwrap();
        event.record(&mut |_: &Field, value: &dyn Debug| writeln!(log, "{value:?}").unwrap());
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn no_key_and_no_content_is_logged() {
    tracing::subscriber::set_global_default(Recorder).unwrap();
    let lab = Lab::new();
    let stock = StockPeer::sign_in(&lab, "web", MINION);
    let frame = stock.altered_frame(|load| _ = load.insert("password", "hunter2"));
    assert!(stock.is_served(&frame) && !stock.is_served(&frame));
    lab.server().broadcast(&map! { "arg" => ["hunter2"] }).unwrap();
    let direct = DirectPeer::sign_in(&lab, "web", MINION, false);
    let web = lab.daemon("web");
    web.request("refuse", map! { "password" => "hunter2" }).unwrap_err();
    assert!(lab.server().deliver("web", &map! { "arg" => ["hunter2"] }));
    Peer::connect(&lab).knock("web", MINION);
    lab.delete("web");

    let log = LOG.lock().unwrap().clone();
    assert!(log.contains("it is a replay") && log.contains("pinned to direct delivery"));
    let shared = [&stock.fleet, &stock.requester.session, &direct.key].map(|key| key.text());
    let private = [MASTER, MINION].map(|index| key(index).to_pem(None).unwrap()[40..80].to_vec());
    for secret in shared.into_iter().chain(private).chain([b"hunter2".to_vec()]) {
        assert!(!log.contains(str::from_utf8(&secret).unwrap()));
    }
}
