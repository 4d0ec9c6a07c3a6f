//! The config's say over which files are served.

use saltern_core::CallError;
use saltern_core::pyregex::{Flags, Regex};
use saltern_value::{Map, Value, glob};

#[derive(Default)]
pub(crate) struct Rules {
    pub(super) follow_symlinks: bool,
    pub(crate) ignore_symlinks: bool,
    ignored_globs: Vec<String>,
    ignored_regexes: Vec<Regex>,
    /// The path of the top file.
    pub(super) top: String,
}

impl Rules {
    pub(crate) fn new(config: &Map) -> Result<Self, CallError> {
        let texts = |key: &str| config[key].one_or_many().iter().map(Value::to_string);
        let compile = |pattern: String| {
            Regex::new(&pattern, Flags::NONE)
                .map_err(|error| CallError::failed(format!("`file_ignore_regex`: {error}")))
        };
        Ok(Self {
            follow_symlinks: config.get("fileserver_followsymlinks").is_none_or(Value::is_truthy),
            ignore_symlinks: config["fileserver_ignoresymlinks"].is_truthy(),
            ignored_globs: texts("file_ignore_glob").collect(),
            ignored_regexes: texts("file_ignore_regex").map(compile).collect::<Result<_, _>>()?,
            top: super::top_path(&config["state_top"]).into(),
        })
    }

    pub(crate) fn ignores(&self, path: &str) -> bool {
        self.ignored_globs.iter().any(|pattern| glob::matches(pattern, path))
            || self.ignored_regexes.iter().any(|regex| !matches!(regex.search(path), Ok(None)))
    }
}
