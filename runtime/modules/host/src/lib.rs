//! States for the hosts file, which the `hosts` module reads and edits.

use std::net::IpAddr;

use salt::job;
use salt::prelude::*;

salt::state_module!(absent, only, present);

/// One kind of edit that `present` makes: a function of `hosts`, given an address and `text`.
struct Edits<'a> {
    function: &'a str,
    key: &'a str,
    text: &'a str,
    addresses: Vec<&'a str>,
    /// The comments of a dry run and a real one, given the text and an address.
    wording: fn(&str, &str) -> [String; 2],
}

/// Keeps a name at one or more addresses.
#[salt::function]
fn present(
    /// The host name.
    name: String,
    /// The addresses.
    ip: Value,
    /// A comment for their lines.
    comment: Option<String>,
    /// Takes the name from every other address.
    clean: bool,
) -> Result<Outcome> {
    let wanted = addresses(ip)?;
    if let Some(invalid) = wanted.iter().find(|ip| !is_address(ip)) {
        bail!("Invalid IP Address for {name} ({invalid})");
    }
    let comment = comment.as_deref().unwrap_or_default().trim();
    let hosts = Map::from_value(job::call("hosts.list_hosts", [""; 0])?)?;
    let has_name = |ip: &str| {
        let aliases = hosts[ip]["aliases"].as_list().unwrap_or_default();
        name.split_whitespace().all(|name| aliases.iter().any(|alias| alias == name))
    };
    let lacks_comment = |ip: &str| !comment.is_empty() && hosts[ip]["comment"] != comment;
    let among_wanted = |test: &dyn Fn(&str) -> bool| -> Vec<&str> {
        wanted.iter().map(String::as_str).filter(|ip| test(ip)).collect()
    };
    ensure!(!name.trim().is_empty(), "the host name is empty");
    let others = hosts.keys().filter_map(Value::as_str);
    let others: Vec<_> =
        others.filter(|ip| has_name(ip) && !wanted.iter().any(|own| own == ip)).collect();
    let (unwanted, tolerated) = if clean { (others, vec![]) } else { (vec![], others) };

    let edits = [
        Edits {
            function: "hosts.add_host",
            key: "added",
            text: &name,
            addresses: among_wanted(&|ip| !has_name(ip)),
            wording: |name, ip| {
                [format!("Host {name} ({ip}) would be added"), format!("Added host {name} ({ip})")]
            },
        },
        Edits {
            function: "hosts.set_comment",
            key: "comment_added",
            text: comment,
            addresses: among_wanted(&lacks_comment),
            wording: |comment, ip| {
                let would = format!("Comment for {ip} ({comment}) would be added");
                [would, format!("Set comment for host {ip} ({comment})")]
            },
        },
        Edits {
            function: "hosts.rm_host",
            key: "removed",
            text: &name,
            addresses: unwanted,
            wording: |name, ip| {
                let would = format!("Host {name} ({ip}) would be removed");
                [would, format!("Removed host {name} ({ip})")]
            },
        },
    ];
    let settled = among_wanted(&|ip| has_name(ip) && !lacks_comment(ip));
    let settled = settled.iter().map(|ip| format!("Host {name} ({ip}) already present"));
    let mut outcome = apply(&edits, settled.collect())?;
    if !tolerated.is_empty() {
        let warnings = tolerated.iter().map(|ip| {
            format!(
                "Host {name} present for IP address {ip}. Add that address to 'ip', or set 'clean' \
                 to remove the name from it."
            )
        });
        outcome.extra.insert("warnings", warnings.collect::<Value>());
    }
    Ok(outcome)
}

fn apply(edits: &[Edits], settled: Vec<String>) -> Result<Outcome> {
    let edits: Vec<_> = edits.iter().filter(|edit| !edit.addresses.is_empty()).collect();
    if edits.is_empty() {
        return Ok(Outcome::unchanged(settled.join("\n")));
    }
    let steps = || edits.iter().flat_map(|edit| edit.addresses.iter().map(move |ip| (edit, *ip)));
    let [would, did] = [0, 1].map(|tense| {
        let lines = steps().map(|(edit, ip)| (edit.wording)(edit.text, ip)[tense].clone());
        settled.iter().cloned().chain(lines).collect::<Vec<_>>().join("\n")
    });
    let changes = edits
        .iter()
        .map(|edit| (edit.key, Map::from_iter(edit.addresses.iter().map(|ip| (*ip, [edit.text])))));
    Change::new(changes.collect()).would(would).did(did).apply(|| {
        steps().try_for_each(|(edit, ip)| job::call(edit.function, [ip, edit.text]).map(drop))
    })
}

/// Keeps a name away from one or more addresses.
#[salt::function]
fn absent(
    /// The host name.
    name: String,
    /// The addresses.
    ip: Value,
) -> Result<Outcome> {
    let (mut found, mut would, mut did) = (vec![], vec![], vec![]);
    for ip in addresses(ip)? {
        if job::call("hosts.has_pair", [&ip, &name])?.is_truthy() {
            would.push(format!("Host {name} ({ip}) needs to be removed"));
            did.push(format!("Removed host {name} ({ip})"));
            found.push(ip);
        } else {
            let settled = format!("Host {name} ({ip}) already absent");
            would.push(settled.clone());
            did.push(settled);
        }
    }
    if found.is_empty() {
        return Ok(Outcome::unchanged(did.join("\n")));
    }
    Change::new(Map::new()).would(would.join("\n")).did(did.join("\n")).apply_with(|outcome| {
        outcome.changes = map! { "host" => &name };
        found.iter().try_for_each(|ip| job::call("hosts.rm_host", [ip, &name]).map(drop))
    })
}

/// Keeps exactly these names at an address.
#[salt::function]
fn only(
    /// The address.
    name: String,
    /// The names, in order. An empty list removes the address.
    hostnames: Value,
) -> Result<Outcome> {
    ensure!(!hostnames.is_null(), "the argument 'hostnames' is null\nhint: [] removes the address");
    let hostnames = Vec::<String>::from_value(hostnames).context("the argument 'hostnames'")?;
    let new = Vec::from_iter(hostnames.iter().flat_map(|names| names.split_whitespace())).join(" ");
    let old = Vec::<String>::from_value(job::call("hosts.get_alias", [&name])?)?.join(" ");
    if old == new {
        return Ok(Outcome::unchanged(format!("IP address {name} already set to \"{new}\"")));
    }
    ensure!(new.is_empty() || is_address(&name), "Invalid IP Address for {new} ({name})");
    Change::new(Map::new())
        .would(format!("Would change {name} from \"{old}\" to \"{new}\""))
        .did(format!("successfully changed {name} from \"{old}\" to \"{new}\""))
        .apply_with(|outcome| {
            outcome.changes = map! { &name => map! { "old" => &old, "new" => &new } };
            job::call("hosts.set_host", [&name, &new]).map(drop)
        })
}

fn addresses(ip: Value) -> Result<Vec<String>> {
    ensure!(!ip.is_null(), "the argument 'ip' is null");
    let given = Vec::<String>::from_value(ip).context("the argument 'ip'")?;
    Ok(given.iter().map(|ip| ip.trim().into()).collect())
}

/// An IPv6 address may end in its zone, as in `fe80::1%eth0`.
fn is_address(text: &str) -> bool {
    text.split_once('%').map_or(text, |(address, _)| address).parse::<IpAddr>().is_ok()
}
