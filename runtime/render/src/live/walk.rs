//! Whatever visits a whole value, and the limits that make that safe on any value.

use minijinja::Value;

use super::containers::{Dict, List, computed, is_lazy, lazy};

const MAX_DEPTH: u32 = 200;
/// Aliasing lets a small value hold the same list billions of times.
const MAX_BYTES: usize = 1 << 30;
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
        visit: impl FnOnce(&mut Self) -> Result<T, String>,
    ) -> Result<T, String> {
        self.bytes += BYTES_PER_VALUE + value.as_bytes().map_or(0, <[u8]>::len);
        if self.depth >= MAX_DEPTH {
            return Err(format!("a value holds itself or is nested more than {MAX_DEPTH} deep"));
        } else if self.bytes > MAX_BYTES {
            return Err("a value is larger than 1 GiB when written out".into());
        }
        self.depth += 1;
        let visited = visit(self);
        self.depth -= 1;
        visited
    }

    fn copy(&mut self, value: &Value) -> Result<Value, String> {
        self.enter(value, |walk| {
            if let Some(dict) = Dict::view(value) {
                let entries =
                    dict.stored().into_iter().map(|(key, value)| Ok((key, walk.copy(&value)?)));
                entries.collect::<Result<Vec<_>, _>>().map(Dict::of)
            } else if let Some(list) = List::view(value) {
                let items = list.items().into_iter().map(|item| walk.copy(&item));
                items.collect::<Result<Vec<_>, _>>().map(List::of)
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

    fn equal(&mut self, a: &Value, b: &Value) -> Result<bool, String> {
        self.enter(a, |walk| {
            if let (Some(a), Some(b)) = (Dict::view(a), Dict::view(b)) {
                let entries = a.entries();
                let mut same = entries.len() == b.lock().len();
                for (key, a) in entries {
                    same = same && b.get(&key).map_or(Ok(false), |b| walk.equal(&a, &b))?;
                }
                Ok(same)
            } else if let (Some(a), Some(b)) = (List::view(a), List::view(b)) {
                let (a, b) = (a.items(), b.items());
                let mut same = a.len() == b.len();
                for (a, b) in a.iter().zip(&b) {
                    same = same && walk.equal(a, b)?;
                }
                Ok(same)
            } else {
                Ok(a == b)
            }
        })
    }
}

pub fn deep_copy(value: &Value) -> Result<Value, String> {
    Walk::default().copy(value)
}

pub fn equal(a: &Value, b: &Value) -> Result<bool, String> {
    Walk::default().equal(a, b)
}
