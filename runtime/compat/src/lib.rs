//! `compat.check`: reads a Salt config, its states and its pillar, and lists what would not work.
//!
//! It renders no template and runs none of the user's Python, and it writes only to a temporary
//! folder. It has no list of what is supported: it asks the code that would refuse.
//!
//! It knows nothing of command lines or outputters.

mod catalog;
mod config;
mod entries;
mod neighbours;
mod outline;
mod probe;
mod python;
mod report;
mod states;
mod templates;
mod top;
mod tree;

use std::path::Path;

use anyhow::{Context, Result};
use saltern_core::config::{Config, Role};
use saltern_engine::Surroundings;
use saltern_value::Map;
use tempfile::TempDir;

use self::catalog::Catalog;
use self::config::Written;
use self::probe::Probe;
pub use self::report::Report;

/// Refuses a config with one of its faults, and changes nothing.
pub type ConfigCheck = fn(&Config) -> Result<()>;

pub struct Request<'a> {
    pub role: Role,
    pub config_dir: Option<&'a Path>,
    /// From the command line.
    pub overrides: Map,
    /// The caller's own, beside those of the daemons.
    pub config_checks: &'a [ConfigCheck],
    pub surroundings: fn(&Config) -> Surroundings,
}

struct Check {
    report: Report,
    /// Without what was refused.
    config: Config,
    catalog: Catalog,
    probe: Probe,
    /// Of the Python files in folders of modules, which may import each other.
    module_paths: Vec<String>,
    scratch: TempDir,
}

/// Also gives the config, without what was refused.
pub fn check(request: Request) -> Result<(Report, Config)> {
    let scratch = TempDir::with_prefix("saltern-compat-").context("cannot make a folder")?;
    let mut report = Report::default();
    let checks = config::checks(request.role, request.config_checks);
    let written =
        Written::read(request.role, request.config_dir, request.overrides, &checks, &mut report)?;
    let config = written.config.clone();
    let surroundings = (request.surroundings)(&config);
    let mut check = Check {
        probe: Probe::new(&config, surroundings.builtins, scratch.path())?,
        catalog: Catalog::new(&config, &surroundings, scratch.path())?,
        module_paths: Vec::new(),
        report,
        config,
        scratch,
    };
    if let Err(error) = check.catalog.files().environments() {
        check.unfetched(&written.place("gitfs_remotes", None), &error.message);
        let local = check.config.replacing("fileserver_backend", None);
        check.catalog = Catalog::new(&local, &surroundings, check.scratch.path())?;
    }
    // The functions of these must be known before any call is judged.
    check.custom_modules()?;
    check.config_entries(&written);
    check.node_groups(&written);
    check.neighbours(&written)?;
    check.trees(&written)?;
    Ok((check.report, check.config))
}
