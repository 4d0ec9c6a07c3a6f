//! The functions on `authorized_keys`.

use salt::prelude::*;
use salt_openssh::authorized::{self, Entry, Location, Status};
use salt_openssh::key::{self, Fingerprints};

#[derive(Arguments)]
pub struct OneKey {
    /// The user who logs in.
    user: String,
    /// The key's base64 text.
    key: String,
    /// Its type.
    #[default("ssh-rsa")]
    enc: String,
    /// Its comment.
    #[default("")]
    comment: String,
    /// Options such as `no-pty`.
    options: Vec<String>,
    location: Location,
    /// Ignored.
    _cache_keys: Option<Value>,
    _fingerprints: Fingerprints,
}

impl OneKey {
    fn entry(&self) -> Entry {
        Entry {
            options: self.options.clone(),
            enc: self.enc.clone(),
            key: self.key.trim().into(),
            comment: self.comment.clone(),
        }
    }
}

#[derive(Arguments)]
pub struct Source {
    /// The user who logs in.
    user: String,
    /// A file of keys: a `salt://` or HTTP URL, or a path.
    source: String,
    location: Location,
    /// The environment of a `salt://` source.
    saltenv: Option<String>,
    _fingerprints: Fingerprints,
}

impl Source {
    fn fetch(&self, options: &[String]) -> Result<Vec<Entry>> {
        authorized::fetch(&self.source, self.saltenv.as_deref(), options)?
            .context(format_args!("Source file {} is missing", self.source))
    }
}

/// A user's authorized keys, each with its type, comment, options and fingerprint.
#[salt::function]
pub fn auth_keys(
    /// The user. For a list of users, or by default all, the answer is keyed by user.
    user: Option<Value>,
    location: Location,
    fingerprints: Fingerprints,
) -> Result<Value> {
    let (user, mut by_user) = (user.unwrap_or_default(), Map::new());
    for name in crate::users(user.clone())? {
        let file = location.open(&name)?;
        if file.exists() {
            let keys = file.entries().map(|entry| Ok((&entry.key, entry.to_map(&fingerprints)?)));
            by_user.insert(name, keys.collect::<Result<Map>>()?);
        }
    }
    Ok(match user.is_truthy() && user.as_list().is_none() {
        true => by_user.remove(user.to_string().as_str()).unwrap_or(Map::new().into()),
        false => by_user.into(),
    })
}

/// Answers `add`, `update` or `exists`: what authorizing a key would take.
#[salt::function]
pub fn check_key(key: OneKey) -> Result<&'static str> {
    Ok(key.location.open(&key.user)?.status(&key.entry())?.word())
}

/// As `ssh.check_key`, for each key in a file.
#[salt::function]
pub fn check_key_file(source: Source) -> Result<Map> {
    let file = source.location.open(&source.user)?;
    source.fetch(&[])?.iter().map(|entry| Ok((&entry.key, file.status(entry)?.word()))).collect()
}

fn refusal(word: &str) -> Reply {
    Reply::new(word).with_retcode(1)
}

fn authorize(user: &str, location: &Location, entries: &[Entry]) -> Result<Reply> {
    let mut file = location.open(user)?;
    if !file.can_be_saved()? {
        return Ok(refusal("fail"));
    }
    Ok(Reply::new(match file.set_all(entries)? {
        Status::Exists => "no change",
        Status::Add => "new",
        Status::Update => "replace",
    }))
}

/// Authorizes a key, and answers `new`, `replace` or `no change`; or `fail` if the user has no home.
#[salt::function]
pub fn set_auth_key(key: OneKey) -> Result<Reply> {
    match key.entry() {
        entry if entry.key.contains(char::is_whitespace) => Ok(refusal("invalid")),
        entry if !key::is_valid(&entry.key) => Ok(refusal("Invalid public key")),
        entry => authorize(&key.user, &key.location, &[entry]),
    }
}

/// As `ssh.set_auth_key`, for every key in a file.
#[salt::function]
pub fn set_auth_key_from_file(
    source: Source,
    /// Options in place of the keys' own.
    options: Vec<String>,
    /// Ignored.
    _kwargs: Extra,
) -> Result<Reply> {
    authorize(&source.user, &source.location, &source.fetch(&options)?)
}

/// Removes a key, and answers `Key removed` or `Key not present`.
#[salt::function]
pub fn rm_auth_key(
    /// The user who logs in.
    user: String,
    /// The key's base64 text.
    key: String,
    location: Location,
    _fingerprints: Fingerprints,
) -> Result<&'static str> {
    location.open(&user)?.remove_all(&[Entry::default().with_text(&key)?])
}

/// As `ssh.rm_auth_key`, for every key in a file.
#[salt::function]
pub fn rm_auth_key_from_file(source: Source) -> Result<&'static str> {
    source.location.open(&source.user)?.remove_all(&source.fetch(&[])?)
}
