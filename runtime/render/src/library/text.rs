//! Jinja's filters for text.

use minijinja::Value;

use crate::error::{Result, bail};
use crate::live::{Dict, List, Undefined, as_text};
use crate::python::call::{Call, Table};
use crate::python::operators::repeat_text;
use crate::python::strings::{self, is_space, lines, without_end};
use crate::python::{access, format, print};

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
        let (text, old, new) = (call.printed("s")?, call.printed("old")?, call.printed("new")?);
        strings::replace(&text, &old, &new, call.optional_int("count")?)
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
            (call.printed("value")?, call.rest(), call.keywords());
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

fn is_word(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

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
    let indented = lines(&text).map(without_end).enumerate().map(|(index, line)| {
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

struct Wrapping {
    width: usize,
    break_long_words: bool,
    break_on_hyphens: bool,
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
    strings::join(
        lines(&text).flat_map(|line| wrapping.wrap(without_end(line))).map(Ok),
        &separator,
    )
}

impl Wrapping {
    /// Runs of space and of other characters; a hyphen between letters may also end one.
    fn chunks<'t>(&self, text: &'t [char]) -> Vec<&'t [char]> {
        let is_letter = |at: usize| text.get(at).is_some_and(|c| is_word(*c) && !c.is_numeric());
        let is_hyphen = |at: usize| text.get(at) == Some(&'-');
        let is_letter_beyond = |at: usize, next: fn(usize) -> usize| {
            is_letter(at) || (is_hyphen(at) && is_letter(next(at)))
        };
        let ends_at = |end: usize| {
            let after_hyphen = self.break_on_hyphens
                && end > 2
                && is_hyphen(end - 1)
                && is_letter(end - 2)
                && is_letter(end);
            end == text.len()
                || text[end].is_ascii_whitespace() != text[end - 1].is_ascii_whitespace()
                || (after_hyphen
                    && is_letter_beyond(end - 3, |at| at.wrapping_sub(1))
                    && is_letter_beyond(end + 1, |at| at + 1))
        };
        let mut start = 0;
        (1..=text.len())
            .filter(|end| ends_at(*end))
            .map(|end| &text[std::mem::replace(&mut start, end)..end])
            .collect()
    }

    fn wrap(&self, paragraph: &str) -> Vec<String> {
        let characters: Vec<char> = paragraph.chars().collect();
        let (mut wrapped, mut line) = (Vec::new(), Vec::new());
        let finish = |line: &mut Vec<char>, wrapped: &mut Vec<String>| {
            let text = String::from_iter(line.drain(..));
            wrapped.extend(Some(text.trim_end().to_owned()).filter(|text| !text.is_empty()));
        };
        for mut chunk in self.chunks(&characters) {
            while !chunk.is_empty() {
                let room = self.width.saturating_sub(line.len());
                let taken = match chunk.len() {
                    _ if line.is_empty()
                        && !wrapped.is_empty()
                        && chunk[0].is_ascii_whitespace() =>
                    {
                        break;
                    }
                    length if length <= room => length,
                    length if length > self.width && self.break_long_words => {
                        self.cut(&chunk[..room])
                    }
                    length if line.is_empty() => length,
                    _ => 0,
                };
                line.extend(&chunk[..taken]);
                chunk = &chunk[taken..];
                if !chunk.is_empty() {
                    finish(&mut line, &mut wrapped);
                }
            }
        }
        finish(&mut line, &mut wrapped);
        wrapped.resize(wrapped.len().max(1), String::new());
        wrapped
    }

    /// How much of the start of a long word goes on this line.
    fn cut(&self, start: &[char]) -> usize {
        let hyphen = start
            .iter()
            .rposition(|c| *c == '-')
            .filter(|at| start[..*at].iter().any(|c| *c != '-'));
        hyphen.filter(|_| self.break_on_hyphens).map_or(start.len(), |at| at + 1)
    }
}
