//! The arguments that every way of running a command shares.

use salt::log::Level;
use salt::prelude::*;

#[derive(Arguments)]
pub struct Place {
    /// The working directory; by default the user's home.
    pub cwd: Option<String>,
    /// Text for standard input, in which `\n` stands for a new line.
    pub stdin: Option<Value>,
}

#[derive(Arguments)]
pub struct Options {
    /// The user to run as, with that user's login environment.
    pub runas: Option<String>,
    /// The group to run as.
    pub group: Option<String>,
    /// The shell's path; by default `$SHELL`, or `/bin/sh`.
    pub shell: Option<String>,
    /// Whether the shell reads the command. By default it does, except for a template or a module.
    pub python_shell: Option<bool>,
    /// Environment variables to set.
    pub env: Option<Value>,
    /// Passes on none of the minion's own environment.
    pub clean_env: bool,
    /// A renderer, such as `jinja`, for the script, or for the command and `cwd`.
    pub template: Option<String>,
    /// Drops white space from the end of the output.
    #[default(true)]
    pub rstrip: bool,
    /// The mask for new files' modes.
    pub umask: Option<Mode>,
    /// The encoding of the output.
    #[default("utf-8")]
    pub output_encoding: Encoding,
    /// The level at which the output is logged. `quiet` logs nothing.
    #[default("debug")]
    pub output_loglevel: String,
    /// Keeps the output out of the result and the log.
    pub hide_output: bool,
    /// Seconds until the command and its children are killed.
    pub timeout: Option<f64>,
    /// Sets the locale's categories to `C`, unless `env` has them.
    #[default(true)]
    pub reset_system_locale: bool,
    /// Takes no exit status for a failure of the job.
    pub ignore_retcode: bool,
    /// The environment of a `salt://` script.
    pub saltenv: Option<String>,
    /// Sends standard error to standard output. `run`, `shell` and `retcode` do so by default.
    pub redirect_stderr: Option<bool>,
    /// Leaves the command running, with no output.
    pub bg: bool,
    /// Makes a failure an error, with the output as its text.
    pub raise_err: bool,
    /// Folders to put before `PATH`, joined by `:`.
    pub prepend_path: Option<String>,
    /// Exit statuses that count as 0.
    pub success_retcodes: Items<i32>,
    /// Texts that mean success if standard output has one.
    pub success_stdout: Items<String>,
    /// Texts that mean success if standard error has one.
    pub success_stderr: Items<String>,
    /// Leaves `\n` in `stdin` as it is.
    pub stdin_raw_newlines: bool,
    /// Variables for a script's template.
    pub context: Map,
    /// The job's id, if this is the job's own function.
    pub __pub_jid: Option<Value>,
    /// Further variables for a script's template.
    pub kwargs: Extra,
}

salt::choice! {
    pub enum Encoding { Utf8 = "utf-8", Utf8Short = "utf8", Latin1 = "latin-1", Iso = "iso-8859-1" }
}

impl Options {
    pub fn log_level(&self) -> Option<Level> {
        match self.output_loglevel.to_ascii_lowercase().as_str() {
            "quiet" => None,
            "all" | "garbage" | "trace" => Some(Level::Trace),
            "debug" => Some(Level::Debug),
            "warning" => Some(Level::Warning),
            "error" | "critical" => Some(Level::Error),
            _ => Some(Level::Info),
        }
    }

    pub fn decode(&self, output: Vec<u8>) -> String {
        let mut text = match self.output_encoding {
            Encoding::Utf8 | Encoding::Utf8Short => String::from_utf8(output)
                .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into()),
            Encoding::Latin1 | Encoding::Iso => output.into_iter().map(char::from).collect(),
        };
        if self.rstrip {
            text.truncate(text.trim_end().len());
        }
        text
    }
}

/// A list, or text with commas between its items.
pub struct Items<T>(pub Vec<T>);

impl<T: FromValue> FromValue for Items<T> {
    fn type_name() -> String {
        Vec::<T>::type_name()
    }

    fn from_value(value: Value) -> Result<Self> {
        let items = match value {
            Value::Str(text) => {
                text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
            }
            other => other,
        };
        Vec::from_value(items).map(Self)
    }

    fn absent() -> Option<Value> {
        Some(Value::Null)
    }
}
