//! What all jobs share.

use std::any::Any;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use saltern_core::config::Config;
use saltern_core::manifest::Builtin;
use saltern_core::{CallError, Upstream};
use saltern_value::Map;

use crate::component::Components;
use crate::device::{self, Device};
use crate::git::{Backend, Repositories, Snapshot};
use crate::grains::Grains;
use crate::job::{KeptPillar, LatestGroundwork};
use crate::natives::{Extension, NativeModule, Natives};
use crate::resource::NativeType;
use crate::roots::{Folders, Remote, Roots, Rules};
use crate::{Job, JobSpec, lock};

/// Given a module's name, finds an installable package that has it. Asked only to word an error.
pub type PackageFinder = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// Gives the packages that are installed now. Each job asks once.
pub type PackageSource = Arc<dyn Fn() -> Result<Packages, CallError> + Send + Sync>;

/// One generation of installed packages.
#[derive(Default)]
pub struct Packages {
    pub file_roots: Vec<PathBuf>,
    pub pillar_roots: Vec<PathBuf>,
    /// Keeps those folders as they are until it is dropped.
    pub hold: Option<Box<dyn Any + Send + Sync>>,
}

/// What an engine is given besides its config.
#[derive(Clone, Default)]
pub struct Surroundings {
    pub builtins: &'static [Builtin],
    pub packages: Option<PackageSource>,
    pub finder: Option<PackageFinder>,
    /// The master that files and pillar come from, in place of the config's roots.
    pub upstream: Option<Arc<dyn Upstream>>,
    pub extension: Option<Extension>,
    /// Further native functions, which need no context.
    pub natives: &'static [NativeModule],
    /// The types of resource that are no driver component.
    pub resource_types: &'static [NativeType],
}

pub struct Engine {
    config: Config,
    rules: Arc<Rules>,
    repositories: Arc<Repositories>,
    pub(crate) surroundings: Surroundings,
    /// An engine and its devices share these, and the copies of a master's files.
    pub(crate) components: Arc<Components>,
    files_cache: PathBuf,
    device: Option<Device>,
    grains: Mutex<Arc<Grains>>,
    pub(crate) are_grains_unsent: AtomicBool,
    pub(crate) kept_pillar: KeptPillar,
    pub(crate) groundwork: LatestGroundwork,
}

/// The files that one job sees.
pub(crate) struct Trees {
    pub files: Roots,
    pub pillar: Roots,
    pub git: Arc<Snapshot>,
    _hold: Option<Box<dyn Any + Send + Sync>>,
}

impl Engine {
    /// Reads no file and loads no module.
    pub fn new(config: Config, surroundings: Surroundings) -> Result<Arc<Self>, CallError> {
        Ok(Arc::new(Self {
            rules: Arc::new(Rules::new(config.opts())?),
            repositories: Repositories::new(&config)?.into(),
            surroundings,
            components: Components::new(&config).into(),
            files_cache: config.cache_dir().into(),
            device: None,
            grains: Mutex::new(new_grains(&config)),
            are_grains_unsent: AtomicBool::new(false),
            kept_pillar: KeptPillar::default(),
            groundwork: LatestGroundwork::default(),
            config,
        }))
    }

    /// An engine for a device that this one's machine manages, with the same modules and packages.
    /// `config` is a proxy's or [`Config::for_resource`]. Without `upstream`, files and pillar come
    /// from that config's roots. See [`Device`].
    pub fn for_device(
        &self,
        config: Config,
        upstream: Option<Arc<dyn Upstream>>,
        extension: Option<Extension>,
    ) -> Arc<Self> {
        Arc::new(Self {
            rules: self.rules.clone(),
            repositories: self.repositories.clone(),
            surroundings: Surroundings { upstream, extension, ..self.surroundings.clone() },
            components: self.components.clone(),
            files_cache: self.files_cache.clone(),
            device: Some(Device::new()),
            grains: Mutex::new(Grains::new(config.opts(), device::grains_file(&config))),
            are_grains_unsent: AtomicBool::new(false),
            kept_pillar: KeptPillar::default(),
            groundwork: LatestGroundwork::default(),
            config,
        })
    }

