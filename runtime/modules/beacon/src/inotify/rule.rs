//! What the config says of one path.

use salt::prelude::*;
use salt::watch::ChangeKind::{self, *};
use salt::{glob, regex};

use crate::switch;

const MASKS: [(&str, ChangeKind); 12] = [
    ("access", Accessed),
    ("attrib", Attributes),
    ("close_nowrite", ClosedWithoutWriting),
    ("close_write", ClosedAfterWriting),
    ("create", Created),
    ("delete", Deleted),
    ("delete_self", DeletedItself),
    ("modify", Modified),
    ("move_self", MovedItself),
    ("moved_from", MovedFrom),
    ("moved_to", MovedTo),
    ("open", Opened),
];

/// As Salt names it, such as `IN_MODIFY`.
pub fn name_of(kind: ChangeKind) -> String {
    let name = MASKS.iter().find(|(_, known)| *known == kind).map_or("q_overflow", |mask| mask.0);
    format!("IN_{}", name.to_uppercase())
}

pub fn is_below(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/')).is_some_and(|rest| rest.starts_with('/'))
}

enum Exclusion {
    Prefix(String),
    Glob(String),
    Regex(String),
}

pub struct Rule {
    pub path: String,
    pub kinds: Vec<ChangeKind>,
    pub recurse: bool,
    pub auto_add: bool,
    exclusions: Vec<Exclusion>,
}

impl Rule {
    pub fn read(path: &str, own: &Map) -> Result<Self> {
        ensure!(path.starts_with('/'), "{path} is not an absolute path");
        let mut kinds = Vec::new();
        for mask in own["mask"].one_or_many() {
            let known = MASKS.iter().find(|(name, _)| mask == name);
            let names = MASKS.map(|(name, _)| name).join(", ");
            kinds.push(known.context(format_args!("the mask '{mask}' is none of {names}"))?.1);
        }
        let mut exclusions = Vec::new();
        for given in own["exclude"].one_or_many() {
            let (pattern, options) =
                given.as_map().and_then(|map| map.first()).unwrap_or((given, given));
            exclusions.push(match pattern.to_string() {
                pattern if options["regex"].is_truthy() => {
                    regex::is_match(&pattern, "")?;
                    Exclusion::Regex(pattern)
                }
                pattern if pattern.contains('*') => Exclusion::Glob(pattern),
                pattern => Exclusion::Prefix(pattern),
            });
        }
        let parts = Vec::from_iter(path.split('/').filter(|part| !matches!(*part, "" | ".")));
        Ok(Self {
            path: format!("/{}", parts.join("/")),
            kinds: if kinds.is_empty() { vec![Created, Deleted, Modified] } else { kinds },
            recurse: switch(own, "recurse", false)?,
            auto_add: switch(own, "auto_add", false)?,
            exclusions,
        })
    }

    pub fn excludes(&self, path: &str) -> bool {
        self.exclusions.iter().any(|exclusion| match exclusion {
            Exclusion::Prefix(prefix) => path.starts_with(prefix),
            Exclusion::Glob(pattern) => glob::matches(pattern, path),
            Exclusion::Regex(pattern) => regex::is_match(pattern, path).unwrap_or(false),
        })
    }

    /// What to call a change, if the mask has it. A file that `is_new` at its path has been written
    /// to, as far as its readers can tell.
    pub fn reported(&self, kind: ChangeKind, is_new: bool) -> Option<ChangeKind> {
        let meanings = if is_new { &[kind, Modified, ClosedAfterWriting][..] } else { &[kind] };
        meanings.iter().copied().find(|kind| self.kinds.contains(kind))
    }
}
