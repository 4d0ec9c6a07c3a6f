//! Finds the driver of a cloud provider.

use std::sync::Arc;

use saltern_core::{CallError, ErrorKind, ModuleKind, Scope};
use saltern_sandbox::Module;

use super::Job;

impl Job {
    /// A built-in one, or `_clouds/NAME.wasm` in a file root or a package.
    pub fn cloud_driver(&self, name: &str) -> Result<Arc<Module>, CallError> {
        let (kind, scope) = (ModuleKind::Cloud, Scope::default());
        self.component(kind, name, &scope)?.ok_or_else(|| {
            let known = Vec::from_iter(self.module_names(kind, &scope)).join(", ");
            let hint =
                format!("the drivers are {known}; `salt-extend cloud {name}` starts another");
            CallError::new(
                ErrorKind::NotFound,
                format!("there is no cloud driver '{name}'\nhint: {hint}"),
            )
        })
    }
}
