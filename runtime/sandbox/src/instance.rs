//! Calls into modules.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use saltern_core::manifest::{WIT_PACKAGE, WIT_VERSION};
use saltern_core::{Arguments, CallError, ErrorKind, Job, ModuleKind, Outcome, Reply, Scope, lock};
use saltern_value::{Map, Value, wire};
use wasmtime::component::{ComponentNamedList, Func, Lift, Lower};
use wasmtime::{Store, Trap, UpdateDeadline};

use crate::Module;
use crate::bindings::wit::types;
use crate::bindings::{Error, decode, decode_map};
use crate::host::{Guest, Variables};
use crate::limits::{Exceeded, Pool, address_space_fault};
use crate::python::{Role, Script, Virtual, notices};

/// The instances of one job. Each is made on first use and kept until this is dropped.
#[derive(Default)]
pub struct Instances {
    /// An instance is out of this list while it runs, so a nested or parallel call makes another.
    idle: Mutex<Vec<Instance>>,
    variables: Arc<Variables>,
    pool: Pool,
}

impl Instances {
    /// With changes to the environment that programs inherit. `None` removes a variable.
    pub fn with_variables(changes: BTreeMap<String, Option<String>>) -> Self {
        Self { variables: Arc::new(Variables(changes.into())), ..Self::default() }
    }

    /// Calls an execution or a runner function, named without its module.
    ///
    /// The error is [`ErrorKind::NotFound`] if the module has no such function.
    pub fn call(
        &self,
        module: &Arc<Module>,
        kind: ModuleKind,
        function: &str,
        arguments: Arguments,
        job: Arc<dyn Job>,
        scope: &Scope,
    ) -> Result<Reply, CallError> {
        let parameters = (function, types::Arguments::from(arguments));
        let reply =
            self.run(module.answering(kind, function), function, job, scope, |instance| {
                let (reply,): (Result<types::Reply, Error>,) =
                    instance.invoke(kind, "call", parameters)?;
                Ok(reply)
            })?;
        Ok(Reply::try_from(reply)?)
    }

    /// Applies a state function, named without its module.
    pub fn apply(
        &self,
        module: &Arc<Module>,
        function: &str,
        arguments: &Map,
        job: Arc<dyn Job>,
        scope: &Scope,
    ) -> Result<Outcome, CallError> {
        let parameters = (function, wire::encode_map(arguments));
        let module = module.answering(ModuleKind::State, function);
        notices::mark_unenforced(|| {
            let outcome = self.run(module, function, job, scope, |instance| {
                let (outcome,): (Result<types::Outcome, Error>,) =
                    instance.invoke(ModuleKind::State, "apply", parameters)?;
                Ok(outcome)
            })?;
            Ok(Outcome::try_from(outcome)?)
        })
    }

    /// Starts a Python module. One that takes a name can then be described and called.
    pub fn load_script(
        &self,
        module: &Arc<Module>,
        job: Arc<dyn Job>,
        scope: &Scope,
    ) -> Result<Virtual, CallError> {
        let (instance, (decision, functions)) =
            self.start_script(module, job, scope, Script::load)?;
        if let (Virtual::Named(_), Some(&kind)) = (&decision, module.kinds().first()) {
            module.functions[kind as usize].get_or_init(|| Ok(functions));
            lock(&self.idle).push(instance);
        }
        Ok(decision)
    }

    /// Runs a Python file of [`Role::Grains`].
    pub fn collect_grains(
        &self,
        module: &Arc<Module>,
        job: Arc<dyn Job>,
        scope: &Scope,
    ) -> Result<Map, CallError> {
        Ok(decode_map(&self.start_script(module, job, scope, Script::collect_grains)?.1)?)
    }

    /// Runs a Python file of [`Role::Template`].
    pub fn render_script(
        &self,
        module: &Arc<Module>,
        variables: &Map,
        job: Arc<dyn Job>,
        scope: &Scope,
    ) -> Result<Value, CallError> {
        let render = |script: &Script, instance: &mut Instance| {
            script.render(instance, wire::encode_map(variables))
        };
        Ok(decode(&self.start_script(module, job, scope, render)?.1)?)
    }

