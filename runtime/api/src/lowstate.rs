//! One command of a request. A form gives only text, so each reader takes that too.

use std::time::Duration;

use saltern_value::{Map, Value};

use crate::reply::{Failure, Result};

/// Each key is taken out as it is read. A null counts as a key that is not there.
pub struct Lowstate(Map);

impl From<Map> for Lowstate {
    fn from(fields: Map) -> Self {
        Self(fields)
    }
}

impl Lowstate {
    pub fn all_of(data: Value) -> Result<Vec<Self>> {
        let read = |item| match item {
            Value::Map(fields) => Ok(Self(fields)),
            _ => Err(Failure::invalid("Lowstates must be a list of mappings, or one mapping")),
        };
        match data {
            Value::List(items) => items.into_iter().map(read).collect(),
            one => Ok(vec![read(one)?]),
        }
    }

    pub fn one_of(data: Value) -> Result<Self> {
        let [one] = <[Self; 1]>::try_from(Self::all_of(data)?)
            .map_err(|_| Failure::invalid("This endpoint takes one lowstate"))?;
        Ok(one)
    }

    pub fn has(&self, key: &str) -> bool {
        !self.0[key].is_null()
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key, value);
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.0.remove(key).filter(|value| !value.is_null())
    }

    pub fn text(&mut self, key: &str) -> Result<Option<String>> {
        match self.take(key) {
            Some(Value::List(_) | Value::Map(_)) => Err(mistyped(key, "one piece of text")),
            scalar => Ok(scalar.map(|scalar| scalar.to_string())),
        }
    }

    pub fn flag(&mut self, key: &str) -> Result<Option<bool>> {
        self.read(key, "true or false", |text| match text.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        })
    }

    pub fn count(&mut self, key: &str) -> Result<Option<usize>> {
        self.read(key, "a count above 0", |text| text.parse().ok().filter(|count| *count > 0))
    }

    pub fn seconds(&mut self, key: &str) -> Result<Option<Duration>> {
        self.read(key, "a number of seconds", |text| {
            let seconds = text.parse().ok().filter(|seconds| *seconds <= f64::from(u32::MAX))?;
            Duration::try_from_secs_f64(seconds).ok()
        })
    }

    pub fn list(&mut self, key: &str) -> Vec<Value> {
        match self.take(key) {
            Some(Value::List(items)) => items,
            one => one.into_iter().collect(),
        }
    }

    pub fn mapping(&mut self, key: &str) -> Result<Map> {
        match self.take(key).filter(Value::is_truthy) {
            Some(Value::Map(map)) => Ok(map),
            Some(_) => Err(mistyped(key, "a mapping")),
            None => Ok(Map::new()),
        }
    }

    /// The keys that have not been read.
    pub fn rest(self) -> Map {
        self.0
    }

    fn read<T>(
        &mut self,
        key: &str,
        wanted: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let text = self.text(key)?.filter(|text| !text.is_empty());
        text.map(|text| parse(text.trim()).ok_or_else(|| mistyped(key, wanted))).transpose()
    }
}

pub fn missing(key: &str) -> Failure {
    Failure::invalid(format!("The lowstate has no '{key}'"))
}

fn mistyped(key: &str, wanted: &str) -> Failure {
    Failure::invalid(format!("'{key}' must be {wanted}"))
}
