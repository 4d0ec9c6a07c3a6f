//! `authorized_keys`.

use std::fmt::{self, Display, Formatter};

use salt::prelude::*;
use salt::{accounts, fs, job};

use crate::file::{self, KeyFile};
use crate::key::{self, Fingerprints, first_word};

#[derive(Clone, Default)]
pub struct Entry {
    pub options: Vec<String>,
    pub enc: String,
    pub key: String,
    pub comment: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Exists,
    Add,
    Update,
}

impl Status {
    /// What is needed.
    pub fn word(self) -> &'static str {
        match self {
            Self::Exists => "exists",
            Self::Add => "add",
            Self::Update => "update",
        }
    }
}

/// The options that start a line, and the rest of it. Quotes shield commas and blanks.
fn split_options(line: &str) -> (Vec<String>, &str) {
    let (mut options, mut start, mut is_quoted) = (Vec::new(), 0, false);
    for (index, sign) in line.char_indices() {
        match sign {
            '"' if !line[..index].ends_with('\\') => is_quoted = !is_quoted,
            ',' | ' ' | '\t' if !is_quoted => {
                options.push(line[start..index].into());
                start = index + 1;
                if sign != ',' {
                    return (options, line[start..].trim_start());
                }
            }
            _ => {}
        }
    }
    (options, "")
}

impl Entry {
    /// Reads `[OPTIONS] TYPE KEY [COMMENT]`.
    pub fn parse(line: &str) -> Option<Self> {
        let (options, rest) =
            if key::is_type(first_word(line).0) { (Vec::new(), line) } else { split_options(line) };
        let (enc, rest) = first_word(rest);
        let (key, comment) = first_word(rest);
        (key::is_type(enc) && !key.is_empty()).then(|| Self {
            options,
            enc: enc.into(),
            key: key.into(),
            comment: comment.into(),
        })
    }

    fn from_line(line: &[u8]) -> Option<Self> {
        Self::parse(&file::content(line)?).filter(|entry| key::is_valid(&entry.key))
    }

    /// Reads a whole line, or `KEY [COMMENT]`. What the text leaves out comes from `self`.
    pub fn with_text(&self, text: &str) -> Result<Self> {
        let text = text.trim();
        ensure!(
            !text.contains(['\n', '\r']),
            "a key must be one line\nhint: give several under `names`, or as a `source`"
        );
        let (key, comment) = first_word(text);
        let mut entry = Self::parse(text).unwrap_or(Self {
            key: key.into(),
            comment: comment.into(),
            options: Vec::new(),
            enc: self.enc.clone(),
        });
        if entry.options.is_empty() {
            entry.options.clone_from(&self.options);
        }
        if entry.comment.is_empty() {
            entry.comment.clone_from(&self.comment);
        }
        Ok(entry)
    }

    /// Makes sure that it is one line, and one that reads back as this key.
    fn normalized(&self) -> Result<Self> {
        let options = self
            .options
            .iter()
            .map(|option| option.trim().to_owned())
            .filter(|option| !option.is_empty());
        let entry = Self {
            options: options.collect(),
            enc: key::full_type(&self.enc)?.into(),
            key: self.key.clone(),
            comment: self.comment.trim().into(),
        };
        let line = entry.to_string();
        ensure!(!line.contains(['\n', '\r', '\0']), "a key's options and comment must be one line");
        let is_read_back = Self::parse(&line).is_some_and(|read| read.key == entry.key);
        ensure!(
            is_read_back || !key::is_valid(&entry.key),
            "a key's options may have blanks only within quotes, which must be closed"
        );
        Ok(entry)
    }

    fn is_same(&self, other: &Self) -> bool {
        self.enc == other.enc
            && self.options.join(",") == other.options.join(",")
            && self.comment.split_whitespace().eq(other.comment.split_whitespace())
    }

    pub fn to_map(&self, fingerprints: &Fingerprints) -> Result<Map> {
        Ok(map! {
            "enc" => &self.enc,
            "comment" => &self.comment,
            "options" => self.options.clone(),
            "fingerprint" => fingerprints.of(&self.key)?,
        })
    }
}

impl Display for Entry {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if !self.options.is_empty() {
            write!(out, "{} ", self.options.join(","))?;
        }
        write!(out, "{} {} {}", self.enc, self.key, self.comment)
    }
}

/// The keys in a source, with `options` in place of their own if there are any. `None` if it is missing.
pub fn fetch(
    source: &str,
    saltenv: Option<&str>,
    options: &[String],
) -> Result<Option<Vec<Entry>>> {
    let cached = job::call("cp.cache_file", [Some(source), saltenv].into_iter().flatten())?;
    let Some(path) = cached.as_str().filter(|path| !path.is_empty()) else { return Ok(None) };
    let mut entries = Vec::from_iter(
        file::split_lines(&fs::read(path)?).iter().filter_map(|line| Entry::from_line(line)),
    );
    ensure!(!entries.is_empty(), "No keys detected in {source}. Is file properly formatted?");
    for entry in entries.iter_mut().filter(|_| !options.is_empty()) {
        entry.options = options.into();
    }
    Ok(Some(entries))
}

