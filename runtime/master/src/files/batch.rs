//! The commands of Saltern's minions, each about many files at once.

use indexmap::IndexSet;
use saltern_core::CallError;
use saltern_core::digest::Algorithm;
use saltern_engine::roots::protocol::{
    Facts, Key, MAX_CONTENT_BYTES, MAX_KEYS, SMALL_BYTES, is_rendered, read_key, write_key,
    write_listing,
};
use saltern_engine::roots::{Listing, OnDisk, join};
use saltern_value::{Map, Value, map};

use super::survey::Survey;
use super::{View, contents};

const FULL_REPLY_ENTRIES: usize = 50_000;

fn keys(fields: &Map, name: &str) -> Result<Vec<Key>, CallError> {
    let items = fields[name].as_list().filter(|items| items.len() <= MAX_KEYS);
    items.and_then(|items| items.iter().map(read_key).collect()).ok_or_else(|| {
        CallError::invalid(format!("`{name}` must list at most {MAX_KEYS} environments and paths"))
    })
}

pub(super) fn look(view: &View, fields: &Map) -> Result<Map, CallError> {
    let mut asked = IndexSet::<Key>::from_iter(keys(fields, "files")?);
    let mut survey = Survey::default();
    if !fields["known"].is_null() {
        survey =
            Survey::around(view, &Vec::from_iter(asked.iter().cloned()), keys(fields, "known")?);
    }
    let listed = if fields["listed"].is_null() { Vec::new() } else { keys(fields, "listed")? };
    let mut listings = Vec::new();
    for (key, listing) in some_listings(view, listed, true) {
        let files = listing.iter().flatten().filter(|(_, entry)| !entry.is_folder);
        let files = files.map(|(path, _)| (key.0.clone(), join(&key.1, path)));
        asked.extend(files.take(MAX_KEYS - asked.len()));
        listings.push([write_key(&key), listing_or_reason(listing)]);
    }
    let mut room = if fields["content"].is_truthy() { MAX_CONTENT_BYTES } else { 0 };
    let mut rows = Vec::new();
    for key in &asked {
        rows.push(row(view, key, view.find(key), &mut room));
    }
    for (key, found) in survey.files.into_iter().filter(|(key, _)| !asked.contains(key)) {
        let room = if is_rendered(&key.1) { &mut room } else { &mut 0 };
        rows.push(row(view, &key, Ok(Some(found)), room));
    }
    let folders = survey.folders.into_iter().map(|(key, names)| [write_key(&key), names.into()]);
    Ok(map! {
        "environments" => view.generation.folders.environments()?,
        "files" => rows,
        "folders" => Value::from_iter(folders),
        "listings" => listings,
    })
}

/// The content goes along if it is small and there is `room` for it.
fn row(view: &View, key: &Key, found: Result<Option<OnDisk>, CallError>, room: &mut u64) -> Value {
    let mut describe = |found: &OnDisk| {
        let mut content = None;
        if *room > 0 && found.stamp.size <= SMALL_BYTES.min(*room) {
            let (bytes, stamp) = contents::piece(found, 0, SMALL_BYTES)?;
            *room = room.saturating_sub(stamp.size);
            content = (stamp.size == bytes.len() as u64).then_some((bytes, stamp));
        }
        let (hash, stamp) = match &content {
            Some((bytes, stamp)) => (Algorithm::Sha256.hex(bytes), *stamp),
            None => view.contents.hash(found, Algorithm::Sha256)?,
        };
        let is_module = found.package.is_some() && key.1.ends_with(".wasm");
        let rivals = is_module.then(|| view.generation.folders.packages_with(&key.0, &key.1));
        let facts = Facts {
            hash,
            size: Some(stamp.size),
            mode: stamp.mode,
            package: found.package,
            rivals: rivals.transpose().map_err(on_master)?.unwrap_or_default(),
            approved: found.approved_manifest().map_err(on_master)?,
        };
        Ok((facts.write(), content.map_or(Value::Null, |(bytes, _)| Value::Bytes(bytes))))
    };
    let (facts, content) = (found.map_err(on_master))
        .and_then(|found| found.as_ref().map_or(Ok(Default::default()), &mut describe))
        .unwrap_or_else(|error: CallError| (error.message.into(), Value::Null));
    [write_key(key), facts, content].into()
}

pub(super) fn list(view: &View, fields: &Map) -> Result<Map, CallError> {
    let listings = some_listings(view, keys(fields, "folders")?, fields["packages"].is_truthy());
    Ok(map! { "listings" => Value::from_iter(listings.map(|(_, it)| listing_or_reason(it))) })
}

/// As many as a reply holds. The minion asks again for those that are left out.
fn some_listings(
    view: &View,
    folders: Vec<Key>,
    with_packages: bool,
) -> impl Iterator<Item = (Key, Result<Listing, CallError>)> {
    let mut total = 0;
    folders.into_iter().map_while(move |(saltenv, folder)| {
        if total > FULL_REPLY_ENTRIES {
            return None;
        }
        let listing = match with_packages {
            true => view.folders(&saltenv).list(&saltenv, &folder),
            false => view.folders(&saltenv).without_packages().list(&saltenv, &folder),
        };
        total += listing.as_ref().map_or(0, |listing| listing.len());
        Some(((saltenv, folder), listing))
    })
}

pub(super) fn starting_with(view: &View, fields: &Map) -> Result<Map, CallError> {
    let (saltenv, prefix) = (fields["saltenv"].to_string(), fields["prefix"].to_string());
    let listing = view.folders(&saltenv).starting_with(&saltenv, &prefix);
    Ok(map! { "listing" => listing_or_reason(listing) })
}

fn on_master(error: CallError) -> CallError {
    CallError::failed(format!("the master {error}"))
}

fn listing_or_reason(listing: Result<Listing, CallError>) -> Value {
    listing.map_or_else(|error| on_master(error).message.into(), write_listing)
}

pub(super) fn has_folder(view: &View, fields: &Map) -> Result<Map, CallError> {
    let (saltenv, path) = (fields["saltenv"].to_string(), fields["path"].to_string());
    let found = view.folders(&saltenv).has_folder(&saltenv, &path);
    Ok(map! { "found" => found.map_or_else(|error| on_master(error).message.into(), Value::Bool) })
}
