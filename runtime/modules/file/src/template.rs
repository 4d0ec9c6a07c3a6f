//! Rendering a file's content.

use salt::prelude::*;
use salt::sources;
use salt_fetch::Source;

#[derive(Arguments)]
pub struct Template {
    /// Renders the content first. The renderer is `jinja` or `py`.
    pub template: Option<Value>,
    /// Variables for the template.
    pub context: Map,
    /// Variables for the template, which `context` overrides.
    pub defaults: Map,
}

impl Template {
    pub fn is_wanted(&self) -> bool {
        self.template.as_ref().is_some_and(Value::is_truthy)
    }

    /// Adds `defaults` and `context` to the variables that a state gives.
    pub fn variables(&self, mut given: Map) -> Map {
        let own = self.defaults.iter().chain(&self.context);
        let own = own.map(|(name, value)| (name.clone(), value.clone()));
        if self.template.as_ref().is_some_and(|renderer| *renderer == "py") {
            given.insert("context", Map::from_iter(own.clone()));
        }
        given.extend(own);
        given
    }

    fn renderer(&self) -> Result<&str> {
        let renderer = self.template.as_ref().unwrap_or(&Value::Null);
        match renderer.as_str() {
            Some(known @ ("jinja" | "py")) => Ok(known),
            _ => bail!("Specified template format {renderer} is not supported"),
        }
    }

    pub fn render_text(&self, name: &str, text: &str, given: Map) -> Result<String> {
        sources::render_text(name, text, self.renderer()?, &self.variables(given))
    }

    /// `source` is on this machine or in the file roots.
    pub fn render(&self, source: &Source, given: Map) -> Result<String> {
        match source {
            Source::Salt(url) => sources::render(url, self.renderer()?, &self.variables(given)),
            _ => {
                self.render_text(source.location(), &salt::fs::read_text(source.location())?, given)
            }
        }
    }
}
