//! How a native function is declared, and how a call's arguments are bound to it.

use std::sync::Arc;

use saltern_core::{CallError, Function, Outcome, Parameter, ParameterKind, Reply, Scope};
use saltern_render::{Live, LiveArguments};
use saltern_value::{Map, Value};

use crate::Job;

/// A function that the engine answers itself.
///
/// Its signature is written as in Python, such as `grains.item(*args, default='', **kwargs)`.
/// A default is `None`, `True`, `False`, an integer, or text in single quotes without `, `.
pub struct Native {
    signature: &'static str,
    doc: &'static str,
    pub(crate) body: Body,
    /// It is refused in a dry run.
    pub is_change: bool,
    pub outputter: Option<&'static str>,
    /// Whether this result is a failure when the user called the function.
    pub shows_failure: fn(&Value) -> bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Body {
    Live(fn(&Call) -> Result<Live, CallError>),
    Data(fn(&Call) -> Result<Reply, CallError>),
    State(fn(&Call) -> Result<Outcome, CallError>),
}

impl Native {
    /// An execution function whose result may share lists and mappings with its arguments or a store.
    pub const fn live(
        signature: &'static str,
        doc: &'static str,
        body: fn(&Call) -> Result<Live, CallError>,
    ) -> Self {
        Self::new(signature, doc, Body::Live(body))
    }

    /// An execution function that gives plain data and a return code.
    pub const fn data(
        signature: &'static str,
        doc: &'static str,
        body: fn(&Call) -> Result<Reply, CallError>,
    ) -> Self {
        Self::new(signature, doc, Body::Data(body))
    }

    /// A state function. It must look at `call.scope.dry_run` itself.
    pub const fn state(
        signature: &'static str,
        doc: &'static str,
        body: fn(&Call) -> Result<Outcome, CallError>,
    ) -> Self {
        Self::new(signature, doc, Body::State(body))
    }

    const fn new(signature: &'static str, doc: &'static str, body: Body) -> Self {
        Self { signature, doc, body, is_change: false, outputter: None, shows_failure: |_| false }
    }

    /// Marks a function that changes the machine.
    pub const fn changing(self) -> Self {
        Self { is_change: true, ..self }
    }

    /// Names the outputter that shows the function's result best.
    pub const fn shown_as(self, outputter: &'static str) -> Self {
        Self { outputter: Some(outputter), ..self }
    }

    pub const fn failing_if(self, shows_failure: fn(&Value) -> bool) -> Self {
        Self { shows_failure, ..self }
    }

    /// With the module's: `grains.item`.
    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.signature.strip_prefix(name).is_some_and(|rest| rest.starts_with('('))
    }

    /// Each parameter's name, kind and default.
    fn parameters(&self) -> impl Iterator<Item = (&'static str, ParameterKind, &'static str)> {
        let list = &self.signature[self.name().len() + 1..self.signature.len() - 1];
        list.split_terminator(", ").map(|parameter| {
            if let Some(name) = parameter.strip_prefix("**") {
                (name, ParameterKind::Extra, "None")
            } else if let Some(name) = parameter.strip_prefix('*') {
                (name, ParameterKind::Rest, "None")
            } else if let Some((name, default)) = parameter.split_once('=') {
                (name, ParameterKind::Optional, default)
            } else {
                (parameter, ParameterKind::Required, "None")
            }
        })
    }

    pub fn describe(&self) -> Function {
        let parameters = self.parameters().map(|(name, kind, default)| Parameter {
            name: name.into(),
            doc: String::new(),
            kind,
            type_name: String::new(),
            default: literal(default),
        });
        Function {
            name: self.name().rsplit('.').next().unwrap_or_default().into(),
            doc: self.doc.into(),
            parameters: parameters.collect(),
        }
    }

