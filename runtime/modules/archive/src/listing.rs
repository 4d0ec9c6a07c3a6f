//! An archive's names, sorted into kinds as `archive.list` shows them.

use std::collections::BTreeSet;

use salt::prelude::*;

use crate::archive::{Format, Kind, Member, strip};

#[derive(Default)]
pub struct Listing<'a> {
    dirs: BTreeSet<&'a str>,
    files: BTreeSet<&'a str>,
    links: BTreeSet<&'a str>,
}

impl<'a> Listing<'a> {
    pub fn new(
        members: impl IntoIterator<Item = &'a Member>,
        format: Format,
        strip_components: usize,
    ) -> Self {
        let mut listing = Self::default();
        for member in members {
            let Some(name) = strip(&member.name, strip_components) else { continue };
            let names = match member.kind {
                Kind::Directory => &mut listing.dirs,
                Kind::Symlink(_) => &mut listing.links,
                _ => &mut listing.files,
            };
            names.insert(name);
            // A zip often has no entries for its directories.
            if format == Format::Zip && member.kind == Kind::File {
                listing.dirs.extend(name.rfind('/').map(|slash| &name[..=slash]));
            }
        }
        listing
    }

    pub fn names(&self) -> BTreeSet<&'a str> {
        self.dirs.iter().chain(&self.files).chain(&self.links).copied().collect()
    }

    fn top_level_dirs(&self) -> BTreeSet<&'a str> {
        let top = |name: &'a str| name.find('/').map(|slash| &name[..=slash]);
        self.names().into_iter().filter_map(top).collect()
    }

    pub fn has_one_top_directory(&self) -> bool {
        self.top_level_dirs().len() <= 1 && top_level(&self.files).is_empty()
    }

    pub fn verbose(&self) -> Map {
        let list = |names: &BTreeSet<&str>| names.iter().copied().collect::<Value>();
        map! {
            "dirs" => list(&self.dirs),
            "files" => list(&self.files),
            "links" => list(&self.links),
            "top_level_dirs" => list(&self.top_level_dirs()),
            "top_level_files" => top_level(&self.files),
            "top_level_links" => top_level(&self.links),
        }
    }
}

fn top_level<'a>(names: &BTreeSet<&'a str>) -> Vec<&'a str> {
    names.iter().copied().filter(|name| !name.contains('/')).collect()
}

/// `trim_output`: how many names to show.
#[derive(Clone, Copy)]
pub struct Trim(pub Option<usize>);

impl FromValue for Trim {
    fn type_name() -> String {
        "true, false or a count".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        match usize::from_value(value.clone()) {
            Ok(count) => Ok(Self(Some(count).filter(|count| *count > 0))),
            Err(_) => match bool::from_value(value.clone()) {
                Ok(is_wanted) => Ok(Self(is_wanted.then_some(100))),
                Err(_) => Err(Self::mismatch(&value)),
            },
        }
    }

    fn absent() -> Option<Value> {
        Some(false.into())
    }
}

impl Trim {
    pub fn cut(self, mut names: Vec<String>) -> Vec<String> {
        names.truncate(self.0.unwrap_or(usize::MAX));
        names
    }

    pub fn cut_and_say_so(self, names: Vec<String>) -> Vec<String> {
        let exceeded = self.0.filter(|count| names.len() > *count);
        let mut names = self.cut(names);
        names.extend(exceeded.map(|count| format!("List trimmed after {count} files.")));
        names
    }
}
