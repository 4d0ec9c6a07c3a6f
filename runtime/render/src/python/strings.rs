//! The methods of `str` and `bytes`. Positions count characters, as Python's do.

use foldhash::HashSet;
use minijinja::Value;
use saltern_core::pytext::{lines_with_ends, split_lines};

use super::call::{Arguments, Call, Table};
use super::operators::repeat_text;
use super::{access, format, print};
use crate::error::{Result, append, bail, check_list_size, check_text_size, error};
use crate::live::{List, as_text};

pub const METHODS: Table = &[
    ("split", |call| split(call, false)),
    ("rsplit", |call| split(call, true)),
    ("strip", |call| strip(call, true, true)),
    ("lstrip", |call| strip(call, true, false)),
    ("rstrip", |call| strip(call, false, true)),
    ("format", |call| Ok(format::braces(&call.shared_text("self")?, &call.remaining())?.into())),
    ("format_map", |call| {
        let template = call.text("self")?;
        let entries = call
            .entries("mapping")?
            .into_iter()
            .map(|(key, value)| Ok((print::text(&key)?, value)));
        let arguments =
            Arguments { keywords: entries.collect::<Result<_>>()?, ..Arguments::default() };
        Ok(format::braces(&template, &arguments)?.into())
    }),
    ("startswith", |call| has_affix(call, |text, prefix| text.starts_with(prefix))),
    ("endswith", |call| has_affix(call, |text, suffix| text.ends_with(suffix))),
    ("join", |call| {
        let (separator, items) = (call.shared_text("self")?, call.items("iterable")?);
        let text = |item: &Value| match as_text(crate::live::present(item)?) {
            Some(_) => print::shared(item),
            None => Err(call.wrong("iterable", "items of text", item)),
        };
        join(items.iter().map(text), &separator)
    }),
    ("replace", |call| {
        let (text, old, new) =
            (call.shared_text("self")?, call.shared_text("old")?, call.shared_text("new")?);
        replace(call, &text, &old, &new)
    }),
    ("lower", |call| Ok(call.text("self")?.to_lowercase().into())),
    ("casefold", |call| Ok(call.text("self")?.to_uppercase().to_lowercase().into())),
    ("upper", |call| Ok(call.text("self")?.to_uppercase().into())),
    ("capitalize", |call| Ok(capitalize(&call.text("self")?).into())),
    ("title", |call| Ok(title(&call.text("self")?).into())),
    ("swapcase", |call| {
        let swap = |c: char| {
            if c.is_lowercase() {
                c.to_uppercase().to_string()
            } else {
                c.to_lowercase().to_string()
            }
        };
        Ok(call.text("self")?.chars().map(swap).collect::<String>().into())
    }),
    ("partition", |call| {
        let (text, separator) = (call.text("self")?, separator(call)?);
        let parts = text.split_once(&separator).map(|(before, after)| [before, &separator, after]);
        Ok(List::tuple(parts.unwrap_or([&text, "", ""]).map(Value::from)))
    }),
    ("rpartition", |call| {
        let (text, separator) = (call.text("self")?, separator(call)?);
        let parts = text.rsplit_once(&separator).map(|(before, after)| [before, &separator, after]);
        Ok(List::tuple(parts.unwrap_or(["", "", &text]).map(Value::from)))
    }),
    ("splitlines", |call| {
        let (text, keep_ends) = (call.text("self")?, call.flag("keepends")?);
        if keep_ends { list_of(lines_with_ends(&text)) } else { list_of(split_lines(&text)) }
    }),
    ("removeprefix", |call| {
        let text = call.text("self")?;
        Ok(text.strip_prefix(&call.text("prefix")?).unwrap_or(&text).into())
    }),
    ("removesuffix", |call| {
        let text = call.text("self")?;
        Ok(text.strip_suffix(&call.text("suffix")?).unwrap_or(&text).into())
    }),
    ("find", |call| Ok(find(call, false)?.unwrap_or(-1).into())),
    ("rfind", |call| Ok(find(call, true)?.unwrap_or(-1).into())),
    ("index", |call| {
        find(call, false)?.map(Value::from).ok_or_else(|| error("substring not found"))
    }),
    ("rindex", |call| {
        find(call, true)?.map(Value::from).ok_or_else(|| error("substring not found"))
    }),
    ("count", |call| {
        let (text, part) = (call.value("self")?, call.text("sub")?);
        Ok(within_bounds(call, &text)?.1.matches(&part).count().into())
    }),
    ("ljust", |call| justify(call, |_, _| 0)),
    ("rjust", |call| justify(call, |spare, _| spare)),
    ("center", |call| justify(call, left_of_centre)),
    ("zfill", |call| {
        let text = call.text("self")?;
        let zeros = repeat_text("0", call.size("width")?.saturating_sub(text.chars().count()))?;
        let (sign, digits) = text.split_at(text.starts_with(['-', '+']).into());
        Ok([sign, &zeros, digits].concat().into())
    }),
    ("expandtabs", expand_tabs),
    ("encode", encode),
    ("isdigit", |call| all(call, |c| c.is_ascii_digit())),
    ("isdecimal", |call| all(call, |c| c.is_ascii_digit())),
    ("isnumeric", |call| all(call, char::is_numeric)),
    ("isalpha", |call| all(call, char::is_alphabetic)),
    ("isalnum", |call| all(call, char::is_alphanumeric)),
    ("isspace", |call| all(call, is_space)),
    ("isascii", |call| Ok(call.text("self")?.is_ascii().into())),
    ("isprintable", |call| Ok((!call.text("self")?.contains(char::is_control)).into())),
    ("islower", |call| Ok(is_cased_as(&call.text("self")?, str::to_lowercase).into())),
    ("isupper", |call| Ok(is_cased_as(&call.text("self")?, str::to_uppercase).into())),
    ("istitle", |call| Ok(is_cased_as(&call.text("self")?, title).into())),
    ("isidentifier", |call| {
        let text = call.text("self")?;
        let starts_well = text.starts_with(|c: char| !c.is_numeric());
        Ok((starts_well && text.chars().all(|c| c == '_' || c.is_alphanumeric())).into())
    }),
];

