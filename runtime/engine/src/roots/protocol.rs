//! The file commands that only Saltern's master knows, as both ends read and write them.
//!
//! Each takes the `generation` of packages that the job's first reply named. A key is
//! `[saltenv, path]`, and what fails for one key alone is answered with a text.
//!
//! | Command | Fields | Reply |
//! |---|---|---|
//! | `_files_look` | `files`: keys; `content`: whether to send that of small files; `known`: the keys of folders not to survey again, or null for no survey; `listed`: the keys of folders that will be read whole | `generation`; `environments`; `files`: `[key, facts or null, content or null]`, with some of those in `listed`; `folders`: `[key, names]`; `listings`: `[key, listing]`, of at least the first |
//! | `_files_list` | `folders`: keys; `packages`: whether theirs count | `generation`; `listings`, in that order, of at least the first |
//! | `_files_starting_with` | `saltenv`, `prefix` | `generation`; `listing` |
//! | `_files_has_folder` | `saltenv`, `path` | `generation`; `found` |
//!
//! A large file travels by Salt's `_serve_file`, with a `generation` and a `length`.

use saltern_value::Value;

use super::{Entry, Listing, is_plain};

pub const LOOK: &str = "_files_look";
pub const LIST: &str = "_files_list";
pub const STARTING_WITH: &str = "_files_starting_with";
pub const HAS_FOLDER: &str = "_files_has_folder";

/// The most files or folders that one request may name.
pub const MAX_KEYS: usize = 4096;
/// The most content in one reply.
pub const MAX_CONTENT_BYTES: u64 = 4 << 20;
/// A larger file travels alone, and only when it is needed.
pub const SMALL_BYTES: u64 = 512 << 10;
/// How the name starts of an environment that holds the files of one `salt-cp`.
pub const OFFER_PREFIX: &str = "salt-cp-";

/// An environment and a normalized path.
pub type Key = (String, String);

pub fn write_key((saltenv, path): &Key) -> Value {
    [saltenv, path].into()
}

pub fn read_key(value: &Value) -> Option<Key> {
    match value.as_list()? {
        [Value::Str(saltenv), Value::Str(path)] => Some((saltenv.clone(), path.clone())),
        _ => None,
    }
}

/// Whether rendering is likely to read this file, so that it is worth sending unasked.
pub fn is_rendered(path: &str) -> bool {
    [".sls", ".jinja", ".j2", ".yaml", ".yml"].iter().any(|ending| path.ends_with(ending))
}

/// Salt packs bytes as text, and whatever is UTF-8 arrives as text.
pub fn as_bytes(value: &Value) -> Option<&[u8]> {
    match value {
        Value::Bytes(bytes) => Some(bytes),
        other => other.as_str().map(str::as_bytes),
    }
}

pub fn as_number<T: TryFrom<i64>>(value: &Value) -> Option<T> {
    value.as_int()?.try_into().ok()
}

/// What a master tells of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Facts {
    /// SHA-256, unless a stock master chose another.
    pub hash: String,
    /// Some of a stock master's backends do not tell.
    pub size: Option<u64>,
    pub mode: u32,
    pub package: Option<usize>,
    /// For a module, every package that has one at this path.
    pub rivals: Vec<usize>,
    /// For a package's Python file, the manifest that was approved with it.
    pub approved: Option<String>,
}

impl Facts {
    pub fn write(self) -> Value {
        let Self { hash, size, mode, package, rivals, approved } = self;
        Value::List(vec![
            hash.into(),
            size.into(),
            mode.into(),
            package.into(),
            rivals.into(),
            approved.into(),
        ])
    }

    pub(super) fn read(value: &Value) -> Option<Self> {
        let [hash, size, mode, package, rivals, later @ ..] = value.as_list()? else { return None };
        Some(Self {
            hash: hash.as_str()?.into(),
            size: Some(as_number(size)?),
            mode: as_number(mode)?,
            package: as_number(package),
            rivals: rivals.as_list()?.iter().map(as_number).collect::<Option<_>>()?,
            approved: later.first().and_then(Value::as_str).map(String::from),
        })
    }
}

/// A plain file is its path, and anything else is `[path, is_folder, link]`.
pub fn write_listing(listing: Listing) -> Value {
    let write = |(path, entry): (String, Entry)| match entry {
        Entry { is_folder: false, link: None } => path.into(),
        Entry { is_folder, link } => Value::List(vec![path.into(), is_folder.into(), link.into()]),
    };
    listing.into_iter().map(write).collect()
}

pub(super) fn read_listing(value: &Value) -> Option<Listing> {
    let read = |item: &Value| {
        let (path, is_folder, link) = match item.one_or_many() {
            [path] => (path, false, None),
            [path, is_folder, link] => (path, is_folder.as_bool()?, link.as_str()),
            _ => return None,
        };
        let path = path.as_str().filter(|path| is_plain(path))?;
        Some((path.to_owned(), Entry { is_folder, link: link.map(String::from) }))
    };
    value.as_list()?.iter().map(read).collect()
}
