//! Looks up names, reads hosts files, and keeps the serial numbers of zones in grains.

use salt::prelude::*;
use salt::{fs, job, net, process, system};

salt::execution_module!(
    a as "A", aaaa as "AAAA", mx as "MX", ns as "NS", spf as "SPF", check_ip, serial, parse_hosts
);

#[derive(Arguments)]
pub struct Server {
    /// The DNS server to ask, in place of the machine's own. It needs `dig`.
    nameserver: Option<String>,
}

impl Server {
    fn addresses(self, function: &str, host: String, is_version_6: bool) -> Result<Value> {
        if self.nameserver.is_some() || process::which("dig").is_some() {
            return job::call(function, [Some(host), self.nameserver]);
        }
        let all = net::resolve(&host)?.into_iter();
        Ok(all.filter(|address| address.contains(':') == is_version_6).collect())
    }

    fn dig(self, function: &str, domain: String, option: impl Into<Value>) -> Result<Value> {
        job::call(function, [domain.into(), option.into(), Value::from(self.nameserver)])
    }
}

/// A name's IPv4 addresses, from `dig` or else from the machine's resolver.
#[salt::function]
fn a(
    /// The name.
    host: String,
    server: Server,
) -> Result<Value> {
    server.addresses("dig.A", host, false)
}

/// A name's IPv6 addresses, from `dig` or else from the machine's resolver.
#[salt::function]
fn aaaa(
    /// The name.
    host: String,
    server: Server,
) -> Result<Value> {
    server.addresses("dig.AAAA", host, true)
}

/// A domain's mail servers, as `dig.MX` gives them.
#[salt::function]
fn mx(
    /// The domain.
    domain: String,
    /// Gives addresses in place of names.
    resolve: bool,
    server: Server,
) -> Result<Value> {
    server.dig("dig.MX", domain, resolve)
}

/// A domain's name servers, as `dig.NS` gives them.
#[salt::function]
fn ns(
    /// The domain.
    domain: String,
    /// Gives addresses in place of names.
    #[default(true)]
    resolve: bool,
    server: Server,
) -> Result<Value> {
    server.dig("dig.NS", domain, resolve)
}

/// The senders in a domain's SPF policy, as `dig.SPF` gives them.
#[salt::function]
fn spf(
    /// The domain.
    domain: String,
    /// The type of record to read.
    #[default("SPF")]
    record: String,
    server: Server,
) -> Result<Value> {
    server.dig("dig.SPF", domain, record)
}

/// Whether a value is an IP address, perhaps with a prefix length.
#[salt::function]
fn check_ip(
    /// The value.
    ip_addr: Value,
) -> Result<Value> {
    job::call("dig.check_ip", [ip_addr])
}

/// A zone's serial number, `YYYYMMDDnn`, which is kept in the grain `dnsserial_ZONE`.
#[salt::function]
fn serial(
    /// The zone. Without one, the grain is `dnsserial`.
    zone: Option<String>,
    /// Raises the number, to today's first or by one, and stores it.
    update: bool,
) -> Result<String> {
    let key = zone
        .filter(|zone| !zone.is_empty())
        .map_or("dnsserial".into(), |zone| format!("dnsserial_{zone}"));
    let stored: Option<u32> = job::grain(&key)?;
    let today: u64 = system::format_local_time(system::now(), "%Y%m%d01")?.parse()?;
    if !update {
        return Ok(stored.map_or(today, u64::from).to_string());
    }
    let next = stored.map_or(today, |stored| today.max(u64::from(stored) + 1)).to_string();
    job::call("grains.setval", [&key, &next])?;
    Ok(next)
}

/// Each address of a hosts file, with its names.
#[salt::function]
fn parse_hosts(
    /// The file.
    #[default("/etc/hosts")]
    hostsfile: String,
    /// Text to read in place of the file.
    hosts: Option<String>,
) -> Result<Map> {
    let text = match hosts.filter(|text| !text.is_empty()) {
        Some(text) => text,
        None => String::from_utf8_lossy(&fs::read(&hostsfile)?).into(),
    };
    let mut table = Map::new();
    for line in text.trim_start_matches('\u{feff}').lines() {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
        if let Some(address) = words.next()
            && let Value::List(names) =
                table.entry(address.into()).or_insert(Value::List(Vec::new()))
        {
            names.extend(words.map(Value::from));
        }
    }
    Ok(table)
}
