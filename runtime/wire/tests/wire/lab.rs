//! A master in a temporary folder, with a handler that echoes, and minions for it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};
use saltern_core::Config;
use saltern_core::config::Role;
use saltern_value::{Map, Value, map};
use saltern_wire::client::{self, Mode, Uplink};
use saltern_wire::keys::{KeyFolder, KeyState, PrivateKey};
use saltern_wire::server::{Handler, Notice, Peer, Ports, Responder, Server};
use tempfile::TempDir;

/// Only ever reached by a test that is failing.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub const MASTER: usize = 0;
pub const MINION: usize = 1;
pub const OTHER: usize = 2;

pub fn key(index: usize) -> &'static PrivateKey {
    static KEYS: LazyLock<[PrivateKey; 3]> =
        LazyLock::new(|| std::array::from_fn(|_| PrivateKey::generate(2048).unwrap()));
    &KEYS[index]
}

pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn config(role: Role, root: &Path, settings: Map) -> Config {
    fs::create_dir_all(root).unwrap();
    let mut all = map! { "root_dir" => root.to_str(), "id" => "lab", "pki_dir" => "/pki" };
    all.extend(settings);
    Config::load(role, Some(root), all).unwrap()
}

#[track_caller]
pub fn next<T>(receiver: &Receiver<T>) -> T {
    receiver.recv_timeout(PATIENCE).expect("nothing came")
}

#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Each way for the key of `web` to go.
pub const REMOVALS: [fn(&Lab); 3] = [
    |lab| lab.delete("web"),
    |lab| std::fs::remove_file(lab.path("pki/minions/web")).unwrap(),
    |lab| write(lab.path("pki/minions/web"), key(OTHER).public().pem().as_str()),
];

pub fn job(jid: &str) -> Map {
    map! { "jid" => jid, "fun" => "test.ping", "tgt" => "*", "tgt_type" => "glob" }
}

/// Answers with the request's fields, except to `hold`, `refuse` and `forget`.
struct Echo {
    requests: Sender<(Peer, String)>,
    held: Sender<Responder>,
    presence: Sender<Notice>,
    auth_acts: Sender<&'static str>,
    known_as_stock: Sender<String>,
}

impl Handler for Echo {
    fn request(&self, peer: Peer, command: &str, fields: Map, reply: Responder) {
        _ = self.requests.send((peer, command.into()));
        match command {
            "hold" | "_file_hold" => _ = self.held.send(reply),
            "refuse" => reply.refuse("not today"),
            "forget" => {}
            _ => reply.send(fields.into()),
        }
    }

    fn notice(&self, notice: Notice) {
        match notice {
            Notice::Auth { act, .. } => _ = self.auth_acts.send(act),
            Notice::KnownAsStock(id) => _ = self.known_as_stock.send(id),
            other => _ = self.presence.send(other),
        }
    }
}

pub struct Lab {
    server: Option<Server>,
    echo: Arc<Echo>,
    settings: Map,
    pub ports: Ports,
    pub folder: KeyFolder,
    pub requests: Receiver<(Peer, String)>,
    pub held: Receiver<Responder>,
    pub presence: Receiver<Notice>,
    pub auth_acts: Receiver<&'static str>,
    pub known_as_stock: Receiver<String>,
    root: TempDir,
}

impl Lab {
    /// A master that has accepted `web`, with the key `MINION`.
    pub fn new() -> Self {
        Self::with(map! {})
    }

    pub fn with(extra: Map) -> Self {
        let root = TempDir::new().unwrap();
        write(root.path().join("pki/master.pem"), key(MASTER).to_pem(None).unwrap());
        let mut settings = map! { "interface" => "127.0.0.1" };
        settings.extend(extra);
        let folder = KeyFolder::new(&config(Role::Master, root.path(), settings.clone()));
        let (requests, held, presence, acts) = (unbounded(), unbounded(), unbounded(), unbounded());
        let stock = unbounded();
        let echo = Echo {
            requests: requests.0,
            held: held.0,
            presence: presence.0,
            auth_acts: acts.0,
            known_as_stock: stock.0,
        };
        let mut lab = Self {
            server: None,
            echo: Arc::new(echo),
            settings,
            ports: Ports { request: 0, publish: 0 },
            folder,
            requests: requests.1,
            held: held.1,
            presence: presence.1,
            auth_acts: acts.1,
            known_as_stock: stock.1,
            root,
        };
        lab.accept("web", MINION);
        lab.restart();
        lab
    }

    pub fn stop(&mut self) {
        self.server = None;
    }

    pub fn restart(&mut self) {
        self.stop();
        self.settings.insert("ret_port", self.ports.request);
        self.settings.insert("publish_port", self.ports.publish);
        let config = config(Role::Master, self.root.path(), self.settings.clone());
        // Another test's connection may hold one of the ports for a moment.
        eventually(|| {
            self.server = Server::start(&config, self.echo.clone()).ok();
            self.server.is_some()
        });
        self.ports = self.server().ports();
    }

    pub fn server(&self) -> &Server {
        self.server.as_ref().unwrap()
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join(relative)
    }

    pub fn accept(&self, id: &str, index: usize) {
        self.folder.write(KeyState::Accepted, id, key(index).public().pem()).unwrap();
    }

    pub fn delete(&self, id: &str) {
        assert!(self.folder.delete(id, KeyState::Accepted).unwrap());
        self.server().keys_changed();
    }

    pub fn list(&self, state: KeyState) -> Vec<String> {
        self.folder.list(state).unwrap()
    }

    /// The commands that have reached the handler since the last look.
    pub fn commands(&self) -> Vec<String> {
        self.requests.try_iter().map(|(_, command)| command).collect()
    }

    pub fn uplink(&self, id: &str, mode: Mode, extra: Map) -> Result<Uplink, client::Error> {
        uplink(&self.path(id), id, self.ports.request, mode, extra)
    }

    /// A daemon that has signed in.
    pub fn daemon(&self, id: &str) -> Uplink {
        let uplink = self.uplink(id, Mode::Daemon, map! {}).unwrap();
        assert_eq!(next(&uplink.notices()), client::Notice::SignedIn);
        assert_eq!(next(&self.presence), Notice::Connected(id.into()));
        uplink
    }

    #[track_caller]
    pub fn assert_delivers(&self, id: &str, uplink: &Uplink) {
        assert!(self.server().deliver(id, &job("1")));
        assert_eq!(next(&uplink.notices()), client::Notice::Job(job("1")));
    }
}

/// A minion with the key `MINION`, which would wait an hour before it tried a refused key again.
pub fn uplink(
    root: &Path,
    id: &str,
    port: u16,
    mode: Mode,
    extra: Map,
) -> Result<Uplink, client::Error> {
    write(root.join("pki/minion.pem"), key(MINION).to_pem(None).unwrap());
    let master = format!("127.0.0.1:{port}");
    let mut settings = map! { "id" => id, "master" => master, "acceptance_wait_time" => 3600 };
    settings.extend(extra);
    let grain = |name: &str| Value::from(format!("my {name}"));
    Uplink::connect(&config(Role::Minion, root, settings), mode, grain)
}
