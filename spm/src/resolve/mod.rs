//! Choosing a release of each package so that every dependency is met. pubgrub does the search.
//!
//! Installed packages start out pinned. One is let go only when a dependency or a conflict points
//! at it, so a change moves as little as it can, and asks no repository that it does not need.

mod choices;
mod explain;
mod positions;

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::rc::Rc;

use anyhow::{Result, bail};
use pubgrub::{Dependencies, DependencyProvider, PackageResolutionStatistics, PubGrubError};

use choices::Choices;
pub use choices::{Aim, Candidate, Situation, Wish};
use positions::Positions;

use crate::requirement::Requirement;

/// A package's name without `-formula`.
type Key = Rc<str>;
/// The package that depends on all that is wished for and all that is installed.
const ROOT: &str = "";
/// The search is exponential at worst.
const MAX_STEPS: usize = 200_000;
/// Each explanation of a package that is held back takes another search.
const MAX_EXPLAINED: usize = 10;

pub struct Resolution<'a> {
    /// Every package of the new set, each before those that it needs.
    pub chosen: Vec<Candidate<'a>>,
    /// Why packages that were asked for are not at their latest releases.
    pub held_back: Vec<String>,
}

pub fn resolve<'a>(situation: &Situation<'a>, wishes: &[Wish<'a>]) -> Result<Resolution<'a>> {
    let mut solver = Solver::new(situation, wishes);
    let picks = match solver.solve()? {
        Ok(picks) => picks,
        Err(Conflict { reasons, hint }) => bail!("no set of releases fits:\n{reasons}hint: {hint}"),
    };
    let mut held_back = Vec::new();
    for wish in wishes.iter().filter(|wish| !matches!(wish.aim, Aim::Keep)) {
        let key = wish.requirement.key();
        let choices = solver.choices(key)?;
        let Some(best) = choices.best(&choices.allowed).filter(|best| picks[key] != *best) else {
            continue;
        };
        let best = choices.candidates[best].formula();
        let mut note = format!("{best} is held back");
        if held_back.len() < MAX_EXPLAINED {
            let repo = if let Aim::Latest { repo, .. } = wish.aim { repo } else { None };
            let aim = Aim::Latest { repo, afresh: true };
            let mut insisting = wishes.to_vec();
            insisting.retain(|other| other.requirement.key() != key);
            insisting.insert(0, Wish { requirement: Requirement::exactly(best), aim });
            let mut solver = Solver::new(situation, &insisting);
            solver.supposed = Some(key);
            match solver.solve()? {
                Ok(_) => note += ", so that another package can be at a later release",
                Err(conflict) => note += &format!(":\n{}", conflict.reasons.trim_end()),
            }
        }
        held_back.push(note);
    }
    Ok(Resolution { chosen: solver.in_order(&picks)?, held_back })
}

struct Conflict {
    /// Lines.
    reasons: String,
    hint: String,
}

struct Solver<'s, 'a> {
    situation: &'s Situation<'a>,
    /// With their places in the command.
    wishes: HashMap<&'s str, (usize, &'s Wish<'a>)>,
    /// What the root depends on.
    wanted: Vec<Key>,
    /// The package whose wish is not the operator's, but only tried out.
    supposed: Option<&'s str>,
    /// Each with its place in the order in which they came up.
    known: RefCell<HashMap<Key, (usize, Rc<Choices<'a>>)>>,
    may_move: HashSet<Key>,
    /// Pinned packages that stood in the way during this search.
    in_the_way: RefCell<BTreeSet<Key>>,
    steps: Cell<usize>,
}

impl<'s, 'a> Solver<'s, 'a> {
    fn new(situation: &'s Situation<'a>, wishes: &'s [Wish<'a>]) -> Self {
        let keys = wishes.iter().map(|wish| wish.requirement.key());
        let by_key: HashMap<_, _> = keys.clone().zip(wishes.iter().enumerate()).collect();
        let others = situation.installed.keys().copied().filter(|key| !by_key.contains_key(key));
        let wanted = keys.chain(BTreeSet::from_iter(others)).map(Key::from).collect();
        Self {
            situation,
            wishes: by_key,
            wanted,
            supposed: None,
            known: RefCell::default(),
            may_move: HashSet::new(),
            in_the_way: RefCell::default(),
            steps: Cell::new(0),
        }
    }

    fn solve(&mut self) -> Result<Result<HashMap<Key, usize>, Conflict>> {
        loop {
            self.steps.set(0);
            let outcome = match pubgrub::resolve(self, ROOT.into(), 0_usize) {
                Ok(picks) => Ok(picks.into_iter().collect()),
                Err(PubGrubError::NoSolution(tree)) => Err(explain::facts(&tree)),
                Err(
                    PubGrubError::ErrorRetrievingDependencies { source, .. }
                    | PubGrubError::ErrorChoosingVersion { source, .. }
                    | PubGrubError::ErrorInShouldCancel(source),
                ) => return Err(source.0),
            };
            let mut in_the_way = self.in_the_way.take();
            for fact in outcome.as_ref().err().into_iter().flatten() {
                if *fact.package != *ROOT && self.choices(&fact.package)?.is_pinned {
                    in_the_way.insert(fact.package.clone());
                }
            }
            if in_the_way.is_empty() {
                return match outcome {
                    Ok(picks) => Ok(Ok(picks)),
                    Err(facts) => self.explain(&facts).map(Err),
                };
            }
            self.known.get_mut().retain(|key, _| !in_the_way.contains(key));
            self.may_move.extend(in_the_way);
        }
    }

    fn choices(&self, key: &str) -> Result<Rc<Choices<'a>>> {
        if let Some((_, choices)) = self.known.borrow().get(key) {
            return Ok(choices.clone());
        }
        let wish = self.wishes.get(key).map(|(_, wish)| *wish);
        let choices =
            Rc::new(Choices::new(self.situation, key, wish, self.may_move.contains(key))?);
        let order = self.known.borrow().len();
        self.known.borrow_mut().insert(key.into(), (order, choices.clone()));
        Ok(choices)
    }

    /// What a release needs. What an installed one lacks already does not stop other changes.
    fn needs(&self, candidate: Candidate<'_>) -> Result<Vec<Requirement>> {
        let required = candidate.formula().required();
        let Candidate::Installed(_) = candidate else { return required };
        let is_met = |needed: &Requirement| {
            let found = self.situation.installed.get(needed.key());
            found.is_some_and(|record| needed.is_met_by(&record.formula))
        };
        Ok(required.unwrap_or_default().into_iter().filter(is_met).collect())
    }

    fn dependencies(&self, key: &Key, at: usize) -> Result<Dependencies<Key, Positions, String>> {
        if **key == *ROOT {
            let allowed = |key: &Key| Ok((key.clone(), self.choices(key)?.allowed.clone()));
            return self
                .wanted
                .iter()
                .map(allowed)
                .collect::<Result<_>>()
                .map(Dependencies::Available);
        }
        let unavailable = |reason| Ok(Dependencies::Unavailable(reason));
        let candidate = self.choices(key)?.candidates[at];
        if !matches!(candidate, Candidate::Installed(_))
            && let Some(obstacle) = self.situation.platform.obstacle(candidate.formula())?
        {
            return unavailable(obstacle);
        }
        let needs = match self.needs(candidate) {
            Ok(needs) => needs,
            Err(error) => {
                let cause = error.to_string();
                return unavailable(format!(
                    "is faulty: {}",
                    cause.lines().next().unwrap_or_default()
                ));
            }
        };
        let mut constraints = Vec::new();
        for needed in needs {
            if needed.key() == &**key {
                if needed.is_met_by(candidate.formula()) {
                    continue;
                }
                return unavailable(format!("needs {needed}, another release of itself"));
            }
            let choices = self.choices(needed.key())?;
            let positions = choices.positions(needed.matcher());
            if choices.candidates.is_empty() {
                let searched = self.situation.catalog.searched(None).join(", ");
                return unavailable(format!("needs {needed}, which is not in {searched}"));
            } else if positions.is_empty() {
                if choices.is_pinned {
                    self.in_the_way.borrow_mut().insert(needed.key().into());
                }
                return unavailable(format!("needs {needed}, and {}", choices.inventory()));
            }
            constraints.push((needed.key().into(), positions));
        }
        Ok(Dependencies::Available(constraints.into_iter().collect()))
    }

    fn in_order(&self, picks: &HashMap<Key, usize>) -> Result<Vec<Candidate<'a>>> {
        let picked = |key: &Key| Ok(self.choices(key)?.candidates[picks[key]]);
        let needs = |key: &Key| -> Result<_> {
            Ok(self.needs(picked(key)?)?.iter().map(|needed| needed.key().into()).collect())
        };
        needed_first(self.wanted.iter().cloned(), needs)?.iter().rev().map(picked).collect()
    }
}

