//! Reads `external_auth`, `publisher_acl` and `publisher_acl_blacklist`: whose rules are which.

use std::ffi::CString;
use std::fs;

use nix::unistd::{self, Group, User};
use saltern_core::pyregex::{Flags, Regex};
use saltern_core::{Config, Diagnostic, Location};
use saltern_value::{Map, Value, glob};

use super::backends::Backend;
use super::rules::Rules;

pub const AUTO: &str = "auto";

pub struct Policy {
    pub backends: Vec<(Backend, Section)>,
    pub auto: Option<Section>,
    pub publishers: Section,
    pub barred_users: Vec<Name>,
    barred_functions: Vec<Name>,
}

/// Users and their rules.
pub struct Section {
    entries: Vec<(Who, Rules)>,
    /// Whether `*` also adds to the rules of a user who is named.
    is_permissive: bool,
}

enum Who {
    Anyone,
    Group(String),
    User(Name),
}

/// A glob or a regular expression, for a whole name.
pub struct Name {
    text: String,
    regex: Option<Box<Regex>>,
}

/// What is wrong, and the keys that lead to it.
struct Fault(Vec<Value>, String);

impl Policy {
    pub fn read(config: &Config) -> Result<Self, Diagnostic> {
        Self::parse(config).map_err(|Fault(path, cause)| {
            let names = Vec::from_iter(path.iter().map(Value::to_string)).join(": ");
            let error = Diagnostic::new(format!("invalid {names}: {cause}"));
            match origin(config, &path) {
                Some(origin) => error.at(origin),
                None => error,
            }
        })
    }

    fn parse(config: &Config) -> Result<Self, Fault> {
        let (mut backends, mut auto) = (Vec::new(), None);
        let is_permissive = config.flag("permissive_acl");
        for (name, entries) in mapping(config, &["external_auth".into()])? {
            let path = ["external_auth".into(), name.clone()];
            let section = Section::parse(config, &path, is_permissive)?;
            if name == AUTO {
                auto = Some(section);
            } else {
                let backend = Backend::parse(&name.to_string(), &entries, config);
                backends.push((backend.map_err(|cause| Fault(path.into(), cause))?, section));
            }
        }
        let key = Value::from("publisher_acl_blacklist");
        let barred = mapping(config, std::slice::from_ref(&key))?;
        if let Some(other) = barred.keys().find(|it| *it != "users" && *it != "modules") {
            return Err(Fault(vec![key, other.clone()], "it takes `users` and `modules`".into()));
        }
        let names = |part: &str| {
            let names = barred[part].one_or_many().iter().map(Name::to_bar);
            let names: Result<_, _> = names.collect();
            names.map_err(|cause| Fault(vec![key.clone(), part.into()], cause))
        };
        Ok(Self {
            backends,
            auto,
            publishers: Section::parse(config, &["publisher_acl".into()], true)?,
            barred_users: names("users")?,
            barred_functions: names("modules")?,
        })
    }

    pub fn backend(&self, name: &str) -> Option<&(Backend, Section)> {
        self.backends.iter().find(|(known, _)| known.name() == name)
    }

    /// The blacklist's `modules` are patterns of functions, or plain names of modules.
    pub fn bars(&self, function: &str) -> bool {
        let module = function.split('.').next().unwrap_or_default();
        self.barred_functions.iter().any(|name| name.text == module || name.matches(function))
    }

    /// The rules of a user who asked for `eauth`, and whose password `backend` accepted.
    pub fn rules(&self, eauth: &str, backend: &str, user: &str) -> Rules {
        let Some((backend, own)) = self.backend(backend) else { return Rules::default() };
        let sections = self.auto.iter().filter(|_| eauth == AUTO).chain([own]);
        let mut rules = sections.map(|section| section.rules(user, backend.has_groups()));
        rules.find(|rules| !rules.is_empty()).unwrap_or_default()
    }
}

