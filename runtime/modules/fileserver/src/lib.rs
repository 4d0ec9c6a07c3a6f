//! Lists what the master serves as `salt://` files. It reads its roots as they are, so it has no
//! cache to update or clear, and no lock.

use std::collections::BTreeSet;

use salt::job;
use salt::prelude::*;

salt::runner_module!(
    envs,
    file_list,
    dir_list,
    empty_dir_list,
    symlink_list,
    update,
    clear_cache,
    clear_file_list_cache,
    clear_lock,
    lock,
);

/// A choice of backends that includes the only one there is.
struct Roots;

impl FromValue for Roots {
    fn type_name() -> String {
        "text".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        let names = Vec::<String>::from_value(value)?.join(",");
        let is_roots = |name: &str| name == "roots" || name.starts_with('-') && name != "-roots";
        ensure!(names.split(',').map(str::trim).all(is_roots), "can only be roots");
        Ok(Self)
    }
}

#[derive(Arguments)]
struct Listing {
    /// The environment.
    #[default("base")]
    saltenv: String,
    /// Only `roots`.
    _backend: Option<Roots>,
}

/// The environments.
#[salt::function]
fn envs(
    /// Only `roots`.
    _backend: Option<Roots>,
    /// Whether to list them under the name of their backend.
    sources: bool,
) -> Result<Value> {
    let environments = job::call("cp.envs", [(); 0])?;
    Ok(if sources { map! { "roots" => environments }.into() } else { environments })
}

/// The files of an environment.
#[salt::function]
fn file_list(listing: Listing) -> Result<Vec<String>> {
    FromValue::from_value(job::call("cp.list_master", [listing.saltenv])?)
}

/// The folders of an environment.
#[salt::function]
fn dir_list(listing: Listing) -> Result<Vec<String>> {
    FromValue::from_value(job::call("cp.list_master_dirs", [listing.saltenv])?)
}

/// The folders of an environment that have nothing in them.
#[salt::function]
fn empty_dir_list(listing: Listing) -> Result<Vec<String>> {
    let files = file_list(Listing { saltenv: listing.saltenv.clone(), _backend: None })?;
    let folders = dir_list(listing)?;
    let parents = files.iter().chain(&folders).filter_map(|path| Some(path.rsplit_once('/')?.0));
    let parents = BTreeSet::from_iter(parents);
    Ok(folders.iter().filter(|folder| !parents.contains(folder.as_str())).cloned().collect())
}

/// The links of an environment, each with its target.
#[salt::function]
fn symlink_list(listing: Listing) -> Result<Value> {
    job::call("cp.list_master_symlinks", [listing.saltenv])
}

/// Answers `True`: a change to the roots is served at once.
#[salt::function]
fn update(
    /// Only `roots`.
    _backend: Option<Roots>,
) -> bool {
    true
}

/// Says that nothing was cleared: the roots have no cache.
#[salt::function]
fn clear_cache(
    /// Only `roots`.
    _backend: Option<Roots>,
) -> String {
    "No cache was cleared".into()
}

/// Lists no cleared cache: the roots are listed afresh each time.
#[salt::function]
fn clear_file_list_cache(
    /// The environments.
    _saltenv: Option<Value>,
    /// Only `roots`.
    _backend: Option<Roots>,
) -> Map {
    Map::new()
}

#[derive(Arguments)]
struct Lock {
    /// Only `roots`.
    _backend: Option<Roots>,
    /// Has no effect on the roots.
    _remote: Option<Value>,
}

/// Says that nothing was removed: the roots have no lock.
#[salt::function]
fn clear_lock(_lock: Lock) -> String {
    "No locks were removed".into()
}

/// Says that nothing was set: the roots have no lock.
#[salt::function]
fn lock(_lock: Lock) -> String {
    "No locks were set".into()
}
