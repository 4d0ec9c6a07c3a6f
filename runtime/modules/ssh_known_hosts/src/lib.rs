//! Manages the host keys that ssh trusts.

use salt::prelude::*;
use salt::{Verdict, accounts, job};
use salt_openssh::key::Fingerprints;
use salt_openssh::known_hosts::{self, Host, KnownHosts, Update, Wanted};

salt::state_module!(present, absent);

/// Keeps a host's key in a known_hosts file.
///
/// With neither `key` nor `fingerprint`, every run asks the host and trusts whatever answers.
#[salt::function]
fn present(
    /// The host.
    name: String,
    /// Whose file; by default the machine's.
    user: Option<String>,
    wanted: Wanted,
) -> Result<Outcome> {
    let (user, config) = (user.as_deref(), wanted.config.as_deref());
    let path = config.unwrap_or(known_hosts::default_path(user));
    if job::is_dry_run() {
        return predict(&name, user, &wanted, path);
    }
    let Some(Update { old, new }) = wanted.set(&mut KnownHosts::open(user, config)?, &name)? else {
        return Ok(Outcome::unchanged(format!("{name} already exists in {path}")));
    };
    let first = &new.one_or_many()[0];
    let comment = match (&wanted.key, &wanted.fingerprint, &wanted.enc) {
        (Some(_), ..) => format!("{name}'s key saved to {path} (key: {})", first["key"]),
        (_, Some(_), _) => {
            format!("{name}'s key saved to {path} (fingerprint: {})", first["fingerprint"])
        }
        (.., Some(enc)) => format!("{name}'s {enc} key saved to {path} (key: {})", first["key"]),
        _ => format!("{name}'s key(s) saved to {path}"),
    };
    Ok(Outcome::new(Verdict::Succeeded, comment).with_changes(map! { "old" => old, "new" => new }))
}

/// Goes by the file alone, and does not ask the host.
fn predict(name: &str, user: Option<&str>, wanted: &Wanted, path: &str) -> Result<Outcome> {
    wanted.check()?;
    let host = Host::new(name, wanted.port)?;
    let stored = match is_missing(user)? {
        true => Vec::new(),
        false => KnownHosts::open(user, Some(path))?.entries(&host),
    };
    Ok(if stored.is_empty() {
        Outcome::new(Verdict::Pending, format!("Key for {name} is set to be added to {path}"))
    } else if wanted.select(stored)?.is_empty() {
        Outcome::new(Verdict::Pending, format!("Key for {name} is set to be updated in {path}"))
    } else {
        Outcome::unchanged(format!("Host {name} is already in {path}"))
    })
}

fn is_missing(user: Option<&str>) -> Result<bool> {
    user.map_or(Ok(false), |name| Ok(accounts::user(name)?.is_none()))
}

/// Keeps a host out of a known_hosts file. Every line that matches it goes.
#[salt::function]
fn absent(
    /// The host, as `[HOST]:PORT` if its port is not 22.
    name: String,
    /// Whose file; by default the machine's.
    user: Option<String>,
    /// The file; by default `.ssh/known_hosts` in the home, or with no user `/etc/ssh/ssh_known_hosts`.
    config: Option<String>,
) -> Result<Outcome> {
    let (host, user) = (Host::new(&name, None)?, user.as_deref());
    let path = config.as_deref().unwrap_or(known_hosts::default_path(user));
    let pending = format!("Key for {name} is set to be removed from {path}");
    // An earlier state may be about to add the user, with a home that knows the host.
    if job::is_dry_run() && is_missing(user)? {
        return Ok(Outcome::new(Verdict::Pending, pending));
    }
    let file = (!is_missing(user)?).then(|| KnownHosts::open(user, Some(path))).transpose()?;
    let Some(mut file) = file.filter(|file| !file.entries(&host).is_empty()) else {
        return Ok(Outcome::unchanged("Host is already absent"));
    };
    Change::new(Map::new()).would(pending).did(format!("{} updated.", file.path())).apply_with(
        |outcome| {
            let old = known_hosts::describe(&file.entries(&host), &Fingerprints::default())?;
            outcome.changes = map! { "old" => old, "new" => () };
            file.replace(&host, None, &[])
        },
    )
}
