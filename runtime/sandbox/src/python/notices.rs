//! Tells the operator where a Python file's dry run was not enforced. A call and all that it calls
//! stay on one thread.

use std::cell::Cell;

use saltern_core::{CallError, Outcome, Scope};
use saltern_value::Value;

use super::Role;
use crate::Module;

const NOT_ENFORCED: &str =
    "The dry run is not enforced for this state: a Python module ran commands through cmd.*";

thread_local! {
    static UNENFORCED_CALLS: Cell<u64> = const { Cell::new(0) };
}

/// The scope in which `function` runs in spite of a dry run. A Python module has no way to say which
/// of its commands only look. A template gets no such leave, since any module can render one.
pub(crate) fn exemption(module: &Module, function: &str, scope: &Scope) -> Option<Scope> {
    let is_module = module.script.as_ref().is_some_and(|script| script.role != Role::Template);
    (is_module && scope.dry_run && function.starts_with("cmd.")).then(|| {
        UNENFORCED_CALLS.set(UNENFORCED_CALLS.get() + 1);
        Scope { dry_run: false, ..scope.clone() }
    })
}

/// Gives a state a warning if an [`exemption`] was used while it ran.
pub(crate) fn mark_unenforced(
    apply: impl FnOnce() -> Result<Outcome, CallError>,
) -> Result<Outcome, CallError> {
    let before = UNENFORCED_CALLS.get();
    let answer = apply();
    if UNENFORCED_CALLS.get() == before {
        return answer;
    }
    let mut outcome = answer.unwrap_or_else(|error| Outcome {
        result: Some(false),
        comment: error.message,
        ..Outcome::default()
    });
    let mut warnings = outcome.extra["warnings"].one_or_many().to_vec();
    warnings.retain(|warning| warning != NOT_ENFORCED);
    warnings.push(NOT_ENFORCED.into());
    outcome.extra.insert("warnings", Value::List(warnings));
    Ok(outcome)
}
