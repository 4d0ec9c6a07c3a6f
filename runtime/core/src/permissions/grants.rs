//! Decides whether one module may do one thing, and words the denial.

use std::fmt::Display;
use std::net::IpAddr;
use std::sync::Arc;

use saltern_value::{Map, Value, glob};

use super::{Address, Capability, Permissions, command, device, has_parent_segment};
use crate::python::Granted;
use crate::{Arguments, CallError, Scope, secrets};

/// What a loaded module may do: its manifest's permissions, less what the operator took away.
#[derive(Clone, Debug)]
pub struct Grants {
    module: String,
    declared: Permissions,
    /// Where this has a key, an act must be allowed here too.
    narrowed: Permissions,
    post: Post,
    /// Set if the config, and no manifest, is what would allow more.
    configured: Option<Arc<Granted>>,
}

/// Whom a module is working for.
#[derive(Clone, Debug)]
enum Post {
    Host,
    /// It is a device's driver, with the address that its settings name.
    Driver(Option<Address>),
    /// It runs in a device's job, and is not the driver.
    Device,
}

impl Grants {
    pub fn new(module: &str, declared: Permissions, narrowed: Permissions) -> Self {
        Self { module: module.into(), declared, narrowed, post: Post::Host, configured: None }
    }

    /// For a Python file of the operator's, whose denials give lines for the config.
    pub fn configured_as(self, granted: Option<Arc<Granted>>) -> Self {
        Self { configured: granted, ..self }
    }

    /// The grants of one connection of a driver, for which `$device` is `address`.
    pub fn for_driver(&self, address: Option<Address>) -> Self {
        Self { post: Post::Driver(address), ..self.clone() }
    }

    /// The grants in a device's job, where nothing of the managing host is allowed.
    pub fn away_from_host(&self) -> Self {
        Self { post: Post::Device, ..self.clone() }
    }

    /// Refuses an act on this machine in a device's job. `act` completes "may not".
    pub fn check_host(&self, act: &dyn Display) -> Result<(), CallError> {
        match self.post {
            Post::Device => Err(CallError::denied(format!(
                "module '{}' may not {act} in a device's job: that would be on the managing host",
                self.module
            ))),
            _ => Ok(()),
        }
    }

    pub fn is_driver(&self) -> bool {
        matches!(self.post, Post::Driver(_))
    }

    pub fn module(&self) -> &str {
        &self.module
    }

    /// Allows an act if an entry of `capabilities` covers it. The first one is named in a denial.
    pub fn check(
        &self,
        capabilities: &[Capability],
        subject: &dyn Display,
        covers: &dyn Fn(&str) -> bool,
    ) -> Result<(), CallError> {
        if capabilities[0].is_of_host() {
            self.check_host(&format_args!("{} {subject}", capabilities[0].wording().1))?;
        }
        let allows = |permissions: &Permissions| {
            capabilities
                .iter()
                .flat_map(|kind| permissions.entries(*kind))
                .any(|entry| covers(entry))
        };
        let is_declared = allows(&self.declared);
        if is_declared
            && (!self.narrowed.0.contains_key(&capabilities[0]) || allows(&self.narrowed))
        {
            return Ok(());
        }
        let (module, (key, act), subject) =
            (&self.module, capabilities[0].wording(), subject.to_string());
        let add_under = |place: &str| format!("add `{key}: [{subject:?}]` under {place}");
        let remedy = match &self.configured {
            _ if is_declared => {
                add_under(&format!("`module_permissions: {module}:` in the config"))
            }
            Some(granted) => granted.remedy(module, capabilities[0], &subject),
            None => add_under("`permissions:` in its manifest"),
        };
        Err(CallError::denied(format!(
            "module '{module}' may not {act} {subject}\nhint: to allow it, {remedy}"
        )))
    }

    /// Refuses a change in a dry run. `act` completes "may not".
    pub fn check_change(&self, scope: &Scope, act: &dyn Display) -> Result<(), CallError> {
        match scope.dry_run {
            true => Err(CallError::denied(format!(
                "module '{}' may not {act} in a dry run",
                self.module
            ))),
            false => Ok(()),
        }
    }

