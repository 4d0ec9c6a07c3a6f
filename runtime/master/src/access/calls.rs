//! The part of a rule that names functions and their arguments.

use std::cell::OnceCell;

use saltern_core::pyregex::{Flags, Regex};
use saltern_core::{Arguments, Function, ParameterKind};
use saltern_value::Value;

use crate::pattern::Fit;

/// A call as the rules see it.
pub struct Call<'a> {
    pub function: &'a str,
    pub arguments: &'a Arguments,
    /// `None` for a function that the master does not have. Asked only if a rule has arguments.
    describe: &'a dyn Fn() -> Option<Function>,
    signature: OnceCell<Option<Function>>,
}

impl<'a> Call<'a> {
    pub fn new(
        function: &'a str,
        arguments: &'a Arguments,
        describe: &'a dyn Fn() -> Option<Function>,
    ) -> Self {
        Self { function, arguments, describe, signature: OnceCell::new() }
    }

    fn signature(&self) -> Option<&Function> {
        self.signature.get_or_init(self.describe).as_ref()
    }

    /// Each argument with its position and its name, as far as they are known. `None` if one is
    /// given twice, or if stock minions and Saltern's might not read them alike.
    fn bind(&self) -> Option<Vec<Bound<'_>>> {
        let parameters = self.signature().map_or(&[][..], |function| &function.parameters);
        let is_single = |kind| matches!(kind, ParameterKind::Required | ParameterKind::Optional);
        let by_position = parameters.iter().take_while(|parameter| is_single(parameter.kind));
        let names = Vec::from_iter(by_position.map(|parameter| parameter.name.as_str()));
        let has_parameters = parameters.iter().any(|parameter| is_single(parameter.kind));
        let mut bound = Vec::new();
        for (place, value) in self.arguments.positional.iter().enumerate() {
            if matches!(value, Value::Bytes(_)) || value.get("__kwarg__").is_some() {
                return None;
            }
            let name = names.get(place).copied();
            bound.push(Bound { place: Some(place), name, is_parameter: name.is_some(), value });
        }
        for (name, value) in &self.arguments.keywords {
            let name = name.as_str().filter(|name| !name.starts_with("__"))?;
            let place = names.iter().position(|known| *known == name);
            if place.is_some_and(|place| place < self.arguments.positional.len()) {
                return None;
            }
            bound.push(Bound { place, name: Some(name), is_parameter: has_parameters, value });
        }
        Some(bound)
    }
}

struct Bound<'a> {
    place: Option<usize>,
    name: Option<&'a str>,
    /// Whether it may change what the others mean. Beside named parameters, `**kwargs` holds more
    /// of them, such as state.apply's `localconfig`.
    is_parameter: bool,
    value: &'a Value,
}

/// `test.ping`, or `{cmd.run: {args: [uptime]}}`.
pub struct CallRule {
    function: Pattern,
    /// `None` allows any arguments.
    forms: Option<Vec<Form>>,
}

/// A missing pattern takes any value, but there must be one.
struct Form {
    args: Vec<Option<Pattern>>,
    kwargs: Vec<(String, Option<Pattern>)>,
}

struct Pattern(Regex);

/// How a rule is read. Only [`Reading::EXACT`] grants anything; the others explain a refusal.
#[derive(Clone, Copy)]
pub struct Reading {
    pub fit: Fit,
    pub takes_any_further_argument: bool,
}

impl Reading {
    pub const EXACT: Self = Self { fit: Fit::Whole, takes_any_further_argument: false };
}

impl CallRule {
    pub fn parse(rule: &Value) -> Result<Self, String> {
        if rule.as_map().is_none() {
            return Ok(Self { function: Pattern::parse(rule)?, forms: None });
        }
        let (function, forms) = only_entry(rule)?;
        if forms.one_or_many().is_empty() {
            return Err(format!("'{function}' has no `args` or `kwargs` under it"));
        }
        let forms = forms.one_or_many().iter().map(Form::parse).collect::<Result<Vec<_>, _>>()?;
        let is_free = forms.iter().any(|form| form.args.is_empty() && form.kwargs.is_empty());
        Ok(Self { function: Pattern::parse(function)?, forms: (!is_free).then_some(forms) })
    }

