//! A crontab's text: the user's own lines, a marker, then variables, timed jobs and keyword jobs.

use std::fmt::{self, Display, Formatter};

use salt::prelude::*;

use crate::schedule::{FIELD_NAMES, Schedule};

const MARKER: &str = "# Lines below here are managed by Salt, do not edit";
const IDENTIFIER: &str = "SALT_CRON_IDENTIFIER";
const DISABLED: &str = "#DISABLED#";

#[derive(Default)]
pub struct Table {
    /// All above the marker, byte for byte.
    unmanaged: Vec<u8>,
    /// Names and values, with any blanks that they were written with.
    pub variables: Vec<(String, String)>,
    pub jobs: Vec<Job>,
    /// Lines below the marker that belong to no job or variable.
    strays: Vec<String>,
}

#[derive(PartialEq)]
pub struct Job {
    pub schedule: Schedule,
    pub command: String,
    pub is_disabled: bool,
    pub comment: Option<String>,
    pub identifier: Option<String>,
}

impl Table {
    pub fn parse(text: &[u8]) -> Result<Self> {
        let mut lines = text.split_inclusive(|byte| *byte == b'\n');
        let unmanaged =
            lines.by_ref().take_while(|line| line.trim_ascii_end() != MARKER.as_bytes());
        let mut table =
            Self { unmanaged: unmanaged.flatten().copied().collect(), ..Self::default() };
        let mut comments = Vec::new();
        for line in lines {
            let line =
                str::from_utf8(line).context("the managed part of the crontab is not UTF-8")?;
            let line = line.trim_start().trim_end_matches('\n');
            if line.is_empty() || line == MARKER {
                continue;
            }
            let assignment =
                line.split_once('=').filter(|(name, _)| name.split_whitespace().count() == 1);
            if let Some((name, value)) = assignment.filter(|_| !line.starts_with(['#', '@'])) {
                table.variables.push((name.into(), value.into()));
            } else if let Some(job) = Job::parse(line, &comments) {
                table.jobs.push(job);
                comments.clear();
            } else if line.starts_with('#') && !line.starts_with(DISABLED) {
                comments.push(line);
            } else {
                table.strays.push(line.into());
            }
        }
        table.strays.extend(comments.into_iter().map(String::from));
        Ok(table)
    }

    fn jobs_of_kind(&self, is_special: bool) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(move |job| job.schedule.is_special() == is_special)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut text = self.unmanaged.clone();
        if text.last().is_some_and(|last| *last != b'\n') {
            text.push(b'\n');
        }
        let variables = self.variables.iter().map(|(name, value)| format!("{name}={value}"));
        let jobs = self.jobs_of_kind(false).chain(self.jobs_of_kind(true)).map(Job::to_string);
        for line in
            [MARKER.into()].into_iter().chain(variables).chain(jobs).chain(self.strays.clone())
        {
            text.extend(line.bytes().chain(*b"\n"));
        }
        text
    }

    pub fn to_map(&self) -> Map {
        let variables = self
            .variables
            .iter()
            .map(|(name, value)| map! { "name" => name.trim(), "value" => value });
        map! {
            "pre" => Value::from_iter(String::from_utf8_lossy(&self.unmanaged).lines()),
            "crons" => Value::from_iter(self.jobs_of_kind(false).map(Job::to_map)),
            "special" => Value::from_iter(self.jobs_of_kind(true).map(Job::to_map)),
            "env" => Value::from_iter(variables),
        }
    }
}

impl Job {
    /// `comments` are the comment lines above it.
    fn parse(line: &str, comments: &[&str]) -> Option<Self> {
        let mut rest = line.strip_prefix(DISABLED).unwrap_or(line);
        let mut word = || {
            let (word, after) = rest.trim_start().split_once([' ', '\t'])?;
            rest = after.trim_start();
            Some(word.to_owned())
        };
        let schedule = match word()? {
            first if first.starts_with('#') => return None,
            first if first.starts_with('@') => Schedule::Special(first),
            minute => Schedule::Fields([minute, word()?, word()?, word()?, word()?]),
        };
        let (mut identifier, mut texts) = (None, Vec::new());
        for comment in comments {
            let comment = comment.trim_start_matches(['#', ' ']);
            match comment.split_once(IDENTIFIER) {
                Some((text, tail)) => {
                    identifier =
                        tail.strip_prefix(':').filter(|name| !name.is_empty()).map(String::from);
                    texts.push(text.trim_end());
                }
                None => texts.push(comment),
            }
        }
        let comment = (!texts.is_empty()).then(|| texts.join("\n"));
        Some(Self {
            schedule,
            command: rest.into(),
            is_disabled: line.starts_with(DISABLED),
            comment,
            identifier,
        })
    }

    /// The job as it would be read back from a crontab, which drops some blanks.
    pub fn as_stored(&self) -> Option<Self> {
        let text = self.to_string();
        let lines = Vec::from_iter(text.split('\n'));
        let (line, comments) = lines.split_last()?;
        Self::parse(line, comments)
    }

    pub fn to_map(&self) -> Map {
        let mut entry = match &self.schedule {
            Schedule::Fields(fields) => FIELD_NAMES.into_iter().zip(fields).collect(),
            Schedule::Special(keyword) => map! { "spec" => keyword, "cmd" => &self.command },
        };
        entry.extend(map! {
            "identifier" => self.identifier.clone(),
            "cmd" => &self.command,
            "comment" => self.comment.clone(),
            "commented" => self.is_disabled,
        });
        entry
    }
}

impl Display for Job {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if self.comment.is_some() || self.identifier.is_some() {
            out.write_str("#")?;
            if let Some(comment) = self.comment.as_deref().filter(|comment| !comment.is_empty()) {
                let comment = if self.schedule.is_special() { comment.trim_end() } else { comment };
                write!(out, " {}", comment.replace('\n', "\n# "))?;
            }
            if let Some(identifier) = &self.identifier {
                write!(out, " {IDENTIFIER}:{identifier}")?;
            }
            out.write_str("\n")?;
        }
        write!(
            out,
            "{}{} {}",
            if self.is_disabled { DISABLED } else { "" },
            self.schedule,
            self.command
        )
    }
}
