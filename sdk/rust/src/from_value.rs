//! Rust types from the values that users write, which YAML often types other than they meant.

use std::fmt::{self, Display, Formatter};

use crate::{Error, Map, Result, Value};

/// A type that an argument can have.
pub trait FromValue: Sized {
    /// For `sys.doc` and for errors: "text", "a list of text".
    fn type_name() -> String;

    /// The error completes "the argument": "must be text, not a list".
    fn from_value(value: Value) -> Result<Self>;

    /// What stands for an argument that is left out, if one may be.
    fn absent() -> Option<Value> {
        None
    }

    /// The error for a value of the wrong type. It shows no text, which may be a secret.
    fn mismatch(value: &Value) -> Error {
        match value {
            Value::Int(_) | Value::Float(_) => {
                Error::invalid(format!("must be {}, not {value}", Self::type_name()))
            }
            _ => Error::invalid(format!("must be {}, not {}", Self::type_name(), value.kind())),
        }
    }
}

/// Declares an enum whose variants are given as words: `choice! { pub enum Level { Low = "low" } }`.
#[macro_export]
macro_rules! choice {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility enum $name { $($(#[$doc])* $variant),+ }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, out: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                out.write_str(match self { $(Self::$variant => $word),+ })
            }
        }

        impl $crate::FromValue for $name {
            fn type_name() -> String {
                format!("one of {}", [$($word),+].join(", "))
            }

            fn from_value(value: $crate::Value) -> $crate::Result<Self> {
                let word = value.to_string();
                $(if word.eq_ignore_ascii_case($word) { return Ok(Self::$variant); })+
                Err($crate::Error::invalid(format!("must be {}, not {value:?}", Self::type_name())))
            }
        }
    };
}

impl FromValue for Value {
    fn type_name() -> String {
        "any value".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        Ok(value)
    }
}

/// A number or a boolean is taken as Python prints it.
impl FromValue for String {
    fn type_name() -> String {
        "text".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Str(text) => Ok(text),
            Value::Bytes(bytes) => {
                Self::from_utf8(bytes).map_err(|_| Error::invalid("must be UTF-8 text"))
            }
            Value::Null | Value::List(_) | Value::Map(_) => Err(Self::mismatch(&value)),
            scalar => Ok(scalar.to_string()),
        }
    }
}

/// Quoted words count as what they say, so `'False'` is false.
impl FromValue for bool {
    fn type_name() -> String {
        "true or false".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        match &value {
            Value::Null | Value::Bool(_) | Value::Int(_) => Ok(value.is_truthy()),
            Value::Str(word) => match word.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => Ok(true),
                "false" | "no" | "off" | "0" | "none" | "" => Ok(false),
                _ => Err(Self::mismatch(&value)),
            },
            _ => Err(Self::mismatch(&value)),
        }
    }

    fn absent() -> Option<Value> {
        Some(false.into())
    }
}

macro_rules! numbers {
    ($($number:ty => $name:literal),*) => {$(
        impl FromValue for $number {
            fn type_name() -> String {
                $name.into()
            }

            fn from_value(value: Value) -> Result<Self> {
                value.to_string().trim().parse().map_err(|_| Self::mismatch(&value))
            }
        }
    )*};
}

numbers! {
    i32 => "an integer", i64 => "an integer", f64 => "a number", u16 => "an integer from 0 to 65535",
    u32 => "an integer from 0 up", u64 => "an integer from 0 up", usize => "an integer from 0 up"
}

impl<T: FromValue> FromValue for Option<T> {
    fn type_name() -> String {
        T::type_name()
    }

    fn from_value(value: Value) -> Result<Self> {
        (!value.is_null()).then(|| T::from_value(value)).transpose()
    }

    fn absent() -> Option<Value> {
        Some(Value::Null)
    }
}

/// One item alone stands for a list of it.
impl<T: FromValue> FromValue for Vec<T> {
    fn type_name() -> String {
        format!("{}, or a list of such", T::type_name())
    }

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Null => Ok(Vec::new()),
            Value::List(items) => items.into_iter().map(T::from_value).collect(),
            one => Ok(vec![T::from_value(one)?]),
        }
    }

    fn absent() -> Option<Value> {
        Some(Value::Null)
    }
}

/// A list of mappings, as SLS files often have, is joined into one.
impl FromValue for Map {
    fn type_name() -> String {
        "a mapping".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Null => Ok(Self::new()),
            Value::Map(map) => Ok(map),
            Value::List(items) => Ok(items
                .into_iter()
                .map(Self::from_value)
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect()),
            other => Err(Self::mismatch(&other)),
        }
    }

    fn absent() -> Option<Value> {
        Some(Value::Null)
    }
}

/// Permission bits. `644`, `'644'` and `'0644'` all mean octal, and it prints as `0644`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode(pub u32);

impl FromValue for Mode {
    fn type_name() -> String {
        "an octal mode such as 0644".into()
    }

    fn from_value(value: Value) -> Result<Self> {
        let text = value.to_string();
        let digits = text.trim().trim_matches(['\'', '"']).trim_start_matches("0o");
        let bits = u32::from_str_radix(digits, 8).ok().filter(|bits| *bits <= 0o7777);
        bits.map(Self)
            .ok_or_else(|| Error::invalid(format!("must be {}, not {value:?}", Self::type_name())))
    }
}

impl Display for Mode {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{:04o}", self.0)
    }
}

impl From<Mode> for Value {
    fn from(mode: Mode) -> Self {
        mode.to_string().into()
    }
}