pub const BYTES_METHODS: Table = &[
    ("decode", |call| {
        let bytes = call.bytes("self")?;
        unicode_only(call)?;
        String::from_utf8(bytes).map(Value::from).map_err(error)
    }),
    ("hex", |call| {
        let bytes = call.bytes("self")?;
        check_text_size(bytes.len() * 2).map(|()| hex::encode(bytes).into())
    }),
];

pub fn encode(call: &mut Call) -> Result {
    let bytes = call.bytes("self")?;
    unicode_only(call)?;
    Ok(Value::from_bytes(bytes))
}

fn unicode_only(call: &mut Call) -> Result<()> {
    let encoding = call.text_or("encoding", "utf-8")?.to_lowercase();
    if !["utf-8", "utf8", "utf_8", "ascii"].contains(&encoding.as_str()) {
        bail!("the encoding '{encoding}' is not supported; use utf-8");
    }
    Ok(())
}

pub fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\x1c'..='\x1f')
}

fn list_of<'t>(parts: impl Iterator<Item = &'t str>) -> Result {
    let counted = |(index, part)| check_list_size(index).map(|()| Value::from(part));
    parts.enumerate().map(counted).collect::<Result<Vec<_>>>().map(List::of)
}

pub fn join(parts: impl Iterator<Item = Result<impl AsRef<str>>>, separator: &str) -> Result {
    let mut joined = String::new();
    for (index, part) in parts.enumerate() {
        append(&mut joined, if index > 0 { separator } else { "" })?;
        append(&mut joined, part?.as_ref())?;
    }
    Ok(joined.into())
}

/// Takes the argument `count`.
pub fn replace(call: &mut Call, text: &str, old: &str, new: &str) -> Result {
    /// However few bytes it writes.
    const STEPS_PER_MATCH: usize = 2;
    let count = call.optional_int("count")?.and_then(|count| usize::try_from(count).ok());
    let (mut replaced, mut copied) = (String::with_capacity(text.len()), 0);
    for (start, _) in text.match_indices(old).take(count.unwrap_or(usize::MAX)) {
        crate::budget::step(STEPS_PER_MATCH)?;
        append(&mut replaced, &text[copied..start])?;
        append(&mut replaced, new)?;
        copied = start + old.len();
    }
    append(&mut replaced, &text[copied..]).map(|()| replaced.into())
}

pub fn capitalize(text: &str) -> String {
    let (first, rest) = text.split_at(text.chars().next().map_or(0, char::len_utf8));
    first.to_uppercase() + &rest.to_lowercase()
}

fn title(text: &str) -> String {
    text.split_inclusive(|c: char| !c.is_lowercase() && !c.is_uppercase()).map(capitalize).collect()
}

/// Whether the text has letters, and `convert` would leave them as they are.
pub fn is_cased_as(text: &str, convert: fn(&str) -> String) -> bool {
    text.contains(|c: char| c.is_lowercase() || c.is_uppercase()) && convert(text) == text
}

fn all(call: &mut Call, test: fn(char) -> bool) -> Result {
    let text = call.text("self")?;
    Ok((!text.is_empty() && text.chars().all(test)).into())
}

fn separator(call: &mut Call) -> Result<String> {
    Some(call.text("sep")?)
        .filter(|separator| !separator.is_empty())
        .ok_or_else(|| error("empty separator"))
}

