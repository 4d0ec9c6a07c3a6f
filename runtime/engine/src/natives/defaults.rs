//! The `defaults` execution module.

use saltern_core::CallError;
use saltern_render::Live;
use saltern_value::json;

use super::{Call, Native};

pub(super) const FUNCTIONS: &[Native] = &[
    Native::live(
        "defaults.get(key, default='')",
        "For `FORMULA:KEY`, the value under KEY in `salt://FORMULA/defaults.yaml` or `defaults.json`.",
        get,
    ),
    Native::live(
        "defaults.merge(dest, src, merge_lists=False, in_place=True, convert_none=True)",
        "Merges `src` into `dest` at every depth, or into a copy if `in_place` is False.",
        |call| {
            let merged = destination(call)?;
            merged.update(&or_empty(call, call.get("src")), call.flag("merge_lists"))?;
            Ok(merged)
        },
    ),
    Native::live(
        "defaults.update(dest, defaults, merge_lists=True, in_place=True, convert_none=True)",
        "Lays each value of `dest` over its own copy of `defaults`.",
        update,
    ),
    Native::live(
        "defaults.deepcopy(source)",
        "A copy that shares no list or mapping with `source`.",
        |call| call.get("source").deep_copy(),
    ),
];

fn get(call: &Call) -> Result<Live, CallError> {
    let key = call.text("key");
    let (formula, key) = key.split_once(':').unwrap_or((&key, ""));
    let find = |name| call.job.files().find(call.scope.saltenv(), &format!("{formula}/{name}"));
    let invalid = |name: &str, error: &dyn std::fmt::Display| {
        CallError::failed(format!("salt://{formula}/{name}: {error}"))
    };
    let defaults = Live::from(match (find("defaults.yaml")?, find("defaults.json")?) {
        (Some(file), _) => saltern_yaml::load(&file.read_text()?)
            .map_err(|error| invalid("defaults.yaml", &error))?,
        (_, Some(file)) => json::parse(file.read_text()?.trim_start_matches('\u{feff}'))
            .map_err(|error| invalid("defaults.json", &error))?,
        _ => Default::default(),
    });
    Ok(if key.is_empty() {
        defaults
    } else {
        defaults.traverse(key, ":").unwrap_or_else(|| call.get("default"))
    })
}

fn or_empty(call: &Call, value: Live) -> Live {
    if value.is_null() && call.flag("convert_none") { Live::map() } else { value }
}

fn destination(call: &Call) -> Result<Live, CallError> {
    if call.flag("in_place") {
        call.mapping("dest")
    } else {
        or_empty(call, call.get("dest")).deep_copy()
    }
}

fn update(call: &Call) -> Result<Live, CallError> {
    let (nodes, defaults) = (destination(call)?, or_empty(call, call.get("defaults")));
    for (name, own) in nodes.entries() {
        let merged = defaults.deep_copy()?;
        merged.update(&or_empty(call, own), call.flag("merge_lists"))?;
        nodes.insert(name, merged);
    }
    Ok(nodes)
}
