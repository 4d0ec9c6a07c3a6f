//! Binds a call's arguments to a function's parameters, as Python does.

use saltern_value::wire;

use crate::wit::types::{self, ParameterKind};
use crate::{Error, FromValue, Map, Outcome, Reply, Result, Value};

/// The positional arguments that no earlier parameter took, like Python's `*args`.
#[derive(Clone, Debug)]
pub struct Rest<T = Value>(pub Vec<T>);

/// The keywords that no other parameter took, like Python's `**kwargs`. It comes last.
#[derive(Clone, Debug, Default)]
pub struct Extra(pub Map);

impl Extra {
    /// Fails if any of `names` is set: for arguments that Salt acts on and this function does not.
    pub fn refuse(&self, names: &[&str]) -> Result<()> {
        match names.iter().find(|name| self.0[**name].is_truthy()) {
            Some(name) => Err(Error::invalid(format!("the argument '{name}' is not supported"))),
            None => Ok(()),
        }
    }
}

pub type Descriptions = Vec<types::Parameter>;

pub struct Function<Sent> {
    pub doc: &'static str,
    pub describe: fn(&mut Descriptions),
    pub run: fn(&mut Given) -> Result<Sent>,
}

/// A parameter as its source declares it.
pub struct Declared {
    pub name: &'static str,
    pub doc: &'static str,
    pub default: Option<fn() -> Value>,
}

impl Declared {
    fn description(
        &self,
        kind: ParameterKind,
        type_name: String,
        default: &Value,
    ) -> types::Parameter {
        types::Parameter {
            name: self.name.into(),
            doc: self.doc.into(),
            kind,
            type_name,
            default: wire::encode(default),
        }
    }

    fn invalid(&self, reason: &dyn std::fmt::Display) -> Error {
        Error::invalid(format!("the argument '{}' {reason}", self.name))
    }
}

/// The arguments not yet taken.
pub struct Given {
    positional: std::vec::IntoIter<Value>,
    keywords: Map,
    describe: fn(&mut Descriptions),
}

impl Given {
    pub(crate) fn new(
        positional: Vec<Value>,
        keywords: Map,
        describe: fn(&mut Descriptions),
    ) -> Self {
        Self { positional: positional.into_iter(), keywords, describe }
    }

    fn take(&mut self, declared: &Declared, absent: fn() -> Option<Value>) -> Result<Value> {
        let value = match (self.positional.next(), self.keywords.remove(declared.name)) {
            (Some(_), Some(_)) => {
                return Err(declared.invalid(&"is given both by position and by name"));
            }
            (by_position, by_name) => by_position.or(by_name),
        };
        match (value, declared.default) {
            (None | Some(Value::Null), Some(default)) => Ok(default()),
            (value, _) => value
                .or_else(absent)
                .ok_or_else(|| self.misfit(format!("the argument '{}' is missing", declared.name))),
        }
    }

    /// Fails if any argument is left over.
    pub fn finish(&mut self) -> Result<()> {
        match (self.positional.len(), self.keywords.keys().next()) {
            (0, None) => Ok(()),
            (0, Some(keyword)) => Err(self.misfit(format!("there is no argument '{keyword}'"))),
            (surplus, _) => Err(self.misfit(format!("there are too many arguments, by {surplus}"))),
        }
    }

    fn misfit(&self, reason: String) -> Error {
        let mut parameters = Vec::new();
        (self.describe)(&mut parameters);
        let named = parameters.iter().filter(|parameter| parameter.kind != ParameterKind::Extra);
        let names = named.map(|parameter| parameter.name.as_str()).collect::<Vec<_>>().join(", ");
        Error::invalid(format!(
            "{reason}\nhint: it takes {}",
            if names.is_empty() { "no arguments" } else { &names }
        ))
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a module's function",
    note = "use an owned type such as `String`, `i64`, `bool`, `Vec<T>`, `Option<T>` or `Value`, or a struct with `#[derive(Arguments)]`"
)]
pub trait Parameter: Sized {
    fn describe(declared: &Declared, parameters: &mut Descriptions);
    fn take(declared: &Declared, given: &mut Given) -> Result<Self>;
}

impl<T: FromValue> Parameter for T {
    fn describe(declared: &Declared, parameters: &mut Descriptions) {
        let default = declared.default.map(|default| default()).or_else(T::absent);
        let kind =
            if default.is_some() { ParameterKind::Optional } else { ParameterKind::Required };
        parameters.push(declared.description(kind, T::type_name(), &default.unwrap_or_default()));
    }

