//! The findings, as data and as text.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use saltern_core::{Diagnostic, Location, logins};
use saltern_render::Sketch;
use saltern_value::{Value, map};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub file: String,
    pub line: Option<usize>,
}

impl Place {
    pub fn file(file: impl ToString) -> Self {
        Self { file: file.to_string(), line: None }
    }

    pub fn at(&self, line: usize) -> Self {
        Self { file: self.file.clone(), line: Some(line) }
    }

    /// The line of a fault in this file's text.
    pub fn of(&self, fault: &Diagnostic) -> Self {
        Self { file: self.file.clone(), line: fault.location.as_ref().and_then(|it| it.line) }
    }
}

impl From<&Location> for Place {
    fn from(location: &Location) -> Self {
        Self { file: location.file.clone(), line: location.line }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Error,
    Warning,
    Unjudged,
}

impl Level {
    fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Unjudged => "unjudged",
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Finding {
    place: Place,
    level: Level,
    problem: String,
    fix: String,
}

#[derive(Default)]
pub struct Report {
    findings: BTreeSet<Finding>,
    files: BTreeSet<String>,
}

/// A fault's words, without its source line, which may hold a secret.
pub(crate) fn words(fault: &Diagnostic) -> String {
    Diagnostic { location: None, chain: Vec::new(), ..fault.clone() }.to_string()
}

impl Report {
    /// A `hint:` line of `problem` takes the place of `fix`.
    pub(crate) fn add(&mut self, level: Level, place: &Place, problem: impl Display, fix: &str) {
        let said = logins::hide(&problem.to_string()).replace(Sketch::GAP, "{{...}}");
        let (problem, fix) = said.split_once("\nhint: ").unwrap_or((&said, fix));
        let (problem, fix) = (problem.trim_end_matches('.').into(), fix.into());
        self.findings.insert(Finding { place: place.clone(), level, problem, fix });
    }

    pub(crate) fn error(&mut self, place: &Place, problem: impl Display, fix: &str) {
        self.add(Level::Error, place, problem, fix);
    }

    pub(crate) fn warning(&mut self, place: &Place, problem: impl Display, fix: &str) {
        self.add(Level::Warning, place, problem, fix);
    }

    pub(crate) fn unjudged(&mut self, place: &Place, problem: impl Display, fix: &str) {
        self.add(Level::Unjudged, place, problem, fix);
    }

    pub(crate) fn has_read(&mut self, file: &Place) {
        self.files.insert(file.file.clone());
    }

    fn count(&self, level: Level) -> usize {
        self.findings.iter().filter(|finding| finding.level == level).count()
    }

    /// Whether nothing was found that would fail.
    pub fn is_clean(&self) -> bool {
        self.count(Level::Error) == 0
    }

    pub fn to_value(&self) -> Value {
        let findings = self.findings.iter().map(|Finding { place, level, problem, fix }| {
            map! {
                "file" => &place.file, "line" => place.line, "level" => level.name(),
                "problem" => problem, "fix" => fix,
            }
        });
        let summary = map! {
            "files" => self.files.len(),
            "errors" => self.count(Level::Error),
            "warnings" => self.count(Level::Warning),
            "unjudged" => self.count(Level::Unjudged),
        };
        let findings = Value::from_iter(findings);
        map! { "result" => self.is_clean(), "summary" => summary, "findings" => findings }.into()
    }
}

/// As a compiler prints its findings, which editors can follow.
impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for Finding { place, level, problem, fix } in &self.findings {
            let line = place.line.map(|line| format!(":{line}")).unwrap_or_default();
            writeln!(out, "{}{line}: {}: {problem}\n    fix: {fix}", place.file, level.name())?;
        }
        write!(
            out,
            "Files read: {}. Errors: {}. Warnings: {}. Unjudged: {}.",
            self.files.len(),
            self.count(Level::Error),
            self.count(Level::Warning),
            self.count(Level::Unjudged),
        )
    }
}
