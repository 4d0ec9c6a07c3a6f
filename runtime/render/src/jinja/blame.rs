//! From an error, or from a line of output, back to a line that the user wrote.

use std::error::Error as StdError;
use std::fmt;

use minijinja::{Error, ErrorKind, OutputSpan, State};
use saltern_core::{Diagnostic, Location};

use super::render::{Render, running};
use super::rewrite::BEFORE_LITERAL;
use super::sources::Sources;
use super::{Document, Jinja};
use crate::error::{Cause, Place, Result, error};

const LONGEST_CHAIN: usize = 12;
const SHOWN_CHARACTERS: usize = 200;

/// Replaces the place that minijinja gives the error around it.
#[derive(Debug)]
pub struct Moved {
    pub place: Place,
    pub error: Error,
}

impl fmt::Display for Moved {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(out)
    }
}

impl StdError for Moved {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        Some(&self.error)
    }
}

pub(super) fn diagnose(outermost: &Error, sources: &Sources, root: usize) -> Diagnostic {
    let (mut places, mut diagnostic) = (Vec::new(), Diagnostic::new(""));
    for layer in std::iter::successors(Some(outermost as &dyn StdError), |layer| (*layer).source())
    {
        if let Some(error) = layer.downcast_ref::<Error>() {
            let template = error.name().and_then(|name| name.parse().ok());
            places.extend(template.map(|template| Place { template, line: error.line() }));
            diagnostic = describe(error);
        } else if let Some(moved) = layer.downcast_ref::<Moved>() {
            places.pop();
            places.push(moved.place);
        } else if let Some(cause) = layer.downcast_ref::<Cause>() {
            places.extend(cause.place);
            diagnostic.hint = cause.hint.clone();
        }
    }
    // Recursion repeats its places.
    let places: indexmap::IndexSet<_> =
        places.into_iter().rev().map(|place| (place.template, place.line)).collect();
    // minijinja stops counting lines there.
    let known = |line: &usize| *line != usize::from(u16::MAX);
    let mut locations = (places.into_iter())
        .map(|(template, line)| sources.location(Place { template, line: line.filter(known) }));
    let first = locations.next().unwrap_or_else(|| sources.get(root).location(None));
    locations.take(LONGEST_CHAIN).fold(diagnostic.at(first), Diagnostic::reached_from)
}

fn describe(error: &Error) -> Diagnostic {
    match (error.kind(), error.detail()) {
        (_, Some("recursion limit exceeded")) => Diagnostic::new(
            "macros, imports or blocks are nested too deeply: the limit is about 80 macros or 40 files",
        )
        .hint("look for a macro that always calls itself, or templates that import each other"),
        (_, Some(detail)) if detail.ends_with("exceeds maximum recursion limits") => {
            Diagnostic::new("the template nests more than about 70 brackets or 140 tags")
        }
        // minijinja's own text names the template by its number.
        (_, Some(detail)) if detail.starts_with("cycle in template inheritance") => {
            Diagnostic::new("a template extends itself, directly or through others")
        }
        (ErrorKind::CannotUnpack, Some(detail)) => {
            Diagnostic::new(format!("cannot unpack: {detail}"))
        }
        (_, Some(detail)) => Diagnostic::new(detail),
        (kind, None) => Diagnostic::new(kind),
    }
}

/// Text on its way through a pipeline, and what is known of where it came from.
pub struct Rendered<'j> {
    pub text: String,
    origin: Origin<'j>,
}

enum Origin<'j> {
    Verbatim(Document),
    Traced {
        jinja: &'j Jinja,
        spans: Vec<OutputSpan>,
        templates: Vec<usize>,
    },
    /// No line of it may be shown.
    Secret(Location),
}

impl<'j> Rendered<'j> {
    pub fn verbatim(document: Document) -> Self {
        Self { text: document.text.to_string(), origin: Origin::Verbatim(document) }
    }

    pub fn secret(text: String, file: Location) -> Self {
        Self { text, origin: Origin::Secret(file) }
    }

    pub fn is_secret(&self) -> bool {
        matches!(self.origin, Origin::Secret(_))
    }

    pub(super) fn traced(
        text: String,
        jinja: &'j Jinja,
        spans: Vec<OutputSpan>,
        templates: Vec<usize>,
    ) -> Self {
        Self { text, origin: Origin::Traced { jinja, spans, templates } }
    }

