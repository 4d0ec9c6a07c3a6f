//! `extend` and `exclude`: what one SLS file does to the declarations of another.

use saltern_value::{Value, glob};

use crate::high::{Body, Declaration, item_key};
use crate::origin::Origin;
use crate::{Errors, HashMap, HashSet, High, requisite, unless_errors};

/// The IDs and SLS patterns that a run leaves out.
#[derive(Default)]
pub(crate) struct Exclusions {
    ids: HashSet<String>,
    names: HashSet<String>,
    patterns: Vec<String>,
}

impl Exclusions {
    pub fn new(entries: &[Value]) -> Self {
        let mut exclusions = Self::default();
        for entry in entries {
            exclusions.ids.extend(entry.get("id").map(Value::to_string));
            match entry.as_str().or(entry["sls"].as_str()) {
                Some(sls) if glob::is_pattern(sls) => exclusions.patterns.push(sls.to_owned()),
                sls => exclusions.names.extend(sls.map(str::to_owned)),
            }
        }
        exclusions
    }

    pub fn covers(&self, id: &str, origin: &Origin) -> bool {
        self.ids.contains(id) || self.covers_file(origin)
    }

    fn covers_file(&self, origin: &Origin) -> bool {
        origin.sls.as_deref().is_some_and(|sls| {
            self.names.contains(sls) || self.patterns.iter().any(|glob| glob::matches(glob, sls))
        })
    }
}

impl High {
    pub(crate) fn apply_extensions(&mut self, exclusions: &Exclusions) -> Result<(), Errors> {
        let mut errors = Errors::new();
        let mut by_name = None;
        for (id, extension) in std::mem::take(&mut self.extensions) {
            if exclusions.covers_file(&extension.origin) {
                continue;
            }
            let target = self.declarations.get_index_of(&id).or_else(|| {
                let by_name = by_name.get_or_insert_with(|| self.unique_names());
                *by_name.get(&(extension.bodies.first()?.module.clone(), id.clone()))?
            });
            let Some(target) = target else {
                let origin = &extension.origin;
                let message = format!(
                    "Cannot extend ID '{id}' in '{origin}'. It is not part of the high state."
                );
                errors.push(origin.error(&id, message).hint("include the SLS that declares it"));
                continue;
            };
            self.declarations[target].extend(extension);
        }
        unless_errors((), errors)
    }

    /// The declaration for each module and `name`, or `None` where several have it.
    fn unique_names(&self) -> HashMap<(String, String), Option<usize>> {
        let mut names = HashMap::default();
        for (index, declaration) in self.declarations.values().enumerate() {
            for body in &declaration.bodies {
                if let Some((_, name)) = body.arguments().filter(|(key, _)| **key == "name").last()
                {
                    let entry = names.entry((body.module.clone(), name.to_string()));
                    entry.and_modify(|unique| *unique = None).or_insert(Some(index));
                }
            }
        }
        names
    }
}

impl Declaration {
    fn extend(&mut self, extension: Self) {
        for added in extension.bodies {
            match self.bodies.iter_mut().find(|body| body.module == added.module) {
                Some(body) => added.items.into_iter().for_each(|item| body.extend(item)),
                None => self.bodies.push(added),
            }
        }
    }
}

impl Body {
    fn extend(&mut self, added: Value) {
        let key = item_key(&added);
        let replaces = |item: &Value| match (key, item_key(item)) {
            (Some("name"), Some("names")) => true,
            (Some(key), Some(other)) => key == other,
            _ => added.as_str().is_some() && item.as_str().is_some(),
        };
        let mut is_new = true;
        for item in self.items.iter_mut().filter(|item| replaces(item)) {
            is_new = false;
            let appended = key.filter(|key| requisite::is_forward(key));
            let present = appended.and_then(|key| item.as_map_mut()?.get_mut(key));
            match (present, appended.and_then(|key| added[key].as_list())) {
                (Some(Value::List(present)), Some(more)) => present.extend_from_slice(more),
                _ => item.clone_from(&added),
            }
        }
        if is_new {
            self.items.push(added);
        }
    }
}
