//! `$device` in a manifest's `connect`: the one address that a connection's settings name.

use std::net::IpAddr;

/// In `connect`, the address in a driver's settings. `$device:161` has the port to use if they
/// name none.
pub const OWN_DEVICE: &str = "$device";

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// A name or an IP address, never a pattern.
    pub host: String,
    pub port: Option<u16>,
}

impl Address {
    /// Whether this is `host` and `port`, given what follows `$device` in an entry.
    pub(super) fn is(&self, host: &str, port: Option<u16>, default_port: Option<u16>) -> bool {
        let ip = |host: &str| host.trim_matches(['[', ']']).parse::<IpAddr>().ok();
        let is_host = self.host.eq_ignore_ascii_case(host)
            || ip(host).is_some_and(|other| ip(&self.host) == Some(other));
        is_host && self.port.or(default_port).zip(port).is_none_or(|(own, port)| own == port)
    }
}

/// The default port of an entry, if the entry is `$device` or `$device:PORT`.
pub(super) fn parse_entry(entry: &str) -> Option<Option<u16>> {
    match entry.strip_prefix(OWN_DEVICE)? {
        "" => Some(None),
        rest => rest.strip_prefix(':')?.parse().ok().map(Some),
    }
}
