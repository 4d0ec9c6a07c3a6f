//! The socket through which commands on the master's machine use it. A connection has a thread,
//! and carries one request.

mod commands;
mod connection;

use std::io::ErrorKind;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use nix::unistd::User;
use saltern_core::Config;
use saltern_value::map;
use saltern_wire::local::{self, Credentials};

pub use self::connection::Connection;
use crate::client::{Proof, Reason, Refusal};
use crate::daemon::Master;

/// Of the requests and their answers. A command and a master may be of different releases.
pub const VERSION: i64 = 1;

const MOST_CONNECTIONS: usize = 4096;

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

pub fn listen(master: &Arc<Master>, listener: &UnixListener) {
    let open = Arc::new(());
    for stream in listener.incoming() {
        let started = stream.and_then(|stream| {
            if Arc::strong_count(&open) > MOST_CONNECTIONS {
                let error = format!("the master already serves {MOST_CONNECTIONS} commands");
                return Connection::new(stream).send(map! { "error" => error });
            }
            let (master, open) = (master.clone(), open.clone());
            crate::support::thread("command")
                .spawn(move || (serve(&master, stream), open))
                .map(drop)
        });
        if let Err(error) = started {
            tracing::error!("cannot take a command's connection: {error}");
            // Descriptors or threads have run out, and only time brings them back.
            thread::sleep(Duration::from_millis(100));
        }
    }
}

fn serve(master: &Arc<Master>, stream: UnixStream) {
    let credentials = Credentials::of(&stream);
    let mut connection = Connection::new(stream);
    let mut answer = |credentials: Credentials| {
        if !credentials.is_trusted() {
            tracing::warn!("refused a command from the user with id {}", credentials.uid);
            bail!("only root and the master's user may use the master");
        }
        let Some(request) = connection.receive()? else { return Ok(()) };
        ensure!(
            request["version"].as_int() == Some(VERSION),
            "the running master is another release of Saltern\nhint: restart salt-master"
        );
        if let Some(proof) = request["proof"].as_map() {
            Proof::from_map(proof.clone())?;
            let message = "this master checks no credentials".into();
            return Ok(
                connection.send(Refusal { reason: Reason::Unauthenticated, message }.to_map())?
            );
        }
        let user = match request["sudo_user"].as_str() {
            Some(name) => format!("sudo_{name}"),
            None => user_name(credentials.uid),
        };
        commands::answer(master, &mut connection, request, user)
    };
    if let Err(error) = credentials.map_err(Into::into).and_then(&mut answer) {
        // A command that has gone away needs no message.
        let _ = connection.send(map! { "error" => format!("{error:#}") });
    }
}

fn user_name(uid: u32) -> String {
    match uid {
        0 => "root".into(),
        _ => User::from_uid(uid.into()).ok().flatten().map_or(uid.to_string(), |user| user.name),
    }
}
