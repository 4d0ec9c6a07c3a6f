//! Arguments worked out when their state runs: `__slot__:salt:user.info(web).home ~ /.ssh`.

use saltern_core::{Arguments, CallError, Scope};
use saltern_value::Value;

use crate::Host;

const MARK: &str = "__slot__:";

/// Replaces the slots among these arguments, their items, and the entries of those.
pub(super) fn fill<'a>(
    arguments: impl Iterator<Item = &'a mut Value>,
    host: &dyn Host,
    scope: &Scope,
) -> Result<(), CallError> {
    let fill_one = |value: &mut Value| -> Result<(), CallError> {
        if let Some(text) = value.as_str().filter(|text| text.starts_with(MARK)) {
            *value = evaluate(text, host, scope).map_err(|error| {
                CallError::new(error.kind, format!("Cannot fill the slot {text}: {error}"))
            })?;
        }
        Ok(())
    };
    let fill_item = |item: &mut Value| match item {
        Value::Map(entries) => entries.values_mut().try_for_each(fill_one),
        _ => fill_one(item),
    };
    for argument in arguments {
        match argument {
            Value::List(items) => items.iter_mut().try_for_each(fill_item)?,
            _ => fill_item(argument)?,
        }
    }
    Ok(())
}

fn evaluate(text: &str, host: &dyn Host, scope: &Scope) -> Result<Value, CallError> {
    let slot = Slot::parse(text).ok_or_else(|| {
        CallError::invalid(
            "it is malformed\nhint: write __slot__:salt:module.function(argument, key=value)",
        )
    })?;
    let reply = host.call(slot.function, slot.arguments, &scope.for_state_author())?;
    let value = descend(&reply.value, slot.path.split('.').skip(1));
    match (value, slot.suffix) {
        (_, None) => Ok(value.clone()),
        (Value::Str(start), Some(suffix)) => Ok(format!("{start}{suffix}").into()),
        _ => Err(CallError::invalid(format!(
            "~ appends to text, but the result is {}",
            value.kind()
        ))),
    }
}

/// The part of a function's result under some keys and list positions, or null.
pub(super) fn descend<'a, 'k>(value: &'a Value, path: impl Iterator<Item = &'k str>) -> &'a Value {
    let step = |value: &'a Value, key: &str| match (value, key.parse::<i64>()) {
        (Value::List(items), Ok(index)) => {
            let index = if index < 0 { index + items.len() as i64 } else { index };
            items.get(usize::try_from(index).ok()?)
        }
        (Value::List(items), Err(_)) => items.iter().find_map(|item| item.get(key)),
        (_, number) => value.get(key).or_else(|| value.as_map()?.get(&Value::Int(number.ok()?))),
    };
    { path }.try_fold(value, step).unwrap_or(&Value::Null)
}

struct Slot<'a> {
    function: &'a str,
    /// All of them text, as in Salt.
    arguments: Arguments,
    /// Empty, or keys that each follow a dot.
    path: &'a str,
    suffix: Option<&'a str>,
}

impl<'a> Slot<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (function, mut rest) =
            text.strip_prefix(MARK)?.strip_prefix("salt:")?.split_once('(')?;
        let mut arguments = Arguments::default();
        let mut key = None;
        loop {
            let (word, end, after) = take_word(rest, key.is_none())?;
            rest = after;
            match (end, key.take()) {
                ('=', _) => key = word,
                (_, Some(key)) => drop(arguments.keywords.insert(key, word.unwrap_or_default())),
                (_, None) => arguments.positional.extend(word.map(Value::from)),
            }
            if end == ')' {
                break;
            }
        }
        let (path, suffix) = rest.split_once('~').unzip();
        let path = path.unwrap_or(rest).trim();
        let suffix = suffix.map(str::trim);
        (path.is_empty() || path.starts_with('.')).then(|| Self {
            function: function.trim(),
            arguments,
            path,
            suffix,
        })
    }
}

/// Reads to the next `,`, `)` or `=` outside quotes and brackets: the word, that mark, and the rest.
fn take_word(text: &str, ends_at_equals: bool) -> Option<(Option<String>, char, &str)> {
    let mut characters = text.trim_start().chars();
    let (mut word, mut kept) = (None::<String>, 0);
    let (mut quote, mut depth) = (None, 0_usize);
    loop {
        let mut character = characters.next()?;
        let is_end = matches!(character, ',' | ')') || (character == '=' && ends_at_equals);
        if is_end && quote.is_none() && depth == 0 {
            word.iter_mut().for_each(|word| word.truncate(kept));
            return Some((word, character, characters.as_str()));
        }
        let word = word.get_or_insert_default();
        let is_padding = quote.is_none() && character.is_whitespace();
        match (character, quote) {
            ('"' | '\'', None) => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {
                let escapes = |next| quote.is_none() || quote == Some(next) || next == '\\';
                match character {
                    '\\' if characters.clone().next().is_some_and(escapes) => {
                        character = characters.next()?
                    }
                    '(' | '[' | '{' if quote.is_none() => depth += 1,
                    ')' | ']' | '}' if quote.is_none() => depth = depth.checked_sub(1)?,
                    _ => {}
                }
                word.push(character);
            }
        }
        if !is_padding {
            kept = word.len();
        }
    }
}
