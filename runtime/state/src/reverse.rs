//! Turns `require_in` and the like into requisites of their targets, and copies arguments for `use`.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use saltern_value::{Value, glob, map};

use crate::chunk::{Chunk, Link, Lowered};
use crate::extend::Exclusions;
use crate::index::Index;
use crate::requisite::{self, Kind, Reference};
use crate::{Errors, HashMap, IndexMap, Settings, unless_errors};

/// The arguments that `use` never copies.
const NOT_INHERITED: [&str; 6] = ["name", "require", "watch", "prereq", "onfail", "onchanges"];
/// Up to this many targets of an `_in` requisite each get their own copy, in the order of writing.
const MAX_UNSHARED_TARGETS: usize = 8;

impl Lowered {
    pub fn apply_links(
        &mut self,
        exclusions: &Exclusions,
        settings: &Settings,
    ) -> Result<(), Errors> {
        if self.links.is_empty() {
            return Ok(());
        }
        let chunks = &self.chunks;
        let (index, by_argument, found) = (Index::new(chunks), OnceCell::new(), HashMap::default());
        let mut finder = Finder { chunks, index, by_argument, found };
        let mut errors = Errors::new();
        // Nothing is written until all is read, so what one `use` copies is not copied on.
        let (mut copies, mut requisites) = (Vec::new(), Vec::new());
        let mut shared = IndexMap::<_, (Rc<[usize]>, Vec<Value>)>::default();
        for link in self.links.iter().filter(|link| settings.allows_requisite(&link.keyword)) {
            let source = &chunks[link.sources.start];
            if exclusions.covers(&source.id, &source.origin) {
                continue;
            }
            let to_source = || Value::from(map! { &source.module => &link.source_key });
            for (reference, targets) in finder.targets(link, &mut errors) {
                let each = targets.iter().copied();
                match requisite::reversed(&link.keyword) {
                    Some(kind) if kind != Kind::Prereq && targets.len() > MAX_UNSHARED_TARGETS => {
                        let entry = shared.entry((kind, reference));
                        entry.or_insert((targets.clone(), Vec::new())).1.push(to_source());
                    }
                    Some(kind) => requisites.extend(each.map(|target| (target, kind, to_source()))),
                    None if link.keyword == "use_in" => {
                        copies.extend(
                            each.map(|target| (target, inherited(source, &chunks[target]))),
                        );
                    }
                    None => copies.extend(each.flat_map(|target| {
                        let users = link.sources.clone();
                        users.map(move |user| (user, inherited(&chunks[target], &chunks[user])))
                    })),
                }
            }
        }
        let shared = Vec::from_iter(shared.into_iter().map(|((kind, _), entry)| (kind, entry)));
        for (chunk, arguments) in copies {
            self.chunks[chunk].arguments.extend(arguments);
        }
        for (chunk, kind, reference) in requisites {
            requisite::add(&mut self.chunks[chunk].arguments, kind.keyword(), [reference]);
        }
        for (kind, (targets, references)) in shared {
            let references = Arc::<[Value]>::from(references);
            for &target in &*targets {
                self.chunks[target].shared_requisites.push((kind, references.clone()));
            }
        }
        unless_errors((), errors)
    }
}

fn inherited(from: &Chunk, heir: &Chunk) -> Vec<(Value, Value)> {
    let is_inherited = |key: &str| {
        !NOT_INHERITED.contains(&key)
            && !matches!(key, "use" | "use_in")
            && requisite::reversed(key).is_none()
    };
    (from.arguments.iter())
        .filter(|(key, _)| {
            key.as_str().is_none_or(is_inherited) && !heir.arguments.contains_key(*key)
        })
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

struct Finder<'a> {
    chunks: &'a [Chunk],
    index: Index<'a>,
    /// By module and the value of any argument.
    by_argument: OnceCell<HashMap<Reference<'a>, Vec<usize>>>,
    found: HashMap<Reference<'a>, Rc<[usize]>>,
}

impl<'a> Finder<'a> {
    fn targets(
        &mut self,
        link: &'a Link,
        errors: &mut Errors,
    ) -> Vec<(Reference<'a>, Rc<[usize]>)> {
        let (source, keyword) = (&self.chunks[link.sources.start], link.keyword.as_str());
        let references = Reference::parse_loosely(&link.references)
            .map_err(|problem| errors.push(source.invalid_requisite(keyword, &problem)));
        let mut targets = Vec::new();
        for reference in references.unwrap_or_default() {
            let known = self.found.get(&reference).cloned();
            let found = known.unwrap_or_else(|| self.find(reference).into());
            self.found.insert(reference, found.clone());
            // Formulas count on these forms to name states that are only sometimes in the run.
            let is_optional =
                reference.is_bare() || reference.is_sls() || keyword.starts_with("use");
            if found.is_empty() && is_optional {
                tracing::info!("The {keyword} of {source} matches no state with {reference}");
            } else if found.is_empty() {
                self.index.report_missing(source, keyword, reference, errors);
            }
            targets.push((reference, found));
        }
        targets
    }

    /// Unlike in a forward requisite, an ID hides equal names, and a bare ID means its first module.
    fn find(&self, reference: Reference<'a>) -> Vec<usize> {
        let mut found = self.index.find(reference);
        if reference.is_sls() {
            return found;
        }
        let mut chunks = found.iter().map(|&chunk| &self.chunks[chunk]);
        if let Some(first) = chunks.find(|chunk| chunk.id == reference.target) {
            let is_same = |chunk: &Chunk| chunk.id == first.id && chunk.module == first.module;
            found.retain(|&chunk| is_same(&self.chunks[chunk]));
        } else if found.is_empty() && !glob::is_pattern(reference.target) {
            found = self.find_by_argument(reference);
        }
        found
    }

    /// Salt's last resort: the one state of the module that has the target as any argument.
    fn find_by_argument(&self, reference: Reference<'a>) -> Vec<usize> {
        let table = self.by_argument.get_or_init(|| {
            let mut table = HashMap::<_, Vec<_>>::default();
            for (index, chunk) in self.chunks.iter().enumerate() {
                for target in chunk.arguments.values().filter_map(Value::as_str) {
                    table
                        .entry(Reference { module: &chunk.module, target })
                        .or_default()
                        .push(index);
                }
            }
            table
        });
        let is_one_state = |found: &&Vec<usize>| {
            found.iter().all(|&chunk| self.chunks[chunk].id == self.chunks[found[0]].id)
        };
        table.get(&reference).filter(is_one_state).cloned().unwrap_or_default()
    }
}