impl Section {
    fn parse(config: &Config, path: &[Value], is_permissive: bool) -> Result<Self, Fault> {
        let mut entries = Vec::new();
        for (who, rules) in mapping(config, path)? {
            let fault = |cause| Fault([path, std::slice::from_ref(&who)].concat(), cause);
            let text = who.to_string();
            let holder = match text.strip_suffix('%') {
                // The password file's settings.
                _ if text.starts_with('^') && path.last().is_some_and(|it| it == "file") => {
                    continue;
                }
                _ if text == "*" => Who::Anyone,
                Some(group) => Who::Group(group.into()),
                None => Who::User(Name::to_allow(text).map_err(fault)?),
            };
            if !matches!(rules, Value::List(_) | Value::Null) {
                return Err(fault(format!("the rules must be a list, not {}", rules.kind())));
            }
            let rules = Rules::parse(rules.one_or_many(), config.get("nodegroups"));
            entries.push((holder, rules.map_err(fault)?));
        }
        Ok(Self { entries, is_permissive })
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// `is_account` tells whether the name is one of this machine's, and so may be in its groups.
    pub fn rules(&self, user: &str, is_account: bool) -> Rules {
        let is_them = |who: &Who| matches!(who, Who::User(name) if name.matches(user));
        let is_named = self.entries.iter().any(|(who, _)| is_them(who));
        let mut rules = Rules::default();
        for (who, more) in &self.entries {
            let applies = match who {
                Who::Anyone => self.is_permissive || !is_named,
                Who::Group(group) => is_account && is_member(user, group) == Some(true),
                Who::User(_) => is_them(who),
            };
            if applies {
                rules.add(more);
            }
        }
        rules
    }
}

impl Name {
    /// It is a regular expression only if it looks like one: `j.doe` must not let in `jxdoe`.
    fn to_allow(text: String) -> Result<Self, String> {
        let is_regex = text.contains(['(', '|', '\\', '^', '+', '{']) || text.contains(".*");
        let regex = is_regex.then(|| Regex::new(&text, Flags::NONE)).transpose();
        Ok(Self { regex: regex.map_err(|error| error.to_string())?.map(Box::new), text })
    }

    fn to_bar(name: &Value) -> Result<Self, String> {
        if matches!(name, Value::Null | Value::List(_) | Value::Map(_)) {
            return Err(format!("{name:?} stands where a name belongs"));
        }
        let text = name.to_string();
        match Regex::new(&text, Flags::NONE) {
            Err(error) if !glob::is_pattern(&text) => Err(error.to_string()),
            regex => Ok(Self { text, regex: regex.ok().map(Box::new) }),
        }
    }

    pub fn matches(&self, name: &str) -> bool {
        let fits = |regex: &Regex| regex.match_whole(name).is_ok_and(|found| found.is_some());
        self.text == name
            || glob::matches(&self.text, name)
            || self.regex.as_deref().is_some_and(fits)
    }
}

fn is_member(user: &str, group: &str) -> Option<bool> {
    let (account, group) = (User::from_name(user).ok()??, Group::from_name(group).ok()??);
    Some(unistd::getgrouplist(&CString::new(user).ok()?, account.gid).ok()?.contains(&group.gid))
}

fn mapping(config: &Config, path: &[Value]) -> Result<Map, Fault> {
    match descend(config.opts(), path) {
        Some(Value::Map(map)) => Ok(map.clone()),
        None | Some(Value::Null | Value::Bool(false)) => Ok(Map::new()),
        Some(other) => {
            Err(Fault(path.into(), format!("it must be a mapping, not {}", other.kind())))
        }
    }
}

fn descend<'a>(map: &'a Map, path: &[Value]) -> Option<&'a Value> {
    let (first, rest) = path.split_first()?;
    rest.iter().try_fold(map.get(first)?, |value, key| value.as_map()?.get(key))
}

/// Several files may add to one key. This is the last that has the whole path.
fn origin(config: &Config, path: &[Value]) -> Option<Location> {
    let has_path = |origin: &&Location| {
        let text = fs::read_to_string(&origin.file).unwrap_or_default();
        let values = saltern_yaml::load(&text).unwrap_or_default();
        values.as_map().is_some_and(|values| descend(values, path).is_some())
    };
    config.origins(&path.first()?.to_string()).iter().rfind(has_path).cloned()
}
