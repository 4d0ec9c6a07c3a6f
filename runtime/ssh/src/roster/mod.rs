//! What `salt-ssh` does: finds hosts in a roster, and serves them as a master would.

mod hosts;
mod key;
mod master;

use std::net::ToSocketAddrs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use saltern_core::{CallError, Config, Diagnostic, Location, Scope, Template};
use saltern_engine::target::{Expression, Facts, Matcher};
use saltern_engine::{Engine, JobSpec};
use saltern_render::{Live, Request};
use saltern_value::{Map, Value, glob, map};

pub use self::hosts::{Fleet, Outcome, Work};
use crate::Error;

/// The fields that default to the config key of the same name after `ssh_`.
const PREFIXED: [&str; 13] = [
    "user",
    "port",
    "passwd",
    "priv",
    "priv_passwd",
    "sudo",
    "sudo_user",
    "sudo_passwd",
    "identities_only",
    "keepalive",
    "keepalive_interval",
    "keepalive_count_max",
    "remote_port_forwards",
];
/// And those that default to the key of just that name.
const UNPREFIXED: [&str; 5] =
    ["ssh_options", "ignore_host_keys", "no_host_keys", "known_hosts_file", "mine_functions"];
const DEFAULT_TIMEOUT_SECONDS: i64 = 60;

/// A host's id and fields.
pub type Entry = (String, Map);

pub struct Roster {
    pub path: PathBuf,
    /// `None` if there is no file.
    entries: Option<Vec<Entry>>,
    defaults: Map,
    nodegroups: Value,
}

impl Roster {
    /// Where a config's roster is, if it is of a kind that Saltern reads.
    pub fn file(config: &saltern_core::Config) -> Result<PathBuf> {
        let kind = config.text("roster").unwrap_or("flat");
        ensure!(kind == "flat", "the roster '{kind}' is not supported\nhint: only 'flat' is");
        let named = config.text("roster_file").map(PathBuf::from);
        Ok(named.unwrap_or_else(|| config.config_dir().join("roster")))
    }

    pub fn load(engine: &Arc<Engine>) -> Result<Self> {
        let config = engine.config();
        let (named, path) = (config.text("roster_file"), Self::file(config)?);
        let read =
            || read(engine, &path).with_context(|| format!("cannot read {}", path.display()));
        let entries = (named.is_some() || path.exists()).then(read).transpose()?;
        let nodegroups = config.get("ssh_list_nodegroups").clone();
        Ok(Self { path, entries, defaults: defaults(config)?, nodegroups })
    }

    /// Each id with its address.
    pub fn addresses(&self) -> Result<Map> {
        let entries = self.select(Matcher::Glob, &"*".into())?;
        Ok(entries.into_iter().map(|(id, fields)| (id, fields["host"].clone())).collect())
    }

    /// The ids in one of `ssh_list_nodegroups`, whether or not the roster has them.
    pub fn group(&self, name: &str) -> Result<Vec<String>> {
        let group = (self.nodegroups.get(name))
            .with_context(|| format!("the config's `ssh_list_nodegroups` has no group '{name}'"))?;
        let items = Vec::from_iter(group.one_or_many().iter().map(Value::to_string)).join(",");
        let ids = items.split(',').map(str::trim).filter(|id| !id.is_empty());
        Ok(ids.map(String::from).collect())
    }

    /// The entries that a target means, with the defaults filled in.
    pub fn select(&self, matcher: Matcher, target: &Value) -> Result<Vec<Entry>> {
        let entries = self.entries.as_ref().with_context(|| {
            let path = self.path.display();
            format!("there is no roster at {path}\nhint: write one, or name it with --roster-file")
        })?;
        let expression = match matcher {
            Matcher::Glob | Matcher::Pcre | Matcher::List => {
                Expression::parse(matcher, target, ":", &Value::Null)?
            }
            Matcher::Nodegroup => {
                let ids = Value::from_iter(&self.group(&target.to_string())?);
                Expression::parse(Matcher::List, &ids, ":", &Value::Null)?
            }
            other => bail!(
                "a roster cannot be searched by {}\n\
                 hint: use a glob, -E, -L or -N; grains are not known before a login",
                other.name()
            ),
        };
        let mut selected = Vec::new();
        for (id, fields) in entries {
            if expression.matches(id, &IdAlone)? == Some(true) {
                selected.push(self.filled(id, fields));
            }
        }
        Ok(selected)
    }

