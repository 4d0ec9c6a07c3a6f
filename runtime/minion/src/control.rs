//! What a job may ask of the daemon: directly if it runs there, and from `salt-call` by a socket.

use std::io::{self, ErrorKind};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use nix::sys::signal::Signal;
use saltern_core::digest::Algorithm;
use saltern_core::{CallError, Config};
use saltern_engine::Refresh;
use saltern_value::{Map, Value, map};
use saltern_wire::local::{self, Credentials};

use crate::lock;
use crate::minion::Minion;
use crate::resources::parts::{self, Parts};

/// The way to the daemon.
pub(crate) enum Control {
    /// Filled in once the daemon exists, which is after its engine.
    Within(OnceLock<Weak<Minion>>),
    Socket(PathBuf),
    /// For a job on a resource, which sees the other jobs of that resource alone.
    Resource(Arc<Parts>),
}

/// Minions with different ids may share a `sock_dir`.
pub(crate) fn socket_path(config: &Config) -> PathBuf {
    let name = format!("minion_{}.sock", &Algorithm::Sha256.hex(config.id().as_bytes())[..10]);
    config.path("sock_dir").unwrap_or_default().join(name)
}

impl Control {
    /// The jobs that run or wait to.
    pub fn jobs(&self) -> Result<Vec<Value>, CallError> {
        Ok(self.ask(map! { "ask" => "jobs" })?.unwrap_or_default().one_or_many().into())
    }

    /// Gives the jids that were found.
    pub fn signal(&self, jids: Value, signal: i64) -> Result<Value, CallError> {
        Ok(self
            .ask(map! { "ask" => "signal", "jids" => jids, "signal" => signal })?
            .unwrap_or_default())
    }

    /// Says whether there is a daemon.
    pub fn keep_variables(&self, variables: Value) -> Result<bool, CallError> {
        self.tell(map! { "ask" => "keep_variables", "variables" => variables })
    }

    /// Says whether there is a daemon.
    pub fn refresh(&self, Refresh { machine, pillar }: Refresh) -> Result<bool, CallError> {
        self.tell(map! { "ask" => "refresh", "machine" => machine, "pillar" => pillar })
    }

    /// Says whether there is a daemon.
    pub fn refresh_resources(&self) -> Result<bool, CallError> {
        self.ask(map! { "ask" => "refresh_resources" }).map(|answer| answer.is_some())
    }

    /// Says whether there is a daemon.
    pub fn fire(&self, tag: &str, data: Value, jid: Option<&str>) -> Result<bool, CallError> {
        self.tell(map! { "ask" => "fire", "tag" => tag, "data" => data, "jid" => jid })
    }

    /// A daemon of another user is not this job's to change.
    fn tell(&self, request: Map) -> Result<bool, CallError> {
        match self.ask(request) {
            Err(error) if error.kind == saltern_core::ErrorKind::Denied => Ok(false),
            asked => asked.map(|answer| answer.is_some()),
        }
    }

    /// Whether the job is a minion's own, and neither a resource's nor a visit's.
    pub fn is_of_a_minion(&self) -> bool {
        match self {
            Self::Within(minion) => minion.get().is_some(),
            Self::Socket(_) => true,
            Self::Resource(_) => false,
        }
    }

    /// `None` if no daemon is running.
    pub fn ask(&self, request: Map) -> Result<Option<Value>, CallError> {
        match self {
            Self::Within(minion) => {
                let minion = minion.get().and_then(Weak::upgrade);
                minion.map(|minion| answer(&minion, &request.into())).transpose()
            }
            Self::Socket(path) => ask_at(path, &request.into()),
            Self::Resource(own) => Ok(match request["ask"].as_str() {
                Some("jobs") => Some(parts::describe(&own.running()).into()),
                Some("signal") => {
                    let signal = read_signal(&request["signal"])?;
                    Some(parts::signal(own.running(), request["jids"].one_or_many(), signal).into())
                }
                _ => None,
            }),
        }
    }
}

fn ask_at(path: &Path, request: &Value) -> Result<Option<Value>, CallError> {
    let exchange = || {
        let mut stream = local::connect(path)?;
        local::send(&mut stream, request)?;
        local::receive(&mut stream)?.ok_or(io::Error::from(ErrorKind::UnexpectedEof))
    };
    let failure = |error| format!("cannot reach the minion at {}: {error}", path.display());
    match exchange() {
        Ok(reply) if reply["error"].is_null() => Ok(Some(reply["value"].clone())),
        Ok(reply) => Err(CallError::failed(&reply["error"])),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused => Ok(None),
            ErrorKind::PermissionDenied => Err(CallError::denied(failure(error))),
            _ => Err(CallError::failed(failure(error))),
        },
    }
}

