//! Packages: building them, signed repositories, and what is installed.
//!
//! It knows nothing of running states or modules, and nothing of a terminal: the built-in modules
//! and formulas, and a [`Console`], are passed in.

mod archive;
mod arrival;
mod catalog;
mod change;
mod consent;
mod contents;
mod disk;
mod formula;
mod generation;
mod git;
mod hooks;
mod lockfile;
mod modules;
mod pack;
mod package;
mod parallel;
mod paths;
mod plan;
mod platform;
mod query;
mod record;
mod repo;
mod repos;
mod requirement;
mod resolve;
mod rollback;
mod settings;
mod store;
mod version;

use std::path::Path;

use anyhow::Result;
use saltern_core::config::Config;
use saltern_core::manifest::Builtin;
use saltern_core::{Diagnostic, ModuleKind};

pub use change::{Allow, Install};
pub use generation::Installed;
pub use hooks::Hook;
pub use pack::Build;
use paths::Paths;
pub use repo::list::Trust;
pub use repo::{Publish, Task};
use settings::Settings;

/// The installed packages' roots, which stay whole for as long as the result lives.
///
/// It reads one small file, and creates nothing.
pub fn installed(config: &Config) -> Result<Installed, Diagnostic> {
    Installed::open(&Paths::new(config.root_dir()))
        .map_err(|error| Diagnostic::new(format!("{error:#}")))
}

/// The name to give `spm install` to get this module, going by the indexes on disk and `builtin`.
///
/// It is for a hint, so whatever cannot be read counts as empty.
pub fn provider(
    config: &Config,
    formulas: FormulaFiles,
    kind: ModuleKind,
    module: &str,
) -> Option<String> {
    let mut repos = repo::list::load(&settings::repos_config(config)).unwrap_or_default();
    repos.retain(repo::list::Repo::is_enabled);
    query::provider(&Paths::new(config.root_dir()), &repos, formulas, kind, module)
}

/// Fails unless these bytes are a package's archive. It reads nothing else.
pub fn check_archive(archive: &[u8]) -> Result<()> {
    archive::read(archive, "in memory").map(drop)
}

/// Fails unless these bytes are a FORMULA whose dependencies and hooks can be read.
pub fn check_formula(yaml: &[u8]) -> Result<()> {
    let formula = formula::Formula::parse(yaml)?;
    formula.required()?;
    hooks::parse(yaml, &formula).map(drop)
}

/// The files of the `builtin` repository, by paths such as `nginx-formula/FORMULA`.
pub type FormulaFiles = &'static [(&'static str, &'static [u8])];

/// What is compiled into the program.
#[derive(Clone, Copy)]
pub struct Builtins {
    pub modules: &'static [Builtin],
    /// Whether the engine itself has a module of this name, as it has `state` and `pillar`.
    pub is_native_module: fn(&str) -> bool,
    pub formulas: FormulaFiles,
    /// The release of Salt that a FORMULA's `minimum_version` is held against.
    pub salt_version: &'static str,
    /// The `os_family` grain of the minion with this config.
    pub os_family: fn(&Config) -> Result<String>,
    /// Fails unless the minion with this config could load the `.wasm` file.
    pub link: fn(&Config, &Path) -> Result<()>,
    /// Applies a hook's states, with the config in this folder.
    pub run_hook: fn(&Path, &Hook) -> Result<()>,
}

impl Builtins {
    fn has_module(&self, name: &str) -> bool {
        (self.is_native_module)(name) || self.modules.iter().any(|module| module.name == name)
    }
}

/// The operator.
pub trait Console {
    /// A command's whole result: as text, which may be empty, and as data for programs.
    fn report(&self, text: &str, data: serde_json::Value);
    /// Anything else worth telling.
    fn note(&self, text: &str);
    /// No answer means no.
    fn confirm(&self, question: &str) -> bool;
    /// Shows a download until the result is dropped. That is called with each part's size.
    fn progress(&self, _name: &str, _size: Option<u64>) -> Box<dyn FnMut(u64)> {
        Box::new(|_| ())
    }
}

/// The commands of `spm`, a method each.
pub struct Spm<'a> {
    config: &'a Config,
    settings: Settings,
    paths: Paths,
    builtins: Builtins,
    console: &'a dyn Console,
}

impl<'a> Spm<'a> {
    pub fn new(config: &'a Config, builtins: Builtins, console: &'a dyn Console) -> Result<Self> {
        let (settings, paths) = (Settings::new(config)?, Paths::new(config.root_dir()));
        Ok(Self { config, settings, paths, builtins, console })
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
