use salt::prelude::*;
use salt::{glob, regex};

/// Chooses among the files of a folder, by their paths relative to it.
#[derive(Arguments, Default)]
pub struct Filter {
    /// Takes only what matches one of these: a glob, or `E@` and a regular expression.
    pub include_pat: Vec<String>,
    /// Leaves alone what matches one of these: a glob, or `E@` and a regular expression.
    pub exclude_pat: Vec<String>,
}

impl Filter {
    pub fn admits(&self, path: &str) -> Result<bool> {
        let includes_all = self.include_pat.iter().all(String::is_empty);
        Ok((includes_all || any_matches(&self.include_pat, path)?) && !self.excludes(path)?)
    }

    pub fn excludes(&self, path: &str) -> Result<bool> {
        any_matches(&self.exclude_pat, path)
    }
}

fn any_matches(patterns: &[String], path: &str) -> Result<bool> {
    for pattern in patterns {
        let matches = match pattern.strip_prefix("E@") {
            Some(expression) => regex::is_match(expression, path)?,
            None => glob::matches(pattern, path),
        };
        if matches {
            return Ok(true);
        }
    }
    Ok(false)
}
