//! What a template does differently under a [`Guard`].
//!
//! Expressions see true text throughout. For some texts more is known, which is kept by their
//! address, so that no equal text from elsewhere can pass for one.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use minijinja::{State, Value};
use saltern_core::lock;
use saltern_value::{Value as Data, json};

use super::Module;
use super::render::{Render, running};
use crate::Guard;
use crate::error::{Result, error};
use crate::live::{Dict, List, as_text, from_data, to_data};
use crate::python::call::{self, Arguments, Builtin};
use crate::python::print;

pub(super) struct Watch {
    guard: Arc<Guard>,
    /// Each text is kept alive, so its address is not used again.
    known: Mutex<HashMap<usize, (Arc<str>, Meaning)>>,
}

#[derive(Clone)]
enum Meaning {
    /// A macro or a block wrote it: here it is with its tokens.
    Written(Arc<str>),
    /// It was indented to fit the YAML around it, or serialized from `value`.
    Shaped { text: Arc<str>, value: Option<Data> },
    /// `join` made it of these.
    Joined { items: Arc<[String]>, separator: Arc<str> },
}

impl Watch {
    pub fn new(guard: Arc<Guard>) -> Self {
        Self { guard, known: Mutex::default() }
    }

    fn meaning(&self, value: &Value) -> Option<Meaning> {
        if let Some(module) = Module::view(value) {
            return Some(Meaning::Written(module.text().into()));
        }
        let known = lock(&self.known);
        known.get(&as_text(value)?.as_ptr().addr()).map(|(_, meaning)| meaning.clone())
    }

    fn remember(&self, text: &str, meaning: Meaning) -> Value {
        let text = Arc::<str>::from(text);
        lock(&self.known).insert(text.as_ptr().addr(), (text.clone(), meaning));
        text.into()
    }

    fn written(&self, with_tokens: &str) -> Value {
        self.remember(&self.guard.text(with_tokens), Meaning::Written(with_tokens.into()))
    }
}

/// The output of a macro or a block, as expressions are to see it.
pub(super) fn own(state: &mut State, output: Value) -> Result {
    let render = Render::of(state)?;
    Ok(match (&render.watch, as_text(&output)) {
        (Some(watch), Some(text)) => watch.written(text),
        _ => output,
    })
}

/// What `{{ value }}` is to write.
pub(super) fn data(state: &mut State, value: Value) -> Result {
    let render = Render::of(state)?;
    let Some(watch) = &render.watch else { return Ok(value) };
    let (printed, source) = (print::output(&value)?, render.sources.get(running(state)).text);
    render.count_output(printed.len())?;
    let is_collection = Dict::view(&value).is_some() || List::view(&value).is_some();
    Ok(match watch.meaning(&value) {
        Some(Meaning::Written(text)) => text.into(),
        Some(Meaning::Shaped { text, value }) => {
            let margin = |text: &str| text.len() - text.trim_start_matches(' ').len();
            let added = margin(&printed).saturating_sub(margin(&text));
            (" ".repeat(added) + &watch.guard.hold(&text, value, &source)).into()
        }
        Some(Meaning::Joined { items, separator }) if joins_with(&source, &separator) => {
            let held = items.iter().map(|item| watch.guard.hold(item, None, &source));
            Vec::from_iter(held).join(&*separator).into()
        }
        Some(Meaning::Joined { .. }) | None => {
            let data = is_collection.then(|| to_data(&value)).transpose()?;
            watch.guard.hold(&printed, data, &source).into()
        }
    })
}

/// Whether the author has spelled out this separator, which is then part of the YAML.
fn joins_with(source: &str, separator: &str) -> bool {
    let literals = ['\'', '"'].map(|quote| format!("{quote}{separator}{quote}"));
    let mut calls = source.split("join(").skip(1).map(str::trim_start);
    calls.any(|call| literals.iter().any(|literal| call.starts_with(literal.as_str())))
}

/// What `input | join(separator)` is made of, if that is all there is to the call.
fn joined(input: &Value, arguments: &Arguments) -> Result<Option<Meaning>> {
    let is_plain = arguments.positional.len() == 1 && arguments.keywords.is_empty();
    let separator =
        arguments.positional.front().and_then(as_text).filter(|it| is_plain && !it.is_empty());
    let (Some(list), Some(separator)) = (List::view(input), separator) else { return Ok(None) };
    let items = list.items().iter().map(print::text).collect::<Result<Arc<[String]>>>()?;
    // An empty text still leaves a token, for those who ask what was computed.
    Ok((!items.is_empty()).then(|| Meaning::Joined { items, separator: separator.into() }))
}

/// Runs a filter, and carries over what is known of its input.
pub(super) fn filter(
    state: &mut State,
    watch: &Watch,
    (name, builtin): (&str, Builtin),
    input: Value,
    arguments: Arguments,
) -> Result {
    let mut run = |input: Value| call::run(state, name, arguments.clone().after(input), builtin);
    let meaning = watch.meaning(&input).filter(|it| !matches!(it, Meaning::Joined { .. }));
    let value = match (name, meaning) {
        ("join", _) => {
            let output = run(input.clone())?;
            return Ok(match joined(&input, &arguments)? {
                Some(meaning) => watch.remember(&print::text(&output)?, meaning),
                None => output,
            });
        }
        ("load_yaml" | "load_json", Some(Meaning::Written(text))) => {
            return match watch.guard.load(&text) {
                Ok(data) => Ok(from_data(&watch.guard.fill(&data))),
                // The filter itself knows which line to blame.
                Err(fault) => Err(run(input).err().unwrap_or_else(|| error(fault))),
            };
        }
        ("load_text", Some(Meaning::Written(text))) => return Ok(watch.written(&text)),
        ("indent" | "trim" | "safe" | "string", Some(Meaning::Written(text))) => {
            let given =
                arguments.positional.iter().chain(arguments.keywords.iter().map(|it| &it.1));
            if given.into_iter().any(|argument| as_text(argument).is_some()) {
                return run(input);
            }
            return Ok(watch.written(&print::text(&run(text.into())?)?));
        }
        ("indent" | "trim" | "safe" | "string", Some(meaning)) => {
            return Ok(watch.remember(&print::text(&run(input)?)?, meaning));
        }
        ("indent", None) => {
            let meaning = Meaning::Shaped { text: print::text(&input)?.into(), value: None };
            return Ok(watch.remember(&print::text(&run(input)?)?, meaning));
        }
        ("json" | "tojson" | "yaml" | "yaml_encode" | "python" | "pprint", _) => to_data(&input)?,
        ("yaml_dquote" | "yaml_squote", _) => print::text(&input)?.into(),
        _ => return run(input),
    };
    let text: Arc<str> = print::text(&run(input)?)?.into();
    // JSON makes text of every key.
    let value = name.ends_with("json").then(|| json::parse(&text).ok()).flatten().unwrap_or(value);
    Ok(watch.remember(&text, Meaning::Shaped { text: text.clone(), value: Some(value) }))
}
