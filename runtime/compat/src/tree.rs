//! Walks the file roots and pillar roots, and from each file to the templates that it names.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use saltern_core::config::Role;
use saltern_engine::reactor;
use saltern_engine::roots::{self, Found, Roots};
use saltern_render::Sketch;
use saltern_value::glob;

use crate::Check;
use crate::catalog::{Side, Source, TRY_IT};
use crate::config::Written;
use crate::outline::{Node, is_computed};
use crate::python::Script;
use crate::report::{Place, words};
use crate::states;
use crate::templates::{Need, Needs, Usage};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    Sls,
    /// Whether an SLS file imports it, which decides the syntax.
    Jinja {
        by_sls: bool,
    },
    Python,
}

/// One environment of one kind of roots.
struct Tree {
    roots: Roots,
    saltenv: String,
    is_pillar: bool,
    paths: BTreeSet<String>,
    /// The paths by their first folder and their last part. Each list is taken once.
    by_name: HashMap<(String, String), Vec<String>>,
    /// The folders whose files have all been queued.
    folders: HashSet<String>,
    seen: HashSet<String>,
    queue: Vec<(String, Use)>,
}

fn first_folder(path: &str) -> &str {
    path.split_once('/').map_or("", |(folder, _)| folder)
}

impl Tree {
    fn add(&mut self, path: &str, usage: Use) {
        if self.seen.insert(path.into()) {
            self.queue.push((path.into(), usage));
        }
    }

    /// Queues what `need` may mean in the file at `from`, and says whether there is any such file.
    fn follow(&mut self, need: &Need, from: &str, usage: Use) -> bool {
        let (path, _) = roots::split_saltenv(&need.path, "");
        if !is_computed(path) {
            let is_relative = path.starts_with("./") || path.starts_with("../");
            let full = roots::join(
                if is_relative { roots::split(from).0 } else { "" },
                path.trim_start_matches('/'),
            );
            let Some(full) = roots::normalize(&full) else { return false };
            if self.paths.contains(&full) {
                self.add(&full, usage);
                return true;
            }
            return self.add_folder(&full, usage);
        }
        let folder = Some(first_folder(path)).filter(|it| !it.is_empty() && !is_computed(it));
        let folder = folder.unwrap_or(first_folder(from));
        let last = path.rsplit(['/', Sketch::GAP]).next().unwrap_or_default();
        let mut has_any = false;
        for name in need.hints.iter().map(|hint| roots::split(hint).1).chain([last]) {
            let Some(paths) = self.by_name.get_mut(&(folder.into(), name.into())) else { continue };
            has_any = true;
            std::mem::take(paths).iter().for_each(|path| self.add(path, usage));
        }
        // A name such as `site-{{ version }}.conf` says enough. A folder alone does not.
        let has_fixed_part = roots::split(path).1.chars().any(|it| it != Sketch::GAP);
        has_any || has_fixed_part && self.add_matches(folder, path, usage)
    }

    /// Queues the files of a first folder that fit a path with gaps.
    fn add_matches(&mut self, folder: &str, path: &str, usage: Use) -> bool {
        let (prefix, pattern) = (roots::join(folder, ""), path.replace(Sketch::GAP, "*"));
        let below = self.paths.range(prefix.clone()..).take_while(|it| it.starts_with(&prefix));
        let fits = |it: &&String| first_folder(it) == folder && glob::matches(&pattern, it);
        let found = Vec::from_iter(below.filter(fits).cloned());
        found.iter().for_each(|path| self.add(path, usage));
        !found.is_empty()
    }

    fn add_folder(&mut self, folder: &str, usage: Use) -> bool {
        let prefix = format!("{folder}/");
        let mut below =
            self.paths.range(prefix.clone()..).take_while(|it| it.starts_with(&prefix)).peekable();
        let has_any = below.peek().is_some();
        if self.folders.insert(prefix.clone()) {
            Vec::from_iter(below.cloned()).iter().for_each(|path| self.add(path, usage));
        }
        has_any
    }
}

