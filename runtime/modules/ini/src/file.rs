//! An INI file on disk, and the edits that the functions and the states share.

use salt::fs;
use salt::prelude::*;

use crate::document::Document;

#[derive(Arguments)]
pub struct Syntax {
    /// What stands between a key and its value.
    #[default("=")]
    separator: String,
    /// Only UTF-8 or ASCII. Other lines keep their bytes, whatever they are.
    encoding: Option<String>,
}

pub struct File {
    path: String,
    pub document: Document,
}

/// The options of one section, or under the empty name those before the first.
pub type Wanted = Vec<(String, Vec<(String, String)>)>;

impl File {
    /// A file that is missing is empty.
    pub fn read(path: &str, syntax: &Syntax) -> Result<Self> {
        if let Some(encoding) = &syntax.encoding {
            let is_known = matches!(&*encoding.to_lowercase(), "utf-8" | "utf8" | "ascii");
            ensure!(is_known, "the encoding {encoding} is not supported");
        }
        let bytes = fs::read_if_exists(path)?.unwrap_or_default();
        ensure!(!bytes.contains(&0), "{path} is not text, or is in UTF-16, which is not supported");
        Ok(Self { path: path.into(), document: Document::parse(&bytes, &syntax.separator) })
    }

    pub fn write(&self) -> Result<()> {
        fs::write(&self.path, self.document.to_bytes())
    }

    /// Gives the changes. `tell` hears of each section and key, and whether it differed.
    pub fn set(
        &mut self,
        wanted: &Wanted,
        no_spaces: bool,
        mut tell: impl FnMut(&str, &str, bool),
    ) -> Result<Map> {
        let mut changes = Map::new();
        for (section, options) in wanted {
            if !self.document.has_section(section) {
                self.document.add_section(section)?;
                let after: Map = options.iter().cloned().collect();
                changes.insert(section, difference((), after));
            }
            let is_new = changes.contains_key(section.as_str());
            for (key, value) in options {
                let old = self.document.get(section, key);
                let differs = old.as_ref() != Some(value);
                tell(section, key, differs);
                if differs {
                    self.document.set(section, key, value, no_spaces)?;
                }
                if differs && !is_new {
                    note(&mut changes, section, key, difference(old, value));
                }
            }
        }
        Ok(changes)
    }
}

/// Sorts Salt's `sections`, in which a mapping is a section and anything else a top-level option.
pub fn wanted(sections: Map) -> Result<Wanted> {
    let option = |(key, value): (Value, Value)| {
        ensure!(
            value.as_map().is_none(),
            "the value of {key} is a mapping, but sections do not nest"
        );
        let text = value.to_string();
        Ok((key.to_string().trim().into(), text.trim_end().trim_start_matches([' ', '\t']).into()))
    };
    let mut wanted = vec![(String::new(), Vec::new())];
    for (name, body) in sections {
        match body {
            Value::Map(options) => {
                let options = options.into_iter().map(option).collect::<Result<Vec<_>>>()?;
                match name.to_string() {
                    name if name.is_empty() => wanted[0].1.extend(options),
                    name => wanted.push((name, options)),
                }
            }
            value => wanted[0].1.push(option((name, value))?),
        }
    }
    Ok(wanted)
}

pub fn difference(before: impl Into<Value>, after: impl Into<Value>) -> Value {
    map! { "before" => before.into(), "after" => after.into() }.into()
}

/// Puts an option's change under its section, if it has one.
pub fn note(changes: &mut Map, section: &str, key: &str, change: impl Into<Value>) {
    if section.is_empty() {
        changes.insert(key, change);
    } else if let Value::Map(own) = changes.entry(section.into()).or_insert(Map::new().into()) {
        own.insert(key, change);
    }
}
