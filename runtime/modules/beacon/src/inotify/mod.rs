//! The beacon that reports changes to files.
//!
//! The kernel watches inodes, and the config names paths. So the folder around each path is
//! watched too, and whatever comes to have that path is watched in its turn.

mod rule;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use salt::fs::{self, FileKind};
use salt::prelude::*;
use salt::system;
use salt::watch::ChangeKind::{self, *};
use salt::watch::{self, Watcher};

use self::rule::{Rule, is_below, name_of};
use crate::{settings, subjects};

const NAMING: [ChangeKind; 4] = [Created, Deleted, MovedFrom, MovedTo];
/// One save is several changes, which come within this many seconds and are reported together.
const SETTLE: f64 = 0.005;
/// How many times a call reads from the kernel, whose queue holds the rest.
const MAX_READS: usize = 8;
/// How often it looks for a path whose folder is missing too.
const SEARCH_INTERVAL: f64 = 1.0;

thread_local! {
    static KEPT: RefCell<Option<Lookout>> = const { RefCell::new(None) };
}

/// An event for each change to the files since the last call. The first call starts the watching.
#[salt::function]
pub fn inotify(
    /// A list with `files`, which maps each path to any of `mask`, `recurse`, `auto_add` and `exclude`.
    config: Vec<Map>,
    /// How many seconds to wait for a change.
    wait: Option<f64>,
    /// Only checks the config.
    validate: Option<bool>,
) -> Result<Vec<Map>> {
    let files = subjects(&settings(config), "files")?;
    let rules =
        || files.iter().map(|(path, own)| Rule::read(path, own)).collect::<Result<Vec<_>>>();
    if validate == Some(true) {
        return rules().map(|_| Vec::new());
    }
    KEPT.with_borrow_mut(|kept| match kept {
        Some(lookout) => lookout.gather(wait.unwrap_or_default()),
        None => {
            *kept = Some(Lookout::new(rules()?)?);
            Ok(Vec::new())
        }
    })
}

/// A rule, and what its path leads to now.
struct Post {
    rule: Rule,
    /// The kernel's changes come under this name, which has no link in it.
    real: String,
    inode: Option<(u64, u64)>,
    /// The watched folders, by their real paths. A file has none.
    folders: BTreeSet<String>,
}

impl Post {
    fn shown(&self, real: &str) -> String {
        match real.strip_prefix(&self.real).unwrap_or(real).trim_start_matches('/') {
            "" => self.rule.path.clone(),
            rest => fs::join(&self.rule.path, rest),
        }
    }
}

struct Lookout {
    watcher: Watcher,
    /// What any rule wants, since an inode has one mask for all of them.
    kinds: Vec<ChangeKind>,
    posts: Vec<Post>,
    /// By path and name of the change, each with its place in the order and its tag.
    found: BTreeMap<(String, String), (usize, String)>,
}

impl Lookout {
    fn new(rules: Vec<Rule>) -> Result<Self> {
        let kinds = rules.iter().flat_map(|rule| rule.kinds.clone()).chain(NAMING).collect();
        let post = |rule| Post { rule, real: String::new(), inode: None, folders: BTreeSet::new() };
        let posts = rules.into_iter().map(post).collect();
        let mut lookout = Self { watcher: Watcher::new()?, kinds, posts, found: BTreeMap::new() };
        lookout.follow_paths(false);
        Ok(lookout)
    }

    fn gather(&mut self, wait: f64) -> Result<Vec<Map>> {
        let is_searching = self.posts.iter().any(|post| post.inode.is_none());
        let mut changes =
            self.watcher.take(if is_searching { wait.min(SEARCH_INTERVAL) } else { wait })?;
        for _ in 1..MAX_READS {
            let more = if changes.is_empty() { Vec::new() } else { self.watcher.take(SETTLE)? };
            if more.is_empty() {
                break;
            }
            changes.extend(more);
        }
        for change in &changes {
            (0..self.posts.len()).for_each(|post| self.consider(post, change));
        }
        self.follow_paths(true);
        let mut found = Vec::from_iter(std::mem::take(&mut self.found));
        found.sort_by_key(|(_, (place, _))| *place);
        Ok(found.into_iter().map(|((path, change), (_, tag))| event(tag, path, change)).collect())
    }

    fn note(&mut self, post: usize, real: &str, kind: Option<ChangeKind>, is_folder: bool) {
        let post = &self.posts[post];
        let path = post.shown(real);
        let Some(kind) = kind.filter(|_| !post.rule.excludes(&path)) else { return };
        let tag = fs::parent(&path).filter(|_| real != post.real).unwrap_or(&path).to_owned();
        let change = name_of(kind) + if is_folder { "|IN_ISDIR" } else { "" };
        let place = self.found.len();
        self.found.entry((path, change)).or_insert((place, tag));
    }

