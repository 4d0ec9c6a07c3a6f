//! `saltutil.sync_*`. A module works without a sync, which reports what has changed since the last
//! one, compiles it, and adds its environments to those in which modules are looked for.

use std::collections::BTreeMap;

use saltern_core::python::{self, GRAINS_FOLDER, UTILS_FOLDER};
use saltern_core::{CallError, Job as _, ModuleKind, Outcome, Reply, Scope, Store};
use saltern_value::{Map, Value, map};

use super::Call;
use crate::roots::Found;
use crate::{Job, Overrides, Refresh};

const MINION_FOLDERS: [&str; 4] = ["_modules", "_states", UTILS_FOLDER, GRAINS_FOLDER];
/// The keys of `sync_all`. Only drivers and those of [`MINION_FOLDERS`] can list anything.
const SYNC_KINDS: &str = "tops clouds beacons modules states sdb grains renderers returners output \
                          utils log_handlers executors proxymodules engines thorium serializers \
                          matchers resources pillar wrapper";
/// The keys of the runner, where `runners` can too.
const MASTER_SYNC_KINDS: &str = "clouds modules states grains renderers returners output proxymodules \
                                 runners wheel engines thorium queues pillar utils sdb cache \
                                 fileserver tops tokens serializers executors wrapper roster";

/// The folders of a file root, such as `_modules`, that Salt syncs. One may come twice.
pub fn synced_folders() -> impl Iterator<Item = String> {
    SYNC_KINDS.split(' ').chain(MASTER_SYNC_KINDS.split(' ')).map(folder_of)
}

fn folder_of(word: &str) -> String {
    if word == "proxymodules" { "_proxy".into() } else { format!("_{word}") }
}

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
    let changed = several(call, SYNC_KINDS)?;
    if call.flag("refresh") {
        refresh(&call.job)?;
    }
    Ok(changed)
}

pub(super) fn all_on_master(call: &Call) -> Result<Reply, CallError> {
    Ok(several(call, MASTER_SYNC_KINDS)?.into())
}

fn several(call: &Call, kinds: &str) -> Result<Map, CallError> {
    let environments = begin(call)?;
    kinds.split(' ').map(|kind| Ok((kind, sync(&call.job, kind, &environments)?))).collect()
}

