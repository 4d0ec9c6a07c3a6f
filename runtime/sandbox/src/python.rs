//! Salt's own Python files. One component runs them all, and each file is a module of its own, with
//! its own grants and instances. `sdk/python-salt/wit` is the contract.

pub(crate) mod notices;
mod surroundings;

use std::sync::Arc;

use saltern_core::python::Granted;
use saltern_core::{CallError, Function, ModuleKind};
use wasmtime::component::{ComponentNamedList, ComponentType, Lift, Lower};

pub use self::surroundings::Origin;
pub(crate) use self::surroundings::link;
use crate::bindings::Error;
use crate::bindings::wit::types::Signature;
use crate::instance::Instance;

const LOADER: &str = "saltern:python-salt/loader";

/// A Python file, and where it stands.
pub struct Script {
    pub role: Role,
    /// Relative to a file root.
    pub path: String,
    pub source: Arc<[u8]>,
    pub origin: Arc<dyn Origin>,
    /// For a file whose permissions the config widens.
    pub granted: Option<Arc<Granted>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Module(ModuleKind),
    Grains,
    /// A `#!py` file, or a `template: py`.
    Template,
}

/// What a file's `__virtual__` decided.
#[derive(Clone)]
pub enum Virtual {
    Named(Arc<Naming>),
    /// With its reason, which may be empty.
    Declined(String),
}

/// What a file that has loaded says of itself.
pub struct Naming {
    /// The name that it took, and then its aliases.
    pub names: Vec<String>,
    /// Functions, each with the outputter that it prefers.
    pub outputters: Vec<(String, String)>,
}

impl Naming {
    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }
}

#[derive(Clone, Copy, ComponentType, Lower)]
#[component(enum)]
#[repr(u8)]
enum Kind {
    #[component(name = "execution")]
    Execution,
    #[component(name = "state")]
    State,
    #[component(name = "runner")]
    Runner,
    #[component(name = "grains")]
    Grains,
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct File {
    path: String,
    source: Arc<[u8]>,
}

#[derive(ComponentType, Lift)]
#[component(record)]
struct Described {
    name: String,
    aliases: Vec<String>,
    outputters: Vec<(String, String)>,
    functions: Vec<Signature>,
}

#[derive(ComponentType, Lift)]
#[component(variant)]
enum Loaded {
    #[component(name = "ready")]
    Ready(Described),
    #[component(name = "declined")]
    Declined(String),
}

/// What a guest answers, unless it traps.
type Answer<T> = wasmtime::Result<Result<T, Error>>;

impl Script {
    fn file(&self) -> File {
        File { path: self.path.clone(), source: self.source.clone() }
    }

    /// Runs the file's top level and its `__virtual__`. This comes first on every instance.
    pub(crate) fn load(&self, instance: &mut Instance) -> Answer<(Virtual, Vec<Arc<Function>>)> {
        let kind = match self.role {
            Role::Module(ModuleKind::State) => Kind::State,
            Role::Module(ModuleKind::Runner) => Kind::Runner,
            Role::Grains => Kind::Grains,
            _ => Kind::Execution,
        };
        Ok(ask(instance, "load", (kind, self.file()))?.and_then(|loaded| match loaded {
            Loaded::Declined(reason) => Ok((Virtual::Declined(reason), Vec::new())),
            Loaded::Ready(Described { name, aliases, outputters, functions }) => {
                let naming = Naming { names: [vec![name], aliases].concat(), outputters };
                let functions = functions.into_iter().map(|it| it.try_into().map(Arc::new));
                Ok((Virtual::Named(naming.into()), functions.collect::<Result<_, _>>()?))
            }
        }))
    }

    /// As [`Self::load`], for a further instance of a module that has loaded before.
    pub(crate) fn load_again(&self, instance: &mut Instance) -> Answer<()> {
        Ok(self.load(instance)?.and_then(|(decision, _)| match decision {
            Virtual::Named(_) => Ok(()),
            Virtual::Declined(reason) => {
                let message = format!("{}: __virtual__ now returns False: {reason}", self.path);
                Err(CallError::failed(message).into())
            }
        }))
    }

    pub(crate) fn collect_grains(&self, instance: &mut Instance) -> Answer<String> {
        match self.load(instance)? {
            Ok((Virtual::Named(_), _)) => ask(instance, "collect-grains", ()),
            other => Ok(other.map(|_| "{}".into())),
        }
    }

    pub(crate) fn render(&self, instance: &mut Instance, context: String) -> Answer<String> {
        ask(instance, "render", (self.file(), context))
    }
}

fn ask<P: ComponentNamedList + Lower, R: Lift + 'static>(
    instance: &mut Instance,
    export: &str,
    parameters: P,
) -> Answer<R> {
    let answer = instance.invoke_in(LOADER, export, parameters)?;
    answer.map(|(answer,)| answer).ok_or_else(|| {
        wasmtime::Error::msg(
            "the Python component is of another release\nhint: use the one that was built with this program",
        )
    })
}
