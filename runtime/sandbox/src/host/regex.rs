use std::collections::HashMap;

use saltern_core::pyregex::{self, Flags, Regex};

use super::{Guest, Result, overdue};
use crate::bindings::Error;
use crate::bindings::wit::regex::{Host, Span};

const MAX_KEPT_PATTERNS: usize = 32;
const MAX_PATTERN_BYTES: usize = 1 << 20;

/// Compiled patterns, since a module tends to try one on every line of a file.
#[derive(Default)]
pub(super) struct Patterns(HashMap<String, Regex>);

impl Patterns {
    fn compile(&mut self, pattern: String) -> Result<&Regex> {
        if !self.0.contains_key(&pattern) {
            if pattern.len() > MAX_PATTERN_BYTES {
                return Err(Error::invalid("a regular expression may have at most 1 MiB"));
            }
            if self.0.len() >= MAX_KEPT_PATTERNS {
                self.0.clear();
            }
            self.0.insert(
                pattern.clone(),
                Regex::new(&pattern, Flags::NONE).map_err(Error::invalid)?,
            );
        }
        Ok(&self.0[&pattern])
    }
}

impl Host for Guest {
    fn find(
        &mut self,
        pattern: String,
        text: String,
        limit: u32,
    ) -> Result<Vec<Vec<Option<Span>>>> {
        let regex = self.patterns.compile(pattern)?;
        let match_bytes =
            size_of::<Vec<()>>() + (regex.group_count() + 1) * size_of::<Option<Span>>();
        let mut matches = Vec::new();
        for found in
            regex.find_iter(&text).take(if limit == 0 { usize::MAX } else { limit as usize })
        {
            self.budget
                .check()
                .map_err(|exceeded| Error::failed(overdue(&self.module, &exceeded)))?;
            if matches.len() * match_bytes > self.module.limits.reply_bytes() {
                return Err(Error::failed("a regular expression has too many matches to return"));
            }
            let spans = found.map_err(Error::failed)?.spans.into_iter();
            matches.push(
                spans
                    .map(|span| {
                        span.map(|span| Span { start: span.start as u32, end: span.end as u32 })
                    })
                    .collect(),
            );
        }
        Ok(matches)
    }

    fn replace(
        &mut self,
        pattern: String,
        text: String,
        template: String,
        limit: u32,
    ) -> Result<(String, u32)> {
        let (budget, module) = (&mut self.budget, &self.module);
        let check = |so_far: &str| {
            if so_far.len() > module.limits.reply_bytes() {
                return Err(format!(
                    "the replaced text is larger than {} MB\nhint: the limit is `reply_mb` under `module_limits` in the config",
                    module.limits.reply_mb
                ));
            }
            budget.check().map_err(|exceeded| overdue(module, &exceeded))
        };
        let (replaced, count) = (self.patterns.compile(pattern)?)
            .sub_checked(&template, &text, limit as usize, check)
            .map_err(Error::failed)?;
        Ok((replaced, count as u32))
    }

    fn escape(&mut self, text: String) -> String {
        pyregex::escape(&text)
    }
}
