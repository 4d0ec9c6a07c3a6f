use std::sync::Arc;

use saltern_core::{Diagnostic, Template};
use saltern_value::{Map, Value};

use crate::{Host, Live};

/// One thing to render.
pub struct Request {
    pub template: Template,
    pub saltenv: String,
    /// The dotted name of the state or pillar file. With it come `tpldir`, `slspath` and their
    /// kin, and `jinja_sls_env` in place of `jinja_env`. `None` for a file's template.
    pub sls: Option<String>,
    /// A mapping of further variables, or null. They hide the usual ones.
    pub context: Live,
}

/// The renderers of one job, with the templates it has compiled. Renders may nest and overlap.
pub struct Renderer {}

impl Renderer {
    /// Reads `renderer`, `jinja_env`, `jinja_sls_env`, `gpg_keydir` and their kin from the
    /// minion's or master's config. This is cheap: nothing is set up before the first render.
    pub fn new(_config: &Map) -> Result<Self, Diagnostic> {
        Ok(Self {})
    }

    /// Renders with Jinja alone, as `template: jinja` does. A `#!` line is ordinary text.
    pub fn text(&self, _request: &Request, _host: Arc<dyn Host>) -> Result<String, Diagnostic> {
        Err(Diagnostic::new("Jinja is not available"))
    }

    /// Renders through the pipeline of the template's `#!` line; without one through `pipeline`
    /// (such as `jinja|yaml`), or else the config's `renderer`. An empty file is an empty mapping,
    /// and a pipeline that ends in text gives text.
    pub fn data(
        &self,
        _request: &Request,
        _pipeline: Option<&str>,
        _host: Arc<dyn Host>,
    ) -> Result<Value, Diagnostic> {
        Err(Diagnostic::new("Jinja is not available"))
    }
}