    fn start_script<T>(
        &self,
        module: &Arc<Module>,
        job: Arc<dyn Job>,
        scope: &Scope,
        start: impl FnOnce(&Script, &mut Instance) -> wasmtime::Result<Result<T, Error>>,
    ) -> Result<(Instance, T), CallError> {
        let script = module.script.as_ref().expect("only a Python file is started");
        let mut instance = self.instantiate(module)?;
        let part = if script.role == Role::Template { "run" } else { "start-up" };
        let answer = instance.run(part, job, scope, |instance| start(script, instance))?;
        scope.cancellation.check()?;
        Ok((instance, answer?))
    }

    fn run<T>(
        &self,
        module: &Arc<Module>,
        function: &str,
        job: Arc<dyn Job>,
        scope: &Scope,
        invoke: impl FnOnce(&mut Instance) -> wasmtime::Result<Result<T, Error>>,
    ) -> Result<T, CallError> {
        let mut instance = match self.take_idle(module) {
            Some(instance) => instance,
            None if module.script.is_some() => {
                self.start_script(module, job.clone(), scope, Script::load_again)?.0
            }
            None => self.instantiate(module)?,
        };
        // A trap leaves the instance in an unknown state, so it is not kept.
        let answer = instance.run(function, job, scope, invoke)?;
        if !instance.guest().memory.is_swollen_by_output() {
            lock(&self.idle).push(instance);
        }
        // However the guest words the failure of an interrupted host call, this is its cause.
        if answer.is_err() {
            scope.cancellation.check()?;
        }
        Ok(answer?)
    }

    fn instantiate(&self, module: &Arc<Module>) -> Result<Instance, CallError> {
        let mut instance = Instance::new(module, self.variables.clone())?;
        let guest = instance.guest();
        guest.memory.join(self.pool.clone()).map_err(|trap| crashed(guest, "start-up", &trap))?;
        Ok(instance)
    }

    fn take_idle(&self, module: &Arc<Module>) -> Option<Instance> {
        let mut idle = lock(&self.idle);
        let index =
            idle.iter().rposition(|instance| Arc::ptr_eq(&instance.store.data().module, module))?;
        Some(idle.remove(index))
    }
}

pub(crate) struct Instance {
    store: Store<Guest>,
    instance: wasmtime::component::Instance,
    found_exports: Vec<((ModuleKind, &'static str), Func)>,
}

impl Instance {
    pub fn new(module: &Arc<Module>, variables: Arc<Variables>) -> Result<Self, CallError> {
        let _ticking = module.ticker.ticking();
        let mut store = Store::new(module.prepared.engine(), Guest::new(module.clone(), variables));
        store.limiter(|guest| &mut guest.memory);
        store.set_hostcall_fuel(module.limits.passed_bytes(module.is_builtin));
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|mut store| {
            store.data().check_cancellation()?;
            store.data_mut().budget.check().map(|()| UpdateDeadline::Continue(1))
        });
        let instance = module
            .prepared
            .instantiate(&mut store)
            .map_err(|trap| crashed(store.data_mut(), "start-up", &trap))?;
        Ok(Self { store, instance, found_exports: Vec::new() })
    }

    pub fn guest(&mut self) -> &mut Guest {
        self.store.data_mut()
    }

    /// Asks a new instance, which belongs to no job and so may do nothing.
    pub fn describe<T: Lift + 'static>(
        module: &Arc<Module>,
        kind: ModuleKind,
    ) -> Result<Vec<T>, CallError> {
        let _ticking = module.ticker.ticking();
        let mut instance = Self::new(module, Arc::default())?;
        let answer = instance.invoke(kind, "describe", ());
        let guest = instance.store.data_mut();
        guest.flush_output();
        answer.map(|(described,)| described).map_err(|trap| crashed(guest, "describe", &trap))
    }

