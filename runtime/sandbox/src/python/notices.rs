//! What the operator is told about a running Python file: how to allow what it was denied, and where
//! its dry run was not enforced. A call and all that it calls stay on one thread.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use saltern_core::python::CAPABILITIES;
use saltern_core::{CallError, ErrorKind, Outcome, Scope};
use saltern_value::Value;

use super::{Granted, Role};
use crate::Module;

const NOT_ENFORCED: &str =
    "The dry run is not enforced for this state: a Python module ran commands through cmd.*";

thread_local! {
    static RUNNING: RefCell<Option<Arc<Module>>> = const { RefCell::new(None) };
    static UNENFORCED_CALLS: Cell<u64> = const { Cell::new(0) };
}

pub(crate) fn while_running<T>(module: &Arc<Module>, work: impl FnOnce() -> T) -> T {
    let outer = RUNNING.replace(Some(module.clone()));
    let done = work();
    RUNNING.set(outer);
    done
}

/// A file of the operator's has no manifest, so its denial gives the lines for the config.
pub(crate) fn advise(error: CallError) -> CallError {
    let advice = |module: &Arc<Module>| {
        let (name, granted) = (&module.manifest().name, module.script.as_ref()?.granted.as_ref()?);
        let (denial, hint) = error.message.rsplit_once("\nhint: ")?;
        let (_, line) = hint.strip_suffix(" in its manifest")?.split_once('`')?;
        let (key, entry) = line.rsplit_once("]`")?.0.split_once(": [")?;
        denial.starts_with(&format!("module '{name}' ")).then(|| {
            let step = match &granted.new_in {
                Some(file) => format!("put these lines in {file}"),
                None => "merge these lines with those in the config".into(),
            };
            format!("{denial}\nhint: to allow it, {step}:\n{}", lines(name, granted, key, entry))
        })
    };
    let is_denial = error.kind == ErrorKind::Denied;
    let advice =
        RUNNING.with_borrow(|module| module.as_ref().filter(|_| is_denial).and_then(advice));
    advice.map_or(error, CallError::denied)
}

/// They repeat what is granted already, so that they can replace the earlier ones.
fn lines(name: &str, granted: &Granted, new_key: &str, new_entry: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:".contains(c));
    let name = if is_plain { name.into() } else { format!("{name:?}") };
    let mut lines = format!("python_permissions:\n  {name}:");
    for (capability, key) in CAPABILITIES {
        let old = granted.permissions.entries(capability).iter().map(|entry| format!("{entry:?}"));
        let entries = Vec::from_iter(old.chain((key == new_key).then(|| new_entry.into())));
        if !entries.is_empty() {
            lines += &format!("\n    {key}: [{}]", entries.join(", "));
        }
    }
    lines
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
