//! What all jobs share.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use saltern_core::CallError;
use saltern_core::config::Config;
use saltern_core::manifest::Builtin;

use crate::component::Components;
use crate::grains::Grains;
use crate::roots::{Roots, Rules};
use crate::{Job, lock};

/// Given a module's name, finds an installable package that has it. Asked only to word an error.
pub type PackageFinder = Box<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// The installed packages. Their folders must stay as they are while the engine lives.
#[derive(Default)]
pub struct Packages {
    pub file_roots: Vec<PathBuf>,
    pub pillar_roots: Vec<PathBuf>,
    pub finder: Option<PackageFinder>,
}

pub struct Engine {
    config: Config,
    files: Roots,
    pub(crate) pillar_files: Roots,
    pub(crate) builtins: &'static [Builtin],
    pub(crate) package_finder: Option<PackageFinder>,
    pub(crate) components: Components,
    grains: Mutex<Arc<Grains>>,
}

impl Engine {
    /// Reads no file and loads no module.
    pub fn new(
        config: Config,
        builtins: &'static [Builtin],
        packages: Packages,
    ) -> Result<Arc<Self>, CallError> {
        let rules = Arc::new(Rules::new(config.opts())?);
        Ok(Arc::new(Self {
            files: Roots::new(config.file_roots(), packages.file_roots, rules.clone()),
            pillar_files: Roots::new(config.pillar_roots(), packages.pillar_roots, rules),
            builtins,
            package_finder: packages.finder,
            components: Components::new(&config),
            grains: Mutex::new(new_grains(&config)),
            config,
        }))
    }

    pub fn job(self: &Arc<Self>) -> Arc<Job> {
        Job::new(self.clone())
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// What `salt://` URLs name.
    pub fn files(&self) -> &Roots {
        &self.files
    }

    pub(crate) fn grains(&self) -> Arc<Grains> {
        lock(&self.grains).clone()
    }

    /// Forgets what was gathered about the machine.
    pub(crate) fn refresh_grains(&self) {
        *lock(&self.grains) = new_grains(&self.config);
    }
}

fn new_grains(config: &Config) -> Arc<Grains> {
    Grains::new(config.opts(), config.config_dir().join("grains"))
}