    /// As [`Self::select`] for a glob, which may also be `[USER@]HOST` for any host that resolves.
    pub fn select_or_resolve(&self, target: &str) -> Result<Vec<Entry>> {
        let selected = self.select(Matcher::Glob, &target.into());
        if glob::is_pattern(target) || selected.as_ref().is_ok_and(|found| !found.is_empty()) {
            return selected;
        }
        let (user, host) = target.rsplit_once('@').map_or((None, target), |(u, h)| (Some(u), h));
        let listed = self.entries.iter().flatten().find(|(id, _)| id == host);
        if listed.is_none() && (host, 0).to_socket_addrs().is_err() {
            return selected;
        }
        let (id, mut fields) = self.filled(host, listed.map_or(&Map::new(), |(_, fields)| fields));
        fields.extend(user.map(|user| ("user".into(), user.into())));
        Ok(vec![(id, fields)])
    }

    /// Adds the line of the field that a host's error is about, if the file sets it.
    fn locate(&self, id: &str, error: Error) -> Error {
        let listed = self.entries.iter().flatten().filter(|(listed, _)| listed == id);
        let mut fields = listed.flat_map(|(_, fields)| fields.keys());
        let is_named = |field: &&Value| error.message.starts_with(&format!("`{field}` must be"));
        let Some(field) = fields.find(is_named) else { return error };
        let text = saltern_core::text::read(&self.path).unwrap_or_default();
        let keys = [id.to_owned(), field.to_string()];
        let location = Location::of_keys(self.path.display().to_string(), &text, &keys);
        Error { message: format!("{error} ({location})"), ..error }
    }

    fn filled(&self, id: &str, fields: &Map) -> Entry {
        let mut filled = map! { "host" => id };
        filled.extend(self.defaults.clone());
        filled.extend(fields.clone());
        (id.into(), filled)
    }
}

struct IdAlone;

impl Facts for IdAlone {
    fn grains(&self, _: Option<&str>) -> Result<Option<Live>, CallError> {
        Ok(None)
    }

    fn pillar(&self, _: Option<&str>) -> Result<Option<Live>, CallError> {
        Ok(None)
    }
}

fn read(engine: &Arc<Engine>, path: &Path) -> Result<Vec<Entry>> {
    let job = engine.job(JobSpec::default())?;
    let (name, text) = (path.display().to_string(), saltern_core::text::read(path)?);
    let request = Request {
        template: Template::Text { name: name.clone(), text: text.clone() },
        saltenv: job.saltenv(),
        sls: None,
        context: Default::default(),
    };
    let host = job.sls_host(&request.saltenv, &Scope::default());
    let hosts = match job.renderer()?.data(&request, None, host).map_err(without_source)? {
        Value::Map(hosts) => hosts,
        Value::Null => Map::new(),
        other => bail!("it must map each id to a host, and is {}", other.kind()),
    };
    let entry = |(id, fields): (Value, Value)| match fields {
        Value::Map(fields) => Ok((id.to_string(), fields)),
        Value::Str(host) => Ok((id.to_string(), map! { "host" => host })),
        other => {
            let kind = other.kind();
            let message = format!("'{id}' must have an address or a mapping of fields, not {kind}");
            Err(Diagnostic::new(message)
                .at(Location::of_keys(&name, &text, &[id.to_string()]))
                .into())
        }
    };
    // An id with nothing after it is what remains when its fields are commented out.
    hosts.into_iter().filter(|(_, fields)| !fields.is_null()).map(entry).collect()
}

/// The line that an error would quote may hold a password.
fn without_source(mut error: Diagnostic) -> Diagnostic {
    error.location.iter_mut().for_each(|location| location.source = None);
    error
}

/// From the config and the flags, under `roster_defaults`.
fn defaults(config: &Config) -> Result<Map> {
    let mut defaults = map! { "timeout" => DEFAULT_TIMEOUT_SECONDS, "priv" => key::usual(config) };
    let prefixed = PREFIXED.iter().chain(&["timeout"]).map(|key| (*key, format!("ssh_{key}")));
    for (field, key) in prefixed.chain(UNPREFIXED.map(|key| (key, key.into()))) {
        let value = config.get(&key);
        if !value.is_null() && *value != "" {
            defaults.insert(field, value);
        }
    }
    match config.get("roster_defaults") {
        Value::Map(given) => defaults.extend(given.clone()),
        Value::Null => {}
        _ => bail!("the config key 'roster_defaults' must be a mapping"),
    }
    Ok(defaults)
}
