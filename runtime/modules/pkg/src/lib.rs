//! The system's packages. [`manager::Manager`] is all that differs between apt and dnf; the
//! functions and states above it are the same for both.

mod apt;
mod changes;
mod database;
mod dnf;
mod holds;
mod manager;
mod queries;
mod repositories;
mod states;
mod targets;
mod transaction;
mod version;

salt::execution_module!(
    queries::version,
    queries::latest_version,
    queries::latest_version as "available_version",
    queries::upgrade_available,
    queries::list_pkgs,
    queries::list_repo_pkgs,
    queries::list_upgrades,
    queries::version_cmp,
    queries::normalize_name,
    queries::owner,
    queries::file_list,
    queries::file_dict,
    changes::refresh_db,
    changes::install,
    changes::remove,
    changes::purge,
    changes::upgrade,
    changes::autoremove,
    repositories::list_repos,
    repositories::get_repo,
    repositories::mod_repo,
    repositories::del_repo,
    holds::hold,
    holds::unhold,
    holds::list_holds,
    holds::get_selections,
);
salt::state_module!(
    states::installed::installed,
    states::current::latest,
    states::current::uptodate,
    states::removed::removed,
    states::removed::purged,
    states::held::held,
    states::held::unheld,
    states::mod_watch,
);
