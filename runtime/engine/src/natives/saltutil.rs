//! The `saltutil` modules. Modules load straight from the file roots, so a sync copies
//! nothing: it reports what changed since the last one.

use saltern_core::digest::Algorithm;
use saltern_core::{CallError, ModuleKind, Outcome, Reply};
use saltern_value::{Map, Value, map};

use super::{Call, Native};
use crate::store::Record;

/// The keys of `sync_all`. Only `modules` and `states` can list anything.
const SYNC_KINDS: &str = "tops clouds beacons modules states sdb grains renderers returners output \
                          utils log_handlers executors proxymodules engines thorium serializers \
                          matchers resources pillar wrapper";
/// The keys of the runner, where `runners` can too.
const MASTER_SYNC_KINDS: &str = "clouds modules states grains renderers returners output proxymodules \
                                 runners wheel engines thorium queues pillar utils sdb cache \
                                 fileserver tops tokens serializers executors wrapper roster";

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        "saltutil.sync_all(saltenv=None, refresh=True, extmod_whitelist=None, extmod_blacklist=None, clean_pillar_cache=False)",
        "Lists the custom modules of each kind that are new or changed since the last sync. They work without one.",
        |call| Ok(sync_all(call)?.into()),
    )
    .changing(),
    Native::data(
        "saltutil.sync_modules(saltenv=None, refresh=True, extmod_whitelist=None, extmod_blacklist=None)",
        "As saltutil.sync_all, for `_modules`.",
        sync_one,
    )
    .changing(),
    Native::data(
        "saltutil.sync_states(saltenv=None, refresh=True, extmod_whitelist=None, extmod_blacklist=None)",
        "As saltutil.sync_all, for `_states`.",
        sync_one,
    )
    .changing(),
    Native::data(
        "saltutil.sync_grains(saltenv=None, refresh=True, extmod_whitelist=None, extmod_blacklist=None, clean_pillar_cache=False)",
        "Warns of each file in `_grains`: grain modules are not supported.",
        sync_one,
    )
    .changing(),
    Native::data("saltutil.list_extmods()", "The custom modules, by kind.", |call| {
        let environments = call.job.module_environments(&call.scope);
        let names = |kind| Value::from_iter(call.job.loader().custom_names(kind, &environments));
        Ok(map! { "modules" => names(ModuleKind::Execution), "states" => names(ModuleKind::State) }.into())
    }),
    Native::data("saltutil.refresh_modules(**kwargs)", "Has the rest of this job look for its modules again.", |call| {
        call.job.refresh_modules();
        Ok(true.into())
    }),
    Native::data(
        "saltutil.refresh_pillar(wait=False, timeout=30, clean_cache=True)",
        "Has the pillar compiled again for the rest of this job.",
        |call| {
            call.job.refresh_pillar();
            Ok(true.into())
        },
    ),
    Native::data(
        "saltutil.refresh_grains(refresh_pillar=True, clean_pillar_cache=False)",
        "Has the grains gathered again, and the pillar compiled again unless `refresh_pillar` is False.",
        |call| {
            call.job.refresh_grains();
            if call.flag("refresh_pillar") {
                call.job.refresh_pillar();
            }
            Ok(true.into())
        },
    ),
    Native::data("saltutil.clear_cache()", "Deletes compiled modules and all that modules have cached.", clear_cache).changing(),
];

/// A runner that lists what changed in one folder.
macro_rules! sync_runner {
    ($kind:literal) => {
        Native::data(
            concat!(
                "saltutil.sync_",
                $kind,
                "(saltenv='base', extmod_whitelist=None, extmod_blacklist=None)"
            ),
            concat!("As saltutil.sync_all, for `_", $kind, "`."),
            sync_one,
        )
        .changing()
    };
}

pub(super) const RUNNERS: &[Native] = &[
    Native::data(
        "saltutil.sync_all(saltenv='base', extmod_whitelist=None, extmod_blacklist=None)",
        "Lists the master's custom modules of each kind that are new or changed since the last sync. They work without one.",
        |call| Ok(sync_kinds(call, MASTER_SYNC_KINDS)?.into()),
    )
    .changing(),
    sync_runner!("runners"),
    sync_runner!("modules"),
    sync_runner!("states"),
];