pub(super) fn one(call: &Call) -> Result<Reply, CallError> {
    let changed = sync(&call.job, synced_kind(call), &begin(call)?)?;
    if synced_kind(call) == "grains" && (call.flag("refresh") || !call.was_given("refresh")) {
        refresh(&call.job)?;
    }
    Ok(changed.into())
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

/// The names, such as `modules.mycheck`, of the files in `_KIND` that changed.
fn sync(job: &Job, word: &str, environments: &[String]) -> Result<Vec<String>, CallError> {
    let folder = folder_of(word);
    let mut files = files(job, &folder, environments)?;
    let mut drivers = [ModuleKind::Proxy, ModuleKind::Resource].into_iter();
    let driver_kind = drivers.find(|kind| kind.folder() == folder);
    let kind = python::KINDS.into_iter().find(|kind| kind.folder() == folder);
    if kind.is_none() && ![GRAINS_FOLDER, UTILS_FOLDER].contains(&&*folder) {
        for file in files.values().filter(|file| is_python(file)) {
            tracing::warn!("{file} is not used: Python modules in {folder} are not supported");
        }
        if driver_kind.is_none() {
            return Ok(Vec::new());
        }
        files.retain(|_, file| !is_python(file));
    }
    if kind.is_some() {
        check_claims(job, &folder, environments, &files)?;
    }
    if let Some(kind) = kind.or(driver_kind) {
        for (name, file) in files.iter().filter(|(_, file)| !is_python(file)) {
            saltern_sandbox::with_progress(|| job.loader().prepare(kind, name, file))?;
        }
    }
    // The files are in place without it, so the sync still gives its answer.
    if let Some(file) = files.values().find(|file| python::module_at(&file.path).is_some())
        && let Err(error) = job.files().unless_cut_off(|| job.python_component(file))?
    {
        tracing::warn!("{error}");
    }
    Ok(job.loader().record_sync(&folder, environments, &files)?.changed)
}

/// As Salt's highstate syncs. Nothing is compiled or run before a state needs it.
pub(crate) fn for_state_run(job: &Job, environments: &[String]) -> Result<(), CallError> {
    for folder in MINION_FOLDERS {
        let files = files(job, folder, environments)?;
        if !files.is_empty() && ![GRAINS_FOLDER, UTILS_FOLDER].contains(&folder) {
            check_claims(job, folder, environments, &files)?;
        }
        let synced = job.loader().record_sync(folder, environments, &files);
        // A state may be what frees a full disk.
        let synced = synced.inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default();
        if synced.is_different && folder == GRAINS_FOLDER {
            refresh(job)?;
            if let Some(errors) = job.lookup(Store::Pillar, "_errors")?.filter(Value::is_truthy) {
                let message = format!("Pillar failed to render with the new grains: {errors}");
                return Err(CallError::failed(message));
            }
        }
    }
    Ok(())
}

/// Warns of each file that claims a built-in's name.
fn check_claims(
    job: &Job,
    folder: &str,
    environments: &[String],
    files: &BTreeMap<String, Found>,
) -> Result<(), CallError> {
    for (name, file) in files.iter().filter(|(_, file)| !is_python(file)) {
        job.loader().check_claim(name, file);
    }
    for file in job.python_files(folder, environments)? {
        for name in job.python_names(&file)? {
            job.loader().check_claim(&name, &file.found);
        }
    }
    Ok(())
}

/// Has the grains made again, for this job, later ones and the master, and with them the pillar.
fn refresh(job: &Job) -> Result<(), CallError> {
    job.reread_grains();
    job.refresh_pillar();
    job.spread(Refresh { machine: true, pillar: true })
}

/// `saltutil.list_extmods`.
pub(super) fn list(call: &Call) -> Result<Reply, CallError> {
    let (environments, mut lists) = (call.job.module_environments(&call.scope), Map::new());
    for folder in MINION_FOLDERS {
        let mut names = call.job.loader().file_names(folder, ".wasm", &environments)?;
        names.extend(call.job.loader().file_names(folder, ".py", &environments)?);
        if !names.is_empty() || ![GRAINS_FOLDER, UTILS_FOLDER].contains(&folder) {
            lists.insert(&folder[1..], Value::from_iter(names));
        }
    }
    Ok(lists.into())
}

fn is_python(file: &Found) -> bool {
    file.path.ends_with(".py")
}

/// The components in a folder and the Python at any depth, by dotted name. The first environment wins.
fn files(
    job: &Job,
    folder: &str,
    environments: &[String],
) -> Result<BTreeMap<String, Found>, CallError> {
    let mut files = BTreeMap::new();
    for saltenv in environments {
        let mut paths = job.files().names(saltenv, folder)?;
        if paths.iter().any(|name| !name.contains('.')) {
            paths = job.files().list(saltenv, folder)?.into_keys().collect();
        }
        let components = paths.iter().filter_map(|path| Some((path.strip_suffix(".wasm")?, path)));
        let python = paths.iter().filter_map(|path| Some((path.strip_suffix(".py")?, path)));
        let wanted = components.filter(|(name, _)| !name.contains('/')).chain(python);
        let wanted = Vec::from_iter(wanted.map(|(name, path)| (name, format!("{folder}/{path}"))));
        wanted.iter().for_each(|(_, path)| job.files().expect(saltenv, path));
        for (name, path) in wanted {
            if let Some(found) = job.files().find(saltenv, &path)? {
                files.entry(name.replace('/', ".")).or_insert(found);
            }
        }
    }
    Ok(files)
}
