//! Python's `dict` and `list`. No lock is held while other code runs.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr};
use saltern_core::lock;

use super::{deep_copy, is_hashable};
use crate::budget;

type Entries = IndexMap<Value, Value, foldhash::fast::RandomState>;

/// A key that Python could not hash is never found, and never stored.
pub struct Dict {
    entries: Mutex<Entries>,
    /// What this is a copy on demand of.
    original: Option<Arc<Dict>>,
    /// `entries` has only those of the original that were asked for. It changes under the lock.
    is_partial: AtomicBool,
}

impl Dict {
    pub fn of(entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
        let entries = Mutex::new(entries.into_iter().collect());
        Value::from_object(Self { entries, original: None, is_partial: false.into() })
    }

    pub fn view(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    /// The entries as they are stored, lazy ones not computed.
    pub fn lock(&self) -> MutexGuard<'_, Entries> {
        let mut entries = self.lock_as_is();
        if let Some(original) = self.uncopied() {
            let mut copied = std::mem::take(&mut *entries);
            for (key, value) in original.stored() {
                let copy = copied.swap_remove(&key).unwrap_or_else(|| copy_on_demand(value));
                entries.insert(key, copy);
            }
            self.is_partial.store(false, Ordering::Relaxed);
        }
        entries
    }

    fn lock_as_is(&self) -> MutexGuard<'_, Entries> {
        lock(&self.entries)
    }

    fn uncopied(&self) -> Option<&Self> {
        self.original.as_deref().filter(|_| self.is_partial.load(Ordering::Relaxed))
    }

    fn stored_at(&self, key: &Value) -> Option<Value> {
        let mut entries = self.lock_as_is();
        entries.get(key).cloned().or_else(|| {
            let copy = copy_on_demand(self.uncopied()?.stored_at(key)?);
            entries.insert(key.clone(), copy.clone());
            Some(copy)
        })
    }

    pub fn get(&self, key: &Value) -> Option<Value> {
        is_hashable(key).then(|| self.stored_at(key))?.map(computed)
    }

    pub fn insert(&self, key: Value, value: Value) {
        if is_hashable(&key) {
            self.lock().insert(key, value);
        }
    }

    pub fn remove(&self, key: &Value) -> Option<Value> {
        let stored = is_hashable(key).then(|| self.lock().shift_remove(key))?;
        stored.map(computed)
    }

    pub fn contains(&self, key: &Value) -> bool {
        match self.uncopied() {
            Some(original) => original.contains(key),
            None => is_hashable(key) && self.lock().contains_key(key),
        }
    }

    pub fn keys(&self) -> Vec<Value> {
        self.uncopied().map_or_else(|| self.lock().keys().cloned().collect(), Self::keys)
    }

    fn len(&self) -> usize {
        self.uncopied().map_or_else(|| self.lock().len(), Self::len)
    }

    /// For moving entries to another mapping, where lazy ones stay lazy.
    pub fn stored(&self) -> Vec<(Value, Value)> {
        self.lock().iter().map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    pub fn entries(&self) -> Vec<(Value, Value)> {
        self.stored().into_iter().map(|(key, value)| (key, computed(value))).collect()
    }
}

impl Object for Dict {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get(key)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.keys())
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.len())
    }
}

/// A list or a tuple.
pub struct List {
    items: Mutex<Vec<Value>>,
    is_tuple: bool,
}

impl List {
    pub fn of(items: impl IntoIterator<Item = Value>) -> Value {
        Self::of_kind(items, false)
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
        Self::of_kind(items, true)
    }

    pub fn of_kind(items: impl IntoIterator<Item = Value>, is_tuple: bool) -> Value {
        Value::from_object(Self { items: Mutex::new(items.into_iter().collect()), is_tuple })
    }

    pub fn is_tuple(&self) -> bool {
        self.is_tuple
    }

    pub fn view(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    pub fn lock(&self) -> MutexGuard<'_, Vec<Value>> {
        lock(&self.items)
    }

    pub fn items(&self) -> Vec<Value> {
        self.lock().clone()
    }

    /// The item at `index`, counted from the end if that is negative.
    pub fn at(&self, index: i64) -> Option<Value> {
        let items = self.lock();
        let index = if index < 0 { index + items.len() as i64 } else { index };
        items.get(usize::try_from(index).ok()?).cloned()
    }
}

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.at(key.as_i64()?)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.lock().len())
    }
}

impl fmt::Debug for Dict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("{...}")
    }
}

impl fmt::Debug for List {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("[...]")
    }
}

impl Drop for Dict {
    fn drop(&mut self) {
        let entries = std::mem::take(&mut *self.lock_as_is());
        release(entries.into_values());
    }
}

impl Drop for List {
    fn drop(&mut self) {
        let items = std::mem::take(&mut *self.lock());
        release(items.into_iter());
    }
}

/// Drops the members of a container without recursion: a loop can nest lists a million deep.
fn release(members: impl Iterator<Item = Value>) {
    thread_local! {
        static PENDING: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
        static RELEASING: Cell<bool> = const { Cell::new(false) };
    }
    let objects = members.filter(|member| member.as_object().is_some());
    _ = PENDING.try_with(|pending| {
        pending.borrow_mut().extend(objects);
        if !RELEASING.replace(true) {
            std::iter::from_fn(|| pending.borrow_mut().pop()).for_each(drop);
            RELEASING.set(false);
        }
    });
}

/// Stands in a mapping for an entry that is costly to compute, and never leaves it.
#[derive(Debug)]
struct Lazy(LazyLock<Value, Box<dyn FnOnce() -> Value + Send>>);

impl Object for Lazy {}

pub fn lazy(compute: impl FnOnce() -> Value + Send + 'static) -> Value {
    Value::from_object(Lazy(LazyLock::new(Box::new(|| budget::exempt(compute)))))
}

/// A copy that, if it is of a mapping, looks at nothing inside yet.
pub fn copy_on_demand(stored: Value) -> Value {
    if let Some(original) = stored.downcast_object::<Dict>() {
        let (entries, original) = (Mutex::default(), Some(original));
        Value::from_object(Dict { entries, original, is_partial: true.into() })
    } else if stored.as_object().is_some() {
        budget::exempt(|| deep_copy(&stored)).unwrap_or_else(Value::from)
    } else {
        stored
    }
}

pub fn is_lazy(stored: &Value) -> bool {
    stored.downcast_object_ref::<Lazy>().is_some()
}

pub fn computed(stored: Value) -> Value {
    match stored.downcast_object_ref::<Lazy>() {
        Some(lazy) => (*lazy.0).clone(),
        None => stored,
    }
}
