//! Git repositories, through the `git` program.
//!
//! A password reaches git only in its environment: never in an argument, a message or a
//! repository's config. A state discards a commit or an edit only under the option that says so.

mod config;
mod functions;
mod network;
mod queries;
mod remote;
mod repo;
mod states;

salt::execution_module!(
    functions::add,
    functions::branch,
    functions::checkout,
    functions::commit,
    functions::init,
    functions::merge,
    functions::remote_set,
    functions::reset,
    functions::rm,
    functions::tag,
    network::clone,
    network::fetch,
    network::ls_remote,
    network::pull,
    network::push,
    network::remote_refs,
    network::submodule,
    queries::current_branch,
    queries::describe,
    queries::diff,
    queries::is_worktree,
    queries::list_branches,
    queries::list_tags,
    queries::remote_get,
    queries::remotes,
    queries::rev_parse,
    queries::revision,
    queries::status,
    queries::version,
    config::config_get,
    config::config_get_regexp,
    config::config_set,
    config::config_unset,
);
salt::state_module!(
    states::latest::latest,
    states::detached::detached,
    states::simple::cloned,
    states::simple::present,
    states::config::config_set,
    states::config::config_unset,
);
