//! Looks up DNS records with `dig`, which, unlike a socket, a dry run may use.

use std::collections::HashSet;
use std::net::IpAddr;

use salt::log::{self, Level};
use salt::prelude::*;
use salt::process::{self, Command};

salt::execution_module!(
    a as "A", aaaa as "AAAA", cname as "CNAME", mx as "MX", ns as "NS", ptr as "PTR", spf as "SPF",
    txt as "TXT", a, aaaa, cname, mx, ns, ptr, spf, check_ip
);

/// Far more than the 10 lookups that an SPF policy may need.
const MAX_SPF_DOMAINS: usize = 100;

#[derive(Arguments)]
pub struct Server {
    /// The DNS server to ask, in place of the machine's own.
    nameserver: Option<String>,
}

impl Server {
    /// The lines of the answer. As in Salt, a server that does not answer gives none, and a warning.
    fn ask(&self, options: &[&str], name: &str) -> Result<Vec<String>> {
        ensure!(!name.is_empty() && !name.starts_with('-'), "'{name}' is not a host name");
        ensure!(
            process::which("dig").is_some(),
            "dig is not installed\nhint: it is in the package bind9-dnsutils, or bind-utils"
        );
        let server = self.nameserver.as_ref().map(|server| format!("@{server}"));
        let output =
            Command::new(["dig"]).args(server).arg("+short").args(options).arg(name).output()?;
        if !output.succeeded() {
            log::write(
                Level::Warning,
                &format!("dig could not look up {name}: {}", output.complaint()),
            );
            return Ok(Vec::new());
        }
        let text = output.stdout_text();
        let records = text.lines().filter(|line| !line.is_empty() && !line.starts_with(';'));
        Ok(records.map(Into::into).collect())
    }

    fn records(&self, kind: &str, name: &str) -> Result<Vec<String>> {
        self.ask(&["-t", kind, "-q"], name)
    }

    /// Without the aliases that lead to them.
    fn addresses(&self, kind: &str, name: &str) -> Result<Vec<String>> {
        let mut records = self.records(kind, name)?;
        records.retain(|record| record.parse::<IpAddr>().is_ok());
        Ok(records)
    }

    fn spf_policy(&self, kind: &str, domain: &str) -> Result<Option<String>> {
        // A long record comes in several quoted pieces.
        let records = self.records(kind, domain)?.into_iter();
        let mut texts = records.map(|record| record.replace("\" \"", "").replace('"', ""));
        match texts.find(|text| text.split(' ').next() == Some("v=spf1")) {
            None if kind == "SPF" => self.spf_policy("TXT", domain),
            policy => Ok(policy),
        }
    }

    fn spf_senders(
        &self,
        kind: &str,
        domain: &str,
        seen: &mut HashSet<String>,
    ) -> Result<Vec<String>> {
        let mut senders = Vec::new();
        if !seen.insert(domain.into()) {
            return Ok(senders);
        }
        ensure!(
            seen.len() <= MAX_SPF_DOMAINS,
            "the SPF policy names over {MAX_SPF_DOMAINS} domains"
        );
        for term in self.spf_policy(kind, domain)?.unwrap_or_default().split(' ') {
            match term.trim_start_matches(['+', '~']).split_once([':', '=']) {
                Some(("include" | "redirect", other)) => {
                    senders.extend(self.spf_senders("SPF", other, seen)?);
                }
                Some(("ip4" | "ip6", sender)) if check_ip(sender.into()) => {
                    senders.push(sender.into())
                }
                _ => {}
            }
        }
        Ok(senders)
    }
}

/// Whether a value is an IP address, perhaps with a prefix length.
#[salt::function]
fn check_ip(
    /// The value.
    addr: Value,
) -> bool {
    let text = addr.as_str().unwrap_or_default();
    let (address, length) = text.split_once('/').unwrap_or((text, "32"));
    matches!(
        (address.parse(), length.parse::<u8>()),
        (Ok(IpAddr::V4(_)), Ok(1..=32)) | (Ok(IpAddr::V6(_)), Ok(8..=128))
    )
}

/// A name's IPv4 addresses.
#[salt::function]
fn a(
    /// The name.
    host: String,
    server: Server,
) -> Result<Vec<String>> {
    server.addresses("A", &host)
}

/// A name's IPv6 addresses.
#[salt::function]
fn aaaa(
    /// The name.
    host: String,
    server: Server,
) -> Result<Vec<String>> {
    server.addresses("AAAA", &host)
}

/// The name that an alias stands for, or empty text.
#[salt::function]
fn cname(
    /// The alias.
    host: String,
    server: Server,
) -> Result<String> {
    Ok(server.records("CNAME", &host)?.join("\n"))
}

/// An address's names.
#[salt::function]
fn ptr(
    /// The address.
    host: String,
    server: Server,
) -> Result<Vec<String>> {
    server.ask(&["-x"], &host)
}

/// A name's text records, each in its quotes.
#[salt::function]
fn txt(
    /// The name.
    host: String,
    server: Server,
) -> Result<Vec<String>> {
    server.records("TXT", &host)
}

/// A domain's name servers.
#[salt::function]
fn ns(
    /// The domain.
    domain: String,
    /// Gives their IPv4 addresses in place of their names.
    #[default(true)]
    resolve: bool,
    server: Server,
) -> Result<Vec<String>> {
    let names = server.records("NS", &domain)?;
    if !resolve {
        return Ok(names);
    }
    let addresses = names.iter().map(|name| server.addresses("A", name));
    Ok(addresses.collect::<Result<Vec<_>>>()?.concat())
}

/// A domain's mail servers, each a list of its preference and its name.
#[salt::function]
fn mx(
    /// The domain.
    domain: String,
    /// Gives each one's first IPv4 address in place of its name.
    resolve: bool,
    server: Server,
) -> Result<Vec<[String; 2]>> {
    let records = server.records("MX", &domain)?;
    let servers = records.iter().filter_map(|record| record.split_once(' '));
    let servers = servers.map(|(preference, name)| {
        let target = if resolve { server.addresses("A", name)? } else { vec![name.into()] };
        let target =
            target.into_iter().next().context(format_args!("{name} has no IPv4 address"))?;
        Ok([preference.into(), target])
    });
    servers.collect()
}

/// The addresses and networks that a domain's SPF policy lists, with those of the policies it includes.
#[salt::function]
fn spf(
    /// The domain.
    domain: String,
    /// The type of record to read. Where there is no `SPF` record, `TXT` is read.
    #[default("SPF")]
    record: String,
    server: Server,
) -> Result<Vec<String>> {
    server.spf_senders(&record, &domain, &mut HashSet::new())
}
