//! A repository's branches and tags, as one fetch left them.

use std::collections::BTreeMap;

use saltern_core::digest::Algorithm;

pub(super) const BRANCHES: &str = "refs/remotes/origin/";
pub(super) const TAGS: &str = "refs/tags/";
/// How the line starts that names the remote's default branch.
pub(super) const DEFAULT: &str = "HEAD ";
/// What Salt takes for `base` unless it is told otherwise.
pub(super) const USUAL_BASE: &str = "master";

/// Each name has the id of its commit.
#[derive(Default)]
pub(super) struct Refs {
    pub branches: BTreeMap<String, String>,
    pub tags: BTreeMap<String, String>,
    default: Option<String>,
    pub digest: String,
}

impl Refs {
    /// Each line is an id and a full name, or names the default branch.
    pub fn parse(text: &str) -> Self {
        let mut refs = Self { digest: Algorithm::Sha256.hex(text.as_bytes()), ..Self::default() };
        for line in text.lines() {
            let (id, name) = line.split_once(' ').unwrap_or_default();
            if let Some(branch) = line.strip_prefix(DEFAULT) {
                refs.default = Some(branch.into());
            } else if let Some(branch) = name.strip_prefix(BRANCHES).filter(|it| *it != "HEAD") {
                refs.branches.insert(branch.into(), id.into());
            } else if let Some(tag) = name.strip_prefix(TAGS) {
                refs.tags.insert(tag.into(), id.into());
            }
        }
        refs
    }

    /// The branch of `base` where the config names none.
    pub fn implied_base(&self) -> &str {
        let choices = [Some(USUAL_BASE), self.default.as_deref(), Some("main")];
        choices
            .into_iter()
            .flatten()
            .find(|it| self.branches.contains_key(*it))
            .unwrap_or(USUAL_BASE)
    }

    pub fn commits(&self) -> impl Iterator<Item = &String> {
        self.branches.values().chain(self.tags.values())
    }
}
