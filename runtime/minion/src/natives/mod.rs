//! The native functions that need a daemon, a master or the minion's keys.

mod beacons;
mod editor;
mod key;
mod publish;
mod saltutil;
mod schedule;

use std::sync::Arc;

use saltern_core::{CallError, ModuleKind, Upstream};
use saltern_engine::{Call, Extension, Native, NativeModule};
use saltern_value::Value;

use crate::control::Control;

const MODULES: &[NativeModule] = &[
    (ModuleKind::Execution, "beacons", beacons::FUNCTIONS),
    (ModuleKind::Execution, "event", crate::reactor::FUNCTIONS),
    (ModuleKind::Execution, "key", key::FUNCTIONS),
    (ModuleKind::Execution, "publish", publish::FUNCTIONS),
    (ModuleKind::Execution, "saltutil", saltutil::JOB_CONTROL),
    (ModuleKind::Execution, "saltutil", saltutil::FUNCTIONS),
    (ModuleKind::Execution, "schedule", schedule::FUNCTIONS),
    (ModuleKind::State, "beacon", beacons::STATES),
    (ModuleKind::State, "schedule", schedule::STATES),
];

pub(crate) fn extension(control: Arc<Control>) -> Extension {
    Extension { modules: MODULES, context: control }
}

/// Whether a job's `fun` looks at other jobs or signals them.
pub(crate) fn controls_jobs(function: &Value) -> bool {
    saltutil::JOB_CONTROL.iter().map(Native::name).any(|name| *function == name)
}

fn control(call: &Call) -> &Control {
    call.context()
}

fn master(call: &Call) -> Result<&Arc<dyn Upstream>, CallError> {
    call.job.engine().upstream().ok_or_else(|| {
        CallError::failed(format!(
            "{} needs a master\nhint: do without --local and `file_client: local`",
            call.function()
        ))
    })
}
