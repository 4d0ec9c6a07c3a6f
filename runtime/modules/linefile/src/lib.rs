//! Edits a system config file by lines. It knows no file's grammar beyond `NAME=value`.
//!
//! A line that is not edited keeps its bytes.

use std::borrow::Cow;

use salt::fs;
use salt::prelude::*;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub enum Edit {
    Keep,
    Replace(String),
    Remove,
}

pub struct LineFile {
    path: String,
    stored: Option<Vec<u8>>,
    has_mark: bool,
    lines: Vec<Vec<u8>>,
}

impl LineFile {
    /// A missing file has no lines.
    pub fn open(path: &str) -> Result<Self> {
        let stored = fs::read_if_exists(path)?;
        let bytes = stored.as_deref().unwrap_or_default();
        let unmarked = bytes.strip_prefix(BYTE_ORDER_MARK);
        let lines = unmarked.unwrap_or(bytes).split_inclusive(|byte| *byte == b'\n');
        let (lines, has_mark) = (lines.map(Into::into).collect(), unmarked.is_some());
        Ok(Self { path: path.into(), stored, has_mark, lines })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn exists(&self) -> bool {
        self.stored.is_some()
    }

    /// Each line, trimmed.
    pub fn lines(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.lines.iter().map(|line| text_of(line))
    }

    /// Whether a line, counted from 0, begins with a blank.
    pub fn is_indented(&self, number: usize) -> bool {
        matches!(self.lines[number].first(), Some(b' ' | b'\t'))
    }

    /// Asks what becomes of each line, and tells whether any was not simply kept.
    pub fn edit(&mut self, mut decide: impl FnMut(&str) -> Edit) -> bool {
        let mut is_edited = false;
        self.lines.retain_mut(|line| {
            let edit = decide(&text_of(line));
            is_edited |= !matches!(edit, Edit::Keep);
            if let Edit::Replace(text) = &edit {
                *line = format!("{text}\n").into();
            }
            !matches!(edit, Edit::Remove)
        });
        is_edited
    }

    pub fn push(&mut self, text: &str) {
        if let Some(last) = self.lines.last_mut().filter(|last| !last.ends_with(b"\n")) {
            last.push(b'\n');
        }
        self.lines.push(format!("{text}\n").into());
    }

    /// Puts `text` in place of the first line that `matches`, or at the end. Later matches go.
    pub fn put(&mut self, text: &str, matches: impl Fn(&str) -> bool) {
        let mut pending = Some(text.to_owned());
        self.edit(|line| match matches(line) {
            true => pending.take().map_or(Edit::Remove, Edit::Replace),
            false => Edit::Keep,
        });
        if pending.is_some() {
            self.push(text);
        }
    }

    /// The last value that the file gives a shell variable.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.lines().filter_map(|line| assigned(&line, name).map(String::from)).last()
    }

    /// `value` is written as it is, with any quotes.
    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.put(&format!("{name}={value}"), |line| assigned(line, name).is_some());
    }

    /// Writes the file if it has changed, making its folder if need be.
    pub fn save(&self) -> Result<()> {
        let mut bytes = Vec::from(if self.has_mark { BYTE_ORDER_MARK } else { &[] });
        bytes.extend(self.lines.iter().flatten());
        if bytes == self.stored.as_deref().unwrap_or_default() {
            return Ok(());
        }
        // The folder of a file that is granted alone cannot be looked at, so the write comes first.
        match (fs::write(&self.path, &bytes), fs::parent(&self.path)) {
            (Err(error), Some(folder)) if error.kind == salt::ErrorKind::NotFound => {
                fs::create_directories(folder, fs::Attributes::KEEP)?;
                fs::write(&self.path, &bytes)
            }
            (written, _) => written,
        }
    }
}

fn text_of(line: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(line.trim_ascii())
}

fn assigned<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let line = line.strip_prefix("export ").unwrap_or(line).trim_start();
    let value = line.strip_prefix(name)?.strip_prefix('=')?;
    Some(value.split(" #").next()?.trim().trim_matches(['"', '\'']))
}

/// Refuses text that would spill onto another line of a file.
pub fn check_line(what: &str, text: &str) -> Result<()> {
    if text.contains(['\n', '\r', '\0']) {
        return Err(Error::invalid(format!("the {what} {text:?} is not on one line")));
    }
    Ok(())
}

/// Refuses text that a file or a program would not take as one plain word.
pub fn check_word(what: &str, text: &str) -> Result<()> {
    let is_special = |letter: char| letter.is_whitespace() || letter.is_control() || letter == '#';
    if text.is_empty() || text.starts_with('-') || text.contains(is_special) {
        return Err(Error::invalid(format!(
            "{text:?} is not a valid {what}\nhint: it must be one word, with no `#` and no leading `-`"
        )));
    }
    Ok(())
}
