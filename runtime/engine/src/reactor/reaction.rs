//! Reads a rendered reaction. Its shape is settled while event data is still tokens.

use saltern_core::{Arguments, Diagnostic, Location};
use saltern_render::Guard;
use saltern_value::{Map, Value};

use super::reach::{self, WAIVER};
use crate::target::Matcher;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A job for minions.
    Local,
    Runner,
    Wheel,
    /// A function of the minion that the reactor runs on.
    Caller,
}

impl Kind {
    /// Parts a name such as `local.test.ping` into its kind and its function.
    pub fn of(name: &str) -> Option<(Self, &str)> {
        match name.split_once('.')? {
            ("local" | "cmd", function) => Some((Self::Local, function)),
            ("runner", function) => Some((Self::Runner, function)),
            ("wheel", function) => Some((Self::Wheel, function)),
            ("caller", function) => Some((Self::Caller, function)),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Reaction {
    pub id: String,
    pub place: Location,
    pub kind: Kind,
    pub function: String,
    pub arguments: Arguments,
    /// Of a job for minions: `tgt`, `tgt_type`, and the rest that is no argument.
    pub settings: Map,
    pub(super) order: i64,
}

/// One id may have a reaction of each kind. An error's message follows the reaction's name.
pub(super) fn read(
    guard: &Guard,
    id: &str,
    place: &Location,
    body: &Value,
) -> Result<Vec<Reaction>, Diagnostic> {
    let declarations = match body {
        Value::Map(declarations) => declarations.clone(),
        name => Map::from_iter([(name, Value::Null)]),
    };
    let read = |(name, items): (&Value, &Value)| {
        let (name, mut settings) = flatten(guard, name, items)?;
        let (kind, function) = Kind::of(&name).ok_or_else(|| {
            Diagnostic::new(format!("has no kind in '{name:.200}'"))
                .hint("start its function with local., runner., wheel. or caller.")
        })?;
        let order = match settings.remove("order") {
            None => 10_000,
            Some(order) if order == "first" => i64::MIN,
            Some(order) if order == "last" => i64::MAX,
            Some(order) => {
                let number = order
                    .as_int()
                    .ok_or_else(|| Diagnostic::new("has an `order` that is no number"))?;
                if number < 0 { i64::MAX + number } else { number }
            }
        };
        let is_trusting = settings.remove(WAIVER) == Some(true.into());
        let arguments = take_arguments(guard, kind, &mut settings)?;
        if !is_trusting {
            check_reach(guard, kind, &arguments, &settings)?;
        }
        Ok(Reaction {
            id: id.into(),
            place: place.clone(),
            kind,
            function: function.into(),
            arguments: fill(guard, kind, arguments)?,
            settings: guard.fill(&settings.into()).as_map().cloned().unwrap_or_default(),
            order,
        })
    };
    declarations.iter().map(read).collect()
}

/// The whole name and the settings, of `local.test.ping: [...]` or of `local: [test.ping, ...]`.
fn flatten(guard: &Guard, name: &Value, items: &Value) -> Result<(String, Map), Diagnostic> {
    let malformed = || {
        Diagnostic::new("must be a function with a list of settings")
            .hint("write each as `- key: value`; an expression can give a value, but no setting")
    };
    let (mut name, mut settings) =
        (guard.fill(name).as_str().ok_or_else(malformed)?.to_owned(), Map::new());
    let items = match items {
        Value::List(items) => items.as_slice(),
        Value::Null => &[],
        _ => return Err(malformed()),
    };
    for item in items {
        match item {
            Value::Map(entries) => settings.extend(entries.clone()),
            Value::Str(function) if !name.contains('.') => name = format!("{name}.{function}"),
            _ => return Err(malformed()),
        }
    }
    Ok((name, settings))
}

/// A list of mappings with one entry each, as one mapping.
fn as_keywords(items: &[Value]) -> Option<Map> {
    let entry = |item: &Value| item.as_map().filter(|map| map.len() == 1).cloned()?.pop();
    items.iter().map(entry).collect()
}

/// They still have their tokens, unless one expression gave them all.
fn take_arguments(guard: &Guard, kind: Kind, settings: &mut Map) -> Result<Given, Diagnostic> {
    let mut take = |key| settings.remove(key).filter(|value| !value.is_null());
    let (args, arg, kwarg) = (take("args"), take("arg"), take("kwarg"));
    let keywords = |key, value: Value| {
        let is_computed = value.as_str().is_some();
        let keywords = match if is_computed { guard.fill(&value) } else { value } {
            Value::Map(keywords) => Some(keywords),
            Value::List(items) => as_keywords(&items),
            _ => None,
        };
        keywords.map(|keywords| (keywords, is_computed)).ok_or_else(|| {
            Diagnostic::new(format!("must have names and values under `{key}`"))
                .hint("write each as `- name: value`")
        })
    };
    let mut given = Given::default();
    match args {
        Some(Value::List(items)) if kind == Kind::Caller && as_keywords(&items).is_none() => {
            given.positional = items;
        }
        Some(args) => {
            if arg.is_some() || kwarg.is_some() {
                tracing::warn!("a reaction that has `args` ignores `arg` and `kwarg`");
            }
            (given.keywords, given.are_keywords_computed) = keywords("args", args)?;
        }
        None => {
            if let Some(kwarg) = kwarg {
                (given.keywords, given.are_keywords_computed) = keywords("kwarg", kwarg)?;
            }
            match arg {
                Some(Value::List(items)) => given.positional = items,
                Some(one) => match guard.fill(&one) {
                    Value::List(items) => {
                        (given.positional, given.is_list_computed) = (items, true)
                    }
                    _ => given.positional = vec![one],
                },
                None => {}
            }
            if matches!(kind, Kind::Runner | Kind::Wheel) {
                given.keywords.extend(std::mem::take(settings));
            }
        }
    }
    Ok(given)
}

#[derive(Default)]
struct Given {
    positional: Vec<Value>,
    keywords: Map,
    is_list_computed: bool,
    are_keywords_computed: bool,
}

fn check_reach(guard: &Guard, kind: Kind, given: &Given, settings: &Map) -> Result<(), Diagnostic> {
    let holder = if kind == Kind::Local { settings } else { &given.keywords };
    if kind != Kind::Local && given.are_keywords_computed {
        let chosen = ["tgt", "match"].into_iter().find(|key| holder.contains_key(*key));
        return chosen.map_or(Ok(()), |key| {
            Err(Diagnostic::new(format!(
                "is refused: one expression gives `{key}` with the other arguments"
            ))
            .hint(format!("write `{key}` on a line of its own, or add `- {WAIVER}: True`")))
        });
    }
    if kind == Kind::Wheel && given.is_list_computed {
        return Err(Diagnostic::new("is refused: one expression gives all of its `arg`")
            .hint(format!("write `match` on a line of its own, or add `- {WAIVER}: True`")));
    } else if kind == Kind::Wheel {
        let pattern = holder.get("match").or(given.positional.first());
        return pattern.map_or(Ok(()), |pattern| reach::check_keys(guard, pattern));
    }
    let Some(target) = holder.get("tgt") else { return Ok(()) };
    let matcher = holder.get("tgt_type").or(holder.get("expr_form")).map(|name| guard.fill(name));
    let matcher = matcher.and_then(|name| name.to_string().parse().ok());
    reach::check(guard, target, matcher.unwrap_or(Matcher::Glob))
}

fn fill(guard: &Guard, kind: Kind, given: Given) -> Result<Arguments, Diagnostic> {
    let Given { positional, mut keywords, is_list_computed, .. } = given;
    let mut arguments = Arguments::default();
    for value in positional {
        // A minion would read the text after `key=` as YAML, so that is done before it is filled.
        let keyword = value
            .as_str()
            .filter(|_| kind == Kind::Local && !is_list_computed)
            .and_then(saltern_yaml::split_keyword);
        if let Some((key, text)) = keyword.filter(|(key, _)| guard.fill(&(*key).into()) == *key) {
            keywords.insert(key, guard.read_word(text));
            continue;
        }
        let value = guard.fill(&value);
        let is_keyword = value.get("__kwarg__").is_some()
            || value.as_str().and_then(saltern_yaml::split_keyword).is_some();
        if kind == Kind::Local && is_keyword {
            return Err(Diagnostic::new(
                "is refused: a minion would take a value under `arg` for a named argument",
            )
            .hint("name the arguments, under `args`"));
        }
        arguments.positional.push(value);
    }
    if let Value::Map(keywords) = guard.fill(&keywords.into()) {
        // Such names are the runtime's own.
        arguments.keywords =
            keywords.into_iter().filter(|(key, _)| !key.to_string().starts_with("__")).collect();
    }
    Ok(arguments)
}
