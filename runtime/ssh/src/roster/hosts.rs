//! One command's work on many hosts at once.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use anyhow::{Context, Result};
use saltern_core::{Arguments, Cancellation, Scope};
use saltern_engine::Engine;
use saltern_engine::resource::{Returned, Task};
use saltern_master::files::FileServer;
use saltern_value::{Map, Value};

use super::master::Serving;
use super::{Entry, Roster, key};
use crate::jobs::Machine;
use crate::{Client, Error, Output, Run, quote};

const DEFAULT_AT_ONCE: usize = 25;

pub enum Work {
    Raw { command: String, sudo: bool },
    Job { jid: String, function: String, arguments: Arguments },
}

pub enum Outcome {
    Raw(Output),
    Job(Returned),
}

pub struct Fleet {
    pub roster: Roster,
    /// Ends the work that is under way on any host, and keeps more from starting.
    pub cancellation: Cancellation,
    pub(super) engine: Arc<Engine>,
    pub(super) files: FileServer,
    /// What each host's `mine_functions` gave, by its id.
    pub(super) mine: Mutex<Map>,
    pub(super) mine_turn: Mutex<()>,
    client: Arc<Client>,
    at_once: usize,
}

impl Fleet {
    /// `engine` has the master's config.
    pub fn new(engine: Arc<Engine>) -> Result<Self> {
        let client = Client::new(engine.config());
        let at_once = match engine.config().get("ssh_max_procs") {
            unset if unset.is_null() => DEFAULT_AT_ONCE,
            given => (given.to_string().parse().ok().filter(|count| *count > 0))
                .context("`ssh_max_procs` must be a whole number above 0")?,
        };
        Ok(Self {
            roster: Roster::load(&engine)?,
            cancellation: Cancellation::possible(),
            files: FileServer::new(engine.clone()),
            mine: Mutex::default(),
            mine_turn: Mutex::default(),
            // Each job may wait for another that fills the mine.
            at_once: at_once.min(client.room() / 2),
            client,
            engine,
        })
    }

    /// Makes the usual key pair if it is missing. A failure counts only if a host would use it.
    pub fn make_key(&self, entries: &[Entry]) -> Result<()> {
        let config = self.engine.config();
        let usual = match config.text("ssh_priv") {
            Some(named) if config.flag("ssh_key_deploy") && named != "agent-forwarding" => {
                named.into()
            }
            Some(_) => return Ok(()),
            None => key::usual(config),
        };
        let made = key::make_if_missing(&std::path::absolute(&usual)?);
        if entries.iter().any(|(_, fields)| fields["priv"] == *usual) { made } else { Ok(()) }
    }

    pub(super) fn machine(&self, id: &str, entry: &Map) -> Result<Machine, Error> {
        Machine::new(&self.client, self.engine.config(), id, entry)
            .map_err(|error| self.roster.locate(id, error))
    }

    /// Works on `--max-procs` hosts at a time. `report` runs on this thread, as each one ends.
    pub fn for_each<T: Send>(
        &self,
        entries: &[Entry],
        work: impl Fn(&Entry) -> Result<T, Error> + Sync,
        mut report: impl FnMut(&str, Result<T, Error>),
    ) {
        let (queue, waiting) = crossbeam_channel::unbounded();
        entries.iter().for_each(|entry| _ = queue.send(entry));
        let (sender, results) = crossbeam_channel::unbounded();
        thread::scope(|threads| {
            for _ in 0..self.at_once.min(entries.len()) {
                let (sender, waiting, work) = (sender.clone(), &waiting, &work);
                // A host's pillar is rendered here.
                let thread = thread::Builder::new().stack_size(Scope::STACK_BYTES);
                _ = thread.spawn_scoped(threads, move || {
                    waiting.try_iter().for_each(|entry| _ = sender.send((&entry.0, work(entry))));
                });
            }
            drop(sender);
            results.iter().for_each(|(id, result)| report(id, result));
        });
        waiting
            .try_iter()
            .for_each(|(id, _)| report(id, Err(Error::local("cannot start a thread"))));
    }

    pub fn run(&self, (id, entry): &Entry, work: &Work, deploy: bool) -> Result<Outcome, Error> {
        self.cancellation
            .check()
            .map_err(|_| Error::local("Not run: the command was interrupted"))?;
        let machine = self.machine(id, entry)?;
        let host = &machine.host;
        if deploy {
            key::deploy(host)?;
        }
        self.prepare(&machine, entry)?;
        match work {
            Work::Raw { command, sudo } => {
                let sudo = *sudo && host.settings().sudo;
                host.run(Run { sudo, ..self.command(&crate::typed(command)) }).map(Outcome::Raw)
            }
            Work::Job { jid, function, arguments } => {
                let (arguments, cancellation) = (arguments.clone(), &self.cancellation);
                let task = Task { jid, function, arguments, cancellation };
                machine
                    .run(&task, &Serving { fleet: self, id, is_for_mine: false })
                    .map(Outcome::Job)
            }
        }
    }

    fn command<'a>(&self, script: &'a str) -> Run<'a> {
        Run { cancellation: self.cancellation.clone(), ..Run::new(script) }
    }

    /// Runs `ssh_pre_hook`, and `ssh_pre_flight` if the host has not had a job yet.
    fn prepare(&self, Machine { host, .. }: &Machine, entry: &Map) -> Result<(), Error> {
        if let Some(hook) = entry["ssh_pre_hook"].as_str() {
            host.run(self.command(&crate::typed(hook)))?.or_fail("`ssh_pre_hook` failed")?;
        }
        let Some(path) = entry["ssh_pre_flight"].as_str().map(Path::new) else { return Ok(()) };
        let is_forced = self.engine.config().flag("ssh_run_pre_flight");
        if !is_forced && host.has_folder(host.settings().sudo)? {
            return Ok(());
        }
        let content = fs::read(path)
            .map_err(|error| Error::local(format!("cannot read {}: {error}", path.display())))?;
        let words = match &entry["ssh_pre_flight_args"] {
            Value::List(items) => Some(items.iter().map(|it| it.to_string()).collect()),
            none if none.is_null() => Some(Vec::new()),
            text => shlex::split(&text.to_string()),
        };
        let words = words.ok_or(Error::local("`ssh_pre_flight_args` has an unclosed quote"))?;
        let script = format!(
            "file=$(mktemp) || exit; trap 'rm -f \"$file\"' EXIT; cat >\"$file\" && /bin/sh \"$file\" {}",
            Vec::from_iter(words.iter().map(|word| quote(word))).join(" ")
        );
        let output = host.run(Run { stdin: Some(&mut &*content), ..self.command(&script) })?;
        output.or_fail("`ssh_pre_flight` failed").map(drop)
    }

    /// Removes from a host all that jobs have left there, unless it has `disable_wipe`.
    pub fn wipe(&self, (id, entry): &Entry) -> Result<(), Error> {
        let host = self.machine(id, entry)?.host;
        if entry["disable_wipe"].is_truthy() { Ok(()) } else { host.wipe(host.settings().sudo) }
    }
}
