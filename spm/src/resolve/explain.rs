//! A conflict as a chain of reasons, from what was asked for down to what cannot be had.
//!
//! pubgrub's proof has facts for leaves and deductions for branches. The facts alone, in the order
//! in which one leads to the next, read better than the deductions.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use pubgrub::{DerivationTree, External};

use super::positions::Positions;
use super::{Conflict, Key, ROOT, Solver};

/// The middle of a longer chain is left out.
const MAX_LINES: usize = 40;
const MAX_INDENT: usize = 8;

/// Something true of some releases of a package.
pub struct Fact {
    pub package: Key,
    releases: Positions,
    claim: Claim,
}

enum Claim {
    Needs(Key),
    Unusable(String),
}

pub fn facts(tree: &DerivationTree<Key, Positions, String>) -> Vec<Fact> {
    let (mut facts, mut pending, mut seen) = (Vec::new(), vec![tree], HashSet::new());
    while let Some(node) = pending.pop() {
        let (package, releases, claim) = match node {
            DerivationTree::Derived(step) => {
                let causes = [&*step.cause1, &*step.cause2].into_iter();
                pending.extend(causes.filter(|cause| seen.insert(std::ptr::from_ref(*cause))));
                continue;
            }
            DerivationTree::External(External::FromDependencyOf(package, releases, needed, _)) => {
                (package, releases, Claim::Needs(needed.clone()))
            }
            DerivationTree::External(External::Custom(package, releases, reason)) => {
                (package, releases, Claim::Unusable(reason.clone()))
            }
            DerivationTree::External(_) => continue,
        };
        facts.push(Fact { package: package.clone(), releases: releases.clone(), claim });
    }
    facts
}

impl Solver<'_, '_> {
    pub(super) fn explain(&self, facts: &[Fact]) -> Result<Conflict> {
        let (mut starts, mut sentences) = (HashSet::new(), HashMap::new());
        for Fact { package, releases, claim } in facts {
            if let (ROOT, Claim::Needs(key)) = (&**package, claim) {
                starts.insert(key);
                continue;
            }
            let choices = self.choices(package)?;
            for at in choices.within(releases) {
                let sentence = match claim {
                    Claim::Unusable(reason) => (reason.clone(), None),
                    Claim::Needs(key) => {
                        let needs = self.needs(choices.candidates[at])?;
                        let needed = needs.iter().find(|needed| needed.key() == &**key);
                        let needed = needed.map_or(key.to_string(), ToString::to_string);
                        (format!("needs {needed}"), Some(key))
                    }
                };
                let of_package: &mut BTreeMap<_, BTreeSet<_>> =
                    sentences.entry(package).or_default();
                of_package.entry(sentence).or_default().insert(at);
            }
        }

        let mut hint = String::from(match starts.len() {
            1 => "try another version, or add a repository that has what is missing",
            _ => "ask for other versions, or remove a package that is in the way",
        });
        let (mut lines, mut pending) = (Vec::new(), Vec::new());
        for key in self.wanted.iter().rev().filter(|key| starts.contains(key)) {
            let choices = self.choices(key)?;
            let is_named = self.wishes.contains_key(&**key);
            if !is_named && !choices.allowed.has(0) {
                hint = format!(
                    "spm goes back to an earlier {key} only if you name it too, as {key}@VERSION"
                );
            }
            let is_supposed = self.supposed == Some(key);
            pending.push((
                usize::from(!is_supposed),
                (!is_supposed).then(|| choices.reason.clone()),
                Some(key),
            ));
        }
        while let Some((depth, line, next)) = pending.pop() {
            lines
                .extend(line.map(|line| format!("{}{line}\n", "  ".repeat(depth.min(MAX_INDENT)))));
            let Some((key, of_package)) = next.and_then(|key| sentences.remove_entry(key)) else {
                continue;
            };
            let choices = self.choices(key)?;
            let mut of_package = Vec::from_iter(of_package);
            of_package.sort_by_key(|(_, releases)| releases.last().copied());
            for ((words, next), releases) in of_package {
                let releases = Vec::from_iter(releases);
                let name = &choices.candidates[releases[0]].formula().name;
                let line = format!("{name} {} {words}", choices.name_versions(&releases));
                pending.push((depth + 1, Some(line), next));
            }
        }
        if lines.len() > MAX_LINES + 1 {
            let gap = format!("  ({} more reasons)\n", lines.len() - MAX_LINES);
            lines.splice(MAX_LINES / 2..lines.len() - MAX_LINES / 2, [gap]);
        }
        Ok(Conflict { reasons: lines.concat(), hint })
    }
}
