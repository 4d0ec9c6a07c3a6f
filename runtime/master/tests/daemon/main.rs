//! A real master on loopback, with minions played by hand so that they can misbehave.

mod access;
mod events;
mod jobs;
mod minions;
mod peers;
mod resources;

use std::fs;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::{Duration, Instant};

use saltern_core::config::{Config, Role};
use saltern_core::{CallError, Upstream};
use saltern_engine::Surroundings;
use saltern_engine::target::Matcher;
use saltern_master::Daemon;
use saltern_master::client::{Client, Events, Heard, Order, Presence};
use saltern_master::jobs::{Jid, Record, Store};
use saltern_master::minions::Target;
use saltern_value::{Map, Value, map};
use saltern_wire::client::{Mode, Notice, Uplink};
use saltern_wire::keys::{KeyFolder, KeyState};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);

struct Lab {
    config: Config,
    client: Client,
    folder: TempDir,
}

impl Lab {
    /// `settings` are more of the master's config.
    fn start(settings: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let free = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [ret, publish] = free.map(|listener| listener.local_addr().unwrap().port());
        let text = format!(
            "root_dir: {0}\ninterface: 127.0.0.1\nret_port: {ret}\npublish_port: {publish}\n\
             pillar_roots: {{base: [{1}], dev: [{1}]}}\nid: lab\n{settings}",
            folder.path().join("root").display(),
            folder.path().join("pillar").display()
        );
        fs::write(folder.path().join("master"), text).unwrap();
        let config = Config::load(Role::Master, Some(folder.path()), Map::new()).unwrap();
        Daemon::start(config.clone(), Surroundings::default()).unwrap();
        Self { client: Client::connect(&config).unwrap(), config, folder }
    }

    /// The files of the environments `base` and `dev`, which are the same.
    fn write_pillar(&self, files: &[(&str, &str)]) {
        let root = self.folder.path().join("pillar");
        fs::create_dir_all(&root).unwrap();
        files.iter().for_each(|(name, text)| fs::write(root.join(name), text).unwrap());
    }

    fn minion_config(&self, id: &str) -> Config {
        let root = self.folder.path().join("minions").join(id);
        let settings = map! {
            "id" => id,
            "root_dir" => root.to_str(),
            "master" => "127.0.0.1",
            "master_port" => self.config.get("ret_port"),
            "acceptance_wait_time" => 1,
        };
        Config::load(Role::Minion, Some(self.folder.path()), settings).unwrap()
    }

    /// Accepts a minion's key, and leaves it unconnected.
    fn enrol(&self, id: &str) {
        let pending = Uplink::connect(&self.minion_config(id), Mode::Caller, |_| Value::Null);
        assert!(pending.is_err());
        KeyFolder::new(&self.config).accept(id, KeyState::Pending).unwrap();
        self.client.keys_changed().unwrap();
    }

    /// Gives a new id the key of an enrolled one, which is quicker than making another.
    fn enrol_like(&self, id: &str, model: &str) {
        let [to, from] = [id, model].map(|id| self.minion_config(id).path("pki_dir").unwrap());
        fs::create_dir_all(&to).unwrap();
        for name in ["minion.pem", "minion.pub"] {
            fs::copy(from.join(name), to.join(name)).unwrap();
        }
        let keys = KeyFolder::new(&self.config);
        let key = keys.read(KeyState::Accepted, model).unwrap().unwrap();
        keys.write(KeyState::Accepted, id, &key).unwrap();
    }

    fn sign_in(&self, id: &str, mode: Mode) -> Minion {
        let uplink = Uplink::connect(&self.minion_config(id), mode, |_| Value::Null).unwrap();
        assert_eq!(uplink.notices().recv_timeout(PATIENCE), Ok(Notice::SignedIn));
        Minion(Arc::new(uplink))
    }

    fn connect(&self, id: &str, held: &[&str]) -> Minion {
        let minion = self.sign_in(id, Mode::Daemon);
        minion.ask("_jobs_held", map! { "jids" => held.to_vec() }).unwrap();
        minion
    }

    fn minion(&self, id: &str) -> Minion {
        self.enrol(id);
        self.connect(id, &[])
    }

    fn disconnect(&self, id: &str, minion: Minion) {
        drop(minion);
        until(|| self.client.presence().unwrap().contains(&(id.into(), Presence::Offline)));
    }

    /// Only a test that sets a shorter timeout can reach one.
    fn order(&self, glob: &str) -> Order {
        let target = Target::new(glob, Matcher::Glob);
        Order {
            timeout: PATIENCE,
            ..Order::new(&self.config, target, "test.echo", vec!["a".into()])
        }
    }

    fn store(&self) -> Store {
        Store::open(&self.config).unwrap()
    }

    fn jobs(&self) -> Vec<Record> {
        self.store().latest(usize::MAX, &|_| true).unwrap()
    }

    /// Waits for the job's targets to read as `ID:STATUS ...`.
    fn await_statuses(&self, jid: &str, expected: &str) {
        until(|| {
            let targets = self.store().targets(Jid::parse(jid).unwrap()).unwrap();
            let words = targets.iter().map(|(id, status)| format!("{id}:{}", status.name()));
            words.collect::<Vec<_>>().join(" ") == expected
        });
    }
}

#[derive(Clone)]
struct Minion(Arc<Uplink>);

impl Minion {
    fn ask(&self, command: &str, fields: Map) -> Result<Value, CallError> {
        self.0.request(command, fields)
    }

    fn next_job(&self) -> Map {
        match self.0.notices().recv_timeout(PATIENCE) {
            Ok(Notice::Job(job)) => job,
            other => panic!("{other:?} is no job"),
        }
    }

    fn next_jid(&self) -> String {
        self.next_job()["jid"].to_string()
    }

    fn answer(&self, jid: &str, value: impl Into<Value>) -> Result<Value, CallError> {
        self.ask("_return", map! { "jid" => jid, "fun" => "test.echo", "return" => value.into() })
    }
}

/// Mappings inside each other, under keys that are not text.
fn nested(levels: usize) -> Value {
    (0..levels).fold(Value::Null, |inner, _| map! { 1 => inner }.into())
}

fn next_event(events: &mut Events) -> (String, Map) {
    match events.read(Some(PATIENCE)).unwrap() {
        Some(Heard::Event { tag, data }) => (tag, data),
        other => panic!("{other:?} is no event"),
    }
}

#[track_caller]
fn until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
