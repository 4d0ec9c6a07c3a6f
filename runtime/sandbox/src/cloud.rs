//! Drives providers of machines through cloud modules.

use std::sync::Arc;

use saltern_core::{Arguments, CallError, ErrorKind, Function, Job, ModuleKind, Scope};
use saltern_value::{Map, Value};

use crate::{Connection, Device, Module};

/// One connection to one provider. It serves one job, and disconnects when it is dropped.
pub struct Provider {
    module: Arc<Module>,
    /// Taken only to be closed.
    connection: Option<Connection>,
    job: Arc<dyn Job>,
}

impl Provider {
    /// `provider` has the provider's name and its config.
    pub fn open(
        module: &Arc<Module>,
        provider: &Device,
        job: Arc<dyn Job>,
    ) -> Result<Self, CallError> {
        let scope = Scope::default();
        let connection = Connection::open(module, ModuleKind::Cloud, provider, job.clone(), &scope);
        Ok(Self { module: module.clone(), connection: Some(connection?), job })
    }

    /// The operation of that name, such as `list_nodes`, if the driver has it.
    pub fn operation(&self, name: &str) -> Result<Option<Arc<Function>>, CallError> {
        let operations = self.module.functions(ModuleKind::Cloud)?;
        Ok(operations.iter().find(|known| known.name == name).cloned())
    }

    /// Runs an operation. A return code other than 0 is an error, with the value as its message.
    pub fn call(&mut self, name: &str, keywords: Map, scope: &Scope) -> Result<Value, CallError> {
        self.require(name)?;
        let connection = self.connection.as_mut().expect("it is open until it is dropped");
        let reply = connection.call(name, Arguments::new([], keywords), self.job.clone(), scope)?;
        if reply.retcode == 0 { Ok(reply.value) } else { Err(CallError::failed(reply.value)) }
    }

    /// As [`Self::operation`], with an error that lists the others.
    pub fn require(&self, name: &str) -> Result<Arc<Function>, CallError> {
        let operations = self.module.functions(ModuleKind::Cloud)?;
        self.operation(name)?.ok_or_else(|| {
            let known = Vec::from_iter(operations.iter().map(|known| known.name.as_str()));
            let (driver, known) = (&self.module.manifest().name, known.join(", "));
            CallError::new(
                ErrorKind::NotFound,
                format!("the driver '{driver}' has no operation '{name}'\nhint: it has {known}"),
            )
        })
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        if let Some(Err(error)) =
            self.connection.take().map(|open| open.close(self.job.clone(), &Scope::default()))
        {
            tracing::warn!("{error}");
        }
    }
}