    /// A fault at a line and column of the text, placed in the template that wrote it.
    pub fn fault(&self, message: String, line: usize, column: usize) -> Diagnostic {
        let diagnostic = Diagnostic::new(message);
        let (start, written) = line_of(&self.text, line);
        let (jinja, spans, templates) = match &self.origin {
            Origin::Verbatim(document) => return diagnostic.at(document.location(Some(line))),
            Origin::Secret(file) => return diagnostic.at(file.clone()),
            Origin::Traced { jinja, spans, templates } => (jinja, spans, templates),
        };
        let offset = start
            + written
                .char_indices()
                .nth(column.saturating_sub(1))
                .map_or(written.len(), |(at, _)| at);
        let mut places = Vec::new();
        if let Some(span) = spans.iter().rfind(|span| span.output_range().start <= offset) {
            let (output, template) = (span.output_range(), span.name().parse().unwrap_or_default());
            let mut line = span.line();
            if jinja.is_literal(span) {
                line += self.text[output.start..offset.min(output.end)].matches('\n').count();
            } else if output.start <= start {
                // The whole line came from a macro or a block, whose output is not traced.
                places.extend(likeliest_source(written, line, templates, &jinja.sources));
            }
            places.push(Place { template, line: Some(line) });
        }
        if places.last().is_none_or(|place| place.template != templates[0]) {
            places.push(Place { template: templates[0], line: None });
        }
        places.dedup();
        let mut locations = places.into_iter().map(|place| jinja.sources.location(place));
        let location = locations.next().map(Box::new);
        let hint = rendered_hint(written, location.as_deref());
        Diagnostic { location, chain: locations.collect(), hint, ..diagnostic }
    }
}

impl Jinja {
    fn is_literal(&self, span: &OutputSpan) -> bool {
        let program = self.environment.get_template(span.name());
        program.is_ok_and(|program| {
            program.source()[..span.source_range().start].ends_with(BEFORE_LITERAL)
        })
    }
}

/// An error at `line` of a text that `template` wrote, or else the running one, for `load_yaml`.
pub fn blame_line(
    state: &mut State,
    message: String,
    text: &str,
    line: usize,
    template: Option<usize>,
) -> Result<Error> {
    let (sources, written) = (Render::of(state)?.sources.clone(), line_of(text, line).1);
    let place = likeliest_source(written, line, &[template.unwrap_or(running(state))], &sources)
        .or(template.map(|template| Place { template, line: None }));
    let hint = rendered_hint(written, place.map(|place| sources.location(place)).as_ref());
    Ok(error(message).with_source(Cause { place, hint }))
}

/// A line with its offset. A fault at the very end belongs to the last line that holds anything.
fn line_of(text: &str, line: usize) -> (usize, &str) {
    let breaks = text.trim_end().match_indices('\n').take(line.saturating_sub(1));
    let start = breaks.last().map_or(0, |(at, _)| at + 1);
    (start, text[start..].lines().next().unwrap_or_default())
}

/// The template line that starts most like `written`, and differs only from a tag onwards.
fn likeliest_source(
    written: &str,
    near: usize,
    templates: &[usize],
    sources: &Sources,
) -> Option<Place> {
    let (written, mut candidates) = (written.trim(), Vec::new());
    for &template in templates {
        for (index, source) in sources.get(template).text.lines().map(str::trim).enumerate() {
            let shared = source.bytes().zip(written.bytes()).take_while(|(a, b)| a == b).count();
            let goes_on_with_tag = shared > 2 && source.as_bytes().get(shared) == Some(&b'{');
            if goes_on_with_tag || (shared > 0 && source == written) {
                let rank = (shared, std::cmp::Reverse(near.abs_diff(index + 1)));
                candidates.push((rank, Place { template, line: Some(index + 1) }));
            }
        }
    }
    candidates.into_iter().max_by_key(|(rank, _)| *rank).map(|(_, place)| place)
}

fn rendered_hint(written: &str, blamed: Option<&Location>) -> Option<String> {
    let shown: String = written.chars().take(SHOWN_CHARACTERS).collect();
    let is_as_written = blamed.and_then(|location| location.source.as_ref()) == Some(&shown);
    (!is_as_written).then(|| format!("{}{shown}", crate::secrets::RENDERED_AS))
}
