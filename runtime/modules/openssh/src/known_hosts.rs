//! `known_hosts`.

use std::collections::BTreeSet;

use base64::Engine;
use hmac::{Hmac, Mac};
use salt::prelude::*;
use salt::process::Command;
use salt::{accounts, fs, glob, system};
use sha1::Sha1;

use crate::file::{self, KeyFile};
use crate::key::{self, BASE64, Fingerprints};

const DEFAULT_PORT: u16 = 22;
const HASHED: &str = "|1|";
const SALT_BYTES: u16 = 20;

pub struct Entry {
    /// Patterns with commas between them, or one hashed name.
    pub hostname: String,
    pub enc: String,
    pub key: String,
}

impl Entry {
    /// A line that starts with `@revoked` or `@cert-authority` is no host's key.
    fn from_line(line: &[u8]) -> Option<Self> {
        let text = file::content(line)?;
        let mut words = text.split_whitespace().map(String::from);
        let entry = Self { hostname: words.next()?, enc: words.next()?, key: words.next()? };
        (!entry.hostname.starts_with('@') && key::is_valid(&entry.key)).then_some(entry)
    }

    fn is_for(&self, Host(name): &Host) -> bool {
        if let Some((salt, _)) =
            self.hostname.strip_prefix(HASHED).and_then(|rest| rest.split_once('|'))
        {
            return BASE64.decode(salt).is_ok_and(|salt| hashed(name, &salt) == self.hostname);
        }
        // The brackets around a host with a port are not a set of characters.
        let patterns = self.hostname.to_lowercase().replace('[', "[[]");
        let any_matches = |is_negated: bool| {
            let of_kind =
                patterns.split(',').filter(|pattern| pattern.starts_with('!') == is_negated);
            of_kind.into_iter().any(|pattern| glob::matches(pattern.trim_start_matches('!'), name))
        };
        any_matches(false) && !any_matches(true)
    }

    /// `ecdsa` stands for any size of that type.
    fn is_of_type(&self, enc: Option<&str>) -> bool {
        enc.is_none_or(|enc| {
            key::full_type(enc).is_ok_and(|full| self.enc == full)
                || enc == "ecdsa" && self.enc.starts_with(enc)
        })
    }
}

/// The entries with their fingerprints, or null for none.
pub fn describe(entries: &[Entry], fingerprints: &Fingerprints) -> Result<Value> {
    let describe = |Entry { hostname, enc, key }: &Entry| {
        Ok(
            map! { "hostname" => hostname, "key" => key, "enc" => enc, "fingerprint" => fingerprints.of(key)? },
        )
    };
    if entries.is_empty() { Ok(Value::Null) } else { entries.iter().map(describe).collect() }
}

fn hashed(name: &str, salt: &[u8]) -> String {
    let hmac = Hmac::<Sha1>::new_from_slice(salt).expect("HMAC takes a key of any length");
    format!(
        "{HASHED}{}|{}",
        BASE64.encode(salt),
        BASE64.encode(hmac.chain_update(name).finalize().into_bytes())
    )
}

/// A host as ssh looks it up: `NAME` or `[NAME]:PORT`.
pub struct Host(String);

impl Host {
    pub fn new(name: &str, port: Option<u16>) -> Result<Self> {
        let is_barred = |sign: char| sign.is_whitespace() || sign.is_control() || sign == '/';
        ensure!(
            !name.is_empty()
                && !name.starts_with(['-', '@', '#', '|'])
                && !name.contains(is_barred),
            "{name:?} is not a host name"
        );
        let name = name.to_lowercase();
        Ok(Self(
            port.filter(|port| *port != DEFAULT_PORT)
                .map_or(name.clone(), |port| format!("[{name}]:{port}")),
        ))
    }

    fn entry(&self, enc: &str, key: &str, hashes: bool) -> Entry {
        let hostname = if hashes {
            hashed(&self.0, &system::random_bytes(SALT_BYTES))
        } else {
            self.0.clone()
        };
        Entry { hostname, enc: enc.into(), key: key.into() }
    }
}

