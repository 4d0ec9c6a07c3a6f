//! Data that templates and native functions share and change in place.

mod containers;
mod convert;
mod merge;
mod undefined;
mod walk;

use std::fmt;

use minijinja::Value;
use minijinja::value::ValueKind;
use saltern_core::{Arguments, CallError};

use crate::error::call_error;

pub(crate) use containers::{Dict, List};
pub(crate) use convert::{from_data, to_data};
pub use merge::MergeStrategy;
pub(crate) use undefined::{Missing, Undefined, defined, present};
pub(crate) use walk::{ValueSet, Walk, deep_copy, equal, is_hashable};

/// A value as a Python variable holds it: a clone is another name for the same list or mapping.
///
/// Methods for mappings find nothing in any other value and leave it alone; so do those for lists.
/// Whatever walks a whole value fails on one that holds itself or is nested too deeply.
#[derive(Clone)]
pub struct Live(pub(crate) Value);

impl Live {
    pub fn null() -> Self {
        Self(Value::from(()))
    }

    /// A new, empty mapping. Collect pairs for one with entries.
    pub fn map() -> Self {
        Self(Dict::of([]))
    }

    pub fn list(items: impl IntoIterator<Item = Live>) -> Self {
        Self(List::of(items.into_iter().map(|item| item.0)))
    }

    /// A copy as plain data. Lazy entries are computed.
    pub fn to_value(&self) -> Result<saltern_value::Value, CallError> {
        to_data(&self.0).map_err(call_error)
    }

    /// A copy that shares no list or mapping with this one. Lazy entries stay lazy.
    pub fn deep_copy(&self) -> Result<Self, CallError> {
        deep_copy(&self.0).map(Self).map_err(call_error)
    }

    /// As [`Self::deep_copy`], but each part is copied when it is first reached, so the original
    /// should not change meanwhile. Reading a few keys of a large mapping costs little.
    pub fn copy_on_demand(&self) -> Self {
        Self(containers::copy_on_demand(self.0.clone()))
    }

    /// Python's `==`.
    pub fn equals(&self, other: &Self) -> Result<bool, CallError> {
        equal(&self.0, &other.0).map_err(call_error)
    }

    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }

    pub fn is_map(&self) -> bool {
        Dict::view(&self.0).is_some()
    }

    /// Whether this is a list or a tuple.
    pub fn is_list(&self) -> bool {
        List::view(&self.0).is_some()
    }

    pub fn is_truthy(&self) -> bool {
        self.0.is_true()
    }

    /// What this is, for a message: "a list", "text".
    pub fn kind(&self) -> &'static str {
        describe(&self.0)
    }

    pub fn as_str(&self) -> Option<&str> {
        as_text(&self.0)
    }

    pub fn as_bool(&self) -> Option<bool> {
        (self.0.kind() == ValueKind::Bool).then(|| self.0.is_true())
    }

    pub fn as_int(&self) -> Option<i64> {
        self.0.as_i64().filter(|_| self.0.is_integer())
    }

    /// A mapping's entry.
    pub fn get(&self, key: impl Into<Live>) -> Option<Live> {
        Dict::view(&self.0)?.get(&key.into().0).map(Self)
    }

    /// Sets a mapping's entry. An existing key keeps its place.
    pub fn insert(&self, key: impl Into<Live>, value: impl Into<Live>) {
        if let Some(dict) = Dict::view(&self.0) {
            dict.insert(key.into().0, value.into().0);
        }
    }

    /// Sets a mapping's entry to what `compute` gives when it is first read.
    pub fn insert_lazy(
        &self,
        key: &str,
        compute: impl FnOnce() -> saltern_value::Value + Send + 'static,
    ) {
        self.insert(key, Self(containers::lazy(move || from_data(&compute()))));
    }

    /// Takes out a mapping's entry.
    pub fn remove(&self, key: impl Into<Live>) -> Option<Live> {
        Dict::view(&self.0)?.remove(&key.into().0).map(Self)
    }

    /// A mapping's keys. No lazy entry is computed.
    pub fn keys(&self) -> Vec<Live> {
        Dict::view(&self.0).into_iter().flat_map(Dict::keys).map(Self).collect()
    }

    /// A mapping's keys with their values.
    pub fn entries(&self) -> Vec<(Live, Live)> {
        let entries = Dict::view(&self.0).into_iter().flat_map(Dict::entries);
        entries.map(|(key, value)| (Self(key), Self(value))).collect()
    }

    /// A list's items.
    pub fn items(&self) -> Vec<Live> {
        List::view(&self.0).into_iter().flat_map(List::items).map(Self).collect()
    }

    /// Appends to a list.
    pub fn push(&self, item: impl Into<Live>) {
        if let Some(list) = List::view(&self.0) {
            list.lock().push(item.into().0);
        }
    }

    /// The value under a key such as `nginx:servers:0:port`, found as `pillar.get` finds it.
    pub fn traverse(&self, key: &str, delimiter: &str) -> Option<Live> {
        if delimiter.is_empty() {
            return self.step(key);
        }
        key.split(delimiter).try_fold(self.clone(), |value, part| value.step(part))
    }

    /// One step of [`Self::traverse`]. In a list, the mappings among its items are searched first.
    pub(crate) fn step(&self, part: &str) -> Option<Live> {
        let number = part.parse::<i64>().ok();
        if let Some(list) = List::view(&self.0) {
            let key = number.map_or_else(|| Live::from(part), Live::from);
            let embedded = list.items().into_iter().find_map(|item| Self(item).get(key.clone()));
            return embedded.or_else(|| list.at(number?).map(Self));
        }
        // YAML makes numbers and booleans of keys that the path can only spell as text.
        self.get(part).or_else(|| match part {
            "True" | "true" | "TRUE" | "Yes" | "yes" | "YES" | "On" | "on" | "ON" => self.get(true),
            "False" | "false" | "FALSE" | "No" | "no" | "NO" | "Off" | "off" | "OFF" => {
                self.get(false)
            }
            "None" | "null" | "~" => self.get(Self::null()),
            _ if part.contains('.') => self.get(Self(part.parse::<f64>().ok()?.into())),
            _ => self.get(number?),
        })
    }
}

