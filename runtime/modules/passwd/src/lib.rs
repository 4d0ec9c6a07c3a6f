//! The account databases and the programs that edit them, for the `user`, `group` and `shadow` modules.
//!
//! Only those programs ever write: they take the locks, keep backups and tell the name cache.

pub mod groups;
pub mod hash;
pub mod shadow;
pub mod users;

use salt::prelude::*;
use salt::process::Command;
use salt::{fs, log};

/// The system whose accounts are meant.
#[derive(Arguments, Default)]
pub struct Root {
    /// A folder with a system of its own, whose accounts are meant in place of this machine's.
    pub root: Option<String>,
}

impl Root {
    /// This machine; with `local`, only the accounts in its own files.
    pub fn here(local: bool) -> Self {
        Self { root: local.then(|| "/".into()) }
    }

    fn other_system(&self) -> Option<&str> {
        self.root.as_deref().map(|root| root.trim_end_matches('/')).filter(|root| !root.is_empty())
    }

    /// The text of `/etc/DATABASE`.
    fn file(&self, database: &str) -> Result<String> {
        match self.other_system() {
            // A pattern for `cat` can grant this one file under any root, which `read` cannot.
            Some(root) => Command::new(["cat", &format!("{root}/etc/{database}")]).run(),
            None => {
                let bytes = fs::read_if_exists(&format!("/etc/{database}"))?.unwrap_or_default();
                Ok(String::from_utf8_lossy(&bytes).into())
            }
        }
    }

    /// As [`Self::file`], with the accounts of directory services too unless a root is named.
    fn listing(&self, database: &str) -> Result<String> {
        match self.root {
            Some(_) => self.file(database),
            None => Command::new(["getent", database]).run(),
        }
    }

    /// One of shadow-utils' programs, aimed at this system.
    pub fn tool(&self, program: &str) -> Command {
        Command::new([program]).option("--root", self.other_system())
    }
}

fn rows(text: &str) -> impl Iterator<Item = Vec<&str>> {
    text.lines().map(|line| line.trim().split(':').collect())
}

/// Ends a command with an account's name, and runs it.
pub fn run_on(command: Command, name: &str) -> Result<()> {
    command.args(["--", name]).run().map(drop)
}

/// `True`, or `False` with the reason in the log and a return code.
pub fn reported(result: Result<()>) -> Reply {
    if let Err(error) = &result {
        log!(Error, "{error}");
    }
    Reply::new(result.is_ok()).with_retcode(result.is_err().into())
}

/// An optional argument that templates also leave out by writing `''` or `False`.
#[derive(Clone, Default)]
pub struct Given<T>(pub Option<T>);

impl<T: FromValue> FromValue for Given<T> {
    fn type_name() -> String {
        T::type_name()
    }

    fn from_value(value: Value) -> Result<Self> {
        let is_blank = value == "" || value.as_bool() == Some(false);
        FromValue::from_value(if is_blank { Value::Null } else { value }).map(Self)
    }

    fn absent() -> Option<Value> {
        Some(Value::Null)
    }
}

/// Names of accounts: a list, or text with commas between them.
#[derive(Clone, Default)]
pub struct Names(pub Vec<String>);

impl FromValue for Names {
    fn type_name() -> String {
        "a list of names".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        let items = Vec::<String>::from_value(value)?;
        let names = items.iter().flat_map(|item| item.split(',')).map(str::trim);
        Ok(Self(names.filter(|name| !name.is_empty()).map(String::from).collect()))
    }
}

/// A line for each attribute, as a state's comment lists them.
pub fn attribute_lines(attributes: &Map) -> String {
    attributes.iter().map(|(key, value)| format!("{key}: {value}\n")).collect()
}
