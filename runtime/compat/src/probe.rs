//! Asks a built-in function whether it takes an argument.
//!
//! A signature does not say which keywords a function refuses, so it is called: in a dry run, by an
//! engine of its own whose modules are denied every program, address and further call, and all files but
//! those of an empty folder.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use saltern_core::config::{Config, Role};
use saltern_core::manifest::Builtin;
use saltern_core::{
    Arguments, ErrorKind, Function, Job as _, ModuleKind, Parameter, ParameterKind, Scope, python,
};
use saltern_engine::{Engine, Job, JobSpec, Surroundings};
use saltern_value::{Map, Value, map};

/// What every module says of a feature of Salt's that it lacks.
pub const UNSUPPORTED: &str = "not supported";

pub struct Probe {
    /// It has no roots, and so none of the user's code.
    pub job: Arc<Job>,
    /// Stands in for a required text. There is no such file.
    path: String,
    answers: HashMap<(ModuleKind, String, String, Value), Option<String>>,
}

impl Probe {
    pub fn new(theirs: &Config, builtins: &'static [Builtin], scratch: &Path) -> Result<Self> {
        let root = scratch.join("probe").to_string_lossy().into_owned();
        let mut nothing =
            Map::from_iter(python::capability_keys().map(|key| (key, Value::List(vec![]))));
        // A state may look for its file before it looks at its arguments.
        let empty = format!("{root}/empty");
        std::fs::create_dir_all(&empty)?;
        nothing.insert("read", [&empty]);
        let settings = map! {
            "id" => "compat",
            "root_dir" => root,
            "python_component" => theirs.get("python_component"),
            "module_permissions" => Map::from_iter(builtins.iter().map(|it| (it.name, nothing.clone()))),
        };
        let config = Config::load(Role::Minion, Some(scratch), settings)?;
        // Compiling the Python component takes long, so Saltern's own code cache is used if it is there.
        let compiled = theirs.cache_dir().join("compiled");
        if compiled.is_dir() {
            std::fs::create_dir_all(config.cache_dir())?;
            std::os::unix::fs::symlink(compiled, config.cache_dir().join("compiled"))?;
        }
        let engine = Engine::new(config, Surroundings { builtins, ..Surroundings::default() })?;
        Ok(Self {
            job: engine.job(JobSpec::default())?,
            path: format!("{empty}/file"),
            answers: HashMap::new(),
        })
    }

    /// Why the function would refuse `key` with this value.
    pub fn refusal(
        &mut self,
        kind: ModuleKind,
        name: &str,
        function: &Function,
        key: &str,
        value: Value,
    ) -> Option<String> {
        if !self.is_sandboxed(name, function) {
            let takes_more = function.parameters.iter().any(|it| it.kind == ParameterKind::Extra);
            let is_known = takes_more || function.declares(key) || kind == ModuleKind::State;
            return (!is_known).then(|| format!("there is no argument '{key}'"));
        }
        let question = (kind, name.into(), key.into(), value);
        if let Some(answer) = self.answers.get(&question) {
            return answer.clone();
        }
        let said = self.ask(kind, name, function, map! { key => &question.3 });
        let said =
            said.filter(|it| it.contains(UNSUPPORTED) || it.contains(&format!("argument '{key}'")));
        self.answers.insert(question, said.clone());
        said
    }

    /// What a state does not support of arguments that it takes one by one.
    pub fn joint_refusal(&self, name: &str, function: &Function, arguments: Map) -> Option<String> {
        let may_ask = arguments.len() > 1 && self.is_sandboxed(name, function);
        let said = may_ask.then(|| self.ask(ModuleKind::State, name, function, arguments))?;
        said.filter(|said| said.contains(UNSUPPORTED))
    }

    /// `file.serialize` leaves this to a further call, which its probe is denied.
    pub fn serializer_refusal(&self, name: &str) -> Option<String> {
        let arguments = Arguments::new([name.to_lowercase().into(), Value::Null], Map::new());
        Some(self.job.call("slsutil.serialize", arguments, &Scope::default()).err()?.message)
    }

    /// A built-in module may have native functions too. Only those give their parameters no type.
    fn is_sandboxed(&self, name: &str, function: &Function) -> bool {
        let module = name.split('.').next().unwrap_or(name);
        self.job.engine().surroundings().builtins.iter().any(|it| it.name == module)
            && function.parameters.iter().all(|it| !it.type_name.is_empty())
    }

    /// The function's error, unless that is a denial.
    fn ask(&self, kind: ModuleKind, name: &str, function: &Function, given: Map) -> Option<String> {
        let required = function.parameters.iter().filter(|it| it.kind == ParameterKind::Required);
        let mut keywords = Map::from_iter(required.map(|it| (&it.name, stand_in(it, &self.path))));
        keywords.extend(given);
        let scope = Scope { dry_run: true, ..Scope::default() };
        let error = match kind {
            ModuleKind::State => self.job.call_state(name, keywords, &scope).err()?,
            _ => self.job.call(name, Arguments::new([], keywords), &scope).err()?,
        };
        (error.kind != ErrorKind::Denied).then_some(error.message)
    }
}

fn stand_in(parameter: &Parameter, path: &str) -> Value {
    match &parameter.type_name {
        kind if kind.contains("mapping") => Map::new().into(),
        kind if kind.contains("number") || kind.contains("integer") => 1.into(),
        _ => path.into(),
    }
}
