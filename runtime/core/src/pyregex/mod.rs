//! Regular expressions with the syntax, flags and replacement templates of Python's `re`.

mod replacement;
mod syntax;
#[cfg(test)]
mod tests;

use std::ops::{BitOr, Range};
use std::sync::OnceLock;

use fancy_regex::{RegexBuilder, RegexInput};

pub use replacement::Replacement;

/// Steps back that one search may take: about a second's work.
const BACKTRACK_LIMIT: usize = 20_000_000;
const REPLACED_BYTES_LIMIT: usize = 1 << 30;

/// A pattern or template that is not valid, or a search that passed its limit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// The bits are Python's, so a number from a state file means the same here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub u32);

impl Flags {
    pub const NONE: Self = Self(0);
    pub const IGNORECASE: Self = Self(2);
    pub const MULTILINE: Self = Self(8);
    pub const DOTALL: Self = Self(16);
    pub const UNICODE: Self = Self(32);
    pub const VERBOSE: Self = Self(64);
    pub const ASCII: Self = Self(256);

    /// The flag that `re` calls `name`, long or short, in either case.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name.to_ascii_uppercase().as_str() {
            "I" | "IGNORECASE" => Self::IGNORECASE,
            "M" | "MULTILINE" => Self::MULTILINE,
            "S" | "DOTALL" => Self::DOTALL,
            "U" | "UNICODE" => Self::UNICODE,
            "X" | "VERBOSE" => Self::VERBOSE,
            "A" | "ASCII" => Self::ASCII,
            _ => return None,
        })
    }

    /// These flags if `wanted`, else none.
    pub fn when(self, wanted: bool) -> Self {
        if wanted { self } else { Self::NONE }
    }

    pub fn contains(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Where a pattern matched, in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    /// The whole match, then each group; `None` for a group that took no part.
    pub spans: Vec<Option<Range<usize>>>,
}

impl Match {
    pub fn range(&self) -> Range<usize> {
        self.spans[0].clone().expect("a match has a span")
    }

    /// Group `index` of the `text` that was searched; 0 is the whole match.
    pub fn group<'t>(&self, index: usize, text: &'t str) -> Option<&'t str> {
        Some(&text[self.spans.get(index)?.clone()?])
    }
}

#[derive(Debug)]
pub struct Regex {
    pattern: String,
    names: Vec<(String, usize)>,
    compiled: fancy_regex::Regex,
    /// For the second try at a place where the match was empty. `None` if it can only be empty.
    non_empty: OnceLock<Option<fancy_regex::Regex>>,
    to_the_end: OnceLock<Result<fancy_regex::Regex, Error>>,
}

impl Regex {
    pub fn new(pattern: &str, flags: Flags) -> Result<Self, Error> {
        let translated = syntax::translate(pattern, flags).map_err(|why| invalid(pattern, why))?;
        Ok(Self {
            pattern: pattern.to_owned(),
            names: translated.names,
            compiled: builder(&translated.pattern).build().map_err(|why| invalid(pattern, why))?,
            non_empty: OnceLock::new(),
            to_the_end: OnceLock::new(),
        })
    }

    /// The named groups with their numbers.
    pub fn names(&self) -> &[(String, usize)] {
        &self.names
    }

    /// How many groups the pattern has, the whole match not counted.
    pub fn group_count(&self) -> usize {
        self.compiled.captures_len() - 1
    }

    /// `re.search`: the first match anywhere.
    pub fn search(&self, text: &str) -> Result<Option<Match>, Error> {
        self.run(&self.compiled, RegexInput::new(text))
    }

    /// `re.match`: a match that begins where the text does.
    pub fn match_start(&self, text: &str) -> Result<Option<Match>, Error> {
        self.run(&self.compiled, RegexInput::new(text).anchored(true))
    }

    /// `re.fullmatch`: a match of the whole text.
    pub fn match_whole(&self, text: &str) -> Result<Option<Match>, Error> {
        let compiled = self.to_the_end.get_or_init(|| {
            let pattern = format!(r"(?:{})\z", self.compiled.as_str());
            builder(&pattern).build().map_err(|why| invalid(&self.pattern, why))
        });
        self.run(compiled.as_ref().map_err(Error::clone)?, RegexInput::new(text).anchored(true))
    }

    /// `re.finditer`. It ends after an error.
    pub fn find_iter<'a>(
        &'a self,
        text: &'a str,
    ) -> impl Iterator<Item = Result<Match, Error>> + 'a {
        let mut resume = Some((0, false));
        std::iter::from_fn(move || {
            let (position, after_empty) = resume.take()?;
            let found = self.next_match(text, position, after_empty).transpose()?;
            resume = found.as_ref().ok().map(|found| (found.range().end, found.range().is_empty()));
            Some(found)
        })
    }

    /// `re.subn`: the text with up to `count` matches replaced (0 for all), and how many were.
    pub fn sub(&self, template: &str, text: &str, count: usize) -> Result<(String, usize), Error> {
        self.sub_checked(template, text, count, |_| Ok(()))
    }

    /// As [`Self::sub`]. After each match `check` sees the text so far, and may give a reason to stop.
    pub fn sub_checked(
        &self,
        template: &str,
        text: &str,
        count: usize,
        mut check: impl FnMut(&str) -> Result<(), String>,
    ) -> Result<(String, usize), Error> {
        let replacement = Replacement::parse(template, self)?;
        let (mut replaced, mut copied, mut made) = (String::new(), 0, 0);
        for found in self.find_iter(text).take(if count == 0 { usize::MAX } else { count }) {
            let found = found?;
            replaced.push_str(&text[copied..found.range().start]);
            replacement.expand(&found, text, &mut replaced)?;
            check(&replaced).map_err(Error)?;
            (copied, made) = (found.range().end, made + 1);
        }
        replaced.push_str(&text[copied..]);
        Ok((replaced, made))
    }

    fn next_match(
        &self,
        text: &str,
        mut position: usize,
        after_empty: bool,
    ) -> Result<Option<Match>, Error> {
        if after_empty {
            let Some(next) = text[position..].chars().next() else { return Ok(None) };
            let build = || builder(self.compiled.as_str()).find_not_empty(true).build().ok();
            if let Some(non_empty) = self.non_empty.get_or_init(build) {
                let here = RegexInput::new(text).from_pos(position).anchored(true);
                if let Some(found) = self.run(non_empty, here)? {
                    return Ok(Some(found));
                }
            }
            position += next.len_utf8();
        }
        self.run(&self.compiled, RegexInput::new(text).from_pos(position))
    }

    fn run(
        &self,
        compiled: &fancy_regex::Regex,
        input: RegexInput<'_, str>,
    ) -> Result<Option<Match>, Error> {
        let captures = compiled.captures_input(input).map_err(|_| {
            Error(format!(
                "the regular expression '{}' backtracks too much: the limit is {} million steps, \
                 or a million places to go back to",
                self.pattern,
                BACKTRACK_LIMIT / 1_000_000
            ))
        })?;
        Ok(captures.map(|groups| Match {
            spans: groups.iter().map(|group| group.map(|group| group.range())).collect(),
        }))
    }
}

/// `re.escape`: a pattern that matches exactly `text`.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn builder(pattern: &str) -> RegexBuilder {
    let mut builder = RegexBuilder::new(pattern);
    builder.backtrack_limit(BACKTRACK_LIMIT);
    builder
}

fn invalid(pattern: &str, why: impl std::fmt::Display) -> Error {
    Error(format!("invalid regular expression '{pattern}': {why}"))
}
