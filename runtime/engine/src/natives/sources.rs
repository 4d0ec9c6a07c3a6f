//! The part of the `cp` execution module that lists the file roots.

use saltern_core::CallError;
use saltern_value::{Map, Value};

use super::{Call, Native};
use crate::roots::Entry;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data("cp.envs()", "The environments of the file roots.", |call| {
        let mut environments = call.job.files().environments();
        environments.sort();
        Ok(environments.into())
    }),
    Native::data("cp.list_states(saltenv=None)", "The names of all SLS files.", |call| {
        Ok(call.job.files().list_sls(&saltenv(call))?.into())
    }),
    Native::data(
        "cp.list_master(saltenv=None, prefix='')",
        "The `salt://` files whose paths start with `prefix`.",
        |call| {
            Ok(Value::from_iter(
                entries(call)?.filter(|(_, entry)| !entry.is_folder).map(|(path, _)| path),
            )
            .into())
        },
    ),
    Native::data(
        "cp.list_master_dirs(saltenv=None, prefix='')",
        "The `salt://` folders whose paths start with `prefix`.",
        |call| {
            Ok(Value::from_iter(
                entries(call)?.filter(|(_, entry)| entry.is_folder).map(|(path, _)| path),
            )
            .into())
        },
    ),
    Native::data(
        "cp.list_master_symlinks(saltenv=None, prefix='')",
        "The `salt://` links whose paths start with `prefix`, each with its target.",
        |call| {
            Ok(Map::from_iter(entries(call)?.filter_map(|(path, entry)| Some((path, entry.link?))))
                .into())
        },
    ),
];

fn saltenv(call: &Call) -> String {
    if call.flag("saltenv") { call.text("saltenv") } else { call.job.saltenv() }
}

fn entries(call: &Call) -> Result<impl Iterator<Item = (String, Entry)>, CallError> {
    let prefix = call.optional_text("prefix").unwrap_or_default().trim_matches('/').to_owned();
    // Only the folder that the prefix names is walked.
    let folder = prefix[..prefix.rfind('/').map_or(0, |slash| slash + 1)].to_owned();
    let below = call.job.files().list(&saltenv(call), &folder)?.into_iter();
    Ok(below
        .map(move |(path, entry)| (format!("{folder}{path}"), entry))
        .filter(move |(path, _)| path.starts_with(&prefix)))
}
