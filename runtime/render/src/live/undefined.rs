//! Jinja's undefined value. minijinja's own cannot tell our code what was missing, or where.

use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr};
use minijinja::{Error, Value};
use saltern_core::suggest::did_you_mean;

use super::{Dict, Live, as_text, type_name};
use crate::error::{Cause, Place, Result, error};

#[derive(Debug)]
pub enum Missing {
    Variable(Value),
    Member { owner: Value, key: Value },
    Because(String),
}

#[derive(Debug)]
pub struct Undefined {
    pub missing: Missing,
    pub place: Option<Place>,
    /// If not, it prints as nothing, is false and has no items.
    pub is_strict: bool,
}

impl Undefined {
    pub fn because(reason: impl ToString) -> Value {
        let missing = Missing::Because(reason.to_string());
        Value::from_object(Self { missing, place: None, is_strict: true })
    }

    pub fn view(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    pub fn error(&self) -> Error {
        let (message, hint) = match &self.missing {
            Missing::Variable(name) => (format!("Jinja variable '{name}' is undefined"), None),
            Missing::Member { owner, key } => {
                let keys = Dict::view(owner).map(Dict::keys).unwrap_or_default();
                let hint =
                    as_text(key).and_then(|key| did_you_mean(key, keys.iter().filter_map(as_text)));
                let part = if as_text(key).is_some() { "attribute" } else { "element" };
                let (owner, key) = (type_name(owner), Live(key.clone()));
                (format!("Jinja variable '{owner} object' has no {part} {key:?}"), hint)
            }
            Missing::Because(reason) => (reason.clone(), None),
        };
        error(message).with_source(Cause { place: self.place, hint })
    }
}

impl Object for Undefined {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn is_true(self: &Arc<Self>) -> bool {
        false
    }
}

/// Fails on a strictly undefined value.
pub fn defined(value: &Value) -> Result<&Value> {
    match Undefined::view(value) {
        Some(undefined) if undefined.is_strict => Err(undefined.error()),
        _ => Ok(value),
    }
}

/// Fails on any undefined value.
pub fn present(value: &Value) -> Result<&Value> {
    Undefined::view(value).map_or(Ok(value), |undefined| Err(undefined.error()))
}
