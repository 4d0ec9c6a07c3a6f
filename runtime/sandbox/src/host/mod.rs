//! The host calls, a file for each WIT interface. Each asks the module's grants before it acts.

mod accounts;
mod child;
mod files;
mod http;
mod job;
mod log;
mod processes;
mod regex;
pub mod rehearsal;
mod sockets;
mod sources;
mod streams;
mod system;
pub(crate) mod wasi;
mod watches;

use std::sync::Arc;
use std::time::Duration;

use saltern_core::digest::Algorithm;
use saltern_core::permissions::Grants;
use saltern_core::{CallError, Cause, Job, ModuleKind, Scope};
use wasmtime::component::ResourceTable;

pub(crate) use processes::Variables;
pub use sockets::Connection;
pub use streams::Reader;
pub use watches::Watcher;

use crate::Module;
use crate::bindings::{Error, wit};
use crate::limits::{Budget, Memory};
use crate::paths::GrantedPaths;

const MAX_OPEN_RESOURCES: usize = 64;

type Result<T> = std::result::Result<T, Error>;

/// All that the host keeps for one instance.
pub(crate) struct Guest {
    pub module: Arc<Module>,
    pub memory: Memory,
    pub budget: Budget,
    pub crash_reason: Option<String>,
    /// The current or the last call waited in vain for something on the network.
    pub has_timed_out: bool,
    /// Absent between calls, and while the module starts or describes itself.
    call: Option<Call>,
    resources: ResourceTable,
    variables: Arc<Variables>,
    granted_paths: GrantedPaths,
    patterns: regex::Patterns,
    accounts: accounts::Recent,
    http: Option<http::Kept>,
    wasi: wasi::Wasi,
    /// By the current call.
    logged_bytes: usize,
}

struct Call {
    job: Arc<dyn Job>,
    scope: Scope,
    grants: Arc<Grants>,
}

impl Guest {
    pub fn new(module: Arc<Module>, variables: Arc<Variables>) -> Self {
        let mut resources = ResourceTable::new();
        resources.set_max_capacity(MAX_OPEN_RESOURCES);
        Self {
            memory: Memory::new(module.limits),
            budget: Budget::new(&module.limits, module.is_builtin),
            granted_paths: GrantedPaths::new(module.own_cache.clone()),
            patterns: regex::Patterns::default(),
            accounts: accounts::Recent::default(),
            http: None,
            wasi: wasi::Wasi::default(),
            logged_bytes: 0,
            crash_reason: None,
            has_timed_out: false,
            call: None,
            resources,
            variables,
            module,
        }
    }

    /// Gives it a `$cache` that no other device's connection has. The module's own does not hold it.
    pub fn set_cache_apart(&mut self, kind: ModuleKind, device: &str) {
        let folder = format!("{}-{}", kind.name(), Algorithm::Sha256.hex(device.as_bytes()));
        let cache = self.module.own_cache.with_extension("devices").join(folder);
        self.granted_paths = GrantedPaths::new(cache);
    }

    pub fn begin_call(&mut self, job: Arc<dyn Job>, scope: &Scope) {
        let mut scope = scope.clone();
        scope.has_foreign_caller |= !self.module.is_builtin;
        self.budget = Budget::new(&self.module.limits, self.module.is_builtin);
        self.crash_reason = None;
        self.take_error_tail();
        self.logged_bytes = 0;
        self.has_timed_out = false;
        self.call = Some(Call { grants: job.confine(&self.module.grants), job, scope });
    }

    pub fn end_call(&mut self) {
        self.flush_output();
        self.call = None;
    }

    pub fn check_cancellation(&self) -> std::result::Result<(), Cause> {
        self.call.as_ref().map_or(Ok(()), |call| call.scope.cancellation.check())
    }

    pub fn job(&self) -> Result<(&Arc<dyn Job>, &Scope)> {
        self.current().map(|call| (&call.job, &call.scope))
    }

    /// The only way to the module's grants, so nothing is allowed outside a call.
    fn current(&self) -> Result<&Call> {
        self.call.as_ref().ok_or_else(|| {
            CallError::denied("a module may do nothing while it starts or describes itself").into()
        })
    }

    /// The seconds that a module asked to wait, cut to what its call has left.
    fn timeout(&self, seconds: f64) -> Result<Duration> {
        const YEAR: f64 = 365.0 * 86400.0;
        let wanted = Duration::try_from_secs_f64(seconds.clamp(f64::MIN, YEAR))
            .map_err(|_| Error::invalid(format!("{seconds} is not a number of seconds")))?;
        // Sockets take a timeout of zero for a mistake.
        Ok(self.budget.allow(Some(wanted)).unwrap_or(wanted).max(Duration::from_micros(1)))
    }
}

/// Words the end of a module's time, when the host notices it while working for the module.
fn overdue(module: &Module, exceeded: &wasmtime::Error) -> String {
    format!("module '{}' {exceeded}", module.manifest().name)
}

impl wit::types::Host for Guest {}
