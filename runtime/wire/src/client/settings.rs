//! What the uplink takes from the minion's config.

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use saltern_core::{Config, Diagnostic};
use saltern_value::Value;

use super::Mode;
use crate::socket::{number, seconds};

/// Salt reads this value of `publish_port` as none at all.
const UNSET_PUBLISH_PORT: u16 = 4506;

pub struct Settings {
    pub mode: Mode,
    pub host: String,
    pub port: u16,
    pub publish_port: Option<u16>,
    /// Whether to use only IPv6, or only IPv4.
    uses_ipv6: Option<bool>,
    /// The longest wait before the first connection.
    pub startup_delay: Duration,
    pub dns_wait: Duration,
    pub dns_retries: Option<u32>,
    pub auth_timeout: Duration,
    pub auth_tries: u32,
    pub acceptance_wait: Duration,
    pub acceptance_wait_max: Duration,
    pub retries_when_rejected: bool,
    pub reconnect_wait_max: Duration,
    /// How often the master must show that it is there, if the config says.
    pub alive_interval: Option<Duration>,
    pub request_timeout: Duration,
    pub request_tries: u32,
    pub verifies_publishes: bool,
}

impl Settings {
    pub fn read(config: &Config, mode: Mode) -> Result<Self, Diagnostic> {
        let [Value::Str(master)] = config.list("master") else {
            return Err(Diagnostic::new("the config key 'master' must name one host")
                .hint("only salt-minion and salt-call take a list of masters"));
        };
        let (host, port) = split_port(master.trim()).ok_or_else(|| {
            Diagnostic::new(format!("the master's address {master:?} is not HOST or HOST:PORT"))
        })?;
        let publish_port = number(config, "publish_port", UNSET_PUBLISH_PORT)?;
        let has_dns_limit = !config.get("retry_dns_count").is_null();
        let dns_retries =
            has_dns_limit.then(|| number(config, "retry_dns_count", 0)).transpose()?;
        let acceptance_wait =
            seconds(config, "acceptance_wait_time", 10.0).max(Duration::from_millis(100));
        Ok(Self {
            mode,
            host: host.into(),
            port: port.map_or_else(|| number(config, "master_port", 4506), Ok)?,
            publish_port: Some(publish_port).filter(|port| *port != UNSET_PUBLISH_PORT),
            uses_ipv6: config.get("ipv6").as_bool(),
            startup_delay: match mode {
                Mode::Daemon | Mode::Syndic => seconds(config, "random_startup_delay", 0.0),
                Mode::Caller => Duration::ZERO,
            },
            dns_wait: seconds(config, "retry_dns", 30.0),
            dns_retries: if config.flag("retry_dns") { dns_retries } else { Some(0) },
            auth_timeout: seconds(config, "auth_timeout", 5.0),
            auth_tries: number(config, "auth_tries", 7u16)?.max(1).into(),
            acceptance_wait,
            acceptance_wait_max: seconds(config, "acceptance_wait_time_max", 0.0)
                .max(acceptance_wait),
            retries_when_rejected: config.flag("rejected_retry"),
            reconnect_wait_max: seconds(config, "recon_max", 10_000.0) / 1000,
            alive_interval: (config.flag("master_alive_interval"))
                .then(|| seconds(config, "master_alive_interval", 0.0).max(Duration::from_secs(1))),
            request_timeout: seconds(config, "request_channel_timeout", 60.0),
            request_tries: number(config, "request_channel_tries", 3u8)?.max(1).into(),
            verifies_publishes: config.flag("sign_pub_messages"),
        })
    }

    /// The master's addresses, IPv4 first. Never empty.
    pub fn resolve(&self) -> Result<Vec<SocketAddr>, String> {
        let found = (self.host.as_str(), self.port).to_socket_addrs();
        let mut addresses: Vec<_> = found.map_err(|error| error.to_string())?.collect();
        // A name with addresses of the other family only is still used.
        let is_wanted = |address: &SocketAddr| self.uses_ipv6 == Some(address.is_ipv6());
        if addresses.iter().any(is_wanted) {
            addresses.retain(is_wanted);
        }
        addresses.sort_by_key(SocketAddr::is_ipv6);
        if addresses.is_empty() { Err("it has no address".into()) } else { Ok(addresses) }
    }
}

/// Reads `host`, `host:port`, an IPv6 address, and the same in brackets with or without a port.
fn split_port(address: &str) -> Option<(&str, Option<u16>)> {
    let (host, port) = match address.strip_prefix('[') {
        Some(rest) => match rest.split_once(']')? {
            (host, "") => (host, None),
            (host, port) => (host, Some(port.strip_prefix(':')?)),
        },
        None => match address.split_once(':') {
            Some((host, port)) if !port.contains(':') => (host, Some(port)),
            _ => (address, None),
        },
    };
    (!host.is_empty()).then_some((host, port.map(str::parse).transpose().ok()?))
}

#[cfg(test)]
mod tests {
    use super::split_port;

    #[test]
    fn addresses() {
        for (address, expected) in [
            ("salt", Some(("salt", None))),
            ("salt:1234", Some(("salt", Some(1234)))),
            ("fe80::1", Some(("fe80::1", None))),
            ("[::1]", Some(("::1", None))),
            ("[::1]:1234", Some(("::1", Some(1234)))),
            ("[::1]1234", None),
            ("salt:", None),
            ("salt:70000", None),
            (":4506", None),
        ] {
            assert_eq!(split_port(address), expected, "{address}");
        }
    }
}
