//! `salt-unity`: every command of Saltern in one program, and the one place that wires the parts
//! together. It parses command lines and prints results; the work itself is done elsewhere.

mod background;
mod command_line;
mod commands;
mod compat;
mod credentials;
mod logging;
mod manuals;
mod output;
mod password;
mod saltfile;
mod user;
mod version;
mod wiring;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{env, panic, thread};

use saltern_core::memory::Counted;
use saltern_core::{Scope, programs};
use saltern_sandbox::compiler;
use signal_hook::iterator::Signals;

use crate::commands::signals;

#[global_allocator]
static ALLOCATOR: Counted<mimalloc::MiMalloc> = Counted(mimalloc::MiMalloc);

struct Command {
    name: &'static str,
    main: fn(Vec<OsString>) -> ExitCode,
}

impl Command {
    /// What selects it after `salt-unity`. That is never `salt`, which may be a minion's id.
    fn suffix(&self) -> &'static str {
        if self.name == SALT.name { "main" } else { self.name.trim_start_matches("salt-") }
    }
}

const SALT: Command = Command { name: "salt", main: commands::salt::main };
const SERVE_SSH: Command =
    Command { name: saltern_ssh::SERVE_FLAG, main: commands::ssh::serve::main };
const COMMANDS: &[Command] = &[
    SALT,
    Command { name: "salt-api", main: commands::api::main },
    Command { name: "salt-call", main: commands::call::main },
    Command { name: "salt-cloud", main: commands::cloud::main },
    Command { name: "salt-extend", main: commands::extend::main },
    Command { name: "salt-cp", main: commands::cp::main },
    Command { name: "salt-key", main: commands::key::main },
    Command { name: "salt-master", main: commands::master::main },
    Command { name: "salt-masterless", main: commands::masterless::main },
    Command { name: "salt-minion", main: commands::minion::main },
    Command { name: "salt-proxy", main: commands::proxy::main },
    Command { name: "salt-run", main: commands::run::main },
    Command { name: "salt-ssh", main: commands::ssh::main },
    Command { name: "salt-syndic", main: commands::syndic::main },
    Command { name: "spm", main: commands::spm::main },
];

fn main() -> ExitCode {
    let mut arguments: Vec<_> = env::args_os().collect();
    if arguments.first().is_some_and(|name| name == compiler::PROGRAM_NAME) {
        return compiler::main();
    }
    if arguments.first().is_some_and(|name| name == saltern_master::pam::PROGRAM_NAME) {
        return saltern_master::pam::main();
    }
    if arguments.get(1).is_some_and(|flag| flag == programs::ORPHANS_FLAG) {
        programs::stop_orphans(arguments[2..].iter().filter_map(|pid| pid.to_str()?.parse().ok()));
        return ExitCode::SUCCESS;
    }
    if let Some(exit) = saltern_ssh::askpass::answer_if_asked() {
        return exit;
    }
    let Some(command) = take_command(&mut arguments) else { return list_commands() };
    // A host's roster may give its jobs any `cmd_umask`.
    if command.name != SERVE_SSH.name {
        user::tighten_umask();
    }
    exit_quietly_on_closed_output();
    run(command, arguments).unwrap_or_else(|error| {
        eprintln!("{}: cannot start: {error}", command.name);
        ExitCode::FAILURE
    })
}

/// The command gets a thread with a large stack, and this one waits for signals meanwhile.
fn run(command: &'static Command, arguments: Vec<OsString>) -> io::Result<ExitCode> {
    let mut endings = Signals::new(signals::endings())?;
    let watch = endings.handle();
    let work = thread::Builder::new().name(command.name.into()).stack_size(Scope::STACK_BYTES);
    let work = work.spawn(move || {
        let exit = panic::catch_unwind(|| (command.main)(arguments));
        watch.close();
        exit
    })?;
    signals::watch(&mut endings);
    Ok(work.join().flatten().unwrap_or(ExitCode::FAILURE))
}

/// Finds the command by the program's name or the first argument, and leaves its name in front.
/// Any other first argument is `salt`'s.
fn take_command(arguments: &mut Vec<OsString>) -> Option<&'static Command> {
    let program = Path::new(arguments.first()?).file_name()?;
    if let Some(command) = COMMANDS.iter().find(|command| program == command.name) {
        arguments[0] = command.name.into();
        return Some(command);
    }
    let word = arguments.get(1)?;
    let named = COMMANDS.iter().chain([&SERVE_SSH]).find(|command| word == command.suffix());
    let command = named.unwrap_or(&SALT);
    arguments.splice(..=usize::from(named.is_some()), [command.name.into()]);
    Some(command)
}

fn list_commands() -> ExitCode {
    let mut suffixes: Vec<_> = COMMANDS.iter().map(Command::suffix).collect();
    suffixes.sort_unstable();
    output::say("Must pass in a salt command, available commands are:");
    output::say(&suffixes.join("\n"));
    ExitCode::FAILURE
}

/// `println!` panics on a full disk, and after `| head`. That still unwinds, so that
/// temporary files and locks are released, but it is not reported as a crash. SIGPIPE stays
/// ignored: it would also kill a state run whose child closed its input.
fn exit_quietly_on_closed_output() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let message = panic.payload_as_str().unwrap_or_default();
        match message.strip_prefix("failed printing to").and_then(|rest| rest.split_once(": ")) {
            Some((_, cause)) if cause.contains("Broken pipe") => {}
            Some((_, cause)) => {
                _ = writeln!(io::stderr(), "error: cannot write the output: {cause}")
            }
            None => report(panic),
        }
    }));
}
