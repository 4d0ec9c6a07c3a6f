//! The WIT package as Rust, and its types as the host's own.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

use saltern_core::{
    Arguments, CallError, ErrorKind, Function, Outcome, Parameter, ParameterKind, Reply,
};
use saltern_value::{Map, Value, wire};

wasmtime::component::bindgen!({
    path: "../../wit",
    world: "host",
    with: {
        "salt:module/streams.reader": crate::host::Reader,
        "salt:module/files.replacement": crate::paths::Replacement,
        "salt:module/sockets.connection": crate::host::Connection,
        "salt:module/watches.watcher": crate::host::Watcher,
    },
});

pub use salt::module as wit;
pub use wit::types::Error;
use wit::types::{self, Verdict};

impl Error {
    pub fn new(kind: types::ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::new(types::ErrorKind::Failed, message)
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(types::ErrorKind::InvalidArguments, message)
    }

    /// `act` completes "cannot".
    pub fn io(act: impl std::fmt::Display, error: impl Into<std::io::Error>) -> Self {
        use std::io::ErrorKind as Io;
        let error = error.into();
        let kind = match error.kind() {
            Io::NotFound | Io::NotADirectory => types::ErrorKind::NotFound,
            Io::AlreadyExists => types::ErrorKind::AlreadyExists,
            Io::TimedOut | Io::WouldBlock => types::ErrorKind::TimedOut,
            _ => types::ErrorKind::Failed,
        };
        let cause = match error.raw_os_error() {
            Some(code) => nix::errno::Errno::from_raw(code).desc().into(),
            None => format!("{:#}", anyhow::Error::new(error)),
        };
        Self::new(kind, format!("cannot {act}: {cause}"))
    }
}

impl From<wasmtime::component::ResourceTableError> for Error {
    fn from(error: wasmtime::component::ResourceTableError) -> Self {
        Self::failed(format!("too many files and connections are open: {error}"))
    }
}

static DENIALS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// A denial that a module has failed with, and that the module which called it is to be given.
    static PASSED_ON: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// How often this process has refused a module something.
pub fn denials() -> u64 {
    DENIALS.load(Ordering::Relaxed)
}

fn count_denial(error: &CallError) {
    let is_counted = PASSED_ON.take().is_some_and(|earlier| error.message.contains(&earlier));
    DENIALS.fetch_add(u64::from(error.kind == ErrorKind::Denied && !is_counted), Ordering::Relaxed);
}

impl From<CallError> for Error {
    fn from(error: CallError) -> Self {
        crate::rehearsal::note(&error);
        count_denial(&error);
        let kind = match error.kind {
            ErrorKind::NotFound => types::ErrorKind::NoSuchFunction,
            ErrorKind::InvalidArguments => types::ErrorKind::InvalidArguments,
            ErrorKind::Denied => types::ErrorKind::Denied,
            ErrorKind::Failed | ErrorKind::Crashed => types::ErrorKind::Failed,
        };
        Self { kind, message: error.message }
    }
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        let kind = match error.kind {
            types::ErrorKind::NoSuchFunction => ErrorKind::NotFound,
            types::ErrorKind::InvalidArguments => ErrorKind::InvalidArguments,
            types::ErrorKind::Denied => ErrorKind::Denied,
            _ => ErrorKind::Failed,
        };
        PASSED_ON.set((kind == ErrorKind::Denied).then(|| error.message.clone()));
        Self { kind, message: error.message }
    }
}

pub fn decode(json: &str) -> Result<Value, Error> {
    wire::decode(json)
        .map_err(|error| Error::failed(format!("the module sent a malformed value: {error}")))
}

pub fn decode_map(json: &str) -> Result<Map, Error> {
    match decode(json)? {
        Value::Map(map) => Ok(map),
        other => {
            Err(Error::failed(format!("the module sent {} in place of a mapping", other.kind())))
        }
    }
}

impl From<Arguments> for types::Arguments {
    fn from(arguments: Arguments) -> Self {
        Self {
            positional: wire::encode(&Value::List(arguments.positional)),
            keywords: wire::encode_map(&arguments.keywords),
        }
    }
}

impl TryFrom<types::Arguments> for Arguments {
    type Error = Error;

    fn try_from(arguments: types::Arguments) -> Result<Self, Error> {
        let Value::List(positional) = decode(&arguments.positional)? else {
            return Err(Error::failed("the module sent positional arguments that are not a list"));
        };
        Ok(Self { positional, keywords: decode_map(&arguments.keywords)? })
    }
}

impl From<Reply> for types::Reply {
    fn from(reply: Reply) -> Self {
        Self { value: wire::encode(&reply.value), retcode: reply.retcode }
    }
}

impl TryFrom<types::Reply> for Reply {
    type Error = Error;

    fn try_from(reply: types::Reply) -> Result<Self, Error> {
        Ok(Self { value: decode(&reply.value)?, retcode: reply.retcode })
    }
}

impl From<Outcome> for types::Outcome {
    fn from(outcome: Outcome) -> Self {
        Self {
            verdict: match outcome.result {
                Some(true) => Verdict::Succeeded,
                Some(false) => Verdict::Failed,
                None => Verdict::Pending,
            },
            changes: wire::encode_map(&outcome.changes),
            comment: outcome.comment,
            extra: wire::encode_map(&outcome.extra),
        }
    }
}

impl TryFrom<types::Outcome> for Outcome {
    type Error = Error;

    fn try_from(outcome: types::Outcome) -> Result<Self, Error> {
        Ok(Self {
            result: (outcome.verdict != Verdict::Pending)
                .then_some(outcome.verdict == Verdict::Succeeded),
            changes: decode_map(&outcome.changes)?,
            comment: outcome.comment,
            extra: decode_map(&outcome.extra)?,
        })
    }
}

impl TryFrom<types::Signature> for Function {
    type Error = Error;

    fn try_from(signature: types::Signature) -> Result<Self, Error> {
        let parameters = signature.parameters.into_iter().map(|parameter| {
            Ok(Parameter {
                kind: match parameter.kind {
                    types::ParameterKind::Required => ParameterKind::Required,
                    types::ParameterKind::Optional => ParameterKind::Optional,
                    types::ParameterKind::Rest => ParameterKind::Rest,
                    types::ParameterKind::Extra => ParameterKind::Extra,
                },
                default: decode(&parameter.default)?,
                name: parameter.name,
                doc: parameter.doc,
                type_name: parameter.type_name,
            })
        });
        let parameters = parameters.collect::<Result<_, Error>>()?;
        Ok(Self { name: signature.name, doc: signature.doc, parameters })
    }
}
