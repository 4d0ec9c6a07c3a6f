//! Salt's filters for text, patterns, paths and dates.

use std::sync::{Arc, Mutex};

use minijinja::Value;
use saltern_core::lock;
use saltern_core::pyregex::{self, Flags, Regex};
use saltern_value::glob;

use crate::error::{Result, append, call_error, check_list_size, check_text_size, error};
use crate::live::{List, as_text};
use crate::python::call::{Call, Table};
use crate::python::number::{parse_float, parse_int};
use crate::python::{print, strings};

/// Compiling a pattern costs far more than a render, and loops use the same few again.
const PATTERNS_KEPT: usize = 64;

pub const FILTERS: Table = &[
    ("regex_replace", regex_replace),
    ("regex_search", |call| groups(call, false)),
    ("regex_match", |call| groups(call, true)),
    ("regex_escape", |call| Ok(pyregex::escape(&call.text("value")?).into())),
    ("quote", |call| Ok(shell_quoted(&call.quotable("txt")?).into())),
    ("path_join", |call| {
        call.keyword("use_posixpath");
        let parts = call
            .rest()
            .iter()
            .map(|part| normal_path(&print::shared(part)?))
            .collect::<Result<Vec<_>>>()?;
        check_text_size(parts.iter().map(String::len).sum())?;
        normal_path(&parts.join("/")).map(Value::from)
    }),
    ("to_bytes", strings::encode),
    ("is_hex", |call| {
        Ok(as_text(&call.value("value")?).and_then(|text| parse_int(text, 16)).is_some().into())
    }),
    ("contains_whitespace", |call| Ok(call.text("text")?.contains(strings::is_space).into())),
    ("to_snake_case", |call| Ok(snake_case(&call.text("camel_input")?).into())),
    ("to_camelcase", |call| {
        let (text, upper) = (call.text("snake_input")?, call.flag("uppercamel")?);
        let word = |(index, word)| {
            if index > 0 || upper { strings::capitalize(word) } else { String::from(word) }
        };
        Ok(text.split('_').enumerate().map(word).collect::<String>().into())
    }),
    ("check_whitelist_blacklist", |call| {
        let text = call.printed("value")?;
        let (allowed, refused) = (
            any_matches(&text, call.optional("whitelist")?)?,
            any_matches(&text, call.optional("blacklist")?)?,
        );
        Ok((allowed != Some(false) && refused != Some(true)).into())
    }),
    ("strftime", format_time),
    ("date_format", format_time),
];

fn regex_replace(call: &mut Call) -> Result {
    let (text, pattern, replacement) =
        (call.shared_text("txt")?, call.text("rgx")?, call.shared_text("val")?);
    let regex = compiled(&pattern, flags(call)?)?;
    // `sub_checked` takes 16 bytes for each character of a replacement, too much for a long one.
    if replacement.len() > 1 << 20 && !replacement.contains('\\') {
        let (mut replaced, mut copied) = (String::new(), 0);
        for found in regex.find_iter(&text) {
            let range = found.map_err(error)?.range();
            append(&mut replaced, &text[copied..range.start])?;
            append(&mut replaced, &replacement)?;
            copied = range.end;
        }
        return append(&mut replaced, &text[copied..]).map(|()| replaced.into());
    }
    let check = |so_far: &str| check_text_size(so_far.len()).map_err(|why| call_error(why).message);
    Ok(regex.sub_checked(&replacement, &text, 0, check).map_err(error)?.0.into())
}

fn flags(call: &mut Call) -> Result<Flags> {
    Ok(Flags::IGNORECASE.when(call.flag("ignorecase")?)
        | Flags::MULTILINE.when(call.flag("multiline")?))
}

fn compiled(pattern: &str, flags: Flags) -> Result<Arc<Regex>> {
    static RECENT: Mutex<Vec<(String, Flags, Arc<Regex>)>> = Mutex::new(Vec::new());
    let mut recent = lock(&RECENT);
    if let Some((.., regex)) = recent.iter().find(|known| known.0 == pattern && known.1 == flags) {
        return Ok(regex.clone());
    }
    let regex = Arc::new(Regex::new(pattern, flags).map_err(error)?);
    recent.truncate(PATTERNS_KEPT - 1);
    recent.insert(0, (pattern.to_owned(), flags, regex.clone()));
    Ok(regex)
}

