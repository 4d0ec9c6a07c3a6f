//! The requisite graph.
//!
//! A state does not point at other states but at groups of them, one group for each distinct
//! reference. A thousand states that require an SLS of a thousand others thus make two thousand
//! edges, not a million. The groups of included files nest as the files do, so a long chain of
//! includes does not list each state once for each file above it.

mod build;
mod cycles;
mod order;

use std::ops::Range;

use crate::chunk::Chunk;
use crate::high::SlsFile;
use crate::requisite::Kind;
use crate::{Errors, Settings};

#[derive(Default)]
pub(crate) struct Graph {
    /// A node for each chunk, at the chunk's own index, and then the probes.
    pub nodes: Vec<Node>,
    pub groups: Vec<Group>,
    /// The nodes to run, each after all that it needs.
    pub order: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Group {
    /// Its nodes, but for those of the inner groups.
    direct: Vec<usize>,
    /// None is empty, and each comes after this one in the list.
    inner: Vec<usize>,
    pub outer: Option<usize>,
    /// All its nodes, if it is the group of what a file includes. Only those nest.
    pub span: Option<Range<usize>>,
}

impl Group {
    pub fn members(&self) -> impl Iterator<Item = usize> {
        let listed = if self.span.is_some() { &[][..] } else { &self.direct };
        listed.iter().copied().chain(self.span.clone().unwrap_or_default())
    }
}

pub(crate) struct Node {
    pub chunk: usize,
    /// The dry run of a `prereq` target.
    pub is_probe: bool,
    pub needs: Vec<Need>,
}

#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub kind: Kind,
    pub group: usize,
    /// The chunk that wrote the requisite.
    author: usize,
    /// Only implied, as by an include, and so given up if it would close a cycle.
    yields: bool,
}

impl Graph {
    /// Also settles each chunk's `order` argument into a number.
    pub fn new(
        chunks: &mut [Chunk],
        files: &[SlsFile],
        settings: &Settings,
    ) -> Result<Self, Errors> {
        let mut graph = build::build(chunks, files, settings)?;
        let places = order::settle_orders(chunks);
        graph.sort(chunks, &places);
        if graph.order.len() < graph.nodes.len() {
            graph.drop_yielding_needs();
            graph.sort(chunks, &places);
        }
        match graph.describe_cycle(chunks) {
            Some(cycle) => Err(vec![cycle]),
            None => Ok(graph),
        }
    }

    pub fn single() -> Self {
        let node = Node { chunk: 0, is_probe: false, needs: Vec::new() };
        Self { nodes: vec![node], groups: Vec::new(), order: vec![0] }
    }

    /// A group, and then each that it is inside.
    pub fn outwards(&self, group: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(group), |&group| self.groups[group].outer)
    }

    /// Leaves in the order only the `wanted` nodes and what they need.
    pub fn narrow_to(&mut self, mut wanted: Vec<usize>) {
        let mut is_kept = vec![false; self.nodes.len()];
        let mut is_expanded = vec![false; self.groups.len()];
        while let Some(node) = wanted.pop() {
            if std::mem::replace(&mut is_kept[node], true) {
                continue;
            }
            let mut groups = Vec::from_iter(self.nodes[node].needs.iter().map(|need| need.group));
            while let Some(group) = groups.pop() {
                if !std::mem::replace(&mut is_expanded[group], true) {
                    wanted.extend(&self.groups[group].direct);
                    groups.extend(&self.groups[group].inner);
                }
            }
        }
        self.order.retain(|&node| is_kept[node]);
    }
}

/// Tracks which nodes have nothing left to wait for.
pub(crate) struct Countdown {
    /// For each node, the groups that it is directly in.
    pub memberships: Vec<Vec<usize>>,
    /// For each group, the nodes that need it, once for each need.
    waiters: Vec<Vec<usize>>,
    outer: Vec<Option<usize>>,
    /// An inner group counts as one.
    unfinished_members: Vec<usize>,
    unfinished_needs: Vec<usize>,
}

impl Countdown {
    pub fn new(graph: &Graph) -> Self {
        let mut memberships = vec![Vec::new(); graph.nodes.len()];
        for (index, group) in graph.groups.iter().enumerate() {
            group.direct.iter().for_each(|&node| memberships[node].push(index));
        }
        let sizes = graph.groups.iter().map(|group| group.direct.len() + group.inner.len());
        let unfinished_members = Vec::from_iter(sizes);
        let mut waiters = vec![Vec::new(); graph.groups.len()];
        let mut unfinished_needs = vec![0; graph.nodes.len()];
        for (index, node) in graph.nodes.iter().enumerate() {
            for need in node.needs.iter().filter(|need| unfinished_members[need.group] > 0) {
                waiters[need.group].push(index);
                unfinished_needs[index] += 1;
            }
        }
        let outer = graph.groups.iter().map(|group| group.outer).collect();
        Self { memberships, waiters, outer, unfinished_members, unfinished_needs }
    }

    pub fn is_ready(&self, node: usize) -> bool {
        self.unfinished_needs[node] == 0
    }

    /// Notes that `node` is done, and names each node that this makes ready.
    pub fn finish(&mut self, node: usize, mut now_ready: impl FnMut(usize)) {
        for &innermost in &self.memberships[node] {
            for group in std::iter::successors(Some(innermost), |&group| self.outer[group]) {
                self.unfinished_members[group] -= 1;
                if self.unfinished_members[group] > 0 {
                    break;
                }
                for &waiter in &self.waiters[group] {
                    self.unfinished_needs[waiter] -= 1;
                    if self.unfinished_needs[waiter] == 0 {
                        now_ready(waiter);
                    }
                }
            }
        }
    }
}
