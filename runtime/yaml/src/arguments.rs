//! How Salt types the words of a command line.

use saltern_value::{Map, Value};

/// Sorts words into positional values and `key=value` keywords, and types each.
pub fn parse_arguments<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> (Vec<Value>, Map) {
    let (mut positional, mut keywords) = (Vec::new(), Map::new());
    for word in words {
        let word = word.as_ref();
        if let Some((key, text)) = split_keyword(word) {
            keywords.insert(key, yamlify_arg(text));
            continue;
        }
        match yamlify_arg(word) {
            Value::Map(mut map) if map["__kwarg__"] == Value::Bool(true) => {
                map.remove("__kwarg__");
                keywords.extend(map);
            }
            // A job id is text, although it is all digits.
            number @ (Value::Int(_) | Value::BigInt(_)) if number.to_string().len() == 20 => {
                positional.push(number.to_string().into());
            }
            value => positional.push(value),
        }
    }
    (positional, keywords)
}

/// The two sides of `key=value`. A comparison (`a==b`) or a script of several lines is no keyword.
pub fn split_keyword(word: &str) -> Option<(&str, &str)> {
    let (key, text) = word.split_once('=')?;
    let text = text.strip_suffix('\n').unwrap_or(text);
    let is_name = key.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && key.chars().all(|letter| letter.is_alphanumeric() || "_.-".contains(letter));
    (is_name && !text.starts_with('=') && !text.contains('\n')).then_some((key, text))
}

/// The value that one word stands for: YAML where that is plainly meant, and otherwise the word.
pub fn yamlify_arg(word: &str) -> Value {
    let trimmed = word.trim();
    let is_grouped_digits =
        word.contains('_') && trimmed.bytes().all(|byte| byte == b'_' || byte.is_ascii_digit());
    if matches!(trimmed, "" | "---" | "...")
        || matches!(word, "|" | "!")
        || is_grouped_digits
        || word.contains(['\t', '\r', '\n'])
    {
        return word.into();
    }
    if word == "None" {
        return Value::Null;
    }
    let is_meant = |value: &Value| match value {
        Value::Map(_) => word.starts_with('{'),
        Value::List(_) => word.starts_with('['),
        Value::Bytes(_) => false,
        // YAML would drop the rest as a comment.
        Value::Null | Value::Str(_) => !word.contains('#'),
        _ => true,
    };
    crate::load(word).ok().filter(is_meant).unwrap_or_else(|| word.into())
}