#[derive(Arguments)]
pub struct Location {
    /// The file, in the home unless it is absolute. `%u` is the user, `%h` the home and `%%` a `%`.
    #[default(".ssh/authorized_keys")]
    config: String,
}

pub struct AuthorizedKeys {
    /// None if there is no such user.
    file: Option<KeyFile>,
    /// What each of its lines holds.
    entries: Vec<Option<Entry>>,
}

impl Location {
    pub fn open(&self, user: &str) -> Result<AuthorizedKeys> {
        let open = |user: accounts::User| KeyFile::open(self.path(&user)?, Some(user));
        let file = accounts::user(user)?.map(open).transpose()?;
        let entries =
            file.iter().flat_map(|file| &file.lines).map(|line| Entry::from_line(line)).collect();
        Ok(AuthorizedKeys { file, entries })
    }

    fn path(&self, user: &accounts::User) -> Result<String> {
        let (mut path, mut signs) = (String::new(), self.config.chars());
        while let Some(sign) = signs.next() {
            match (sign == '%').then(|| signs.next()) {
                None => path.push(sign),
                Some(Some('%')) => path.push('%'),
                Some(Some('u')) => path += &user.name,
                Some(Some('h')) => path += &user.home,
                Some(_) => bail!("in {}, a % must be followed by u, h or %", self.config),
            }
        }
        Ok(fs::join(&user.home, &path))
    }
}

impl AuthorizedKeys {
    pub fn exists(&self) -> bool {
        self.file.as_ref().is_some_and(|file| file.exists)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().flatten()
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries().any(|entry| entry.key == key)
    }

    pub fn status(&self, wanted: &Entry) -> Result<Status> {
        let wanted = wanted.normalized()?;
        let found = self.entries().filter(|entry| entry.key == wanted.key);
        Ok(found
            .map(|entry| if entry.is_same(&wanted) { Status::Exists } else { Status::Update })
            .max()
            .unwrap_or(Status::Add))
    }

    /// Whether the user exists, and has the home that the file needs.
    pub fn can_be_saved(&self) -> Result<bool> {
        self.file.as_ref().map_or(Ok(false), |file| Ok(!file.lacks_home()?))
    }

    /// Puts an entry on every line that has its key, or else at the end.
    pub fn set(&mut self, wanted: &Entry) -> Result<Status> {
        let (status, wanted) = (self.status(wanted)?, wanted.normalized()?);
        ensure!(
            key::is_valid(&wanted.key),
            "Invalid public ssh key, most likely has spaces or invalid syntax"
        );
        let lines = &mut self.file.as_mut().context("the user does not exist")?.lines;
        if status == Status::Add {
            lines.push(wanted.to_string().into());
            self.entries.push(Some(wanted));
        } else if status == Status::Update {
            for (line, entry) in lines.iter_mut().zip(&mut self.entries) {
                if entry.as_ref().is_some_and(|entry| entry.key == wanted.key) {
                    (*line, *entry) = (wanted.to_string().into(), Some(wanted.clone()));
                }
            }
        }
        Ok(status)
    }

    /// Sets all of them and saves, and gives the most that any of them needed.
    pub fn set_all(&mut self, wanted: &[Entry]) -> Result<Status> {
        let status = wanted.iter().try_fold(Status::Exists, |most, entry| {
            self.set(entry).map(|status| status.max(most))
        })?;
        if status != Status::Exists {
            self.save()?;
        }
        Ok(status)
    }

    /// Drops every line with one of these keys, and tells whether there was any.
    pub fn remove(&mut self, is_unwanted: impl Fn(&str) -> bool) -> bool {
        let Some(file) = &mut self.file else { return false };
        let count = file.lines.len();
        let pairs = file.lines.drain(..).zip(self.entries.drain(..));
        (file.lines, self.entries) = pairs
            .filter(|(_, entry)| entry.as_ref().is_none_or(|entry| !is_unwanted(&entry.key)))
            .unzip();
        file.lines.len() < count
    }

    /// Removes all of them and saves, and says so as Salt does.
    pub fn remove_all(&mut self, unwanted: &[Entry]) -> Result<&'static str> {
        match self.remove(|key| unwanted.iter().any(|entry| entry.key == key)) {
            true => self.save().map(|()| "Key removed"),
            false => Ok("Key not present"),
        }
    }

    pub fn save(&self) -> Result<()> {
        self.file.as_ref().map_or(Ok(()), KeyFile::save)
    }
}