impl Check {
    pub(crate) fn trees(&mut self, written: &Written) -> Result<()> {
        let job = self.catalog.master.clone();
        let mut scripts = Vec::new();
        for (key, all, roots) in [
            ("file_roots", self.config.file_roots().clone(), job.files()),
            ("pillar_roots", self.config.pillar_roots().clone(), job.pillar_files()),
        ] {
            if all.iter().any(|(name, _)| name == "__env__") {
                let fix = "run the check again with each such environment under its own name";
                self.report.unjudged(
                    &written.place(key, Some("__env__")),
                    "the environments under `__env__` are not read",
                    fix,
                );
            }
            // A mistyped folder would read as a pass. A default one may well be missing.
            let folders = all.iter().filter(|(name, _)| name != "__env__" && written.sets(key));
            for folder in folders.flat_map(|(_, folders)| folders).filter(|it| !it.is_dir()) {
                let problem = format!("the folder {} of {key} does not exist", folder.display());
                self.report.warning(
                    &written.place(key, folder.to_str()),
                    problem,
                    "correct the path",
                );
            }
            for saltenv in roots.environments()? {
                match self.open(roots, &saltenv, key == "pillar_roots") {
                    Ok(tree) => self.walk(tree, written, &mut scripts),
                    Err(error) => self.report.error(
                        &written.place(key, Some(&saltenv)),
                        error,
                        "run the check as root",
                    ),
                }
            }
        }
        let in_git = job.git_pillar_files().map_err(anyhow::Error::from).and_then(|all| {
            all.iter()
                .map(|(saltenv, roots)| self.open(roots, saltenv, true))
                .collect::<Result<Vec<_>>>()
        });
        match in_git {
            Ok(trees) => trees.into_iter().for_each(|tree| self.walk(tree, written, &mut scripts)),
            Err(error) => {
                self.unfetched(&written.place("ext_pillar", Some("git")), &error.to_string())
            }
        }
        self.scripts(&scripts)
    }

    /// The error's own hint names a log, and a check keeps none.
    pub(crate) fn unfetched(&mut self, place: &Place, error: &str) {
        let cause = error.lines().next().unwrap_or_default();
        self.report.error(place, cause, "see that git can fetch it here: its files are not judged");
    }

    fn open(&self, roots: &Roots, saltenv: &str, is_pillar: bool) -> Result<Tree> {
        let listing = roots.without_packages().list(saltenv, "")?.into_iter();
        let paths =
            BTreeSet::from_iter(listing.filter(|(_, it)| !it.is_folder).map(|(path, _)| path));
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for path in &paths {
            let key = (first_folder(path).into(), roots::split(path).1.into());
            by_name.entry(key).or_default().push(path.clone());
        }
        let (roots, saltenv) = (roots.clone(), saltenv.into());
        Ok(Tree {
            roots,
            saltenv,
            is_pillar,
            paths,
            by_name,
            folders: HashSet::new(),
            seen: HashSet::new(),
            queue: Vec::new(),
        })
    }

    fn walk(&mut self, mut tree: Tree, written: &Written, scripts: &mut Vec<Script>) {
        if !tree.is_pillar && tree.saltenv == "base" {
            self.reactor_files(&mut tree, written, scripts);
        }
        // A file that is named as a template is read even if no name leads to it.
        for (ending, usage) in [
            (".sls", Use::Sls),
            (".jinja", Use::Jinja { by_sls: true }),
            (".j2", Use::Jinja { by_sls: false }),
        ] {
            let paths =
                Vec::from_iter(tree.paths.iter().filter(|it| it.ends_with(ending)).cloned());
            paths.iter().for_each(|path| tree.add(path, usage));
            while let Some((path, usage)) = tree.queue.pop() {
                let Ok(Some(found)) = tree.roots.find(&tree.saltenv, &path) else { continue };
                let Some((place, text)) = self.read(&found, &tree.saltenv, tree.is_pillar) else {
                    continue;
                };
                self.file(&mut tree, &path, usage, place, &text, scripts);
            }
        }
    }

    pub(crate) fn read(
        &mut self,
        found: &Found,
        saltenv: &str,
        is_pillar: bool,
    ) -> Option<(Place, String)> {
        let is_copy = found.file().is_ok_and(|file| file.starts_with(self.scratch.path()));
        let scheme = if is_pillar { "pillar" } else { "salt" };
        let place = match is_copy {
            true => Place::file(format!("{scheme}://{}?saltenv={saltenv}", found.path)),
            false => Place::file(found),
        };
        self.report.has_read(&place);
        let text = found
            .read_text()
            .map_err(|error| self.report.error(&place, error, "run the check as root"));
        Some((place, text.ok()?))
    }

