//! A master's files as one job sees them. Nothing is asked before it is needed, or twice.

mod batch;
mod cache;
mod download;
mod link;
mod stock;

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;
use indexmap::IndexSet;
use saltern_core::{CallError, Upstream};
use saltern_value::{Value, map};

pub(crate) use self::cache::CACHE_FOLDER;
use self::cache::{Cache, LocalCopy};
use self::link::{Link, malformed};
use super::protocol::{Facts, HAS_FOLDER, Key, LIST, LOOK, OFFER_PREFIX, STARTING_WITH};
use super::{Listing, split};
use crate::lock;

/// How often a file is fetched that keeps changing on the way.
const ATTEMPTS: usize = 3;

pub(crate) struct Remote {
    link: Link,
    cache: Cache,
    /// For what `salt-cp` sends, which nothing will ask for again.
    passing_cache: OnceLock<Result<Cache, CallError>>,
    /// Held during a request, so that parallel states wait for one batch and do not repeat it.
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    environments: Option<Vec<String>>,
    files: HashMap<Key, Result<Option<Arc<Facts>>, CallError>>,
    /// All the names in each folder that the master has surveyed.
    folders: HashMap<Key, BTreeSet<String>>,
    is_folder: HashMap<Key, bool>,
    /// By folder, and by whether the packages count.
    listings: HashMap<(Key, bool), Result<Listing, CallError>>,
    by_prefix: HashMap<Key, Listing>,
    copies: HashMap<Key, LocalCopy>,
    /// Files to ask about with the next request.
    expected: VecDeque<Key>,
    expected_folders: IndexSet<Key>,
    /// Files to fetch along with the next one that is not cached.
    likely: VecDeque<Key>,
    had_no_cache: Option<bool>,
}

impl Known {
    /// Whether a survey has shown that nothing is at this path.
    fn lacks(&self, (saltenv, path): &Key) -> bool {
        let mut below = path.as_str();
        while !below.is_empty() {
            let (folder, name) = split(below);
            if let Some(names) = self.folders.get(&(saltenv.clone(), folder.to_owned())) {
                return !names.contains(name);
            }
            below = folder;
        }
        false
    }

    /// A listing may be newer than a survey, which must not then deny what the listing has.
    fn admit(&mut self, (saltenv, path): &Key) {
        let mut below = path.as_str();
        while !below.is_empty() {
            let (folder, name) = split(below);
            if let Some(names) = self.folders.get_mut(&(saltenv.clone(), folder.to_owned())) {
                names.insert(name.into());
            }
            below = folder;
        }
    }
}

fn unwritable(error: std::io::Error) -> CallError {
    CallError::failed(format!(
        "cannot use the cache of the master's files: {error}\n\
         hint: it is the folder `{CACHE_FOLDER}` in `cachedir`"
    ))
}

impl Remote {
    pub fn new(upstream: Arc<dyn Upstream>, cache_dir: &Path) -> Self {
        Self {
            link: Link::new(upstream),
            cache: Cache::new(cache_dir),
            passing_cache: OnceLock::new(),
            known: Mutex::default(),
        }
    }

    pub(super) fn forget(&self) {
        let mut known = lock(&self.known);
        let Known { files, mut expected, expected_folders, .. } = std::mem::take(&mut *known);
        // One request then renews them all.
        expected.extend(files.into_keys());
        *known = Known { expected, expected_folders, ..Known::default() };
    }

    pub(super) fn unless_cut_off<T>(&self, work: impl FnOnce() -> T) -> Result<T, CallError> {
        self.link.unless_cut_off(work)
    }

    pub(super) fn expect(&self, key: Key) {
        let mut known = lock(&self.known);
        // A hundred states often name one template.
        if known.expected.back() != Some(&key) && !known.files.contains_key(&key) {
            known.expected.push_back(key);
        }
    }

    pub(super) fn expect_folder(&self, key: Key) {
        let mut known = lock(&self.known);
        if !known.listings.contains_key(&(key.clone(), true)) {
            known.expected_folders.insert(key);
        }
    }

    /// Asks about the expected files before they are needed. A failure comes again when they are.
    pub(super) fn look_ahead(&self) {
        if self.link.is_saltern() {
            drop(self.look(&mut lock(&self.known), None));
        }
    }

    pub(super) fn environments(&self) -> Result<Vec<String>, CallError> {
        let mut known = lock(&self.known);
        match known.environments {
            Some(_) => {}
            None if self.link.is_saltern() => self.look(&mut known, None)?,
            None => known.environments = Some(stock::environments(&self.link)?),
        }
        Ok(known.environments.clone().unwrap_or_default())
    }

    pub(super) fn facts(&self, key: &Key) -> Result<Option<Arc<Facts>>, CallError> {
        self.facts_in(&mut lock(&self.known), key)
    }

    fn facts_in(&self, known: &mut Known, key: &Key) -> Result<Option<Arc<Facts>>, CallError> {
        if let Some(answer) = known.files.get(key) {
            return answer.clone();
        } else if key.1.is_empty() || known.lacks(key) {
            return Ok(None);
        } else if self.link.is_saltern() {
            self.look(known, Some(key))?;
        } else {
            known.files.insert(key.clone(), Ok(stock::facts(&self.link, key)?.map(Arc::new)));
        }
        known.files.get(key).ok_or_else(|| malformed(LOOK))?.clone()
    }