    pub fn bind(
        &'static self,
        job: Arc<Job>,
        arguments: LiveArguments,
        scope: Scope,
    ) -> Result<Call, CallError> {
        let invalid = |reason: String| {
            CallError::invalid(format!(
                "{} {reason}\nhint: it takes {}",
                self.name(),
                self.signature
            ))
        };
        let (mut positional, mut extra) = (arguments.positional.into_iter(), arguments.keywords);
        let (mut named, mut rest, mut takes_extra) = (Vec::new(), Vec::new(), false);
        for (name, kind, default) in self.parameters() {
            match kind {
                ParameterKind::Rest => rest.extend(&mut positional),
                ParameterKind::Extra => takes_extra = true,
                ParameterKind::Required | ParameterKind::Optional => {
                    let keyword =
                        extra.iter().position(|(key, _)| key == name).map(|at| extra.remove(at).1);
                    named.push(match (positional.next(), keyword) {
                        (Some(_), Some(_)) => return Err(invalid(format!("got `{name}` twice"))),
                        (Some(value), None) | (None, Some(value)) => (name, value, true),
                        _ if kind == ParameterKind::Required => {
                            return Err(invalid(format!("needs the argument `{name}`")));
                        }
                        _ => (name, literal(default).into(), false),
                    });
                }
            }
        }
        // Salt gives a state function only the arguments that it names.
        let ignores_extra = takes_extra || matches!(self.body, Body::State(_));
        if positional.len() > 0 {
            return Err(invalid(format!(
                "got too many arguments: {}",
                named.len() + positional.len()
            )));
        } else if let Some((name, _)) = extra.first().filter(|_| !ignores_extra) {
            return Err(invalid(format!("has no argument `{name}`")));
        }
        Ok(Call { job, scope, native: self, named, rest, extra })
    }
}

fn literal(text: &str) -> Value {
    match text {
        "None" => Value::Null,
        "True" => true.into(),
        "False" => false.into(),
        _ => Value::parse_integer(text).unwrap_or_else(|| text.trim_matches('\'').into()),
    }
}

/// One call of a native function. A name that its signature lacks reads as null.
pub struct Call {
    pub job: Arc<Job>,
    /// Already one level deeper than the caller's.
    pub scope: Scope,
    /// What `*args` took.
    pub rest: Vec<Live>,
    /// What `**kwargs` took.
    pub extra: Vec<(String, Live)>,
    native: &'static Native,
    /// Each with whether the caller gave it.
    named: Vec<(&'static str, Live, bool)>,
}

impl Call {
    /// The name that was called, for functions that share a body.
    pub fn function(&self) -> &'static str {
        self.native.name()
    }

    /// What the [`crate::Extension`] that added this function came with.
    pub fn context<T: 'static>(&self) -> &T {
        (self.job.engine().context())
            .expect("an extension's functions ask for the type of its own context")
    }

    /// The caller's own value, not a copy.
    pub fn get(&self, name: &str) -> Live {
        let found = self.named.iter().find(|(known, ..)| *known == name);
        found.map(|(_, value, _)| value.clone()).unwrap_or_default()
    }

    pub fn was_given(&self, name: &str) -> bool {
        self.named.iter().any(|(known, _, is_given)| *known == name && *is_given)
    }

    pub fn value(&self, name: &str) -> Result<Value, CallError> {
        self.get(name).to_value()
    }

    /// Any value as Python's `str()` writes it.
    pub fn text(&self, name: &str) -> String {
        self.get(name).to_string()
    }

    pub fn optional_text(&self, name: &str) -> Option<String> {
        Some(self.get(name)).filter(|value| !value.is_null()).map(|value| value.to_string())
    }

    /// Python's truth.
    pub fn flag(&self, name: &str) -> bool {
        self.get(name).is_truthy()
    }

    pub fn mapping(&self, name: &str) -> Result<Live, CallError> {
        Some(self.get(name)).filter(Live::is_map).ok_or_else(|| self.wrong_type(name, "a mapping"))
    }

    /// A copy of a mapping, which is empty if the argument is `None`.
    pub fn optional_map(&self, name: &str) -> Result<Map, CallError> {
        match self.value(name)? {
            Value::Map(map) => Ok(map),
            Value::Null => Ok(Map::new()),
            _ => Err(self.wrong_type(name, "a mapping")),
        }
    }

    /// A copy of what `**kwargs` took.
    pub fn extra_map(&self) -> Result<Map, CallError> {
        self.extra.iter().map(|(name, value)| Ok((name, value.to_value()?))).collect()
    }

    pub fn wrong_type(&self, name: &str, wanted: &str) -> CallError {
        CallError::invalid(format!(
            "{}: `{name}` must be {wanted}, not {}",
            self.function(),
            self.get(name).kind()
        ))
    }

    /// Refuses an argument that Salt acts on and Saltern does not, unless it is empty.
    pub fn refuse(&self, name: &str) -> Result<(), CallError> {
        match self.flag(name) {
            true => {
                Err(CallError::invalid(format!("{}: `{name}` is not supported", self.function())))
            }
            false => Ok(()),
        }
    }
}
