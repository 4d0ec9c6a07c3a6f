//! `%` and `str.format`. Fields and arguments are matched here; minijinja lays out each value.

use std::fmt::Write;
use std::sync::Arc;

use minijinja::Value;
use minijinja::formatting::{self, FormatStyle};

use super::call::Arguments;
use super::number::{self, Number};
use super::{access, print};
use crate::budget;
use crate::error::{Result, append, bail, error};
use crate::live::{Dict, List, as_text, describe, present};

/// The largest width or precision.
const WIDEST: usize = 30_000;

/// `template % values`.
pub fn percent(template: &str, values: &Value) -> Result<String> {
    let tuple = List::view(values).filter(|list| list.is_tuple());
    let mut unused = tuple.map_or_else(|| vec![values.clone()], List::items).into_iter();
    let mut next = || unused.next().ok_or_else(|| error("not enough arguments for format string"));
    let (mut out, mut rest) = (String::new(), template);
    while let Some((plain, mut field)) = rest.split_once('%') {
        budget::check(0)?;
        append(&mut out, plain)?;
        let mut named = None;
        if let Some((name, after)) = field.strip_prefix('(').and_then(|field| field.split_once(')'))
        {
            let value = access::mapping(values)?.get(&name.into());
            named =
                Some(value.ok_or_else(|| error(format!("the format's key '{name}' is missing")))?);
            field = after;
        }
        let end = field
            .find(|c| !"#0123456789-+ .*".contains(c))
            .ok_or_else(|| error("incomplete format"))?;
        let mut spec = field[..end].to_owned();
        while spec.contains('*') {
            spec = spec.replacen('*', &print::text(&next()?)?, 1);
        }
        let mut after = field[end..].trim_start_matches(['h', 'l', 'L']).chars();
        match after.next().ok_or_else(|| error("incomplete format"))? {
            '%' => append(&mut out, "%")?,
            conversion => {
                let value = named.map_or_else(&mut next, Ok)?;
                match (conversion, spec.as_str()) {
                    ('s', "") => append(&mut out, &print::shared(&value)?)?,
                    _ => append(&mut out, &percent_field(&spec, conversion, &value)?)?,
                }
            }
        }
        rest = after.as_str();
    }
    let may_be_unused =
        tuple.is_none() && (Dict::view(values).is_some() || List::view(values).is_some());
    if !may_be_unused && unused.next().is_some() {
        bail!("not all arguments converted during string formatting");
    }
    append(&mut out, rest).map(|()| out)
}

fn percent_field(spec: &str, conversion: char, value: &Value) -> Result<Arc<str>> {
    let (conversion, value) = match conversion {
        's' | 'r' | 'a' => ('s', converted(conversion, value)?),
        'c' => ('c', value.clone()),
        'd' | 'i' | 'u' => match Number::expect(value)? {
            Number::Int(number) => ('d', number::integer(number)),
            Number::Float(number) => ('d', number::integer(number as i128)),
        },
        'o' | 'x' | 'X' => Number::expect(value).map(|_| (conversion, value.clone()))?,
        'e' | 'E' | 'f' | 'F' | 'g' | 'G' => (conversion, Number::expect(value)?.float().into()),
        _ => bail!("unsupported format character '{conversion}'"),
    };
    check_widths(spec)?;
    lay_out(FormatStyle::Printf, &format!("%{spec}{conversion}"), value)
}

fn converted(conversion: char, value: &Value) -> Result {
    Ok(Value::from(match conversion {
        's' => return print::shared(value).map(Value::from),
        'r' => print::repr(value)?,
        'a' => print::repr(value)?.chars().fold(String::new(), |mut out, character| {
            _ = match u32::from(character) {
                ..0x80 => out.write_char(character),
                code @ ..0x100 => write!(out, "\\x{code:02x}"),
                code @ ..0x10000 => write!(out, "\\u{code:04x}"),
                code => write!(out, "\\U{code:08x}"),
            };
            out
        }),
        _ => bail!("unknown conversion '!{conversion}'"),
    }))
}

/// minijinja measures text in bytes, so it is given one byte to stand for each character.
fn lay_out(style: FormatStyle, field: &str, value: Value) -> Result<Arc<str>> {
    const STAND_IN: char = '\x01';
    // Text longer than any width is cut or left alone, which its start shows without more copies.
    if let Some(text) = as_text(&value)
        && let Some((end, _)) = text.char_indices().nth(WIDEST + 1)
    {
        let start = lay_out(style, field, text[..end].into())?;
        return if start.len() == end { print::shared(&value) } else { Ok(start) };
    }
    let Some(text) = as_text(&value).filter(|text| !text.is_ascii()) else {
        return formatting::format(style, field, &[value]).map(Arc::from);
    };
    let stand_ins: String = text.chars().map(|_| STAND_IN).collect();
    let (laid_out, mut originals) =
        (formatting::format(style, field, &[stand_ins.into()])?, text.chars());
    Ok(laid_out
        .chars()
        .filter_map(|c| if c == STAND_IN { originals.next() } else { Some(c) })
        .collect::<String>()
        .into())
}

