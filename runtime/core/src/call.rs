//! What goes into a function call and what comes out.

use std::sync::Arc;

use saltern_value::{Map, Value};

use crate::{Cancellation, Diagnostic};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub keywords: Map,
}

impl Arguments {
    pub fn new(positional: impl IntoIterator<Item = Value>, keywords: Map) -> Self {
        Self { positional: positional.into_iter().collect(), keywords }
    }

    /// A job's `arg` as a minion reads it. The sender has typed the values, so text is read only
    /// where it has the form `KEY=VALUE`.
    pub fn from_list(given: &[Value]) -> Self {
        let mut arguments = Self::default();
        for argument in given {
            match (argument, argument.as_str().and_then(saltern_yaml::split_keyword)) {
                (Value::Map(keywords), _) if matches!(keywords["__kwarg__"], Value::Bool(true)) => {
                    arguments.keywords.extend(keywords.clone());
                    arguments.keywords.remove("__kwarg__");
                }
                (_, Some((key, text))) => {
                    arguments.keywords.insert(key, saltern_yaml::yamlify_arg(text));
                }
                _ => arguments.positional.push(argument.clone()),
            }
        }
        arguments
    }

    /// As a job carries them: any keywords are a last mapping, marked with `__kwarg__`.
    pub fn into_list(self) -> Vec<Value> {
        let Self { mut positional, keywords } = self;
        if !keywords.is_empty() {
            let mark = (Value::from("__kwarg__"), Value::Bool(true));
            positional.push(Value::Map([mark].into_iter().chain(keywords).collect()));
        }
        positional
    }
}

/// A function's answer. A `retcode` other than 0 marks a failure that still has something to show.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub value: Value,
    pub retcode: i32,
}

impl<T: Into<Value>> From<T> for Reply {
    fn from(value: T) -> Self {
        Self { value: value.into(), retcode: 0 }
    }
}

/// What a state function did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// Salt's three results: success, failure, and `None` for a change that a dry run held back.
    pub result: Option<bool>,
    pub changes: Map,
    pub comment: String,
    /// Further keys of the state's return, such as `warnings`, or a `name` that replaces its own.
    pub extra: Map,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// There is no such function.
    NotFound,
    /// The arguments do not fit the function.
    InvalidArguments,
    /// A permission or a dry run forbade it.
    Denied,
    /// The function ran and failed.
    Failed,
    /// The module panicked or passed a limit.
    Crashed,
}

/// Why a call has no answer. The message is complete without the kind.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct CallError {
    pub kind: ErrorKind,
    pub message: String,
}

impl CallError {
    pub fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(ErrorKind::InvalidArguments, message)
    }

    pub fn denied(message: impl ToString) -> Self {
        Self::new(ErrorKind::Denied, message)
    }
}

impl From<Diagnostic> for CallError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::failed(diagnostic)
    }
}

/// What a call inherits from the calls that led to it. Only the host makes or changes one.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Changes are refused.
    pub dry_run: bool,
    /// How many calls enclose this one.
    pub depth: u32,
    /// A module that is not built in is among the callers.
    pub has_foreign_caller: bool,
    /// The environment that a `salt://` URL means when it names none; `base` if unset.
    pub saltenv: Option<Arc<str>>,
    /// The user that programs run as when the module names none: a state's `runas`.
    pub run_as: Option<Arc<str>>,
    /// The umask that programs and new files get in place of the process's: a state's `umask`.
    pub umask: Option<u32>,
    /// Once the job is cancelled, no further call starts.
    pub cancellation: Cancellation,
}

impl Scope {
    /// How deep calls may nest, through modules, templates and states together.
    pub const MAX_DEPTH: u32 = 32;
    /// The stack of a thread that runs a job: room for [`Self::MAX_DEPTH`] guests and templates.
    pub const STACK_BYTES: usize = 256 << 20;

    /// The scope of a call to `function` made from this one.
    pub fn enter(&self, function: &str) -> Result<Self, CallError> {
        self.cancellation.check()?;
        if self.depth >= Self::MAX_DEPTH {
            let message =
                format!("calls are nested more than {} deep at {function}", Self::MAX_DEPTH);
            return Err(CallError::new(ErrorKind::Crashed, message));
        }
        Ok(Self { depth: self.depth + 1, ..self.clone() })
    }

    /// The scope of a template, a guard or a slot, which run even in a dry run.
    ///
    /// A module could write its own template or guard to get out of a dry run, so the flag stays
    /// once any caller is not built in.
    pub fn for_state_author(&self) -> Self {
        Self { dry_run: self.dry_run && self.has_foreign_caller, ..self.clone() }
    }

    pub fn saltenv(&self) -> &str {
        self.saltenv.as_deref().unwrap_or("base")
    }
}
