//! The kinds of requisite, and the references to other states that they hold.

use std::fmt::{self, Display, Formatter};

use saltern_value::{Map, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Kind {
    Require,
    RequireAny,
    Watch,
    WatchAny,
    Prereq,
    Onfail,
    OnfailAny,
    OnfailAll,
    Onchanges,
    OnchangesAny,
    /// The other end of a `prereq`: its target waits for the state that named it.
    Prerequired,
}

impl Kind {
    /// The kinds that a state can write, in the order in which Salt resolves them.
    pub const WRITTEN: [Self; 10] = [
        Self::Require,
        Self::RequireAny,
        Self::Watch,
        Self::WatchAny,
        Self::Prereq,
        Self::Onfail,
        Self::OnfailAny,
        Self::OnfailAll,
        Self::Onchanges,
        Self::OnchangesAny,
    ];

    pub fn keyword(self) -> &'static str {
        match self {
            Self::Require => "require",
            Self::RequireAny => "require_any",
            Self::Watch => "watch",
            Self::WatchAny => "watch_any",
            Self::Prereq => "prereq",
            Self::Onfail => "onfail",
            Self::OnfailAny => "onfail_any",
            Self::OnfailAll => "onfail_all",
            Self::Onchanges => "onchanges",
            Self::OnchangesAny => "onchanges_any",
            Self::Prerequired => "prerequired",
        }
    }

    pub fn from_keyword(keyword: &str) -> Option<Self> {
        Self::WRITTEN.into_iter().find(|kind| kind.keyword() == keyword)
    }
}

/// Whether an argument lists states that this one depends on. `extend` adds to such a list.
pub(crate) fn is_forward(keyword: &str) -> bool {
    keyword == "listen" || Kind::from_keyword(keyword).is_some()
}

/// For `require_in` and the like, the requisite that it gives to the states that it names.
pub(crate) fn reversed(keyword: &str) -> Option<Kind> {
    Kind::from_keyword(keyword.strip_suffix("_in")?)
}

pub(crate) fn is_requisite(keyword: &str) -> bool {
    let keyword = keyword.strip_suffix("_in").unwrap_or(keyword);
    keyword == "use" || is_forward(keyword)
}

/// Appends to the requisite `keyword` among a state's arguments.
pub(crate) fn add(arguments: &mut Map, keyword: &str, references: impl IntoIterator<Item = Value>) {
    let list = arguments.entry(keyword.into()).or_default();
    if let Value::List(present) = list {
        return present.extend(references);
    }
    *list = list.one_or_many().iter().cloned().chain(references).collect();
}

/// One item of a requisite: `file: /etc/motd`, `sls: nginx`, or a bare ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reference<'a> {
    /// A state module, `sls`, or `id` for any module.
    pub module: &'a str,
    /// An ID, a name or a pattern.
    pub target: &'a str,
}

impl<'a> Reference<'a> {
    /// Reads an item. One without a target, which templates often leave, means nothing.
    pub fn parse(item: &'a Value) -> Result<Option<Self>, String> {
        match item {
            Value::Str(target) => Ok(Some(Self { module: "id", target })),
            Value::Map(entry) if entry.len() == 1 => {
                entry.first().map_or(Ok(None), |(module, target)| Self::from_pair(module, target))
            }
            _ => Err(format!("{item} is not formed as a single key dictionary")),
        }
    }

    pub fn from_pair(module: &'a Value, target: &'a Value) -> Result<Option<Self>, String> {
        let Some(module) = module.as_str() else {
            return Err(format!("{module} is not the name of a state module"));
        };
        if let Some((bare, _)) = module.split_once('.') {
            return Err(format!("'{module}' must not contain dots, did you mean '{bare}'?"));
        }
        match target {
            Value::Str(target) => Ok(Some(Self { module, target })),
            Value::Null => Ok(None),
            _ => Err(format!("'{module}: {target}' must have a string as the value")),
        }
    }

    /// Reads an `_in` requisite, a `use` or a `listen`, where Salt takes a mapping as well as a list.
    pub fn parse_loosely(value: &'a Value) -> Result<Vec<Self>, String> {
        let mut references = Vec::new();
        for item in value.one_or_many() {
            match item {
                Value::Map(entries) => {
                    for (module, target) in entries {
                        references.extend(Self::from_pair(module, target)?);
                    }
                }
                Value::Null => {}
                _ => references.extend(Self::parse(item)?),
            }
        }
        Ok(references)
    }

    pub fn is_bare(self) -> bool {
        self.module == "id"
    }

    pub fn is_sls(self) -> bool {
        self.module == "sls"
    }
}

impl Display for Reference<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.module, self.target)
    }
}
