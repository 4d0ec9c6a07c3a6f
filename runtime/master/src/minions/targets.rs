//! Which minions and resources a target means.

use std::sync::Arc;

use saltern_core::{CallError, ErrorKind};
use saltern_engine::target::{Expression, Facts, Managed, Matcher};
use saltern_render::Live;
use saltern_value::Value;

use super::{Kind, Minions};
use crate::resources::Resource;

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
    /// Those of `ids` that are resources, sorted by id.
    pub resources: Vec<Arc<Resource>>,
    /// The ids of a list that have no accepted key.
    pub missing: Vec<String>,
    /// The minions that were left out because their data could not decide it.
    pub undecided: Vec<String>,
    /// The target as a minion can check it, which knows none of the master's nodegroups.
    pub for_minions: Target,
    pub(crate) syndics: crate::syndic::Plan,
}

impl Resolved {
    /// What the data of one of [`Self::ids`] is kept under.
    pub fn data_key(&self, id: &str) -> String {
        let found = self.resources.binary_search_by_key(&id, |resource| &resource.id);
        found.map_or_else(|_| id.into(), |at| self.resources[at].data_key())
    }

    /// What the operator should be told of [`Self::undecided`], and of syndics.
    pub fn warning(&self) -> Option<String> {
        const NAMED: usize = 10;
        let mut names = self.undecided[..self.undecided.len().min(NAMED)].join(" ");
        if self.undecided.len() > NAMED {
            names += &format!(" and {} more", self.undecided.len() - NAMED);
        }
        let undecided = (!names.is_empty()).then(|| {
            format!(
                "the target leaves out minions whose grains or pillar the master lacks or cannot \
                 match: {names}\nhint: target them by id; saltutil.refresh_pillar has them send both"
            )
        });
        let all = Vec::from_iter(undecided.into_iter().chain(self.syndics.warnings.clone()));
        (!all.is_empty()).then(|| all.join("\n"))
    }
}

struct Cached<'a> {
    minions: &'a Minions,
    id: &'a str,
    resource: Option<&'a Resource>,
}

impl Cached<'_> {
    fn read(&self, kind: Kind, key: Option<&str>) -> Result<Option<Live>, CallError> {
        let of_resource = self.resource.map(Resource::data_key);
        Ok(self.minions.read(of_resource.as_deref().unwrap_or(self.id), kind, key)?.map(Live::from))
    }
}

impl Facts for Cached<'_> {
    fn grains(&self, key: Option<&str>) -> Result<Option<Live>, CallError> {
        self.read(Kind::Grains, key)
    }

    fn pillar(&self, key: Option<&str>) -> Result<Option<Live>, CallError> {
        self.read(Kind::Pillar, key)
    }

    fn resource(&self) -> Option<Managed<'_>> {
        self.resource.map(Resource::managed)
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
        self.resolve_with(target, accepted, &[])
    }

    /// As [`Self::resolve`], among minions and resources. Both are sorted, and so is the answer.
    pub fn resolve_with(
        &self,
        target: &Target,
        accepted: &[impl AsRef<str>],
        resources: &[Arc<Resource>],
    ) -> Result<Resolved, CallError> {
        self.matching(target, &self.parse(target)?, accepted, resources)
    }

    /// As [`Self::resolve_with`], for a target that a minion chose, and whose outcome it learns.
    pub fn resolve_for_minion(
        &self,
        target: &Target,
        accepted: &[impl AsRef<str>],
        resources: &[Arc<Resource>],
    ) -> Result<Resolved, CallError> {
        check_size(target)?;
        let mut expression = self.parse(target)?;
        let names_pillar = expression.make_pillar_exact();
        let mut resolved = self.matching(target, &expression, accepted, resources)?;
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
        minions: &[impl AsRef<str>],
        all_resources: &[Arc<Resource>],
    ) -> Result<Resolved, CallError> {
        let (mut ids, mut undecided, mut failure) = (Vec::new(), Vec::new(), None);
        let mut resources = Vec::new();
        let candidates = (minions.iter().map(|id| (id.as_ref(), None)))
            .chain(all_resources.iter().map(|resource| (resource.id.as_str(), Some(resource))));
        for (id, resource) in candidates {
            let facts = Cached { minions: self, id, resource: resource.map(Arc::as_ref) };
            match expression.matches(id, &facts) {
                Ok(Some(true)) => {
                    ids.push(id.to_owned());
                    resources.extend(resource.cloned());
                }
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
        if !resources.is_empty() {
            ids.sort();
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
        Ok(Resolved {
            ids,
            resources,
            missing,
            undecided,
            for_minions,
            syndics: Default::default(),
        })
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
