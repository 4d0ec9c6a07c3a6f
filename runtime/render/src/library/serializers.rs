//! Filters that write or read YAML, JSON, XML and Python's notation.

use minijinja::Value;
use saltern_core::pytext::pprint;
use saltern_value::{Value as Data, json};
use saltern_yaml::Flow;

use crate::error::{Result, bail, check_text_size};
use crate::jinja::{Module, blame_line};
use crate::live::{Dict, List, from_data, to_data};
use crate::python::call::{Call, Table};
use crate::python::print::{self, double_quoted};
use crate::python::written::{check_data, check_quoted};
use crate::renderer::parse_json;

const WIDEST_INDENT: usize = 64;

pub const FILTERS: Table = &[
    ("json", |call| {
        let (data, sort_keys) = (data(call)?, call.flag_or("sort_keys", true)?);
        let style = json::Style { sort_keys, indent: indent(call)?, ascii_only: false };
        dump_json(&data, style).map(Value::from_safe_string)
    }),
    ("tojson", to_json),
    ("yaml", |call| {
        let data = data(call)?;
        yaml(&data, call.given("flow_style").unwrap_or(true.into()))
    }),
    ("dict_to_sls_yaml_params", |call| {
        let arguments = List::of(call.entries("value")?.into_iter().map(|entry| Dict::of([entry])));
        yaml(&to_data(&arguments)?, call.given("flow_style").unwrap_or(false.into()))
    }),
    ("load_yaml", |call| {
        load(call, |text| {
            saltern_yaml::load(text)
                .map_err(|fault| (format!("invalid YAML: {}", fault.message), fault.line))
        })
    }),
    ("load_json", |call| {
        load(call, |text| parse_json(text).map_err(|(message, line, _)| (message, line)))
    }),
    ("load_text", |call| {
        call.value("value")
            .map(|value| Module::view(&value).map(|module| module.text().into()).unwrap_or(value))
    }),
    ("yaml_dquote", |call| Ok(double_quoted(&call.quotable("text")?, false).into())),
    ("yaml_squote", |call| Ok(single_quoted(&call.quotable("text")?).into())),
    ("yaml_encode", |call| match data(call)? {
        Data::Str(text) => {
            check_quoted(text.as_bytes()).map(|()| double_quoted(&text, false).into())
        }
        Data::List(_) | Data::Map(_) => {
            bail!("yaml_encode takes one scalar; use yaml or json for a list or a mapping")
        }
        scalar => yaml(&scalar, true.into()),
    }),
    ("python", pretty),
    ("pprint", pretty),
    ("xml", |call| {
        let mut xml = String::from("<?xml version=\"1.0\" ?>\n");
        let data = data(call)?;
        check_data(&data, 1)?;
        let Some((tag, content)) = data.as_map().and_then(|map| map.last()) else {
            bail!("xml needs a mapping whose key is the root element");
        };
        element(tag, content, 0, &mut xml)?;
        Ok(xml.into())
    }),
];

fn data(call: &mut Call) -> Result<Data> {
    to_data(&call.any("value")?)
}

fn pretty(call: &mut Call) -> Result {
    let data = data(call)?;
    check_data(&data, 1).map(|()| pprint::format(&data, 1).into())
}

fn dump_json(data: &Data, style: json::Style) -> Result<String> {
    check_data(data, style.indent.unwrap_or(0)).map(|()| json::dump(data, style))
}

fn indent(call: &mut Call) -> Result<Option<usize>> {
    match call.optional_int("indent")?.map(|spaces| spaces.max(0) as usize) {
        Some(spaces) if spaces > WIDEST_INDENT => {
            bail!("{} indents by at most {WIDEST_INDENT}", call.name)
        }
        spaces => Ok(spaces),
    }
}

