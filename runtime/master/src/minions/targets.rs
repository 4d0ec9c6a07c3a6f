//! Which minions a target means.

use saltern_core::{CallError, ErrorKind};
use saltern_engine::target::{Expression, Facts, Matcher};
use saltern_render::Live;
use saltern_value::Value;

use super::{Kind, Minions};

/// Of a target that a minion wrote. Each word may be a regular expression to compile and run.
const MOST_WORDS: usize = 128;
const MOST_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub expression: Value,
    pub kind: Matcher,
    pub delimiter: String,
}

impl Target {
    pub fn new(expression: impl Into<Value>, kind: Matcher) -> Self {
        Self { expression: expression.into(), kind, delimiter: ":".into() }
    }
}

#[derive(Clone, Debug)]
pub struct Resolved {
    pub ids: Vec<String>,
    /// The ids of a list that have no accepted key.
    pub missing: Vec<String>,
    /// The minions that were left out because their data could not decide it.
    pub undecided: Vec<String>,
    /// The target as a minion can check it, which knows none of the master's nodegroups.
    pub for_minions: Target,
}

impl Resolved {
    /// What the operator should be told of [`Self::undecided`].
    pub fn warning(&self) -> Option<String> {
        const NAMED: usize = 10;
        let mut names = self.undecided[..self.undecided.len().min(NAMED)].join(" ");
        if self.undecided.len() > NAMED {
            names += &format!(" and {} more", self.undecided.len() - NAMED);
        }
        (!names.is_empty()).then(|| {
            format!(
                "the target leaves out minions whose grains or pillar the master lacks or cannot \
                 match: {names}\nhint: target them by id; saltutil.refresh_pillar has them send both"
            )
        })
    }
}

struct Cached<'a> {
    minions: &'a Minions,
    id: &'a str,
}

impl Facts for Cached<'_> {
    fn grains(&self, key: Option<&str>) -> Result<Option<Live>, CallError> {
        Ok(self.minions.read(self.id, Kind::Grains, key)?.map(Live::from))
    }

    fn pillar(&self, key: Option<&str>) -> Result<Option<Live>, CallError> {
        Ok(self.minions.read(self.id, Kind::Pillar, key)?.map(Live::from))
    }
}

impl Minions {
    /// Those of `accepted` that match, in their order. A minion whose grains or pillar would
    /// decide it, and have never been seen, does not match.
    pub fn resolve(
        &self,
        target: &Target,
        accepted: &[impl AsRef<str>],
    ) -> Result<Resolved, CallError> {
        self.matching(target, &self.parse(target)?, accepted)
    }

    /// As [`Self::resolve`], for a target that a minion chose, and whose outcome it learns.
    pub fn resolve_for_minion(
        &self,
        target: &Target,
        accepted: &[impl AsRef<str>],
    ) -> Result<Resolved, CallError> {
        check_size(target)?;
        let mut expression = self.parse(target)?;
        let names_pillar = expression.make_pillar_exact();
        let mut resolved = self.matching(target, &expression, accepted)?;
        // The targets would check it as a pattern, and give the answer away by declining.
        if names_pillar {
            resolved.for_minions = Target::new(Value::from_iter(&resolved.ids), Matcher::List);
        }
        Ok(resolved)
    }

    fn parse(
        &self,
        Target { expression, kind, delimiter }: &Target,
    ) -> Result<Expression, CallError> {
        Expression::parse(*kind, expression, delimiter, &self.nodegroups).map_err(|error| {
            CallError::invalid(format!("the target '{expression}' is malformed: {error}"))
        })
    }

    fn matching(
        &self,
        target: &Target,
        expression: &Expression,
        candidates: &[impl AsRef<str>],
    ) -> Result<Resolved, CallError> {
        let (mut ids, mut undecided, mut failure) = (Vec::new(), Vec::new(), None);
        for id in candidates.iter().map(AsRef::as_ref) {
            match expression.matches(id, &Cached { minions: self, id }) {
                Ok(Some(true)) => ids.push(id.to_owned()),
                Ok(Some(false)) => {}
                Ok(None) => undecided.push(id.to_owned()),
                // One minion's grains can break a regular expression, and must not stop the rest.
                Err(error) if error.kind == ErrorKind::InvalidArguments => {
                    undecided.push(id.to_owned());
                    failure.get_or_insert(error);
                }
                Err(error) => return Err(error),
            }
        }
        if let Some(error) = failure.filter(|_| ids.is_empty()) {
            return Err(error);
        }
        let found = foldhash::HashSet::from_iter(&ids);
        let listed = expression.listed().filter(|_| target.kind == Matcher::List);
        let missing = listed.into_iter().flatten().filter(|id| !found.contains(id));
        let missing = missing.cloned().collect();
        let for_minions = match (target.kind, expression.listed()) {
            (Matcher::Nodegroup | Matcher::Compound | Matcher::List, Some(listed)) => {
                Target::new(Value::from_iter(listed), Matcher::List)
            }
            (Matcher::Nodegroup | Matcher::Compound, None) => {
                Target::new(expression.words(), Matcher::Compound)
            }
            _ => target.clone(),
        };
        Ok(Resolved { ids, missing, undecided, for_minions })
    }
}

/// For a target that a minion wrote.
pub(super) fn check_size(target: &Target) -> Result<(), CallError> {
    let text = target.expression.to_string();
    let is_wordy = target.kind == Matcher::Compound && text.split_whitespace().count() > MOST_WORDS;
    if is_wordy || text.len() > MOST_BYTES {
        return Err(CallError::invalid(format!(
            "a minion's target may have at most {MOST_WORDS} words and {} MiB",
            MOST_BYTES >> 20
        )));
    }
    Ok(())
}