fn check_widths(spec: &str) -> Result<()> {
    let too_wide =
        |digits: &str| !digits.is_empty() && digits.parse::<usize>().map_or(true, |n| n > WIDEST);
    if spec.split(|c: char| !c.is_ascii_digit()).any(too_wide) {
        bail!("a width or precision in '{spec}' is more than {WIDEST}");
    }
    Ok(())
}

/// `template.format(...)`.
pub fn braces(template: &str, arguments: &Arguments) -> Result<String> {
    Fields { arguments, next: 0 }.expand(template, true)
}

struct Fields<'a> {
    arguments: &'a Arguments,
    next: usize,
}

impl Fields<'_> {
    fn expand(&mut self, mut rest: &str, may_nest: bool) -> Result<String> {
        let mut out = String::new();
        while let Some(start) = rest.find(['{', '}']) {
            append(&mut out, &rest[..start])?;
            rest = &rest[start..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                append(&mut out, &rest[..1])?;
                rest = &rest[2..];
                continue;
            }
            let mut depth = 0;
            let end = rest.find(|character| {
                depth += i32::from(character == '{') - i32::from(character == '}');
                depth <= 0
            });
            let Some(end @ 1..) = end else {
                bail!("a single '{}' in a format string", &rest[..1])
            };
            append(&mut out, &self.field(&rest[1..end], may_nest)?)?;
            rest = &rest[end + 1..];
        }
        append(&mut out, rest).map(|()| out)
    }

    fn field(&mut self, field: &str, may_nest: bool) -> Result<Arc<str>> {
        budget::check(0)?;
        let mut in_brackets = false;
        let colon = field.find(|character| {
            in_brackets = (in_brackets || character == '[') && character != ']';
            character == ':' && !in_brackets
        });
        let (name, spec) =
            colon.map_or((field, ""), |colon| (&field[..colon], &field[colon + 1..]));
        let value = match name.rsplit_once('!').map(|(name, letter)| (name, letter.parse())) {
            Some((name, Ok(conversion))) => converted(conversion, &self.lookup(name)?)?,
            _ => self.lookup(name)?,
        };
        let spec = if may_nest { self.expand(spec, false)? } else { spec.to_owned() };
        if spec.is_empty() {
            return print::shared(&value);
        }
        check_widths(&spec)?;
        let value = match Number::of(present(&value)?) {
            Some(number) if spec.ends_with('%') => {
                return percentage(&spec, number.float());
            }
            Some(Number::Int(number)) => number::integer(number),
            None if as_text(&value).is_none() => {
                bail!("{} cannot take the format '{spec}'", describe(&value))
            }
            _ => value,
        };
        match spec
            .split_once('=')
            .filter(|(fill, rest)| fill.chars().count() < 2 && !rest.starts_with(['<', '>', '^']))
        {
            Some((fill, rest)) => {
                padded_after_sign(fill.chars().next().unwrap_or(' '), rest, value)
            }
            None => lay_out(FormatStyle::StrFormat, &format!("{{:{spec}}}"), value),
        }
    }

    fn lookup(&mut self, path: &str) -> Result {
        let missing = || error(format!("nothing is given for {{{path}}} in a format string"));
        let (first, mut rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
        let index = if first.is_empty() { Ok(self.next) } else { first.parse() };
        self.next += usize::from(first.is_empty());
        let found = match index {
            Ok(index) => self.arguments.positional.get(index),
            Err(_) => self
                .arguments
                .keywords
                .iter()
                .find(|(name, _)| name == first)
                .map(|(_, value)| value),
        };
        let mut value = found.ok_or_else(missing)?.clone();
        while !rest.is_empty() {
            let key;
            (key, rest) = match rest.strip_prefix('.') {
                Some(after) => after.split_at(after.find(['.', '[']).unwrap_or(after.len())),
                None => rest
                    .strip_prefix('[')
                    .and_then(|after| after.split_once(']'))
                    .ok_or_else(missing)?,
            };
            let key = key.parse::<u32>().map_or_else(|_| key.into(), Value::from);
            value = access::item(&value, &key)?.ok_or_else(missing)?;
        }
        Ok(value)
    }
}

/// The `%` type, which minijinja lacks: the digits are laid out first, then padded with their sign.
fn percentage(spec: &str, number: f64) -> Result<Arc<str>> {
    let spec = spec.trim_end_matches('%');
    let (layout, precision) = spec.rsplit_once('.').unwrap_or((spec, "6"));
    let sign = if layout.contains('+') { "+" } else { "" };
    let digits =
        lay_out(FormatStyle::Printf, &format!("%{sign}.{precision}f%%"), (number * 100.0).into())?;
    let align = if layout.contains(['<', '>', '^']) { "" } else { ">" };
    lay_out(
        FormatStyle::StrFormat,
        &format!("{{:{align}{}}}", layout.replace('+', "")),
        digits.into(),
    )
}

/// The `=` alignment, which minijinja also lacks.
fn padded_after_sign(fill: char, spec: &str, value: Value) -> Result<Arc<str>> {
    let padded = lay_out(FormatStyle::StrFormat, &format!("{{:*>{spec}}}"), value)?;
    let number = padded.trim_start_matches('*');
    let (sign, digits) = number.split_at(number.starts_with(['+', '-', ' ']).into());
    Ok([sign, &fill.to_string().repeat(padded.len() - number.len()), digits].concat().into())
}
