//! Putting one line in its place, or taking it out.

use salt::prelude::*;
use salt::{regex, system};

use super::{Backup, Document, Edited};

salt::choice! {
    pub enum Action { Ensure = "ensure", Replace = "replace", Delete = "delete", Insert = "insert" }
}

salt::choice! {
    pub enum Location { Start = "start", End = "end" }
}

#[derive(Arguments)]
pub struct Line {
    /// The line.
    content: Option<String>,
    /// Finds the line to replace or delete: a regular expression, or a part of it. The default is `content`.
    r#match: Option<String>,
    /// `ensure` and `insert` add the line unless it is in its place. `ensure` also replaces the one line
    /// between `after` and `before`. `replace` and `delete` act on the first line that matches.
    mode: Option<Action>,
    /// Where `insert` puts the line, in place of `before` and `after`.
    location: Option<Location>,
    /// Finds the one line that it goes before.
    before: Option<String>,
    /// Finds the one line that it goes after.
    after: Option<String>,
    /// Shows the diff. By default it does, but not in a state whose file only its owner may read.
    pub show_changes: Option<bool>,
    /// Keeps the old text in a file with the time added to its name.
    backup: bool,
    /// Lets the execution function answer `False` for a missing file.
    pub quiet: bool,
    /// Indents the line as its neighbour is.
    #[default(true)]
    indent: bool,
}

impl Line {
    pub fn backup(&self) -> Result<Backup> {
        let stamp = || system::format_local_time(system::now(), ".%Y-%m-%d-%H-%M-%S");
        Ok(Backup(self.backup.then(stamp).transpose()?))
    }

    pub fn edit(&self, document: Document) -> Result<Edited> {
        let action = self.mode.context("Mode was not defined. How to process the file?")?;
        ensure!(
            action == Action::Delete || self.content.is_some(),
            "Content can only be empty if mode is ['delete']"
        );
        let mut lines: Vec<String> =
            document.lines().map(|line| line.strip_suffix('\n').unwrap_or(line).into()).collect();
        let ends_open = lines.last().filter(|_| !document.text.ends_with('\n')).cloned();
        match action {
            Action::Delete => {
                if let Some(index) = self.target(&lines)? {
                    let doomed = lines[index].clone();
                    lines.retain(|line| *line != doomed);
                }
            }
            Action::Replace => {
                if let Some(index) = self.target(&lines)? {
                    lines[index] = self.indented_like(lines.get(index));
                }
            }
            Action::Insert => self.insert(&mut lines)?,
            Action::Ensure => self.ensure(&mut lines)?,
        }
        let mut text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        if ends_open.is_some() && lines.last() == ends_open.as_ref() {
            text.pop();
        }
        Ok(document.edited(text))
    }

    fn content(&self) -> &str {
        self.content.as_deref().unwrap_or_default().trim_end()
    }

    fn target(&self, lines: &[String]) -> Result<Option<usize>> {
        let found = match self.r#match.as_deref().filter(|pattern| !pattern.is_empty()) {
            Some(pattern) => matching(lines, pattern)?,
            None if self.before.is_some() || self.after.is_some() => Vec::new(),
            // The content need not be a valid expression.
            None => matching(lines, self.content())
                .or_else(|_| matching(lines, &regex::escape(self.content())))?,
        };
        Ok(found.first().copied())
    }

    /// The lines that `after` and `before` find.
    fn anchors(&self, lines: &[String]) -> Result<(Option<usize>, Option<usize>)> {
        let anchor = |pattern: &Option<String>, label| {
            let found = matching(lines, pattern.as_deref().unwrap_or_default())?;
            ensure!(
                found.len() < 2,
                "Found more than expected occurrences in \"{label}\" expression"
            );
            Ok(found.first().copied())
        };
        Ok((anchor(&self.after, "after")?, anchor(&self.before, "before")?))
    }

    fn insert(&self, lines: &mut Vec<String>) -> Result<()> {
        let has_anchor = self.before.is_some() || self.after.is_some();
        ensure!(
            has_anchor || self.location.is_some(),
            "On insert either \"location\" or \"before/after\" conditions are required."
        );
        match self.location {
            Some(Location::Start) => self.add_below(lines, 0, self.content().into()),
            Some(Location::End) => self.add_above(lines, lines.len(), self.indented_like(None)),
            None => match self.anchors(lines)? {
                (_, Some(before)) => {
                    self.add_above(lines, before, self.indented_like(lines.get(before)))
                }
                (Some(after), None) => {
                    self.add_below(lines, after + 1, self.indented_like(lines.get(after)))
                }
                (None, None) => bail!("Neither before or after was found in file"),
            },
        }
        Ok(())
    }

    fn ensure(&self, lines: &mut Vec<String>) -> Result<()> {
        match self.anchors(lines)? {
            (Some(after), Some(before)) => {
                ensure!(
                    after < before,
                    "The line that \"after\" finds is not above the one that \"before\" finds."
                );
                if before - after <= 2 {
                    let line = self.indented_like(lines.get(after));
                    lines.splice(after + 1..before, [line]);
                } else if !self.is_at_start_of(&lines[after + 1..])
                    && !self.is_at_end_of(&lines[..before])
                {
                    bail!("Found more than one line between boundaries \"before\" and \"after\".");
                }
            }
            (None, Some(before)) => {
                self.add_above(lines, before, self.indented_like(lines[..before].last()))
            }
            (Some(after), None) => {
                self.add_below(lines, after + 1, self.indented_like(lines.get(after)))
            }
            (None, None) => bail!(
                "Wrong conditions? Unable to ensure line without knowing where to put it before and/or after."
            ),
        }
        Ok(())
    }

    /// Adds the line at `index`, unless it is just above that.
    fn add_above(&self, lines: &mut Vec<String>, index: usize, line: String) {
        if !self.is_at_end_of(&lines[..index]) {
            lines.insert(index, line);
        }
    }

    /// Adds the line at `index`, unless it is there.
    fn add_below(&self, lines: &mut Vec<String>, index: usize, line: String) {
        if !self.is_at_start_of(&lines[index..]) {
            lines.insert(index, line);
        }
    }

    // The content may be several lines, and its indentation may have been changed to fit.
    fn is_at_start_of(&self, lines: &[String]) -> bool {
        let mut lines = lines.iter().map(|line| line.trim());
        self.indented_like(None).split('\n').all(|wanted| lines.next() == Some(wanted.trim()))
    }

    fn is_at_end_of(&self, lines: &[String]) -> bool {
        let start = lines.len().checked_sub(self.indented_like(None).split('\n').count());
        start.is_some_and(|start| self.is_at_start_of(&lines[start..]))
    }

    fn indented_like(&self, neighbour: Option<&String>) -> String {
        if !self.indent {
            return self.content().into();
        }
        let indentation = neighbour
            .map_or("", String::as_str)
            .chars()
            .take_while(|letter| matches!(letter, ' ' | '\t'));
        indentation.chain(self.content().trim_start().chars()).collect()
    }
}

/// The lines that hold `pattern`, as text or as a regular expression. An empty one finds none.
fn matching(lines: &[String], pattern: &str) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for (index, line) in lines.iter().enumerate().filter(|_| !pattern.is_empty()) {
        if regex::is_match(pattern, &format!("{line}\n"))? || line.contains(pattern) {
            found.push(index);
        }
    }
    Ok(found)
}