    fn consider(&mut self, index: usize, change: &watch::Change) {
        let (post, path, kind) = (&mut self.posts[index], &change.path, change.kind);
        if kind == Overflow {
            let real = post.real.clone();
            if post.rule.auto_add && !post.folders.is_empty() {
                self.watch_tree(index, &real, false);
            }
            return self.note(index, &real, Some(Overflow), false);
        }
        let is_itself = *path == post.real;
        if !is_itself && !fs::parent(path).is_some_and(|folder| post.folders.contains(folder)) {
            return;
        }
        let has_come = matches!(kind, Created | MovedTo);
        let is_new_file = !change.is_directory && (kind == MovedTo || (is_itself && has_come));
        let reported = post.rule.reported(kind, is_new_file);
        if is_itself && NAMING.contains(&kind) {
            // A new file may get the number of the one that it replaces.
            post.inode = has_come.then_some((0, 0));
        } else if change.is_directory && matches!(kind, Deleted | MovedFrom) {
            let below =
                post.folders.range(format!("{path}/")..).take_while(|it| is_below(it, path));
            for folder in Vec::from_iter(below.chain([path]).cloned()) {
                post.folders.remove(&folder);
            }
        }
        let is_added = change.is_directory && has_come && !is_itself && post.rule.auto_add;
        self.note(index, path, reported, change.is_directory);
        if is_added {
            self.watch_tree(index, path, true);
        }
    }

    /// Moves each post to what its path leads to now. With `is_news`, a path that has come without
    /// a word from the kernel, as by a link or with its folder, is reported.
    fn follow_paths(&mut self, is_news: bool) {
        for index in 0..self.posts.len() {
            let post = &mut self.posts[index];
            let real = fs::real_path(&post.rule.path).unwrap_or_else(|_| post.rule.path.clone());
            let look = || fs::metadata(&real).ok().flatten();
            let inode = look().map(|found| (found.device, found.inode));
            if inode.is_some() && inode == post.inode && real == post.real {
                continue;
            }
            let is_told = post.inode == Some((0, 0));
            post.real = real.clone();
            post.folders.clear();
            let around = fs::parent(&post.rule.path).and_then(|folder| fs::real_path(folder).ok());
            for folder in around.as_deref().into_iter().chain(fs::parent(&real)) {
                if !self.posts.iter().any(|post| post.folders.contains(folder)) {
                    self.watcher.add(folder, &NAMING).ok();
                }
            }
            // Only from here on would a replacement be heard of.
            let found = look();
            self.posts[index].inode = found.as_ref().map(|found| (found.device, found.inode));
            let Some(is_folder) = found.map(|found| found.kind == FileKind::Directory) else {
                continue;
            };
            if is_news && !is_told {
                self.note(
                    index,
                    &real,
                    self.posts[index].rule.reported(Created, !is_folder),
                    is_folder,
                );
            }
            if is_folder {
                self.watch_tree(index, &real, is_news);
            } else {
                self.watch(&real);
            }
        }
    }

    fn watch(&self, path: &str) -> bool {
        let Err(error) = self.watcher.add(path, &self.kinds) else { return true };
        if fs::exists(path).unwrap_or(true) {
            salt::log!(Error, "{path} is not watched: {error}");
        }
        false
    }

    /// With `is_news`, what is there already was made before it could be seen, and is reported.
    fn watch_tree(&mut self, index: usize, top: &str, is_news: bool) {
        let mut waiting = vec![top.to_owned()];
        while let Some(folder) = waiting.pop() {
            let post = &self.posts[index];
            let descends = post.rule.recurse || (is_news && post.rule.auto_add);
            if post.rule.excludes(&post.shown(&folder)) || !self.watch(&folder) {
                continue;
            }
            for entry in fs::list_directory(&folder).unwrap_or_default() {
                let (path, is_folder) =
                    (fs::join(&folder, &entry.name), entry.kind == FileKind::Directory);
                if is_news {
                    self.note(
                        index,
                        &path,
                        self.posts[index].rule.reported(Created, !is_folder),
                        is_folder,
                    );
                }
                waiting.extend((is_folder && descends).then_some(path));
            }
            self.posts[index].folders.insert(folder);
        }
    }
}

/// `_when` lets the minion tell a state run's changes from those just after it.
fn event(tag: String, path: String, change: String) -> Map {
    let is_reading =
        ["IN_ACCESS", "IN_OPEN", "IN_CLOSE_NOWRITE"].iter().any(|it| change.starts_with(it));
    // What is gone has changed the folder that it was in.
    let mut places = std::iter::successors(Some(path.as_str()), |path| fs::parent(path));
    let found = places.find_map(|path| fs::metadata(path).ok().flatten()).filter(|_| !is_reading);
    let when =
        found.as_ref().map_or(system::now() - SETTLE * MAX_READS as f64, |found| found.changed);
    map! { "tag" => tag, "path" => &path, "change" => change, "_when" => when }
}