pub(super) const STATES: &[Native] = &[
    Native::state(
        "saltutil.sync_all(name, saltenv=None, refresh=True, extmod_whitelist=None, extmod_blacklist=None)",
        "Reports as changes the custom modules that are new or changed since the last sync.",
        sync_state,
    ),
    Native::state(
        "saltutil.sync_modules(name, saltenv=None, extmod_whitelist=None, extmod_blacklist=None)",
        "As saltutil.sync_all, for `_modules`.",
        sync_state,
    ),
    Native::state(
        "saltutil.sync_states(name, saltenv=None, extmod_whitelist=None, extmod_blacklist=None)",
        "As saltutil.sync_all, for `_states`.",
        sync_state,
    ),
    Native::state(
        "saltutil.sync_grains(name, saltenv=None, extmod_whitelist=None, extmod_blacklist=None)",
        "Warns of each file in `_grains`: grain modules are not supported.",
        sync_state,
    ),
];

fn sync_state(call: &Call) -> Result<Outcome, CallError> {
    if call.scope.dry_run {
        let comment = format!("{} would have been run", call.function());
        return Ok(Outcome { comment, ..Outcome::default() });
    }
    let (mut changes, comment) = match synced_kind(call) {
        "all" => (sync_all(call)?, "Sync performed".into()),
        kind => (map! { kind => sync(call, kind)? }, format!("Updated {kind}.")),
    };
    changes.retain(|_, names| names.is_truthy());
    let comment = if changes.is_empty() { "No updates to sync".into() } else { comment };
    Ok(Outcome { result: Some(true), changes, comment, ..Outcome::default() })
}

fn synced_kind(call: &Call) -> &'static str {
    call.function().trim_start_matches("saltutil.sync_")
}

fn sync_all(call: &Call) -> Result<Map, CallError> {
    if call.flag("refresh") {
        call.job.refresh_pillar();
    }
    sync_kinds(call, SYNC_KINDS)
}

fn sync_kinds(call: &Call, kinds: &str) -> Result<Map, CallError> {
    kinds.split(' ').map(|kind| Ok((kind, sync(call, kind)?))).collect()
}

fn sync_one(call: &Call) -> Result<Reply, CallError> {
    Ok(sync(call, synced_kind(call))?.into())
}

/// The names, such as `modules.mycheck`, of the components in `_KIND` that changed.
fn sync(call: &Call, kind: &str) -> Result<Vec<String>, CallError> {
    call.refuse("extmod_whitelist")?;
    call.refuse("extmod_blacklist")?;
    call.job.refresh_modules();
    let environments = match call.value("saltenv")? {
        Value::Null => call.job.module_environments(&call.scope),
        Value::Str(names) => names.split(',').map(String::from).collect(),
        names => names.one_or_many().iter().map(Value::to_string).collect(),
    };
    let (files, mut digests) = (call.job.files(), Map::new());
    for saltenv in environments.iter().rev() {
        for name in files.list(saltenv, &format!("_{kind}"))?.into_keys() {
            let Some(found) = files.find(saltenv, &format!("_{kind}/{name}")) else { continue };
            if name.ends_with(".py") {
                tracing::warn!(
                    "{} is a Python module, which is not supported",
                    found.file.display()
                );
            } else if let Some(module) = name
                .strip_suffix(".wasm")
                .filter(|_| ["modules", "states", "runners"].contains(&kind))
            {
                let digest = std::fs::File::open(&found.file)
                    .and_then(|mut file| Algorithm::Sha256.hex_of_stream(&mut file));
                let digest = digest.map_err(|error| {
                    CallError::failed(format!("cannot read {}: {error}", found.file.display()))
                })?;
                digests.insert(format!("{kind}.{module}"), digest);
            }
        }
    }
    let mut changed = Vec::new();
    if !digests.is_empty() {
        Record(call.job.engine().config().cache_dir().join("synced.json")).change(|known| {
            changed.extend(
                digests
                    .iter()
                    .filter(|(name, digest)| known.get(*name) != Some(digest))
                    .map(|(name, _)| name.to_string()),
            );
            known.extend(digests);
        })?;
    }
    Ok(changed)
}

fn clear_cache(call: &Call) -> Result<Reply, CallError> {
    for name in ["compiled", "modules"] {
        let folder = call.job.engine().config().cache_dir().join(name);
        if folder.exists() {
            std::fs::remove_dir_all(&folder).map_err(|error| {
                CallError::failed(format!("cannot delete {}: {error}", folder.display()))
            })?;
        }
    }
    Ok(true.into())
}
