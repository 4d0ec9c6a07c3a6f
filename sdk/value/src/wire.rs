//! Values as they cross between the host and a module: JSON text, in order, that loses nothing.
//!
//! What JSON cannot say is an object with one tag as its only key:
//!
//! | Value | Form |
//! |---|---|
//! | bytes | `{"$bytes": "BASE64"}` |
//! | an integer beyond ±2^53 | `{"$int": "DIGITS"}` |
//! | NaN and the infinities | `{"$float": "nan"}`, `"inf"`, `"-inf"` |
//! | a map with a key that is not text, or whose only key starts with `$` | `{"$map": [[KEY, VALUE]]}` |

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeSeed;
use serde::{Serialize, Serializer};

use crate::python::float_repr;
use crate::serde_impls::Builder;
use crate::{Map, Value};

/// Beyond this, a reader that keeps numbers as doubles would round.
const EXACT_INTEGER_LIMIT: u64 = 1 << 53;

pub fn encode(value: &Value) -> String {
    to_json(&Tagged(value))
}

pub fn encode_map(map: &Map) -> String {
    to_json(&Tagged(map))
}

/// Reads a value nested less than 128 deep.
pub fn decode(text: &str) -> Result<Value, serde_json::Error> {
    let mut reader = serde_json::Deserializer::from_str(text);
    let value = Builder { finish_map: untag }.deserialize(&mut reader)?;
    reader.end().map(|()| value)
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is written as text")
}

fn looks_tagged(map: &Map) -> bool {
    map.len() == 1 && map.keys().all(|key| key.as_str().is_some_and(|key| key.starts_with('$')))
}

fn untag(map: Map) -> Result<Value, &'static str> {
    if !looks_tagged(&map) {
        return Ok(Value::Map(map));
    }
    let (tag, content) = map.into_iter().next().unwrap_or_default();
    let value = match (tag.as_str().unwrap_or_default(), content) {
        ("$bytes", Value::Str(text)) => BASE64_STANDARD.decode(text).ok().map(Value::Bytes),
        ("$int", Value::Str(text)) => Value::parse_integer(&text),
        ("$float", Value::Str(text)) => text.parse().ok().map(Value::Float),
        ("$map", Value::List(pairs)) => {
            pairs.into_iter().map(into_pair).collect::<Option<_>>().map(Value::Map)
        }
        _ => None,
    };
    value.ok_or("an object whose only key starts with `$` must be a well-formed tag")
}

fn into_pair(pair: Value) -> Option<(Value, Value)> {
    let Value::List(pair) = pair else { return None };
    <[Value; 2]>::try_from(pair).ok().map(Into::into)
}

struct Tagged<'a, T>(&'a T);

impl Serialize for Tagged<'_, Value> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let tag = match self.0 {
            Value::Int(number) if number.unsigned_abs() > EXACT_INTEGER_LIMIT => {
                ("$int", number.to_string())
            }
            Value::BigInt(digits) => ("$int", digits.to_string()),
            Value::Float(number) if !number.is_finite() => ("$float", float_repr(*number)),
            Value::Bytes(bytes) => ("$bytes", BASE64_STANDARD.encode(bytes)),
            Value::List(items) => return serializer.collect_seq(items.iter().map(Tagged)),
            Value::Map(map) => return Tagged(map).serialize(serializer),
            plain => return plain.serialize(serializer),
        };
        serializer.collect_map([tag])
    }
}

impl Serialize for Tagged<'_, Map> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entries = self.0.iter().map(|(key, value)| (Tagged(key), Tagged(value)));
        if looks_tagged(self.0) || self.0.keys().any(|key| key.as_str().is_none()) {
            serializer.collect_map([("$map", entries.collect::<Vec<_>>())])
        } else {
            serializer.collect_map(entries)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::map;

    #[test]
    fn each_kind_has_its_documented_form_and_comes_back_whole() {
        let cases = [
            (map! { "b" => 1.0, "a" => [(), ()] }.into(), r#"{"b":1.0,"a":[null,null]}"#),
            (Value::Bytes(vec![0xff, 0]), r#"{"$bytes":"/wA="}"#),
            (i64::MIN.into(), r#"{"$int":"-9223372036854775808"}"#),
            (u64::MAX.into(), r#"{"$int":"18446744073709551615"}"#),
            (f64::NAN.into(), r#"{"$float":"nan"}"#),
            (f64::NEG_INFINITY.into(), r#"{"$float":"-inf"}"#),
            (map! { 80 => "http" }.into(), r#"{"$map":[[80,"http"]]}"#),
            (map! { "$bytes" => "text" }.into(), r#"{"$map":[["$bytes","text"]]}"#),
        ];
        for (value, text) in cases {
            assert_eq!(encode(&value), text);
            assert_eq!(decode(text).unwrap(), value);
        }
    }

    #[test]
    fn malformed_text_is_refused() {
        let deep = "[".repeat(100_000);
        for text in [r#"{"$int":"x"}"#, r#"{"$map":[[1]]}"#, r#"{"$new":1}"#, "1 2", &deep] {
            assert!(decode(text).is_err(), "{text:.20}");
        }
    }
}