    /// A query always runs; any other allowed command only outside a dry run.
    pub fn check_command(&self, argv: &[String], scope: &Scope) -> Result<(), CallError> {
        if argv.iter().any(|argument| argument.contains('\0')) {
            return Err(CallError::invalid("a program's argument has a NUL byte in it"));
        }
        let line = std::fmt::from_fn(|out| {
            let shown = secrets::hide_in_command(argv);
            out.write_str(&shlex::try_join(shown.iter().map(String::as_str)).unwrap_or_default())
        });
        let covers = |pattern: &str| command::matches(&command::words(pattern), argv);
        // A query that admits any program is no more than the word of whoever chose the program.
        let is_in_doubt = scope.dry_run && scope.has_foreign_caller
            || self.narrowed.0.contains_key(&Capability::Run);
        let is_query = |pattern: &str| {
            let words = command::words(pattern);
            command::matches(&words, argv) && !(is_in_doubt && command::admits_any_program(&words))
        };
        if self.check(&[Capability::Query], &line, &is_query).is_ok() {
            return Ok(());
        }
        self.check(&[Capability::Run], &line, &covers)?;
        self.check_change(scope, &format_args!("run {line}"))
    }

    /// Whether it may choose a program's arguments, which is shown as full control.
    pub fn has_open_command(&self) -> bool {
        let patterns = [Capability::Query, Capability::Run].map(|kind| self.declared.entries(kind));
        let mut words = patterns.into_iter().flatten().flat_map(|pattern| command::words(pattern));
        words.any(|word| command::is_open(&word))
    }

    /// A bare function name allows any arguments. A pattern after it must match the positional
    /// arguments and then the keywords, each written `--KEY=VALUE`.
    pub fn check_call(&self, function: &str, arguments: &Arguments) -> Result<(), CallError> {
        self.check_function(Capability::Call, function, &|| {
            let keywords = arguments.keywords.iter().map(|(key, value)| format!("--{key}={value}"));
            arguments.positional.iter().map(Value::to_string).chain(keywords).collect()
        })
    }

    /// As [`Self::check_call`], with `name` as the one positional argument.
    pub fn check_state(&self, function: &str, arguments: &Map) -> Result<(), CallError> {
        self.check_function(Capability::States, function, &|| {
            let others = arguments.iter().filter(|(key, _)| **key != "name");
            let others = others.map(|(key, value)| format!("--{key}={value}"));
            std::iter::once(arguments["name"].to_string()).chain(others).collect()
        })
    }

    fn check_function(
        &self,
        capability: Capability,
        function: &str,
        arguments: &dyn Fn() -> Vec<String>,
    ) -> Result<(), CallError> {
        self.check(&[capability], &function, &|entry| {
            command::words(entry).split_first().is_some_and(|(name, pattern)| {
                glob::matches(name, function)
                    && (pattern.is_empty() || command::matches(pattern, &arguments()))
            })
        })
    }

    /// For [`Capability::Pillar`] and [`Capability::Config`]. The empty key is the whole store.
    pub fn check_key(&self, capability: Capability, key: &str) -> Result<(), CallError> {
        let shown = if key.is_empty() { "*" } else { key };
        self.check(&[capability], &shown, &|entry| is_within(entry, key, ':'))
    }

    /// The part of the pillar or config that the module may see.
    pub fn visible(&self, capability: Capability, store: &Map) -> Map {
        self.visible_below(capability, "", store)
    }

    fn visible_below(&self, capability: Capability, prefix: &str, map: &Map) -> Map {
        let entries = map.iter().filter_map(|(key, value)| {
            let path = format!("{prefix}{key}");
            if self.check_key(capability, &path).is_ok() {
                return Some((key.clone(), value.clone()));
            }
            let below = self.visible_below(capability, &format!("{path}:"), value.as_map()?);
            (!below.is_empty()).then(|| (key.clone(), below.into()))
        });
        entries.collect()
    }

    /// `path` is what follows `salt://`.
    pub fn check_source(&self, path: &str) -> Result<(), CallError> {
        self.check(&[Capability::Sources], &path, &|entry| {
            entry == "*"
                || is_within(entry.trim_end_matches('/'), path, '/') && !has_parent_segment(path)
        })
    }

    /// `host` is as in a URL, with an IPv6 address in brackets. With no port, any granted one will do.
    pub fn check_connect(&self, host: &str, port: Option<u16>) -> Result<(), CallError> {
        let host = host.to_ascii_lowercase();
        let address = port.map_or(host.clone(), |port| format!("{host}:{port}"));
        let checked = self.check(&[Capability::Connect], &address, &|entry| {
            if let Some(default_port) = device::parse_entry(entry) {
                return self.is_own_device(&host, port, default_port);
            }
            let entry = entry.to_ascii_lowercase();
            let with_port = entry
                .rsplit_once(':')
                .filter(|(start, _)| !start.contains(':') || start.ends_with(']'));
            let (hosts, ports) = with_port.unwrap_or((&entry, "*"));
            host_matches(hosts, &host)
                && port.is_none_or(|port| glob::matches(ports, &port.to_string()))
        });
        let mut entries = self.declared.entries(Capability::Connect).iter();
        let is_elsewhere = |entry: &String| {
            device::parse_entry(entry).is_some_and(|usual| !self.is_own_device(&host, port, usual))
        };
        checked.map_err(|denial| match self.is_driver() && entries.any(is_elsewhere) {
            true => CallError::denied(format!(
                "module '{}' may not connect to {address}, which is not its device\n\
                 hint: a driver reaches the `url`, the `endpoint`, or the `host` and `port` of its settings",
                self.module
            )),
            false => denial,
        })
    }

