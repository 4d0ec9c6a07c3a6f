//! Cuts an event down to `max_event_size`, keeping as much of its shape as will fit.

use std::cmp::Reverse;

use saltern_value::{Map, Value};
use saltern_wire::codec;

use crate::support::nests_over;

const MARK: &str = "VALUE_TRIMMED";

/// Replaces what a reader would refuse, now that it lies deeper than in the minion's request.
pub fn to_depth(data: &mut Map) {
    let is_deep = |value: &Value| nests_over(value, codec::MAX_DEPTH - 2);
    data.retain(|key, _| !is_deep(key));
    data.values_mut().filter(|value| is_deep(value)).for_each(|value| *value = MARK.into());
}

/// Replaces the largest values, at any depth of mappings; then, if need be, whole entries.
pub fn to_fit(data: &mut Map, limit: usize) {
    let mut total = codec::encode_map(data).len();
    for largest in [limit / 2, limit / 10] {
        if total > limit {
            replace_larger(data, largest);
            total = codec::encode_map(data).len();
        }
    }
    let mut values: Vec<_> = data.values_mut().map(|value| (size(value), value)).collect();
    values.sort_by_key(|(size, _)| Reverse(*size));
    for (size, value) in values {
        // Ids and stamps are short, and are what a reader needs most.
        if total > limit && size > 256 {
            *value = MARK.into();
            total -= size - self::size(value);
        }
    }
    if total > limit {
        data.retain(|key, _| ["id", "jid", "fun", "_stamp"].iter().any(|kept| key == kept));
        data.insert("data", MARK);
    }
}

fn replace_larger(map: &mut Map, largest: usize) {
    for value in map.values_mut() {
        match value {
            Value::Map(inner) => replace_larger(inner, largest),
            _ if size(value) > largest => *value = MARK.into(),
            _ => {}
        }
    }
}

fn size(value: &Value) -> usize {
    codec::encode(value).len()
}

#[cfg(test)]
mod tests {
    use saltern_value::map;

    use super::*;

    #[test]
    fn an_event_of_any_shape_is_made_to_fit() {
        let many: Map = (0..2000).map(|key| (key, "small")).collect();
        let mut flat = many.clone();
        flat.insert("id", "m");
        let cases = [
            (
                map! { "id" => "m", "data" => map! { "a" => "x".repeat(5000), "b" => 1 } },
                map! { "id" => "m", "data" => map! { "a" => MARK, "b" => 1 } },
            ),
            (map! { "id" => "m", "return" => many }, map! { "id" => "m", "return" => MARK }),
            (flat, map! { "id" => "m", "data" => MARK }),
        ];
        for (mut data, expected) in cases {
            to_fit(&mut data, 4096);
            assert_eq!(data, expected);
        }
    }
}
