//! Regular expressions in Python's syntax. Flags go in the pattern, as in `(?im)^root`.

use std::ops::Range;

use crate::Result;
pub use crate::wit::regex::escape;
use crate::wit::regex::{self, Span};

pub struct Match<'t> {
    text: &'t str,
    spans: Vec<Option<Span>>,
}

impl<'t> Match<'t> {
    /// Where the whole match is, in bytes.
    pub fn range(&self) -> Range<usize> {
        self.span(0).unwrap_or_default()
    }

    /// Group 0 is the whole match. A group that took no part is `None`.
    pub fn group(&self, index: usize) -> Option<&'t str> {
        self.text.get(self.span(index)?)
    }

    /// Groups 1 and up.
    pub fn groups(&self) -> impl Iterator<Item = Option<&'t str>> {
        (1..self.spans.len()).map(|index| self.group(index))
    }

    fn span(&self, index: usize) -> Option<Range<usize>> {
        self.spans.get(index)?.map(|span| span.start as usize..span.end as usize)
    }
}

fn matches<'t>(pattern: &str, text: &'t str, limit: u32) -> Result<Vec<Match<'t>>> {
    Ok(regex::find(pattern, text, limit)?.into_iter().map(|spans| Match { text, spans }).collect())
}

/// The first match anywhere in `text`.
pub fn search<'t>(pattern: &str, text: &'t str) -> Result<Option<Match<'t>>> {
    Ok(matches(pattern, text, 1)?.pop())
}

pub fn is_match(pattern: &str, text: &str) -> Result<bool> {
    Ok(search(pattern, text)?.is_some())
}

pub fn find_all<'t>(pattern: &str, text: &'t str) -> Result<Vec<Match<'t>>> {
    matches(pattern, text, 0)
}

/// Replaces the first `limit` matches, or all for 0, and counts them. `template` may hold `\1`.
pub fn replace(pattern: &str, text: &str, template: &str, limit: u32) -> Result<(String, u32)> {
    Ok(regex::replace(pattern, text, template, limit)?)
}
