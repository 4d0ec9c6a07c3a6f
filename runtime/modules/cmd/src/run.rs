//! Runs one command, and judges how it ended.

use salt::accounts::{self, User};
use salt::fs::{self, FileKind};
use salt::log::{self, Level};
use salt::prelude::*;
use salt::process::{Command, Environment, Output};
use salt::{glob, job, sources};

use crate::options::{Options, Place};
use crate::{environment, words};

/// The log keeps no more of a message.
const MAX_LOGGED_BYTES: usize = 64 << 10;

pub struct Run {
    pub place: Place,
    pub options: Options,
    pub user: Option<User>,
    pub shell: String,
    /// It is a state's `test_name`, the one command that a dry run lets through.
    pub is_test_name: bool,
}

#[derive(Default)]
pub struct Finished {
    pub pid: u32,
    /// A command in the background has none.
    pub retcode: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub timed_out: bool,
    pub is_script_missing: bool,
    pub job_retcode: i32,
}

impl Finished {
    pub fn reply(self, value: impl FnOnce(Self) -> Value) -> Reply {
        Reply { retcode: self.job_retcode, value: value(self) }
    }

    pub fn into_map(self) -> Map {
        let Self { pid, retcode, stdout, stderr, .. } = self;
        let mut all =
            map! { "pid" => pid, "retcode" => retcode, "stdout" => stdout, "stderr" => stderr };
        if self.is_script_missing {
            all.insert("cache_error", true);
        }
        all
    }
}

pub const UNSUPPORTED: [&str; 3] = ["root", "use_vt", "log_callback"];

pub fn is_executable(path: &str) -> bool {
    matches!(fs::metadata(path), Ok(Some(found)) if found.kind == FileKind::File && found.mode & 0o111 != 0)
}

pub fn is_directory(path: &str) -> bool {
    fs::is_directory(path).unwrap_or(false)
}

impl Run {
    pub fn new(mut place: Place, mut options: Options) -> Result<Self> {
        options.kwargs.refuse(&UNSUPPORTED)?;
        let optional = [
            &mut place.cwd,
            &mut options.runas,
            &mut options.group,
            &mut options.shell,
            &mut options.template,
        ];
        for text in optional {
            text.take_if(|text| text.is_empty() || text == "False");
        }
        if options.template.is_some() {
            options.kwargs.refuse(&["pillar", "pillarenv", "pillar_override"])?;
        }
        let shell = options.shell.take().or_else(|| environment::inherited("SHELL"));
        let shell = shell.unwrap_or("/bin/sh".into());
        let find = |name: &str| {
            accounts::user(name)?.context(format_args!("User '{name}' is not available"))
        };
        let user = options.runas.as_deref().map(find).transpose()?;
        Ok(Self { place, options, user, shell, is_test_name: false })
    }

    pub fn command(mut self, mut command: Value) -> Result<Finished> {
        if let Some(renderer) = &self.options.template {
            let render = |text: &str| {
                sources::render_text::<String>("the command", text, renderer, &Map::new())
            };
            let parts = command.one_or_many().iter().map(|part| render(&part.to_string()));
            let mut parts = parts.collect::<Result<Vec<_>>>()?;
            command = if command.as_list().is_some() { parts.into() } else { parts.pop().into() };
            self.place.cwd = self.place.cwd.as_deref().map(render).transpose()?;
        }
        let uses_shell = self.options.python_shell == Some(true);
        let parts = Vec::from_iter(command.one_or_many().iter().map(Value::to_string));
        self.check_permitted(&parts.join(" "))?;
        let argv = match parts.as_slice() {
            [line] if uses_shell => vec![self.available_shell()?, "-c".into(), line.clone()],
            [line] if command.as_list().is_none() => words::split(line)?,
            _ => parts,
        };
        self.execute(&argv, &command)
    }

    pub fn available_shell(&self) -> Result<String> {
        ensure!(is_executable(&self.shell), "The shell {} is not available", self.shell);
        Ok(self.shell.clone())
    }

    /// The operator's lists bind what a job asks for directly, and not states or templates.
    pub fn check_permitted(&self, line: &str) -> Result<()> {
        if self.options.__pub_jid.is_none() {
            return Ok(());
        }
        let is_listed = |key: &str| -> Result<Option<bool>> {
            let list = job::call("config.get", [key])?;
            let mut patterns = list.one_or_many().iter();
            Ok(list
                .is_truthy()
                .then(|| patterns.any(|pattern| glob::matches(&pattern.to_string(), line))))
        };
        let is_barred = is_listed("cmd_blacklist_glob")? == Some(true)
            || is_listed("cmd_whitelist_glob")? == Some(false);
        ensure!(!is_barred, "The shell command \"{line}\" is not permitted");
        Ok(())
    }

