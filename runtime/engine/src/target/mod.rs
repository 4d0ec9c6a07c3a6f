//! Whether a target such as `web*` or `G@os:Debian and not db1` means one minion.

mod compound;
mod data;

use std::net::IpAddr;
use std::str::FromStr;

use ipnet::IpNet;
use saltern_core::pyregex::{Flags, Regex};
use saltern_core::{CallError, ErrorKind};
use saltern_render::Live;
use saltern_value::{Value, glob};

use data::Comparison;

/// Salt's `tgt_type`, and the `match:` of a top file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// Gives grains or pillar, and is called only if the target needs them.
pub type Data<'a> = &'a dyn Fn() -> Result<Live, CallError>;

/// The minion that a target is tried on.
pub struct Minion<'a> {
    pub id: &'a str,
    pub grains: Data<'a>,
    pub pillar: Data<'a>,
    /// The config's `nodegroups`.
    pub nodegroups: &'a Value,
}

impl Minion<'_> {
    /// As Salt, logs a malformed target and takes it to match nothing.
    pub fn matches(
        &self,
        matcher: Matcher,
        target: &Value,
        delimiter: &str,
    ) -> Result<bool, CallError> {
        match self.try_match(matcher, target, delimiter) {
            Err(error) if error.kind == ErrorKind::InvalidArguments => {
                tracing::error!("the target '{target}' is malformed: {error}");
                Ok(false)
            }
            outcome => outcome,
        }
    }

    fn try_match(
        &self,
        matcher: Matcher,
        target: &Value,
        delimiter: &str,
    ) -> Result<bool, CallError> {
        match (matcher, target) {
            (Matcher::List, Value::List(ids)) => {
                Ok(ids.iter().map(Value::to_string).any(|id| id == self.id))
            }
            (Matcher::Compound, _) => compound::matches(self, &compound::words(target)),
            _ => self.match_text(matcher, &target.to_string(), delimiter),
        }
    }

    fn match_text(
        &self,
        matcher: Matcher,
        target: &str,
        delimiter: &str,
    ) -> Result<bool, CallError> {
        let in_data =
            |data: Data<'_>, comparison| data::matches(&data()?, target, delimiter, comparison);
        match matcher {
            Matcher::Glob => Ok(glob::matches(target, self.id)),
            Matcher::Pcre => starts_with_regex(target, Flags::NONE, self.id),
            Matcher::List => Ok(target.split(',').any(|id| id.trim() == self.id)),
            Matcher::Grain => in_data(self.grains, Comparison::Glob),
            Matcher::GrainPcre => in_data(self.grains, Comparison::Regex),
            Matcher::Pillar => in_data(self.pillar, Comparison::Glob),
            Matcher::PillarPcre => in_data(self.pillar, Comparison::Regex),
            Matcher::PillarExact => in_data(self.pillar, Comparison::Exact),
            Matcher::Ipcidr => self.has_address_in(target),
            Matcher::Nodegroup => compound::matches(self, &[format!("N@{target}")]),
            Matcher::Compound => compound::matches(self, &compound::words(&target.into())),
        }
    }

    fn has_address_in(&self, target: &str) -> Result<bool, CallError> {
        let network = (target
            .parse::<IpNet>()
            .or_else(|_| target.parse::<IpAddr>().map(IpNet::from))
            .ok())
        .filter(|network| network.addr() == network.network())
        .ok_or_else(|| CallError::invalid(format!("{target} is not an address or a network")))?;
        let grain = if network.addr().is_ipv4() { "ipv4" } else { "ipv6" };
        let addresses = (self.grains)()?.get(grain).unwrap_or_default().items();
        let mut addresses =
            addresses.iter().filter_map(|address| address.as_str()?.parse::<IpAddr>().ok());
        Ok(addresses.any(|address| network.contains(&address)))
    }
}

fn starts_with_regex(pattern: &str, flags: Flags, text: &str) -> Result<bool, CallError> {
    let found = Regex::new(pattern, flags).and_then(|regex| regex.match_start(text));
    Ok(found.map_err(CallError::invalid)?.is_some())
}
