//! Requests to Saltern's master, each of which carries all that the job is likely to ask next.

use std::sync::Arc;

use foldhash::HashSet;
use indexmap::IndexSet;
use saltern_core::CallError;
use saltern_value::{Map, Value, map};

use super::cache::algorithm_of;
use super::link::malformed;
use super::{Known, Remote, unwritable};
use crate::roots::protocol::{
    Facts, Key, LIST, LOOK, MAX_CONTENT_BYTES, MAX_KEYS, SMALL_BYTES, as_bytes, is_rendered,
    read_key, read_listing, write_key,
};
use crate::roots::{Listing, join};

pub(super) fn small_size(facts: &Facts) -> Option<u64> {
    facts.size.filter(|size| *size <= SMALL_BYTES)
}

pub(super) fn listing(answer: &Value) -> Result<Listing, CallError> {
    match answer {
        Value::Str(reason) => Err(CallError::failed(reason)),
        entries => read_listing(entries).ok_or_else(|| malformed(LIST)),
    }
}

impl Remote {
    /// Asks about `first` and the expected files, and has the folders around them surveyed.
    pub(super) fn look(&self, known: &mut Known, first: Option<&Key>) -> Result<(), CallError> {
        // Once states read their sources, they will come to the expected folders too.
        let is_source = first.is_some_and(|key| !is_rendered(&key.1));
        self.look_and_list(known, first, is_source)
    }

    fn look_and_list(
        &self,
        known: &mut Known,
        first: Option<&Key>,
        with_folders: bool,
    ) -> Result<(), CallError> {
        let mut keys = IndexSet::<Key>::from_iter(first.cloned());
        while keys.len() < MAX_KEYS
            && let Some(key) = known.expected.pop_front()
        {
            if !known.files.contains_key(&key) && !known.lacks(&key) {
                keys.insert(key);
            }
        }
        let keys = Vec::from_iter(keys);
        let surveyed = Value::from_iter(known.folders.keys().take(MAX_KEYS).map(write_key));
        // An empty cache would need all of the content, which then saves a round trip.
        let with_content = *known.had_no_cache.get_or_insert_with(|| self.cache.is_new());
        let folders = known.expected_folders.iter().filter(|_| with_folders).take(MAX_KEYS);
        let more =
            map! { "known" => surveyed, "listed" => Value::from_iter(folders.map(write_key)) };
        self.ask_about(known, &keys, with_content, more)?;
        known.likely.extend(keys);
        Ok(())
    }

    /// Fetches `first`, and as many of the likely files that are not cached as a reply holds.
    pub(super) fn fetch_small(&self, known: &mut Known, first: &Key) -> Result<(), CallError> {
        let (mut keys, mut room) = (vec![first.clone()], MAX_CONTENT_BYTES - SMALL_BYTES);
        let mut hashes = HashSet::default();
        while keys.len() < MAX_KEYS
            && room >= SMALL_BYTES
            && let Some(key) = known.likely.pop_front()
        {
            if let Some(Ok(Some(facts))) = known.files.get(&key).filter(|_| key != *first)
                && let Some(size) = small_size(facts)
                && hashes.insert(facts.hash.clone())
                && !self.cache_for(&key)?.has(facts)
            {
                room -= size;
                keys.push(key);
            }
        }
        for key in &keys {
            // What is sent is the file as it is now.
            known.files.remove(key);
        }
        self.ask_about(known, &keys, true, Map::new())
    }

    fn ask_about(
        &self,
        known: &mut Known,
        keys: &[Key],
        with_content: bool,
        mut fields: Map,
    ) -> Result<(), CallError> {
        let files = Value::from_iter(keys.iter().map(write_key));
        fields.extend(map! { "files" => files, "content" => with_content });
        let reply = self.link.ask(LOOK, fields)?;
        let rows = |name: &str| reply[name].as_list().ok_or_else(|| malformed(LOOK));
        let key_of = |value| read_key(value).ok_or_else(|| malformed(LOOK));
        known.environments = Some(rows("environments")?.iter().map(Value::to_string).collect());
        for row in rows("folders")? {
            let [key, Value::List(names)] = row.one_or_many() else { return Err(malformed(LOOK)) };
            known.folders.insert(key_of(key)?, names.iter().map(Value::to_string).collect());
        }
        if with_content {
            self.cache.sweep_if_due().map_err(unwritable)?;
        }
        for (index, row) in rows("files")?.iter().enumerate() {
            let [key, facts, content] = row.one_or_many() else { return Err(malformed(LOOK)) };
            let key = key_of(key)?;
            let answer = match facts {
                Value::Null => Ok(None),
                Value::Str(reason) => Err(CallError::failed(reason)),
                facts => {
                    let facts = Facts::read(facts).filter(|it| algorithm_of(&it.hash).is_some());
                    Ok(Some(Arc::new(facts.ok_or_else(|| malformed(LOOK))?)))
                }
            };
            if let (Ok(Some(facts)), Some(content)) = (&answer, as_bytes(content)) {
                self.cache_for(&key)?.store(content, facts).map_err(unwritable)?;
            } else if index >= keys.len() && is_rendered(&key.1) {
                known.likely.push_back(key.clone());
            }
            known.files.entry(key).or_insert(answer);
        }
        for row in reply["listings"].one_or_many() {
            let [key, entries] = row.one_or_many() else { return Err(malformed(LOOK)) };
            let key = key_of(key)?;
            known.expected_folders.shift_remove(&key);
            known.keep_listing((key, true), listing(entries), true);
        }
        Ok(())
    }

    /// Lists `first`. If its files are to be read, so are those of the other expected folders.
    pub(super) fn list_together(
        &self,
        known: &mut Known,
        first: &Key,
        with_packages: bool,
    ) -> Result<(), CallError> {
        let wanted = (first.clone(), with_packages);
        let place = known.expected_folders.get_index_of(first).filter(|_| with_packages);
        if let Some(place) = place {
            known.expected_folders.move_index(place, 0);
            self.look_and_list(known, None, true)?;
        }
        // An earlier release of the master lists nothing in a look.
        if !known.listings.contains_key(&wanted) {
            let fields = map! { "folders" => [write_key(first)], "packages" => with_packages };
            let reply = self.link.ask(LIST, fields)?;
            let entries = reply["listings"].one_or_many().first().ok_or_else(|| malformed(LIST))?;
            known.keep_listing(wanted, listing(entries), place.is_some());
        }
        Ok(())
    }
}

impl Known {
    fn keep_listing(
        &mut self,
        ((saltenv, folder), with_packages): (Key, bool),
        listing: Result<Listing, CallError>,
        is_for_reading: bool,
    ) {
        for (path, entry) in listing.iter().flatten() {
            let listed = (saltenv.clone(), join(&folder, path));
            self.admit(&listed);
            if is_for_reading && !entry.is_folder {
                let is_told = self.files.contains_key(&listed);
                if is_told { &mut self.likely } else { &mut self.expected }.push_back(listed);
            }
        }
        self.listings.entry(((saltenv, folder), with_packages)).or_insert(listing);
    }
}
