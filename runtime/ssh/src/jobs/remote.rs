//! The program on the host: runs each job that comes on stdin, in an engine of its own.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;

use crossbeam_channel::{Receiver, Sender};
use nix::sys::signal::Signal;
use nix::unistd::{dup2_stdin, dup2_stdout};
use saltern_core::config::Role;
use saltern_core::digest::Algorithm;
use saltern_core::{Arguments, CallError, Cancellation, Cause, Config, Upstream, lock, parting};
use saltern_engine::Surroundings;
use saltern_minion::visit::{self, Visit};
use saltern_value::{Map, Value, map};

use super::{VERSION, read_message, write_message};
use crate::program::PREFIX;

/// As `salt-unity`'s first argument, followed by the private folder, it asks for [`serve`].
pub const SERVE_FLAG: &str = "--serve-ssh";

struct Channel {
    output: Mutex<File>,
    /// Held from a request to its answer.
    input: Mutex<Receiver<Map>>,
    running: Arc<Mutex<Cancellation>>,
}

impl Channel {
    /// Takes over stdin and stdout, which no program of a job may then inherit.
    fn open() -> io::Result<Self> {
        let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        dup2_stdin(File::open("/dev/null")?)?;
        dup2_stdout(io::stderr())?;
        let (sender, receiver) = crossbeam_channel::unbounded();
        let running = Arc::<Mutex<Cancellation>>::default();
        let watched = running.clone();
        thread::Builder::new().spawn(move || listen(input, &sender, &watched))?;
        Ok(Self { output: output.into(), input: receiver.into(), running })
    }

    fn send(&self, message: &Map) -> io::Result<()> {
        lock(&self.output).write_all(write_message(message).as_bytes())
    }

    fn receive(&self) -> Option<Map> {
        lock(&self.input).recv().ok()
    }
}

fn listen(input: File, messages: &Sender<Map>, running: &Mutex<Cancellation>) {
    for line in BufReader::new(input).lines().map_while(Result::ok) {
        let message = read_message(line.trim_start_matches(PREFIX)).unwrap_or_else(
            |cause| map! { "error" => format!("a message cannot be read: {cause}") },
        );
        match message["signal"].as_int() {
            // The controller was interrupted, and this ends as `salt-call` would.
            Some(signal) if signal == Signal::SIGINT as i64 => {
                parting::clear_away(Signal::SIGTERM);
                std::process::exit(128 + signal as i32);
            }
            Some(signal) => visit::signal(&lock(running), signal as i32),
            None => drop(messages.send(message)),
        }
    }
    // A program that is under way ends in its own time: it may be upgrading sshd.
    lock(running).cancel(Cause::Shutdown);
}

struct Controller {
    channel: Arc<Channel>,
    is_saltern: bool,
}

impl Upstream for Controller {
    fn request(&self, command: &str, fields: Map) -> Result<Value, CallError> {
        let lost = || CallError::failed("the SSH connection has ended");
        let answers = lock(&self.channel.input);
        self.channel.send(&map! { "ask" => command, "fields" => fields }).map_err(|_| lost())?;
        let mut reply = answers.recv().map_err(|_| lost())?;
        reply.remove("answer").ok_or_else(|| CallError::failed(&reply["error"]))
    }

    fn is_saltern(&self) -> bool {
        self.is_saltern
    }
}

/// Returns when stdin ends. The thread must have the stack that a job needs.
pub fn serve(folder: &Path, surroundings: &dyn Fn(&Config) -> Surroundings) -> io::Result<()> {
    let channel = Arc::new(Channel::open()?);
    let ready = map! { "ready" => VERSION };
    channel.send(&ready)?;
    while let Some(message) = channel.receive() {
        if message.contains_key("hello") {
            channel.send(&ready)?;
            continue;
        }
        let end = run(&channel, folder, message, surroundings).unwrap_or_else(|error| {
            map! { "return" => format!("ERROR: {error}"), "retcode" => 1 }
        });
        channel.send(&end)?;
    }
    Ok(())
}

fn run(
    channel: &Arc<Channel>,
    folder: &Path,
    message: Map,
    surroundings: &dyn Fn(&Config) -> Surroundings,
) -> Result<Map, CallError> {
    let Value::Str(function) = &message["job"] else {
        return Err(CallError::failed(&message["error"]));
    };
    let config = config(folder, message["options"].as_map().cloned().unwrap_or_default())?;
    let is_saltern = message["is_saltern"].is_truthy();
    let upstream = Arc::new(Controller { channel: channel.clone(), is_saltern });
    let surroundings = Surroundings { upstream: Some(upstream), ..surroundings(&config) };
    let visit = Visit::new(config, surroundings)?;
    let facts = &message["facts"];
    if let Value::Map(known) = facts {
        visit.engine.assume_machine_grains(known.clone());
    }
    let arguments = Arguments {
        positional: message["positional"].as_list().unwrap_or_default().into(),
        keywords: message["keywords"].as_map().cloned().unwrap_or_default(),
    };
    let cancellation = Cancellation::possible();
    *lock(&channel.running) = cancellation.clone();
    let mut end = visit.run(&message["jid"].to_string(), function, arguments, cancellation)?;
    let now = facts.is_truthy().then(|| Value::from(visit.engine.machine_grains()));
    end.extend(now.filter(|now| now != facts).map(|now| ("facts".into(), now)));
    Ok(end)
}

/// Each id has its own cache and saved grains, apart from those of any minion on the machine.
fn config(folder: &Path, mut options: Map) -> Result<Config, CallError> {
    let name = Algorithm::Sha256.hex(options["id"].to_string().as_bytes());
    // Formulas know salt-ssh by this ending of `root_dir`.
    let root = folder.join("hosts").join(&name[..16]).join("running_data");
    fs::create_dir_all(&root)
        .map_err(|error| CallError::failed(format!("cannot make {}: {error}", root.display())))?;
    options.extend(map! { "root_dir" => root.to_string_lossy(), "__cli" => "salt-call" });
    options.extend(map! { "__over_ssh" => true, "log_level_logfile" => "quiet" });
    Ok(Config::load(Role::Minion, Some(&root), options)?)
}
