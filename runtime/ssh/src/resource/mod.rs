//! The `ssh` type of resource.

mod idle;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use saltern_core::{Arguments, CallError, Cancellation, Config, Upstream, clock, lock};
use saltern_engine::Refresh;
use saltern_engine::resource::{Declared, NativeType, Resource, ResourceType, Returned, Task};
use saltern_value::{Map, Value, map};

use self::idle::Idle;
use crate::jobs::{Agent, Machine};
use crate::transport::{Patience, Shell};
use crate::{Client, Error, Failure, Output};

pub const RESOURCE_TYPE: NativeType =
    NativeType { name: "ssh", load: |config, _| Ok(Arc::new(Type(Arc::new(Shared::new(config))))) };

const PERSIST_SECONDS: u64 = 900;
const MOST_IDLE: usize = 64;
/// What `timeout` exits with.
const TIMED_OUT: i32 = 124;

struct Type(Arc<Shared>);

struct Shared {
    config: Config,
    client: Arc<Client>,
    shells: Arc<Idle<Shell>>,
    agents: Arc<Idle<Agent>>,
    opened: AtomicU64,
}

impl Shared {
    fn new(config: &Config) -> Self {
        let client = Client::persisting(config, PERSIST_SECONDS);
        let room = MOST_IDLE.min(client.room() / 8);
        let (shells, agents) = (Idle::new(room), Idle::new(room));
        Self { config: config.clone(), client, shells, agents, opened: AtomicU64::new(0) }
    }
}

impl ResourceType for Type {
    fn discover(&self, entry: &Value) -> Result<Vec<Declared>, CallError> {
        let declare = |(id, settings): (&Value, &Value)| Declared {
            id: id.to_string(),
            settings: settings.clone(),
        };
        match &entry["hosts"] {
            Value::Map(hosts) => Ok(hosts.iter().map(declare).collect()),
            Value::Null if entry.is_null() || entry.as_map().is_some() => Ok(Vec::new()),
            _ => Err(CallError::failed("`resources:ssh:hosts` must map each id to its settings")),
        }
    }

    fn open(
        &self,
        Declared { id, settings }: &Declared,
        upstream: Arc<dyn Upstream>,
    ) -> Result<Arc<dyn Resource>, CallError> {
        let shared = self.0.clone();
        let entry = settings.as_map().cloned().unwrap_or_default();
        let machine = Machine::new(&shared.client, &shared.config, id, &entry)
            .map_err(|error| CallError::failed(format!("resources:ssh:hosts:{id}: {error}")))?;
        let number = shared.opened.fetch_add(1, Ordering::Relaxed);
        Ok(Arc::new(Reached { shared, number, machine, upstream, facts: Mutex::default() }))
    }
}

struct Reached {
    shared: Arc<Shared>,
    number: u64,
    machine: Machine,
    upstream: Arc<dyn Upstream>,
    facts: Mutex<Facts>,
}

/// The grains that were gathered on the host.
#[derive(Clone, Default)]
struct Facts {
    known: Option<Arc<Map>>,
    /// A job that began before a refresh must not bring the old ones back.
    refreshes: u64,
}

