//! The requisite graph.
//!
//! A state does not point at other states but at groups of them, one group for each distinct
//! reference. A thousand states that require an SLS of a thousand others thus make two thousand
//! edges, not a million.

mod build;
mod cycles;
mod order;

use crate::chunk::Chunk;
use crate::high::SlsFile;
use crate::requisite::Kind;
use crate::{Errors, Settings};

#[derive(Default)]
pub(crate) struct Graph {
    /// A node for each chunk, at the chunk's own index, and then the probes.
    pub nodes: Vec<Node>,
    /// The nodes in each group.
    pub groups: Vec<Vec<usize>>,
    /// The nodes to run, each after all that it needs.
    pub order: Vec<usize>,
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

    /// Leaves in the order only the `wanted` nodes and what they need.
    pub fn narrow_to(&mut self, mut wanted: Vec<usize>) {
        let mut is_kept = vec![false; self.nodes.len()];
        let mut is_expanded = vec![false; self.groups.len()];
        while let Some(node) = wanted.pop() {
            if std::mem::replace(&mut is_kept[node], true) {
                continue;
            }
            for need in &self.nodes[node].needs {
                if !std::mem::replace(&mut is_expanded[need.group], true) {
                    wanted.extend(&self.groups[need.group]);
                }
            }
        }
        self.order.retain(|&node| is_kept[node]);
    }
}

/// Tracks which nodes have nothing left to wait for.
pub(crate) struct Countdown {
    /// For each node, the groups that it is in.
    pub memberships: Vec<Vec<usize>>,
    /// For each group, the nodes that need it, once for each need.
    waiters: Vec<Vec<usize>>,
    unfinished_members: Vec<usize>,
    unfinished_needs: Vec<usize>,
}

impl Countdown {
    pub fn new(graph: &Graph) -> Self {
        let mut memberships = vec![Vec::new(); graph.nodes.len()];
        for (group, members) in graph.groups.iter().enumerate() {
            members.iter().for_each(|&node| memberships[node].push(group));
        }
        let mut waiters = vec![Vec::new(); graph.groups.len()];
        let mut unfinished_needs = vec![0; graph.nodes.len()];
        for (index, node) in graph.nodes.iter().enumerate() {
            for need in node.needs.iter().filter(|need| !graph.groups[need.group].is_empty()) {
                waiters[need.group].push(index);
                unfinished_needs[index] += 1;
            }
        }
        let unfinished_members = graph.groups.iter().map(Vec::len).collect();
        Self { memberships, waiters, unfinished_members, unfinished_needs }
    }

    pub fn is_ready(&self, node: usize) -> bool {
        self.unfinished_needs[node] == 0
    }

    /// Notes that `node` is done, and names each node that this makes ready.
    pub fn finish(&mut self, node: usize, mut now_ready: impl FnMut(usize)) {
        for &group in &self.memberships[node] {
            self.unfinished_members[group] -= 1;
            if self.unfinished_members[group] > 0 {
                continue;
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
