//! Talks to the master on this machine, for the commands and runners that run beside it.

mod acting;
mod order;
mod outage;
mod proof;

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use saltern_core::Config;
use saltern_value::{Map, Value, map};

pub use self::acting::{Errand, Outcome, Remark};
pub use self::order::{Order, Progress};
pub(crate) use self::order::{Survey, read_target, target_fields};
pub use self::outage::{MasterDown, Outage, OutageKind};
pub use self::proof::{Login, Proof, Reason, Refusal, Session};
use crate::local::{self, Connection};
use crate::minions::Target;
use crate::support::{lock, take_list, take_map};

/// How long a master that is running may take over a request's first answer.
const PATIENCE: Duration = Duration::from_secs(60);

/// Each request has a connection of its own, so threads may share a client or its clones.
#[derive(Clone)]
pub struct Client {
    socket: PathBuf,
    /// The connection that showed the master to be up, for the first request.
    spare: Arc<Mutex<Option<Connection>>>,
    proof: Option<Proof>,
}

/// What the master knows of an accepted minion's connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// A Saltern minion that is connected.
    Connected,
    /// A Saltern minion that is not.
    Offline,
    /// A Saltern minion that may be about to sign in.
    Arriving,
    /// A stock minion. Only a job shows whether it is up.
    Stock,
    /// A minion that has never signed in to a Saltern master.
    Unknown,
}

impl Client {
    /// Each request fails with [`MasterDown`] while the master is not running.
    pub fn new(config: &Config) -> Self {
        Self { socket: local::socket_path(config), spare: Arc::default(), proof: None }
    }

    /// Fails with [`MasterDown`] if the master is not running.
    pub fn connect(config: &Config) -> Result<Self> {
        let client = Self::new(config);
        *lock(&client.spare) = Some(client.dial()?);
        Ok(client)
    }

    /// Whether the master runs as another account than this process, which is not root's.
    pub fn is_anothers(&self) -> bool {
        let own = nix::unistd::geteuid();
        !own.is_root() && self.socket.metadata().is_ok_and(|socket| socket.uid() != own.as_raw())
    }

    /// The accepted minions that `target` means, in order of id.
    pub fn resolve(&self, target: &Target) -> Result<Vec<String>> {
        let (mut answer, _) = self.ask("resolve", target_fields(target.clone()))?;
        Ok(take_ids(&mut answer, "minions"))
    }

    pub fn publish(&self, order: Order) -> Result<Run> {
        self.send_order(order, None)
    }

    pub(crate) fn survey(&self, order: &Order, survey: Survey) -> Result<Run> {
        self.send_order(order.clone(), Some(survey))
    }

    fn send_order(&self, order: Order, survey: Option<Survey>) -> Result<Run> {
        let detach = order.detach && survey.is_none();
        let mut fields = order.into_map();
        fields.insert("survey", survey.map(Survey::function));
        let (mut answer, connection) = self.ask("publish", fields)?;
        let minions = take_ids(&mut answer, "minions");
        Ok(Run {
            jid: answer["jid"].as_str().map(String::from),
            unsettled: if detach { 0 } else { minions.len() },
            minions,
            missing: take_ids(&mut answer, "missing"),
            offline: take_ids(&mut answer, "offline"),
            connection,
        })
    }

    /// Every event from now on whose tag matches the glob, and that the user may see. It ends
    /// with an error once the token has expired or been revoked.
    pub fn events(&self, tag_glob: &str) -> Result<Events> {
        Ok(Events(self.ask("events", map! { "tag" => tag_glob })?.1))
    }

    /// Puts an event on the bus, with its `_stamp`. A user may fire only under `salt/netapi/hook`.
    pub fn fire(&self, tag: &str, data: Map) -> Result<()> {
        self.ask("fire", map! { "tag" => tag, "data" => data }).map(drop)
    }

    /// Lists or changes what reacts to which tags.
    pub(crate) fn manage_reactor(&self, request: Map) -> Result<Value> {
        Ok(self.ask("reactor", request)?.0.remove("value").unwrap_or_default())
    }

    /// Every accepted minion, in order of id.
    pub fn presence(&self) -> Result<Vec<(String, Presence)>> {
        let (mut answer, _) = self.ask("presence", Map::new())?;
        let read = |(id, name): (Value, Value)| {
            let presence = match name.as_str() {
                Some("connected") => Presence::Connected,
                Some("offline") => Presence::Offline,
                Some("arriving") => Presence::Arriving,
                Some("stock") => Presence::Stock,
                _ => Presence::Unknown,
            };
            (id.to_string(), presence)
        };
        Ok(take_map(&mut answer, "minions").into_iter().map(read).collect())
    }

    /// Has the master read the key folder again, and forget the data of minions whose key is gone.
    /// The change is in force when this returns.
    pub fn keys_changed(&self) -> Result<()> {
        self.ask("keys_changed", Map::new()).map(drop)
    }

    /// Records the start of a runner such as `jobs.list_jobs`, and fires `salt/run/JID/new`.
    /// `arguments` are the event's `fun_args`. Without a `jid`, the master gives one.
    pub fn open_runner(
        &self,
        function: &str,
        arguments: Vec<Value>,
        jid: Option<crate::jobs::Jid>,
    ) -> Result<RunnerJob> {
        let (answer, connection) =
            self.ask("runner", map! { "fun" => function, "fun_args" => arguments, "jid" => jid })?;
        Ok(RunnerJob {
            jid: answer["jid"].to_string(),
            user: answer["user"].to_string(),
            connection,
        })
    }