fn to_json(call: &mut Call) -> Result {
    let (data, indent, sort_keys) = (data(call)?, indent(call)?, call.flag("sort_keys")?);
    let mut text = dump_json(
        &data,
        json::Style { indent, sort_keys, ascii_only: call.flag_or("ensure_ascii", true)? },
    )?;
    if let Some(separators) = call.optional("separators")? {
        let separator = |index| print::text(&separators.get_item_by_index(index)?);
        text = with_separators(&text, &separator(0)?, &separator(1)?)?;
    }
    let safe_in_html = |text: String, character: char| {
        text.replace(character, &format!("\\u{:04x}", u32::from(character)))
    };
    Ok("<>&'".chars().fold(text, safe_in_html).into())
}

fn with_separators(json: &str, between_items: &str, after_key: &str) -> Result<String> {
    let (mut out, mut in_string, mut characters) = (String::new(), false, json.chars().peekable());
    while let Some(character) = characters.next() {
        in_string ^= character == '"';
        match character {
            '\\' => out.extend([character].into_iter().chain(characters.next())),
            ',' | ':' if !in_string => {
                out += if character == ',' { between_items } else { after_key };
                characters.next_if_eq(&' ');
                check_text_size(out.len())?;
            }
            _ => out.push(character),
        }
    }
    Ok(out)
}

fn yaml(data: &Data, flow_style: Value) -> Result {
    check_data(data, 2)?;
    let flow = match flow_style.is_true() {
        _ if flow_style.is_none() => Flow::Auto,
        true => Flow::Flow,
        false => Flow::Block,
    };
    let text = saltern_yaml::dump(data, saltern_yaml::Style { flow, ..Default::default() });
    Ok(Value::from_safe_string(text.trim().trim_end_matches("\n...").to_owned()))
}

/// `parse` fails with a message and a line.
fn load(call: &mut Call, parse: fn(&str) -> std::result::Result<Data, (String, usize)>) -> Result {
    let value = call.value("value")?;
    let module = Module::view(&value);
    let text = module.map(Module::text).or_else(|| value.as_str().map(str::to_owned));
    let text = text.ok_or_else(|| call.wrong("value", "text", &value))?;
    match parse(&text) {
        Ok(data) => crate::budget::check(0).map(|()| from_data(&data)),
        Err((message, line)) => {
            Err(blame_line(call.state, message, &text, line, module.map(|module| module.template))?)
        }
    }
}

/// In single quotes YAML folds a lone line break away, so each run of them gets one more.
fn single_quoted(text: &str) -> String {
    let mut quoted = String::from('\'');
    for character in text.chars() {
        if character == '\'' || (character == '\n' && !quoted.ends_with('\n')) {
            quoted.push(character);
        }
        quoted.push(character);
    }
    quoted + "'"
}

/// A list repeats the element. A mapping's scalars are attributes, and its other values children.
fn element(tag: &Data, content: &Data, depth: usize, xml: &mut String) -> Result<()> {
    let escaped = |data: &Data| {
        data.to_string()
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
            .replace('"', "&quot;")
    };
    let (margin, name) = (" ".repeat(depth), escaped(tag));
    let map = match content {
        Data::List(items) => {
            return items.iter().try_for_each(|item| element(tag, item, depth, xml));
        }
        Data::Map(map) => map,
        scalar => {
            *xml += &format!("{margin}<{name}>{}</{name}>\n", escaped(scalar));
            return check_text_size(xml.len());
        }
    };
    let (children, attributes): (Vec<_>, Vec<_>) =
        map.iter().partition(|(_, value)| matches!(value, Data::List(_) | Data::Map(_)));
    *xml += &format!("{margin}<{name}");
    xml.extend(
        attributes
            .into_iter()
            .map(|(name, value)| format!(" {}=\"{}\"", escaped(name), escaped(value))),
    );
    *xml += if children.is_empty() { "/>\n" } else { ">\n" };
    children.iter().try_for_each(|(tag, content)| element(tag, content, depth + 1, xml))?;
    if !children.is_empty() {
        *xml += &format!("{margin}</{name}>\n");
    }
    check_text_size(xml.len())
}
