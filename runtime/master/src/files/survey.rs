//! Guesses what a minion will ask next, from the folders around what it has asked.
//!
//! A wrong guess costs a little time and nothing else, as the minion asks for whatever is missing.

use std::collections::VecDeque;

use foldhash::HashSet;
use saltern_core::ModuleKind;
use saltern_engine::roots::protocol::{Key, SMALL_BYTES, is_rendered};
use saltern_engine::roots::{OnDisk, join, split};

use super::View;

/// A folder with more entries is left out, so that the size of a root does not matter.
const FOLDER_ENTRIES: usize = 1000;
/// The most entries read below one folder, and in all.
const TREE_ENTRIES: usize = 1500;
const TOTAL_ENTRIES: usize = 10_000;

#[derive(Default)]
pub(super) struct Survey {
    /// Each with all the names in it.
    pub folders: Vec<(Key, Vec<String>)>,
    /// The modules there, and the files that rendering may read.
    pub files: Vec<(Key, OnDisk)>,
    visited: HashSet<Key>,
    /// Names at the top of the roots that are still to be visited, such as that of a formula.
    mentioned: VecDeque<Key>,
    entries: usize,
}

impl Survey {
    pub fn around(view: &View, asked: &[Key], known: Vec<Key>) -> Self {
        let mut survey = Self { visited: known.into_iter().collect(), ..Self::default() };
        for (saltenv, path) in asked {
            if survey.read_folder(view, saltenv, "").is_some() {
                for kind in ModuleKind::ALL {
                    survey.read_folder(view, saltenv, kind.folder());
                }
            }
            if is_rendered(path) {
                survey.read_tree(view, saltenv, split(path).0);
                survey.mentioned.push_back((saltenv.clone(), top_name(path).into()));
            }
        }
        let mut followed = HashSet::default();
        while let Some(key) = survey.mentioned.pop_front() {
            if survey.entries < TOTAL_ENTRIES && followed.insert(key.clone()) {
                let (saltenv, name) = key;
                survey.read_tree(view, &saltenv, &name);
                survey.add_file(view, &saltenv, format!("{name}.sls"));
                survey.add_file(view, &saltenv, name);
            }
        }
        survey
    }

    /// The nearest folders come first. The root is not a tree that is worth reading.
    fn read_tree(&mut self, view: &View, saltenv: &str, top: &str) {
        let limit = self.entries + TREE_ENTRIES;
        let mut queue = VecDeque::from_iter((!top.is_empty()).then(|| top.to_owned()));
        while let Some(folder) = queue.pop_front().filter(|_| self.entries < limit) {
            queue.extend(self.read_folder(view, saltenv, &folder).into_iter().flatten());
        }
    }

    /// The folders in it, unless it has been visited.
    fn read_folder(&mut self, view: &View, saltenv: &str, folder: &str) -> Option<Vec<String>> {
        let key = (saltenv.to_owned(), folder.to_owned());
        if self.entries >= TOTAL_ENTRIES || !self.visited.insert(key.clone()) {
            return None;
        }
        let Some(names) = view.folders(saltenv).names(saltenv, folder, FOLDER_ENTRIES) else {
            self.entries += FOLDER_ENTRIES;
            return Some(Vec::new());
        };
        self.entries += names.len() + 1;
        let mut below = Vec::new();
        for (name, is_folder) in &names {
            match join(folder, name) {
                path if *is_folder => below.push(path),
                // Files in the root have nothing to do with each other.
                path if !folder.is_empty() => self.add_file(view, saltenv, path),
                _ => {}
            }
        }
        self.folders.push((key, names.into_keys().collect()));
        Some(below)
    }

    fn add_file(&mut self, view: &View, saltenv: &str, path: String) {
        let is_module = path.starts_with('_') && path.ends_with(".wasm");
        let found =
            (is_module || is_rendered(&path)).then(|| view.folders(saltenv).find(saltenv, &path));
        let Some(found) = found.and_then(Result::ok).flatten() else { return };
        if !is_module {
            if found.stamp.size > SMALL_BYTES {
                return;
            }
            let names = view.contents.mentions(&found);
            self.mentioned.extend(names.iter().map(|name| (saltenv.to_owned(), name.clone())));
        }
        self.files.push(((saltenv.into(), path), found));
    }
}

/// `a` for `a/b.jinja` and for `a.sls`.
fn top_name(path: &str) -> &str {
    path.split_once('/').map_or(path.trim_end_matches(".sls"), |(top, _)| top)
}

/// The names at the top of the roots that a template seems to include or import from.
pub(super) fn mentioned_names(text: &str) -> Vec<String> {
    let (mut names, mut is_in_includes) = (Vec::new(), false);
    for line in text.lines().map(str::trim) {
        if line.starts_with("{%") {
            if ["import", "include", "extends"].iter().any(|word| line.contains(word)) {
                names.extend(line.split(['"', '\'']).skip(1).step_by(2).map(top_name));
            }
        } else if let Some(list) =
            line.strip_prefix("include:").or(line.strip_prefix('-').filter(|_| is_in_includes))
        {
            is_in_includes = true;
            let items = list.split(['[', ',', ']', '"', '\'', ' ']);
            names.extend(items.filter_map(|sls| sls.split('.').next()));
        } else if !line.is_empty() && !line.starts_with('#') {
            is_in_includes = false;
        }
    }
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_-.".contains(letter);
    names.retain(|name| name.starts_with(|first| first != '.') && name.chars().all(is_in_name));
    names.sort_unstable();
    names.dedup();
    names.into_iter().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn includes_and_imports_are_mentions() {
        let text = "{%- from 'lib/map.jinja' import x %}\n{% import \"macros.jinja\" as m %}\n\
                    {% from tplroot ~ '/map.jinja' import y %}\n\
                    include:\n  - .near\n  # why\n{% if x %}\n  - 'web.site'\n{% endif %}\n\n\
                    motd:\n  file.managed:\n    - unrelated\ninclude: [db, users.admins]\n";
        assert_eq!(super::mentioned_names(text), ["db", "lib", "macros.jinja", "users", "web"]);
    }
}
