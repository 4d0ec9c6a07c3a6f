//! Which of a state's arguments reach its function, and which set the scope that it runs in.

use std::sync::Arc;

use saltern_core::{CallError, ErrorKind, Function, ParameterKind, Scope};
use saltern_value::{Map, Value};

use crate::chunk::Chunk;
use crate::{Host, Settings, requisite};

/// Salt acts on these and Saltern does not, so a state that has one fails.
const UNSUPPORTED: [&str; 3] = ["provider", "beacon", "onfail_stop"];

/// Whether an argument belongs to the state language rather than to a function.
fn is_global(key: &str) -> bool {
    requisite::is_requisite(key)
        || UNSUPPORTED.contains(&key)
        || key.starts_with("__pub_")
        || matches!(
            key,
            "aggregate"
                | "check_cmd"
                | "cmd_opts_exclude"
                | "creates"
                | "failhard"
                | "fire_event"
                | "force_reload_modules"
                | "no_log"
                | "onlyif"
                | "order"
                | "parallel"
                | "reload_grains"
                | "reload_modules"
                | "reload_pillar"
                | "retry"
                | "runas"
                | "runas_password"
                | "saltenv"
                | "test"
                | "umask"
                | "unless"
                | "__prereq__"
                | "__prerequiring__"
                | "__sls_included_from__"
        )
}

/// Whether a state's function is given this argument.
pub fn is_passed(key: &str, function: &Function) -> bool {
    !is_global(key) || function.declares(key)
}

/// Whether the state language fails a state that sets this argument.
pub fn is_refused(key: &str, function: &Function) -> bool {
    UNSUPPORTED.contains(&key) && !function.declares(key)
}

impl Chunk {
    /// The function's signature, or the comment that says why it cannot be called.
    pub(crate) fn signature(&self, host: &dyn Host) -> Result<Arc<Function>, String> {
        let (full, name) = (self.full_function(), &self.arguments["name"]);
        if name.is_truthy() && name.as_str().is_none() {
            let (sls, kind) = (self.origin.sls(), name.kind());
            return Err(format!("The name {name} in SLS '{sls}' is {kind}, not a string\n"));
        }
        let function = host.describe(&full, self.origin.saltenv.as_ref()).map_err(|reason| {
            match &self.origin.sls {
                Some(sls) => {
                    format!("State '{full}' was not found in SLS '{sls}'\nReason: {reason}\n")
                }
                None => format!("Specified state '{full}' was not found\nReason: {reason}\n"),
            }
        })?;
        let mut problems = String::new();
        for parameter in function.parameters.iter().filter(|p| p.kind == ParameterKind::Required) {
            let name = parameter.name.as_str();
            if !self.arguments.contains_key(name) && !name.starts_with("__") {
                problems += &format!("Missing parameter {name} for state {full}\n");
            }
        }
        for key in UNSUPPORTED {
            if self.arguments[key].is_truthy() && is_refused(key, &function) {
                problems += &format!("The state argument '{key}' is not supported\n");
            }
        }
        if problems.is_empty() { Ok(function) } else { Err(problems) }
    }

    /// Warns if it asks to be merged with others by a module that could do that.
    pub(super) fn warn_of_aggregate(&self, host: &dyn Host) {
        if self.arguments["aggregate"].is_truthy() {
            let merger = format!("{}.mod_aggregate", self.module);
            if host.describe(&merger, self.origin.saltenv.as_ref()).is_ok() {
                tracing::warn!("{merger} is not called for '{}': states run one by one", self.id);
            }
        }
    }

    /// Adds the line of the argument whose type the function refused, in the words of the SDKs.
    pub(super) fn locate_misfit(&self, error: CallError) -> CallError {
        let is_named =
            |key: &&str| error.message.contains(&format!("the argument '{key}' must be"));
        let key = self.arguments.keys().filter_map(Value::as_str).find(is_named);
        let Some(key) = key.filter(|_| error.kind == ErrorKind::InvalidArguments) else {
            return error;
        };
        let mut located = self.origin.error_under(&self.id, &[key], error.message);
        // The line may hold a password.
        located.location.iter_mut().for_each(|location| location.source = None);
        CallError::invalid(located)
    }

    pub(super) fn function_arguments(&self, function: &Function, scope: &Scope) -> Map {
        let is_passed = |key: &str| is_passed(key, function);
        let mut arguments = Map::new();
        arguments.reserve(self.arguments.len());
        let passed = self.arguments.iter().filter(|(key, _)| key.as_str().is_none_or(is_passed));
        arguments.extend(passed.map(|(key, value)| (key.clone(), value.clone())));
        self.spell_out_shared(&mut arguments, |keyword| function.declares(keyword));
        let implicit = [
            ("__id__", Some(self.id.as_str())),
            ("__sls__", self.origin.sls.as_deref()),
            ("__env__", Some(scope.saltenv())),
        ];
        for (key, value) in implicit.into_iter().filter(|(key, _)| function.declares(key)) {
            arguments.insert(key, value);
        }
        arguments
    }

    /// The scope of its function: the run's, with `test`, `saltenv`, `runas` and `umask` applied.
    pub(super) fn scope(
        &self,
        run: &Scope,
        function: &Function,
        settings: &Settings,
    ) -> Result<Scope, CallError> {
        let given = |key: &str| self.arguments.get(key).filter(|value| !value.is_null());
        let unclaimed = |key: &str| given(key).filter(|_| !function.declares(key));
        let text = |value: &Value| Arc::from(value.to_string());
        let umask = unclaimed("umask").map(|umask| {
            (u32::from_str_radix(&umask.to_string(), 8).ok().filter(|bits| *bits <= 0o777))
                .ok_or_else(|| CallError::invalid(format!("Invalid umask: {umask}")))
        });
        let saltenv = given("saltenv").filter(|_| !settings.lock_saltenv).map(text);
        let run_as = unclaimed("runas").filter(|user| user.is_truthy()).map(text);
        Ok(Scope {
            dry_run: run.dry_run || self.arguments["test"].is_truthy(),
            saltenv: saltenv.or_else(|| self.origin.saltenv.clone().or(run.saltenv.clone())),
            run_as: run_as.or_else(|| run.run_as.clone()),
            umask: umask.transpose()?.or(run.umask),
            ..run.clone()
        })
    }
}
