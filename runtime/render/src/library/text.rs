//! Jinja's filters for text.

use minijinja::Value;
use saltern_core::pytext::{Wrapping, is_word, split_lines};

use crate::error::{Result, bail};
use crate::live::{Dict, List, Undefined, as_text};
use crate::python::call::{Call, Table};
use crate::python::operators::repeat_text;
use crate::python::strings::{self, is_space};
use crate::python::{access, format, print};

/// In bytes, for each of a line's.
const WRAPPING_COST: usize = 64;

pub const FILTERS: Table = &[
    ("default", default),
    ("d", default),
    ("string", |call| Ok(call.printed("value")?.into())),
    ("lower", |call| Ok(call.printed("s")?.to_lowercase().into())),
    ("upper", |call| Ok(call.printed("s")?.to_uppercase().into())),
    ("capitalize", |call| Ok(strings::capitalize(&call.printed("s")?).into())),
    ("title", |call| {
        let text = call.printed("s")?;
        let words = text.split_inclusive(|c| is_space(c) || "-({[<".contains(c));
        Ok(words.map(strings::capitalize).collect::<String>().into())
    }),
    ("trim", |call| strings::strip(call, true, true)),
    ("replace", |call| {
        let mut printed = |name| print::shared(&call.any(name)?);
        let (text, old, new) = (printed("s")?, printed("old")?, printed("new")?);
        strings::replace(call, &text, &old, &new)
    }),
    ("indent", indent),
    ("center", |call| {
        strings::pad(
            &call.printed("value")?,
            call.size_or("width", 80)?,
            " ",
            strings::left_of_centre,
        )
    }),
    ("format", |call| {
        let (template, positional, keywords) =
            (print::shared(&call.any("value")?)?, call.rest(), call.keywords());
        let values = match (positional.is_empty(), keywords.is_empty()) {
            (_, true) => List::tuple(positional),
            (true, false) => {
                Dict::of(keywords.into_iter().map(|(name, value)| (name.into(), value)))
            }
            (false, false) => bail!("format takes positional or keyword arguments, not both"),
        };
        Ok(format::percent(&template, &values)?.into())
    }),
    ("truncate", truncate),
    ("wordwrap", word_wrap),
    ("wordcount", |call| {
        let text = call.printed("s")?;
        Ok(text.split(|c| !is_word(c)).filter(|word| !word.is_empty()).count().into())
    }),
    ("attr", |call| {
        let (owner, name) = (call.value("obj")?, call.text("name")?);
        let found = match access::is_iterable(&owner) {
            true => access::bound_method(&owner, &name),
            false => access::attribute(&owner, &name.as_str().into())?,
        };
        Ok(found
            .unwrap_or_else(|| Undefined::because(format!("the value has no attribute '{name}'"))))
    }),
];

fn default(call: &mut Call) -> Result {
    let (value, default) = (call.any("value")?, call.given("default_value"));
    let is_lacking =
        (call.flag("boolean")? && !value.is_true()) || Undefined::view(&value).is_some();
    Ok(if is_lacking { default.unwrap_or("".into()) } else { value })
}

fn indent(call: &mut Call) -> Result {
    let text = call.text("s")? + "\n";
    let width = call.optional("width")?.unwrap_or(4.into());
    let margin = match as_text(&width) {
        Some(margin) => margin.to_owned(),
        None => print::text(&crate::python::operators::binary("*", &" ".into(), &width)?)?,
    };
    let (first, blank) = (call.flag("first")?, call.flag("blank")?);
    let indented = split_lines(&text).enumerate().map(|(index, line)| {
        let is_indented = if index == 0 { first } else { blank || !line.is_empty() };
        Ok(repeat_text(&margin, is_indented.into())? + line)
    });
    strings::join(indented, "\n")
}

fn truncate(call: &mut Call) -> Result {
    let (text, length) = (call.text("s")?, call.size_or("length", 255)?);
    let (cut_words, end, leeway) =
        (call.flag("killwords")?, call.text_or("end", "...")?, call.size_or("leeway", 5)?);
    let Some(room) = length.checked_sub(end.chars().count()) else {
        bail!("truncate's end is longer than its length")
    };
    if text.chars().count() <= length + leeway {
        return Ok(text.into());
    }
    let kept: String = text.chars().take(room).collect();
    let kept =
        kept.rsplit_once(' ').filter(|_| !cut_words).map_or(kept.as_str(), |(words, _)| words);
    Ok([kept, &end].concat().into())
}

fn word_wrap(call: &mut Call) -> Result<Value> {
    let (text, width) = (call.text("s")?, call.size_or("width", 79)?);
    let (break_long_words, separator) =
        (call.flag_or("break_long_words", true)?, call.text_or("wrapstring", "\n")?);
    let wrapping = Wrapping {
        width,
        break_long_words,
        break_on_hyphens: call.flag_or("break_on_hyphens", true)?,
    };
    if width == 0 {
        bail!("wordwrap needs a width above 0");
    }
    // Wrapping keeps a line's characters and words apart.
    crate::budget::check(split_lines(&text).map(str::len).max().unwrap_or(0) * WRAPPING_COST)?;
    strings::join(split_lines(&text).flat_map(|line| wrapping.wrap(line)).map(Ok), &separator)
}
