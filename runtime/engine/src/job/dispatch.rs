//! From a function's name to the native code or the module that answers it.

use std::sync::Arc;

use saltern_core::{Arguments, CallError, ErrorKind, Function, ModuleKind, Outcome, Reply, Scope};
use saltern_render::{Live, LiveArguments};
use saltern_sandbox::{Module, Operation};
use saltern_value::{Map, Value, map};

use super::Job;
use crate::loader::Loader;
use crate::natives::{Body, Call, Native};

enum Callee<'a> {
    Native(&'static Native),
    /// With the name that the module knows the function by.
    Module(Arc<Module>, &'a str),
    /// A function of a device's driver.
    Operation(Operation),
}

/// On a device, it is true only if the device answers.
const PING: &str = "test.ping";
/// The native functions that read the machine's own files.
const OF_THE_HOST: [&str; 3] = ["state.template", "pillar.file_exists", "cp.push_piece"];

impl Job {
    pub(crate) fn loader(&self) -> &Loader {
        &self.shared.loader
    }

    /// Has each module looked for again when it is next called.
    pub fn refresh_modules(&self) {
        self.loader().forget();
    }

    /// The module behind a name, leaving out native functions.
    pub(crate) fn component(
        &self,
        kind: ModuleKind,
        module: &str,
        scope: &Scope,
    ) -> Result<Option<Arc<Module>>, CallError> {
        self.loader().find(kind, module, self.module_environments(scope))
    }

    /// Where modules are looked for: the running state's environment, the job's, then `base`.
    pub(crate) fn module_environments(&self, scope: &Scope) -> Vec<String> {
        let mut environments = Vec::from_iter(scope.saltenv.as_deref().map(String::from));
        environments.extend([self.saltenv(), "base".into()]);
        environments.dedup();
        environments
    }

    /// A module is not asked whether it has the function: describing itself costs more than a call.
    fn find<'a>(
        &self,
        kind: ModuleKind,
        function: &'a str,
        scope: &Scope,
    ) -> Result<Option<Callee<'a>>, CallError> {
        let Some((module, _)) = function.split_once('.') else { return Ok(None) };
        if self.loader().is_disabled(kind, module) {
            return Ok(None);
        }
        match self.engine().device() {
            Some(_) => self.find_on_device(kind, module, function, scope),
            None => self.find_here(kind, module, function, scope),
        }
    }

    /// The engine's own functions work without the driver, since they are how one is put right.
    fn find_on_device<'a>(
        &self,
        kind: ModuleKind,
        module: &str,
        function: &'a str,
        scope: &Scope,
    ) -> Result<Option<Callee<'a>>, CallError> {
        let operations = match self.operations(kind) {
            Err(_) if self.engine().natives().find(kind, function).is_some() => Vec::new(),
            operations => operations?,
        };
        if let Some(found) = operations.into_iter().find(|known| known.function.name == function) {
            return Ok(Some(Callee::Operation(found)));
        }
        if let Some(driver) = self.driver_with_states(kind)
            && signature(&driver, kind, function)?.is_some()
        {
            return Ok(Some(Callee::Module(driver, function)));
        }
        Ok(self.find_here(kind, module, function, scope)?.filter(|callee| match callee {
            Callee::Module(module, _) => leaves_host_alone(module),
            _ => !OF_THE_HOST.contains(&function),
        }))
    }

    /// The functions of a kind that the driver of this job's device answers.
    pub(super) fn operations(&self, kind: ModuleKind) -> Result<Vec<Operation>, CallError> {
        match self.driver()?.filter(|_| kind == ModuleKind::Execution) {
            Some((driver, module)) => Ok(module.operations(driver.kind)?.into()),
            None => Ok(Vec::new()),
        }
    }

    /// A driver's state that is named in full, such as `pkg.installed`, is that state on its device.
    pub(super) fn driver_with_states(&self, kind: ModuleKind) -> Option<Arc<Module>> {
        (kind == ModuleKind::State).then(|| self.driver().ok().flatten())?.map(|(_, module)| module)
    }

    fn find_here<'a>(
        &self,
        kind: ModuleKind,
        module: &str,
        function: &'a str,
        scope: &Scope,
    ) -> Result<Option<Callee<'a>>, CallError> {
        let Some(native) = self.engine().natives().find(kind, function) else {
            return Ok(self
                .component(kind, module, scope)?
                .map(|found| Callee::Module(found, short(function))));
        };
        if self.engine().config().allows_override(module)
            && let Some(component) = self.component(kind, module, scope)?
            && signature(&component, kind, short(function))?.is_some()
        {
            return Ok(Some(Callee::Module(component, short(function))));
        }
        Ok(Some(Callee::Native(native)))
    }

    fn callee<'a>(
        &self,
        kind: ModuleKind,
        function: &'a str,
        scope: &Scope,
    ) -> Result<Callee<'a>, CallError> {
        self.find(kind, function, scope)?.ok_or_else(|| self.missing(kind, function, scope))
    }

    fn missing(&self, kind: ModuleKind, function: &str, scope: &Scope) -> CallError {
        let hint =
            self.hint_for_missing(kind, function, scope).map(|hint| format!("\nhint: {hint}"));
        CallError::new(
            ErrorKind::NotFound,
            format!("'{function}' is not available.{}", hint.unwrap_or_default()),
        )
    }

    /// Words a module's "not found", unless that came from a call that the function made.
    fn reword(
        &self,
        error: CallError,
        kind: ModuleKind,
        function: &str,
        scope: &Scope,
    ) -> CallError {
        match error.kind == ErrorKind::NotFound && !self.has(kind, function, scope) {
            true => self.missing(kind, function, scope),
            false => error,
        }
    }

    /// Whether there is such a function. A module that cannot be loaded has none.
    pub fn has(&self, kind: ModuleKind, function: &str, scope: &Scope) -> bool {
        match self.find(kind, function, scope) {
            Ok(Some(Callee::Module(module, name))) => {
                matches!(signature(&module, kind, name), Ok(Some(_)))
            }
            found => matches!(found, Ok(Some(_))),
        }
    }

    /// A function's doc and parameters, or the error that calling it would give.
    pub fn describe(
        &self,
        kind: ModuleKind,
        function: &str,
        scope: &Scope,
    ) -> Result<Arc<Function>, CallError> {
        match self.callee(kind, function, scope)? {
            Callee::Native(native) => Ok(native.describe().into()),
            Callee::Operation(operation) => Ok(with_short_name(operation.function)),
            Callee::Module(module, name) => signature(&module, kind, name)?
                .map(with_short_name)
                .ok_or_else(|| self.missing(kind, function, scope)),
        }
    }

    pub(super) fn call_with_data(
        &self,
        function: &str,
        arguments: Arguments,
        scope: &Scope,
    ) -> Result<Reply, CallError> {
        self.call_of_kind(ModuleKind::Execution, function, arguments, scope)
    }

    /// Calls a runner on this thread, whose stack must be [`Scope::STACK_BYTES`].
    pub fn call_runner(
        &self,
        function: &str,
        arguments: Arguments,
        scope: &Scope,
    ) -> Result<Reply, CallError> {
        self.call_of_kind(ModuleKind::Runner, function, arguments, scope)
    }

    fn call_of_kind(
        &self,
        kind: ModuleKind,
        function: &str,
        arguments: Arguments,
        scope: &Scope,
    ) -> Result<Reply, CallError> {
        let scope = scope.enter(function)?;
        match self.callee(kind, function, &scope)? {
            Callee::Operation(operation) => {
                self.operate(function, operation.is_query, &arguments, &scope)
            }
            Callee::Module(..) if function == PING && self.engine().device().is_some() => {
                let Err(error) = self.ping_in(&scope) else { return Ok(true.into()) };
                scope.cancellation.check()?;
                tracing::warn!("'{}' does not answer: {error}", self.id());
                Ok(Reply { value: false.into(), retcode: 1 })
            }
            Callee::Module(module, name) => (self.shared.instances)
                .call(&module, kind, name, arguments, self.handle(), &scope)
                .map_err(|error| self.reword(error, kind, function, &scope)),
            Callee::Native(native) => {
                match (native.body, self.bind(native, arguments.into(), scope)?) {
                    (Body::Live(body), call) => Ok(body(&call)?.to_value()?.into()),
                    (Body::Data(body), call) => body(&call),
                    (Body::State(_), _) => unreachable!("natives are found by kind"),
                }
            }
        }
    }

    /// Puts an event on the bus if this is a runner's or an orchestration's job, and says so.
    pub(super) fn fire_on_master(&self, tag: &str, data: Value) -> Result<bool, CallError> {
        const FIRE: &str = "master.fire";
        if self.jid().is_none()
            || self.engine().natives().find(ModuleKind::Execution, FIRE).is_none()
        {
            return Ok(false);
        }
        let data = if data.as_map().is_some() { data } else { map! { "data" => data }.into() };
        let arguments = Arguments::new([tag.into(), data], Map::new());
        self.call_with_data(FIRE, arguments, &Scope::default()).map(|_| true)
    }

    /// A call from a template, in which a native function works on the template's own values.
    pub(super) fn call_with_live(
        &self,
        function: &str,
        arguments: LiveArguments,
        scope: &Scope,
    ) -> Result<Live, CallError> {
        match self.callee(ModuleKind::Execution, function, scope)? {
            Callee::Native(native @ Native { body: Body::Live(body), .. }) => {
                body(&self.bind(native, arguments, scope.enter(function)?)?)
            }
            _ => Ok(self.call_with_data(function, arguments.to_arguments()?, scope)?.value.into()),
        }
    }

    pub(super) fn apply_state(
        &self,
        function: &str,
        arguments: Map,
        scope: &Scope,
    ) -> Result<Outcome, CallError> {
        let scope = scope.enter(function)?;
        match self.callee(ModuleKind::State, function, &scope)? {
            Callee::Module(module, name) => (self.shared.instances)
                .apply(&module, name, &arguments, self.handle(), &scope)
                .map_err(|error| self.reword(error, ModuleKind::State, function, &scope)),
            Callee::Native(native @ Native { body: Body::State(body), .. }) => {
                body(&self.bind(native, Arguments::new([], arguments).into(), scope)?)
            }
            _ => unreachable!("functions are found by kind"),
        }
    }

    fn bind(
        &self,
        native: &'static Native,
        arguments: LiveArguments,
        scope: Scope,
    ) -> Result<Call, CallError> {
        if native.is_change && scope.dry_run {
            return Err(CallError::denied(format!("{} may not run in a dry run", native.name())));
        }
        native.bind(self.handle(), arguments, scope)
    }
}

/// A driver's permissions are for its connection. Its other functions are refused them as they run.
pub(super) fn leaves_host_alone(module: &Module) -> bool {
    let is_driver = |kind: &ModuleKind| matches!(kind, ModuleKind::Proxy | ModuleKind::Resource);
    !module.manifest().permissions.touch_host() || module.kinds().iter().any(is_driver)
}

/// A function's name without its module's.
fn short(function: &str) -> &str {
    function.split_once('.').map_or(function, |(_, name)| name)
}

fn with_short_name(function: Arc<Function>) -> Arc<Function> {
    match function.name.split_once('.') {
        Some((_, name)) => Function { name: name.into(), ..(*function).clone() }.into(),
        None => function,
    }
}

fn signature(
    module: &Arc<Module>,
    kind: ModuleKind,
    name: &str,
) -> Result<Option<Arc<Function>>, CallError> {
    Ok(module.functions(kind)?.iter().find(|known| known.name == name).cloned())
}
