//! Where each member would go. Nothing is written until a whole plan has passed its checks.

use std::collections::{BTreeMap, BTreeSet};

use salt::fs::{self, FileKind};
use salt::prelude::*;

use crate::archive::{Kind, Member, strip};
use crate::options::{Options, covers};

pub struct Placed {
    /// Its position in the archive.
    pub index: usize,
    /// Below the destination, without `.` or `..`. Empty for the destination itself.
    pub path: String,
    /// The target of a hard link is such a path too.
    pub member: Member,
}

pub struct Plan {
    /// With its links followed.
    pub root: String,
    pub placed: Vec<Placed>,
}

/// How the destination differs from a plan.
#[derive(Default)]
pub struct Survey {
    pub lacks_some: bool,
    /// Paths where another kind of file is in the way. None lies below another.
    pub obstacles: BTreeSet<String>,
}

impl Plan {
    pub fn new(destination: &str, members: Vec<Member>, options: &Options) -> Result<Self> {
        for pattern in &options.wanted {
            let is_found = members.iter().any(|member| covers(pattern, &member.name));
            ensure!(is_found, "{pattern} is not in the archive");
        }
        let mut placed = Vec::new();
        // What a hard link may be to: nothing but an earlier member.
        let mut linkable = BTreeMap::new();
        for (index, mut member) in members.into_iter().enumerate() {
            let name = &member.name;
            let Some(path) = place(name, options)?.filter(|_| options.selects(name)) else {
                continue;
            };
            match &member.kind {
                Kind::Directory => {}
                _ if path.is_empty() => bail!("the member {name:?} has no name of its own"),
                Kind::Special => bail!("the member {name:?} is a device, a FIFO or the like"),
                Kind::File => drop(linkable.insert(path.clone(), Kind::HardLink(path.clone()))),
                Kind::Symlink(_) => drop(linkable.insert(path.clone(), member.kind.clone())),
                Kind::HardLink(target) => {
                    let earlier = place(target, options)?.and_then(|path| linkable.get(&path));
                    member.kind = earlier.cloned().context(format_args!(
                        "the member {name:?} is a hard link to {target:?}, which is not extracted"
                    ))?;
                    linkable.insert(path.clone(), member.kind.clone());
                }
            }
            placed.push(Placed { index, path, member });
        }
        let plan = Self { root: fs::real_path(destination)?, placed };
        let directories = plan.directories();
        let mut others = plan.placed.iter().filter(|item| item.member.kind != Kind::Directory);
        if let Some(item) = others.find(|item| directories.contains(item.path.as_str())) {
            let kind = if matches!(item.member.kind, Kind::Symlink(_)) { "link" } else { "file" };
            bail!("the archive would write through its own {kind} {:?}", item.member.name);
        }
        Ok(plan)
    }

    pub fn absolute(&self, path: &str) -> String {
        if path.is_empty() { self.root.clone() } else { fs::join(&self.root, path) }
    }

    /// Every directory that is a member or holds one, each before those below it.
    pub fn directories(&self) -> BTreeSet<&str> {
        let mut directories = BTreeSet::new();
        for item in &self.placed {
            directories.extend(ancestors(&item.path));
            if item.member.kind == Kind::Directory && !item.path.is_empty() {
                directories.insert(item.path.as_str());
            }
        }
        directories
    }

    /// The names that the archive puts right in the destination.
    pub fn top_level(&self) -> BTreeSet<&str> {
        let first_parts = self.placed.iter().filter_map(|item| item.path.split('/').next());
        first_parts.filter(|part| !part.is_empty()).collect()
    }

    pub fn survey(&self) -> Result<Survey> {
        let implied = self.directories().into_iter().map(|path| (path, None));
        let named = self.placed.iter().map(|item| (item.path.as_str(), Some(&item.member.kind)));
        let expected: BTreeMap<_, _> = implied.chain(named).collect();
        let mut survey = Survey::default();
        for (path, kind) in expected {
            if ancestors(path).any(|above| survey.obstacles.contains(above)) {
                continue;
            }
            let absolute = self.absolute(path);
            let Some(found) = fs::symlink_metadata(&absolute)? else {
                survey.lacks_some = true;
                continue;
            };
            let fits = match kind {
                None => fs::is_directory(&absolute)?,
                Some(Kind::Directory) => found.kind == FileKind::Directory,
                Some(Kind::Symlink(_)) => found.kind == FileKind::Symlink,
                Some(_) => !matches!(found.kind, FileKind::Directory | FileKind::Symlink),
            };
            if !fits {
                survey.obstacles.insert(path.into());
            }
        }
        Ok(survey)
    }

    /// Fails if a link that is already there leads a member out. `doomed` will be removed first.
    pub fn check_existing_links(&self, doomed: &BTreeSet<&str>) -> Result<()> {
        let stays = |path: &&str| !ancestors(path).chain([*path]).any(|part| doomed.contains(part));
        self.directories().into_iter().filter(stays).try_for_each(|path| self.check_inside(path))
    }

    pub fn check_inside(&self, directory: &str) -> Result<()> {
        let absolute = self.absolute(directory);
        let real = fs::real_path(&absolute)?;
        ensure!(
            is_within(&real, &self.root),
            "{absolute} is a link that leads out of the destination, to {real}"
        );
        Ok(())
    }
}

/// Where a member goes, unless the options leave nothing of its name.
fn place(name: &str, options: &Options) -> Result<Option<String>> {
    ensure!(
        !name.starts_with('/') && !name.split('/').any(|part| part == ".."),
        "the member {name:?} would be outside the destination"
    );
    let rest = match options.flattens {
        true => name.rsplit('/').next().filter(|last| !last.is_empty()),
        false => strip(name, options.strip_components),
    };
    let tidy = |rest: &str| {
        rest.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
    };
    Ok(rest.map(tidy))
}

/// The directories above a relative path, the outermost first.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

pub fn is_within(path: &str, directory: &str) -> bool {
    let rest = path.strip_prefix(directory.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
