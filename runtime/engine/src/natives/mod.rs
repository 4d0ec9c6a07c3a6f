//! The functions that work on the engine's own data, and so cannot be components.

mod accumulator;
mod config;
mod defaults;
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
mod sys;
mod targets;

use saltern_core::ModuleKind;

pub(crate) use accumulator::Accumulators;
pub(crate) use native::{Body, Call, Native};

/// Each native module with its kind and its functions. A built-in may add to a module listed here.
const MODULES: &[(ModuleKind, &str, &[Native])] = &[
    (ModuleKind::Execution, "accumulator", accumulator::FUNCTIONS),
    (ModuleKind::Execution, "config", config::FUNCTIONS),
    (ModuleKind::Execution, "cp", sources::FUNCTIONS),
    (ModuleKind::Execution, "defaults", defaults::FUNCTIONS),
    (ModuleKind::Execution, "event", log::EVENT),
    (ModuleKind::Execution, "grains", grains::FUNCTIONS),
    (ModuleKind::Execution, "log", log::LOG),
    (ModuleKind::Execution, "match", targets::FUNCTIONS),
    (ModuleKind::Execution, "mine", mine::FUNCTIONS),
    (ModuleKind::Execution, "pillar", pillar::FUNCTIONS),
    (ModuleKind::Execution, "saltutil", saltutil::FUNCTIONS),
    (ModuleKind::Execution, "slsutil", slsutil::FUNCTIONS),
    (ModuleKind::Execution, "state", crate::states::FUNCTIONS),
    (ModuleKind::Execution, "sys", sys::FUNCTIONS),
    (ModuleKind::State, "grains", grain_states::FUNCTIONS),
    (ModuleKind::State, "saltutil", saltutil::STATES),
];

pub(crate) fn find(kind: ModuleKind, function: &str) -> Option<&'static Native> {
    of_module(kind, function.split_once('.')?.0).find(|native| native.is_named(function))
}

pub(crate) fn of_module(kind: ModuleKind, module: &str) -> impl Iterator<Item = &'static Native> {
    MODULES
        .iter()
        .filter(move |entry| (entry.0, entry.1) == (kind, module))
        .flat_map(|entry| entry.2)
}

pub(crate) fn modules(kind: ModuleKind) -> impl Iterator<Item = &'static str> {
    MODULES.iter().filter(move |entry| entry.0 == kind).map(|entry| entry.1)
}

pub fn has_module(module: &str) -> bool {
    MODULES.iter().any(|entry| entry.1 == module)
}
