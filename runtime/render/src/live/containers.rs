//! Python's `dict` and `list`. No lock is held while other code runs.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr};

use super::is_hashable;

type Entries = IndexMap<Value, Value, foldhash::fast::RandomState>;

/// A key that Python could not hash is never found, and never stored.
pub struct Dict(Mutex<Entries>);

impl Dict {
    pub fn of(entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
        Value::from_object(Self(Mutex::new(entries.into_iter().collect())))
    }

    pub fn view(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    /// The entries as they are stored, lazy ones not computed.
    pub fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: &Value) -> Option<Value> {
        let stored = is_hashable(key).then(|| self.lock().get(key).cloned())?;
        stored.map(computed)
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
        is_hashable(key) && self.lock().contains_key(key)
    }

    pub fn keys(&self) -> Vec<Value> {
        self.lock().keys().cloned().collect()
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
        Some(self.lock().len())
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
        self.items.lock().unwrap_or_else(PoisonError::into_inner)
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
        let entries = std::mem::take(&mut *self.lock());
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
    Value::from_object(Lazy(LazyLock::new(Box::new(compute))))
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
