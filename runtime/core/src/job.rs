//! What a running module may ask of the engine that called it.

use std::path::PathBuf;
use std::sync::Arc;

use saltern_value::{Map, Value};

use crate::permissions::Grants;
use crate::{Arguments, CallError, Outcome, Reply, Scope};

/// The engine's side of one job. The sandbox checks a module's permissions before it calls here.
pub trait Job: Send + Sync {
    /// Calls an execution function, such as `pkg.version`.
    fn call(&self, function: &str, arguments: Arguments, scope: &Scope)
    -> Result<Reply, CallError>;

    /// Calls a state function, such as `file.managed`.
    fn call_state(
        &self,
        function: &str,
        arguments: Map,
        scope: &Scope,
    ) -> Result<Outcome, CallError>;

    fn has_function(&self, function: &str) -> bool;

    /// The value under a key such as `nginx:port`. The empty key gives the whole store.
    fn lookup(&self, store: Store, key: &str) -> Result<Option<Value>, CallError>;

    /// A local file with the content of `salt://PATH`, if there is such a source.
    fn source_file(&self, saltenv: &str, path: &str) -> Result<Option<PathBuf>, CallError>;

    /// Everything below the folder `salt://PATH`, sorted by path.
    fn list_sources(&self, saltenv: &str, path: &str) -> Result<Vec<SourceEntry>, CallError>;

    /// Renders a template that may call, import and see only what `grants` allow.
    fn render(
        &self,
        request: RenderRequest,
        grants: &Arc<Grants>,
        scope: &Scope,
    ) -> Result<Value, CallError>;

    fn send_event(&self, tag: &str, data: Value) -> Result<(), CallError>;

    /// What a module that has `grants` may do in this job.
    fn confine(&self, grants: &Arc<Grants>) -> Arc<Grants> {
        grants.clone()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Store {
    Grains,
    Pillar,
    /// The minion's or master's own config, without pillar or grains.
    Config,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceEntry {
    /// Relative to the listed folder.
    pub path: String,
    pub kind: SourceKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SourceKind {
    File,
    Directory,
    /// With the link's target as written.
    Symlink(String),
}

#[derive(Debug)]
pub struct RenderRequest {
    pub template: Template,
    /// A renderer or a pipeline: `jinja` gives text, `jinja|yaml` data.
    pub renderer: String,
    /// Variables added to the usual ones.
    pub context: Map,
    pub saltenv: String,
}

#[derive(Debug)]
pub enum Template {
    /// The path of a `salt://` URL.
    Source(String),
    /// With a name for error messages.
    Text { name: String, text: String },
}