    /// What it stands for, unless that is the machine that it runs on.
    pub fn device(&self) -> Option<&Device> {
        self.device.as_ref()
    }

    /// A job that sees the packages that are installed now, for as long as it lives.
    pub fn job(self: &Arc<Self>, spec: JobSpec) -> Result<Arc<Job>, CallError> {
        let packages = self.surroundings.packages.as_ref().map(|source| source()).transpose()?;
        let Packages { file_roots, pillar_roots, hold } = packages.unwrap_or_default();
        let git = Arc::new(Snapshot::new(self.repositories.clone()));
        let trees = Trees {
            files: match self.upstream() {
                Some(master) => Remote::new(master.clone(), &self.files_cache).into(),
                None => Folders::new(self.config.file_roots(), file_roots, self.rules.clone())
                    .with_git(git.clone(), Backend::configured(&self.config).collect())
                    .into(),
            },
            pillar: Folders::new(self.config.pillar_roots(), pillar_roots, self.rules.clone())
                .into(),
            git,
            _hold: hold,
        };
        Ok(Job::new(self.clone(), trees.into(), spec))
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn repositories(&self) -> &Repositories {
        &self.repositories
    }

    pub fn upstream(&self) -> Option<&Arc<dyn Upstream>> {
        self.surroundings.upstream.as_ref()
    }

    pub fn surroundings(&self) -> &Surroundings {
        &self.surroundings
    }

    /// The pillar that it keeps now, which is not fetched for this.
    pub fn last_pillar(&self) -> Option<Arc<Map>> {
        self.kept_pillar.last()
    }

    /// Frees the modules that were loaded. A running job keeps its own.
    pub fn unload_modules(&self) {
        // A device would take its driver, loaded again, for a new one.
        if Arc::strong_count(&self.components) == 1 {
            self.components.clear();
        }
    }

    /// What its [`Extension`] came with, if that is a `T`.
    pub fn context<T: 'static>(&self) -> Option<&T> {
        self.surroundings.extension.as_ref()?.context.downcast_ref()
    }

    pub(crate) fn natives(&self) -> Natives {
        Natives::with(self.surroundings.extension.as_ref()).and(self.surroundings.natives)
    }

    pub(crate) fn grains(&self) -> Arc<Grains> {
        let grains = lock(&self.grains).clone();
        match &self.device {
            Some(device) => grains.of_device(device.known_grains()),
            None => grains,
        }
    }

    /// What is gathered about the machine, without the operator's grains.
    pub fn machine_grains(&self) -> Map {
        self.grains().of_machine()
    }

    /// Takes an earlier engine's [`Self::machine_grains`], until the next refresh.
    pub fn assume_machine_grains(&self, known: Map) {
        let mut grains = lock(&self.grains);
        *grains = grains.assuming(known);
    }

    /// Forgets what was gathered about the machine. A daemon also reads its config's grains again.
    pub(crate) fn refresh_grains(&self) {
        if let Some(device) = &self.device {
            device.forget_grains();
            return self.are_grains_unsent.store(true, Ordering::SeqCst);
        }
        let mut options = self.config.opts().clone();
        let folder = self.config.config_dir();
        if options["__cli"] == "salt-minion"
            && folder.join("minion").to_str() == options["conf_file"].as_str()
        {
            match Config::load(self.config.role(), Some(folder), Map::new()) {
                Ok(config) => drop(options.insert("grains", config.get("grains"))),
                Err(error) => tracing::error!("the config's grains were not read again: {error}"),
            }
        }
        *lock(&self.grains) = Grains::new(&options, folder.join("grains"));
        self.are_grains_unsent.store(true, Ordering::SeqCst);
    }

    /// Whether the machine's grains were forgotten since the last [`Job::spread`].
    pub fn has_unsent_grains(&self) -> bool {
        self.are_grains_unsent.load(Ordering::SeqCst)
    }
}

fn new_grains(config: &Config) -> Arc<Grains> {
    Grains::new(config.opts(), config.config_dir().join("grains"))
}
