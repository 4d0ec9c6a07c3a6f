//! The functions on `known_hosts`.

use salt::prelude::*;
use salt_openssh::key::Fingerprints;
use salt_openssh::known_hosts::{self, Host, KnownHosts, Scan, Update, Wanted};

#[derive(Arguments)]
pub struct Subject {
    /// Whose file; by default the machine's.
    user: Option<String>,
    /// The host.
    hostname: String,
}

#[derive(Arguments)]
pub struct Lookup {
    /// The file; by default `.ssh/known_hosts` in the home, or with no user `/etc/ssh/ssh_known_hosts`.
    config: Option<String>,
    /// The host's port.
    port: Option<u16>,
}

impl Lookup {
    fn open(&self, subject: &Subject) -> Result<(KnownHosts, Host)> {
        Ok((
            KnownHosts::open(subject.user.as_deref(), self.config.as_deref())?,
            Host::new(&subject.hostname, self.port)?,
        ))
    }
}

/// A failure is an answer too, with `status: error`.
fn answer<T: Into<Value>>(work: impl FnOnce() -> Result<T>) -> Reply {
    work().map_or_else(
        |error| Reply::new(map! { "status" => "error", "error" => error.message }).with_retcode(1),
        Reply::new,
    )
}

/// The keys that a known_hosts file has for a host, or null.
#[salt::function]
pub fn get_known_host_entries(
    subject: Subject,
    lookup: Lookup,
    fingerprints: Fingerprints,
) -> Reply {
    answer(|| {
        lookup
            .open(&subject)
            .and_then(|(file, host)| known_hosts::describe(&file.entries(&host), &fingerprints))
    })
}

/// The keys that a host offers, or null.
#[salt::function]
pub fn recv_known_host_entries(
    /// The host.
    hostname: String,
    /// The key's type; by default every type.
    enc: Option<String>,
    /// The host's port.
    port: Option<u16>,
    scan: Scan,
    fingerprints: Fingerprints,
) -> Result<Value> {
    known_hosts::describe(&scan.run(&hostname, port, enc.as_deref())?, &fingerprints)
}

/// Answers `add`, `update` or `exists`: what trusting a host's key would take. The host is not asked.
#[salt::function]
pub fn check_known_host(
    subject: Subject,
    /// The key that the file must have.
    key: Option<String>,
    /// The fingerprint of the key that the file must have.
    fingerprint: Option<String>,
    lookup: Lookup,
    fingerprints: Fingerprints,
) -> Reply {
    answer(|| {
        let (file, host) = lookup.open(&subject)?;
        let entries = file.entries(&host);
        for entry in &entries {
            if known_hosts::is_pinned(entry, key.as_deref(), fingerprint.as_deref(), &fingerprints)?
            {
                return Ok("exists");
            }
        }
        Ok(if entries.is_empty() { "add" } else { "update" })
    })
}

/// Stores a host's keys in a known_hosts file. The answer's `status` is `updated`, `exists` or `error`.
#[salt::function]
pub fn set_known_host(subject: Subject, wanted: Wanted) -> Reply {
    answer(|| {
        let (mut file, host) =
            Lookup { config: wanted.config.clone(), port: wanted.port }.open(&subject)?;
        Ok(match wanted.set(&mut file, &subject.hostname)? {
            Some(Update { old, new }) => map! { "status" => "updated", "old" => old, "new" => new },
            None => {
                let keys = wanted.select(file.entries(&host))?.into_iter().map(|entry| entry.key);
                map! { "status" => "exists", "keys" => Value::from_iter(keys) }
            }
        })
    })
}

fn done(status: &str, file: &KnownHosts) -> Map {
    map! { "status" => status, "comment" => format!("{} updated.", file.path()) }
}

/// Removes every line that matches a host from a known_hosts file.
#[salt::function]
pub fn rm_known_host(subject: Subject, lookup: Lookup) -> Reply {
    answer(|| {
        let (mut file, host) = lookup.open(&subject)?;
        file.check_exists()?;
        file.replace(&host, None, &[]).map(|()| done("removed", &file))
    })
}

/// Replaces the names in a known_hosts file with hashes.
#[salt::function]
pub fn hash_known_hosts(
    /// Whose file; by default the machine's.
    user: Option<String>,
    /// The file; by default `.ssh/known_hosts` in the home, or with no user `/etc/ssh/ssh_known_hosts`.
    config: Option<String>,
) -> Reply {
    answer(|| {
        let mut file = KnownHosts::open(user.as_deref(), config.as_deref())?;
        file.check_exists()?;
        file.hash_names().map(|()| done("updated", &file))
    })
}
