//! The states: run a command or a script, always or when something watched has changed.

use salt::prelude::*;
use salt::{Verdict, job};

use crate::options::{Options, Place};
use crate::run::{Finished, Run, is_directory};
use crate::stateful::{self, Stateful};

#[derive(Arguments)]
pub struct State {
    /// The command. For a script, its source or a label, then any arguments.
    name: String,
    /// Takes the changes and comment from the output: JSON, or a last line such as
    /// `changed=yes comment='Done'`. With `test_name`, a dry run runs that command.
    stateful: Stateful,
    /// Counts a timeout as success.
    ignore_timeout: bool,
    place: Place,
    options: Options,
}

#[derive(Arguments)]
pub struct Script {
    /// A `salt://` or HTTP URL, or a path; by default `name`.
    source: Option<String>,
    /// The script's arguments: a list, or text to split into words.
    args: Option<Value>,
    /// Variables for the template, which `context` overrides.
    defaults: Map,
}

impl State {
    fn apply(
        self,
        pending: Outcome,
        execute: impl FnOnce(Run, &str) -> Result<(Finished, String)>,
    ) -> Result<Outcome> {
        let Self { name, stateful, ignore_timeout, place, mut options } = self;
        // A dry run must not promise what the real run refuses.
        options.kwargs.refuse(&crate::run::UNSUPPORTED)?;
        let finish =
            |outcome| if stateful.is_on { stateful::reinterpret(outcome) } else { outcome };
        let is_dry_run = job::is_dry_run();
        let name = match &stateful.test_name {
            _ if !is_dry_run => &name,
            Some(test_name) => test_name,
            None => return Ok(finish(pending)),
        };
        if options.kwargs.0["user"].is_truthy() && options.runas.is_none() {
            salt::log!(
                Warning,
                "A cmd state ignores `user`, and runs as the minion's user; use `runas`"
            );
        }
        options.python_shell.get_or_insert(true);
        options.__pub_jid = None;
        let run = Run { is_test_name: is_dry_run, ..Run::new(place, options)? };
        if let Some(cwd) = run.place.cwd.as_ref().filter(|cwd| !is_directory(cwd)) {
            bail!("Desired working directory \"{cwd}\" is not available");
        }
        let (mut finished, comment) = execute(run, name)?;
        if finished.timed_out && ignore_timeout {
            finished.retcode = Some(0);
        }
        let verdict =
            if finished.retcode.unwrap_or(0) == 0 { Verdict::Succeeded } else { Verdict::Failed };
        let is_script_missing = finished.is_script_missing;
        let outcome = Outcome::new(verdict, comment).with_changes(finished.into_map());
        let mut outcome = if is_script_missing { outcome } else { finish(outcome) };
        if is_dry_run && outcome.verdict == Verdict::Succeeded && !outcome.changes.is_empty() {
            outcome.verdict = Verdict::Pending;
        }
        Ok(outcome)
    }
}

/// Runs a command with a shell, every time. `onlyif`, `unless`, `creates` or `onchanges` limit that.
#[salt::function]
pub fn run(state: State) -> Result<Outcome> {
    let comment = format!("Command \"{}\" would have been executed", state.name);
    let pending =
        Outcome::new(Verdict::Pending, comment).with_changes(map! { "cmd" => &state.name });
    state.apply(pending, |run, name| {
        Ok((run.command(name.into())?, format!("Command \"{name}\" run")))
    })
}

/// Fetches a script and runs it, every time. `onlyif`, `unless`, `creates` or `onchanges` limit that.
#[salt::function]
pub fn script(
    script: Script,
    /// The state's environment.
    __env__: Option<String>,
    mut state: State,
) -> Result<Outcome> {
    let Script { source, args, mut defaults } = script;
    defaults.extend(state.options.context);
    state.options.context = defaults;
    let pending = Outcome::new(
        Verdict::Pending,
        format!("Command '{}' would have been executed", state.name),
    );
    state.apply(pending, |run, name| {
        let (first_word, rest) = name.split_once(' ').unwrap_or((name, ""));
        let source = source.as_deref().unwrap_or(first_word);
        let finished = run.script(source, args.filter(Value::is_truthy).or(Some(rest.into())))?;
        let saltenv = __env__.as_deref().unwrap_or("base");
        let comment = match finished.is_script_missing {
            true => format!("Unable to cache script {source} from saltenv '{saltenv}'"),
            false => format!("Command '{name}' run"),
        };
        Ok((finished, comment))
    })
}

/// As `cmd.run`, but only when something that it watches has changed.
#[salt::function]
pub fn wait(_state: State) -> Outcome {
    Outcome::unchanged("")
}

/// As `cmd.script`, but only when something that it watches has changed.
#[salt::function]
pub fn wait_script(_script: Script, _state: State) -> Outcome {
    Outcome::unchanged("")
}

/// Runs the command or script of a state whose watched states changed.
#[salt::function]
pub fn mod_watch(
    /// The state's function.
    sfun: String,
    file: Script,
    /// The state's environment.
    __env__: Option<String>,
    state: State,
) -> Result<Outcome> {
    if sfun.ends_with("script") { script(file, __env__, state) } else { run(state) }
}
