//! Salt's Jinja on minijinja.
//!
//! minijinja supplies the lexer, the parser and the machine that runs statements. Its values and
//! operators are not Python's, so each template is rewritten first: [`tags`] makes Salt's tags
//! parse, and [`rewrite`] prints the syntax tree back with every operation handed to [`runtime`].
//! Both keep each piece on its line.

mod blame;
mod guarded;
mod imports;
mod macros;
mod render;
mod rewrite;
mod runtime;
mod salt;
mod sources;
mod survey;
mod tags;

use std::sync::Arc;

use minijinja::{Environment, ErrorKind};
use saltern_core::Diagnostic;

pub use blame::{Rendered, blame_line};
pub use imports::{Module, below_root};
pub use render::{Render, visible_variables};
pub use salt::Salt;
pub use sources::Document;
pub use survey::{FunctionUse, Import, Sketch, Survey};

use crate::options::Syntax;
use crate::{Host, Request, budget};
use sources::Sources;

/// The compiled templates of one syntax.
pub struct Jinja {
    environment: Environment<'static>,
    sources: Arc<Sources>,
    syntax: Syntax,
}

impl Jinja {
    pub fn new(syntax: Syntax) -> Self {
        let sources = Arc::new(Sources::default());
        let mut environment = Environment::empty();
        environment.set_debug(false);
        runtime::install(&mut environment);
        let (known, loader_syntax) = (sources.clone(), syntax.clone());
        environment.set_loader(move |name| {
            let id = name.parse().map_err(|_| ErrorKind::TemplateNotFound)?;
            rewrite::program(id, &known.get(id).text, &loader_syntax).map(Some)
        });
        Self { environment, sources, syntax }
    }

    /// With `trace`, the result can say which template line wrote each of its lines.
    pub fn render(
        &self,
        document: Document,
        request: &Request,
        host: Arc<dyn Host>,
        trace: bool,
    ) -> Result<Rendered<'_>, Diagnostic> {
        if self.syntax.leaves_alone(&document.text) {
            return Ok(Rendered::verbatim(document));
        }
        let last_newline = if document.text.ends_with('\n') { "\n" } else { "" };
        let id = self.sources.add(document);
        let render = Arc::new(Render::new(id, request, host, self.sources.clone(), &self.syntax));
        let variables = minijinja::Value::from_dyn_object(render.clone());
        let output = budget::for_render(|| {
            let template = self.environment.get_template(&id.to_string())?;
            if trace {
                template.render_with_spans(variables)
            } else {
                Ok((template.render(variables)?, Vec::new()))
            }
        });
        match output {
            // Jinja drops a template's last newline, and Salt puts one back.
            Ok((text, spans)) => {
                Ok(Rendered::traced(text + last_newline, self, spans, render.templates()))
            }
            Err(error) => Err(blame::diagnose(&error, &self.sources, id)),
        }
    }
}
