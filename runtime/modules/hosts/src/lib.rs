//! The hosts file. An edit touches only the lines of its address.

use std::fmt::{self, Display, Formatter};

use salt::job;
use salt::prelude::*;
use salt_linefile::{Edit, LineFile, check_line, check_word};

salt::execution_module!(
    add_host,
    get_alias,
    get_ip,
    has_pair,
    list_hosts,
    rm_host,
    set_comment,
    set_host
);

struct Entry {
    ip: String,
    aliases: Vec<String>,
    comment: String,
}

impl Entry {
    fn parse(line: &str) -> Option<Self> {
        let (fields, comment) = line.split_once('#').unwrap_or((line, ""));
        let mut fields = fields.split_whitespace().map(String::from);
        Some(Self { ip: fields.next()?, aliases: fields.collect(), comment: comment.trim().into() })
    }

    fn parse_for(ip: &str, line: &str) -> Option<Self> {
        Self::parse(line).filter(|entry| entry.ip == ip)
    }

    fn new(ip: &str, aliases: &str, comment: &str) -> Result<Self> {
        check_word("address", ip)?;
        check_line("host name", aliases)?;
        check_line("comment", comment)?;
        let aliases: Vec<String> = aliases.split_whitespace().map(String::from).collect();
        aliases.iter().try_for_each(|alias| check_word("host name", alias))?;
        Ok(Self { ip: ip.into(), aliases, comment: comment.into() })
    }
}

impl Display for Entry {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}\t\t{}", self.ip, self.aliases.join(" "))?;
        if self.comment.is_empty() { Ok(()) } else { write!(out, "\t\t# {}", self.comment) }
    }
}

fn open() -> Result<LineFile> {
    LineFile::open(&job::call("config.option", ["hosts.file"])?.to_string())
}

fn aliases_in(file: &LineFile, ip: &str) -> Vec<String> {
    let entries = file.lines().filter_map(|line| Entry::parse_for(ip, &line));
    entries.flat_map(|entry| entry.aliases).collect()
}

/// Each address with its `aliases` and any `comment`. A line of comment has the key `comment-N`.
#[salt::function]
fn list_hosts() -> Result<Map> {
    let (mut hosts, mut comments) = (Map::new(), 0);
    for line in open()?.lines() {
        if line.starts_with('#') {
            hosts.insert(format!("comment-{comments}"), [line.as_ref()]);
            comments += 1;
        } else if let Some(Entry { ip, aliases, comment }) = Entry::parse(&line) {
            let host = hosts.entry(ip.into()).or_insert_with(|| Map::new().into());
            let host = host.as_map_mut().context(format_args!("{line:?} has no address"))?;
            if let Value::List(all) = host.entry("aliases".into()).or_insert(Value::List(vec![])) {
                all.extend(aliases.into_iter().map(Value::from));
            }
            if !comment.is_empty() {
                host.insert("comment", comment);
            }
        }
    }
    Ok(hosts)
}

/// The first address of a name, or empty text.
#[salt::function]
fn get_ip(
    /// The name.
    host: String,
) -> Result<String> {
    let file = open()?;
    let mut entries = file.lines().filter_map(|line| Entry::parse(&line));
    Ok(entries
        .find(|entry| entry.aliases.contains(&host))
        .map(|entry| entry.ip)
        .unwrap_or_default())
}

/// The names of an address.
#[salt::function]
fn get_alias(
    /// The address.
    ip: String,
) -> Result<Vec<String>> {
    Ok(aliases_in(&open()?, &ip))
}

/// Whether an address has a name.
#[salt::function]
fn has_pair(
    /// The address.
    ip: String,
    /// The name, or several that it must all have.
    alias: Vec<String>,
) -> Result<bool> {
    let known = get_alias(ip)?;
    Ok(!known.is_empty() && alias.iter().all(|alias| known.contains(alias)))
}

/// Gives an address these names and no others.
#[salt::function]
fn set_host(
    /// The address.
    ip: String,
    /// The names, with spaces between. Empty text removes the address.
    alias: String,
    /// A comment for the line.
    comment: Option<String>,
) -> Result<bool> {
    let entry = Entry::new(&ip, &alias, &comment.unwrap_or_default())?;
    let is_own = |line: &str| Entry::parse_for(&ip, line).is_some();
    let mut file = open()?;
    if entry.aliases.is_empty() {
        file.edit(|line| if is_own(line) { Edit::Remove } else { Edit::Keep });
    } else {
        file.put(&entry.to_string(), is_own);
    }
    file.save().map(|()| true)
}

/// Adds a name to an address.
#[salt::function]
fn add_host(
    /// The address.
    ip: String,
    /// The name.
    alias: String,
) -> Result<bool> {
    let mut added = Entry::new(&ip, &alias, "")?;
    let mut file = open()?;
    let known = aliases_in(&file, &ip);
    added.aliases.retain(|alias| !known.contains(alias));
    file.edit(|line| match Entry::parse_for(&ip, line) {
        Some(mut entry) if !added.aliases.is_empty() => {
            entry.aliases.append(&mut added.aliases);
            Edit::Replace(entry.to_string())
        }
        _ => Edit::Keep,
    });
    if !added.aliases.is_empty() {
        file.push(&added.to_string());
    }
    file.save().map(|()| true)
}

/// Takes a name from an address. A line left with no name goes.
#[salt::function]
fn rm_host(
    /// The address.
    ip: String,
    /// The name.
    alias: String,
) -> Result<bool> {
    let mut file = open()?;
    file.edit(|line| match Entry::parse_for(&ip, line) {
        Some(mut entry) if entry.aliases.contains(&alias) => {
            entry.aliases.retain(|other| *other != alias);
            if entry.aliases.is_empty() { Edit::Remove } else { Edit::Replace(entry.to_string()) }
        }
        _ => Edit::Keep,
    });
    file.save().map(|()| true)
}

/// Sets the comment of an address. False if the address is not there.
#[salt::function]
fn set_comment(
    /// The address.
    ip: String,
    /// The comment.
    comment: String,
) -> Result<bool> {
    check_line("comment", &comment)?;
    let (mut file, comment) = (open()?, comment.trim());
    // Of several lines, the last with a comment is the one that `list_hosts` shows.
    let entries = file.lines().filter_map(|line| Entry::parse_for(&ip, &line)).enumerate();
    let Some((chosen, _)) = entries.max_by_key(|(_, entry)| !entry.comment.is_empty()) else {
        return Ok(false);
    };
    let mut places = 0..;
    file.edit(|line| match Entry::parse_for(&ip, line) {
        Some(entry) if places.next() == Some(chosen) && entry.comment != comment => {
            Edit::Replace(Entry { comment: comment.into(), ..entry }.to_string())
        }
        _ => Edit::Keep,
    });
    file.save().map(|()| true)
}
