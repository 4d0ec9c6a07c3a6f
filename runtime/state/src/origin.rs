//! Where a state was declared, and errors that point there.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};
use std::sync::{Arc, OnceLock};

use saltern_core::{Diagnostic, Location};
use saltern_value::glob;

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
        self.source.as_ref().map(|source| source.locate(key, &[]))
    }

    pub fn error(&self, key: &str, message: impl ToString) -> Diagnostic {
        Diagnostic { location: self.locate(key).map(Box::new), ..Diagnostic::new(message) }
    }

    /// An error further down in the declaration of `id`: each of `words` leads on to the next line
    /// that holds it.
    pub fn error_under(&self, id: &str, words: &[&str], message: impl ToString) -> Diagnostic {
        let location = self.source.as_ref().map(|source| Box::new(source.locate(id, words)));
        Diagnostic { location, ..Diagnostic::new(message) }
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
    /// Built at the first error.
    lines: OnceLock<HashMap<String, Line>>,
    /// The IDs that Jinja computes, as globs.
    computed: OnceLock<Vec<(String, Line)>>,
}

#[derive(Clone, Copy, Debug)]
struct Line {
    number: usize,
    indent: usize,
    start: usize,
}

impl Source {
    pub fn new(name: String, text: String) -> Self {
        Self { name, text, lines: OnceLock::new(), computed: OnceLock::new() }
    }

    fn locate(&self, key: &str, words: &[&str]) -> Location {
        let written = self.lines.get_or_init(|| index_lines(&self.text)).get(key).copied();
        let Some(top) = written.or_else(|| self.computed_id(key)) else {
            return Location::file(&self.name);
        };
        let is_inside = |&(number, line): &(usize, &str)| {
            let content = line.trim_start();
            number == top.number
                || line.len() - content.len() > top.indent
                || content.is_empty()
                || ["#", "{%", "{#"].iter().any(|start| content.starts_with(start))
        };
        let block: Vec<_> =
            (top.number..).zip(self.text[top.start..].lines()).take_while(is_inside).collect();
        let mut rest = &block[..];
        for word in words {
            let holds_word = |(_, line): &(usize, &str)| {
                !line.trim_start().starts_with('#')
                    && line.split([' ', ':', '"', '\'', '\r']).any(|part| part == *word)
            };
            let Some(found) = rest.iter().skip(1).position(holds_word) else { break };
            rest = &rest[found + 1..];
        }
        let (number, line) = rest[0];
        Location { line: Some(number), ..Location::line(&self.name, 1, line) }
    }

    /// The line that can have produced `id`. Of several, the one that spells out most of it.
    fn computed_id(&self, id: &str) -> Option<Line> {
        let ids = self.computed.get_or_init(|| computed_ids(&self.text));
        let mut fitting = ids.iter().filter(|(pattern, _)| glob::matches(pattern, id));
        let (best, line) = fitting.next()?;
        let is_clear = fitting.next().is_none_or(|(next, _)| spelled(next) < spelled(best));
        is_clear.then_some(*line)
    }
}

fn spelled(pattern: &str) -> usize {
    pattern.bytes().filter(|&byte| byte != b'*').count()
}

/// Unindented keys that hold `{{ }}`, with `*` in its place; those that spell out most come first.
fn computed_ids(text: &str) -> Vec<(String, Line)> {
    let (mut ids, mut start) = (Vec::new(), 0);
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let mut pieces = line.split("{{");
        let mut pattern = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            pattern += "*";
            pattern += piece.split_once("}}").map_or("", |(_, after)| after);
        }
        let key = pattern.split_once(": ").map(|(key, _)| key);
        let key = key.or_else(|| pattern.trim_end().strip_suffix(':'));
        if let Some(key) = key.filter(|key| key.contains('*') && !key.starts_with([' ', '#'])) {
            let line = Line { number: index + 1, indent: 0, start };
            ids.push((key.trim_matches(['"', '\'']).to_owned(), line));
        }
        start += line.len();
    }
    ids.sort_by_key(|(pattern, _)| Reverse(spelled(pattern)));
    ids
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
