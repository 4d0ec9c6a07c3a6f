//! The runners that list what a master serves, and that fetch its git remotes.

use std::collections::BTreeSet;

use saltern_core::{CallError, Reply};
use saltern_value::{Map, Value};

use super::{Call, Native};
use crate::git::Backend;
use crate::roots::{Folders, Listing, Roots, split};

pub(super) const FILESERVER: &[Native] = &[
    Native::data(
        "fileserver.envs(backend=None, sources=False)",
        "The environments, under the name of their backend with `sources`. `backend` lists those to use, or with a `-` before each, those to leave out.",
        environments,
    ),
    Native::data("fileserver.file_list(saltenv='base', backend=None)", "The files of an environment.", |call| {
        Ok(paths(&listing(call)?, false).collect::<Value>().into())
    }),
    Native::data("fileserver.dir_list(saltenv='base', backend=None)", "The folders of an environment.", |call| {
        Ok(paths(&listing(call)?, true).collect::<Value>().into())
    }),
    Native::data(
        "fileserver.empty_dir_list(saltenv='base', backend=None)",
        "The folders of an environment that have nothing in them.",
        |call| {
            let listing = listing(call)?;
            let parents = BTreeSet::from_iter(listing.keys().map(|path| split(path).0));
            Ok(Value::from_iter(paths(&listing, true).filter(|path| !parents.contains(path))).into())
        },
    ),
    Native::data(
        "fileserver.symlink_list(saltenv='base', backend=None)",
        "The links of an environment, each with its target.",
        |call| {
            let links = listing(call)?.into_iter().filter_map(|(path, it)| Some((path, it.link?)));
            Ok(Map::from_iter(links).into())
        },
    ),
    Native::data(
        "fileserver.update(backend=None, remotes=None)",
        "Fetches the gitfs remotes, or those with the names or URLs in `remotes`. It fails if one cannot be fetched.",
        update,
    )
    .changing(),
    Native::data(
        "fileserver.clear_cache(backend=None)",
        "Says that nothing was cleared: no cache can be out of date.",
        |call| backends(call).map(|_| Value::from("No cache was cleared").into()),
    ),
    Native::data(
        "fileserver.clear_file_list_cache(saltenv=None, backend=None)",
        "Lists no cleared cache: files are listed afresh each time.",
        |call| backends(call).map(|_| Map::new().into()),
    ),
    Native::data(
        "fileserver.clear_lock(backend=None, remote=None)",
        "Says that nothing was removed: no lock outlives its fetch.",
        |call| backends(call).map(|_| Value::from("No locks were removed").into()),
    ),
    Native::data(
        "fileserver.lock(backend=None, remote=None)",
        "Fails for gitfs, whose fetches cannot be held back. The roots have no lock to set.",
        |call| match backends(call)?.contains(&Backend::Git) {
            true => Err(CallError::failed(
                "gitfs cannot be locked\nhint: to hold a remote, set its `base` or `all_saltenvs` to a tag or commit",
            )),
            false => Ok(Value::from("No locks were set").into()),
        },
    ),
];

pub(super) const GIT_PILLAR: &[Native] = &[Native::data(
    "git_pillar.update(branch=None, repo=None)",
    "Fetches the pillar's git remotes, or those with this `branch` and this name or URL. Each gives `True` if it changed, `None` if not, and `False` if it failed.",
    update_pillar,
)
.changing()];

/// An argument that is a list, or text with commas.
fn names(call: &Call, argument: &str) -> Result<Vec<String>, CallError> {
    let given = call.value(argument)?;
    let texts = Vec::from_iter(
        given.one_or_many().iter().filter(|it| it.is_truthy()).map(Value::to_string),
    );
    Ok(texts.iter().flat_map(|text| text.split(',')).map(|name| name.trim().into()).collect())
}

/// The configured backends that `backend` chooses.
fn backends(call: &Call) -> Result<Vec<Backend>, CallError> {
    let mut chosen = Vec::from_iter(Backend::configured(call.job.engine().config()));
    let (left_out, named): (Vec<_>, Vec<_>) =
        names(call, "backend")?.into_iter().partition(|it| it.starts_with('-'));
    if !named.is_empty() {
        let read = |name: &String| {
            Backend::named(name).filter(|backend| chosen.contains(backend)).ok_or_else(|| {
                CallError::invalid(format!("the backend '{name}' is not in fileserver_backend"))
            })
        };
        chosen = named.iter().map(read).collect::<Result<_, _>>()?;
    }
    chosen.retain(|backend| {
        !left_out.iter().any(|name| Backend::named(&name[1..]) == Some(*backend))
    });
    Ok(chosen)
}

/// The packages count as roots.
fn served(call: &Call, backends: &[Backend]) -> Result<Folders, CallError> {
    let folders = call
        .job
        .files()
        .folders()
        .ok_or_else(|| CallError::failed("only a master serves files"))?;
    let is_whole = !call.flag("backend") && !call.flag("sources");
    let folders = folders.with_backends(backends);
    Ok(if is_whole || backends.contains(&Backend::Roots) {
        folders
    } else {
        folders.without_packages()
    })
}

fn listing(call: &Call) -> Result<Listing, CallError> {
    served(call, &backends(call)?)?.list(&call.text("saltenv"), "")
}

fn paths(listing: &Listing, are_folders: bool) -> impl Iterator<Item = &str> {
    listing.iter().filter(move |(_, it)| it.is_folder == are_folders).map(|(path, _)| path.as_str())
}

fn environments(call: &Call) -> Result<Reply, CallError> {
    let of = |backends: &[Backend]| {
        let names = Roots::from(served(call, backends)?).environments()?;
        Ok::<_, CallError>(Value::from_iter(BTreeSet::from_iter(names)))
    };
    let backends = backends(call)?;
    if !call.flag("sources") {
        return Ok(of(&backends)?.into());
    }
    let name = |backend| if backend == Backend::Git { "gitfs" } else { "roots" };
    let sources = backends.into_iter().map(|backend| Ok((name(backend), of(&[backend])?)));
    Ok(sources.collect::<Result<Map, CallError>>()?.into())
}

fn update(call: &Call) -> Result<Reply, CallError> {
    if backends(call)?.contains(&Backend::Git) {
        let names = names(call, "remotes")?;
        let fetched = call.job.engine().repositories().fetch_files(&names);
        if fetched.is_empty() && !names.is_empty() {
            return Err(CallError::invalid("`remotes` names none of gitfs_remotes"));
        }
        fetched.into_iter().try_for_each(|(_, outcome)| outcome.map(drop))?;
    }
    Ok(true.into())
}

fn update_pillar(call: &Call) -> Result<Reply, CallError> {
    let (branch, repo) = (call.optional_text("branch"), call.optional_text("repo"));
    let fetched = call.job.engine().repositories().fetch_pillar(branch.as_deref(), repo.as_deref());
    if fetched.is_empty() {
        return Err(CallError::failed(match branch.or(repo) {
            Some(_) => "Specified git branch/repo not found in ext_pillar config",
            None => "No git_pillar remotes are configured",
        }));
    }
    let retcode = fetched.iter().any(|(_, outcome)| outcome.is_err()).into();
    let results =
        fetched.into_iter().map(|(id, it)| (id, it.map_or(Some(false), |new| new.then_some(true))));
    Ok(Reply { value: Map::from_iter(results).into(), retcode })
}