#[derive(Arguments)]
pub struct Scan {
    /// Stores the host's name as a hash.
    #[default(true)]
    pub hash_known_hosts: bool,
    /// The seconds to wait for the host.
    #[default(5)]
    timeout: u32,
}

impl Scan {
    /// Asks a host for its keys.
    pub fn run(&self, name: &str, port: Option<u16>, enc: Option<&str>) -> Result<Vec<Entry>> {
        let host = Host::new(name, port)?;
        let keyscan = Command::new(["ssh-keyscan"])
            .option("-p", Some(port.unwrap_or(DEFAULT_PORT)))
            .option("-T", Some(self.timeout))
            .option("-t", enc)
            .args(["--", name]);
        let found = file::split_lines(&keyscan.output()?.stdout)
            .into_iter()
            .filter_map(|line| Entry::from_line(&line));
        let mut entries = Vec::from_iter(
            found.map(|found| host.entry(&found.enc, &found.key, self.hash_known_hosts)),
        );
        entries.sort_by(|one, other| one.enc.cmp(&other.enc));
        Ok(entries)
    }
}

pub struct KnownHosts(KeyFile);

/// The file that is meant when none is named.
pub fn default_path(user: Option<&str>) -> &'static str {
    if user.is_some() { ".ssh/known_hosts" } else { "/etc/ssh/ssh_known_hosts" }
}

impl KnownHosts {
    pub fn open(user: Option<&str>, path: Option<&str>) -> Result<Self> {
        let find =
            |name: &str| accounts::user(name)?.context(format_args!("User {name} does not exist"));
        let (path, owner) = (path.unwrap_or(default_path(user)), user.map(find).transpose()?);
        ensure!(
            owner.is_some() || path.starts_with('/'),
            "If not specifying a \"user\", specify an absolute \"config\"."
        );
        KeyFile::open(fs::join(owner.as_ref().map_or("/", |user| &user.home), path), owner)
            .map(Self)
    }

    pub fn path(&self) -> &str {
        &self.0.path
    }

    pub fn check_exists(&self) -> Result<()> {
        ensure!(self.0.exists, "Known hosts file {} does not exist", self.path());
        Ok(())
    }

    pub fn entries(&self, host: &Host) -> Vec<Entry> {
        self.0
            .lines
            .iter()
            .filter_map(|line| Entry::from_line(line))
            .filter(|entry| entry.is_for(host))
            .collect()
    }

    /// Puts `new` in place of the host's lines of type `enc`, or of all its lines.
    pub fn replace(&mut self, host: &Host, enc: Option<&str>, new: &[Entry]) -> Result<()> {
        self.0.lines.retain(|line| {
            Entry::from_line(line).is_none_or(|entry| !entry.is_of_type(enc) || !entry.is_for(host))
        });
        self.0.lines.extend(
            new.iter().map(|Entry { hostname, enc, key }| format!("{hostname} {enc} {key}").into()),
        );
        self.0.save()
    }

    /// Hashes every name that is not a pattern, giving each a line of its own.
    pub fn hash_names(&mut self) -> Result<()> {
        let hash_line = |line: Vec<u8>| match Entry::from_line(&line) {
            Some(Entry { hostname, .. }) if !hostname.contains(['|', '*', '?', '!']) => {
                let text = file::content(&line).unwrap_or_default();
                let rest = key::first_word(&text).1;
                let hash =
                    |name: &str| hashed(&name.to_lowercase(), &system::random_bytes(SALT_BYTES));
                hostname.split(',').map(|name| format!("{} {rest}", hash(name)).into()).collect()
            }
            _ => vec![line],
        };
        self.0.lines = self.0.lines.drain(..).flat_map(hash_line).collect();
        self.0.save()
    }
}

/// What a host's key is to be.
#[derive(Arguments)]
pub struct Wanted {
    /// The fingerprint that the host's key must have: hexadecimal with colons, or `SHA256:...`.
    pub fingerprint: Option<String>,
    /// The key itself, so that the host is not asked. It needs `enc`, and overrides `fingerprint`.
    pub key: Option<String>,
    /// The host's port.
    pub port: Option<u16>,
    /// The key's type, such as `ssh-ed25519`; by default every type.
    pub enc: Option<String>,
    /// The file; by default `.ssh/known_hosts` in the home, or with no user `/etc/ssh/ssh_known_hosts`.
    pub config: Option<String>,
    pub scan: Scan,
    pub fingerprints: Fingerprints,
}