    /// `name` is the call's function, as this rule's place names it.
    pub fn allows(&self, name: &str, call: &Call, reading: Reading) -> bool {
        self.function.matches(name, reading.fit)
            && self.forms.as_ref().is_none_or(|forms| {
                call.bind().is_some_and(|bound| forms.iter().any(|form| form.fits(&bound, reading)))
            })
    }

    pub fn allows_freely(&self, name: &str) -> bool {
        self.forms.is_none() && self.function.matches(name, Fit::Whole)
    }
}

impl Form {
    fn parse(form: &Value) -> Result<Self, String> {
        let fields = form.as_map().ok_or_else(|| {
            format!("{form:?} stands where a mapping of `args` and `kwargs` belongs")
        })?;
        if let Some(key) = fields.keys().find(|key| *key != "args" && *key != "kwargs") {
            return Err(format!("'{key}' stands where `args` or `kwargs` belongs"));
        }
        let optional =
            |value: &Value| (!value.is_null()).then(|| Pattern::parse(value)).transpose();
        let args = match fields.get("args") {
            None => Vec::new(),
            Some(Value::List(args)) => args.iter().map(optional).collect::<Result<_, _>>()?,
            Some(other) => return Err(format!("`args` must be a list, not {}", other.kind())),
        };
        let kwargs = match fields.get("kwargs") {
            None => Vec::new(),
            Some(Value::Map(kwargs)) => (kwargs.iter())
                .map(|(name, value)| Ok((name.to_string(), optional(value)?)))
                .collect::<Result<_, String>>()?,
            Some(other) => return Err(format!("`kwargs` must be a mapping, not {}", other.kind())),
        };
        Ok(Self { args, kwargs })
    }

    fn fits(&self, bound: &[Bound], reading: Reading) -> bool {
        let takes = |pattern: &Option<Pattern>, argument: Option<&Bound>| {
            argument.is_some_and(|argument| {
                pattern
                    .as_ref()
                    .is_none_or(|it| it.matches(&argument.value.to_string(), reading.fit))
            })
        };
        let at = |place| bound.iter().find(|argument| argument.place == Some(place));
        let named = |name: &str| bound.iter().find(|argument| argument.name == Some(name));
        // Another parameter can undo a pattern, as `pkgs` does one for pkg.install's `name`.
        let is_accounted_for = |argument: &Bound| {
            !argument.is_parameter
                || argument.place.is_some_and(|place| place < self.args.len())
                || self.kwargs.iter().any(|(name, _)| argument.name == Some(name))
                || (argument.name == Some("test") && matches!(argument.value, Value::Bool(true)))
        };
        self.args.iter().enumerate().all(|(place, pattern)| takes(pattern, at(place)))
            && self.kwargs.iter().all(|(name, pattern)| takes(pattern, named(name)))
            && (reading.takes_any_further_argument || bound.iter().all(is_accounted_for))
    }
}

impl Pattern {
    fn parse(pattern: &Value) -> Result<Self, String> {
        if matches!(pattern, Value::Null | Value::List(_) | Value::Map(_)) {
            return Err(format!("{pattern:?} stands where a pattern belongs"));
        }
        Regex::new(&pattern.to_string(), Flags::NONE)
            .map(Self)
            .map_err(|error| format!("{error}; the pattern for anything is `.*`"))
    }

    fn matches(&self, text: &str, fit: Fit) -> bool {
        let found = match fit {
            Fit::Whole => self.0.match_whole(text),
            Fit::Start => self.0.match_start(text),
        };
        found.is_ok_and(|found| found.is_some())
    }
}

pub fn only_entry(rule: &Value) -> Result<(&Value, &Value), String> {
    let entry = rule.as_map().filter(|map| map.len() == 1).and_then(|map| map.first());
    entry.ok_or_else(|| format!("{rule:?} must have one key; start each with its own `-`"))
}