    pub fn process(&self, argv: impl IntoIterator<Item = impl AsRef<str>>) -> Command {
        Command::new(["env", "SALT_TEST_NAME=1"].iter().filter(|_| self.is_test_name)).args(argv)
    }

    pub fn timeout(&self) -> Option<f64> {
        self.options.timeout.filter(|seconds| *seconds != 0.0)
    }

    pub fn directory(&self) -> Result<String> {
        if let Some(cwd) = &self.place.cwd {
            ensure!(
                is_directory(cwd),
                "Specified cwd '{cwd}' either not absolute or does not exist"
            );
            return Ok(cwd.clone());
        }
        let home = match self
            .user
            .as_ref()
            .map(|user| user.home.clone())
            .or_else(|| environment::inherited("HOME"))
        {
            None => accounts::user_by_id(accounts::own_ids().0)?.map(|user| user.home),
            home => home,
        };
        Ok(home.filter(|home| is_directory(home)).unwrap_or("/".into()))
    }

    /// `command` is what the user asked for. Only its first word is logged: the rest may be secret.
    pub fn execute(&self, argv: &[String], command: &Value) -> Result<Finished> {
        let options = &self.options;
        let first = command.one_or_many().first().map(Value::to_string).unwrap_or_default();
        let program = first.split_whitespace().next().context("the command is empty")?;
        // The manifest's one query must not be had by spelling it out.
        if job::is_dry_run() && !self.is_test_name {
            return Err(Error::new(
                salt::ErrorKind::Denied,
                format!("module 'cmd' may not run {program} in a dry run"),
            ));
        }
        let directory = self.directory()?;
        let mut input = self.place.stdin.as_ref().map(Value::to_string).unwrap_or_default();
        if !options.stdin_raw_newlines {
            input = input.replace("\\n", "\n");
        }
        let process = (self.variables()?.iter())
            .fold(self.process(argv), |process, (name, value)| process.variable(name, value))
            .environment(Environment::Empty)
            .directory(directory.as_str())
            .user(options.runas.as_deref())
            .group(options.group.as_deref())
            .umask(options.umask.map(|mask| mask.0))
            .input(input)
            .merge_errors(options.redirect_stderr == Some(true))
            .timeout(self.timeout());
        if options.log_level().is_some() {
            salt::log!(Info, "Executing command '{program}' in directory '{directory}'");
        }
        // To the caller, a missing program is a failure like any other.
        let failed = |error: Error| match error.kind {
            salt::ErrorKind::NotFound => Error::failed(error),
            _ => error,
        };
        if options.bg {
            return Ok(Finished { pid: process.start().map_err(failed)?, ..Finished::default() });
        }
        let mut finished = self.judge(process.output().map_err(failed)?, command);
        if options.hide_output {
            (finished.stdout, finished.stderr) = Default::default();
        }
        self.log(program, &finished);
        ensure!(!options.raise_err || finished.job_retcode == 0, "{}", finished.stdout);
        Ok(finished)
    }

    fn judge(&self, output: Output, command: &Value) -> Finished {
        let options = &self.options;
        let (mut stdout, mut stderr) =
            (options.decode(output.stdout), options.decode(output.stderr));
        let has_any = |text: &str, signs: &[String]| signs.iter().any(|sign| text.contains(sign));
        let is_success = options.success_retcodes.0.contains(&output.status)
            || has_any(&stdout, &options.success_stdout.0)
            || has_any(&stderr, &options.success_stderr.0);
        let mut retcode = if is_success { 0 } else { output.status };
        if output.timed_out {
            stdout = format!(
                "{command} : Timed out after {} seconds",
                self.timeout().unwrap_or_default()
            );
            (stderr, retcode) = (String::new(), 1);
        }
        Finished {
            pid: output.pid,
            retcode: Some(retcode),
            stdout,
            stderr,
            timed_out: output.timed_out,
            is_script_missing: false,
            job_retcode: if options.ignore_retcode { 0 } else { retcode },
        }
    }

    fn log(&self, program: &str, finished: &Finished) {
        let Some(mut level) = self.options.log_level() else { return };
        if finished.job_retcode != 0 {
            level = Level::Error;
            salt::log!(
                Error,
                "Command '{program}' failed with return code: {}",
                finished.job_retcode
            );
        }
        for (stream, text) in [("stdout", &finished.stdout), ("stderr", &finished.stderr)] {
            if !text.is_empty() {
                let start = &text[..text.floor_char_boundary(MAX_LOGGED_BYTES)];
                log::write(level, &format!("{stream}: {start}"));
            }
        }
    }
}