/// The host's entries before a change, and those that it added.
pub struct Update {
    pub old: Value,
    pub new: Value,
}

/// Whether an entry has `key`, or else `fingerprint`, if either is given.
pub fn is_pinned(
    entry: &Entry,
    key: Option<&str>,
    fingerprint: Option<&str>,
    fingerprints: &Fingerprints,
) -> Result<bool> {
    match (key, fingerprint) {
        (Some(key), _) => Ok(entry.key == key.trim()),
        (None, Some(fingerprint)) => fingerprints.matches(&entry.key, fingerprint),
        (None, None) => Ok(true),
    }
}

impl Wanted {
    pub fn check(&self) -> Result<()> {
        let Some(key) = self.key.as_deref().map(str::trim) else { return Ok(()) };
        ensure!(self.enc.is_some(), "Required argument \"enc\" if using \"key\" argument.");
        ensure!(
            key::is_valid(key),
            "the argument 'key' is not a public key\n\
             hint: give its base64 text alone, which starts with AAAA"
        );
        if let Some(fingerprint) = &self.fingerprint
            && !self.fingerprints.matches(key, fingerprint).unwrap_or(false)
        {
            salt::log!(Warning, "the fingerprint {fingerprint} is ignored: it is not the key's");
        }
        Ok(())
    }

    /// Those of `entries` that will do.
    pub fn select(&self, entries: Vec<Entry>) -> Result<Vec<Entry>> {
        let mut selected = Vec::new();
        for entry in entries.into_iter().filter(|entry| entry.is_of_type(self.enc.as_deref())) {
            if is_pinned(
                &entry,
                self.key.as_deref(),
                self.fingerprint.as_deref(),
                &self.fingerprints,
            )? {
                selected.push(entry);
            }
        }
        Ok(selected)
    }

    /// Stores the host's keys, unless they are there. With nothing pinned, they are those it has now.
    pub fn set(&self, file: &mut KnownHosts, name: &str) -> Result<Option<Update>> {
        self.check()?;
        let has_other_port = self.port.is_some_and(|port| port != DEFAULT_PORT);
        ensure!(
            !has_other_port || !self.scan.hash_known_hosts,
            "argument port can not be used in conjunction with argument hash_known_hosts"
        );
        let (host, enc) = (Host::new(name, self.port)?, self.enc.as_deref());
        let old = describe(&file.entries(&host), &self.fingerprints)?;
        let stored = self.select(file.entries(&host))?;
        if !stored.is_empty() && (self.key.is_some() || self.fingerprint.is_some()) {
            return Ok(None);
        }
        if let Some((key, full_enc)) =
            self.key.as_deref().map(str::trim).zip(enc.map(key::full_type).transpose()?)
        {
            file.replace(&host, enc, &[host.entry(full_enc, key, self.scan.hash_known_hosts)])?;
            let mut new = map! { "hostname" => name, "enc" => full_enc, "key" => key };
            new.extend(Map::from_iter(
                self.port.filter(|_| has_other_port).map(|port| ("port", port)),
            ));
            return Ok(Some(Update { old, new: [new].into() }));
        }
        let offered = self.scan.run(name, self.port, enc)?;
        ensure!(!offered.is_empty(), "Unable to receive remote host keys");
        // A fingerprint vouches for one key: whoever answered could have added the others.
        let trusted = self.select(offered)?;
        ensure!(
            !trusted.is_empty(),
            "Remote host public keys found but none of their fingerprints match the one you have provided"
        );
        let keys =
            |entries: &[Entry]| BTreeSet::from_iter(entries.iter().map(|entry| entry.key.clone()));
        if keys(&trusted) == keys(&stored) {
            return Ok(None);
        }
        file.replace(&host, enc, &trusted)?;
        Ok(Some(Update { old, new: describe(&trusted, &self.fingerprints)? }))
    }
}
