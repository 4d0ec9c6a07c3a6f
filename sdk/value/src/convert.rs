//! Rust values into [`Value`].

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::{Map, Value};

macro_rules! from {
    ($($source:ty => |$input:pat_param| $output:expr;)*) => {$(
        impl From<$source> for Value {
            fn from($input: $source) -> Self {
                $output
            }
        }
    )*};
}

from! {
    () => |()| Self::Null;
    bool => |flag| Self::Bool(flag);
    i32 => |number| Self::Int(number.into());
    i64 => |number| Self::Int(number);
    u16 => |number| Self::Int(number.into());
    u32 => |number| Self::Int(number.into());
    u64 => |number| i128::from(number).into();
    usize => |number| (number as u64).into();
    i128 => |number| i64::try_from(number)
        .map_or_else(|_| Self::BigInt(number.to_string().into()), Self::Int);
    f64 => |number| Self::Float(number);
    String => |text| Self::Str(text);
    &String => |text| Self::Str(text.clone());
    &str => |text| Self::Str(text.into());
    Cow<'_, str> => |text| Self::Str(text.into());
    Map => |map| Self::Map(map);
    &Value => |value| value.clone();
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().collect()
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        items.into_iter().collect()
    }
}

impl<K: Into<Value>, V: Into<Value>> From<BTreeMap<K, V>> for Value {
    fn from(entries: BTreeMap<K, V>) -> Self {
        Self::Map(entries.into_iter().collect())
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}
