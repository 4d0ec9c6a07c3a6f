//! Who and where we are, worked out from local files alone.

use std::fs;
use std::io::ErrorKind;
use std::net::IpAddr;
use std::path::Path;

use saltern_value::{Map, Value};

use crate::Diagnostic;

/// `id` from the config, else the one that Salt saved in `saved_id`, else the host's name.
pub fn minion_id(opts: &Map, saved_id: &Path) -> Result<String, Diagnostic> {
    let id = match &opts["id"] {
        id if id.is_truthy() || id.as_int().is_some() => id.to_string(),
        _ if opts["minion_id_caching"].is_truthy()
            && let Some(saved) = read_saved(saved_id)? =>
        {
            saved
        }
        _ => from_host_name(opts, fully_qualified_name()),
    };
    Ok(match opts["append_domain"].as_str() {
        Some(domain) if !id.ends_with(domain) && id.parse::<IpAddr>().is_err() => {
            if id.ends_with('.') { id } else { format!("{id}.{domain}") }
        }
        _ => id,
    })
}

fn read_saved(path: &Path) -> Result<Option<String>, Diagnostic> {
    let text = match crate::text::read(path) {
        // Falling back on the host's name would make this another minion.
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            return Err(Diagnostic::new(format!("cannot read {}: {error}", path.display())));
        }
        read => read.unwrap_or_default(),
    };
    let id = text.trim_start().split(['\r', '\n']).next().unwrap_or_default().trim();
    Ok((!matches!(id, "" | "localhost")).then(|| id.into()))
}

fn from_host_name(opts: &Map, name: String) -> String {
    let name = if opts["minion_id_lowercase"].is_truthy() { name.to_lowercase() } else { name };
    let short = match &opts["minion_id_remove_domain"] {
        Value::Bool(true) => name.split('.').next(),
        Value::Str(domain) => (name.len().checked_sub(domain.len() + 1))
            .and_then(|at| name.split_at_checked(at))
            .filter(|(_, rest)| rest.eq_ignore_ascii_case(&format!(".{domain}")))
            .map(|(short, _)| short),
        _ => None,
    };
    short.unwrap_or(&name).into()
}

/// The host's name, with the domain that `/etc/hosts` gives it. DNS is never asked.
fn fully_qualified_name() -> String {
    let host = nix::unistd::gethostname().unwrap_or_default();
    let hosts = fs::read_to_string("/etc/hosts").unwrap_or_default();
    qualify(&host.to_string_lossy(), &hosts).into()
}

/// The [`account_name`] of the user that this process runs as.
pub fn current_user() -> String {
    account_name(nix::unistd::geteuid().as_raw())
}

/// A user's name, or the number if there is none.
pub fn account_name(uid: u32) -> String {
    match uid {
        // The usual case, in which the user database is not worth loading.
        0 => "root".into(),
        _ => (nix::unistd::User::from_uid(uid.into()).ok().flatten())
            .map_or(uid.to_string(), |user| user.name),
    }
}

fn qualify<'a>(host: &'a str, hosts: &'a str) -> &'a str {
    let names =
        |line: &'a str| line.split('#').next().unwrap_or_default().split_whitespace().skip(1);
    (hosts.lines().find(|line| names(line).any(|name| name.eq_ignore_ascii_case(host))))
        .and_then(|line| names(line).find(|name| name.contains('.')).or(names(line).next()))
        .filter(|name| !name.starts_with("localhost") && !name.starts_with("ip6-"))
        .unwrap_or(host)
}

#[cfg(test)]
mod tests {
    use saltern_value::map;

    #[test]
    fn the_domain_comes_from_the_hosts_file() {
        for (hosts, expected) in [
            ("127.0.0.1 localhost\n10.0.0.5 web.example.com web\n", "web.example.com"),
            ("10.0.0.5 web web.example.com # db.example.com", "web.example.com"),
            ("127.0.0.1 localhost.localdomain web", "web"),
            ("# 10.0.0.5 web.example.com web", "web"),
        ] {
            assert_eq!(super::qualify("web", hosts), expected, "{hosts}");
        }
    }

    #[test]
    fn a_guessed_id_can_lose_its_case_and_domain() {
        for (opts, expected) in [
            (map! { "minion_id_lowercase" => true }, "web.a.example"),
            (map! { "minion_id_remove_domain" => true }, "Web"),
            (map! { "minion_id_remove_domain" => "EXAMPLE" }, "Web.a"),
            (map! { "minion_id_remove_domain" => "ample" }, "Web.a.example"),
        ] {
            assert_eq!(super::from_host_name(&opts, "Web.a.example".into()), expected);
        }
    }
}
