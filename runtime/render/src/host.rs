use std::sync::Arc;

use saltern_core::{CallError, Store};
use saltern_value::{Map, Value};

use crate::{Live, LiveArguments};

/// A `#!py` file, or a `template: py`.
pub struct PythonTemplate<'a> {
    /// For messages.
    pub name: &'a str,
    /// Below the roots, if it is a file there.
    pub path: Option<&'a str>,
    pub saltenv: &'a str,
    pub text: &'a str,
    pub variables: Map,
}

/// What one render may reach. Every import and call comes here, so this is where to refuse it.
pub trait Host: Send + Sync {
    /// The text of `salt://PATH`, if there is such a file. The path has no `.` or `..` in it.
    ///
    /// It is asked at every render: keep the text, and the compiled template is found at once.
    fn load(&self, saltenv: &str, path: &str) -> Result<Option<Arc<str>>, CallError>;

    /// Calls an execution function. It may change its arguments and return live data.
    fn call(&self, function: &str, arguments: LiveArguments) -> Result<Live, CallError>;

    fn has_function(&self, function: &str) -> bool;

    /// The mapping behind `grains`, `pillar` or `opts`. Asked only if the template names it.
    fn store(&self, store: Store) -> Result<Live, CallError>;

    /// What the template's `run()` returns.
    fn run_python(&self, _template: PythonTemplate<'_>) -> Result<Value, CallError> {
        Err(CallError::failed("the renderer 'py' is not supported"))
    }

    /// How messages name the file at `path`. Pillar files have no `salt://` URL.
    fn display_name(&self, _saltenv: &str, path: &str) -> String {
        format!("salt://{path}")
    }

    /// Where the file at `path` lies on this machine, for `tplpath`.
    fn local_path(&self, _saltenv: &str, _path: &str) -> Option<String> {
        None
    }
}