    /// Lends the instance to a job for one call. After an error it must not be used again.
    pub fn run<T>(
        &mut self,
        function: &str,
        job: Arc<dyn Job>,
        scope: &Scope,
        invoke: impl FnOnce(&mut Self) -> wasmtime::Result<T>,
    ) -> Result<T, CallError> {
        let ticker = self.store.data().module.ticker.clone();
        let _ticking = ticker.ticking();
        self.store.data_mut().begin_call(job, scope);
        let answer = invoke(self);
        self.store.data_mut().end_call();
        answer.or_else(|trap| {
            scope.cancellation.check()?;
            Err(crashed(self.store.data_mut(), function, &trap))
        })
    }

    pub fn invoke<P, R>(
        &mut self,
        kind: ModuleKind,
        export: &'static str,
        parameters: P,
    ) -> wasmtime::Result<R>
    where
        P: ComponentNamedList + Lower,
        R: ComponentNamedList + Lift,
    {
        let function = self
            .export(kind, export)
            .ok_or_else(|| wasmtime::Error::msg(format!("it is not a {} module", kind.name())))?;
        function.typed::<P, R>(&self.store)?.call(&mut self.store, parameters)
    }

    /// Calls a function of another package than `salt:module`, if it is there with these types.
    pub fn invoke_in<P, R>(
        &mut self,
        interface: &str,
        export: &str,
        parameters: P,
    ) -> wasmtime::Result<Option<R>>
    where
        P: ComponentNamedList + Lower,
        R: ComponentNamedList + Lift,
    {
        let function = self.function(interface, export).and_then(|it| it.typed(&self.store).ok());
        function.map(|function| function.call(&mut self.store, parameters)).transpose()
    }

    fn function(&mut self, interface: &str, name: &str) -> Option<Func> {
        let interface = self.instance.get_export_index(&mut self.store, None, interface)?;
        let index = self.instance.get_export_index(&mut self.store, Some(&interface), name)?;
        self.instance.get_func(&mut self.store, index)
    }

    fn export(&mut self, kind: ModuleKind, name: &'static str) -> Option<Func> {
        if let Some((_, function)) = self.found_exports.iter().find(|(key, _)| *key == (kind, name))
        {
            return Some(*function);
        }
        // The lookup also finds the interface of an older, compatible version.
        let interface = format!("{WIT_PACKAGE}/{}@{WIT_VERSION}", kind.interface());
        let function = self.function(&interface, name)?;
        self.found_exports.push(((kind, name), function));
        Some(function)
    }
}

fn crashed(guest: &mut Guest, function: &str, trap: &wasmtime::Error) -> CallError {
    let mut reason = match (
        trap.downcast_ref::<Exceeded>(),
        &guest.crash_reason,
        trap.downcast_ref::<Trap>(),
    ) {
        (Some(exceeded), ..) => format!("it {exceeded}"),
        (_, Some(reason), _) => reason.clone(),
        // Compilers put the guest's own stack at the bottom of its memory, so it overflows out of bounds.
        (.., Some(Trap::MemoryOutOfBounds)) => {
            "it overflowed its stack or reached outside its memory".into()
        }
        (.., Some(Trap::StackOverflow)) => "it overflowed its stack".into(),
        (.., Some(other)) => other.to_string(),
        _ if trap.root_cause().to_string().contains("fuel") => format!(
            "it passed more than {} MB to the host at once\nhint: the limit is `reply_mb` under `module_limits` in the config",
            guest.module.limits.passed_bytes(guest.module.is_builtin) >> 20
        ),
        _ => address_space_fault(trap).unwrap_or_else(|| trap.root_cause().to_string()),
    };
    let last_words = guest.take_error_tail();
    if !last_words.is_empty() && guest.crash_reason.is_none() && !trap.is::<Exceeded>() {
        reason = format!("{reason}\nits standard error ends:\n{last_words}");
    }
    CallError::new(
        ErrorKind::Crashed,
        format!("module '{}' was stopped in {function}: {reason}", guest.module.manifest().name),
    )
}