impl Reached {
    /// Does `work` in the session that waits in `idle` if it `answers`, or else in a new one.
    fn in_session<S: Send + 'static, T>(
        &self,
        idle: &Idle<S>,
        cancellation: &Cancellation,
        answers: fn(&mut S, &Patience) -> Result<bool, Error>,
        open: impl FnOnce() -> Result<S, Error>,
        work: impl FnOnce(&mut S) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let host = &self.machine.host;
        let patience = Patience::total(Some(host.settings().timeout), cancellation);
        let mut kept = idle.take(self.number);
        if let Some(session) = &mut kept
            && !answers(session, &patience).map_err(|error| self.silence(error))?
        {
            kept = None;
        }
        let mut session = kept.map_or_else(open, Ok)?;
        work(&mut session).inspect(|_| idle.keep(self.number, session))
    }

    /// The other kept session is on the same connection, and would wait out its own timeout.
    fn silence(&self, error: Error) -> Error {
        self.end_idle_sessions();
        self.machine.host.silence(error)
    }

    fn end_idle_sessions(&self) {
        self.shared.shells.take(self.number);
        self.shared.agents.take(self.number);
    }

    fn in_shell(
        &self,
        cancellation: &Cancellation,
        work: impl FnOnce(&mut Shell) -> Result<Output, Error>,
    ) -> Result<Output, Error> {
        let open = || Shell::open(&self.machine.host, cancellation);
        self.in_session(&self.shared.shells, cancellation, Shell::answers, open, work)
    }

    fn ping_until(&self, cancellation: &Cancellation) -> Result<(), Error> {
        let host = &self.machine.host;
        let output = self.in_shell(cancellation, |shell| {
            let patience = Patience::total(Some(host.settings().timeout), cancellation);
            shell.ping(&patience).map_err(|error| self.silence(error))
        });
        output?.or_fail("the host cannot run `true`").map(drop)
    }

    fn cmd_run(&self, task: &Task) -> Result<Output, CallError> {
        let (command, timeout) = read_arguments(task.function, &task.arguments)?;
        match self
            .in_shell(task.cancellation, |shell| shell.run(&command, timeout, task.cancellation))
        {
            Err(Error { kind: Failure::TimedOut, message }) => {
                Ok(Output { stdout: String::new(), stderr: message, retcode: TIMED_OUT })
            }
            output => Ok(output?),
        }
    }

    fn job(&self, task: &Task) -> Result<Returned, Error> {
        let before = lock(&self.facts).clone();
        let mut known = before.known;
        let open = || Agent::start(&self.machine, task.cancellation);
        let run =
            |agent: &mut Agent| agent.run(&self.machine, task, &*self.upstream, Some(&mut known));
        let agents = &self.shared.agents;
        let returned = self.in_session(agents, task.cancellation, Agent::answers, open, run)?;
        let mut facts = lock(&self.facts);
        if facts.refreshes == before.refreshes {
            facts.known = known;
        }
        Ok(returned)
    }

    /// What a host that cannot run our program still has of the `cmd` module.
    fn plain_cmd(&self, task: &Task) -> Option<Result<Returned, CallError>> {
        let part: fn(Output) -> Value = match task.function {
            "cmd.run" => |output| (output.stdout + &output.stderr).trim_end().into(),
            "cmd.run_all" => |output| fields(output).into(),
            "cmd.retcode" => |output| output.retcode.into(),
            _ => return None,
        };
        // The module's second argument is not `timeout`.
        (task.arguments.positional.len() <= 1).then_some(())?;
        read_arguments(task.function, &task.arguments).ok()?;
        Some(self.cmd_run(task).map(|output| returned(output.retcode, part(output))))
    }
}

fn returned(retcode: i32, value: impl Into<Value>) -> Returned {
    Returned { value: value.into(), retcode, outputter: None }
}

fn fields(Output { stdout, stderr, retcode }: Output) -> Map {
    map! { "stdout" => stdout, "stderr" => stderr, "retcode" => retcode }
}

fn read_arguments(
    function: &str,
    arguments: &Arguments,
) -> Result<(String, Option<Duration>), CallError> {
    let usage = || CallError::invalid(format!("{function} takes `cmd`, and `timeout` in seconds"));
    let mut named = arguments.keywords.clone();
    named.retain(|name, _| !name.to_string().starts_with("__pub_"));
    let mut positional = arguments.positional.iter().cloned();
    let [command, timeout] =
        ["cmd", "timeout"].map(|name| positional.next().or_else(|| named.remove(name)));
    if positional.next().is_some() || !named.is_empty() {
        return Err(usage());
    }
    let command = match command.ok_or_else(usage)? {
        // The command line reads `true` and `false` as YAML.
        Value::Bool(truth) => truth.to_string(),
        Value::Str(command) => command,
        _ => return Err(usage()),
    };
    let timeout = timeout.filter(Value::is_truthy);
    Ok((command, timeout.map(|given| clock::seconds(&given).ok_or_else(usage)).transpose()?))
}

impl Resource for Reached {
    fn run(&self, task: Task<'_>) -> Result<Returned, CallError> {
        let has_arguments = task.arguments != Arguments::default();
        match task.function {
            "test.ping" | "ssh.ping" if !has_arguments => {
                self.ping_until(task.cancellation)?;
                Ok(returned(0, true))
            }
            "ssh_cmd.run" | "ssh.cmd_run" | "cmd_run" => {
                self.cmd_run(&task).map(|output| returned(output.retcode, fields(output)))
            }
            _ => self.job(&task).or_else(|error| {
                let plain = (error.kind == Failure::Program).then(|| self.plain_cmd(&task));
                plain.flatten().unwrap_or_else(|| Err(error.into()))
            }),
        }
    }

    fn grains(&self) -> Result<Map, CallError> {
        let (arguments, cancellation) = (Arguments::default(), &Cancellation::default());
        match self.job(&Task { jid: "req", function: "grains.items", arguments, cancellation })? {
            Returned { value: Value::Map(grains), .. } => Ok(grains),
            Returned { value, .. } => Err(CallError::failed(value)),
        }
    }

    /// The pillar is fetched for each job that reads it.
    fn refresh(&self, refresh: Refresh) {
        if refresh.machine {
            let mut facts = lock(&self.facts);
            *facts = Facts { known: None, refreshes: facts.refreshes + 1 };
        }
    }

    fn ping(&self) -> Result<(), CallError> {
        Ok(self.ping_until(&Cancellation::default())?)
    }

    fn shutdown(&self) {
        self.end_idle_sessions();
        self.machine.host.close();
    }
}
