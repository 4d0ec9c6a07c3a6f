//! Which files react to which tags.

use std::fs;
use std::path::{Path, PathBuf};

use saltern_core::{Diagnostic, Location};
use saltern_value::{Value, glob, map};

use crate::roots::Stamp;

#[derive(Clone)]
struct Route {
    pattern: String,
    /// As written: one name, or a list.
    files: Value,
}

#[derive(Default)]
pub(super) struct Routes {
    configured: Vec<Route>,
    /// The file that holds `configured`, if the config does not.
    file: Option<(PathBuf, Option<Stamp>)>,
    added: Vec<Route>,
}

impl Routes {
    pub fn read(setting: &Value) -> Result<Self, Diagnostic> {
        match setting.as_str().filter(|path| !path.is_empty()) {
            Some(path) => {
                let file = Some((path.into(), stamp(path.as_ref())));
                Ok(Self { file, configured: read_file(path.as_ref())?, ..Self::default() })
            }
            None => Ok(Self { configured: parse(setting)?, ..Self::default() }),
        }
    }

    /// A file that no longer reads leaves its last routes in force.
    fn all(&mut self) -> impl Iterator<Item = &Route> {
        if let Some((path, last)) = &mut self.file {
            let now = stamp(path);
            if std::mem::replace(last, now) != now {
                match read_file(path) {
                    Ok(routes) => self.configured = routes,
                    Err(fault) => tracing::error!("the reactor keeps its last map: {fault}"),
                }
            }
        }
        self.configured.iter().chain(&self.added)
    }

    /// In order. A file that two patterns name runs once.
    pub fn files_for(&mut self, tag: &str) -> Vec<String> {
        let routes = self.all().filter(|route| glob::matches(&route.pattern, tag));
        let names = routes.flat_map(|route| route.files.one_or_many()).map(Value::to_string);
        Vec::from_iter(indexmap::IndexSet::<String>::from_iter(names))
    }

    pub fn list(&mut self) -> Value {
        self.all().map(|route| map! { &route.pattern => &route.files }).collect()
    }

    /// False if the pattern has a route already.
    pub fn add(&mut self, pattern: &str, files: &Value) -> Result<bool, Diagnostic> {
        let entry = map! { pattern => files.one_or_many().to_vec() };
        let new = parse(&Value::from_iter([entry]))?;
        let is_new = !self.all().any(|route| route.pattern == pattern);
        self.added.extend(new.into_iter().filter(|_| is_new));
        Ok(is_new)
    }

    pub fn delete(&mut self, pattern: &str) -> bool {
        let exists = self.all().any(|route| route.pattern == pattern);
        for routes in [&mut self.configured, &mut self.added] {
            routes.retain(|route| route.pattern != pattern);
        }
        exists
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().as_ref().map(Stamp::from)
}

fn read_file(path: &Path) -> Result<Vec<Route>, Diagnostic> {
    let name = path.display().to_string();
    let text = saltern_core::text::read(path)
        .map_err(|error| Diagnostic::new(format!("cannot read the reactor map {name}: {error}")))?;
    let entries = saltern_yaml::load(&text).map_err(|fault| {
        Diagnostic::new(format!("invalid YAML: {}", fault.message))
            .at(Location::line(&name, fault.line, &text))
    })?;
    parse(&entries).map_err(|fault| fault.at(Location::file(name)))
}

fn parse(entries: &Value) -> Result<Vec<Route>, Diagnostic> {
    let malformed = || {
        Diagnostic::new("`reactor` must be a list of tags, each with a file or a list of files")
            .hint("write each entry as `- 'salt/minion/*/start': [/srv/reactor/start.sls]`")
    };
    let entries = match entries {
        Value::List(entries) => entries,
        nothing if !nothing.is_truthy() => return Ok(Vec::new()),
        _ => return Err(malformed()),
    };
    let mut routes = Vec::new();
    for entry in entries {
        for (pattern, files) in entry.as_map().ok_or_else(malformed)? {
            let files = if files.is_null() { Value::List(Vec::new()) } else { files.clone() };
            if files.one_or_many().iter().any(|file| file.as_str().is_none()) {
                return Err(malformed());
            }
            routes.push(Route { pattern: pattern.to_string(), files });
        }
    }
    Ok(routes)
}
