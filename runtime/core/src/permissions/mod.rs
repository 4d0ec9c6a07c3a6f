//! What a module may do. This is policy alone: the sandbox asks, and nothing here changes the machine.

mod command;
mod consent;
mod device;
mod grants;
mod places;

use std::collections::BTreeMap;

use serde::Deserialize;

pub use consent::{Consent, ConsentLine};
pub use device::{Address, OWN_DEVICE};
pub use grants::Grants;
pub use places::Places;

/// In `read` and `write`, the folder that is the module's own.
pub const OWN_CACHE: &str = "$cache";

/// A key of a manifest's `permissions`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    /// Paths, each with all below it.
    Read,
    /// Paths, each with all below it. They may be read too.
    Write,
    /// Command lines that only look, and so run in a dry run too.
    Query,
    /// Command lines that may change something.
    Run,
    /// Users that programs may run as.
    RunAs,
    /// Environment variables to read, and to set for programs.
    Environment,
    /// `HOST`, `HOST:PORT` or [`OWN_DEVICE`].
    Connect,
    /// Execution functions, each with a pattern of arguments if it is limited to them.
    Call,
    /// State functions, each with a pattern of `name` if it is limited to it.
    States,
    /// Keys, each with all below it.
    Pillar,
    /// Keys, each with all below it.
    Config,
    /// `salt://` paths, each with all below it.
    Sources,
    /// Tags of events to send.
    Events,
}

impl Capability {
    /// Its key in a manifest, and the words for using it.
    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Read => ("read", "read"),
            Self::Write => ("write", "write"),
            Self::Query => ("query", "run as a query"),
            Self::Run => ("run", "run"),
            Self::RunAs => ("run_as", "run programs as"),
            Self::Environment => ("environment", "use the environment variable"),
            Self::Connect => ("connect", "connect to"),
            Self::Call => ("call", "call"),
            Self::States => ("states", "apply the state"),
            Self::Pillar => ("pillar", "see the pillar key"),
            Self::Config => ("config", "see the config key"),
            Self::Sources => ("sources", "read the salt:// path"),
            Self::Events => ("events", "send the event"),
        }
    }

    /// Whether it acts on the machine that the module runs on, or from it.
    fn is_of_host(self) -> bool {
        use Capability::*;
        matches!(self, Read | Write | Query | Run | RunAs | Environment | Connect)
    }

    fn check_entry(self, entry: &str) -> Result<(), &'static str> {
        match self {
            _ if entry.trim().is_empty() => Err("is empty"),
            _ if entry.contains(char::is_control) => Err("has a control character"),
            Self::Read | Self::Write if entry == OWN_CACHE => Ok(()),
            Self::Read | Self::Write if !entry.starts_with('/') => Err("is not an absolute path"),
            Self::Read | Self::Write if entry.contains('*') => {
                Err("has a `*`; name the folder, which covers all below it")
            }
            Self::Read | Self::Write | Self::Sources if has_parent_segment(entry) => {
                Err("has `..` in it")
            }
            Self::Connect if entry.starts_with('$') && device::parse_entry(entry).is_none() => {
                Err("is neither `$device` nor `$device:PORT`")
            }
            Self::Query | Self::Run | Self::Call | Self::States => command::check_pattern(entry),
            _ => Ok(()),
        }
    }
}

/// The `permissions` of a manifest, or an operator's narrowing of them.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "BTreeMap<Capability, Vec<String>>")]
pub struct Permissions(BTreeMap<Capability, Vec<String>>);

impl Permissions {
    pub fn entries(&self, capability: Capability) -> &[String] {
        self.0.get(&capability).map_or(&[], Vec::as_slice)
    }

    /// Whether they reach the files, programs, environment or network of the machine.
    pub fn touch_host(&self) -> bool {
        self.0.iter().any(|(capability, entries)| capability.is_of_host() && !entries.is_empty())
    }

    /// Reads the same mapping as a manifest has from config.
    pub fn from_value(value: &saltern_value::Value) -> Result<Self, String> {
        serde_yaml::to_value(value)
            .and_then(serde_yaml::from_value)
            .map_err(|error| error.to_string())
    }
}

impl TryFrom<BTreeMap<Capability, Vec<String>>> for Permissions {
    type Error = String;

    fn try_from(lists: BTreeMap<Capability, Vec<String>>) -> Result<Self, String> {
        for (capability, entries) in &lists {
            for entry in entries {
                (capability.check_entry(entry)).map_err(|reason| {
                    format!("the `{}` entry {entry:?} {reason}", capability.wording().0)
                })?;
            }
        }
        Ok(Self(lists))
    }
}

fn has_parent_segment(path: &str) -> bool {
    path.split(['/', '=']).any(|segment| segment == "..")
}
