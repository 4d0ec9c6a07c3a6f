//! The states. Each edits the file in memory; a dry run then tells of the edits in its comment.

use salt::job;
use salt::prelude::*;

use crate::file::{self, File, Syntax, Wanted, difference, note};

/// Keeps options at their values.
#[salt::function]
pub fn options_present(
    /// The file. It is made if it is missing.
    name: String,
    /// A mapping of options for each section. Anything else is an option before the first section.
    sections: Map,
    syntax: Syntax,
    /// Removes every other option and section.
    strict: bool,
    /// Writes no spaces around the separator.
    no_spaces: bool,
) -> Result<Outcome> {
    let mut file = File::read(&name, &syntax)?;
    let is_strict = strict && !sections.is_empty();
    let wanted = file::wanted(sections)?;
    let mut told = String::new();
    let mut changes = file.set(&wanted, no_spaces, |section, key, differs| {
        let verb = if differs { "Changed" } else { "Unchanged" };
        told += &format!("{verb} key {}.\n", located(section, key));
    })?;
    if is_strict {
        remove_others(&mut file, &wanted, &mut changes, &mut told);
    }
    conclude(&file, changes, told)
}

fn remove_others(file: &mut File, wanted: &Wanted, changes: &mut Map, told: &mut String) {
    for name in file.document.section_names() {
        if !wanted.iter().any(|(section, _)| *section == name) {
            changes.insert(&name, difference(file.document.remove_section(&name), ()));
            *told += &format!("Removed section {name}.\n");
        }
    }
    for (section, options) in wanted {
        for key in file.document.options(section).keys().map(Value::to_string) {
            if !options.iter().any(|(kept, _)| *kept == key) {
                note(changes, section, &key, difference(file.document.remove(section, &key), ()));
                let verb = if section.is_empty() { "Removed" } else { "Deleted" };
                *told += &format!("{verb} key {}.\n", located(section, &key));
            }
        }
    }
}

/// Keeps options out of a file.
#[salt::function]
pub fn options_absent(
    /// The file.
    name: String,
    /// A list of keys for each section. A name with none is an option before the first section.
    sections: Map,
    syntax: Syntax,
) -> Result<Outcome> {
    let mut file = File::read(&name, &syntax)?;
    let (mut changes, mut told) = (Map::new(), String::new());
    for (section, keys) in sections {
        let section = section.to_string();
        let (section, keys) = match keys {
            Value::Map(options) => (section, options.keys().map(Value::to_string).collect()),
            keys if keys.as_list().is_some() || file.document.has_section(&section) => {
                (section, Vec::from_value(keys).context("a key")?)
            }
            _ => (String::new(), vec![section]),
        };
        for key in keys {
            let place = located(&section, &key);
            match file.document.remove(&section, &key) {
                Some(old) => {
                    note(&mut changes, &section, &key, old);
                    told += &format!("Deleted key {place}.\n");
                }
                None => told += &format!("Key {place} does not exist.\n"),
            }
        }
    }
    conclude(&file, changes, told)
}

/// Keeps sections in a file. A new one is empty.
#[salt::function]
pub fn sections_present(
    /// The file. It is made if it is missing.
    name: String,
    /// The sections' names.
    sections: Names,
    syntax: Syntax,
) -> Result<Outcome> {
    let mut file = File::read(&name, &syntax)?;
    let (mut changes, mut told) = (Map::new(), String::new());
    for section in sections.0 {
        if file.document.has_section(&section) {
            told += &format!("Section unchanged {section}.\n");
        } else {
            file.document.add_section(&section)?;
            told += &format!("Created new section {section}.\n");
            changes.insert(section, difference((), Map::new()));
        }
    }
    conclude(&file, changes, told)
}

/// Keeps sections out of a file.
#[salt::function]
pub fn sections_absent(
    /// The file.
    name: String,
    /// The sections' names.
    sections: Names,
    syntax: Syntax,
) -> Result<Outcome> {
    let mut file = File::read(&name, &syntax)?;
    let (mut changes, mut told) = (Map::new(), String::new());
    for section in sections.0 {
        match file.document.remove_section(&section) {
            Some(old) => {
                told += &format!("Deleted section {section}.\n");
                changes.insert(section, old);
            }
            None => told += &format!("Section {section} does not exist.\n"),
        }
    }
    conclude(&file, changes, told)
}

/// A list of names, or a mapping's keys.
pub struct Names(Vec<String>);

impl FromValue for Names {
    fn type_name() -> String {
        Vec::<String>::type_name()
    }

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Map(map) => Ok(Self(map.keys().map(Value::to_string).collect())),
            other => Vec::from_value(other).map(Self),
        }
    }

    fn absent() -> Option<Value> {
        Some(Value::Null)
    }
}

fn located(section: &str, key: &str) -> String {
    if section.is_empty() { key.into() } else { format!("{key} in section {section}") }
}

fn conclude(file: &File, changes: Map, told: String) -> Result<Outcome> {
    if changes.is_empty() {
        return Ok(Outcome::unchanged(if job::is_dry_run() {
            &told
        } else {
            "No anomaly detected"
        }));
    }
    Change::new(Map::new()).would(told).did("Changes take effect").apply_with(|outcome| {
        outcome.changes = changes;
        file.write()
    })
}
