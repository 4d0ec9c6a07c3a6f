//! Resolves each chunk's requisites into groups.

use std::ops::Range;
use std::rc::Rc;

use saltern_value::{Value, glob};

use super::{Graph, Group, Need, Node};
use crate::chunk::Chunk;
use crate::high::SlsFile;
use crate::index::{Index, Table};
use crate::requisite::{Kind, Reference};
use crate::{Errors, HashMap, HashSet, Settings, unless_errors};

pub(super) fn build(
    chunks: &[Chunk],
    files: &[SlsFile],
    settings: &Settings,
) -> Result<Graph, Errors> {
    let mut builder = Builder::new(chunks, files);
    let mut errors = Errors::new();
    for (author, chunk) in chunks.iter().enumerate() {
        for (key, items) in &chunk.arguments {
            let Some(kind) = key.as_str().and_then(Kind::from_keyword) else { continue };
            let keyword = kind.keyword();
            for item in items.one_or_many().iter().filter(|_| settings.allows_requisite(keyword)) {
                match Reference::parse(item) {
                    Ok(Some(reference)) => {
                        if !builder.add(author, kind, reference) {
                            builder.index.report_missing(chunk, keyword, reference, &mut errors);
                        }
                    }
                    Ok(None) => {}
                    Err(problem) => errors.push(chunk.invalid_requisite(keyword, &problem)),
                }
            }
        }
        for (kind, references) in &chunk.shared_requisites {
            if settings.allows_requisite(kind.keyword()) {
                builder.add_shared(author, *kind, references);
            }
        }
    }
    builder.add_probes();
    unless_errors(builder.graph, errors)
}

/// What a reference stands for.
#[derive(Default)]
struct Target {
    /// The groups that it names outright.
    firm: Vec<usize>,
    /// All of those as one, so that a state needs one edge however many files they are.
    whole: usize,
    /// The group that it reaches through the includes of files that have states of their own.
    implied: Option<usize>,
    /// The files that it reaches through files that hold only includes.
    gathered_files: HashSet<usize>,
}

struct Builder<'a> {
    chunks: &'a [Chunk],
    files: &'a [SlsFile],
    index: Index<'a>,
    files_by_name: Table<'a>,
    chunks_by_file: Vec<Vec<usize>>,
    /// For each file, the group of the states that came into the run through it, if any did.
    included: Vec<Option<usize>>,
    targets: HashMap<Reference<'a>, Option<Rc<Target>>>,
    /// The group of each list of shared requisites, by its address.
    shared_groups: HashMap<*const Value, usize>,
    graph: Graph,
}

impl<'a> Builder<'a> {
    fn new(chunks: &'a [Chunk], files: &'a [SlsFile]) -> Self {
        let mut files_by_name = Table::default();
        files.iter().enumerate().for_each(|(index, file)| files_by_name.add(&file.sls, index));
        let mut chunks_by_file = vec![Vec::new(); files.len()];
        let mut graph = Graph::default();
        for (index, chunk) in chunks.iter().enumerate() {
            graph.nodes.push(Node { chunk: index, is_probe: false, needs: Vec::new() });
            chunk.origin.file.into_iter().for_each(|file| chunks_by_file[file].push(index));
        }
        let (index, (targets, shared_groups)) = (Index::new(chunks), Default::default());
        let included = group_includes(&mut graph.groups, files, &chunks_by_file);
        Self {
            chunks,
            files,
            index,
            files_by_name,
            chunks_by_file,
            included,
            targets,
            shared_groups,
            graph,
        }
    }

    /// False if the reference names nothing.
    fn add(&mut self, author: usize, kind: Kind, reference: Reference<'a>) -> bool {
        if !self.targets.contains_key(&reference) {
            let target = self.resolve(reference).map(Rc::new);
            self.targets.insert(reference, target);
        }
        let Some(target) = &self.targets[&reference] else { return false };
        // A state may require the list of includes that it is itself part of.
        let file = self.chunks[author].origin.file;
        let is_inside = file.is_some_and(|file| target.gathered_files.contains(&file));
        let firm = if is_inside { &target.firm } else { std::slice::from_ref(&target.whole) };
        let firm = firm.iter().map(|&group| (group, is_inside));
        let groups = firm.chain(target.implied.iter().map(|&group| (group, true)));
        let needs = groups.map(|(group, yields)| Need { kind, group, author, yields });
        self.graph.nodes[author].needs.extend(needs);
        true
    }

    /// Each of the references names a state of the run, having been made from it.
    fn add_shared(&mut self, author: usize, kind: Kind, references: &[Value]) {
        let group = *self.shared_groups.entry(references.as_ptr()).or_insert_with(|| {
            let parsed = references.iter().filter_map(|item| Reference::parse(item).ok()?);
            let direct = parsed.flat_map(|item| self.index.find(item)).collect();
            self.graph.groups.push(Group { direct, ..Group::default() });
            self.graph.groups.len() - 1
        });
        self.graph.nodes[author].needs.push(Need { kind, group, author, yields: false });
    }

