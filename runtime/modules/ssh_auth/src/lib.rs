//! Manages the keys that users may log in with.

use std::collections::BTreeSet;

use salt::prelude::*;
use salt::{Verdict, job};
use salt_openssh::authorized::{self, AuthorizedKeys, Entry, Location, Status};
use salt_openssh::key::Fingerprints;

salt::state_module!(present, absent, manage);

const NO_HOME: &str =
    "Failed to add the ssh key. Is the home directory available, and/or does the key file exist?";

#[derive(Arguments)]
struct Keys {
    /// The user who logs in.
    user: String,
    /// The key's type, where the key is given without it.
    #[default("ssh-rsa")]
    enc: String,
    /// The key's comment, where the key is given without one.
    #[default("")]
    comment: String,
    /// A file of keys: a `salt://` or HTTP URL, or a path.
    #[default("")]
    source: String,
    /// Options such as `no-pty` or `from="10.0.0.0/8"`.
    options: Vec<String>,
    location: Location,
    _fingerprints: Fingerprints,
    /// The state's environment.
    __env__: Option<String>,
}

impl Keys {
    fn parse(&self, text: &str) -> Result<Entry> {
        let Self { options, enc, comment, .. } = self;
        Entry {
            options: options.clone(),
            enc: enc.clone(),
            comment: comment.clone(),
            key: String::new(),
        }
        .with_text(text)
    }

    fn fetch(&self) -> Result<Option<Vec<Entry>>> {
        authorized::fetch(&self.source, self.__env__.as_deref(), &self.options)
    }

    /// An earlier state may be about to make the source, so a dry run only warns.
    fn without_source(&self, act: &str) -> Result<Outcome> {
        let comment =
            format!("Failed to {act} the ssh key. Source file {} is missing", self.source);
        ensure!(job::is_dry_run(), "{comment}");
        Ok(Outcome { extra: map! { "warnings" => [&comment] }, ..Outcome::unchanged(&comment) })
    }

    fn present_comment(&self, label: &str) -> String {
        format!("The authorized host key {label} is already present for user {}", self.user)
    }

    /// What a dry run says of one key, and whether that is a change.
    fn predict(&self, file: &AuthorizedKeys, entry: &Entry) -> Result<(bool, String)> {
        let pending =
            |verb| (true, format!("Key {} for user {} is set to be {verb}", entry.key, self.user));
        Ok(match file.status(entry)? {
            Status::Exists => (false, self.present_comment(&entry.key)),
            Status::Add => pending("added"),
            Status::Update => pending("updated"),
        })
    }
}

fn prediction(is_pending: bool, comment: String) -> Outcome {
    Outcome::new(if is_pending { Verdict::Pending } else { Verdict::Succeeded }, comment)
}

/// What the changes say of a key, and what the comment does.
fn words(status: Status) -> Option<(&'static str, &'static str)> {
    match status {
        Status::Exists => None,
        Status::Add => Some(("New", "added")),
        Status::Update => Some(("Updated", "updated")),
    }
}

/// Keeps a key, or those of a `source`, in a user's authorized_keys.
#[salt::function]
fn present(
    /// The key alone, or its whole line. With `source`, a label.
    name: String,
    keys: Keys,
    /// Ignored.
    _kwargs: Extra,
) -> Result<Outcome> {
    let (user, source) = (&keys.user, &keys.source);
    let mut file = keys.location.open(user)?;
    let (label, entries) = if source.is_empty() {
        let entry = keys.parse(&name)?;
        if job::is_dry_run() {
            return keys
                .predict(&file, &entry)
                .map(|(is_pending, comment)| prediction(is_pending, comment));
        }
        (entry.key.clone(), vec![entry])
    } else {
        let Some(entries) = keys.fetch()? else { return keys.without_source("add") };
        (name, entries)
    };
    if job::is_dry_run() {
        let mut comment = String::new();
        for entry in &entries {
            match file.status(entry)? {
                Status::Exists => {}
                status => comment += &format!("Set to {}: {}\n", status.word(), entry.key),
            }
        }
        return Ok(match comment.is_empty() {
            true => {
                Outcome::unchanged(format!("All host keys in file {source} are already present"))
            }
            false => prediction(true, comment),
        });
    }
    ensure!(file.can_be_saved()?, "{NO_HOME}");
    Ok(match words(file.set_all(&entries)?) {
        None => Outcome::unchanged(keys.present_comment(&label)),
        Some((change, verb)) => Outcome::new(
            Verdict::Succeeded,
            format!("The authorized host key {label} for user {user} was {verb}"),
        )
        .with_changes(map! { label => change }),
    })
}

