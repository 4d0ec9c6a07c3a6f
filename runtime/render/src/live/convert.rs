//! Between live values and plain data.

use minijinja::Value;
use minijinja::value::ValueKind;
use saltern_value::{Map, Value as Data};

use super::walk::Walk;
use super::{Dict, List, Live, describe, present};
use crate::error::{Result, bail};

pub fn from_data(data: &Data) -> Value {
    match data {
        Data::Null => Value::from(()),
        Data::Bool(flag) => Value::from(*flag),
        Data::Int(number) => Value::from(*number),
        Data::BigInt(digits) => (digits.parse::<i128>().map(Value::from))
            .or_else(|_| digits.parse::<u128>().map(Value::from))
            // Beyond 128 bits only the digits matter: they print the same.
            .unwrap_or_else(|_| Value::from(&**digits)),
        Data::Float(number) => Value::from(*number),
        Data::Str(text) => Value::from(text.as_str()),
        Data::Bytes(bytes) => Value::from_bytes(bytes.clone()),
        Data::List(items) => List::of(items.iter().map(from_data)),
        Data::Map(map) => Live::from(map).0,
    }
}

pub fn to_data(value: &Value) -> Result<Data> {
    convert(value, &mut Walk::default())
}

fn convert(value: &Value, walk: &mut Walk) -> Result<Data> {
    walk.enter(value, |walk| {
        if let Some(dict) = Dict::view(value) {
            let entries = dict.entries().into_iter();
            let entries =
                entries.map(|(key, value)| Ok((convert(&key, walk)?, convert(&value, walk)?)));
            return entries.collect::<Result<Map>>().map(Data::Map);
        } else if let Some(list) = List::view(value) {
            let items = list.items().into_iter().map(|item| convert(&item, walk));
            return items.collect::<Result<_>>().map(Data::List);
        }
        Ok(match value.kind() {
            ValueKind::None => Data::Null,
            ValueKind::Bool => Data::Bool(value.is_true()),
            ValueKind::Number if value.is_integer() => match value.as_i64() {
                Some(number) => Data::Int(number),
                None => Data::BigInt(value.to_string().into()),
            },
            ValueKind::Number => Data::Float(f64::try_from(value.clone()).unwrap_or(f64::NAN)),
            ValueKind::String => Data::Str(value.as_str().unwrap_or_default().to_owned()),
            ValueKind::Bytes => Data::Bytes(value.as_bytes().unwrap_or_default().to_vec()),
            _ => bail!("{} cannot be used as data", describe(present(value)?)),
        })
    })
}

impl From<&Data> for Live {
    fn from(data: &Data) -> Self {
        Self(from_data(data))
    }
}

impl From<Data> for Live {
    fn from(data: Data) -> Self {
        Self::from(&data)
    }
}

impl From<&Map> for Live {
    fn from(map: &Map) -> Self {
        map.iter().collect()
    }
}

impl From<Map> for Live {
    fn from(map: Map) -> Self {
        Self::from(&map)
    }
}

impl From<&Live> for Live {
    fn from(live: &Live) -> Self {
        live.clone()
    }
}

macro_rules! from_scalars {
    ($($scalar:ty),*) => {$(
        impl From<$scalar> for Live {
            fn from(scalar: $scalar) -> Self {
                Self(Value::from(scalar))
            }
        }
    )*};
}

from_scalars!((), bool, i64, &str, String);

impl<K: Into<Live>, V: Into<Live>> FromIterator<(K, V)> for Live {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        Self(Dict::of(entries.into_iter().map(|(key, value)| (key.into().0, value.into().0))))
    }
}
