//! What the state language needs from the engine around it.

use std::sync::Arc;
use std::time::Duration;

use saltern_core::{Arguments, CallError, Diagnostic, Function, Outcome, Reply, Scope};
use saltern_value::{Map, Value};

/// Where SLS files come from.
pub trait Sources {
    /// Renders the SLS with a dotted name such as `nginx.config`, if there is one.
    fn render(&self, saltenv: &str, sls: &str) -> Result<Option<Rendered>, Diagnostic>;

    /// The dotted names of the SLS files that a glob matches, sorted.
    fn matching(&self, saltenv: &str, pattern: &str) -> Result<Vec<String>, Diagnostic>;

    fn has_environment(&self, saltenv: &str) -> bool;
}

/// An SLS file after rendering.
#[derive(Debug)]
pub struct Rendered {
    pub data: Value,
    /// As the user knows it: a `salt://` URL or a path.
    pub file: String,
    /// The text before rendering, in which errors find their line.
    pub text: String,
}

/// The modules that states run on. Parallel states call it from several threads.
pub trait Host: Sync {
    /// The signature of a state function, such as `file.managed`, for a state from `saltenv`.
    fn describe(
        &self,
        function: &str,
        saltenv: Option<&Arc<str>>,
    ) -> Result<Arc<Function>, CallError>;

    fn has_state(&self, function: &str, saltenv: Option<&Arc<str>>) -> bool;

    fn call_state(
        &self,
        function: &str,
        arguments: Map,
        scope: &Scope,
    ) -> Result<Outcome, CallError>;

    /// Calls an execution function for a guard or a slot.
    fn call(&self, function: &str, arguments: Arguments, scope: &Scope)
    -> Result<Reply, CallError>;

    fn path_exists(&self, path: &str, scope: &Scope) -> Result<bool, CallError>;

    /// Has something read again when it is next needed.
    fn reload(&self, what: Reload);

    /// Tells the master about a state that has finished.
    fn announce(&self, event: Event<'_>, result: &Map);

    /// Waits before a retry.
    fn sleep(&self, duration: Duration);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reload {
    Grains,
    Pillar,
    Modules,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    /// A state's `fire_event`, with the last part of the tag.
    Named(&'a str),
    /// The `state_events` setting.
    Progress { run_number: usize, total: usize },
}

/// The config and arguments that hold for a whole run.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Stop at the first failure, unless the state says `failhard: False`.
    pub failhard: bool,
    /// Announce every state, not only those with `fire_event`.
    pub state_events: bool,
    /// Evaluate requisites and guards, but call no state function.
    pub mock: bool,
    /// A state's own `saltenv` argument has no effect.
    pub lock_saltenv: bool,
    /// How many parallel states may run at once; 0 for the built-in limit.
    pub max_parallel: usize,
    /// Requisite keywords that have no effect.
    pub disabled_requisites: Vec<String>,
    /// Patterns of state functions that fail instead of running.
    pub disabled_functions: Vec<String>,
}

impl Settings {
    pub(crate) fn allows_requisite(&self, keyword: &str) -> bool {
        let is_disabled = self.disabled_requisites.iter().any(|disabled| disabled == keyword);
        if is_disabled {
            tracing::warn!("The {keyword} requisite is in disabled_requisites and has no effect");
        }
        !is_disabled
    }
}
