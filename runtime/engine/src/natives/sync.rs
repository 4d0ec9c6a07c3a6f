//! `saltutil.sync_*`. A module works without a sync, which reports what has changed since the last
//! one, compiles it, and adds its environments to those in which modules are looked for.

use std::collections::BTreeMap;

use saltern_core::{CallError, ModuleKind, Outcome, Reply, Scope};
use saltern_value::{Map, Value, map};

use super::Call;
use crate::roots::Found;
use crate::{Job, Overrides, Refresh};

/// The keys of `sync_all`. Only `modules` and `states` can list anything.
const SYNC_KINDS: &str = "tops clouds beacons modules states sdb grains renderers returners output \
                          utils log_handlers executors proxymodules engines thorium serializers \
                          matchers resources pillar wrapper";
/// The keys of the runner, where `runners` can too.
const MASTER_SYNC_KINDS: &str = "clouds modules states grains renderers returners output proxymodules \
                                 runners wheel engines thorium queues pillar utils sdb cache \
                                 fileserver tops tokens serializers executors wrapper roster";

pub(super) fn state(call: &Call) -> Result<Outcome, CallError> {
    if call.scope.dry_run {
        let comment = format!("{} would have been run", call.function());
        return Ok(Outcome { comment, ..Outcome::default() });
    }
    let (mut changes, comment) = match synced_kind(call) {
        "all" => (all(call)?, "Sync performed".into()),
        kind => (map! { kind => one(call)?.value }, format!("Updated {kind}.")),
    };
    changes.retain(|_, names| names.is_truthy());
    let comment = if changes.is_empty() { "No updates to sync".into() } else { comment };
    Ok(Outcome { result: Some(true), changes, comment, ..Outcome::default() })
}

fn synced_kind(call: &Call) -> &'static str {
    call.function().trim_start_matches("saltutil.sync_")
}

pub(super) fn all(call: &Call) -> Result<Map, CallError> {
    if call.flag("refresh") {
        call.job.refresh_pillar();
        call.job.spread(Refresh { machine: true, pillar: true })?;
    }
    several(call, SYNC_KINDS)
}

pub(super) fn all_on_master(call: &Call) -> Result<Reply, CallError> {
    Ok(several(call, MASTER_SYNC_KINDS)?.into())
}

fn several(call: &Call, kinds: &str) -> Result<Map, CallError> {
    let environments = begin(call)?;
    kinds.split(' ').map(|kind| Ok((kind, sync(&call.job, kind, &environments)?))).collect()
}

pub(super) fn one(call: &Call) -> Result<Reply, CallError> {
    Ok(sync(&call.job, synced_kind(call), &begin(call)?)?.into())
}

/// Gives the environments to sync: those named, or else the job's and those of the top file.
fn begin(call: &Call) -> Result<Vec<String>, CallError> {
    call.refuse("extmod_whitelist")?;
    call.refuse("extmod_blacklist")?;
    call.job.refresh_modules();
    Ok(match call.value("saltenv")? {
        Value::Null => {
            let mut environments = call.job.module_environments(&call.scope);
            // With one environment, the top file can name no other.
            if call.job.files().is_only_base()? {
                return Ok(environments);
            }
            match top_environments(&call.job, &call.scope) {
                Ok(more) => environments.extend(more),
                Err(error) => tracing::warn!("The top file's environments are not synced: {error}"),
            }
            environments
        }
        Value::Str(names) => names.split(',').map(String::from).collect(),
        names => names.one_or_many().iter().map(Value::to_string).collect(),
    })
}

fn top_environments(job: &Job, scope: &Scope) -> Result<Vec<String>, CallError> {
    let job = job.with(Overrides { options: job.master_options()?, pillar: Map::new() })?;
    Ok(job.top_matches(&job.state_top(scope)?)?.into_keys().collect())
}

/// The names, such as `modules.mycheck`, of the components in `_KIND` that changed.
fn sync(job: &Job, word: &str, environments: &[String]) -> Result<Vec<String>, CallError> {
    let folder = format!("_{word}");
    for file in files(job, &folder, ".py", environments)?.values() {
        tracing::warn!("{file} is a Python module, which is not supported");
    }
    let kinds = [ModuleKind::Execution, ModuleKind::State, ModuleKind::Runner];
    let Some(kind) = kinds.into_iter().find(|kind| kind.folder() == folder) else {
        return Ok(Vec::new());
    };
    let modules = files(job, &folder, ".wasm", environments)?;
    for (name, file) in &modules {
        saltern_sandbox::with_progress(|| job.loader().prepare(kind, name, file))?;
    }
    job.loader().record_sync(kind, environments, &modules)
}

/// As Salt's highstate syncs. Nothing is fetched or compiled before a state needs it.
pub(crate) fn for_state_run(job: &Job, environments: &[String]) -> Result<(), CallError> {
    for kind in [ModuleKind::Execution, ModuleKind::State] {
        let modules = files(job, kind.folder(), ".wasm", environments)?;
        if let Err(error) = job.loader().record_sync(kind, environments, &modules) {
            // A state may be what frees a full disk.
            tracing::warn!("{error}");
        }
    }
    Ok(())
}

/// The files of a folder that have an ending, by name without it. The first environment wins.
fn files(
    job: &Job,
    folder: &str,
    ending: &str,
    environments: &[String],
) -> Result<BTreeMap<String, Found>, CallError> {
    let mut files = BTreeMap::new();
    for saltenv in environments {
        for file_name in job.files().names(saltenv, folder)? {
            if let Some(name) = file_name.strip_suffix(ending)
                && let Some(found) = job.files().find(saltenv, &format!("{folder}/{file_name}"))?
            {
                files.entry(name.into()).or_insert(found);
            }
        }
    }
    Ok(files)
}