    fn is_own_device(&self, host: &str, port: Option<u16>, default_port: Option<u16>) -> bool {
        matches!(&self.post, Post::Driver(Some(own)) if own.is(host, port, default_port))
    }

    /// As [`Self::check_change`], except that a driver may ask its own device: in a dry run only
    /// its queries are called.
    pub fn check_send(
        &self,
        (host, port): (&str, Option<u16>),
        scope: &Scope,
        act: &dyn Display,
    ) -> Result<(), CallError> {
        if self.is_own_device(host, port, None) { Ok(()) } else { self.check_change(scope, act) }
    }

    /// For the capabilities whose entries are plain patterns: users, variables and event tags.
    pub fn check_name(&self, capability: Capability, name: &str) -> Result<(), CallError> {
        self.check(&[capability], &name, &|entry| glob::matches(entry, name))
    }
}

fn host_matches(pattern: &str, host: &str) -> bool {
    // The brackets of an IPv6 address are not a set of characters.
    if pattern.contains(':') {
        return glob::matches(&pattern.replace('[', "[[]"), host);
    }
    // Anyone can have the name `10.0.0.example.com`.
    let is_of_addresses = pattern.contains(|c: char| c.is_ascii_digit())
        && !pattern.contains(|c: char| c.is_ascii_alphabetic());
    glob::matches(pattern, host) && (!is_of_addresses || host.parse::<IpAddr>().is_ok())
}

fn is_within(entry: &str, key: &str, separator: char) -> bool {
    entry == "*"
        || key
            .strip_prefix(entry)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(separator))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connect_entry_admits_what_it_names() {
        let cases = [
            ("*", "[::1]", Some(80), true),
            ("*:443", "example.com", Some(443), true),
            ("*:443", "example.com", Some(80), false),
            ("[::1]", "[::1]", Some(80), true),
            ("[::1]", "[::1]", None, true),
            ("[::1]:80", "[::1]", Some(81), false),
            ("[fd00::*]:80", "[fd00::2]", Some(80), true),
            ("Web[1-3].example.com", "web2.example.com", Some(80), true),
            ("[a-c].example.com:80", "b.example.com", None, true),
            ("10.0.0.*", "10.0.0.7", Some(80), true),
            ("10.0.0.*", "10.0.0.example.com", Some(80), false),
        ];
        for (entry, host, port, expected) in cases {
            let declared = serde_yaml::from_str(&format!("connect: ['{entry}']")).unwrap();
            let grants = Grants::new("m", declared, Permissions::default());
            assert_eq!(grants.check_connect(host, port).is_ok(), expected, "{entry} on {host}");
        }
    }

    #[test]
    fn a_driver_reaches_its_device_alone() {
        let cases = [
            ("$device", ("Sw1", Some(161)), ("sw1", 161), true),
            ("$device", ("sw1", Some(161)), ("sw1", 162), false),
            ("$device", ("sw1", Some(161)), ("sw2", 161), false),
            ("$device", ("sw1", None), ("sw1", 22), true),
            ("$device", ("*", None), ("sw1", 22), false),
            ("$device", ("0:0::1", Some(80)), ("[::1]", 80), true),
            ("$device:161", ("sw1", None), ("sw1", 161), true),
            ("$device:161", ("sw1", None), ("sw1", 22), false),
            ("$device:161", ("sw1", Some(1161)), ("sw1", 161), false),
        ];
        for (entry, own, (host, port), expected) in cases {
            let declared = serde_yaml::from_str(&format!("connect: ['{entry}']")).unwrap();
            let grants = Grants::new("m", declared, Permissions::default());
            assert!(grants.check_connect(host, Some(port)).is_err());
            let grants = grants.for_driver(Some(Address { host: own.0.into(), port: own.1 }));
            let is_allowed = grants.check_connect(host, Some(port)).is_ok();
            assert_eq!(is_allowed, expected, "{entry} as {own:?} on {host}:{port}");
        }
    }
}
