//! A target, read once so that it can be tried on any number of minions.

use std::net::IpAddr;

use indexmap::IndexSet;
use ipnet::IpNet;
use saltern_core::CallError;
use saltern_core::pyregex::{Flags, Regex};
use saltern_render::Live;
use saltern_value::{Value, glob};

use super::data::{Comparison, Search};
use super::{Managed, Matcher, compound};

/// What is known of one minion. `None` means that its data has never been seen.
///
/// Given a key, a mapping of that one top-level entry is enough.
pub trait Facts {
    fn grains(&self, key: Option<&str>) -> Result<Option<Live>, CallError>;
    fn pillar(&self, key: Option<&str>) -> Result<Option<Live>, CallError>;

    /// `None` for a minion.
    fn resource(&self) -> Option<Managed<'_>> {
        None
    }
}

pub struct Expression(pub(super) Node);

pub(super) enum Node {
    Any(Vec<Node>),
    All(Vec<Node>),
    Not(Box<Node>),
    /// What a nodegroup stands for, in the operator's words.
    Group(Box<Node>),
    Glob(String),
    Regex(String, Box<Regex>),
    List(IndexSet<String>),
    Network(IpNet),
    /// The resources of a type, or the one of them with this id.
    Type(String, Option<String>),
    /// A minion and its resources.
    Manager(String),
    Grains(Search),
    Pillar(Search),
}

impl Expression {
    /// A malformed target is an error of the kind `InvalidArguments`.
    pub fn parse(
        matcher: Matcher,
        target: &Value,
        delimiter: &str,
        nodegroups: &Value,
    ) -> Result<Self, CallError> {
        Ok(Self(match (matcher, target) {
            (Matcher::List, Value::List(ids)) => {
                Node::List(ids.iter().map(Value::to_string).collect())
            }
            (Matcher::Compound, _) => compound::parse(&compound::words(target), nodegroups)?,
            (Matcher::Nodegroup, _) => compound::parse(&[format!("N@{target}")], nodegroups)?,
            _ => Node::simple(matcher, &target.to_string(), delimiter)?,
        }))
    }

    /// `None` if it depends on data that has never been seen: `not G@role:db` must not come to
    /// mean a machine whose role is unknown.
    pub fn matches(&self, id: &str, facts: &dyn Facts) -> Result<Option<bool>, CallError> {
        self.0.matches(id, facts)
    }

    /// The ids of a target that is a plain list, or a nodegroup that is one.
    pub fn listed(&self) -> Option<&IndexSet<String>> {
        let mut node = &self.0;
        while let Node::Group(inside) = node {
            node = inside;
        }
        if let Node::List(ids) = node { Some(ids) } else { None }
    }

    /// The same target as the words of a compound one that names no nodegroup.
    pub fn words(&self) -> Vec<String> {
        compound::write(&self.0)
    }

    /// Has pillar values compared whole, except in nodegroups, and tells whether there are any.
    /// One minion could otherwise guess another's secret a letter at a time, by what a pattern
    /// matches. [`Self::words`] cannot say this.
    pub fn make_pillar_exact(&mut self) -> bool {
        self.0.make_pillar_exact()
    }
}

impl Node {
    /// Of any matcher but the two that hold other targets.
    pub fn simple(matcher: Matcher, text: &str, delimiter: &str) -> Result<Self, CallError> {
        let search = |comparison| Search::new(text, delimiter, comparison);
        Ok(match matcher {
            Matcher::Pcre => Self::Regex(
                text.into(),
                Regex::new(text, Flags::NONE).map_err(CallError::invalid)?.into(),
            ),
            Matcher::List => Self::List(
                text.split(',')
                    .map(str::trim)
                    .filter(|id| !id.is_empty())
                    .map(Into::into)
                    .collect(),
            ),
            Matcher::Grain => Self::Grains(search(Comparison::Glob)?),
            Matcher::GrainPcre => Self::Grains(search(Comparison::Regex)?),
            Matcher::Pillar => Self::Pillar(search(Comparison::Glob)?),
            Matcher::PillarPcre => Self::Pillar(search(Comparison::Regex)?),
            Matcher::PillarExact => Self::Pillar(search(Comparison::Exact)?),
            Matcher::Ipcidr => Self::Network(network(text)?),
            Matcher::Glob | Matcher::Nodegroup | Matcher::Compound => Self::Glob(text.into()),
        })
    }

    fn matches(&self, id: &str, facts: &dyn Facts) -> Result<Option<bool>, CallError> {
        // One part that is `decisive` settles the whole, whatever is unknown of the others.
        let joined = |parts: &[Self], decisive: bool| {
            let mut outcome = Some(!decisive);
            for part in parts {
                match part.matches(id, facts)? {
                    Some(found) if found == decisive => return Ok(Some(decisive)),
                    Some(_) => {}
                    None => outcome = None,
                }
            }
            Ok(outcome)
        };
        let searched = |search: &Search, data: Option<Live>| {
            data.map(|data| search.matches(&data)).transpose()
        };
        match self {
            Self::Any(parts) => joined(parts, true),
            Self::All(parts) => joined(parts, false),
            Self::Not(part) => Ok(part.matches(id, facts)?.map(|found| !found)),
            Self::Group(inside) => inside.matches(id, facts),
            Self::Glob(pattern) => Ok(Some(glob::matches(pattern, id))),
            Self::Regex(_, regex) => {
                Ok(Some(regex.match_start(id).map_err(CallError::invalid)?.is_some()))
            }
            Self::List(ids) => Ok(Some(ids.contains(id))),
            Self::Type(kind, only) => Ok(Some(
                facts.resource().is_some_and(|resource| resource.kind == kind)
                    && only.as_ref().is_none_or(|only| only == id),
            )),
            Self::Manager(minion) => {
                Ok(Some(facts.resource().map_or(id, |resource| resource.manager) == minion))
            }
            Self::Network(network) => {
                let grain = if network.addr().is_ipv4() { "ipv4" } else { "ipv6" };
                Ok(facts.grains(Some(grain))?.map(|grains| {
                    (grains.get(grain).unwrap_or_default().items().iter())
                        .filter_map(|address| address.as_str()?.parse::<IpAddr>().ok())
                        .any(|address| network.contains(&address))
                }))
            }
            Self::Grains(search) => searched(search, facts.grains(search.top_key())?),
            Self::Pillar(search) => searched(search, facts.pillar(search.top_key())?),
        }
    }

    fn make_pillar_exact(&mut self) -> bool {
        match self {
            Self::Any(parts) | Self::All(parts) => {
                parts.iter_mut().map(Self::make_pillar_exact).filter(|has| *has).count() > 0
            }
            Self::Not(part) => part.make_pillar_exact(),
            Self::Pillar(search) => {
                search.comparison = Comparison::Exact;
                true
            }
            _ => false,
        }
    }
}

fn network(text: &str) -> Result<IpNet, CallError> {
    (text.parse::<IpNet>().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).ok())
        .filter(|network| network.addr() == network.network())
        .ok_or_else(|| CallError::invalid(format!("{text} is not an address or a network")))
}
