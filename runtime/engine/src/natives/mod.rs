//! The functions that work on the engine's own data, and so cannot be components.

mod accumulator;
mod config;
mod defaults;
mod event;
mod fileserver;
mod grain_states;
mod grains;
mod log;
mod lookup;
mod mine;
mod native;
mod pillar;
mod saltutil;
mod slsutil;
mod sources;
pub(crate) mod sync;
mod sys;
mod targets;

use std::any::Any;
use std::sync::Arc;

use saltern_core::ModuleKind;

pub(crate) use accumulator::Accumulators;
pub(crate) use native::Body;
pub use native::{Call, Native};

/// A kind, a module's name, and its functions.
pub type NativeModule = (ModuleKind, &'static str, &'static [Native]);

/// A built-in may add to a module listed here.
const MODULES: &[NativeModule] = &[
    (ModuleKind::Execution, "accumulator", accumulator::FUNCTIONS),
    (ModuleKind::Execution, "config", config::FUNCTIONS),
    (ModuleKind::Execution, "cp", sources::FUNCTIONS),
    (ModuleKind::Execution, "defaults", defaults::FUNCTIONS),
    (ModuleKind::Execution, "event", event::FUNCTIONS),
    (ModuleKind::Execution, "grains", grains::FUNCTIONS),
    (ModuleKind::Execution, "log", log::LOG),
    (ModuleKind::Execution, "match", targets::FUNCTIONS),
    (ModuleKind::Execution, "mine", mine::FUNCTIONS),
    (ModuleKind::Execution, "pillar", pillar::FUNCTIONS),
    (ModuleKind::Execution, "saltutil", saltutil::FUNCTIONS),
    (ModuleKind::Execution, "slsutil", slsutil::FUNCTIONS),
    (ModuleKind::Execution, "state", crate::states::FUNCTIONS),
    (ModuleKind::Execution, "state", crate::states::orchestrate::FUNCTIONS),
    (ModuleKind::Execution, "sys", sys::FUNCTIONS),
    (ModuleKind::State, "event", event::STATES),
    (ModuleKind::State, "grains", grain_states::FUNCTIONS),
    (ModuleKind::State, "saltutil", saltutil::STATES),
    (ModuleKind::Runner, "fileserver", fileserver::FILESERVER),
    (ModuleKind::Runner, "git_pillar", fileserver::GIT_PILLAR),
    (ModuleKind::Runner, "saltutil", saltutil::RUNNERS),
    (ModuleKind::Runner, "state", crate::states::orchestrate::RUNNERS),
];

/// Native functions that another crate adds, as a daemon does. They hide the engine's own.
#[derive(Clone)]
pub struct Extension {
    pub modules: &'static [NativeModule],
    /// What those functions get from [`Call::context`].
    pub context: Arc<dyn Any + Send + Sync>,
}

/// The native functions of one engine.
#[derive(Clone, Copy)]
pub(crate) struct Natives {
    added: &'static [NativeModule],
    further: &'static [NativeModule],
}

impl Natives {
    pub fn with(extension: Option<&Extension>) -> Self {
        Self { added: extension.map_or(&[], |extension| extension.modules), further: &[] }
    }

    pub fn and(self, further: &'static [NativeModule]) -> Self {
        Self { further, ..self }
    }

    fn all(self) -> impl Iterator<Item = &'static NativeModule> {
        self.added.iter().chain(self.further).chain(MODULES)
    }

    pub fn find(self, kind: ModuleKind, function: &str) -> Option<&'static Native> {
        self.of_module(kind, function.split_once('.')?.0).find(|native| native.is_named(function))
    }

    pub fn of_module(
        self,
        kind: ModuleKind,
        module: &str,
    ) -> impl Iterator<Item = &'static Native> {
        self.all()
            .filter(move |entry| (entry.0, entry.1) == (kind, module))
            .flat_map(|entry| entry.2)
    }

    pub fn modules(self, kind: ModuleKind) -> impl Iterator<Item = &'static str> {
        self.all().filter(move |entry| entry.0 == kind).map(|entry| entry.1)
    }

    pub fn has_module(self, module: &str) -> bool {
        self.all().any(|entry| entry.1 == module)
    }
}

/// Whether every engine has a native module of this name.
pub fn is_native_module(module: &str) -> bool {
    Natives::with(None).has_module(module)
}
