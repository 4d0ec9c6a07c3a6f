//! `state.disable` and its kin, which keep their list in a grain.

use saltern_core::{Arguments, CallError, Job as _, Reply, Store};
use saltern_state::Settings;
use saltern_value::{Map, glob, map};

use super::session::{Step, Stop, names};
use crate::Job;
use crate::natives::Call;

const GRAIN: &str = "state_runs_disabled";

pub(super) fn disabled(job: &Job) -> Result<Vec<String>, CallError> {
    Ok(names(&job.lookup(Store::Grains, GRAIN)?.unwrap_or_default()))
}

/// Stops a run that names something disabled.
pub(super) fn check(wanted: &[String], settings: &Settings) -> Step<()> {
    let refusal = |sls: &String| {
        let pattern =
            settings.disabled_functions.iter().find(|pattern| glob::matches(pattern, sls))?;
        let by = if pattern == sls { String::new() } else { format!(" by \"{pattern}\"") };
        Some(format!(
            "The state file \"{sls}\" is currently disabled{by}, to re-enable, run state.enable {pattern}."
        ))
    };
    let refusals: Vec<_> = wanted.iter().filter_map(refusal).collect();
    if refusals.is_empty() { Ok(()) } else { Err(Stop::with_messages(refusals)) }
}

pub(super) fn list(call: &Call) -> Result<Reply, CallError> {
    Ok(disabled(&call.job)?.into())
}

pub(super) fn disable(call: &Call) -> Result<Reply, CallError> {
    switch(call, true)
}

pub(super) fn enable(call: &Call) -> Result<Reply, CallError> {
    switch(call, false)
}

fn switch(call: &Call, disables: bool) -> Result<Reply, CallError> {
    let before = disabled(&call.job)?;
    let (mut after, mut lines) = (before.clone(), Vec::new());
    for name in names(&call.value("states")?) {
        let already = if after.contains(&name) == disables { "already " } else { "" };
        let state = if disables { "disabled" } else { "enabled" };
        lines.push(format!("Info: {name} state {already}{state}."));
        if !disables {
            after.retain(|other| *other != name);
        } else if already.is_empty() {
            after.push(name);
        }
    }
    if after != before {
        let arguments = Arguments::new([GRAIN.into(), after.into()], Map::new());
        call.job.call("grains.setval", arguments, &call.scope)?;
    }
    Ok(map! { "res" => true, "msg" => lines.join("\n") }.into())
}
