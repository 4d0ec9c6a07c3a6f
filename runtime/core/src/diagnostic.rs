//! Errors that point into a file the user wrote.

use std::fmt::{self, Display, Formatter};

/// How much of a source line is shown.
const SHOWN_CHARACTERS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// As the user knows it: a `salt://` URL or a path.
    pub file: String,
    /// Counted from 1.
    pub line: Option<usize>,
    /// The text of that line.
    pub source: Option<String>,
}

impl Location {
    pub fn file(file: impl Into<String>) -> Self {
        Self { file: file.into(), line: None, source: None }
    }

    /// Line `line` of a file whose whole content is `text`.
    pub fn line(file: impl Into<String>, line: usize, text: &str) -> Self {
        let source = line.checked_sub(1).and_then(|index| text.lines().nth(index));
        let source = source.map(|source| source.chars().take(SHOWN_CHARACTERS).collect());
        Self { file: file.into(), line: Some(line), source }
    }

    /// The line of YAML that opens with the last of `keys`, each looked for below the one before.
    /// Jinja may have made a key, so this is the nearest that `text` spells out, if any.
    pub fn of_keys(file: impl Into<String>, text: &str, keys: &[String]) -> Self {
        let mut lines = text.lines().zip(1..);
        let line = keys.iter().map_while(|key| {
            let opens_with_key = |(line, _): &(&str, usize)| {
                let rest = line.trim_start_matches([' ', '"', '\'', '\u{feff}']).strip_prefix(key);
                rest.is_some_and(|rest| rest.trim_start_matches([' ', '"', '\'']).starts_with(':'))
            };
            lines.find(opens_with_key).map(|(_, number)| number)
        });
        Self { line: line.last(), ..Self::file(file) }
    }
}

impl Display for Location {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(out, ":{line}"))
    }
}

/// A message with its place, how that file was reached, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub message: String,
    pub location: Option<Box<Location>>,
    /// The imports and includes that led there, nearest first.
    pub chain: Vec<Location>,
    pub hint: Option<String>,
}

impl Diagnostic {
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), location: None, chain: Vec::new(), hint: None }
    }

    pub fn at(self, location: Location) -> Self {
        Self { location: Some(Box::new(location)), ..self }
    }

    pub fn reached_from(mut self, location: Location) -> Self {
        self.chain.push(location);
        self
    }

    pub fn hint(self, hint: impl ToString) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }
}

impl Display for Diagnostic {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)?;
        if let Some(location) = &self.location {
            write!(out, "\n  --> {location}")?;
            if let (Some(line), Some(source)) = (location.line, &location.source) {
                write!(out, "\n{line:>5} | {source}")?;
            }
        }
        for location in &self.chain {
            write!(out, "\n  from {location}")?;
        }
        self.hint.as_ref().map_or(Ok(()), |hint| write!(out, "\nhint: {hint}"))
    }
}

impl std::error::Error for Diagnostic {}
