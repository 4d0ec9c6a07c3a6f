//! What is to be copied, and the states that put it in place.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use saltern_master::files::Offer;
use saltern_value::{Map, Value, map};
use walkdir::WalkDir;

/// A file or a folder.
pub struct Item {
    source: PathBuf,
    /// Its path in the folder that is copied to.
    name: String,
    mode: u32,
    kind: Kind,
}

enum Kind {
    File { url: String },
    Folder { is_empty: bool },
}

/// All that the sources hold, each folder before its content. Links are followed.
pub fn gather(sources: &[String]) -> Result<Vec<Item>> {
    let (mut items, mut names) = (Vec::new(), BTreeSet::new());
    for given in sources {
        let top =
            Path::new(given).canonicalize().with_context(|| format!("cannot read {given}"))?;
        let parent = top.parent().context("the root folder cannot be copied")?;
        for entry in WalkDir::new(&top).follow_links(true).sort_by_file_name() {
            let entry = entry?;
            let (source, facts) = (entry.path(), entry.metadata()?);
            let name = source.strip_prefix(parent)?.to_str();
            let name = name.with_context(|| format!("the name of {source:?} is not UTF-8"))?;
            ensure!(
                entry.depth() > 0 || names.insert(name.to_owned()),
                "two sources are named {name}, and one would replace the other"
            );
            let kind = if facts.is_dir() {
                Kind::Folder {
                    is_empty: source.read_dir().is_ok_and(|mut all| all.next().is_none()),
                }
            } else {
                ensure!(facts.is_file(), "{} is not a regular file or a folder", source.display());
                Kind::File { url: String::new() }
            };
            items.push(Item { source: source.into(), name: name.into(), mode: facts.mode(), kind });
        }
    }
    Ok(items)
}

impl Item {
    pub fn is_folder(&self) -> bool {
        matches!(self.kind, Kind::Folder { .. })
    }

    pub fn offer(&mut self, offer: &mut Offer) -> Result<()> {
        if let Kind::File { url } = &mut self.kind {
            *url = offer.add(&self.source)?;
        }
        Ok(())
    }
}

pub struct Placement<'a> {
    pub dest: &'a str,
    /// `dest` is the folder to copy into, and not the path of the one file.
    pub is_inside: bool,
    /// As Salt's `--chunked`. Otherwise no folder is made, and a file that exists keeps its mode.
    pub is_full_copy: bool,
}

impl Placement<'_> {
    fn path(&self, item: &Item) -> String {
        match self.is_inside {
            true => format!("{}/{}", self.dest.trim_end_matches('/'), item.name),
            false => self.dest.into(),
        }
    }

    /// The function and the arguments of each state that places `item`.
    fn steps(&self, item: &Item) -> Vec<(&'static str, Map)> {
        // A copy belongs to the minion's user, so set-user-ID on it would grant more than it did here.
        let kept_bits = if item.is_folder() { 0o7777 } else { 0o777 };
        let (path, mode) = (self.path(item), format!("{:04o}", item.mode & kept_bits));
        let mut always = map! { "name" => &path };
        if self.is_full_copy {
            always.insert("makedirs", true);
        }
        let with = |always: &Map, more: Map| always.clone().into_iter().chain(more).collect();
        let if_new = map! { "mode" => &mode, "creates" => path };
        let Kind::File { url } = &item.kind else {
            // The folders above it get the usual mode, and the second fails if a file is in the way.
            let parent = Path::new(&self.path(item)).parent().map(|it| it.display().to_string());
            let above = map! { "name" => parent, "makedirs" => true };
            let mut steps = vec![("directory", with(&always, if_new)), ("directory", always)];
            if !item.name.contains('/') {
                steps.insert(0, ("directory", above));
            }
            return steps;
        };
        always.extend(map! { "source" => url, "show_changes" => false, "keep_source" => false });
        if self.is_full_copy {
            vec![("managed", with(&always, map! { "mode" => mode, "dir_mode" => "0755" }))]
        } else {
            // Only one of the two runs, so a new file is not read again to be compared.
            let exists = map! { "fun" => "file.access", "args" => [self.path(item), "f".into()] };
            let if_there = map! { "onlyif" => [exists] };
            vec![("managed", with(&always, if_there)), ("managed", with(&always, if_new))]
        }
    }

    /// The data for `state.high`.
    pub fn states(&self, items: &[Item]) -> Map {
        let steps = items.iter().flat_map(|item| self.steps(item));
        let state = |(number, (function, mut arguments)): (usize, (&str, Map))| {
            arguments.insert("order", number + 1);
            let arguments = arguments.into_iter().map(|pair| Map::from_iter([pair]).into());
            let list = Value::from_iter(std::iter::once(Value::from(function)).chain(arguments));
            (state_id(number), map! { "file" => list, "__sls__" => "salt-cp", "__env__" => "base" })
        };
        steps.enumerate().map(state).collect()
    }

    /// `True` or a reason for each path. As in Salt, a folder with content is left out if it was made.
    pub fn results(&self, items: &[Item], states: &Map) -> Map {
        let by_id: HashMap<_, _> =
            states.values().filter_map(|state| Some((state["__id__"].as_str()?, state))).collect();
        let (mut results, mut next) = (Map::new(), 0);
        for item in items {
            let numbers = next..next + self.steps(item).len();
            next = numbers.end;
            let failure = numbers.map(state_id).find_map(|id| match by_id.get(id.as_str()) {
                Some(state) if state["result"] == Value::Bool(true) => None,
                Some(state) => Some(state["comment"].to_string()),
                None => Some("Not copied".into()),
            });
            if failure.is_some() || !matches!(item.kind, Kind::Folder { is_empty: false }) {
                results.insert(self.path(item), failure.map_or(Value::Bool(true), Value::from));
            }
        }
        results
    }
}

fn state_id(number: usize) -> String {
    format!("salt-cp-{number}")
}
