//! Finds the chunks that a requisite names.

use std::cell::OnceCell;

use saltern_core::Diagnostic;
use saltern_core::suggest::did_you_mean;
use saltern_value::glob;

use crate::chunk::Chunk;
use crate::requisite::Reference;
use crate::{HINTED_ERRORS, HashMap};

pub(crate) struct Index<'a> {
    chunks: &'a [Chunk],
    by_id_or_name: Table<'a>,
    by_sls: Table<'a>,
}

impl<'a> Index<'a> {
    pub fn new(chunks: &'a [Chunk]) -> Self {
        let (mut by_id_or_name, mut by_sls) = (Table::default(), Table::default());
        by_id_or_name.entries.reserve(chunks.len());
        for (index, chunk) in chunks.iter().enumerate() {
            by_id_or_name.add(&chunk.id, index);
            if chunk.name != chunk.id {
                by_id_or_name.add(&chunk.name, index);
            }
            if let Some(sls) = &chunk.origin.sls {
                by_sls.add(sls, index);
            }
        }
        Self { chunks, by_id_or_name, by_sls }
    }

    /// In the order of declaration. For `sls:`, only the states written in the file itself.
    pub fn find(&self, reference: Reference<'_>) -> Vec<usize> {
        if reference.is_sls() {
            return self.by_sls.find(reference.target);
        }
        let mut found = self.by_id_or_name.find(reference.target);
        found.retain(|&chunk| reference.is_bare() || self.chunks[chunk].module == reference.module);
        found
    }

    pub fn report_missing(
        &self,
        chunk: &Chunk,
        keyword: &str,
        reference: Reference<'_>,
        errors: &mut Vec<Diagnostic>,
    ) {
        let message = format!(
            "Referenced state does not exist for requisite [{keyword}: ({reference})] in state \
             [{}] in SLS [{}]",
            chunk.name,
            chunk.origin.sls()
        );
        let error = chunk.origin.error_under(&chunk.id, &[keyword, reference.target], message);
        let hint = if errors.len() < HINTED_ERRORS { self.hint(reference) } else { None };
        errors.push(Diagnostic { hint, ..error });
    }

    fn hint(&self, reference: Reference<'_>) -> Option<String> {
        if reference.is_sls() {
            let near = did_you_mean(reference.target, self.by_sls.entries.keys());
            return near.or(Some("a required SLS must also be included".to_owned()));
        }
        match self.by_id_or_name.find(reference.target).first() {
            Some(&other) => Some(format!("did you mean `{}`?", self.chunks[other])),
            None => did_you_mean(reference.target, self.by_id_or_name.entries.keys()),
        }
    }
}

/// Numbers filed under keys that a pattern can select.
#[derive(Default)]
pub(crate) struct Table<'a> {
    entries: HashMap<&'a str, Vec<usize>>,
    sorted_keys: OnceCell<Vec<&'a str>>,
}

impl<'a> Table<'a> {
    pub fn add(&mut self, key: &'a str, number: usize) {
        self.entries.entry(key).or_default().push(number);
    }

    pub fn find(&self, pattern: &str) -> Vec<usize> {
        let mut found = self.entries.get(pattern).cloned().unwrap_or_default();
        let Some((prefix, _)) = pattern.split_once(['*', '?', '[']) else { return found };
        let keys = self.sorted_keys.get_or_init(|| {
            let mut keys: Vec<_> = self.entries.keys().copied().collect();
            keys.sort_unstable();
            keys
        });
        let candidates = keys[keys.partition_point(|key| *key < prefix)..].iter();
        for key in candidates.take_while(|key| key.starts_with(prefix)) {
            if glob::matches(pattern, key) {
                found.extend(&self.entries[key]);
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
