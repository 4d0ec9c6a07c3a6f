//! Salt's "high data": declarations as they are written, before requisites mean anything.

use std::sync::Arc;

use saltern_value::{Map, Value, map};

use crate::origin::Origin;
use crate::{Errors, IndexMap, unless_errors};

/// The states of a run, by ID.
#[derive(Debug, Default)]
pub struct High {
    pub(crate) declarations: IndexMap<String, Declaration>,
    pub(crate) extensions: Vec<(String, Declaration)>,
    pub(crate) exclusions: Vec<Value>,
    /// Each file comes before those that it was the first to include.
    pub(crate) files: Vec<SlsFile>,
}

#[derive(Debug)]
pub(crate) struct SlsFile {
    pub sls: Arc<str>,
    /// The file that included this one first.
    pub parent: Option<usize>,
    pub includes: Vec<usize>,
    pub declares_states: bool,
}

/// Everything under one ID.
#[derive(Debug)]
pub(crate) struct Declaration {
    pub origin: Origin,
    pub bodies: Vec<Body>,
}

/// One state module's part of a declaration.
#[derive(Debug)]
pub(crate) struct Body {
    pub module: String,
    /// The function's name as text, and arguments as mappings.
    pub items: Vec<Value>,
}

impl High {
    /// Reads data in the form that `state.show_sls` prints and `state.high` takes.
    pub fn from_value(data: Value) -> Result<Self, Errors> {
        let (mut high, mut errors) = (Self::default(), Errors::new());
        let origin = Origin::default();
        let Value::Map(mut data) = data else {
            return Err(vec![origin.error("", "High data is not a dictionary and is invalid")]);
        };
        for extension in data.remove("__extend__").unwrap_or_default().one_or_many() {
            high.add_extensions(extension.clone(), &origin, &mut errors);
        }
        high.exclusions = data.remove("__exclude__").unwrap_or_default().one_or_many().to_vec();
        high.add_declarations(data, &origin, &mut errors);
        unless_errors(high, errors)
    }

    pub fn is_empty(&self) -> bool {
        self.declarations.is_empty() && self.extensions.is_empty()
    }

    /// Leaves out more: SLS patterns, or mappings with `sls` or `id`.
    pub fn exclude(&mut self, exclusions: impl IntoIterator<Item = Value>) {
        self.exclusions.extend(exclusions);
    }

    pub(crate) fn add_declarations(&mut self, data: Map, origin: &Origin, errors: &mut Errors) {
        for (id, value) in data {
            if id.as_str().is_some_and(|id| id.starts_with("__")) {
                continue;
            }
            let Some((id, declaration)) = Declaration::parse(id, value, origin, errors) else {
                continue;
            };
            let Some(earlier) = self.declarations.get(&id) else {
                self.declarations.insert(id, declaration);
                continue;
            };
            let message = format!(
                "Detected conflicting IDs, SLS IDs need to be globally unique.\n    \
                 The conflicting ID is '{id}' and is found in SLS '{}' and SLS '{origin}'",
                earlier.origin
            );
            errors.push(origin.error(&id, message).hint("rename one, or change it with `extend`"));
        }
    }

    pub(crate) fn add_extensions(&mut self, data: Value, origin: &Origin, errors: &mut Errors) {
        let Value::Map(data) = data else {
            let message = format!("Extension value in SLS '{}' is not a dictionary", origin.sls());
            return errors.push(origin.error("extend", message));
        };
        for (id, value) in data {
            self.extensions.extend(Declaration::parse(id, value, origin, errors));
        }
    }

    /// What `state.show_sls` prints.
    pub fn into_value(self) -> Result<Value, Errors> {
        self.verify()?;
        let mut high = Map::new();
        for (id, declaration) in self.declarations {
            let included_from = included_from(&self.files, &declaration.origin);
            let mut entry = declaration.into_map();
            entry.extend(included_from);
            high.insert(id, entry);
        }
        if !self.extensions.is_empty() {
            let entries = self.extensions.into_iter();
            let entries = entries.map(|(id, extension)| map! { id => extension.into_map() });
            high.insert("__extend__", entries.collect::<Value>());
        }
        if !self.exclusions.is_empty() {
            high.insert("__exclude__", self.exclusions);
        }
        Ok(high.into())
    }
}