    fn dial(&self) -> Result<Connection> {
        let path = self.socket.display();
        match saltern_wire::local::connect(&self.socket) {
            Ok(stream) => Ok(Connection::new(stream)),
            Err(error) => Err(match error.kind() {
                ErrorKind::NotFound | ErrorKind::ConnectionRefused => {
                    MasterDown(self.socket.clone()).into()
                }
                ErrorKind::PermissionDenied => OutageKind::Barred.with(format!(
                    "permission to use the master's socket {path} is denied\n\
                     hint: run this as root or as the master's user, or see its `publisher_acl`"
                )),
                _ => OutageKind::Broken.with(format!("cannot reach the master at {path}: {error}")),
            }),
        }
    }

    fn ask(&self, command: &str, mut fields: Map) -> Result<(Map, Connection)> {
        let spare = lock(&self.spare).take().filter(|spare| !spare.is_closed());
        let mut connection = spare.map_or_else(|| self.dial(), Ok)?;
        fields.insert("cmd", command);
        fields.insert("version", local::VERSION);
        fields.insert("proof", self.proof.as_ref().map(Proof::to_map));
        fields.insert("sudo_user", std::env::var("SUDO_USER").ok());
        let answer = exchange(&mut connection, fields)?;
        if let Some(warning) = answer["warning"].as_str() {
            tracing::warn!("{warning}");
        }
        Ok((answer, connection))
    }
}

fn exchange(connection: &mut Connection, request: Map) -> Result<Map> {
    let sent = connection.send(request);
    // A master that turns a client away says why, and may close before reading the request.
    if let Err(error) = sent
        && !connection.is_closed()
    {
        let message = format!("cannot send the request to the master: {error}");
        let is_too_large = error.kind() == ErrorKind::InvalidInput;
        return Err(if is_too_large { anyhow!(message) } else { OutageKind::Broken.with(message) });
    }
    if !connection.wait(PATIENCE).map_err(broken)? {
        let message = format!("the master has not answered in {} s", PATIENCE.as_secs());
        return Err(OutageKind::Silent.with(message));
    }
    hear(connection)
}

fn broken(error: std::io::Error) -> anyhow::Error {
    OutageKind::Broken.with(format!("the connection to the master broke: {error}"))
}

fn hear(connection: &mut Connection) -> Result<Map> {
    let answer = connection.receive().map_err(broken)?;
    let answer = answer.ok_or_else(|| OutageKind::Broken.with("the master stopped"))?;
    if let Some(refusal) = Refusal::from_map(&answer) {
        return Err(refusal.into());
    }
    match answer.get("error") {
        Some(error) if answer["is_busy"].is_truthy() => {
            Err(OutageKind::Busy.with(error.to_string()))
        }
        Some(error) => bail!("{error}"),
        None => Ok(answer),
    }
}

fn take_ids(fields: &mut Map, key: &str) -> Vec<String> {
    take_list(fields, key).iter().map(Value::to_string).collect()
}

/// A published job. It yields one [`Progress`] for each of `minions`, as they settle, or ends
/// early with one error. A detached job yields nothing. Dropping it leaves the job running.
pub struct Run {
    /// `None` if no minion matched, and so nothing was sent.
    pub jid: Option<String>,
    /// The accepted minions that the target matched, in order of id.
    pub minions: Vec<String>,
    /// The ids that a list names and that have no accepted key.
    pub missing: Vec<String>,
    /// Those of `minions` that were known to be offline from the start.
    pub offline: Vec<String>,
    unsettled: usize,
    connection: Connection,
}

impl Iterator for Run {
    type Item = Result<Progress>;

    fn next(&mut self) -> Option<Self::Item> {
        self.unsettled = self.unsettled.checked_sub(1)?;
        Some(hear(&mut self.connection).and_then(Progress::from_map).map_err(|error| {
            self.unsettled = 0;
            let message = format!(
                "{error:#}\nhint: the job may still run; `salt-run jobs.lookup_jid {}` shows its \
                 returns",
                self.jid.as_deref().unwrap_or_default()
            );
            match error.downcast_ref::<Outage>() {
                Some(outage) => outage.kind.with(message),
                None => anyhow!(message),
            }
        }))
    }
}

pub struct Events(Connection);

#[derive(Clone, Debug, PartialEq)]
pub enum Heard {
    Event {
        tag: String,
        data: Map,
    },
    /// The reader fell behind, and the master dropped this many events at this point.
    Missed(u64),
}

impl Events {
    /// The next event, or `None` once `timeout` has passed. It is an error if the master stops.
    pub fn read(&mut self, timeout: Option<Duration>) -> Result<Option<Heard>> {
        if let Some(timeout) = timeout
            && !self.0.wait(timeout)?
        {
            return Ok(None);
        }
        let mut event = hear(&mut self.0)?;
        Ok(Some(match event["missed"].as_int() {
            Some(count) => Heard::Missed(count.unsigned_abs()),
            None => {
                Heard::Event { tag: event["tag"].to_string(), data: take_map(&mut event, "data") }
            }
        }))
    }
}

/// A runner's job. If it is dropped or its process ends before [`Self::close`], it is lost.
pub struct RunnerJob {
    pub jid: String,
    pub user: String,
    connection: Connection,
}

impl RunnerJob {
    /// Stores the runner's result, and fires `salt/run/JID/ret`.
    pub fn close(mut self, value: Value, success: bool) -> Result<()> {
        exchange(&mut self.connection, map! { "return" => value, "success" => success }).map(drop)
    }
}
