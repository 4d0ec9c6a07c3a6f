//! The `saltutil` modules.

use saltern_core::{CallError, Reply};

use super::{Call, Native, sync};
use crate::roots::CACHE_FOLDER;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        "saltutil.sync_all(saltenv=None, refresh=True, extmod_whitelist=None, extmod_blacklist=None, clean_pillar_cache=False)",
        "Lists the custom modules of each kind that are new or changed since the last sync, and compiles them. They work without one.",
        |call| Ok(sync::all(call)?.into()),
    )
    .changing(),
    Native::data(
        "saltutil.sync_modules(saltenv=None, refresh=True, extmod_whitelist=None, extmod_blacklist=None)",
        "As saltutil.sync_all, for `_modules`.",
        sync::one,
    )
    .changing(),
    Native::data(
        "saltutil.sync_states(saltenv=None, refresh=True, extmod_whitelist=None, extmod_blacklist=None)",
        "As saltutil.sync_all, for `_states`.",
        sync::one,
    )
    .changing(),
    Native::data(
        "saltutil.sync_grains(saltenv=None, refresh=True, extmod_whitelist=None, extmod_blacklist=None, clean_pillar_cache=False)",
        "As saltutil.sync_all, for `_grains`. The grains and the pillar are then refreshed.",
        sync::one,
    )
    .changing(),
    Native::data(
        "saltutil.sync_utils(saltenv=None, refresh=True, extmod_whitelist=None, extmod_blacklist=None)",
        "As saltutil.sync_all, for `_utils`.",
        sync::one,
    )
    .changing(),
    Native::data(
        "saltutil.sync_proxymodules(saltenv=None, refresh=False, extmod_whitelist=None, extmod_blacklist=None)",
        "As saltutil.sync_all, for `_proxy`.",
        sync::one,
    )
    .changing(),
    Native::data(
        "saltutil.sync_resources(saltenv=None, refresh=False, extmod_whitelist=None, extmod_blacklist=None)",
        "As saltutil.sync_all, for `_resources`.",
        sync::one,
    )
    .changing(),
    Native::data("saltutil.list_extmods()", "The custom modules, by kind.", sync::list),
    Native::data("saltutil.refresh_modules(**kwargs)", "Has the rest of this job look for its modules again.", |call| {
        call.job.refresh_modules();
        Ok(true.into())
    }),
    Native::data("saltutil.clear_cache()", "Deletes compiled modules, the copies of a master's files, and all that modules have cached.", clear_cache).changing(),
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
            sync::one,
        )
        .changing()
    };
}

pub(super) const RUNNERS: &[Native] = &[
    Native::data(
        "saltutil.sync_all(saltenv='base', extmod_whitelist=None, extmod_blacklist=None)",
        "Lists the master's custom modules of each kind that are new or changed since the last sync, and compiles them. They work without one.",
        sync::all_on_master,
    )
    .changing(),
    sync_runner!("runners"),
    sync_runner!("modules"),
    sync_runner!("states"),
    sync_runner!("grains"),
    sync_runner!("utils"),
];

pub(super) const STATES: &[Native] = &[
    Native::state(
        "saltutil.sync_all(name, saltenv=None, refresh=True, extmod_whitelist=None, extmod_blacklist=None)",
        "Reports as changes the custom modules that are new or changed since the last sync.",
        sync::state,
    ),
    Native::state(
        "saltutil.sync_modules(name, saltenv=None, extmod_whitelist=None, extmod_blacklist=None)",
        "As saltutil.sync_all, for `_modules`.",
        sync::state,
    ),
    Native::state(
        "saltutil.sync_states(name, saltenv=None, extmod_whitelist=None, extmod_blacklist=None)",
        "As saltutil.sync_all, for `_states`.",
        sync::state,
    ),
    Native::state(
        "saltutil.sync_grains(name, saltenv=None, extmod_whitelist=None, extmod_blacklist=None)",
        "As saltutil.sync_all, for `_grains`.",
        sync::state,
    ),
    Native::state(
        "saltutil.sync_utils(name, saltenv=None, extmod_whitelist=None, extmod_blacklist=None)",
        "As saltutil.sync_all, for `_utils`.",
        sync::state,
    ),
];

fn clear_cache(call: &Call) -> Result<Reply, CallError> {
    for name in ["compiled", "modules", CACHE_FOLDER] {
        let folder = call.job.engine().config().cache_dir().join(name);
        if folder.exists() {
            std::fs::remove_dir_all(&folder).map_err(|error| {
                CallError::failed(format!("cannot delete {}: {error}", folder.display()))
            })?;
        }
    }
    Ok(true.into())
}
