//! Runs commands and scripts.
//!
//! A shell reads the command when it comes from a command line, a job or a state. From a template or
//! another module it is only split into words, unless `python_shell` says otherwise.

mod environment;
mod options;
mod run;
mod script;
mod stateful;
mod states;
mod words;

use salt::prelude::*;
use salt::{fs, job};

use options::{Options, Place};
use run::Run;

salt::execution_module!(
    run,
    shell,
    run_all,
    run_stdout,
    run_stderr,
    retcode,
    run_bg,
    script,
    script_retcode,
    exec_code,
    exec_code_all,
    which,
    which_bin,
    has_exec,
    shells,
);
salt::state_module!(
    states::run,
    states::script,
    states::wait,
    states::wait as "watch",
    states::wait_script,
    states::mod_watch,
);

#[derive(Arguments)]
struct Request {
    /// The command, or a list of a program and its arguments.
    cmd: Value,
    place: Place,
    options: Options,
}

impl Request {
    fn run(self, merges_errors: bool) -> Result<run::Finished> {
        let Self { cmd, place, mut options } = self;
        options.redirect_stderr.get_or_insert(merges_errors);
        if options.python_shell.is_none() {
            let is_safe = || job::config::<Option<bool>>("cmd_safe").map(|set| set != Some(false));
            options.python_shell = Some(options.__pub_jid.is_some() || !is_safe()?);
        }
        Run::new(place, options)?.command(cmd)
    }
}

/// Runs a command, and gives its output with its errors.
#[salt::function]
fn run(request: Request) -> Result<Reply> {
    Ok(request.run(true)?.reply(|finished| finished.stdout.into()))
}

/// As `cmd.run`, but a shell reads the command wherever it is called from.
#[salt::function]
fn shell(mut request: Request) -> Result<Reply> {
    request.options.python_shell.get_or_insert(true);
    run(request)
}

/// Runs a command, and gives its `pid`, `retcode`, `stdout` and `stderr`.
#[salt::function]
fn run_all(request: Request) -> Result<Reply> {
    Ok(request.run(false)?.reply(|finished| finished.into_map().into()))
}

/// Runs a command, and gives its standard output.
#[salt::function]
fn run_stdout(request: Request) -> Result<Reply> {
    Ok(request.run(false)?.reply(|finished| finished.stdout.into()))
}

/// Runs a command, and gives its standard error.
#[salt::function]
fn run_stderr(request: Request) -> Result<Reply> {
    Ok(request.run(false)?.reply(|finished| finished.stderr.into()))
}

/// Runs a command, and gives its exit status.
#[salt::function]
fn retcode(request: Request) -> Result<Reply> {
    Ok(request.run(true)?.reply(|finished| finished.retcode.into()))
}

/// Starts a command that outlives the job, and gives its `pid`.
#[salt::function]
fn run_bg(
    /// The command, or a list of a program and its arguments.
    cmd: Value,
    /// The working directory; by default the user's home.
    cwd: Option<String>,
    mut options: Options,
) -> Result<Map> {
    options.bg = true;
    let request = Request { cmd, place: Place { cwd, stdin: None }, options };
    Ok(map! { "pid" => request.run(false)?.pid })
}

#[derive(Arguments)]
struct ScriptRequest {
    /// A `salt://` or HTTP URL, or a path.
    source: String,
    /// The script's arguments: a list, or text to split into words.
    args: Option<Value>,
    place: Place,
    options: Options,
}

impl ScriptRequest {
    fn run(self) -> Result<run::Finished> {
        Run::new(self.place, self.options)?.script(&self.source, self.args)
    }
}

/// Fetches a script and runs it, and gives its `pid`, `retcode`, `stdout` and `stderr`.
#[salt::function]
fn script(request: ScriptRequest) -> Result<Reply> {
    Ok(request.run()?.reply(|finished| finished.into_map().into()))
}

/// Fetches a script, renders it with Jinja and runs it, and gives its exit status.
#[salt::function]
fn script_retcode(mut request: ScriptRequest) -> Result<Reply> {
    request.options.template.get_or_insert("jinja".into());
    Ok(request.run()?.reply(|finished| finished.retcode.into()))
}

#[derive(Arguments)]
struct CodeRequest {
    /// The interpreter, such as `python3`.
    lang: String,
    /// The program's text.
    code: String,
    /// The working directory; by default the user's home.
    cwd: Option<String>,
    /// The program's arguments.
    args: Vec<String>,
    /// Text for standard input.
    stdin: Option<Value>,
    options: Options,
}

impl CodeRequest {
    fn run(self) -> Result<run::Finished> {
        let place = Place { cwd: self.cwd, stdin: self.stdin };
        Run::new(place, self.options)?.code(self.lang, &self.code, self.args)
    }
}

/// Runs code with an interpreter, and gives its standard output.
#[salt::function]
fn exec_code(request: CodeRequest) -> Result<Reply> {
    Ok(request.run()?.reply(|finished| finished.stdout.into()))
}

/// Runs code with an interpreter, and gives its `pid`, `retcode`, `stdout` and `stderr`.
#[salt::function]
fn exec_code_all(request: CodeRequest) -> Result<Reply> {
    Ok(request.run()?.reply(|finished| finished.into_map().into()))
}

/// Where a program is, on `PATH` or in the usual folders.
#[salt::function]
fn which(
    /// The program's name or path.
    cmd: Option<String>,
) -> Option<String> {
    const USUAL_FOLDERS: &str = "/sbin:/bin:/usr/sbin:/usr/bin:/usr/local/sbin:/usr/local/bin";
    let program = cmd?;
    let path = environment::inherited("PATH").unwrap_or_default();
    let folders = path.split(':').chain(USUAL_FOLDERS.split(':'));
    let mut candidates = folders.map(|folder| fs::join(folder, &program));
    candidates.find(|candidate| run::is_executable(candidate))
}

/// Where the first of some programs to be found is.
#[salt::function]
fn which_bin(
    /// The programs' names.
    cmds: Vec<String>,
) -> Option<String> {
    cmds.into_iter().find_map(|program| which(Some(program)))
}

/// Whether a program can be found.
#[salt::function]
fn has_exec(
    /// The program's name or path.
    cmd: Option<String>,
) -> bool {
    which(cmd).is_some()
}

/// The login shells in `/etc/shells`.
#[salt::function]
fn shells() -> Result<Value> {
    let text = fs::read_text_if_exists("/etc/shells")?.unwrap_or_default();
    Ok(text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect())
}
