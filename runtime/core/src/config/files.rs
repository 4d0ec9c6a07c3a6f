//! Reads a config file and those it includes.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use saltern_value::{Map, Value, glob};

use crate::{Diagnostic, Location};

/// What the files say, before defaults.
#[derive(Default)]
pub struct Settings {
    pub values: Map,
    /// Where each key was set, in order. Without the source line, which may hold a secret.
    pub origins: HashMap<String, Vec<Location>>,
    pub warnings: Vec<String>,
    /// Whether a file that this process may not read counts as empty.
    pub skips_denied: bool,
    /// If there is such a list, a faulty file goes on it and counts as empty.
    pub faults: Option<Vec<Diagnostic>>,
}

impl Settings {
    /// Reads `main`, the files that `folder_key` names or else `folder_pattern`, then `include`.
    pub fn read(
        self,
        main: &Path,
        folder_key: &str,
        folder_pattern: &str,
    ) -> Result<Self, Diagnostic> {
        let mut settings = self;
        let mut values = settings.read_file(main)?;
        let folder = values.get(folder_key).cloned().unwrap_or_else(|| folder_pattern.into());
        let include = values["include"].clone();
        let mut chain = vec![main.to_owned()];
        values.extend(settings.include(&folder, &mut chain, false)?);
        values.extend(settings.include(&include, &mut chain, true)?);
        Ok(Self { values, ..settings })
    }

    /// Lays the `.conf` files of a folder beside `main` over what has been read.
    pub fn add_folder(&mut self, main: &Path, folder: &Path) -> Result<(), Diagnostic> {
        let literal = |c: char| if "*?[".contains(c) { format!("[{c}]") } else { c.into() };
        let folder = String::from_iter(folder.to_string_lossy().chars().map(literal));
        let added =
            self.include(&format!("{folder}/*.conf").into(), &mut vec![main.into()], false)?;
        self.values.extend(added);
        Ok(())
    }

    /// Merges the files that `patterns` name, relative to the last file of `chain`.
    fn include(
        &mut self,
        patterns: &Value,
        chain: &mut Vec<PathBuf>,
        must_match: bool,
    ) -> Result<Map, Diagnostic> {
        let folder =
            chain.last().and_then(|file| file.parent()).unwrap_or(Path::new("/")).to_owned();
        let mut merged = Map::new();
        for pattern in patterns.one_or_many().iter().filter(|pattern| pattern.is_truthy()) {
            let pattern = pattern.to_string();
            let mut files = match (pattern.strip_prefix("~/"), env::home_dir()) {
                (Some(rest), Some(home)) => expand(&home, rest),
                _ => expand(&folder, &pattern),
            };
            files.retain(|file| file.is_file());
            if files.is_empty() && must_match {
                self.warnings.push(format!("the config's include '{pattern}' matches no files"));
            }
            for file in files {
                let real = |path: &PathBuf| path.canonicalize().ok();
                if chain.iter().any(|outer| real(outer) == real(&file)) {
                    return Err(Diagnostic::new("a config file includes itself")
                        .at(Location::file(file.to_string_lossy())));
                }
                let mut values = self.read_file(&file)?;
                chain.push(file);
                let nested = self.include(&values["include"], chain, must_match)?;
                chain.pop();
                values.extend(nested);
                merge(&mut merged, values);
            }
        }
        Ok(merged)
    }

    fn read_file(&mut self, path: &Path) -> Result<Map, Diagnostic> {
        self.parse_file(path).or_else(|mut fault| {
            let Some(faults) = &mut self.faults else { return Err(fault) };
            fault.location.get_or_insert_with(|| Location::file(path.to_string_lossy()).into());
            faults.push(fault);
            Ok(Map::new())
        })
    }

    fn parse_file(&mut self, path: &Path) -> Result<Map, Diagnostic> {
        let name = path.to_string_lossy();
        let text = match crate::text::read(path) {
            Ok(text) => text,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Map::new()),
            Err(error) if error.kind() == ErrorKind::PermissionDenied && self.skips_denied => {
                return Ok(Map::new());
            }
            Err(error) => {
                let fault = Diagnostic::new(format!("cannot read the config file {name}: {error}"));
                return Err(match error.kind() {
                    ErrorKind::InvalidData => fault,
                    _ => fault.hint("name another config folder with -c"),
                });
            }
        };
        let at_line = |line| Location { line: Some(line), ..Location::file(name.clone()) };
        let document = saltern_yaml::load_document(&text).map_err(|error| {
            Diagnostic::new(format!("the config is not valid YAML: {}", error.message))
                .at(at_line(error.line))
        })?;
        let values = match document.value {
            Value::Map(values) => values,
            Value::Null => Map::new(),
            other => {
                return Err(Diagnostic::new(format!(
                    "the config must be a mapping of keys, not {}",
                    other.kind()
                ))
                .at(Location::file(name))
                .hint("write each setting as `key: value`, with a space after the colon"));
            }
        };
        for (key, line) in values.keys().zip(document.key_lines) {
            self.origins.entry(key.to_string()).or_default().push(at_line(line));
        }
        Ok(values)
    }
}

/// Included files add to each other's mappings and lists.
fn merge(into: &mut Map, from: Map) {
    for (key, value) in from {
        match (into.get_mut(&key), value) {
            (Some(Value::Map(old)), Value::Map(new)) => merge(old, new),
            (Some(Value::List(old)), Value::List(mut new)) => {
                new.retain(|item| !old.contains(item));
                old.extend(new);
            }
            (_, value) => drop(into.insert(key, value)),
        }
    }
}

/// The existing paths that a shell pattern names, sorted. A relative one starts at `folder`.
pub fn expand(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut paths = vec![folder.to_owned()];
    for part in Path::new(pattern) {
        let part = part.to_string_lossy();
        if !glob::is_pattern(&part) {
            paths.iter_mut().for_each(|path| path.push(&*part));
            continue;
        }
        let fits = |name: &str| {
            glob::matches(&part, name) && (part.starts_with('.') || !name.starts_with('.'))
        };
        paths = (paths.iter().flat_map(fs::read_dir).flatten().flatten())
            .filter(|entry| fits(&entry.file_name().to_string_lossy()))
            .map(|entry| entry.path())
            .collect();
    }
    paths.retain(|path| path.exists());
    paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}
