//! The releases that a package may end up at, and which of them is best.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::positions::Positions;
use crate::catalog::{Catalog, Offer};
use crate::formula::Formula;
use crate::platform::Platform;
use crate::record::Record;
use crate::requirement::Requirement;

/// What the command says of one package.
#[derive(Clone)]
pub struct Wish<'a> {
    pub requirement: Requirement,
    pub aim: Aim<'a>,
}

#[derive(Clone, Copy)]
pub enum Aim<'a> {
    /// The installed release will do.
    Keep,
    /// The latest that fits. `afresh` installs it even if it is the installed one.
    Latest { repo: Option<&'a str>, afresh: bool },
    /// The latest that fits, and none before the installed one.
    Upgrade,
    /// This archive.
    File(&'a Record),
}

#[derive(Clone, Copy)]
pub enum Candidate<'a> {
    Installed(&'a Record),
    File(&'a Record),
    Offered(Offer<'a>),
}

impl<'a> Candidate<'a> {
    pub fn formula(self) -> &'a Formula {
        match self {
            Self::Installed(record) | Self::File(record) => &record.formula,
            Self::Offered(offer) => &offer.entry.formula,
        }
    }
}

pub struct Choices<'a> {
    /// Oldest first.
    pub candidates: Vec<Candidate<'a>>,
    /// Those that the command and the installed set leave open, and why it is those.
    pub allowed: Positions,
    pub reason: String,
    /// It is installed, and its repository has not been asked for other releases.
    pub is_pinned: bool,
    /// Every position, the best first.
    preference: Vec<usize>,
}

/// What resolving starts from.
pub struct Situation<'a> {
    pub catalog: &'a Catalog<'a>,
    pub platform: &'a Platform<'a>,
    pub installed: HashMap<&'a str, &'a Record>,
}

impl<'a> Choices<'a> {
    /// `may_move` says that something may need another release of an installed package.
    pub fn new(
        situation: &Situation<'a>,
        key: &str,
        wish: Option<&Wish<'a>>,
        may_move: bool,
    ) -> Result<Self> {
        let (catalog, old) = (situation.catalog, situation.installed.get(key).copied());
        let aim = wish.map_or(Aim::Keep, |wish| wish.aim);
        let is_pinned = matches!(aim, Aim::Keep) && old.is_some() && !may_move;
        let candidates = match (aim, old) {
            (Aim::File(record), _) => vec![Candidate::File(record)],
            (Aim::Keep, Some(old)) => match catalog.publisher(&old.source).filter(|_| may_move) {
                Some(repo) => beside(catalog.offers(key, Some(repo))?, Some(old)),
                None => vec![Candidate::Installed(old)],
            },
            (Aim::Upgrade, Some(old)) => {
                beside(catalog.offers(key, catalog.home_of(old)?)?, Some(old))
            }
            (Aim::Latest { repo, afresh }, _) => {
                let repo = match old.filter(|_| repo.is_none()) {
                    Some(old) => catalog.home_of(old)?,
                    None => repo,
                };
                let offers = catalog.offers(key, repo)?;
                let name = wish.map_or(key, |wish| &wish.requirement.name);
                let source = offers.first().ok_or_else(|| catalog.unknown(name, repo))?.source;
                beside(offers, old.filter(|old| !afresh && old.source.is_same_publisher(source)))
            }
            (_, None) => beside(catalog.offers(key, None)?, None),
        };
        let mut preference = Vec::from_iter(0..candidates.len());
        preference.sort_by_cached_key(|&at| {
            let will_do = matches!((aim, candidates[at]), (Aim::Keep, Candidate::Installed(_)));
            Reverse((will_do, !candidates[at].formula().is_prerelease(), at))
        });
        let (allowed, reason) = Default::default();
        let mut choices = Self { candidates, allowed, reason, is_pinned, preference };
        (choices.allowed, choices.reason) = choices.limits(wish, old)?;
        Ok(choices)
    }

    fn limits(&self, wish: Option<&Wish<'_>>, old: Option<&Record>) -> Result<(Positions, String)> {
        let no_earlier_than = |old: &Record| self.positions(|it| it.order() >= old.formula.order());
        Ok(match (wish, old) {
            (Some(Wish { aim: Aim::File(record), .. }), _) => {
                (self.positions(|_| true), format!("you asked for {}", record.formula))
            }
            (Some(Wish { aim: Aim::Upgrade, .. }), Some(old)) => {
                (no_earlier_than(old), format!("{} is installed", old.formula))
            }
            (Some(Wish { requirement, .. }), _) => {
                let mut allowed =
                    self.positions(|it| requirement.spells_out(it) && requirement.is_met_by(it));
                if allowed.is_empty() {
                    allowed = self.positions(|it| requirement.is_met_by(it));
                }
                ensure!(
                    !allowed.is_empty(),
                    "no release meets {requirement}\nhint: {}",
                    self.inventory()
                );
                (allowed, format!("you asked for {requirement}"))
            }
            // What the operator chose goes back only at their word.
            (None, Some(old)) if old.is_requested => {
                (no_earlier_than(old), format!("{} is installed", old.formula))
            }
            (None, Some(old)) => {
                (self.positions(|_| true), format!("{} is installed", old.formula))
            }
            (None, None) => (self.positions(|_| true), String::new()),
        })
    }

    pub fn positions(&self, is_wanted: impl Fn(&Formula) -> bool) -> Positions {
        (0..self.candidates.len()).filter(|&at| is_wanted(self.candidates[at].formula())).collect()
    }

    /// Positions, oldest first.
    pub fn within(&self, positions: &Positions) -> impl Iterator<Item = usize> {
        (0..self.candidates.len()).filter(|at| positions.has(*at))
    }

    pub fn best(&self, positions: &Positions) -> Option<usize> {
        self.preference.iter().copied().find(|at| positions.has(*at))
    }

    /// Some of its releases, in words.
    pub fn name_versions(&self, positions: &[usize]) -> String {
        let version = |at: &usize| self.candidates[*at].formula().full_version();
        match positions {
            [first, _, _, .., last] if last - first + 1 == positions.len() => {
                format!("{} to {}", version(first), version(last))
            }
            _ => positions.iter().map(version).collect::<Vec<_>>().join(", "),
        }
    }

    /// What there is, and where.
    pub fn inventory(&self) -> String {
        let all = self.name_versions(&Vec::from_iter(0..self.candidates.len()));
        let repo = self.candidates.iter().find_map(|candidate| match candidate {
            Candidate::Offered(offer) => offer.source.repo_name(),
            _ => None,
        });
        match (repo, self.candidates.first()) {
            (None, Some(Candidate::Installed(record) | Candidate::File(record))) => {
                format!("there is only {all}, from {}", record.source)
            }
            _ => format!("{} has {all}", repo.unwrap_or_default()),
        }
    }
}

/// The offers with the installed release among them, even if its publisher has withdrawn it.
fn beside<'a>(offers: Vec<Offer<'a>>, installed: Option<&'a Record>) -> Vec<Candidate<'a>> {
    let mut candidates: Vec<_> = offers.into_iter().map(Candidate::Offered).collect();
    if let Some(record) = installed {
        let order = record.formula.order();
        let start = candidates.partition_point(|other| other.formula().order() < order);
        let end = candidates.partition_point(|other| other.formula().order() <= order);
        candidates.splice(start..end, [Candidate::Installed(record)]);
    }
    candidates
}
