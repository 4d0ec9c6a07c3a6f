use std::fmt::{self, Display, Formatter};

use salt::prelude::*;

const MAX_ARCS: usize = 128;

/// The names that need no MIB, by what they lie under.
const NAMES: [(&[u64], &str); 5] = [
    (&[1, 3, 6, 1, 2, 1], "system interfaces"),
    (
        &[1, 3, 6, 1, 2, 1, 1],
        "sysDescr sysObjectID sysUpTime sysContact sysName sysLocation sysServices",
    ),
    (&[1, 3, 6, 1, 2, 1, 2], "ifNumber ifTable"),
    (
        &[1, 3, 6, 1, 2, 1, 2, 2, 1],
        "ifIndex ifDescr ifType ifMtu ifSpeed ifPhysAddress ifAdminStatus ifOperStatus",
    ),
    (&[1, 3, 6, 1, 2, 1, 31, 1, 1, 1], "ifName"),
];

/// An object identifier. Its order is that of a walk.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Oid(pub Vec<u64>);

impl Oid {
    /// Reads `1.3.6.1.2.1.1.5.0`, with or without a first dot, or `sysName.0`.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text.trim()).ok_or_else(|| {
            Error::invalid(format!(
                "'{text}' is not an OID\nhint: give its numbers, such as 1.3.6.1.2.1.1.5.0; no MIB is read"
            ))
        })
    }

    fn read(text: &str) -> Option<Self> {
        let mut parts = text.strip_prefix('.').unwrap_or(text).split('.').peekable();
        let mut arcs = parts.peek().and_then(|name| named(name)).unwrap_or_default();
        for part in parts.skip(usize::from(!arcs.is_empty())) {
            arcs.push(part.parse::<u32>().ok()?.into());
        }
        let can_be_sent = matches!(arcs[..], [0 | 1, 0..40, ..] | [2, _, ..]);
        (can_be_sent && arcs.len() <= MAX_ARCS).then_some(Self(arcs))
    }

    pub fn contains(&self, other: &Self) -> bool {
        other.0.starts_with(&self.0)
    }
}

/// Names in a row are numbered from 1.
fn named(name: &str) -> Option<Vec<u64>> {
    NAMES.iter().find_map(|(parent, names)| {
        let index = names.split(' ').position(|known| known == name)?;
        Some([parent, &[index as u64 + 1][..]].concat())
    })
}

impl Display for Oid {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&Vec::from_iter(self.0.iter().map(u64::to_string)).join("."))
    }
}