/// All that `starts` lead to, each after what it needs, as far as circles allow.
pub fn needed_first<K: Clone + Eq + Hash, E>(
    starts: impl Iterator<Item = K>,
    needs: impl Fn(&K) -> Result<Vec<K>, E>,
) -> Result<Vec<K>, E> {
    let (mut finished, mut seen) = (Vec::new(), HashSet::new());
    // A key waits on the stack, under what it needs, until those are finished.
    let mut stack: Vec<_> = starts.map(|key| (key, false)).collect();
    while let Some((key, has_waited)) = stack.pop() {
        if has_waited {
            finished.push(key);
        } else if seen.insert(key.clone()) {
            let needed = needs(&key)?;
            stack.push((key, true));
            stack.extend(needed.into_iter().map(|key| (key, false)));
        }
    }
    Ok(finished)
}

/// pubgrub wants an error that implements the standard trait.
#[derive(Debug)]
struct Failure(anyhow::Error);

impl std::error::Error for Failure {}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

impl DependencyProvider for Solver<'_, '_> {
    type P = Key;
    type V = usize;
    type VS = Positions;
    type M = String;
    type Err = Failure;
    type Priority = (Reverse<(bool, usize)>, u32, Reverse<usize>);

    /// What is decided first gets its best release: packages in the order named, and in an upgrade
    /// those that the operator once asked for before their dependencies. Then come those that
    /// have been in conflicts, and then the nearest dependencies.
    fn prioritize(
        &self,
        key: &Key,
        _: &Positions,
        so_far: &PackageResolutionStatistics,
    ) -> Self::Priority {
        let is_dependency =
            || self.situation.installed.get(&**key).is_none_or(|it| !it.is_requested);
        let rank = self.wishes.get(&**key).map_or((true, usize::MAX), |(place, wish)| {
            (matches!(wish.aim, Aim::Upgrade) && is_dependency(), *place)
        });
        let found = self.known.borrow().get(key).map_or(0, |(order, _)| *order);
        (Reverse(rank), so_far.conflict_count(), Reverse(found))
    }

    fn choose_version(&self, key: &Key, open: &Positions) -> Result<Option<usize>, Failure> {
        if **key == *ROOT {
            return Ok(Some(0));
        }
        Ok(self.choices(key).map_err(Failure)?.best(open))
    }

    fn get_dependencies(
        &self,
        key: &Key,
        at: &usize,
    ) -> Result<Dependencies<Key, Positions, String>, Failure> {
        self.dependencies(key, *at).map_err(Failure)
    }

    fn should_cancel(&self) -> Result<(), Failure> {
        if self.steps.replace(self.steps.get() + 1) < MAX_STEPS {
            return Ok(());
        }
        Err(Failure(anyhow::anyhow!(
            "no set of releases was found in {MAX_STEPS} steps\nhint: name versions, as NAME@VERSION"
        )))
    }
}
