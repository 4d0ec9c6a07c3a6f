//! A built module on the real engine and sandbox, under a temporary `root_dir`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use saltern_core::config::{Config, Role};
use saltern_core::disk::{Scratch, create_private};
use saltern_core::manifest::Builtin;
use saltern_core::{Arguments, CallError, ModuleKind, Reply, Scope};
use saltern_engine::{Engine, Job, JobSpec, Surroundings};
use saltern_master::runners::{self, Request};
use saltern_sandbox::{Connection, Device, Module, Sandbox};
use saltern_value::{Map, Value, map};

use crate::{Built, carried, toolchain};

/// The kinds that have operations. A module of several is taken as the first, unless one is named.
pub const DRIVERS: [ModuleKind; 3] = [ModuleKind::Resource, ModuleKind::Proxy, ModuleKind::Cloud];

pub type Answer = Result<Reply, CallError>;

/// What a job runs with.
#[derive(Clone, Default, PartialEq)]
pub struct Setting {
    pub pillar: Map,
    pub grains: Map,
    pub config: Map,
}

/// One thing to ask of a module.
#[derive(Clone)]
pub enum Action {
    Run(Invocation),
    Runner(Invocation),
    /// Answers with the state's return.
    Apply(Invocation),
    Discover {
        settings: Map,
    },
    /// Disconnects from any earlier device first.
    Connect {
        device: Device,
        kind: Option<ModuleKind>,
    },
    Disconnect,
    Operate {
        invocation: Invocation,
        dry_run: bool,
    },
}

#[derive(Clone)]
pub struct Invocation {
    pub function: String,
    pub arguments: Arguments,
}

impl Invocation {
    /// Reads the arguments as `salt-call` does.
    pub fn new(function: &str, words: &[String]) -> Self {
        let (positional, keywords) = saltern_yaml::parse_arguments(words);
        Self { function: function.into(), arguments: Arguments { positional, keywords } }
    }
}

pub struct Workbench {
    connection: Option<Connection>,
    /// Each keeps the modules that it has loaded.
    engines: Vec<(Role, Setting, Arc<Engine>)>,
    module: Arc<Module>,
    builtins: &'static [Builtin],
    /// Of a minion with nothing given.
    config: Config,
    root: Scratch,
}

impl Workbench {
    /// Compiles the module, unless an earlier command has.
    pub fn new(built: &Built, builtins: &'static [Builtin]) -> Result<Self> {
        let root = Scratch::new()?;
        let name = &built.inspection.manifest.name;
        let component = fs::read(&built.path)?;
        let copy_for = |kind: &ModuleKind| {
            root.path().join("srv/salt").join(kind.folder()).join(format!("{name}.wasm"))
        };
        let copies = Vec::from_iter(built.inspection.kinds.iter().map(copy_for));
        copies.iter().try_for_each(|copy| carried::write(copy, &component))?;
        carried::write(&root.path().join("srv/pillar/top.sls"), "base: {'*': [test]}")?;
        let config = configure(Role::Minion, root.path(), name, &Setting::default())?;
        share_compiled_code(config.cache_dir())?;
        let sandbox = Sandbox::new(config.module_limits(), config.cache_dir());
        let module = sandbox.load_file(&copies[0], Default::default()).map_err(|error| {
            anyhow!(
                error.message.replace(&*copies[0].to_string_lossy(), &built.path.to_string_lossy())
            )
        })?;
        Ok(Self { connection: None, engines: Vec::new(), module, builtins, config, root })
    }

    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn root(&self) -> &Path {
        self.root.path()
    }

    /// What `$cache` is to the module.
    pub fn own_cache(&self) -> PathBuf {
        self.config.cache_dir().join("modules/added").join(&self.module.manifest().name)
    }