    fn resolve(&mut self, reference: Reference<'_>) -> Option<Target> {
        let named = self.index.find(reference);
        let mut exists = !named.is_empty();
        let whole = self.group(named);
        let mut target = Target { firm: vec![whole], whole, ..Target::default() };
        if !reference.is_sls() {
            return exists.then_some(target);
        }
        let named_files = self.files_by_name.find(reference.target);
        let mut implied = Vec::new();
        let mut seen: HashSet<_> = named_files.iter().copied().collect();
        let mut pending = named_files;
        while let Some(file) = pending.pop() {
            if self.files[file].declares_states {
                implied.extend(self.included[file]);
                continue;
            }
            exists = true;
            for &included in self.files[file].includes.iter().filter(|&&file| seen.insert(file)) {
                pending.push(included);
                target.gathered_files.insert(included);
                target.firm.push(self.group(self.chunks_by_file[included].clone()));
            }
        }
        if target.firm.len() > 1 {
            let members = target.firm.iter().flat_map(|&group| self.graph.groups[group].members());
            target.whole = self.group(members.collect());
        }
        target.implied = match implied[..] {
            [] => None,
            [only] => Some(only),
            _ => Some(self.union_of_spans(implied)),
        };
        (exists || target.implied.is_some() || glob::is_pattern(reference.target)).then_some(target)
    }

    fn union_of_spans(&mut self, mut groups: Vec<usize>) -> usize {
        groups.sort_unstable();
        let mut members = Vec::new();
        for span in groups.into_iter().filter_map(|group| self.graph.groups[group].span.clone()) {
            members.extend(span.start.max(members.last().map_or(0, |last| last + 1))..span.end);
        }
        self.group(members)
    }

    fn group(&mut self, direct: Vec<usize>) -> usize {
        self.graph.groups.push(Group { direct, ..Group::default() });
        self.graph.groups.len() - 1
    }

    /// Makes each `prereq` wait for dry runs of its targets, and the targets wait for its author.
    fn add_probes(&mut self) {
        let mut probes = HashMap::default();
        for author in 0..self.chunks.len() {
            let is_prereq = |need: &mut Need| need.kind == Kind::Prereq;
            let prereqs: Vec<_> =
                self.graph.nodes[author].needs.extract_if(.., is_prereq).collect();
            for need in prereqs {
                let group = self.group(vec![author]);
                let mut members = Vec::from_iter(self.graph.groups[need.group].members());
                for member in &mut members {
                    let (chunk, nodes) = (*member, &mut self.graph.nodes);
                    nodes[chunk].needs.push(Need { kind: Kind::Prerequired, group, ..need });
                    *member = *probes.entry(chunk).or_insert_with(|| {
                        nodes.push(Node { chunk, is_probe: true, needs: Vec::new() });
                        nodes.len() - 1
                    });
                }
                let group = self.group(members);
                self.graph.nodes[author].needs.push(Need { group, ..need });
            }
        }
        for (chunk, probe) in probes {
            let needs = self.graph.nodes[chunk].needs.iter();
            self.graph.nodes[probe].needs = (needs.filter(|need| need.kind != Kind::Prerequired))
                .map(|&need| Need { yields: need.yields || need.kind == Kind::Prereq, ..need })
                .collect();
        }
    }
}

/// Adds the group of what each file was the first to include, directly or not. Those files follow
/// it in the list, and so do their chunks.
fn group_includes(
    groups: &mut Vec<Group>,
    files: &[SlsFile],
    chunks_by_file: &[Vec<usize>],
) -> Vec<Option<usize>> {
    let mut spans: Vec<Option<Range<usize>>> = vec![None; files.len()];
    for (file, parent) in files.iter().map(|file| file.parent).enumerate().rev() {
        let Some(parent) = parent else { continue };
        let own = chunks_by_file[file].iter().map(|&chunk| chunk..chunk + 1);
        let parts = own.chain(spans[file].clone()).chain(spans[parent].clone());
        spans[parent] = parts.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    }
    let mut included: Vec<Option<usize>> = Vec::with_capacity(files.len());
    for (file, span) in spans.into_iter().enumerate() {
        let outer = files[file].parent.and_then(|parent| included[parent]);
        let own = span.is_some().then_some(groups.len());
        if let Some(outer) = outer {
            groups[outer].direct.extend(&chunks_by_file[file]);
            groups[outer].inner.extend(own);
        }
        groups.extend(own.map(|_| Group { outer, span, ..Group::default() }));
        included.push(own);
    }
    included
}
