//! How a function describes itself, whether it is native or in a module.

use std::fmt::{self, Display, Formatter};

use saltern_value::Value;

/// The six kinds of module; each is a WIT world. One component may be of several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ModuleKind {
    Execution,
    State,
    Runner,
    Proxy,
    Resource,
    Cloud,
}

impl ModuleKind {
    pub const ALL: [Self; 6] =
        [Self::Execution, Self::State, Self::Runner, Self::Proxy, Self::Resource, Self::Cloud];

    pub fn name(self) -> &'static str {
        match self {
            Self::Execution => "execution",
            Self::State => "state",
            Self::Runner => "runner",
            Self::Proxy => "proxy",
            Self::Resource => "resource",
            Self::Cloud => "cloud",
        }
    }

    /// The kinds of module that may answer a call of this kind: a driver has execution functions too.
    pub fn answered_by(&self) -> &[Self] {
        match self {
            Self::Execution => &[Self::Execution, Self::Proxy, Self::Resource],
            other => std::slice::from_ref(other),
        }
    }

    /// The WIT interface that a module of this kind exports.
    pub fn interface(self) -> &'static str {
        match self {
            Self::Execution => "execution-functions",
            Self::State => "state-functions",
            Self::Runner => "runner-functions",
            Self::Proxy => "proxy-functions",
            Self::Resource => "resource-functions",
            Self::Cloud => "cloud-functions",
        }
    }

    /// The folder of a file root that holds modules of this kind.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Execution => "_modules",
            Self::State => "_states",
            Self::Runner => "_runners",
            Self::Proxy => "_proxy",
            Self::Resource => "_resources",
            Self::Cloud => "_clouds",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// Without the module's name.
    pub name: String,
    pub doc: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub doc: String,
    pub kind: ParameterKind,
    /// For people: "text", "list of text".
    pub type_name: String,
    /// What an optional parameter is when left out.
    pub default: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Required,
    Optional,
    /// Takes the remaining positional arguments.
    Rest,
    /// Takes the keywords that no other parameter names.
    Extra,
}

impl Function {
    pub fn declares(&self, name: &str) -> bool {
        self.parameters.iter().any(|parameter| parameter.name == name)
    }
}

/// As in a Python signature: `name`, `mode=None`, `*args`.
impl Display for Parameter {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.kind {
            ParameterKind::Required => out.write_str(&self.name),
            ParameterKind::Optional => write!(out, "{}={:?}", self.name, self.default),
            ParameterKind::Rest => write!(out, "*{}", self.name),
            ParameterKind::Extra => write!(out, "**{}", self.name),
        }
    }
}
