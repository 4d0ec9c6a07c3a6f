//! The arguments that tell a state function about its requisites.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use saltern_core::Function;
use saltern_value::{Map, Value, map};

use super::verdict::Ledger;
use crate::chunk::Chunk;
use crate::{HashMap, IndexMap, Plan};

const ALL: &str = "__reqs__";
/// Spares a state the cost of thousands of targets that have nothing to do with its path.
const ON_PATH: &str = "__path_reqs__";

pub(super) struct Describer<'a> {
    plan: &'a Plan,
    /// By group, or `None` for all chunks, and state module.
    paths: HashMap<(Option<usize>, &'a str), Paths<'a>>,
}

impl<'a> Describer<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, paths: HashMap::default() }
    }

    /// Those of the arguments that `function` declares.
    pub fn arguments(
        &mut self,
        node: usize,
        function: &Function,
        ledger: &Ledger<'_>,
    ) -> Vec<(Value, Value)> {
        let declared = [ALL, ON_PATH].into_iter().filter(|key| function.declares(key));
        declared.map(|key| (key.into(), self.describe(node, key == ON_PATH, ledger))).collect()
    }

    /// For each kind of requisite, the states that it stands for.
    fn describe(&mut self, node: usize, only_on_path: bool, ledger: &Ledger<'_>) -> Value {
        let plan = self.plan;
        let own = chunk_of(plan, node);
        let mut by_kind = IndexMap::<_, IndexMap<_, Value>>::default();
        for need in &plan.graph.nodes[node].needs {
            let members = match only_on_path {
                true => self.on_path(own, need.group),
                false => plan.graph.groups[need.group].members().collect(),
            };
            let states = by_kind.entry(need.kind.keyword()).or_default();
            for member in members {
                let chunk = chunk_of(plan, member);
                let state = map! {
                    "state" => &chunk.module,
                    "fun" => &chunk.function,
                    "name" => &chunk.name,
                    "__id__" => &chunk.id,
                    "changed" => ledger.has_changes(member),
                };
                states.insert(member, state.into());
            }
        }
        let lists = by_kind
            .into_iter()
            .map(|(kind, states)| (kind, Value::from_iter(states.into_values())));
        lists.collect::<Map>().into()
    }

    fn on_path(&mut self, own: &'a Chunk, group: usize) -> Vec<usize> {
        let (plan, span) = (self.plan, &self.plan.graph.groups[group].span);
        // Spans lie inside each other, so they share one index.
        let key = (span.is_none().then_some(group), own.module.as_str());
        let paths = self.paths.entry(key).or_insert_with(|| match span {
            None => Paths::new(plan, plan.graph.groups[group].members(), &own.module),
            Some(_) => Paths::new(plan, 0..plan.chunks.len(), &own.module),
        });
        let mut found = paths.around(own);
        found.retain(|node| span.as_ref().is_none_or(|span| span.contains(node)));
        found
    }
}

fn chunk_of(plan: &Plan, node: usize) -> &Chunk {
    &plan.chunks[plan.graph.nodes[node].chunk]
}

/// Its name as a path, unless only its module can tell where that leads, as with `~` or `..`.
fn plain_path(chunk: &Chunk) -> Option<&Path> {
    let path = Path::new(&chunk.name);
    (path.is_absolute() && !path.components().any(|part| part == Component::ParentDir))
        .then_some(path)
}

/// The members of a group that are of one state module.
#[derive(Default)]
struct Paths<'a> {
    plain: BTreeMap<&'a Path, Vec<usize>>,
    others: Vec<usize>,
}

impl<'a> Paths<'a> {
    fn new(plan: &'a Plan, members: impl Iterator<Item = usize>, module: &str) -> Self {
        let mut paths = Self::default();
        for member in members {
            let chunk = chunk_of(plan, member);
            match plain_path(chunk) {
                _ if chunk.module != module => {}
                Some(path) => paths.plain.entry(path).or_default().push(member),
                None => paths.others.push(member),
            }
        }
        paths
    }

    /// Those that may be at, above or below the path of `chunk`.
    fn around(&self, chunk: &'a Chunk) -> Vec<usize> {
        let path = plain_path(chunk).unwrap_or(Path::new("/"));
        let above = path.ancestors().skip(1).filter_map(|above| self.plain.get(above));
        let below = self.plain.range(path..).take_while(|(other, _)| other.starts_with(path));
        let found = above.chain(below.map(|(_, members)| members)).chain([&self.others]);
        let mut found: Vec<_> = found.flatten().copied().collect();
        found.sort_unstable();
        found
    }
}