    pub(super) fn has_folder(&self, key: &Key) -> Result<bool, CallError> {
        let mut known = lock(&self.known);
        let found = match known.is_folder.get(key) {
            Some(found) => *found,
            None if known.lacks(key) => false,
            None if self.link.is_saltern() => {
                let reply =
                    self.link.ask(HAS_FOLDER, map! { "saltenv" => &key.0, "path" => &key.1 })?;
                match &reply["found"] {
                    Value::Str(reason) => return Err(CallError::failed(reason)),
                    found => found.as_bool().ok_or_else(|| malformed(HAS_FOLDER))?,
                }
            }
            None => stock::has_folder(&self.link, key)?,
        };
        known.is_folder.insert(key.clone(), found);
        Ok(found)
    }

    /// The names in a folder of modules, if a survey tells them. Each survey covers those folders.
    pub(super) fn names(&self, key: &Key) -> Result<Option<Vec<String>>, CallError> {
        let mut known = lock(&self.known);
        let is_told = |known: &Known| known.folders.contains_key(key) || known.lacks(key);
        if !is_told(&known) && self.link.is_saltern() {
            self.facts_in(&mut known, key)?;
        }
        let names = known.folders.get(key).into_iter().flatten().cloned();
        Ok(is_told(&known).then(|| names.collect()))
    }

    pub(super) fn list(&self, key: &Key, with_packages: bool) -> Result<Listing, CallError> {
        let mut known = lock(&self.known);
        let wanted = (key.clone(), with_packages || !self.link.is_saltern());
        if let Some(listing) = known.listings.get(&wanted) {
            return listing.clone();
        } else if known.lacks(key) {
            return Ok(Listing::new());
        } else if self.link.is_saltern() {
            self.list_together(&mut known, key, with_packages)?;
        } else {
            known.listings.insert(wanted.clone(), Ok(stock::list(&self.link, key)?));
        }
        known.listings.get(&wanted).ok_or_else(|| malformed(LIST))?.clone()
    }

    pub(super) fn starting_with(&self, saltenv: &str, prefix: &str) -> Result<Listing, CallError> {
        let (mut known, key) = (lock(&self.known), (saltenv.to_owned(), prefix.to_owned()));
        if !known.by_prefix.contains_key(&key) {
            let listing = if self.link.is_saltern() {
                let fields = map! { "saltenv" => saltenv, "prefix" => prefix };
                batch::listing(&self.link.ask(STARTING_WITH, fields)?["listing"])?
            } else {
                stock::starting_with(&self.link, &key)?
            };
            listing.keys().for_each(|path| known.admit(&(saltenv.into(), path.clone())));
            known.by_prefix.insert(key.clone(), listing);
        }
        Ok(known.by_prefix[&key].clone())
    }

    fn cache_for(&self, (saltenv, _): &Key) -> Result<&Cache, CallError> {
        if !saltenv.starts_with(OFFER_PREFIX) {
            return Ok(&self.cache);
        }
        let passing = self.passing_cache.get_or_init(|| self.cache.temporary().map_err(unwritable));
        passing.as_ref().map_err(Clone::clone)
    }

    /// A verified copy of a file that was found. It stays the same for the rest of the job.
    pub(super) fn copy(&self, key: &Key) -> Result<LocalCopy, CallError> {
        let (cache, path) = (self.cache_for(key)?, &key.1);
        for attempt in 0..=ATTEMPTS {
            let mut known = lock(&self.known);
            if let Some(copy) = known.copies.get(key).filter(|copy| copy.file.exists()) {
                return Ok(copy.clone());
            }
            let facts = self.facts_in(&mut known, key)?.ok_or_else(|| {
                CallError::failed(format!(
                    "salt://{path} was removed from the master during the job"
                ))
            })?;
            if let Some(copy) = cache.find(&facts).map_err(unwritable)? {
                known.copies.insert(key.clone(), copy.clone());
                return Ok(copy);
            } else if attempt == ATTEMPTS {
                break;
            } else if self.link.is_saltern() && batch::small_size(&facts).is_some() {
                self.fetch_small(&mut known, key)?;
                continue;
            }
            // Parallel states need not wait for a large file.
            drop(known);
            if !self.download(key, &facts, cache)? {
                lock(&self.known).files.remove(key);
            }
        }
        Err(CallError::failed(format!(
            "salt://{path} keeps changing on the master while it is fetched\n\
             hint: write it there under another name, then rename it"
        )))
    }

    /// Whether what arrived had the hash that was announced.
    fn download(&self, key: &Key, facts: &Facts, cache: &Cache) -> Result<bool, CallError> {
        match batch::small_size(facts) {
            Some(_) => cache.sweep_if_due(),
            None if facts.size.is_none() => cache.sweep_if_due(),
            None => cache.supersede(key, facts),
        }
        .map_err(unwritable)?;
        let mut draft = cache.draft(facts).map_err(unwritable)?;
        download::download(&self.link, key, facts.size, &mut draft)?;
        cache.keep(draft, facts).map_err(unwritable)
    }
}