    /// Those in the file roots are read with all other SLS files.
    fn reactor_files(&mut self, tree: &mut Tree, written: &Written, scripts: &mut Vec<Script>) {
        for reference in reactor::configured_files(&self.config).unwrap_or_default() {
            match reactor::find_files(&self.catalog.master, &reference) {
                Ok(files) => {
                    for file in files
                        .into_iter()
                        .filter(|it| !it.path.as_ref().is_some_and(|it| it.ends_with(".sls")))
                    {
                        let place = Place::file(&file.name);
                        self.report.has_read(&place);
                        self.file(tree, "", Use::Sls, place, &file.text, scripts);
                    }
                }
                Err(fault) => {
                    let place = written.place("reactor", Some(&reference));
                    self.report.warning(&place, words(&fault), "correct the path");
                }
            }
        }
    }

    fn file(
        &mut self,
        tree: &mut Tree,
        path: &str,
        usage: Use,
        place: Place,
        text: &str,
        scripts: &mut Vec<Script>,
    ) {
        let mut source =
            Source { place, saltenv: tree.saltenv.as_str().into(), side: Side::Either };
        let mut needs = Needs { is_python: usage == Use::Python, ..Needs::default() };
        if tree.is_pillar && self.config.role() == Role::Master {
            source.side = Side::Master;
        }
        let survey = match usage {
            Use::Python => None,
            Use::Jinja { by_sls } => {
                self.read_jinja(&source, text, by_sls, tree.is_pillar, &mut needs)
            }
            Use::Sls => {
                self.read_data(&source, text, true, tree.is_pillar, &mut needs).map(|data| {
                    self.sls(&data.outline, path, tree.is_pillar, &mut source, &mut needs);
                    data.survey
                })
            }
        };
        if let Some(survey) = survey {
            self.calls(&survey, &source);
            for sketch in survey
                .macros
                .iter()
                .filter(|_| !tree.is_pillar && usage != Use::Jinja { by_sls: false })
            {
                let outline = Node::read(sketch);
                let declarations = states::declarations(&outline).unwrap_or_default();
                self.states(&declarations, &source, &mut needs);
            }
        }
        for need in &needs.templates {
            let as_what = match need.usage {
                Usage::Import { .. } => {
                    Use::Jinja { by_sls: usage != Use::Jinja { by_sls: false } }
                }
                Usage::Jinja => Use::Jinja { by_sls: false },
                Usage::Python => Use::Python,
            };
            let (place, name) = (source.place.at(need.line), &need.path);
            let is_elsewhere = name.contains("?saltenv=");
            if tree.follow(need, path, as_what)
                || need.usage == (Usage::Import { may_be_missing: true })
            {
                continue;
            } else if is_computed(name) || is_elsewhere {
                self.report.unjudged(&place, "which template this names is not known", TRY_IT);
            } else if !matches!(tree.roots.find(&tree.saltenv, name), Ok(Some(_))) {
                let problem =
                    format!("the template '{name}' is not in the environment '{}'", tree.saltenv);
                self.report.warning(
                    &place,
                    problem,
                    "add it to the roots, if this line is ever reached",
                );
            }
        }
        if needs.is_python {
            scripts.push(Script { source, text: text.into(), path: String::new() });
        }
    }

    fn sls(
        &mut self,
        outline: &Node,
        path: &str,
        is_pillar: bool,
        source: &mut Source,
        needs: &mut Needs,
    ) {
        let state_top = self.config.text("state_top").unwrap_or("top.sls");
        if path == if is_pillar { "top.sls" } else { state_top.trim_start_matches("salt://") } {
            self.top(outline, &source.place);
        } else if path.ends_with("top.sls") && outline.entry("base").is_some() {
            // A top file that is not in use declares no states.
        } else if is_pillar {
            let on_minion = Source { side: Side::Minion, ..source.clone() };
            outline.entries().for_each(|entry| self.entries(entry, &on_minion));
        } else {
            let declarations = states::declarations(outline).unwrap_or_else(|line| {
                let problem = "the file is mostly not states, so those in it are not judged";
                self.report.unjudged(&source.place.at(line), problem, TRY_IT);
                Vec::new()
            });
            source.side = states::side_of(&declarations);
            self.states(&declarations, source, needs);
            let gaps = outline.children.iter().chain(outline.entries().flat_map(|id| &id.children));
            if let Some(gap) = gaps.filter(|it| it.is_gap()).min_by_key(|it| it.line) {
                self.report.unjudged(&source.place.at(gap.line), "states are computed", TRY_IT);
            }
        }
    }
}
