//! Which modules and functions a job has, and what to suggest for one that it lacks.

use std::collections::BTreeSet;
use std::sync::Arc;

use saltern_core::{CallError, Function, ModuleKind, Scope, suggest};
use saltern_sandbox::Module;

use super::Job;
use super::dispatch::leaves_host_alone;

impl Job {
    /// The names of all modules of a kind. None is loaded, except for a device.
    pub fn module_names(&self, kind: ModuleKind, scope: &Scope) -> BTreeSet<String> {
        let mut names = self.loader().names(kind, &self.module_environments(scope));
        if self.engine().device().is_some() {
            let is_usable = |module: Arc<Module>| leaves_host_alone(&module);
            names.retain(|name| {
                self.component(kind, name, scope).ok().flatten().is_some_and(is_usable)
            });
        }
        names.extend(
            self.operation_names(kind).filter_map(|name| Some(name.split_once('.')?.0.into())),
        );
        names.extend(self.engine().natives().modules(kind).map(String::from));
        names.retain(|name| !self.loader().is_disabled(kind, name));
        names
    }

    /// The functions of one module, native ones included, sorted by name.
    pub fn functions(
        &self,
        kind: ModuleKind,
        module: &str,
        scope: &Scope,
    ) -> Result<Vec<Arc<Function>>, CallError> {
        let mut names: BTreeSet<_> = self
            .engine()
            .natives()
            .of_module(kind, module)
            .map(|native| native.name().to_owned())
            .collect();
        if let Some(component) = self.component(kind, module, scope)? {
            names.extend(
                component
                    .functions(kind)?
                    .iter()
                    .filter(|function| !function.name.contains('.'))
                    .map(|function| format!("{module}.{}", function.name)),
            );
        }
        names.extend(
            self.operation_names(kind).filter(|name| name.split('.').next() == Some(module)),
        );
        names.retain(|name| self.has(kind, name, scope));
        names.iter().map(|name| self.describe(kind, name, scope)).collect()
    }

    /// What to say after "not available": a near name, or a package to install.
    pub fn hint_for_missing(
        &self,
        kind: ModuleKind,
        function: &str,
        scope: &Scope,
    ) -> Option<String> {
        let module = function.split('.').next().unwrap_or(function);
        if self.loader().is_disabled(kind, module) {
            return Some(format!("the config lists {module} under `disable_modules`"));
        }
        if self.engine().device().is_some() {
            let near = suggest::did_you_mean(function, self.operation_names(kind));
            let lister = if kind == ModuleKind::State { "state_functions" } else { "functions" };
            return Some(format!(
                "the device '{}' does not provide it, and nothing runs on the managing host in its place; {}",
                self.id(),
                near.unwrap_or(format!("`sys.list_{lister}` lists what it has")),
            ));
        }
        let modules = self.module_names(kind, scope);
        let functions_of = |module: &String| {
            let functions = self.functions(kind, module, scope).unwrap_or_default();
            Vec::from_iter(functions.iter().map(|function| format!("{module}.{}", function.name)))
        };
        if let Some(module) = modules.get(module) {
            let lister = match kind {
                ModuleKind::State => "salt-call sys.list_state_functions",
                ModuleKind::Runner => "salt-run -d",
                _ => "salt-call sys.list_functions",
            };
            let near = suggest::did_you_mean(function, functions_of(module));
            return near.or(Some(format!("`{lister} {module}` lists what {module} has")));
        }
        let package = self.engine().surroundings.finder.as_ref().and_then(|find| find(module));
        package.map(|package| format!("`spm install {package}` adds the module {module}")).or_else(
            || {
                suggest::did_you_mean(
                    function,
                    suggest::near_names(module, &modules).iter().flat_map(functions_of),
                )
            },
        )
    }

    /// The functions that the driver of this job's device names in full.
    fn operation_names(&self, kind: ModuleKind) -> impl Iterator<Item = String> + use<> {
        let operations = self.operations(kind).into_iter().flatten().map(|known| known.function);
        let driver = self.driver_with_states(kind);
        let states = driver.and_then(|driver| driver.functions(kind).ok().map(Vec::from));
        let functions = operations.chain(states.into_iter().flatten());
        functions.map(|function| function.name.clone()).filter(|name| name.contains('.'))
    }
}