impl Default for Live {
    fn default() -> Self {
        Self::null()
    }
}

/// Python's `str()`.
impl fmt::Display for Live {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_str() {
            Some(text) => out.pad(text),
            None => fmt::Debug::fmt(self, out),
        }
    }
}

/// Python's `repr()`.
impl fmt::Debug for Live {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_value() {
            Ok(value) => fmt::Debug::fmt(&value, out),
            Err(_) => out.write_str("..."),
        }
    }
}

/// The arguments of a call from a template.
#[derive(Clone, Debug, Default)]
pub struct LiveArguments {
    pub positional: Vec<Live>,
    pub keywords: Vec<(String, Live)>,
}

impl LiveArguments {
    /// A copy as plain data, for a function that cannot alias.
    pub fn to_arguments(&self) -> Result<Arguments, CallError> {
        let keywords =
            self.keywords.iter().map(|(name, value)| Ok((name.as_str(), value.to_value()?)));
        Ok(Arguments {
            positional: self.positional.iter().map(Live::to_value).collect::<Result<_, _>>()?,
            keywords: keywords.collect::<Result<_, CallError>>()?,
        })
    }
}

impl From<Arguments> for LiveArguments {
    fn from(arguments: Arguments) -> Self {
        let keywords = arguments.keywords.iter();
        Self {
            positional: arguments.positional.iter().map(Live::from).collect(),
            keywords: keywords.map(|(name, value)| (name.to_string(), value.into())).collect(),
        }
    }
}

/// The text of a string. `Value::as_str` also answers for bytes.
pub(crate) fn as_text(value: &Value) -> Option<&str> {
    value.as_str().filter(|_| value.kind() == ValueKind::String)
}

/// The name of the value's type in Python.
pub(crate) fn type_name(value: &Value) -> &'static str {
    match value.kind() {
        ValueKind::None => "NoneType",
        ValueKind::Bool => "bool",
        ValueKind::Number if value.is_integer() => "int",
        ValueKind::Number => "float",
        ValueKind::String => "str",
        ValueKind::Bytes => "bytes",
        ValueKind::Seq if List::view(value).is_some_and(List::is_tuple) => "tuple",
        ValueKind::Seq => "list",
        ValueKind::Map if Dict::view(value).is_some() => "dict",
        _ => "template",
    }
}

pub(crate) fn describe(value: &Value) -> &'static str {
    match value.kind() {
        _ if Undefined::view(value).is_some() => "an undefined value",
        ValueKind::None => "null",
        ValueKind::Bool => "a boolean",
        ValueKind::Number if value.is_integer() => "an integer",
        ValueKind::Number => "a decimal number",
        ValueKind::String => "text",
        ValueKind::Bytes => "bytes",
        ValueKind::Seq => "a list",
        ValueKind::Map if Dict::view(value).is_some() => "a mapping",
        _ => "an object",
    }
}
