//! Breaks the cycles that only includes made, and describes the real ones.

use std::fmt::Write;

use saltern_core::Diagnostic;

use super::Graph;
use crate::chunk::Chunk;
use crate::requisite::Kind;

impl Graph {
    pub(super) fn drop_yielding_needs(&mut self) {
        // The vertices are the nodes and then the groups.
        let first_group = self.nodes.len();
        let needs = self
            .nodes
            .iter()
            .map(|node| node.needs.iter().map(|need| first_group + need.group).collect::<Vec<_>>());
        let members = self.groups.iter().map(|group| {
            let inner = group.inner.iter().map(|inner| first_group + inner);
            group.direct.iter().copied().chain(inner).collect()
        });
        let edges: Vec<_> = needs.chain(members).collect();
        let components = strong_components(&edges);
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.needs.retain(|need| {
                !need.yields || components[index] != components[first_group + need.group]
            });
        }
    }

    /// One cycle among the nodes that the order lacks, if it lacks any.
    pub(super) fn describe_cycle(&self, chunks: &[Chunk]) -> Option<Diagnostic> {
        let mut is_stuck = vec![true; self.nodes.len()];
        self.order.iter().for_each(|&node| is_stuck[node] = false);
        // Each stuck node waits for another, so following them must come round.
        let mut node = is_stuck.iter().position(|&is_stuck| is_stuck)?;
        let mut steps = Vec::new();
        let mut reached_at = vec![None; self.nodes.len()];
        while reached_at[node].is_none() {
            reached_at[node] = Some(steps.len());
            let (kind, next) = self.nodes[node].needs.iter().find_map(|need| {
                let member = self.groups[need.group].members().find(|&member| is_stuck[member])?;
                Some((need.kind, member))
            })?;
            steps.push((kind, next));
            node = next;
        }
        let name = |node: usize| {
            let chunk = &chunks[self.nodes[node].chunk];
            format!("{chunk} (SLS {})", chunk.origin.sls())
        };
        let mut message = format!("Recursive requisites were found:\n  {}", name(node));
        for &(kind, next) in &steps[reached_at[node]?..] {
            let relation = match kind {
                Kind::Prerequired => "is the prereq of",
                kind => kind.keyword(),
            };
            write!(message, "\n  {relation} -> {}", name(next)).ok()?;
        }
        Some(chunks[self.nodes[node].chunk].error(message))
    }
}

/// For each vertex, a number that it shares with exactly those on a cycle with it (Kosaraju).
fn strong_components(edges: &[Vec<usize>]) -> Vec<Option<usize>> {
    let mut finished = Vec::with_capacity(edges.len());
    let mut is_seen = vec![false; edges.len()];
    let mut path = Vec::new();
    for root in 0..edges.len() {
        if !std::mem::replace(&mut is_seen[root], true) {
            path.push((root, edges[root].iter()));
        }
        while let Some((vertex, successors)) = path.last_mut() {
            if let Some(&next) = successors.find(|&&next| !is_seen[next]) {
                is_seen[next] = true;
                path.push((next, edges[next].iter()));
            } else {
                finished.push(*vertex);
                path.pop();
            }
        }
    }
    let mut reversed = vec![Vec::new(); edges.len()];
    for (vertex, successors) in edges.iter().enumerate() {
        successors.iter().for_each(|&next| reversed[next].push(vertex));
    }
    let mut components = vec![None; edges.len()];
    for root in finished.into_iter().rev() {
        let mut pending = vec![root];
        while let Some(vertex) = pending.pop() {
            if components[vertex].is_none() {
                components[vertex] = Some(root);
                pending.extend(&reversed[vertex]);
            }
        }
    }
    components
}