/// The entry that lists the files through which an included state came, nearest first.
pub(crate) fn included_from(files: &[SlsFile], origin: &Origin) -> Option<(Value, Value)> {
    let parent = files[origin.file?].parent?;
    let chain = std::iter::successors(Some(parent), |&file| files[file].parent);
    Some(("__sls_included_from__".into(), chain.map(|file| &*files[file].sls).collect()))
}

/// The `__sls__` and `__env__` entries, where they are known.
pub(crate) fn origin_entries(origin: &Origin) -> impl Iterator<Item = (Value, Value)> {
    let entries = [("__sls__", &origin.sls), ("__env__", &origin.saltenv)];
    entries.into_iter().filter_map(|(key, text)| Some((key.into(), text.as_deref()?.into())))
}

impl Declaration {
    fn parse(
        id: Value,
        value: Value,
        origin: &Origin,
        errors: &mut Errors,
    ) -> Option<(String, Self)> {
        let sls = origin.sls();
        let Value::Str(id) = id else {
            let message = format!("ID '{id}' in SLS '{sls}' is {}, not a string", id.kind());
            errors.push(origin.error(&id.to_string(), message).hint("put the ID in quotes"));
            return None;
        };
        let entries = match value {
            Value::Map(entries) => entries,
            Value::Str(function) if function.contains('.') => {
                map! { function => Value::List(vec![]) }
            }
            _ => {
                errors.push(origin.error(&id, format!("ID {id} in SLS {sls} is not a dictionary")));
                return None;
            }
        };
        let mut declaration = Self { origin: origin.clone(), bodies: Vec::new() };
        // Salt numbers the bodies written as `module` before those written as `module.function`.
        let mut undotted = 0;
        for (key, value) in entries {
            let key = key.to_string();
            let error = |message: String| origin.error(&id, message);
            match (key.as_str(), value) {
                ("__sls__", Value::Str(sls)) => declaration.origin.sls = Some(sls.into()),
                ("__env__", Value::Str(name)) => declaration.origin.saltenv = Some(name.into()),
                _ if key.starts_with("__") => {}
                (_, Value::List(items)) => {
                    let body = Body::new(&key, items);
                    if declaration.bodies.iter().any(|other| other.module == body.module) {
                        errors.push(error(format!(
                            "ID '{id}' in SLS '{sls}' contains multiple state declarations of the \
                             same type"
                        )));
                    } else if key.contains('.') {
                        declaration.bodies.push(body);
                    } else {
                        declaration.bodies.insert(undotted, body);
                        undotted += 1;
                    }
                }
                (_, Value::Null) => {
                    let message = format!(
                        "ID '{id}' in SLS '{sls}' contains a short declaration ({key}) with a \
                         trailing colon"
                    );
                    errors.push(error(message).hint("list its arguments, or remove the colon"));
                }
                _ => {
                    let message = format!("State '{id}' in SLS '{sls}' is not formed as a list");
                    let hint =
                        format!("indent each argument under `{key}:`, and start it with `- `");
                    errors.push(origin.error_under(&id, &[&key], message).hint(hint));
                }
            }
        }
        Some((id, declaration))
    }

    fn into_map(self) -> Map {
        let mut entry: Map =
            self.bodies.into_iter().map(|body| (body.module, body.items)).collect();
        entry.extend(origin_entries(&self.origin));
        entry
    }
}

impl Body {
    fn new(key: &str, mut items: Vec<Value>) -> Self {
        let (module, function) = key.split_once('.').unzip();
        items.extend(function.map(Value::from));
        Self { module: module.unwrap_or(key).to_owned(), items }
    }

    pub fn arguments(&self) -> impl Iterator<Item = (&Value, &Value)> {
        self.items.iter().filter_map(Value::as_map).flatten()
    }
}

/// The name of an argument item. Only its first key counts when items are compared.
pub(crate) fn item_key(item: &Value) -> Option<&str> {
    item.as_map()?.first()?.0.as_str()
}
