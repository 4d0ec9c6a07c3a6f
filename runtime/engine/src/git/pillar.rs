//! The git external pillar: which commits make up a minion's pillar, and in which environments.

use saltern_core::CallError;

use super::mount::Mount;
use super::refs::{Refs, USUAL_BASE};
use super::remote::Remote;
use crate::roots::ANY_ENVIRONMENT;

pub(super) struct PillarRemote {
    pub remote: Remote,
    /// `__env__` stands for the one that is asked for.
    pub branch: Option<String>,
    pub env: Option<String>,
    /// Which `git` of `ext_pillar` lists it. Those of one can include each other's files.
    pub group: usize,
}

/// A tree with a top file, followed by those that it can include from.
pub(crate) struct PillarTree {
    pub environment: String,
    pub mounts: Vec<Mount>,
}

/// What a minion's pillar is compiled for.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    pub pillarenv: Option<&'a str>,
    pub saltenv: Option<&'a str>,
}

impl PillarRemote {
    /// Its commit in each of its environments that is wanted.
    fn mounts(&self, refs: &Refs, wanted: Wanted) -> Result<Vec<(String, Mount)>, CallError> {
        let (remote, base) = (&self.remote, self.remote.base(refs));
        let asked = wanted.pillarenv.or(wanted.saltenv).unwrap_or("base");
        let is_dynamic = self.branch.as_deref() == Some(ANY_ENVIRONMENT);
        let pinned = remote.all_saltenvs.as_deref().filter(|_| is_dynamic);
        let is_minions_choice = is_dynamic && pinned.is_none() && asked != "base";
        let name = match self.branch.as_deref() {
            _ if is_minions_choice => asked,
            Some(branch) if !is_dynamic => branch,
            _ => pinned.unwrap_or(base),
        };
        let mut environments = match self.env.as_deref() {
            _ if pinned.is_some() => vec![asked],
            Some(ANY_ENVIRONMENT) => vec![asked],
            Some(env) => vec![env],
            None if name != base => vec![name],
            // A default branch that stands in for `master` keeps its own name too, as in Salt.
            None if remote.base.is_none() && name != USUAL_BASE => vec!["base", name],
            None => vec!["base"],
        };
        environments.retain(|name| wanted.pillarenv.is_none_or(|wanted| wanted == *name));
        if environments.is_empty() {
            return Ok(Vec::new());
        }
        let lack = match remote.mount(refs, name, !is_minions_choice)? {
            Some(mount) if mount.has_root()? => {
                return Ok(environments.iter().map(|&name| (name.into(), mount.clone())).collect());
            }
            // Not every repository need have every environment.
            _ if is_minions_choice => return Ok(Vec::new()),
            Some(_) => format!("folder '{}' in '{name}'", remote.root),
            None => format!("branch or tag '{name}'"),
        };
        let url = remote.mirror.access.shown_url();
        Err(CallError::failed(format!("the git remote {url} has no {lack}")))
    }
}

/// The trees in the order that they are merged. Each remote comes with its refs.
pub(super) fn trees<'a>(
    remotes: impl Iterator<Item = (&'a PillarRemote, &'a Refs)>,
    wanted: Wanted,
    includes: bool,
) -> Result<Vec<PillarTree>, CallError> {
    let mut all = Vec::new();
    for (remote, refs) in remotes {
        all.extend(
            remote.mounts(refs, wanted)?.into_iter().map(|(env, it)| ((remote.group, env), it)),
        );
    }
    let tops = all.iter().enumerate().filter(|(_, (_, mount))| mount.mountpoint.is_empty());
    let trees = tops.map(|(index, (place, own))| {
        let others =
            all.iter().enumerate().filter(|(at, it)| includes && *at != index && it.0 == *place);
        let mounts = [own].into_iter().chain(others.map(|(_, (_, mount))| mount));
        PillarTree { environment: place.1.clone(), mounts: mounts.cloned().collect() }
    });
    Ok(trees.collect())
}
