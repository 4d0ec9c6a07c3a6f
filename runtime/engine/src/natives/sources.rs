//! The part of the `cp` execution module that lists the file roots, and that talks to a master.

use saltern_core::{CallError, Reply};
use saltern_value::{Map, Value, map};

use super::{Call, Native};
use crate::roots::Entry;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data("cp.envs()", "The environments of the file roots.", |call| {
        let mut environments = call.job.files().environments()?;
        environments.sort();
        Ok(environments.into())
    }),
    Native::data(
        "cp.current_saltenv()",
        "The environment that a `salt://` URL means here if it names none.",
        |call| Ok(Value::from(call.scope.saltenv()).into()),
    ),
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
    Native::data(
        "cp.push_piece(path, offset, size, data)",
        "For `cp.push`: sends the master part of a file of `size` bytes, and says whether it was taken.",
        push_piece,
    )
    .changing(),
];

fn saltenv(call: &Call) -> String {
    if call.flag("saltenv") { call.text("saltenv") } else { call.job.saltenv() }
}

fn entries(call: &Call) -> Result<impl Iterator<Item = (String, Entry)>, CallError> {
    let prefix = call.optional_text("prefix").unwrap_or_default();
    Ok(call.job.files().starting_with(&saltenv(call), &prefix)?.into_iter())
}

fn push_piece(call: &Call) -> Result<Reply, CallError> {
    let master = call.job.engine().upstream().ok_or_else(|| {
        CallError::failed("there is no master to push files to\nhint: leave out --local")
    })?;
    let fields = map! {
        "path" => Value::from_iter(call.text("path").split('/').filter(|name| !name.is_empty())),
        "loc" => call.value("offset")?,
        "size" => call.value("size")?,
        "data" => call.value("data")?,
    };
    Ok((master.request("_file_recv", fields)? == Value::Bool(true)).into())
}
