//! The `salt` variable: `salt['pillar.get']` and `salt.pillar.get`.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::Object;

use crate::error::{Result, error};
use crate::live::{as_text, defined, to_data};
use crate::python::call::{Arguments, Callable};
use crate::{Host, Live, LiveArguments, budget};

pub struct Salt {
    host: Arc<dyn Host>,
    /// `pillar.` for `salt.pillar`; empty for `salt` itself.
    prefix: String,
}

impl Salt {
    pub fn of(host: Arc<dyn Host>) -> Value {
        Value::from_object(Self { host, prefix: String::new() })
    }

    pub fn view(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    pub fn has(&self, name: &str) -> bool {
        self.host.has_function(&format!("{}{name}", self.prefix))
    }

    /// A function that may not exist: the host's answer then says what does.
    pub fn function(&self, name: &str) -> Value {
        let host = self.host.clone();
        Callable::of(&format!("{}{name}", self.prefix), move |call| {
            Self::call(&*host, call.name, call.remaining())
        })
    }

    pub fn call(host: &dyn Host, function: &str, arguments: Arguments) -> Result {
        // A native function would take an undefined value for a false one. Only a default, which
        // may never be needed, is let through.
        let positional = arguments.positional.iter().enumerate();
        let positional =
            positional.map(|(index, value)| (index == 1 && function.ends_with(".get"), value));
        let keywords = arguments.keywords.iter().map(|(name, value)| (name == "default", value));
        let mut objects = Vec::new();
        for (is_default, value) in
            positional.chain(keywords).filter(|(_, value)| value.as_object().is_some())
        {
            objects.push(if is_default { value } else { defined(value)? }.clone());
        }
        let arguments = LiveArguments {
            positional: arguments.positional.into_iter().map(Live).collect(),
            keywords: arguments
                .keywords
                .into_iter()
                .map(|(name, value)| (name, Live(value)))
                .collect(),
        };
        let reply = budget::off_the_clock(|| host.call(function, arguments));
        reply.map(|reply| reply.0).map_err(|failure| {
            // An undefined value within an argument is the likely cause, and knows its line.
            let undefined = objects.iter().find_map(|value| to_data(value).err());
            undefined.unwrap_or_else(|| match failure.message.contains(function) {
                true => error(failure),
                false => error(format!("{function}: {failure}")),
            })
        })
    }
}

impl Object for Salt {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = as_text(key)?;
        if !self.prefix.is_empty() || name.contains('.') {
            return self.has(name).then(|| self.function(name));
        } else if name != "get" {
            return Some(Value::from_object(Self {
                host: self.host.clone(),
                prefix: format!("{name}."),
            }));
        }
        let salt = self.clone();
        Some(Callable::of("get", move |call| {
            let name = call.text("key")?;
            Ok(salt.has(&name).then(|| salt.function(&name)).or(call.given("default")).into())
        }))
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}

impl fmt::Debug for Salt {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "salt.{}", self.prefix)
    }
}
