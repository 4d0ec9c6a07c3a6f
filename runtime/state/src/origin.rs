//! Where a state was declared, and errors that point there.

use std::fmt::{self, Display, Formatter};
use std::sync::{Arc, OnceLock};

use saltern_core::{Diagnostic, Location};

use crate::HashMap;

#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub sls: Option<Arc<str>>,
    pub saltenv: Option<Arc<str>>,
    /// Its file's place in [`crate::High::files`].
    pub file: Option<usize>,
    pub source: Option<Arc<Source>>,
}

impl Origin {
    pub fn sls(&self) -> &str {
        self.sls.as_deref().unwrap_or("None")
    }

    pub fn saltenv(&self) -> &str {
        self.saltenv.as_deref().unwrap_or("base")
    }

    /// The line that holds `key`: an ID, a top-level keyword or an included name.
    pub fn locate(&self, key: &str) -> Option<Location> {
        self.source.as_ref().map(|source| source.locate(key))
    }

    pub fn error(&self, key: &str, message: impl ToString) -> Diagnostic {
        Diagnostic { location: self.locate(key).map(Box::new), ..Diagnostic::new(message) }
    }
}

/// As in `base:nginx.config`.
impl Display for Origin {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.saltenv(), self.sls())
    }
}

/// The text of an SLS file before rendering.
#[derive(Debug)]
pub(crate) struct Source {
    name: String,
    text: String,
    /// Built at the first error. A key that a template computes is not in it.
    lines: OnceLock<HashMap<String, Line>>,
}

#[derive(Debug)]
struct Line {
    number: usize,
    indent: usize,
    start: usize,
}

impl Source {
    pub fn new(name: String, text: String) -> Self {
        Self { name, text, lines: OnceLock::new() }
    }

    fn locate(&self, key: &str) -> Location {
        match self.lines.get_or_init(|| index_lines(&self.text)).get(key) {
            Some(line) => Location {
                line: Some(line.number),
                ..Location::line(&self.name, 1, &self.text[line.start..])
            },
            None => Location::file(&self.name),
        }
    }
}

/// For each key or list item, the first of its least indented lines.
fn index_lines(text: &str) -> HashMap<String, Line> {
    let mut lines = HashMap::<String, Line>::default();
    let mut start = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let content = line.trim_start_matches([' ', '-', '\u{feff}']);
        let indent = line.len() - content.len();
        let key = content.split_once(": ").map_or(content, |(key, _)| key).trim_end();
        let key = key.trim_end_matches(':').trim_matches(['"', '\'']);
        if lines.get(key).is_none_or(|earlier| indent < earlier.indent) {
            lines.insert(key.to_owned(), Line { number: index + 1, indent, start });
        }
        start += line.len();
    }
    lines
}
