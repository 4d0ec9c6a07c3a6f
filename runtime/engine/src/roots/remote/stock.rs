//! Salt's own file commands, which take one file or one kind of entry at a time.

use saltern_core::CallError;
use saltern_value::{Map, Value, map};

use super::cache::algorithm_of;
use super::link::{Link, malformed};
use crate::roots::protocol::{Facts, Key, as_bytes, as_number};
use crate::roots::{Entry, Listing, is_plain, join};

/// Where the size stands in Python's `os.stat_result`. The mode is first.
const STAT_SIZE: usize = 6;

pub(super) fn naming((saltenv, path): &Key) -> Map {
    // A bar keeps the master from reading what follows a `?` as options.
    let escape = if path.contains('?') || path.starts_with('|') { "|" } else { "" };
    map! { "path" => format!("{escape}{path}"), "saltenv" => saltenv }
}

fn texts(link: &Link, command: &str, fields: Map) -> Result<Vec<String>, CallError> {
    let reply = link.ask(command, fields)?;
    let items = reply.as_list().ok_or_else(|| malformed(command))?;
    // A name that is not UTF-8 cannot be asked for, but must not hide its neighbours.
    let text = |item| Some(String::from_utf8_lossy(as_bytes(item)?).into_owned());
    items.iter().map(text).collect::<Option<_>>().ok_or_else(|| malformed(command))
}

pub(super) fn environments(link: &Link) -> Result<Vec<String>, CallError> {
    let mut names = texts(link, "_file_envs", Map::new())?;
    // The master sends a set.
    names.sort();
    Ok(names)
}

pub(super) fn facts(link: &Link, key: &Key) -> Result<Option<Facts>, CallError> {
    const COMMAND: &str = "_file_hash_and_stat";
    let reply = link.ask(COMMAND, naming(key))?;
    let Some([hash, stat]) = reply.as_list() else { return Err(malformed(COMMAND)) };
    if !hash.is_truthy() {
        return Ok(None);
    }
    let hash = hash["hsum"].as_str().filter(|hash| algorithm_of(hash).is_some());
    let stat = stat.as_list().unwrap_or_default();
    Ok(Some(Facts {
        hash: hash.ok_or_else(|| malformed(COMMAND))?.into(),
        size: stat.get(STAT_SIZE).and_then(as_number),
        mode: stat.first().and_then(as_number).unwrap_or(0o644),
        package: None,
        rivals: Vec::new(),
        approved: None,
    }))
}

pub(super) fn has_folder(link: &Link, (saltenv, path): &Key) -> Result<bool, CallError> {
    Ok(texts(link, "_dir_list", map! { "saltenv" => saltenv, "prefix" => path })?.contains(path))
}

pub(super) fn list(link: &Link, key: &Key) -> Result<Listing, CallError> {
    let (entries, start) = (starting_with(link, key)?.into_iter(), join(&key.1, ""));
    Ok(entries
        .filter_map(|(path, entry)| Some((path.strip_prefix(&start)?.into(), entry)))
        .collect())
}

pub(super) fn starting_with(link: &Link, (saltenv, prefix): &Key) -> Result<Listing, CallError> {
    let fields = map! { "saltenv" => saltenv, "prefix" => prefix };
    let mut listing = Listing::new();
    for (command, is_folder) in [("_dir_list", true), ("_file_list", false)] {
        let paths = texts(link, command, fields.clone())?.into_iter().filter(|path| is_plain(path));
        listing.extend(paths.map(|path| (path, Entry { is_folder, link: None })));
    }
    if listing.is_empty() {
        return Ok(listing);
    }
    let Value::Map(links) = link.ask("_symlink_list", fields)? else {
        return Err(malformed("_symlink_list"));
    };
    for (path, target) in links {
        if let Some(entry) = path.as_str().and_then(|path| listing.get_mut(path)) {
            entry.link = Some(target.to_string());
        }
    }
    Ok(listing)
}
