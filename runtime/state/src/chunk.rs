//! Salt's "low chunks": one call of one state function each.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use saltern_core::Diagnostic;
use saltern_value::{Map, Value};

use crate::high::{Body, Declaration};
use crate::origin::Origin;
use crate::requisite::Kind;
use crate::{IndexMap, requisite};

#[derive(Clone, Debug)]
pub(crate) struct Chunk {
    pub id: String,
    pub module: String,
    pub function: String,
    /// The `name` argument as text.
    pub name: String,
    /// Every argument, global ones and `name` included.
    pub arguments: Map,
    pub origin: Origin,
    /// Its place under `names`, counted from 1; 0 without `names`.
    pub name_number: usize,
    /// Requisites that many states gave it and many others through `_in`. They are kept once for
    /// all those chunks, and so not among the arguments.
    pub shared_requisites: Vec<(Kind, Arc<[Value]>)>,
}

/// An argument that changes other states or copies from them: an `_in` requisite or a `use`.
///
/// These are kept apart from a chunk's arguments because each one counts when a state repeats it.
pub(crate) struct Link {
    /// The chunks that it was written on.
    pub sources: std::ops::Range<usize>,
    /// How a requisite names those chunks: by ID, or by name if it is written under one of `names`.
    pub source_key: String,
    pub keyword: String,
    pub references: Value,
}

#[derive(Default)]
pub(crate) struct Lowered {
    pub chunks: Vec<Chunk>,
    pub links: Vec<Link>,
}

impl Lowered {
    pub fn new(declarations: IndexMap<String, Declaration>) -> Self {
        let mut lowered =
            Self { chunks: Vec::with_capacity(declarations.len()), links: Vec::new() };
        for (id, declaration) in declarations {
            for body in declaration.bodies {
                lowered.add(&id, body, &declaration.origin);
            }
        }
        lowered
    }

    fn add(&mut self, id: &str, body: Body, origin: &Origin) {
        let links = linking_arguments(&body.items);
        let mut chunk = Chunk::new(id, &body.module, "", origin.clone());
        let mut names = IndexMap::default();
        for item in body.items {
            match item {
                Value::Str(function) => chunk.function = function,
                Value::Map(arguments) => {
                    for (key, value) in arguments {
                        match (key.as_str(), value) {
                            (Some("names"), entries) => {
                                names.extend(entries.one_or_many().iter().map(split_names_entry));
                            }
                            (Some("name"), name @ Value::Str(_)) => chunk.rename(name),
                            (Some("name"), _) => chunk.rename(id.into()),
                            (Some("state" | "fun"), _) => {}
                            (_, value) => drop(chunk.arguments.insert(key, value)),
                        }
                    }
                }
                _ => {}
            }
        }
        let first = self.chunks.len();
        for (index, (name, items)) in names.iter().enumerate() {
            let mut named = Chunk { name_number: index + 1, ..chunk.clone() };
            named.rename(name.clone());
            for (key, value) in items.iter().filter_map(Value::as_map).flatten() {
                match key.as_str() {
                    Some("name") => named.rename(value.clone()),
                    _ => drop(named.arguments.insert(key, value)),
                }
            }
            let name = named.name.clone();
            self.chunks.push(named);
            self.link(self.chunks.len() - 1, &name, linking_arguments(items));
        }
        if names.is_empty() {
            self.chunks.push(chunk);
        }
        self.link(first, id, links);
    }

    /// Records links for the chunks from `first` on.
    fn link(&mut self, first: usize, source_key: &str, arguments: Vec<(String, Value)>) {
        let sources = first..self.chunks.len();
        self.links.extend(arguments.into_iter().map(|(keyword, references)| Link {
            sources: sources.clone(),
            source_key: source_key.to_owned(),
            keyword,
            references,
        }));
    }
}

fn linking_arguments(items: &[Value]) -> Vec<(String, Value)> {
    let is_link = |key: &str| matches!(key, "use" | "use_in") || requisite::reversed(key).is_some();
    let arguments = items.iter().filter_map(Value::as_map).flatten();
    let links = arguments.filter(|(key, _)| key.as_str().is_some_and(is_link));
    links.map(|(key, value)| (key.to_string(), value.clone())).collect()
}

/// An entry of `names` is a name, or a mapping from a name to arguments of its own.
fn split_names_entry(entry: &Value) -> (Value, Vec<Value>) {
    match entry.as_map().and_then(|entry| entry.first()) {
        Some((name, items)) => (name.clone(), items.one_or_many().to_vec()),
        None => (entry.clone(), Vec::new()),
    }
}

impl Chunk {
    pub fn new(id: &str, module: &str, function: &str, origin: Origin) -> Self {
        let mut arguments = Map::new();
        arguments.reserve(7);
        arguments.insert("name", id);
        Self {
            id: id.to_owned(),
            module: module.to_owned(),
            function: function.to_owned(),
            name: id.to_owned(),
            arguments,
            origin,
            name_number: 0,
            shared_requisites: Vec::new(),
        }
    }

    pub fn rename(&mut self, name: Value) {
        self.name = name.to_string();
        self.arguments.insert("name", name);
    }

    /// The key of its result.
    pub fn tag(&self) -> String {
        [&self.module, &self.id, &self.name, &self.function].map(String::as_str).join("_|-")
    }

    /// As in `file.managed`.
    pub fn full_function(&self) -> String {
        [self.module.as_str(), &self.function].join(".")
    }

    /// Adds its shared requisites with a wanted keyword to a copy of its arguments.
    pub fn spell_out_shared(&self, arguments: &mut Map, is_wanted: impl Fn(&str) -> bool) {
        for (kind, references) in &self.shared_requisites {
            if is_wanted(kind.keyword()) {
                requisite::add(arguments, kind.keyword(), references.iter().cloned());
            }
        }
    }

    /// The same state as a call of its module's `mod_watch`.
    pub fn as_watcher(&self) -> Self {
        let mut watcher = Self { function: "mod_watch".to_owned(), ..self.clone() };
        watcher.arguments.insert("sfun", &self.function);
        watcher
    }

    pub fn error(&self, message: impl ToString) -> Diagnostic {
        self.origin.error(&self.id, message)
    }

    pub fn invalid_requisite(&self, keyword: &str, problem: &str) -> Diagnostic {
        let (id, sls) = (&self.id, self.origin.sls());
        self.error(format!("Invalid {keyword} in state '{id}' in SLS '{sls}': {problem}"))
    }
}

/// As a requisite would name it.
impl Display for Chunk {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.module, self.id)
    }
}