/// The groups of the first match, or the whole match if there are none, or `None`.
pub fn groups(call: &mut Call, at_start: bool) -> Result {
    let (text, pattern) = (call.text("txt")?, call.text("rgx")?);
    let regex = compiled(&pattern, flags(call)?)?;
    let found =
        if at_start { regex.match_start(&text) } else { regex.search(&text) }.map_err(error)?;
    let wanted = regex.group_count().min(1)..=regex.group_count();
    Ok(found.map(|found| List::tuple(wanted.map(|group| found.group(group, &text).into()))).into())
}

/// Whether a glob or a regular expression among `patterns` matches; `None` if there are none.
fn any_matches(text: &str, patterns: Option<Value>) -> Result<Option<bool>> {
    let Some(patterns) = patterns.filter(Value::is_true) else { return Ok(None) };
    for pattern in List::view(&patterns).map_or_else(|| vec![patterns.clone()], List::items) {
        let pattern = print::text(&pattern)?;
        // A glob need not be a valid regular expression.
        let as_regex = || {
            compiled(&pattern, Flags::NONE)
                .map_or(Ok(None), |regex| regex.match_whole(text))
                .map_err(error)
        };
        if glob::matches(&pattern, text) || as_regex()?.is_some() {
            return Ok(Some(true));
        }
    }
    Ok(Some(false))
}

/// Spelled as Python's `shlex.quote` spells it, since it ends up in files.
fn shell_quoted(text: &str) -> String {
    let is_plain = !text.is_empty()
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r#"'"'"'"#)) }
}

fn normal_path(path: &str) -> Result<String> {
    let (root, mut parts) = (if path.starts_with('/') { "/" } else { "" }, Vec::new());
    for part in path.split('/') {
        match part {
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            ".." if root == "/" => {}
            "" | "." => {}
            _ => parts.push(part),
        }
        check_list_size(parts.len())?;
    }
    Ok(if root.is_empty() && parts.is_empty() {
        ".".to_owned()
    } else {
        [root, &parts.join("/")].concat()
    })
}

fn snake_case(text: &str) -> String {
    let mut snake = String::new();
    for (at, letter) in text.char_indices() {
        let is_beside_lower = text[..at].ends_with(char::is_lowercase)
            || text[at + letter.len_utf8()..].starts_with(char::is_lowercase);
        if at > 0 && letter.is_uppercase() && is_beside_lower {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}

fn format_time(call: &mut Call) -> Result {
    let time = match call.optional("date")?.map(|date| print::text(&date)).transpose()? {
        None => Ok(saltern_core::clock::local_now()),
        Some(date) => match parse_float(&date) {
            Some(seconds) => jiff::Timestamp::from_microsecond((seconds * 1e6).round() as i64)
                .map(|moment| moment.to_zoned(saltern_core::clock::local_zone())),
            None => date
                .parse::<jiff::civil::DateTime>()
                .and_then(|civil| civil.to_zoned(saltern_core::clock::local_zone())),
        },
    };
    let time = time.map_err(|why| {
        error(format!("{} needs seconds since 1970 or an ISO 8601 date: {why}", call.name))
    })?;
    // Where jiff's directives differ from those of the C locale.
    let directives = [
        ("%f", "%6f"),
        ("%c", "%a %b %e %T %Y"),
        ("%x", "%D"),
        ("%X", "%T"),
        ("%r", "%I:%M:%S %p"),
    ];
    let format = call.text_or("format", "%Y-%m-%d")?;
    // A directive may be padded to 255 characters.
    check_text_size(format.len() + format.matches('%').count() * 256)?;
    let pieces = format.split("%%").map(|piece| {
        directives.iter().fold(piece.to_owned(), |piece, (c, ours)| piece.replace(c, ours))
    });
    Ok(jiff::fmt::strtime::format(Vec::from_iter(pieces).join("%%"), &time).map_err(error)?.into())
}
