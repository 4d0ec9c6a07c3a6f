//! Replacing what a regular expression matches.

use salt::prelude::*;
use salt::regex;

use super::{Backup, Document, Edited};

/// Each of Python's flags: its name, its number, and its letter within a pattern.
const FLAGS: [(&str, i64, &str); 7] = [
    ("IGNORECASE", 2, "i"),
    ("LOCALE", 4, ""),
    ("MULTILINE", 8, "m"),
    ("DOTALL", 16, "s"),
    ("UNICODE", 32, ""),
    ("VERBOSE", 64, "x"),
    ("ASCII", 256, "a"),
];

/// The flags of a regular expression, as their letters.
pub struct Flags(pub String);

impl Flags {
    pub fn on(&self, pattern: &str) -> String {
        if self.0.is_empty() { pattern.into() } else { format!("(?{}){pattern}", self.0) }
    }
}

impl FromValue for Flags {
    fn type_name() -> String {
        "the names of flags of Python's `re`, or their sum".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        let mut sum = 0;
        for flag in value.one_or_many() {
            let word = flag.to_string().to_ascii_uppercase();
            let is_it = |(name, _, letter): &&(&str, i64, &str)| {
                *name == word
                    || word.eq_ignore_ascii_case(if letter.is_empty() {
                        &name[..1]
                    } else {
                        letter
                    })
            };
            let number =
                flag.as_int().or_else(|| FLAGS.iter().find(is_it).map(|(_, number, _)| *number));
            sum |= number.ok_or_else(|| Error::invalid(format!("has the unknown flag {flag}")))?;
        }
        Ok(Self(
            FLAGS
                .iter()
                .filter(|(_, number, _)| sum & number != 0)
                .map(|(.., letter)| *letter)
                .collect(),
        ))
    }
}

#[derive(Arguments)]
pub struct Replace {
    /// A regular expression, in Python's syntax.
    pub pattern: String,
    /// What replaces each match. `\1` and `\g<name>` stand for groups.
    repl: String,
    /// How many matches to replace, or 0 for all.
    #[default(0)]
    count: u32,
    /// Flags such as `IGNORECASE`. The default is `MULTILINE`.
    #[default(8)]
    pub flags: Flags,
    /// Has no effect.
    _bufsize: Option<Value>,
    /// Adds a line at the end if nothing matches and that line is not there.
    append_if_not_found: bool,
    /// Adds it at the start.
    prepend_if_not_found: bool,
    /// That line. The default is `repl`.
    not_found_content: Option<String>,
    /// Keeps the old text in a file with this added to its name. `False` keeps none.
    pub backup: Backup,
}

#[derive(Arguments)]
pub struct Reading {
    /// Takes backslashes in `repl` as they are.
    backslash_literal: bool,
    /// The file's encoding, which must be UTF-8 or ASCII. Other bytes are kept as they are.
    encoding: Option<String>,
}

impl Replace {
    pub fn edit(&self, path: &str, reading: &Reading) -> Result<Edited> {
        ensure!(
            !(self.append_if_not_found && self.prepend_if_not_found),
            "Only one of append and prepend_if_not_found is permitted"
        );
        if let Some(encoding) = &reading.encoding {
            let name = encoding.to_ascii_lowercase().replace(['-', '_'], "");
            ensure!(
                matches!(name.as_str(), "utf8" | "utf8sig" | "ascii"),
                "editing a file in the encoding '{encoding}' is not supported"
            );
        }
        let document = open_for(path, &self.pattern)?;
        let template = if reading.backslash_literal {
            self.repl.replace('\\', "\\\\")
        } else {
            self.repl.clone()
        };
        let (mut text, count) =
            regex::replace(&self.flags.on(&self.pattern), &document.text, &template, self.count)?;
        if count == 0 && (self.append_if_not_found || self.prepend_if_not_found) {
            let line = self.not_found_content.as_ref().unwrap_or(&self.repl);
            let whole_line = format!("(?m)^{}\r?$", regex::escape(line));
            if !regex::is_match(&self.flags.on(&whole_line), &text)? {
                text = match self.append_if_not_found {
                    true => format!("{}{line}\n", document.terminated()),
                    false => format!("{line}\n{text}"),
                };
            }
        }
        Ok(document.edited(text))
    }
}

/// Opens a file for a pattern, which sees carriage returns only if it names them.
pub fn open_for(path: &str, pattern: &str) -> Result<Document> {
    let mut document = Document::open(path)?;
    if pattern.contains('\r') || pattern.contains("\\r") {
        document.expose_line_ends();
    }
    Ok(document)
}
