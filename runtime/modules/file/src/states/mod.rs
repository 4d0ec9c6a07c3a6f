//! The states, a file for each family.

pub mod accumulated;
pub mod adding;
mod clean;
mod contents;
pub mod directory;
pub mod editing;
mod install;
pub mod links;
pub mod managed;
pub mod moving;
pub mod presence;
pub mod recurse;
pub mod serialize;

use salt::prelude::*;

/// A list argument that a formula may also turn off with `False` or empty text.
struct ListOrOff<T>(Vec<T>);

impl<T: FromValue> FromValue for ListOrOff<T> {
    fn type_name() -> String {
        Vec::<T>::type_name()
    }

    fn from_value(value: Value) -> Result<Self> {
        Vec::from_value(if value.is_truthy() { value } else { Value::Null }).map(Self)
    }

    fn absent() -> Option<Value> {
        Some(Value::Null)
    }
}
