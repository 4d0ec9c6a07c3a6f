//! Resolves each chunk's requisites into groups.

use std::rc::Rc;

use saltern_value::{Value, glob};

use super::{Graph, Need, Node};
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
    /// The groups that it reaches through the includes of a file that has states of its own.
    implied: Vec<usize>,
    /// The files that it reaches through files that hold only includes.
    gathered_files: HashSet<usize>,
}

struct Builder<'a> {
    chunks: &'a [Chunk],
    files: &'a [SlsFile],
    index: Index<'a>,
    files_by_name: Table<'a>,
    chunks_by_file: Vec<Vec<usize>>,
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
        Self { chunks, files, index, files_by_name, chunks_by_file, targets, shared_groups, graph }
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
            self.graph.groups.push(parsed.flat_map(|item| self.index.find(item)).collect());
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
                implied.extend(
                    self.first_included_by(file).flat_map(|file| &self.chunks_by_file[file]),
                );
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
            let members = target.firm.iter().flat_map(|&group| &self.graph.groups[group]);
            target.whole = self.group(members.copied().collect());
        }
        if !implied.is_empty() {
            exists = true;
            implied.sort_unstable();
            implied.dedup();
            target.implied.push(self.group(implied));
        }
        (exists || glob::is_pattern(reference.target)).then_some(target)
    }

    /// The files that came into the run through `file`, directly or not. They follow it in the list.
    fn first_included_by(&self, file: usize) -> impl Iterator<Item = usize> {
        let later = file + 1..self.files.len();
        later
            .take_while(move |&other| self.files[other].parent.is_some_and(|parent| parent >= file))
    }

    fn group(&mut self, members: Vec<usize>) -> usize {
        self.graph.groups.push(members);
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
                let mut members = self.graph.groups[need.group].clone();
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
