//! Programs. A command line must match `query` or `run` in the manifest; no shell reads it.

use crate::wit::processes;
pub use crate::wit::processes::{Environment, Output, variables, which};
use crate::{Result, bail};

/// A program to run: `Command::new(["nginx", "-t"]).output()?`.
#[must_use]
#[derive(Clone)]
pub struct Command(processes::Command);

impl Command {
    pub fn new(argv: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(processes::Command {
            argv: Vec::new(),
            directory: None,
            environment: Environment::Fixed,
            variables: Vec::new(),
            user: None,
            group: None,
            umask: None,
            input: Vec::new(),
            merge_errors: false,
            timeout: None,
        })
        .args(argv)
    }

    pub fn arg(self, argument: impl AsRef<str>) -> Self {
        self.args([argument])
    }

    /// Takes an `Option` too.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.0.argv.extend(arguments.into_iter().map(|argument| argument.as_ref().into()));
        self
    }

    /// Adds `flag` if it is wanted.
    pub fn flag(self, flag: &str, is_wanted: bool) -> Self {
        self.args(is_wanted.then_some(flag))
    }

    /// Adds `name` and the value, if there is one.
    pub fn option(self, name: &str, value: Option<impl ToString>) -> Self {
        self.args(value.into_iter().flat_map(|value| [name.into(), value.to_string()]))
    }

    /// Needs `read`.
    pub fn directory<'a>(self, directory: impl Into<Option<&'a str>>) -> Self {
        Self(processes::Command { directory: directory.into().map(Into::into), ..self.0 })
    }

    pub fn environment(self, environment: Environment) -> Self {
        Self(processes::Command { environment, ..self.0 })
    }

    /// Needs `environment`.
    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.0.variables.push((name.into(), value.into()));
        self
    }

    /// Needs `run_as`.
    pub fn user<'a>(self, user: impl Into<Option<&'a str>>) -> Self {
        Self(processes::Command { user: user.into().map(Into::into), ..self.0 })
    }

    /// Needs `*` under `run_as`.
    pub fn group<'a>(self, group: impl Into<Option<&'a str>>) -> Self {
        Self(processes::Command { group: group.into().map(Into::into), ..self.0 })
    }

    pub fn umask(self, umask: impl Into<Option<u32>>) -> Self {
        Self(processes::Command { umask: umask.into(), ..self.0 })
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self(processes::Command { input: input.into(), ..self.0 })
    }

    /// Sends standard error to standard output.
    pub fn merge_errors(self, merge_errors: bool) -> Self {
        Self(processes::Command { merge_errors, ..self.0 })
    }

    /// The seconds until the program and its children are killed.
    pub fn timeout(self, seconds: impl Into<Option<f64>>) -> Self {
        Self(processes::Command { timeout: seconds.into(), ..self.0 })
    }

    /// Runs the program to its end, whatever its status.
    pub fn output(&self) -> Result<Output> {
        Ok(processes::run(&self.0)?)
    }

    pub fn succeeds(&self) -> Result<bool> {
        Ok(self.output()?.succeeded())
    }

    /// Runs the program and gives its standard output. A failure is an error with what it said.
    pub fn run(&self) -> Result<String> {
        let (output, program) = (self.output()?, &self.0.argv[0]);
        if output.timed_out {
            bail!("{program} was stopped for taking too long");
        } else if !output.succeeded() {
            bail!("{program} failed with status {}: {}", output.status, output.complaint());
        }
        Ok(output.stdout_text())
    }

    /// Starts a program that outlives the job, and gives its process id.
    pub fn start(&self) -> Result<u32> {
        Ok(processes::start(&self.0)?)
    }
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.status == 0 && !self.timed_out
    }

    pub fn stdout_text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into()
    }

    pub fn stderr_text(&self) -> String {
        String::from_utf8_lossy(&self.stderr).into()
    }

    /// Standard error, or standard output if that is empty; trimmed.
    pub fn complaint(&self) -> String {
        let said = if self.stderr.trim_ascii().is_empty() { &self.stdout } else { &self.stderr };
        String::from_utf8_lossy(said.trim_ascii()).into()
    }
}

/// Sets or removes an environment variable for the rest of the job. Needs `*` under `environment`.
pub fn set_variable(name: &str, value: Option<&str>) -> Result<()> {
    Ok(processes::set_variable(name, value)?)
}
