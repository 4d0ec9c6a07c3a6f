//! Salt's ways of merging two mappings.

use std::str::FromStr;

use saltern_core::CallError;

use super::containers::computed;
use super::walk::Walk;
use super::{Dict, List, Live, ValueSet, deep_copy};
use crate::error;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MergeStrategy {
    /// Mappings merge at every depth. `smart` means this.
    #[default]
    Recurse,
    /// A top-level key of the second mapping replaces that of the first.
    Overwrite,
    /// A key that both have gets a list of the two values.
    List,
    /// As `Recurse`, but lists never merge.
    None,
}

impl FromStr for MergeStrategy {
    type Err = CallError;

    fn from_str(name: &str) -> Result<Self, CallError> {
        Ok(match name {
            "smart" | "recurse" => Self::Recurse,
            "overwrite" => Self::Overwrite,
            "list" => Self::List,
            "none" => Self::None,
            _ => {
                return Err(CallError::invalid(format!(
                    "the merge strategy '{name}' is not supported; use smart, recurse, overwrite, list or none"
                )));
            }
        })
    }
}

impl Live {
    /// Merges `other` into this mapping in place, at every depth: Salt's `dictupdate.update`.
    /// Values taken from `other` are shared with it, not copied.
    pub fn update(&self, other: &Live, merge_lists: bool) -> Result<(), CallError> {
        let (into, from) = both_mappings(self, other)?;
        update(into, from, merge_lists, &mut Walk::default()).map_err(error::call_error)
    }

    /// A new mapping with `other` merged over this one: Salt's `dictupdate.merge`.
    pub fn merged(
        &self,
        other: &Live,
        strategy: MergeStrategy,
        merge_lists: bool,
    ) -> Result<Live, CallError> {
        let (first, second) = both_mappings(self, other)?;
        let merged = match strategy {
            MergeStrategy::List => {
                let pair = |(key, value)| match second.get(&key) {
                    Some(second) => (key, List::of([value, second])),
                    None => (key, value),
                };
                return Ok(Live(Dict::of(first.entries().into_iter().map(pair))));
            }
            MergeStrategy::Overwrite => {
                let shared =
                    second.stored().into_iter().filter(|(key, _)| first.lock().contains_key(key));
                Live(Dict::of(first.stored().into_iter().chain(shared))).deep_copy()?
            }
            MergeStrategy::Recurse | MergeStrategy::None => self.deep_copy()?,
        };
        merged.update(other, merge_lists && strategy != MergeStrategy::None)?;
        Ok(merged)
    }
}

fn both_mappings<'v>(a: &'v Live, b: &'v Live) -> Result<(&'v Dict, &'v Dict), CallError> {
    Dict::view(&a.0).zip(Dict::view(&b.0)).ok_or_else(|| {
        CallError::invalid(format!(
            "only mappings can be merged, not {} and {}",
            a.kind(),
            b.kind()
        ))
    })
}

fn update(into: &Dict, from: &Dict, merge_lists: bool, walk: &mut Walk) -> error::Result<()> {
    for (key, new) in from.stored() {
        let may_merge = new.as_object().is_some();
        let Some(old) = may_merge.then(|| into.get(&key)).flatten() else {
            into.insert(key, new);
            continue;
        };
        let new = computed(new);
        if let (Some(into), Some(from)) = (Dict::view(&old), Dict::view(&new)) {
            walk.enter(&new, |walk| update(into, from, merge_lists, walk))?;
        } else if let (true, Some(old), Some(new)) =
            (merge_lists, List::view(&old), List::view(&new))
        {
            into.insert(key, joined(old, new)?);
        } else {
            into.insert(key, new);
        }
    }
    Ok(())
}

/// A copy of `old`, then those of `new` that `old` lacks.
fn joined(old: &List, new: &List) -> error::Result {
    let old = old.items();
    let mut items = old.iter().map(deep_copy).collect::<error::Result<Vec<_>>>()?;
    items.extend(ValueSet::of(&old)?.select(new.items(), false)?);
    Ok(List::of(items))
}
