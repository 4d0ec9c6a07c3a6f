//! The templates that a job has met. Each is known to minijinja by its number.

use std::sync::{Arc, Mutex, MutexGuard};

use indexmap::IndexSet;
use saltern_core::{Location, lock};

use crate::error::Place;

/// Told apart by its text too: a pillar file and a state file can share a name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Document {
    /// For messages.
    pub name: Arc<str>,
    /// Below the roots, if it is a file there.
    pub path: Option<Arc<str>>,
    pub text: Arc<str>,
}

impl Document {
    pub fn without_byte_order_mark(self) -> Self {
        match self.text.strip_prefix('\u{feff}') {
            Some(text) => Self { text: text.into(), ..self },
            None => self,
        }
    }

    pub fn location(&self, line: Option<usize>) -> Location {
        match line {
            Some(line) => Location::line(&*self.name, line, &self.text),
            None => Location::file(&*self.name),
        }
    }
}

#[derive(Default)]
pub struct Sources(Mutex<IndexSet<Document, foldhash::fast::RandomState>>);

impl Sources {
    pub fn add(&self, document: Document) -> usize {
        self.lock().insert_full(document).0
    }

    pub fn get(&self, id: usize) -> Document {
        self.lock()[id].clone()
    }

    pub fn location(&self, place: Place) -> Location {
        self.get(place.template).location(place.line)
    }

    fn lock(&self) -> MutexGuard<'_, IndexSet<Document, foldhash::fast::RandomState>> {
        lock(&self.0)
    }
}
