//! `filter_by`, which the grains, pillar and match modules share.

use saltern_core::CallError;
use saltern_render::Live;
use saltern_value::glob;

use super::Call;

/// The entry of `lookup_dict` whose key is a glob that matches `value`, or one of its items.
pub(super) fn filter_by(call: &Call, value: Option<Live>) -> Result<Live, CallError> {
    let table = call.mapping("lookup_dict")?;
    let entries = table.entries();
    let values = value
        .into_iter()
        .flat_map(|value| if value.is_list() { value.items() } else { vec![value] });
    let matching = values.filter_map(|value| {
        let value = value.to_string();
        entries.iter().find(|(key, _)| glob::matches(&key.to_string(), &value))
    });
    let chosen = matching.map(|(_, entry)| entry.clone()).find(|entry| !entry.is_null());
    let mut chosen = chosen.or_else(|| table.get(call.get("default"))).unwrap_or_default();

    if let Some(base) = table.get(call.get("base")).filter(|_| call.flag("base")) {
        if chosen.is_null() {
            chosen = base;
        } else if base.is_map() {
            let own = std::mem::replace(&mut chosen, base.deep_copy()?);
            chosen.update(&own, false)?;
        }
    }
    with_merge(call, chosen)
}

/// Puts the `merge` argument over `entry`, which changes the caller's table as it does in Salt.
pub(super) fn with_merge(call: &Call, entry: Live) -> Result<Live, CallError> {
    if !call.flag("merge") {
        return Ok(entry);
    }
    let merge = call.mapping("merge")?;
    if entry.is_null() {
        return Ok(merge);
    }
    entry.update(&merge.deep_copy()?, call.flag("merge_lists"))?;
    Ok(entry)
}

/// The value under the arguments `key` and `delimiter`.
pub(super) fn traverse(call: &Call, data: &Live) -> Option<Live> {
    data.traverse(&call.text("key"), &delimiter(call))
}

pub(super) fn delimiter(call: &Call) -> String {
    call.optional_text("delimiter").unwrap_or(":".into())
}

/// Each of `*args` with its value in `data`, or `default`.
pub(super) fn each_key(call: &Call, data: &Live, default: &Live) -> Live {
    let delimiter = delimiter(call);
    let value = |key: &Live| data.traverse(&key.to_string(), &delimiter).unwrap_or(default.clone());
    call.rest.iter().map(|key| (key, value(key))).collect()
}
