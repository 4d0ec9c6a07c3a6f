//! Which minions a target means.

use saltern_core::CallError;
use saltern_engine::target::{Expression, Facts, Matcher};
use saltern_render::Live;
use saltern_value::Value;

use super::{Kind, Minions};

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
    /// The target as a minion can check it, which knows none of the master's nodegroups.
    pub for_minions: Target,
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
        let expression = self.parse(target)?;
        let ids = self.matching(&expression, accepted)?;
        let mut missing = expression.listed().cloned().unwrap_or_default();
        if target.kind == Matcher::List {
            let found = foldhash::HashSet::from_iter(&ids);
            missing.retain(|id| !found.contains(id));
        } else {
            missing.clear();
        }
        let for_minions = match target.kind {
            Matcher::Nodegroup | Matcher::Compound => {
                Target::new(expression.words(), Matcher::Compound)
            }
            _ => target.clone(),
        };
        Ok(Resolved { ids, missing: missing.into_iter().collect(), for_minions })
    }

    /// As [`Self::resolve`], for a target that a minion chose.
    pub fn resolve_for_minion(
        &self,
        target: &Target,
        accepted: &[impl AsRef<str>],
    ) -> Result<Vec<String>, CallError> {
        self.matching(&self.parse(target)?.with_exact_pillar(), accepted)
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
        expression: &Expression,
        candidates: &[impl AsRef<str>],
    ) -> Result<Vec<String>, CallError> {
        let (mut ids, mut undecided) = (Vec::new(), Vec::new());
        for id in candidates.iter().map(AsRef::as_ref) {
            match expression.matches(id, &Cached { minions: self, id })? {
                Some(true) => ids.push(id.to_owned()),
                Some(false) => {}
                None => undecided.push(id),
            }
        }
        if let Some(first) = undecided.first() {
            tracing::warn!(
                "a target left out {} minions, such as {first}, whose grains or pillar are not known",
                undecided.len()
            );
        }
        Ok(ids)
    }
}
