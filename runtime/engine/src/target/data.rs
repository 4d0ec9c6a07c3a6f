//! Targets on grains and pillar: `KEY:PATTERN`, where either part may hold the delimiter.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use saltern_core::pyregex::{Flags, Regex};
use saltern_core::{CallError, lock};
use saltern_render::Live;
use saltern_value::glob;

/// A target with more parts than this is refused: each way to split it is tried.
const MAX_PARTS: usize = 16;

/// How a value is compared with the pattern. Case never counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Comparison {
    Glob,
    Regex,
    Exact,
}

pub(super) struct Search {
    pub target: String,
    pub delimiter: String,
    pub comparison: Comparison,
    /// Each split of the target has its own pattern.
    regexes: Mutex<HashMap<String, Arc<Regex>>>,
}

impl Search {
    pub fn new(target: &str, delimiter: &str, comparison: Comparison) -> Result<Self, CallError> {
        if delimiter.is_empty() {
            return Err(CallError::invalid("the delimiter is empty"));
        } else if !target.contains(delimiter) {
            tracing::error!("the target '{target}' has no '{delimiter}' between a key and a value");
        } else if target.split(delimiter).count() > MAX_PARTS {
            return Err(CallError::invalid(format!("it has more than {MAX_PARTS} parts")));
        }
        let (target, delimiter) = (target.into(), delimiter.into());
        Ok(Self { target, delimiter, comparison, regexes: Mutex::default() })
    }

    /// The one top-level key that is looked at, unless all are.
    pub fn top_key(&self) -> Option<&str> {
        self.target.split(&self.delimiter).next().filter(|key| *key != "*")
    }

    pub fn matches(&self, data: &Live) -> Result<bool, CallError> {
        self.below(data, &self.target)
    }

    /// Tries each split of `target` into a key and a pattern, the longest key first.
    fn below(&self, data: &Live, target: &str) -> Result<bool, CallError> {
        any(target.rmatch_indices(&self.delimiter), |(at, _)| {
            let (key, pattern) = (&target[..at], &target[at + self.delimiter.len()..]);
            match key {
                "*" => self.under_any_key(data, pattern),
                _ => data
                    .traverse(key, &self.delimiter)
                    .map_or(Ok(false), |found| self.value(&found, pattern)),
            }
        })
    }

    fn value(&self, value: &Live, pattern: &str) -> Result<bool, CallError> {
        if value.is_map() {
            return self.mapping(value, pattern);
        } else if !value.is_list() {
            return self.scalar(value, pattern);
        }
        any(value.items(), |item| {
            Ok((item.is_map() && self.mapping(&item, pattern)?) || self.scalar(&item, pattern)?)
        })
    }

    /// A mapping matches `*`, the name of one of its keys, and a target on what it holds.
    fn mapping(&self, mapping: &Live, pattern: &str) -> Result<bool, CallError> {
        let keys = mapping.keys();
        if keys.iter().any(|key| pattern == "*" || key.as_str() == Some(pattern)) {
            return Ok(true);
        }
        Ok(!keys.is_empty() && self.below(mapping, pattern)?)
    }

    fn under_any_key(&self, mapping: &Live, pattern: &str) -> Result<bool, CallError> {
        if self.mapping(mapping, pattern)? {
            return Ok(true);
        }
        any(mapping.entries(), |(_, value)| match value.is_map() {
            true => self.mapping(&value, pattern),
            false if value.is_list() => any(value.items(), |item| self.scalar(&item, pattern)),
            false => self.scalar(&value, pattern),
        })
    }

    fn regex(&self, pattern: &str) -> Result<Arc<Regex>, CallError> {
        let mut regexes = lock(&self.regexes);
        if !regexes.contains_key(pattern) {
            let regex = Regex::new(pattern, Flags::IGNORECASE).map_err(CallError::invalid)?;
            regexes.insert(pattern.into(), regex.into());
        }
        Ok(regexes[pattern].clone())
    }

    fn scalar(&self, value: &Live, pattern: &str) -> Result<bool, CallError> {
        let text = value.to_string().to_lowercase();
        match self.comparison {
            Comparison::Glob => Ok(glob::matches(&pattern.to_lowercase(), &text)),
            Comparison::Regex => {
                Ok(self.regex(pattern)?.match_start(&text).map_err(CallError::invalid)?.is_some())
            }
            Comparison::Exact => Ok(pattern.to_lowercase() == text),
        }
    }
}

fn any<T>(
    items: impl IntoIterator<Item = T>,
    test: impl Fn(T) -> Result<bool, CallError>,
) -> Result<bool, CallError> {
    items.into_iter().map(test).find(|outcome| *outcome != Ok(false)).unwrap_or(Ok(false))
}
