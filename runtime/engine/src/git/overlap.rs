//! What gitfs must not serve from a repository that also holds pillar.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use saltern_core::{CallError, lock};

use super::mount::below;
use super::pillar::PillarRemote;
use super::refs::Refs;
use super::remote::Remote;
use crate::roots::ANY_ENVIRONMENT;

pub(super) const HINT: &str =
    "hint: give the pillar a `root` of its own, such as `pillar`, or a repository of its own";

#[derive(Default)]
pub(super) struct Overlap {
    folders: Vec<String>,
    /// The refs whose pillar is in the very folder that is served. `None` is the implied base.
    names: Vec<Option<String>>,
    /// With the digest of the refs that they were found among.
    commits: Mutex<Option<(String, BTreeSet<String>)>>,
}

impl Overlap {
    /// `served` are the folders that `remote` takes its environments from.
    pub fn new<'a>(
        remote: &Remote,
        served: &[&String],
        pillars: impl Iterator<Item = &'a PillarRemote>,
    ) -> Result<Self, String> {
        let mut overlap = Self::default();
        for pillar in pillars.filter(|pillar| pillar.remote.is_same_repository(remote)) {
            let Remote { root, base, all_saltenvs, fallback, .. } = &pillar.remote;
            overlap.folders.push(root.clone());
            if !served.contains(&root) {
                continue;
            }
            overlap.names.push(match pillar.branch.as_deref() {
                Some(ANY_ENVIRONMENT) => Some(all_saltenvs.clone().ok_or(format!(
                    "every branch of it is also pillar, which all minions could read\n{HINT}"
                ))?),
                _ => pillar.branch.clone().or(base.clone()),
            });
            overlap.names.extend(fallback.clone().map(Some));
        }
        Ok(overlap)
    }

    /// The pillar's folders, but for those that `root` lies in.
    pub fn hidden_folders(&self, root: &str) -> Arc<[String]> {
        self.folders.iter().filter(|folder| below(folder, root).is_none()).cloned().collect()
    }

    pub fn has_whole_commits(&self) -> bool {
        !self.names.is_empty()
    }

    /// Whether `commit` is the pillar's, or has some of its history that `base` lacks.
    pub fn withholds(&self, remote: &Remote, refs: &Refs, commit: &str) -> Result<bool, CallError> {
        if !self.has_whole_commits() {
            return Ok(false);
        }
        let mut known = lock(&self.commits);
        if known.as_ref().is_none_or(|(digest, _)| *digest != refs.digest) {
            *known = Some((refs.digest.clone(), self.find_commits(remote, refs)?));
        }
        Ok(known.as_ref().is_some_and(|(_, commits)| commits.contains(commit)))
    }

    fn find_commits(&self, remote: &Remote, refs: &Refs) -> Result<BTreeSet<String>, CallError> {
        let mirror = &remote.mirror;
        let commit_of = |name: &str| match refs.branches.get(name).or(refs.tags.get(name)) {
            Some(commit) => Ok(Some(commit.clone())),
            None => mirror.objects.commit(name).map_err(|error| mirror.unreadable(&error)),
        };
        let base = commit_of(remote.base(refs))?.map(|commit| format!("^{commit}\n"));
        // A line for each commit that `base` lacks, with its parents, which come before it.
        let history = |tips: &mut dyn Iterator<Item = &String>| {
            let input = String::from_iter(tips.map(|id| format!("{id}\n")).chain(base.clone()));
            let list = ["rev-list", "--parents", "--topo-order", "--reverse", "--stdin"];
            mirror.run(&list, &input).map_err(|error| mirror.unreadable(&error))
        };
        let first = |line: &str| line.split(' ').next().map(String::from);

        let mut tips = BTreeSet::new();
        for name in &self.names {
            tips.extend(commit_of(name.as_deref().unwrap_or(refs.implied_base()))?);
        }
        let mut commits = BTreeSet::from_iter(history(&mut tips.iter())?.lines().filter_map(first));
        for line in history(&mut refs.commits())?.lines() {
            if line.split(' ').any(|id| commits.contains(id)) {
                commits.extend(first(line));
            }
        }
        commits.append(&mut tips);
        Ok(commits)
    }
}
