//! Calls with Python's positional and keyword arguments.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr};
use minijinja::{State, Value};

use super::written::check_quoted;
use super::{access, number, print};
use crate::budget;
use crate::error::{Result, bail, check_list_size, check_text_size, error};
use crate::live::{List, as_text, defined, describe, present};

/// A filter, test, global or method. A filter's input and a method's owner come first.
pub type Builtin = fn(&mut Call) -> Result;
pub type Table = &'static [(&'static str, Builtin)];

pub fn find(table: Table, name: &str) -> Option<Builtin> {
    table.iter().find(|(known, _)| *known == name).map(|(_, builtin)| *builtin)
}

#[derive(Clone, Default)]
pub struct Arguments {
    pub positional: VecDeque<Value>,
    pub keywords: Vec<(String, Value)>,
}

impl Arguments {
    pub fn after(mut self, first: Value) -> Self {
        self.positional.push_front(first);
        self
    }
}

/// A call under way. The callee takes its parameters in order; what it leaves is an error.
pub struct Call<'call, 'template, 'env> {
    pub state: &'call mut State<'template, 'env>,
    pub name: &'call str,
    arguments: Arguments,
}

pub fn run(
    state: &mut State,
    name: &str,
    arguments: Arguments,
    callee: impl FnOnce(&mut Call) -> Result,
) -> Result {
    // Most callees copy the text that they are given.
    let first = arguments.positional.front();
    budget::check(first.and_then(Value::as_bytes).map_or(0, <[u8]>::len))?;
    let mut call = Call { state, name, arguments };
    let result = callee(&mut call)?;
    call.finish()?;
    check_text_size(result.as_bytes().map_or(0, <[u8]>::len))?;
    check_list_size(List::view(&result).map_or(0, |list| list.lock().len()))?;
    Ok(result)
}

impl Call<'_, '_, '_> {
    /// The next argument as it was given, which may be undefined.
    pub fn given(&mut self, name: &str) -> Option<Value> {
        self.arguments.positional.pop_front().or_else(|| self.keyword(name))
    }

    pub fn keyword(&mut self, name: &str) -> Option<Value> {
        let index = self.arguments.keywords.iter().position(|(given, _)| given == name)?;
        Some(self.arguments.keywords.remove(index).1)
    }

    /// A required argument, which may be undefined.
    pub fn any(&mut self, name: &str) -> Result {
        self.given(name).ok_or_else(|| error(format!("{} needs the argument '{name}'", self.name)))
    }

    pub fn value(&mut self, name: &str) -> Result {
        let value = self.any(name)?;
        defined(&value)?;
        Ok(value)
    }

    /// An argument for which `None` means the default.
    pub fn optional(&mut self, name: &str) -> Result<Option<Value>> {
        let given = self.given(name).filter(|value| !value.is_none());
        given.as_ref().map(defined).transpose()?;
        Ok(given)
    }

    /// Any value, as `str()` gives it.
    pub fn printed(&mut self, name: &str) -> Result<String> {
        print::text(&self.any(name)?)
    }

    /// As [`Self::printed`], for text that is about to be quoted.
    pub fn quotable(&mut self, name: &str) -> Result<Arc<str>> {
        let text = print::shared(&self.any(name)?)?;
        check_quoted(text.as_bytes()).map(|()| text)
    }

    pub fn text(&mut self, name: &str) -> Result<String> {
        let value = self.value(name)?;
        self.expect_text(name, &value)
    }

    /// As [`Self::text`], without a copy.
    pub fn shared_text(&mut self, name: &str) -> Result<Arc<str>> {
        let value = self.value(name)?;
        as_text(&value).ok_or_else(|| self.wrong(name, "text", &value))?;
        print::shared(&value)
    }

    pub fn optional_text(&mut self, name: &str) -> Result<Option<String>> {
        self.optional(name)?.map(|value| self.expect_text(name, &value)).transpose()
    }

    pub fn text_or(&mut self, name: &str, default: &str) -> Result<String> {
        Ok(self.optional_text(name)?.unwrap_or_else(|| default.to_owned()))
    }

    pub fn bytes(&mut self, name: &str) -> Result<Vec<u8>> {
        let value = self.value(name)?;
        value.as_bytes().map(<[u8]>::to_vec).ok_or_else(|| self.wrong(name, "text", &value))
    }

    pub fn int(&mut self, name: &str) -> Result<i64> {
        let value = self.value(name)?;
        self.expect_int(name, &value)
    }

    pub fn optional_int(&mut self, name: &str) -> Result<Option<i64>> {
        self.optional(name)?.map(|value| self.expect_int(name, &value)).transpose()
    }

    /// A count or a width, for which anything negative is 0.
    pub fn size(&mut self, name: &str) -> Result<usize> {
        Ok(self.int(name)?.max(0) as usize)
    }

    pub fn size_or(&mut self, name: &str, default: usize) -> Result<usize> {
        Ok(self.optional_int(name)?.map_or(default, |size| size.max(0) as usize))
    }

    pub fn flag(&mut self, name: &str) -> Result<bool> {
        self.flag_or(name, false)
    }

    pub fn flag_or(&mut self, name: &str, default: bool) -> Result<bool> {
        self.given(name).map_or(Ok(default), |value| Ok(defined(&value)?.is_true()))
    }

    pub fn items(&mut self, name: &str) -> Result<Vec<Value>> {
        access::items(&self.any(name)?)
    }

    pub fn entries(&mut self, name: &str) -> Result<Vec<(Value, Value)>> {
        let value = self.value(name)?;
        Ok(access::mapping(&value)?.entries())
    }

    pub fn rest(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.arguments.positional).into()
    }

    pub fn keywords(&mut self) -> Vec<(String, Value)> {
        std::mem::take(&mut self.arguments.keywords)
    }

    pub fn remaining(&mut self) -> Arguments {
        std::mem::take(&mut self.arguments)
    }

    pub fn finish(&self) -> Result<()> {
        if let Some((keyword, _)) = self.arguments.keywords.first() {
            bail!("{} got an unexpected or repeated argument '{keyword}'", self.name);
        } else if !self.arguments.positional.is_empty() {
            bail!("{} got too many arguments", self.name);
        }
        Ok(())
    }

    pub fn wrong(&self, name: &str, wanted: &str, value: &Value) -> minijinja::Error {
        error(format!("{} needs {wanted} for '{name}', not {}", self.name, describe(value)))
    }

    fn expect_text(&self, name: &str, value: &Value) -> Result<String> {
        as_text(value).map(str::to_owned).ok_or_else(|| self.wrong(name, "text", value))
    }

    fn expect_int(&self, name: &str, value: &Value) -> Result<i64> {
        number::index(value).ok_or_else(|| self.wrong(name, "an integer", value))
    }
}

type Body = dyn Fn(&mut Call) -> Result + Send + Sync;

/// Anything that a template can call: a macro, a method with its owner, a Salt function.
pub struct Callable {
    pub name: String,
    body: Box<Body>,
}

impl Callable {
    pub fn of(name: &str, body: impl Fn(&mut Call) -> Result + Send + Sync + 'static) -> Value {
        Value::from_object(Self { name: name.to_owned(), body: Box::new(body) })
    }

    pub fn view(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }
}

impl fmt::Debug for Callable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}

impl Object for Callable {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        (key.as_str() == Some("name")).then(|| self.name.as_str().into())
    }
}

pub fn call(state: &mut State, callee: &Value, arguments: Arguments) -> Result {
    match Callable::view(present(callee)?) {
        Some(callable) => run(state, &callable.name, arguments, &callable.body),
        None => bail!("{} cannot be called", describe(callee)),
    }
}
