//! One commit as a root. Its links are followed here, in memory, and never lead out of it.

use std::io;
use std::sync::Arc;

use saltern_core::CallError;

use super::mirror::Mirror;
use super::objects::{Kind, Object};
use crate::roots::{Entry, Listing, OnDisk, Rules, join, split};

/// As many as Linux follows in one path.
const MAX_LINKS: usize = 40;
/// A few small trees that repeat each other can make any number of paths.
const MAX_ENTRIES: usize = 1_000_000;
const MAX_DEPTH: usize = 100;

#[derive(Clone)]
pub(crate) struct Mount {
    pub(super) mirror: Arc<Mirror>,
    pub(super) commit: Arc<str>,
    /// The folder of the repository that is served, and the path at which it is.
    pub(super) root: String,
    pub(super) mountpoint: String,
    /// Folders of the repository that hold pillar.
    pub(super) hidden: Arc<[String]>,
}

/// What a path leads to, with its path in the repository, which has no link in it.
type Reached = (String, Object);

/// One name in a folder.
struct Child {
    name: String,
    entry: Entry,
    /// The path in the repository of the folder that it leads to.
    folder: Option<String>,
}

/// The rest of `path`, if it is `folder` or lies in it.
pub(super) fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

impl Mount {
    fn checked<T>(&self, result: io::Result<T>) -> Result<T, CallError> {
        result.map_err(|error| self.mirror.unreadable(&error))
    }

    fn is_hidden(&self, path: &str) -> bool {
        self.hidden.iter().any(|folder| below(folder, path).is_some())
    }

    /// `path` is from the top of the repository.
    fn follow(&self, path: &str) -> io::Result<Option<Reached>> {
        let objects = &self.mirror.objects;
        let top = Object { kind: Kind::Folder, id: self.commit.clone() };
        let mut ahead = Vec::from_iter(path.rsplit('/').map(String::from));
        let (mut trail, mut links) = (vec![(String::new(), top)], 0);
        while let Some(name) = ahead.pop() {
            let Some((folder, Object { kind: Kind::Folder, id })) = trail.last() else {
                return Ok(None);
            };
            match name.as_str() {
                "" | "." => continue,
                ".." => drop(trail.pop()),
                _ => match objects.folder(id)?.get(&name) {
                    None => return Ok(None),
                    Some(Object { kind: Kind::Link, id }) => {
                        let target = objects.link_target(id)?;
                        links += 1;
                        if target.starts_with('/') || links > MAX_LINKS {
                            return Ok(None);
                        }
                        ahead.extend(target.rsplit('/').map(String::from));
                    }
                    Some(object) => trail.push((join(folder, &name), object.clone())),
                },
            }
        }
        Ok(trail.pop().filter(|(path, _)| !self.is_hidden(path)))
    }

    /// `path` is what follows `salt://`.
    fn reach(&self, path: &str) -> io::Result<Option<Reached>> {
        below(&self.mountpoint, path).map_or(Ok(None), |rest| self.follow(&join(&self.root, rest)))
    }

    pub(super) fn has_root(&self) -> Result<bool, CallError> {
        let root = self.checked(self.follow(&self.root))?;
        Ok(root.is_some_and(|(_, object)| object.kind == Kind::Folder))
    }

    fn is_link(&self, path: &str) -> io::Result<bool> {
        let (folder, name) = split(path);
        let Some((_, Object { kind: Kind::Folder, id })) = self.reach(folder)? else {
            return Ok(false);
        };
        Ok(self.mirror.objects.folder(&id)?.get(name).is_some_and(|it| it.kind == Kind::Link))
    }

    pub fn find(&self, path: &str, rules: &Rules) -> Result<Option<OnDisk>, CallError> {
        let Some((_, Object { kind: Kind::File { mode }, id })) = self.checked(self.reach(path))?
        else {
            return Ok(None);
        };
        if rules.ignores(path) || (rules.ignore_symlinks && self.checked(self.is_link(path))?) {
            return Ok(None);
        }
        let (file, stamp) = self.checked(self.mirror.objects.file(&id, mode, split(path).1))?;
        Ok(Some(OnDisk { path: path.into(), file, package: None, stamp }))
    }

