//! What the results so far mean for a state's requisites.

use super::report::Finished;
use crate::requisite::Kind;
use crate::{IndexMap, Plan};

/// Thousands of states may each require thousands that failed.
const NAMED_FAILURES: usize = 100;

pub(super) enum Verdict {
    Run {
        /// A watched state changed.
        reacts: bool,
    },
    Skip {
        result: bool,
        comment: String,
    },
}

/// What holds for at least one of some states.
#[derive(Clone, Copy, Default, PartialEq)]
struct Tally {
    /// Stays set for a requisite that names no state at all.
    is_required: bool,
    failed: bool,
    succeeded: bool,
    /// A dry run held its changes back.
    would_change: bool,
    /// Ran and did not fail.
    worked: bool,
    /// Made changes and did not fail.
    changed: bool,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.is_required |= other.is_required;
        self.failed |= other.failed;
        self.succeeded |= other.succeeded;
        self.would_change |= other.would_change;
        self.worked |= other.worked;
        self.changed |= other.changed;
    }
}

pub(super) struct Ledger<'a> {
    plan: &'a Plan,
    /// For each node, whether it has finished with changes.
    has_changes: Vec<bool>,
    /// For each group, its finished members summed up, and the first that failed, once for a run of `names`.
    groups: Vec<(Tally, Vec<usize>)>,
}

impl<'a> Ledger<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let empty = (Tally { is_required: true, ..Tally::default() }, Vec::new());
        let groups = vec![empty; plan.graph.groups.len()];
        Self { plan, has_changes: vec![false; plan.graph.nodes.len()], groups }
    }

    pub fn has_changes(&self, node: usize) -> bool {
        self.has_changes[node]
    }

    pub fn record(&mut self, node: usize, groups: &[usize], finished: &Finished) {
        let (failed, has_changes) = (finished.has_failed(), !finished.outcome.changes.is_empty());
        self.has_changes[node] = has_changes;
        let tally = Tally {
            is_required: true,
            failed,
            succeeded: finished.outcome.result == Some(true),
            would_change: finished.outcome.result.is_none(),
            worked: finished.has_run && !failed,
            changed: has_changes && !failed,
        };
        let id = |node: usize| &self.plan.chunks[self.plan.graph.nodes[node].chunk].id;
        for &innermost in groups {
            for group in self.plan.graph.outwards(innermost) {
                let (sum, failures) = &mut self.groups[group];
                let before = *sum;
                sum.add(tally);
                let is_new = failures.last().is_none_or(|&last| id(last) != id(node));
                if failed && is_new && failures.len() <= NAMED_FAILURES {
                    failures.push(node);
                } else if *sum == before {
                    // What a group knows, those around it know.
                    break;
                }
            }
        }
    }

    pub fn verdict(&self, node: usize) -> Verdict {
        let of = |kinds: &[Kind]| {
            let mut tally = Tally::default();
            let needs = self.plan.graph.nodes[node].needs.iter();
            needs
                .filter(|need| kinds.contains(&need.kind))
                .for_each(|need| tally.add(self.groups[need.group].0));
            tally
        };
        let all =
            of(&[Kind::Require, Kind::Watch, Kind::Onchanges, Kind::Prereq, Kind::Prerequired]);
        let none_worked = |tally: Tally| tally.failed && !tally.worked;
        let onchanges_any = of(&[Kind::OnchangesAny]);
        if all.failed
            || none_worked(of(&[Kind::RequireAny]))
            || none_worked(of(&[Kind::WatchAny]))
            || (onchanges_any.failed && !onchanges_any.changed)
        {
            let comment = format!("One or more requisite failed: {}", self.name_failures(node));
            return Verdict::Skip { result: false, comment };
        }
        let (prereq, onfail_all) = (of(&[Kind::Prereq]), of(&[Kind::OnfailAll]));
        let onchanges = of(&[Kind::Onchanges, Kind::OnchangesAny]);
        let none_failed = |tally: Tally| tally.is_required && !tally.failed && !tally.would_change;
        let lacks_failure = none_failed(of(&[Kind::Onfail]))
            || none_failed(of(&[Kind::OnfailAny]))
            || none_failed(onfail_all)
            || onfail_all.succeeded;
        let reacts = of(&[Kind::Watch, Kind::WatchAny]).changed;
        // As in Salt, changes that meet both `onchanges` and `watch` overrule `onfail`.
        let comment = if prereq.is_required && !prereq.would_change {
            "No changes detected"
        } else if lacks_failure && !(onchanges.changed && reacts) {
            "State was not run because onfail req did not change"
        } else if onchanges.is_required && !onchanges.changed {
            "State was not run because none of the onchanges reqs changed"
        } else {
            return Verdict::Run { reacts };
        };
        Verdict::Skip { result: true, comment: comment.to_owned() }
    }

    fn name_failures(&self, node: usize) -> String {
        let Plan { graph, chunks, .. } = self.plan;
        let mut names = IndexMap::default();
        for &failed in graph.nodes[node].needs.iter().flat_map(|need| &self.groups[need.group].1) {
            let chunk = &chunks[graph.nodes[failed].chunk];
            names.insert(format!("{}.{}", chunk.origin.sls(), chunk.id), ());
            if names.len() > NAMED_FAILURES {
                names.pop();
                names.insert("and more".to_owned(), ());
                break;
            }
        }
        names.into_keys().collect::<Vec<_>>().join(", ")
    }
}
