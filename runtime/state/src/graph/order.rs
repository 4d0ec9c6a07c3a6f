//! Chooses, among the orders that the requisites allow, the one that Salt 3008 chooses.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use saltern_value::Value;

use super::{Countdown, Graph};
use crate::chunk::Chunk;
use crate::requisite::Kind;

/// How far `order: last` lies behind the highest number.
const LAST: i64 = 1_000_000;

#[derive(Clone, Copy)]
pub(super) struct Place {
    /// The chunk's `order`, with `first` and `last` as numbers.
    written: f64,
    /// With its place under `names`, and a negative number counted from the end.
    settled: f64,
}

pub(super) fn settle_orders(chunks: &mut [Chunk]) -> Vec<Place> {
    let numbers = chunks.iter().filter_map(|chunk| chunk.arguments["order"].as_int());
    let unordered = numbers
        .fold(1_i64, |limit, order| if order >= limit { order.saturating_add(100) } else { limit });
    let last = unordered.saturating_add(LAST);
    let settle = |chunk: &mut Chunk| {
        let mut order = match &chunk.arguments["order"] {
            number @ (Value::Int(_) | Value::Float(_)) => number.clone(),
            word if *word == "first" => Value::Int(0),
            word if *word == "last" => Value::Int(last),
            _ => Value::Int(unordered),
        };
        let written = order.as_float().unwrap_or_default();
        if chunk.name_number > 0 {
            order = Value::Float(written + chunk.name_number as f64 / 10_000.0);
        }
        match &mut order {
            Value::Int(number) if *number < 0 => *number += last,
            Value::Float(number) if *number < 0.0 => *number += last as f64,
            _ => {}
        }
        let settled = order.as_float().unwrap_or_default();
        chunk.arguments.insert("order", order);
        Place { written, settled }
    };
    chunks.iter_mut().map(settle).collect()
}

/// A state that waits for another pulls that one forward to its own place.
#[derive(Clone, Copy)]
struct Pull {
    /// When Salt comes across the requisite.
    sequence: (usize, Kind),
    strength: usize,
    place: f64,
}

const STRENGTHS: usize = 10;

/// Once a state has been pulled by one kind of requisite, weaker kinds no longer pull it.
fn strength(kind: Kind) -> usize {
    match kind {
        Kind::Onfail => 0,
        Kind::OnfailAny => 1,
        Kind::OnfailAll => 2,
        Kind::Require | Kind::Prerequired => 3,
        Kind::RequireAny => 4,
        Kind::Onchanges => 5,
        Kind::OnchangesAny => 6,
        Kind::Watch => 7,
        Kind::WatchAny => 8,
        Kind::Prereq => 9,
    }
}

impl Graph {
    /// Fills in the order. The nodes on or behind a cycle are left out of it.
    pub(super) fn sort(&mut self, chunks: &[Chunk], places: &[Place]) {
        let mut countdown = Countdown::new(self);
        let pulled = self.pulled_places(places, &countdown);
        let mut by_rank: Vec<_> = (0..self.nodes.len()).collect();
        by_rank.sort_by(|&a, &b| {
            let (chunk_a, chunk_b) = (self.nodes[a].chunk, self.nodes[b].chunk);
            (pulled[a].total_cmp(&pulled[b]))
                .then(places[chunk_a].settled.total_cmp(&places[chunk_b].settled))
                .then_with(|| by_name(&chunks[chunk_a], &chunks[chunk_b]))
        });
        let mut ranks = vec![0; by_rank.len()];
        by_rank.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);

        let ready = (0..self.nodes.len()).filter(|&node| countdown.is_ready(node));
        let mut ready: BinaryHeap<_> = ready.map(|node| Reverse(ranks[node])).collect();
        self.order.clear();
        while let Some(Reverse(rank)) = ready.pop() {
            self.order.push(by_rank[rank]);
            countdown.finish(by_rank[rank], |node| ready.push(Reverse(ranks[node])));
        }
    }

    fn pulled_places(&self, places: &[Place], countdown: &Countdown) -> Vec<f64> {
        let mut pulls = vec![Vec::new(); self.groups.len()];
        for node in &self.nodes {
            for need in &node.needs {
                let (kind, place) = match need.kind {
                    Kind::Prerequired => (Kind::Prereq, places[node.chunk].settled),
                    kind => (kind, places[node.chunk].written),
                };
                let strength = strength(need.kind);
                pulls[need.group].push(Pull { sequence: (need.author, kind), strength, place });
            }
        }
        for pulls in &mut pulls {
            // A pull adds nothing after one of its strength that reaches as far.
            let mut furthest = [f64::INFINITY; STRENGTHS];
            pulls.sort_by_key(|pull| pull.sequence);
            pulls.retain(|pull| {
                let reaches_further = pull.place < furthest[pull.strength];
                furthest[pull.strength] = furthest[pull.strength].min(pull.place);
                reaches_further
            });
        }
        let mut extremes = Vec::<Vec<Pull>>::with_capacity(pulls.len());
        for (group, own) in self.groups.iter().zip(&pulls) {
            let outer = group.outer.into_iter().flat_map(|outer| &extremes[outer]);
            extremes.push(first_and_furthest(own.iter().chain(outer)));
        }
        let pull_forward = |(node, groups): (&super::Node, &Vec<usize>)| {
            let settled = places[node.chunk].settled;
            match pulled(settled, groups.iter().flat_map(|&group| &extremes[group])) {
                (place, false) => place,
                // A pull between a first and a furthest may be the last that counts.
                (_, true) => {
                    let all = groups.iter().flat_map(|&group| self.outwards(group));
                    pulled(settled, all.flat_map(|group| &pulls[group])).0
                }
            }
        };
        self.nodes.iter().zip(&countdown.memberships).map(pull_forward).collect()
    }
}

/// Of each strength, the pull that comes first and the one that reaches furthest.
fn first_and_furthest<'a>(pulls: impl Iterator<Item = &'a Pull>) -> Vec<Pull> {
    let mut extremes = [None::<[Pull; 2]>; STRENGTHS];
    for pull in pulls {
        let [first, furthest] = extremes[pull.strength].get_or_insert([*pull; 2]);
        if pull.sequence < first.sequence {
            *first = *pull;
        }
        if pull.place < furthest.place {
            *furthest = *pull;
        }
    }
    extremes.into_iter().flatten().flatten().collect()
}

/// Where pulls take a state from `place`, and whether a stronger kind cut off one that had begun
/// to pull it and would have taken it further.
fn pulled<'a>(mut place: f64, pulls: impl Iterator<Item = &'a Pull>) -> (f64, bool) {
    let mut pulls = Vec::from_iter(pulls);
    pulls.sort_by_key(|pull| pull.sequence);
    let (mut strongest, mut has_pulled, mut missed) = (0, [false; STRENGTHS], f64::INFINITY);
    for pull in pulls {
        if pull.strength >= strongest {
            (place, strongest) = (place.min(pull.place), pull.strength);
            has_pulled[strongest] = true;
        } else if has_pulled[pull.strength] {
            missed = missed.min(pull.place);
        }
    }
    (place, missed < place)
}

fn by_name(a: &Chunk, b: &Chunk) -> Ordering {
    fn label(chunk: &Chunk) -> impl Iterator<Item = u8> {
        chunk.module.bytes().chain(chunk.name.bytes()).chain(chunk.function.bytes())
    }
    label(a).cmp(label(b)).then_with(|| a.tag().cmp(&b.tag()))
}