    fn take(declared: &Declared, given: &mut Given) -> Result<Self> {
        T::from_value(given.take(declared, T::absent)?).map_err(|reason| declared.invalid(&reason))
    }
}

impl<T: FromValue> Parameter for Rest<T> {
    fn describe(declared: &Declared, parameters: &mut Descriptions) {
        parameters.push(declared.description(ParameterKind::Rest, T::type_name(), &Value::Null));
    }

    fn take(declared: &Declared, given: &mut Given) -> Result<Self> {
        let items = given.positional.by_ref().map(T::from_value);
        items.collect::<Result<_>>().map(Self).map_err(|reason| declared.invalid(&reason))
    }
}

impl Parameter for Extra {
    fn describe(declared: &Declared, parameters: &mut Descriptions) {
        parameters.push(declared.description(
            ParameterKind::Extra,
            Value::type_name(),
            &Value::Null,
        ));
    }

    fn take(_: &Declared, given: &mut Given) -> Result<Self> {
        Ok(Self(std::mem::take(&mut given.keywords)))
    }
}

#[diagnostic::on_unimplemented(
    message = "a module's function cannot return `{Self}`",
    note = "return something that converts to a `Value`, a `Reply` or an `Outcome`, or a `Result` of one"
)]
pub trait Answer {
    /// [`Reply`] or [`Outcome`], which settles the kind of module that the function fits.
    type Sent;

    fn into_sent(self) -> Self::Sent;
}

impl Answer for Outcome {
    type Sent = Self;

    fn into_sent(self) -> Self {
        self
    }
}

impl Answer for Reply {
    type Sent = Self;

    fn into_sent(self) -> Self {
        self
    }
}

impl<T: Into<Value>> Answer for T {
    type Sent = Reply;

    fn into_sent(self) -> Reply {
        Reply::new(self)
    }
}

/// Names what a `Result` holds, however it was spelled.
pub trait Fallible {
    type Success;
}

impl<T, E> Fallible for Result<T, E> {
    type Success = T;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Arguments, Mode, map};

    #[derive(Arguments)]
    struct Ownership {
        user: Option<String>,
        /// The permission bits.
        #[default("0644")]
        mode: Mode,
    }

    /// Shows what was bound.
    #[crate::function]
    fn show(
        name: String,
        ownership: Ownership,
        r#move: bool,
        tags: Vec<String>,
        _ignored: Option<Value>,
    ) -> String {
        format!("{name} {:?} {} {move} {tags:?}", ownership.user, ownership.mode)
    }

    fn bind(positional: &[Value], keywords: Map) -> String {
        let function = __salt_function_show;
        let answer =
            (function.run)(&mut Given::new(positional.into(), keywords, function.describe));
        answer.map_or_else(|error| error.message, |reply| reply.value.to_string())
    }

    #[test]
    fn arguments_bind_by_position_and_by_name() {
        let names = "\nhint: it takes name, user, mode, move, tags, ignored";
        let cases = [
            (bind(&["a".into()], map! {}), "a None 0644 false []".into()),
            (
                bind(
                    &[7.into(), "www".into()],
                    map! { "mode" => 750, "move" => "yes", "tags" => "x" },
                ),
                r#"7 Some("www") 0750 true ["x"]"#.into(),
            ),
            (
                bind(&[], map! { "name" => "a", "mode" => (), "ignored" => 1 }),
                "a None 0644 false []".into(),
            ),
            (bind(&[], map! {}), format!("the argument 'name' is missing{names}")),
            (
                bind(&["a".into()], map! { "mod" => 1 }),
                format!("there is no argument 'mod'{names}"),
            ),
            (
                bind(&["a".into()], map! { "name" => "b" }),
                "the argument 'name' is given both by position and by name".into(),
            ),
            (bind(&[[1].into()], map! {}), "the argument 'name' must be text, not a list".into()),
            (
                bind(&["a".into()], map! { "mode" => 999 }),
                "the argument 'mode' must be an octal mode such as 0644, not 999".into(),
            ),
        ];
        for (bound, expected) in cases {
            assert_eq!(bound, expected);
        }
    }

    #[test]
    fn doc_comments_and_defaults_are_described() {
        let signature = crate::export::describe(&[("show", __salt_function_show)]).remove(0);
        let mode = &signature.parameters[2];
        assert_eq!(
            [&signature.doc, &mode.doc, &mode.default],
            ["Shows what was bound.", "The permission bits.", r#""0644""#]
        );
    }
}