/// Keeps a key, or those of a `source`, out of a user's authorized_keys.
#[salt::function]
fn absent(
    /// The key alone, or its whole line. With `source`, a label.
    name: String,
    keys: Keys,
) -> Result<Outcome> {
    let (user, source) = (&keys.user, &keys.source);
    let mut file = keys.location.open(user)?;
    let (label, mut entries) = if source.is_empty() {
        keys.parse(&name).map(|entry| (entry.key.clone(), vec![entry]))?
    } else {
        let Some(entries) = keys.fetch()? else { return keys.without_source("remove") };
        (name, entries)
    };
    entries.retain(|entry| file.has(&entry.key));
    if job::is_dry_run() {
        let comment = match (entries.is_empty(), source.is_empty()) {
            (true, true) => "Key is already absent".into(),
            (true, false) => format!("All host keys in file {source} are already absent"),
            (false, true) => format!("Key {label} for user {user} is set for removal"),
            (false, false) => {
                entries.iter().map(|entry| format!("Set to remove: {}\n", entry.key)).collect()
            }
        };
        return Ok(prediction(!entries.is_empty(), comment));
    }
    let changes = if entries.is_empty() {
        Map::new()
    } else {
        map! { label => "Removed" }
    };
    Ok(Outcome::new(Verdict::Succeeded, file.remove_all(&entries)?).with_changes(changes))
}

/// Keeps exactly these keys in a user's authorized_keys. If any is invalid, nothing changes.
#[salt::function]
fn manage(
    /// A label.
    _name: String,
    /// The keys, each alone or as its whole line. Those of `source` count too.
    ssh_keys: Value,
    keys: Keys,
    /// Ignored.
    _kwargs: Extra,
) -> Result<Outcome> {
    // Null is more likely a missing pillar key than a wish to lock the user out.
    ensure!(
        !ssh_keys.is_null(),
        "the argument 'ssh_keys' must be a list, not null\nhint: `[]` removes every key"
    );
    let texts = Vec::<String>::from_value(ssh_keys).context("the argument 'ssh_keys'")?;
    let mut entries = texts.iter().map(|text| keys.parse(text)).collect::<Result<Vec<_>>>()?;
    if !keys.source.is_empty() {
        let Some(fetched) = keys.fetch()? else { return keys.without_source("add") };
        entries.extend(fetched);
    }
    let mut file = keys.location.open(&keys.user)?;
    let wanted = BTreeSet::from_iter(entries.iter().map(|entry| entry.key.as_str()));
    let surplus = Vec::from_iter(
        file.entries().map(|entry| entry.key.clone()).filter(|key| !wanted.contains(key.as_str())),
    );
    if job::is_dry_run() {
        let mut lines = Vec::from_iter(
            surplus.iter().map(|key| Ok((true, format!("{key} Key set for removal")))),
        );
        lines.extend(entries.iter().map(|entry| keys.predict(&file, entry)));
        let (pending, comments): (Vec<_>, Vec<_>) = lines.into_iter().collect::<Result<_>>()?;
        return Ok(prediction(pending.contains(&true), comments.join("\n")));
    }
    ensure!(entries.is_empty() || file.can_be_saved()?, "{NO_HOME}");
    let (mut changes, mut comments) =
        (Map::from_iter(surplus.iter().map(|key| (key, "Key removed"))), Vec::new());
    file.remove(|key| !wanted.contains(key));
    for entry in &entries {
        match words(file.set(entry)?) {
            Some((change, _)) => drop(changes.insert(&entry.key, change)),
            None => comments.push(keys.present_comment(&entry.key)),
        }
    }
    if !changes.is_empty() {
        file.save()?;
    }
    Ok(Outcome::new(Verdict::Succeeded, comments.join("\n")).with_changes(changes))
}
