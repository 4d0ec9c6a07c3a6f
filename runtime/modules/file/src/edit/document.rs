//! A text file, as an edit sees it: with plain line feeds, no byte order mark, and only valid text.
//! All three are put back when it is saved.

use salt::fs::{self, FileKind, Metadata};
use salt::prelude::*;

use crate::content::{self, Content, Secrecy};
use crate::{diff, tree};

const BYTE_ORDER_MARK: &str = "\u{feff}";
/// A byte that is not UTF-8 is edited as this private character plus its value.
const RAW_BYTES: u32 = 0x10_ff00;

pub struct Document {
    /// With links followed.
    pub path: String,
    pub text: String,
    /// None for a file that is yet to be made.
    found: Option<Metadata>,
    has_mark: bool,
    has_crlf: bool,
    has_raw_bytes: bool,
}

impl Document {
    pub fn open(path: &str) -> Result<Self> {
        let document = Self::open_or_new(path)?;
        ensure!(document.exists(), "{path}: file not found");
        Ok(document)
    }

    pub fn open_or_new(path: &str) -> Result<Self> {
        let found = fs::metadata(path)?;
        let bytes = match &found {
            Some(found) if found.kind != FileKind::File => bail!("{path} is not a regular file"),
            Some(_) => fs::read(path)?,
            None => Vec::new(),
        };
        ensure!(
            !content::looks_binary(&bytes),
            "Cannot perform string replacements on a binary file: {path}"
        );
        let (mut text, has_raw_bytes) = match String::from_utf8(bytes) {
            Ok(text) => (text, false),
            Err(error) => (with_raw_bytes(error.as_bytes()), true),
        };
        let has_mark = text.starts_with(BYTE_ORDER_MARK);
        if has_mark {
            text.remove(0);
        }
        let crlf_count = text.matches("\r\n").count();
        let has_crlf =
            crlf_count > 0 && crlf_count == text.matches('\n').count() && !text.contains("\r\r\n");
        if has_crlf {
            text = text.replace("\r\n", "\n");
        }
        Ok(Self { path: fs::real_path(path)?, text, found, has_mark, has_crlf, has_raw_bytes })
    }

    pub fn exists(&self) -> bool {
        self.found.is_some()
    }

    pub fn secrecy(&self, show_changes: Option<bool>) -> Secrecy {
        Secrecy::of(show_changes, self.found.as_ref().map(|found| found.mode))
    }

    /// For an edit that is about the carriage returns themselves.
    pub fn expose_line_ends(&mut self) {
        if std::mem::take(&mut self.has_crlf) {
            self.text = self.text.replace('\n', "\r\n");
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.split_inclusive('\n')
    }

    /// The text with its last line ended, so that more can follow.
    pub fn terminated(&self) -> String {
        let is_open = !self.text.is_empty() && !self.text.ends_with('\n');
        format!("{}{}", self.text, if is_open { "\n" } else { "" })
    }

    pub fn edited(self, text: String) -> Edited {
        let [old, new] = [&self.text, &text].map(|text| self.encode(text));
        Edited { document: self, old, new }
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let mut text = if self.has_crlf {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text.into()
        };
        if self.has_mark {
            text.insert_str(0, BYTE_ORDER_MARK);
        }
        if !self.has_raw_bytes {
            return text.into();
        }
        let mut bytes = Vec::with_capacity(text.len());
        for letter in text.chars() {
            match u32::from(letter).checked_sub(RAW_BYTES) {
                Some(byte) => bytes.push(byte as u8),
                None => bytes.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        bytes
    }
}

fn with_raw_bytes(bytes: &[u8]) -> String {
    let raw = |byte: &u8| char::from_u32(RAW_BYTES + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match u32::from(letter) < RAW_BYTES {
                true => text.push(letter),
                false => text.extend(letter.to_string().as_bytes().iter().filter_map(raw)),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(raw));
    }
    text
}

/// A document and its next content.
pub struct Edited {
    document: Document,
    old: Vec<u8>,
    new: Vec<u8>,
}

impl Edited {
    pub fn is_changed(&self) -> bool {
        self.old != self.new
    }

    /// The old text and the new, to show.
    pub fn texts(&self) -> [std::borrow::Cow<'_, str>; 2] {
        [&self.old, &self.new].map(|bytes| String::from_utf8_lossy(bytes))
    }

    /// The diff, or without `show_changes` whether there is one.
    pub fn report(&self, show_changes: bool) -> Value {
        let [old, new] = self.texts();
        if show_changes { diff::unified(&old, &new).into() } else { self.is_changed().into() }
    }

    /// As [`Self::report`], for a state's changes, which are stored and announced.
    pub fn report_of_state(&self, show_changes: Option<bool>) -> Value {
        match self.document.secrecy(show_changes) {
            Secrecy::Private => content::PRIVATE.into(),
            secrecy => self.report(secrecy == Secrecy::Shown),
        }
    }

    pub fn save(self, backup: &Backup) -> Result<()> {
        self.save_with(backup, fs::Attributes::KEEP)
    }

    pub fn save_with(self, backup: &Backup, attributes: fs::Attributes) -> Result<()> {
        let Document { path, found, .. } = &self.document;
        if found.is_some() && !self.is_changed() {
            return Ok(());
        }
        if let (Some(found), Some(suffix)) = (found, &backup.0)
            && !content::is_kernel_file(path)
        {
            Content::Bytes(self.old).write(
                &format!("{path}{suffix}"),
                false,
                tree::same_attributes(found),
            )?;
        }
        // A new file would leave the other names with the old text.
        if found.is_some_and(|found| found.links > 1) {
            return fs::write_in_place(path, self.new);
        }
        Content::Bytes(self.new).write(path, true, attributes)
    }
}

/// What is added to a file's name for the copy of its old text. It is `.bak` when left out.
pub struct Backup(pub Option<String>);

impl Backup {
    pub const NONE: Self = Self(None);
}

impl FromValue for Backup {
    fn type_name() -> String {
        "text, or False".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        Ok(Self(match value {
            Value::Bool(true) => Some(".bak".into()),
            value if value.is_truthy() => Some(String::from_value(value)?),
            _ => None,
        }))
    }

    fn absent() -> Option<Value> {
        Some(".bak".into())
    }
}
