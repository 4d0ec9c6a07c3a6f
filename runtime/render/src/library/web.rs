//! Jinja's filters for HTML and URLs.

use minijinja::Value;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use saltern_core::pyregex::{Flags, Regex};

use crate::error::{Result, append, bail, check_text_size, error};
use crate::live::{Undefined, as_text};
use crate::python::call::{Call, Table};
use crate::python::written::check_quoted;
use crate::python::{access, print, strings};

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-').remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');
const ENTITIES: [(&str, &str); 5] =
    [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&#34;"), ("'", "&#39;")];

pub const FILTERS: Table = &[
    ("escape", |call| escape(&call.any("s")?)),
    ("e", |call| escape(&call.any("s")?)),
    ("forceescape", |call| Ok(Value::from_safe_string(escaped(&call.quotable("value")?)))),
    ("safe", |call| call.printed("value").map(Value::from_safe_string)),
    ("urlencode", url_encode),
    ("striptags", |call| {
        let tags = Regex::new("<!--.*?-->|<[^>]*>", Flags::DOTALL).map_err(error)?;
        let (text, _) = tags.sub("", &call.printed("value")?, 0).map_err(error)?;
        let text = strings::join(text.split_whitespace().map(Ok), " ")?
            .to_string()
            .replace("&quot;", "\"");
        Ok(ENTITIES
            .iter()
            .rev()
            .fold(text, |text, (plain, entity)| text.replace(entity, plain))
            .into())
    }),
    ("xmlattr", attributes),
    ("urlize", |call| {
        let url = r"(?<![^\s(;])(?:https?://|(www\.))[\w%.:/?=&;#~+@-]*[\w/=#]";
        let (url, text) =
            (Regex::new(url, Flags::ASCII).map_err(error)?, escaped(&call.quotable("value")?));
        let (mut linked, mut copied) = (String::new(), 0);
        for found in url.find_iter(&text) {
            let found = found.map_err(error)?;
            let (address, scheme) =
                (&text[found.range()], found.group(1, &text).map_or("", |_| "https://"));
            linked += &text[copied..found.range().start];
            linked += &format!(r#"<a href="{scheme}{address}" rel="noopener">{address}</a>"#);
            check_text_size(linked.len())?;
            copied = found.range().end;
        }
        Ok((linked + &text[copied..]).into())
    }),
];

pub fn escape(value: &Value) -> Result {
    Ok(if value.is_safe() {
        value.clone()
    } else {
        let text = print::shared(value)?;
        check_quoted(text.as_bytes())?;
        Value::from_safe_string(escaped(&text))
    })
}

fn escaped(text: &str) -> String {
    ENTITIES.iter().fold(text.to_owned(), |text, (plain, entity)| text.replace(plain, entity))
}

fn percent_encoded(value: &Value, set: &'static AsciiSet) -> Result<String> {
    let mut encoded = String::new();
    utf8_percent_encode(&print::shared(value)?, set)
        .try_for_each(|part| append(&mut encoded, part))?;
    Ok(encoded)
}

fn url_encode(call: &mut Call) -> Result {
    let value = call.value("value")?;
    if as_text(&value).is_some() || !access::is_iterable(&value) {
        return percent_encoded(&value, IN_PATH).map(Value::from);
    }
    let encode = |part| percent_encoded(part, IN_QUERY).map(|text| text.replace("%20", "+"));
    let pairs = access::pairs(&value)?;
    strings::join(
        pairs.iter().map(|(name, value)| Ok(format!("{}={}", encode(name)?, encode(value)?))),
        "&",
    )
}

fn attributes(call: &mut Call) -> Result {
    let mut text = String::new();
    for (name, value) in call.entries("d")? {
        let name = print::text(&name)?;
        if name.contains(|c: char| c.is_whitespace() || "/>=".contains(c)) {
            bail!("'{name}' cannot be an attribute's name");
        } else if !value.is_none() && Undefined::view(&value).is_none() {
            text += &format!(" {}=\"{}\"", escaped(&name), escape(&value)?);
            check_text_size(text.len())?;
        }
    }
    Ok(if call.flag_or("autospace", true)? { &text } else { text.trim_start() }.into())
}
