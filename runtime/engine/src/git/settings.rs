//! Reads the config's remotes. A remote's own setting comes before the global one.

use std::time::Duration;

use indexmap::IndexMap;
use saltern_core::pyregex::{Flags, Regex};
use saltern_core::{clock, logins};
use saltern_value::{Map, Value, glob};

use crate::roots::normalize;

const SHARED: &str = "name base fallback root mountpoint all_saltenvs ref_types refspecs \
                      disable_saltenv_mapping update_interval ssl_verify proxy depth \
                      user password insecure_auth privkey pubkey passphrase";

/// What a remote is for. Each has its own keys and its own copies.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Files,
    Pillar,
}

impl Purpose {
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Files => "gitfs",
            Self::Pillar => "git_pillar",
        }
    }

    fn own_keys(self) -> &'static str {
        match self {
            Self::Files => {
                "saltenv saltenv_whitelist saltenv_blacklist env_whitelist env_blacklist"
            }
            Self::Pillar => "env",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RefType {
    Branch,
    Tag,
    Commit,
}

/// Where an environment's files are, in place of what the remote says.
#[derive(Clone, Default)]
pub(super) struct Mapping {
    pub reference: Option<String>,
    pub root: Option<String>,
    pub mountpoint: Option<String>,
}

/// One item of a list of remotes.
pub(super) struct Settings<'a> {
    /// The URL, after a branch if it is a pillar's.
    pub id: String,
    pub purpose: Purpose,
    own: Map,
    global: &'a Map,
}

impl<'a> Settings<'a> {
    pub fn read(item: &Value, purpose: Purpose, global: &'a Map) -> Result<Self, String> {
        let (id, own) = match item.as_map() {
            None => (item, &Value::Null),
            Some(map) => map.first().filter(|_| map.len() == 1).ok_or(
                "a remote's settings must be a list below it\nhint: indent each as `- root: salt`",
            )?,
        };
        let id = id.as_str().ok_or("a remote must be a URL")?.trim();
        let own = pairs(own).map_err(|cause| format!("{}: {cause}", logins::hide(id)))?;
        let known = SHARED.split(' ').chain(purpose.own_keys().split(' '));
        match own.keys().find(|key| !known.clone().any(|known| *key == known)) {
            Some(key) => Err(format!("{}: there is no setting '{key}'", logins::hide(id))),
            None => Ok(Self { id: id.into(), purpose, own, global }),
        }
    }

    fn globally(&self, key: &str) -> &Value {
        &self.global[format!("{}_{key}", self.purpose.prefix()).as_str()]
    }

    fn get(&self, key: &str) -> &Value {
        self.own.get(key).unwrap_or_else(|| self.globally(key))
    }

    pub fn text(&self, key: &str) -> Option<String> {
        text(self.get(key))
    }

    pub fn list(&self, key: &str) -> Vec<String> {
        self.get(key).one_or_many().iter().filter_map(text).collect()
    }

    pub fn flag(&self, key: &str, default: bool) -> Result<bool, String> {
        match self.get(key) {
            Value::Null => Ok(default),
            flag @ (Value::Bool(_) | Value::Int(0 | 1)) => Ok(flag.is_truthy()),
            _ => Err(format!("`{key}` must be True or False")),
        }
    }

    pub fn folder(&self, key: &str) -> Result<String, String> {
        Ok(folder(self.get(key), key)?.unwrap_or_default())
    }

    pub fn interval(&self) -> Result<Duration, String> {
        match self.get("update_interval") {
            Value::Null => Ok(Duration::from_secs(60)),
            given => (clock::seconds(given).filter(|time| !time.is_zero()))
                .ok_or("`update_interval` must be a number of seconds above 0".into()),
        }
    }

    pub fn ref_types(&self) -> Result<Vec<RefType>, String> {
        if self.get("ref_types").is_null() {
            return Ok(vec![RefType::Branch, RefType::Tag, RefType::Commit]);
        }
        let read = |name: &String| match name.to_lowercase().as_str() {
            "branch" => Ok(RefType::Branch),
            "tag" => Ok(RefType::Tag),
            "sha" => Ok(RefType::Commit),
            _ => Err(format!("`ref_types` has '{name}'\nhint: use branch, tag or sha")),
        };
        self.list("ref_types").iter().map(read).collect()
    }

    /// `gitfs_saltenv`, with the remote's own `saltenv` over it.
    pub fn mappings(&self) -> Result<IndexMap<String, Mapping>, String> {
        let mut mappings = IndexMap::<String, Mapping>::new();
        let lists = [pairs(self.globally("saltenv"))?, pairs(&self.own["saltenv"])?];
        for (saltenv, settings) in lists.into_iter().flatten() {
            let mapping = mappings.entry(saltenv.to_string()).or_default();
            for (key, value) in pairs(&settings)? {
                match key.to_string().as_str() {
                    "ref" => mapping.reference = text(&value),
                    "root" => mapping.root = folder(&value, "root")?,
                    "mountpoint" => mapping.mountpoint = folder(&value, "mountpoint")?,
                    _ => return Err(format!("the saltenv '{saltenv}' has no setting '{key}'")),
                }
            }
        }
        Ok(mappings)
    }

    /// `kind` is `whitelist` or `blacklist`.
    pub fn patterns(&self, kind: &str) -> Patterns {
        let lists = ["saltenv", "env"].map(|name| self.list(&format!("{name}_{kind}")));
        let compile = |text: String| (Regex::new(&text, Flags::NONE).ok(), text);
        Patterns(lists.into_iter().flatten().map(compile).collect())
    }
}

/// Each is a name, a glob or a regular expression.
pub(super) struct Patterns(Vec<(Option<Regex>, String)>);

impl Patterns {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn match_name(&self, name: &str) -> bool {
        let fits = |regex: &Regex| matches!(regex.match_whole(name), Ok(Some(_)));
        self.0.iter().any(|(regex, text)| glob::matches(text, name) || regex.iter().any(fits))
    }
}

fn text(value: &Value) -> Option<String> {
    Some(value.to_string()).filter(|text| !value.is_null() && !text.is_empty())
}

fn folder(value: &Value, key: &str) -> Result<Option<String>, String> {
    let read = |text: String| {
        normalize(text.trim_start_matches("salt://").trim_start_matches('/'))
            .ok_or_else(|| format!("`{key}` leads out of its tree"))
    };
    (!value.is_null()).then(|| read(value.to_string())).transpose()
}

/// Salt writes settings as a list of mappings.
fn pairs(list: &Value) -> Result<Map, String> {
    let mut all = Map::new();
    for item in list.one_or_many().iter().filter(|item| !item.is_null()) {
        all.extend(item.as_map().ok_or("each setting must be written `- NAME: VALUE`")?.clone());
    }
    Ok(all)
}