    /// The outer error is of the setting, and the inner one of the module.
    pub fn perform(&mut self, action: Action, setting: &Setting) -> Result<Answer> {
        let role = if matches!(action, Action::Runner(_)) { Role::Master } else { Role::Minion };
        let engine = self.engine(role, setting)?;
        let job = engine.job(JobSpec::default())?;
        Ok(match action {
            Action::Run(Invocation { function, arguments }) => {
                job.run(&function, arguments).map(|answer| answer.reply)
            }
            Action::Runner(Invocation { function, arguments }) => {
                runners::run(&engine, Request { function, arguments, jid: None })
            }
            Action::Apply(Invocation { function, mut arguments }) => {
                arguments.positional.insert(0, function.into());
                job.run("state.single", arguments).and_then(|answer| only_state(answer.reply))
            }
            Action::Discover { settings } => {
                let devices = self.module.discover(&settings.into(), job, &Scope::default());
                let shown = |Device { id, settings }| map! { "id" => id, "settings" => settings };
                devices.map(|devices| Value::from_iter(devices.into_iter().map(shown)).into())
            }
            Action::Connect { device, kind } => self.disconnect(job.clone()).and_then(|_| {
                let own = DRIVERS.into_iter().find(|kind| self.module.kinds().contains(kind));
                let kind = kind.or(own).unwrap_or(ModuleKind::Proxy);
                self.connection =
                    Some(Connection::open(&self.module, kind, &device, job, &Scope::default())?);
                Ok(Reply::default())
            }),
            Action::Disconnect => self.disconnect(job),
            Action::Operate { invocation: Invocation { function, arguments }, dry_run } => {
                let connection = self.connection.as_mut().context(
                    "no device is connected\nhint: a test with `connect` must come first",
                )?;
                connection.call(&function, arguments, job, &Scope { dry_run, ..Scope::default() })
            }
        })
    }

    fn disconnect(&mut self, job: Arc<Job>) -> Answer {
        let closed = self.connection.take().map(|open| open.close(job, &Scope::default()));
        closed.transpose().map(|_| Reply::default())
    }

    fn engine(&mut self, role: Role, setting: &Setting) -> Result<Arc<Engine>> {
        let pillar = saltern_yaml::dump(&setting.pillar.clone().into(), Default::default());
        carried::write(&self.root().join("srv/pillar/test.sls"), format!("#!yaml\n{pillar}"))?;
        let mut known = self.engines.iter();
        if let Some((.., engine)) = known.find(|known| known.0 == role && known.1 == *setting) {
            return Ok(engine.clone());
        }
        let config = configure(role, self.root(), &self.module.manifest().name, setting)?;
        let extension = (role == Role::Master).then(runners::extension);
        let surroundings =
            Surroundings { builtins: self.builtins, extension, ..Surroundings::default() };
        let engine = Engine::new(config, surroundings)?;
        self.engines.push((role, setting.clone(), engine.clone()));
        Ok(engine)
    }
}

fn configure(role: Role, root: &Path, module: &str, setting: &Setting) -> Result<Config> {
    let root = root.canonicalize()?;
    let mut settings = map! {
        "root_dir" => root.to_string_lossy(), "id" => "test", "file_client" => "local",
        // One for both roles, so that they share compiled code and the module's cache.
        "cachedir" => root.join("cache").to_string_lossy(),
        "grains" => setting.grains.clone(), "module_overrides" => [module],
        "log_level_logfile" => "quiet",
    };
    settings.extend(setting.config.clone());
    Ok(Config::load(role, Some(&root), settings)?)
}

/// Keeps machine code in the user's cache, which spares the next command seconds.
fn share_compiled_code(cache_dir: &Path) -> Result<()> {
    let shared = toolchain::cache()?.join("compiled");
    create_private(&shared).with_context(|| {
        format!("cannot create {}\nhint: set SALTERN_CACHE to another folder", shared.display())
    })?;
    fs::create_dir_all(cache_dir)?;
    Ok(symlink(shared, cache_dir.join("compiled"))?)
}

fn only_state(Reply { value, .. }: Reply) -> Answer {
    let state = value.as_map().and_then(|states| states.values().next());
    let state = state.ok_or_else(|| CallError::failed(&value))?;
    let shown = ["result", "changes", "comment", "warnings"].into_iter();
    let shown = Map::from_iter(shown.filter_map(|key| Some((key, state.get(key)?.clone()))));
    Ok(Reply { retcode: (state["result"] == Value::Bool(false)).into(), value: shown.into() })
}