fn split(call: &mut Call, from_right: bool) -> Result {
    let (text, separator) = (call.text("self")?, call.optional_text("sep")?);
    let cuts = call.optional_int("maxsplit")?.and_then(|cuts| usize::try_from(cuts).ok());
    let most = cuts.unwrap_or(usize::MAX).min(crate::error::MAX_ITEMS + 1) + 1;
    let mut parts: Vec<&str> = match separator.as_deref() {
        Some("") => bail!("empty separator"),
        Some(separator) if from_right => text.rsplitn(most, separator).collect(),
        Some(separator) => text.splitn(most, separator).collect(),
        None => words(&text, most, from_right),
    };
    if from_right {
        parts.reverse();
    }
    list_of(parts.into_iter())
}

/// Up to `most` words from one end; the last one found is all that remains.
fn words(mut rest: &str, most: usize, from_right: bool) -> Vec<&str> {
    let mut words = Vec::new();
    loop {
        rest = if from_right {
            rest.trim_end_matches(is_space)
        } else {
            rest.trim_start_matches(is_space)
        };
        let cut = match from_right {
            _ if words.len() + 1 == most => None,
            true => rest.rsplit_once(is_space).map(|(rest, word)| (word, rest)),
            false => rest.split_once(is_space),
        };
        let Some((word, after)) = cut else {
            words.extend(Some(rest).filter(|rest| !rest.is_empty()));
            return words;
        };
        words.push(word);
        rest = after;
    }
}

pub fn strip(call: &mut Call, start: bool, end: bool) -> Result {
    let (text, characters) = (call.printed("self")?, call.optional_text("chars")?);
    let characters = characters.map(|set| set.chars().collect::<HashSet<_>>());
    let is_stripped = |c| characters.as_ref().map_or_else(|| is_space(c), |set| set.contains(&c));
    let text = if start { text.trim_start_matches(is_stripped) } else { &text };
    Ok(if end { text.trim_end_matches(is_stripped) } else { text }.into())
}

/// The part of `text` that the arguments `start` and `end` mark, and how many characters precede it.
fn within_bounds(call: &mut Call, text: &Value) -> Result<(usize, String)> {
    let (start, end, none) = (call.optional("start")?, call.optional("end")?, Value::from(()));
    if start.is_none() && end.is_none() {
        return Ok((0, print::text(text)?));
    }
    let start = start.unwrap_or(0.into());
    let before = access::length(&access::slice(text, &none, &start, &none)?)?;
    Ok((before, print::text(&access::slice(text, &start, &end.into(), &none)?)?))
}

fn find(call: &mut Call, from_right: bool) -> Result<Option<i64>> {
    let (text, part) = (call.value("self")?, call.text("sub")?);
    let (before, text) = within_bounds(call, &text)?;
    let found = if from_right { text.rfind(&part) } else { text.find(&part) };
    Ok(found.map(|offset| (before + text[..offset].chars().count()) as i64))
}

fn has_affix(call: &mut Call, has: fn(&str, &str) -> bool) -> Result {
    let (text, affixes) = (call.value("self")?, call.value("affix")?);
    let (_, text) = within_bounds(call, &text)?;
    for affix in List::view(&affixes).map_or_else(|| vec![affixes.clone()], List::items) {
        if has(&text, as_text(&affix).ok_or_else(|| call.wrong("affix", "text", &affix))?) {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

/// Python puts the odd space on the left only when the width is odd.
pub fn left_of_centre(spare: usize, width: usize) -> usize {
    spare / 2 + (spare & width & 1)
}

fn justify(call: &mut Call, left: fn(usize, usize) -> usize) -> Result {
    let (text, width, fill) =
        (call.text("self")?, call.size("width")?, call.text_or("fillchar", " ")?);
    pad(&text, width, &fill, left)
}

pub fn pad(text: &str, width: usize, fill: &str, left: fn(usize, usize) -> usize) -> Result {
    let spare = width.saturating_sub(text.chars().count());
    check_text_size(spare.saturating_mul(fill.len()).saturating_add(text.len()))?;
    let left = left(spare, width);
    Ok([&repeat_text(fill, left)?, text, &repeat_text(fill, spare - left)?].concat().into())
}

fn expand_tabs(call: &mut Call) -> Result {
    let (text, size) = (call.text("self")?, call.size_or("tabsize", 8)?);
    let (mut expanded, mut column) = (String::new(), 0_usize);
    for character in text.chars() {
        if character == '\t' {
            expanded += &repeat_text(" ", column.checked_rem(size).map_or(0, |used| size - used))?;
            check_text_size(expanded.len())?;
        } else {
            expanded.push(character);
        }
        column = if matches!(character, '\t' | '\n' | '\r') { 0 } else { column + 1 };
    }
    Ok(expanded.into())
}
