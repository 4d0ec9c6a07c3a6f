//! Whether a target such as `web*` or `G@os:Debian and not db1` means a minion.
//!
//! Top files, the `match` module, the minion and the master all decide it here.

mod compound;
mod data;
mod expression;

use std::str::FromStr;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use saltern_core::{CallError, ErrorKind, lock};
use saltern_render::Live;
use saltern_value::{Map, Value, map};

pub use expression::{Expression, Facts};

/// Salt's `tgt_type`, and the `match:` of a top file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Matcher {
    Glob,
    Pcre,
    List,
    Grain,
    GrainPcre,
    Pillar,
    PillarPcre,
    PillarExact,
    Ipcidr,
    Nodegroup,
    Compound,
}

const NAMES: [(&str, Matcher); 11] = [
    ("glob", Matcher::Glob),
    ("pcre", Matcher::Pcre),
    ("list", Matcher::List),
    ("grain", Matcher::Grain),
    ("grain_pcre", Matcher::GrainPcre),
    ("pillar", Matcher::Pillar),
    ("pillar_pcre", Matcher::PillarPcre),
    ("pillar_exact", Matcher::PillarExact),
    ("ipcidr", Matcher::Ipcidr),
    ("nodegroup", Matcher::Nodegroup),
    ("compound", Matcher::Compound),
];

impl Matcher {
    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(_, matcher)| *matcher == self).map_or("", |(name, _)| name)
    }
}

impl FromStr for Matcher {
    type Err = CallError;

    fn from_str(name: &str) -> Result<Self, CallError> {
        NAMES.iter().find(|(known, _)| *known == name).map(|(_, matcher)| *matcher).ok_or_else(
            || {
                let known = NAMES.map(|(name, _)| name).join(", ");
                CallError::invalid(format!(
                    "there is no matcher '{name}'\nhint: use one of {known}"
                ))
            },
        )
    }
}

/// What makes a target a resource.
#[derive(Clone, Copy)]
pub struct Managed<'a> {
    /// Its type.
    pub kind: &'a str,
    pub manager: &'a str,
}

impl<'a> Managed<'a> {
    /// The option that tells a job which resource it is about. Grains would not do for a pillar's
    /// top file, since any minion can declare any.
    pub const OPTION: &'static str = "__resource";

    pub fn in_options(options: &'a Map) -> Option<Self> {
        let option = &options[Self::OPTION];
        Some(Self { kind: option["type"].as_str()?, manager: option["minion"].as_str()? })
    }

    pub fn to_options(self) -> Map {
        map! { Self::OPTION => map! { "type" => self.kind, "minion" => self.manager } }
    }
}

/// Gives grains or pillar, and is called only if the target needs them.
pub type Data<'a> = &'a dyn Fn() -> Result<Live, CallError>;

/// A minion whose grains and pillar are at hand.
pub struct Minion<'a> {
    pub id: &'a str,
    pub grains: Data<'a>,
    pub pillar: Data<'a>,
    /// The config's `nodegroups`.
    pub nodegroups: &'a Value,
    pub resource: Option<Managed<'a>>,
    /// Of other minions with the same nodegroups.
    pub parsed: Option<&'a Parsed>,
}

/// Targets by their matcher, text and delimiter. A regular expression is costly to compile.
#[derive(Default)]
pub struct Parsed(Mutex<HashMap<(Matcher, Value, String), Arc<Expression>>>);

impl Minion<'_> {
    /// As Salt, logs a malformed target and takes it to match nothing.
    pub fn matches(
        &self,
        matcher: Matcher,
        target: &Value,
        delimiter: &str,
    ) -> Result<bool, CallError> {
        match self.matches_or_fails(matcher, target, delimiter) {
            Err(error) if error.kind == ErrorKind::InvalidArguments => {
                tracing::error!("the target '{target}' is malformed: {error}");
                Ok(false)
            }
            outcome => outcome,
        }
    }

    /// A malformed target is an error of the kind `InvalidArguments`.
    pub(crate) fn matches_or_fails(
        &self,
        matcher: Matcher,
        target: &Value,
        delimiter: &str,
    ) -> Result<bool, CallError> {
        Ok(self.parse(matcher, target, delimiter)?.matches(self.id, self)? == Some(true))
    }

    fn parse(
        &self,
        matcher: Matcher,
        target: &Value,
        delimiter: &str,
    ) -> Result<Arc<Expression>, CallError> {
        let parse = || Expression::parse(matcher, target, delimiter, self.nodegroups).map(Arc::new);
        let Some(Parsed(parsed)) = self.parsed else { return parse() };
        let key = (matcher, target.clone(), delimiter.to_owned());
        if let Some(known) = lock(parsed).get(&key) {
            return Ok(known.clone());
        }
        parse().inspect(|expression| drop(lock(parsed).insert(key, expression.clone())))
    }
}

impl Facts for Minion<'_> {
    fn grains(&self, _: Option<&str>) -> Result<Option<Live>, CallError> {
        (self.grains)().map(Some)
    }

    fn pillar(&self, _: Option<&str>) -> Result<Option<Live>, CallError> {
        (self.pillar)().map(Some)
    }

    fn resource(&self) -> Option<Managed<'_>> {
        self.resource
    }
}
