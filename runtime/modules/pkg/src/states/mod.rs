pub mod current;
pub mod held;
pub mod installed;
pub mod removed;

use salt::prelude::*;

use crate::manager::{Options, Step};
use crate::targets::Selection;

/// What the states that install or remove have in common.
#[derive(Arguments)]
pub struct Packages {
    /// The package.
    name: String,
    selection: Selection,
    options: Options,
}

/// What the states that install have in common.
#[derive(Arguments)]
pub struct Installing {
    /// Whether to refresh the lists of packages when they are needed. By default, once a run and after a change of repositories.
    refresh: Option<bool>,
    /// apt: a path or URL of answers for debconf.
    debconf: Option<String>,
}

/// Applies the state again after a change to something that it watches.
#[salt::function]
pub fn mod_watch(
    packages: Packages,
    installing: Installing,
    keeping: installed::Keeping,
    /// The state's function.
    sfun: String,
    extra: Extra,
) -> Result<Outcome> {
    match sfun.as_str() {
        "installed" => installed::installed(packages, installing, keeping, extra),
        "latest" => current::latest(packages, installing, extra),
        "removed" => removed::remove(&packages, Step::Remove),
        "purged" => removed::remove(&packages, Step::Purge),
        _ => bail!("pkg.{sfun} does not work with the watch requisite"),
    }
}
