//! Whatever visits a whole value, and the limits that make that safe on any value.

use minijinja::Value;
use saltern_value::json;

use super::containers::{Dict, List, computed, is_lazy, lazy};
use super::{defined, to_data};
use crate::budget;
use crate::error::{MAX_TEXT_BYTES, Result, bail};

const MAX_DEPTH: u32 = 200;
/// Aliasing lets a small value hold the same list billions of times.
const MAX_BYTES: usize = 2 * MAX_TEXT_BYTES;
const BYTES_PER_VALUE: usize = 64;

#[derive(Default)]
pub struct Walk {
    depth: u32,
    bytes: usize,
}

impl Walk {
    /// Runs `visit` on `value`, one level further down.
    pub fn enter<T>(
        &mut self,
        value: &Value,
        visit: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.bytes += BYTES_PER_VALUE + value.as_bytes().map_or(0, <[u8]>::len);
        if self.depth >= MAX_DEPTH {
            bail!("a value holds itself or is nested more than {MAX_DEPTH} deep");
        } else if self.bytes > MAX_BYTES {
            bail!("a value is too large to write out: more than {} MiB", MAX_BYTES >> 20);
        }
        budget::check(0)?;
        self.depth += 1;
        let visited = visit(self);
        self.depth -= 1;
        visited
    }

    fn copy(&mut self, value: &Value) -> Result {
        self.enter(value, |walk| {
            if let Some(dict) = Dict::view(value) {
                let entries =
                    dict.stored().into_iter().map(|(key, value)| Ok((key, walk.copy(&value)?)));
                entries.collect::<Result<Vec<_>>>().map(Dict::of)
            } else if let Some(list) = List::view(value) {
                let items = list.items().into_iter().map(|item| walk.copy(&item));
                items.collect::<Result<Vec<_>>>().map(|items| List::of_kind(items, list.is_tuple()))
            } else if is_lazy(value) {
                let original = value.clone();
                Ok(lazy(move || {
                    let original = computed(original);
                    deep_copy(&original).unwrap_or(original)
                }))
            } else {
                Ok(value.clone())
            }
        })
    }

    fn equal(&mut self, a: &Value, b: &Value) -> Result<bool> {
        self.enter(a, |walk| {
            if let (Some(a), Some(b)) = (Dict::view(a), Dict::view(b)) {
                let entries = a.entries();
                let mut same = entries.len() == b.lock().len();
                for (key, a) in entries {
                    same = same && b.get(&key).map_or(Ok(false), |b| walk.equal(&a, &b))?;
                }
                Ok(same)
            } else if let (Some(a), Some(b)) = (List::view(a), List::view(b)) {
                let same_kind = a.is_tuple() == b.is_tuple();
                let (a, b) = (a.items(), b.items());
                let mut same = same_kind && a.len() == b.len();
                for (a, b) in a.iter().zip(&b) {
                    same = same && walk.equal(a, b)?;
                }
                Ok(same)
            } else {
                let (a, b) = (defined(a)?, defined(b)?);
                Ok(match (a.as_object(), b.as_object()) {
                    (None, None) => a == b,
                    _ => minijinja::tests::is_sameas(a, b),
                })
            }
        })
    }
}

pub fn deep_copy(value: &Value) -> Result {
    Walk::default().copy(value)
}

pub fn equal(a: &Value, b: &Value) -> Result<bool> {
    Walk::default().equal(a, b)
}

/// Whether Python takes this as a mapping's key: a scalar, or a tuple of such keys.
pub fn is_hashable(value: &Value) -> bool {
    fn check(value: &Value, walk: &mut Walk) -> Result<()> {
        walk.enter(value, |walk| match List::view(value) {
            Some(list) if list.is_tuple() => {
                list.items().iter().try_for_each(|item| check(item, walk))
            }
            _ if value.as_object().is_some() => bail!("unhashable"),
            _ => Ok(()),
        })
    }
    value.as_object().is_none() || budget::exempt(|| check(value, &mut Walk::default()).is_ok())
}

/// A set of any values, so that `unique` and its kin need not compare every pair.
#[derive(Default)]
pub struct ValueSet {
    scalars: foldhash::HashSet<Value>,
    /// As JSON with sorted keys, which hashes well, and as data, which tells `1` from `'1'`.
    containers: foldhash::HashSet<(String, saltern_value::Value)>,
}

impl ValueSet {
    pub fn of(values: &[Value]) -> Result<Self> {
        let mut set = Self::default();
        values.iter().try_for_each(|value| set.insert(value).map(drop))?;
        Ok(set)
    }

    /// Says whether the value is new.
    pub fn insert(&mut self, value: &Value) -> Result<bool> {
        Ok(match value.as_object() {
            None => self.scalars.insert(value.clone()),
            Some(_) => self.containers.insert(Self::key(value)?),
        })
    }

    pub fn contains(&self, value: &Value) -> Result<bool> {
        Ok(match value.as_object() {
            None => self.scalars.contains(value),
            Some(_) => self.containers.contains(&Self::key(value)?),
        })
    }

    /// Those of `values` that are in the set, or those that are not.
    pub fn select(&self, values: Vec<Value>, members: bool) -> Result<Vec<Value>> {
        let kept = |value| Ok((self.contains(&value)? == members).then_some(value));
        values.into_iter().map(kept).filter_map(Result::transpose).collect()
    }

    fn key(container: &Value) -> Result<(String, saltern_value::Value)> {
        let data = to_data(container)?;
        Ok((json::dump(&data, json::Style { sort_keys: true, ..Default::default() }), data))
    }
}