    pub fn has_folder(&self, path: &str, rules: &Rules) -> Result<bool, CallError> {
        let is_folder = match below(path, &self.mountpoint) {
            Some(_) => self.has_root()?,
            None => self.checked(self.reach(path))?.is_some_and(|(_, it)| it.kind == Kind::Folder),
        };
        Ok(is_folder && !rules.ignores(path))
    }

    fn children(&self, folder: &str, rules: &Rules) -> Result<Vec<Child>, CallError> {
        if let Some(rest) = below(folder, &self.mountpoint).filter(|rest| !rest.is_empty()) {
            let name = rest.split('/').next().unwrap_or(rest).into();
            let step = Child { name, entry: Entry { is_folder: true, link: None }, folder: None };
            return Ok(Vec::from_iter(self.has_root()?.then_some(step)));
        }
        let Some((real, Object { kind: Kind::Folder, id })) = self.checked(self.reach(folder))?
        else {
            return Ok(Vec::new());
        };
        let mut children = Vec::new();
        for (name, object) in self.checked(self.mirror.objects.folder(&id))?.iter() {
            let path = join(&real, name);
            if self.is_hidden(&path) || (object.kind == Kind::Link && rules.ignore_symlinks) {
                continue;
            }
            let (mut reached, mut link) = (Some((path.clone(), object.clone())), None);
            if object.kind == Kind::Link {
                reached = self.checked(self.follow(&path))?;
                // One that leaves the root would dangle in a copy, so it stands for its content.
                if reached.as_ref().is_none_or(|(path, _)| below(&self.root, path).is_some()) {
                    link = Some(
                        self.checked(self.mirror.objects.link_target(&object.id))?.to_string(),
                    );
                }
            }
            let folder = reached.filter(|(_, it)| it.kind == Kind::Folder).map(|(path, _)| path);
            let entry = Entry { is_folder: folder.is_some(), link };
            children.push(Child { name: name.clone(), entry, folder });
        }
        Ok(children)
    }

    /// Each name in `folder`, with whether it is a folder.
    pub fn names(&self, folder: &str, rules: &Rules) -> Result<Vec<(String, bool)>, CallError> {
        let names =
            self.children(folder, rules)?.into_iter().map(|it| (it.name, it.entry.is_folder));
        Ok(names
            .filter(|(name, is_folder)| *is_folder || !rules.ignores(&join(folder, name)))
            .collect())
    }

    /// Adds what is below the entries of `start` whose names begin with `first`.
    pub fn walk(
        &self,
        start: &str,
        first: &str,
        rules: &Rules,
        entries: &mut Listing,
    ) -> Result<(), CallError> {
        let real = self.checked(self.reach(start))?.map(|(path, _)| path);
        // Each folder, with where those on the way to it are in the repository.
        let (mut pending, mut count) = (vec![(start.to_owned(), Vec::from_iter(real))], 0);
        while let Some((folder, trail)) = pending.pop() {
            let children = self.children(&folder, rules)?.into_iter();
            for child in children.filter(|child| folder != start || child.name.starts_with(first)) {
                count += 1;
                if count > MAX_ENTRIES || trail.len() > MAX_DEPTH {
                    let excess =
                        format!("it has over {MAX_ENTRIES} paths, or nests over {MAX_DEPTH} deep");
                    return self.checked(Err(io::Error::other(excess)));
                }
                let path = join(&folder, &child.name);
                let leads_back = |real: &String| trail.iter().any(|it| below(real, it).is_some());
                if child.entry.is_folder && !child.folder.as_ref().is_some_and(leads_back) {
                    pending
                        .push((path.clone(), trail.iter().cloned().chain(child.folder).collect()));
                }
                if let Some(name) = below(start, &path).filter(|_| !rules.ignores(&path)) {
                    entries.entry(name.into()).or_insert(child.entry);
                }
            }
        }
        Ok(())
    }
}
