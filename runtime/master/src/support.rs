//! Small things that many parts of the master need.

use std::thread;

pub use saltern_core::clock::seconds;
pub use saltern_core::lock;
use saltern_value::{Map, Value};

/// A thread that renders nothing, with room for the deepest data that the wire lets in.
pub fn thread(name: &str) -> thread::Builder {
    thread::Builder::new().name(name.into()).stack_size(8 << 20)
}

pub fn take_list(fields: &mut Map, key: &str) -> Vec<Value> {
    if let Some(Value::List(items)) = fields.remove(key) { items } else { Vec::new() }
}

pub fn take_map(fields: &mut Map, key: &str) -> Map {
    if let Some(Value::Map(map)) = fields.remove(key) { map } else { Map::new() }
}

/// Whether it has more than `levels` of lists and mappings inside each other.
pub fn nests_over(value: &Value, levels: usize) -> bool {
    let below = |inner: &Value| nests_over(inner, levels - 1);
    match value {
        Value::List(items) => levels == 0 || items.iter().any(below),
        Value::Map(map) => levels == 0 || map.iter().any(|(key, value)| below(key) || below(value)),
        _ => false,
    }
}