/// `None` for 0, which only asks whether the job is there.
fn read_signal(given: &Value) -> Result<Option<Signal>, CallError> {
    let number = given.as_int().and_then(|number| i32::try_from(number).ok());
    match number.map(Signal::try_from) {
        Some(Ok(signal)) => Ok(Some(signal)),
        _ if number == Some(0) => Ok(None),
        _ => Err(CallError::invalid(format!("{given} is not a signal"))),
    }
}

/// The minion's own jobs, and then those that only its resources run.
fn with_resources(own: Value, mut theirs: Vec<Value>, jid: fn(&Value) -> &Value) -> Value {
    theirs.retain(|job| !own.one_or_many().iter().any(|known| jid(known) == jid(job)));
    own.one_or_many().iter().cloned().chain(theirs).collect()
}

/// Jobs are the machine's, whichever master sent them.
fn answer(minion: &Arc<Minion>, request: &Value) -> Result<Value, CallError> {
    if request["ask"] == "standing" {
        return minion.with_standing(|standing, first| standing.answer(first, request));
    }
    let mut answer = answer_for(minion, request)?;
    let is_asked_too = |sibling: &Arc<Minion>| match request["ask"].as_str() {
        Some("jobs" | "signal" | "keep_variables" | "refresh") => true,
        // Its resources catch up when it signs in.
        Some("refresh_resources") => sibling.uplink.is_signed_in(),
        _ => false,
    };
    for sibling in minion.siblings().into_iter().filter(is_asked_too) {
        if let (Value::List(more), Value::List(all)) = (answer_for(&sibling, request)?, &mut answer)
        {
            all.extend(more);
        }
    }
    Ok(answer)
}

fn answer_for(minion: &Arc<Minion>, request: &Value) -> Result<Value, CallError> {
    match request["ask"].as_str().unwrap_or_default() {
        "jobs" => {
            let theirs = parts::describe(&minion.resources.running());
            Ok(with_resources(minion.jobs.describe(), theirs, |job| &job["jid"]))
        }
        "signal" => {
            let (jids, signal) = (request["jids"].one_or_many(), read_signal(&request["signal"])?);
            let own = minion.jobs.signal(jids, signal);
            Ok(with_resources(
                own,
                parts::signal(minion.resources.running(), jids, signal),
                |jid| jid,
            ))
        }
        "refresh_resources" => minion.resources.refresh(minion).map(Value::from),
        "fire" => {
            minion.fire_here(
                &request["tag"].to_string(),
                &request["data"],
                request["jid"].as_str(),
            );
            Ok(Value::Null)
        }
        "keep_variables" => {
            let changes = request["variables"].as_map().into_iter().flatten();
            lock(&minion.variables).extend(
                changes.map(|(name, value)| (name.to_string(), value.as_str().map(String::from))),
            );
            Ok(Value::Null)
        }
        "refresh" => {
            let [machine, pillar] = ["machine", "pillar"].map(|key| request[key].is_truthy());
            minion.refresh(Refresh { machine, pillar }).map(Value::from)
        }
        other => Err(CallError::failed(format!(
            "the running minion does not know the request '{other}'\nhint: restart it"
        ))),
    }
}

/// Answers each connection on a thread of its own, for as long as the process lives.
pub(crate) fn serve(minion: Arc<Minion>, listener: UnixListener) {
    for stream in listener.incoming() {
        let minion = minion.clone();
        match stream {
            Ok(stream) => drop(crate::spawn("control", move || {
                if let Err(error) = converse(&minion, stream) {
                    tracing::debug!("a local request ended early: {error}");
                }
            })),
            Err(error) => {
                tracing::error!("cannot accept a local connection: {error}");
                // Most likely no descriptor is free, which takes a job's end to change.
                std::thread::sleep(std::time::Duration::from_secs(1));
            }
        }
    }
}

fn converse(minion: &Arc<Minion>, mut stream: UnixStream) -> io::Result<()> {
    if !Credentials::of(&stream)?.is_trusted() {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let Some(request) = local::receive(&mut stream)? else { return Ok(()) };
    // The first master may be away, and a reaction or a refresh needs one that is there.
    let reply = match answer(&minion.spokesman(), &request) {
        Ok(value) => map! { "value" => value },
        Err(error) => map! { "error" => error.message },
    };
    local::send(&mut stream, &reply.into())
}
