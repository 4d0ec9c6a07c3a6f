//! The socket through which commands on the master's machine use it. A connection has a thread,
//! and carries one request.

mod commands;
mod connection;
mod errands;

use std::collections::HashMap;
use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use saltern_core::Config;
use saltern_value::{Value, map};
use saltern_wire::local::{self, Credentials};

pub use self::connection::Connection;
pub use self::errands::perform;
use crate::client::{Proof, Refusal};
use crate::daemon::Master;

/// Of the requests and their answers. A command and a master may be of different releases.
pub const VERSION: i64 = 1;

const MOST_CONNECTIONS: usize = 4096;
/// Of a request from an account other than root's and the master's.
const MOST_BYTES_OF_OTHERS: u64 = 1 << 20;

pub fn socket_path(config: &Config) -> PathBuf {
    config.path("sock_dir").unwrap_or_else(|| config.cache_dir().into()).join("master.sock")
}

pub fn bind(config: &Config) -> Result<UnixListener> {
    let path = socket_path(config);
    local::bind(&path).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "another master is running: it listens on {}\n\
             hint: stop it first, or give this one a `root_dir` and ports of its own",
            path.display()
        ),
        _ => anyhow!("cannot listen on {}: {error}", path.display()),
    })
}

/// Lets every account connect. The rules decide what each may then do.
pub fn open_to_all(config: &Config) -> Result<()> {
    let socket = socket_path(config);
    let folder = socket.parent().unwrap_or(&socket);
    ensure!(
        !["cachedir", "pki_dir"].iter().any(|key| config.path(key).as_deref() == Some(folder)),
        "`sock_dir` must be a folder of its own, since other users are let into it"
    );
    let open = || {
        let mode = folder.metadata()?.permissions().mode() | 0o055;
        fs::set_permissions(folder, Permissions::from_mode(mode))?;
        fs::set_permissions(&socket, Permissions::from_mode(0o666))
    };
    open().with_context(|| format!("cannot let other users reach {}", socket.display()))
}

pub fn listen(master: &Arc<Master>, listener: &UnixListener) {
    let mut seats = Seats::default();
    for stream in listener.incoming() {
        let started = stream.and_then(|stream| {
            let peer = Credentials::of(&stream)?;
            let Some(seat) = seats.take(peer) else {
                let error = "the master already serves as many commands as it can";
                let _ = Connection::new(stream).send(map! { "error" => error, "is_busy" => true });
                return Ok(());
            };
            let master = master.clone();
            crate::support::thread("command")
                .spawn(move || (serve(&master, stream, peer), seat))
                .map(drop)
        });
        if let Err(error) = started {
            tracing::error!("cannot take a command's connection: {error}");
            // Descriptors or threads have run out, and only time brings them back.
            thread::sleep(Duration::from_millis(100));
        }
    }
}

/// Counts connections, so that other accounts can crowd out neither root nor each other.
#[derive(Default)]
struct Seats {
    trusted: Arc<()>,
    others: Arc<()>,
    by_account: HashMap<u32, Arc<()>>,
}

impl Seats {
    fn take(&mut self, peer: Credentials) -> Option<Vec<Arc<()>>> {
        let take =
            |seats: &Arc<()>, most| (Arc::strong_count(seats) <= most).then(|| seats.clone());
        if peer.is_trusted() {
            return Some(vec![take(&self.trusted, MOST_CONNECTIONS)?]);
        }
        let own = take(self.by_account.entry(peer.uid).or_default(), MOST_CONNECTIONS / 8)?;
        Some(vec![own, take(&self.others, MOST_CONNECTIONS / 2)?])
    }
}

fn serve(master: &Arc<Master>, stream: UnixStream, peer: Credentials) {
    let most_bytes = if peer.is_trusted() { u64::MAX } else { MOST_BYTES_OF_OTHERS };
    let mut connection = Connection::new(stream);
    let mut answer = || {
        ensure!(
            peer.is_trusted() || master.access.admits_others(),
            "only root and the master's user may use the master"
        );
        let Some(mut request) = connection.receive_at_most(most_bytes)? else { return Ok(()) };
        ensure!(
            request["version"].as_int() == Some(VERSION),
            "the running master is another release of Saltern\nhint: restart salt-master"
        );
        let proof = match request.remove("proof").unwrap_or_default() {
            Value::Null => None,
            Value::Map(proof) => Some(Proof::from_map(proof)?),
            _ => bail!("the request's credentials are not understood"),
        };
        commands::answer(master, &mut connection, request, (peer, proof))
    };
    if let Err(error) = answer() {
        let refusal = error.downcast_ref::<Refusal>().map(Refusal::to_map);
        // A command that has gone away needs no message.
        let _ =
            connection.send(refusal.unwrap_or_else(|| map! { "error" => format!("{error:#}") }));
    }
}
