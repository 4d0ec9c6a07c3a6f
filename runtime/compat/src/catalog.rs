//! Which functions there are, on a minion and on the master.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use saltern_core::config::Config;
use saltern_core::{CallError, ErrorKind, Function, ModuleKind, Scope};
use saltern_engine::roots::Roots;
use saltern_engine::{Engine, Job, JobSpec, Surroundings};
use saltern_minion::Caller;
use saltern_value::{Map, map};

use crate::Check;
use crate::outline::is_computed;
use crate::report::Place;

pub const TRY_IT: &str = "try it with `state.apply test=True` on a machine that has Saltern";

/// Where a file's functions are called.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Minion,
    Master,
    Either,
}

/// The file that is being read.
#[derive(Clone)]
pub struct Source {
    pub place: Place,
    pub saltenv: Arc<str>,
    pub side: Side,
}

type Answer = Result<Arc<Function>, CallError>;

pub struct Catalog {
    minion: Caller,
    pub master: Arc<Job>,
    /// The user's Python modules with their functions, unless those are not known.
    pub python: HashMap<(ModuleKind, String), Option<BTreeSet<String>>>,
    answers: HashMap<(ModuleKind, String, Side, Arc<str>), Answer>,
}

impl Catalog {
    pub fn new(config: &Config, surroundings: &Surroundings, scratch: &Path) -> Result<Self> {
        let inside = |name| scratch.join(name).to_string_lossy().into_owned();
        let config = config.with(map! {
            "cachedir" => inside("cache"),
            "sock_dir" => inside("sockets"),
            "file_client" => "local",
            // Loading a Python file would run it. Without the component none can be loaded.
            "python_component" => inside("nowhere"),
            "module_overrides" => (),
            "providers" => Map::new(),
        });
        let extension = Some(saltern_master::runners::extension());
        let master =
            Engine::new(config.clone(), Surroundings { extension, ..surroundings.clone() })?;
        Ok(Self {
            master: master.job(JobSpec::default())?,
            minion: Caller::start(config, surroundings.clone())?,
            python: HashMap::new(),
            answers: HashMap::new(),
        })
    }

    pub fn files(&self) -> &Roots {
        self.master.files()
    }

    /// Whether a built-in module, of any kind, has this name.
    pub fn is_built_in(&self, module: &str) -> bool {
        let has = |job: &Job| {
            let surroundings = job.engine().surroundings();
            let added = surroundings.extension.iter().flat_map(|it| it.modules);
            surroundings.builtins.iter().any(|it| it.name == module)
                || added.chain(surroundings.natives).any(|it| it.1 == module)
        };
        saltern_engine::is_native_module(module) || has(&self.master) || has(&self.minion.job)
    }

    fn has_module(&self, kind: ModuleKind, module: &str, source: &Source) -> bool {
        let scope = Scope { saltenv: Some(source.saltenv.clone()), ..Scope::default() };
        self.is_built_in(module)
            || self.python.contains_key(&(kind, module.into()))
            || self.master.module_names(kind, &scope).contains(module)
    }

    fn describe(&mut self, kind: ModuleKind, name: &str, side: Side, saltenv: &Arc<str>) -> Answer {
        let job = if side == Side::Master { &self.master } else { &self.minion.job };
        let scope = Scope { saltenv: Some(saltenv.clone()), ..Scope::default() };
        let answer = self.answers.entry((kind, name.into(), side, saltenv.clone()));
        answer.or_insert_with(|| job.describe(kind, name, &scope)).clone()
    }

    /// The error is why there is no such function. One that is not Saltern's own may lack a signature.
    pub fn find(
        &mut self,
        kind: ModuleKind,
        name: &str,
        source: &Source,
    ) -> Result<Option<Arc<Function>>, String> {
        let (module, function) = name.split_once('.').unwrap_or((name, ""));
        match self.python.get(&(kind, module.into())) {
            Some(known) if known.as_ref().is_none_or(|known| known.contains(function)) => {
                return Ok(None);
            }
            Some(_) if !self.is_built_in(module) => {
                return Err(format!("your module {module} has no function '{function}'"));
            }
            _ => {}
        }
        let sides = match (kind, source.side) {
            (ModuleKind::Runner, _) | (_, Side::Master) => &[Side::Master][..],
            (_, Side::Minion) => &[Side::Minion],
            (_, Side::Either) => &[Side::Master, Side::Minion],
        };
        let mut hint = None;
        for side in sides {
            match self.describe(kind, name, *side, &source.saltenv) {
                Ok(function) => return Ok(Some(function)),
                // A module that cannot be loaded is reported at its own file.
                Err(error) if error.kind != ErrorKind::NotFound => return Ok(None),
                Err(error) => hint = error.message.split_once("\nhint: ").map(|it| it.1.to_owned()),
            }
        }
        let (other, place) = match sides {
            [Side::Minion] => (Side::Master, "the master"),
            _ => (Side::Minion, "a minion"),
        };
        let noun = if kind == ModuleKind::Execution { "function" } else { kind.name() };
        if kind != ModuleKind::Runner && self.describe(kind, name, other, &source.saltenv).is_ok() {
            return Err(format!("the {noun} '{name}' works only on {place}\nhint: call it there"));
        }
        // What works with Salt has no typing error, so a near name is no help.
        let hint = match hint {
            Some(hint) if !hint.starts_with("did you mean") && !self.is_built_in(module) => hint,
            _ if self.is_built_in(module) => format!("use cmd.run, or another {noun} of {module}"),
            _ => format!("do without it, or supply the module {module} in {}", kind.folder()),
        };
        Err(format!("the {noun} '{name}' is not available\nhint: {hint}"))
    }
}

impl Check {
    /// Reports a function that is not there, and gives the signature of one that is Saltern's own.
    pub(crate) fn function(
        &mut self,
        kind: ModuleKind,
        name: &str,
        source: &Source,
        line: usize,
    ) -> Option<Arc<Function>> {
        let module = name.split('.').next().unwrap_or(name);
        if is_computed(module) || is_computed(name) && self.catalog.has_module(kind, module, source)
        {
            let problem = format!("the function's name is computed: {name}");
            self.report.unjudged(&source.place.at(line), problem, TRY_IT);
            return None;
        }
        self.catalog.find(kind, name, source).unwrap_or_else(|problem| {
            self.report.error(&source.place.at(line), problem, "add it, or do without it");
            None
        })
    }

    pub(crate) fn wheel_function(&mut self, name: &str, place: &Place) {
        if !is_computed(name)
            && let Err(error) = saltern_master::describe_wheel(name)
        {
            self.report.error(place, format!("the wheel function {error}"), "do without it");
        }
    }
}
