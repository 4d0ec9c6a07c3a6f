//! Builds values from the parser's events.

use std::collections::HashMap;

use saltern_value::{Map, Value};

use crate::parser::{Event, Kind, Mark, Parser};
use crate::{Error, scalar};

/// How deep lists and mappings may nest, aliases included.
pub const MAX_DEPTH: usize = 100;
/// How many values a document may have, with its keys and what its aliases copy.
pub const MAX_VALUES: usize = 4_000_000;
/// Aliases may copy this many bytes of values, and [`COPIES_PER_BYTE`] more for each of the text.
const COPY_ALLOWANCE: usize = 64 << 20;
const COPIES_PER_BYTE: usize = 64;
/// However long the text is.
const MAX_COPIED_BYTES: usize = 256 << 20;
/// What a value takes beside its text.
pub const VALUE_BYTES: usize = 64;

/// A value with the places of its top-level keys.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub value: Value,
    /// If the value is a mapping, the line of each key, in the mapping's order and counted from 1.
    pub key_lines: Vec<usize>,
}

impl Document {
    pub fn line_of(&self, key: &Value) -> Option<usize> {
        self.key_lines.get(self.value.as_map()?.get_index_of(key)?).copied()
    }
}

/// Reads one document. An empty text is null.
pub fn load(text: &str) -> Result<Value, Error> {
    load_document(text).map(|document| document.value)
}

/// As [`load`], with the line of each top-level key.
pub fn load_document(text: &str) -> Result<Document, Error> {
    let allowance = (COPY_ALLOWANCE + text.len() * COPIES_PER_BYTE).min(MAX_COPIED_BYTES);
    let mut loader = Loader {
        parser: Parser::new(text)?,
        anchors: HashMap::new(),
        key_lines: Vec::new(),
        built_bytes: 0,
        built_values: 0,
        copied_bytes: 0,
        copy_allowance: allowance,
        deepest: 0,
    };
    let Kind::Document = loader.parser.next()?.kind else { return Ok(Document::default()) };
    let root = loader.parser.next()?;
    let value = loader.node(root, 0)?;
    let _end_of_document = loader.parser.next()?;
    match loader.parser.next()? {
        Event { kind: Kind::End, .. } => Ok(Document { value, key_lines: loader.key_lines }),
        next => Err(next.mark.error("expected a single document, but found another")),
    }
}

struct Anchored {
    value: Value,
    bytes: usize,
    values: usize,
    /// How many levels of lists and mappings it has.
    height: usize,
}

struct Loader<'text> {
    parser: Parser<'text>,
    anchors: HashMap<String, Anchored>,
    key_lines: Vec<usize>,
    /// The size of all values so far; an anchor's size is its growth.
    built_bytes: usize,
    built_values: usize,
    copied_bytes: usize,
    copy_allowance: usize,
    /// The greatest depth reached within the innermost anchor.
    deepest: usize,
}

impl Loader<'_> {
    /// The value that starts with `event`, inside `depth` lists and mappings.
    fn node(&mut self, mut event: Event, depth: usize) -> Result<Value, Error> {
        let Some(name) = event.anchor.take() else { return self.content(event, depth) };
        let (mark, bytes_before, values_before) = (event.mark, self.built_bytes, self.built_values);
        let outer_deepest = std::mem::replace(&mut self.deepest, depth);
        let value = self.content(event, depth)?;
        let (bytes, height) = (self.built_bytes - bytes_before, self.deepest - depth);
        self.deepest = self.deepest.max(outer_deepest);
        self.allow_copy(bytes, mark)?;
        if self.anchors.contains_key(&name) {
            return Err(mark.error(format!("found duplicate anchor '{name}'")));
        }
        let values = self.built_values - values_before;
        self.anchors.insert(name, Anchored { value: value.clone(), bytes, values, height });
        Ok(value)
    }

    fn content(&mut self, event: Event, depth: usize) -> Result<Value, Error> {
        let Event { kind, tag, mark, .. } = event;
        let standard_tag =
            tag.as_deref().map(|tag| tag.strip_prefix("tag:yaml.org,2002:").unwrap_or("unknown"));
        let misfit = |what: &str| {
            let tag = tag.as_deref().unwrap_or_default().replace("tag:yaml.org,2002:", "!!");
            mark.error(format!("cannot read {what} under the tag '{tag}'"))
        };
        self.built_bytes += VALUE_BYTES;
        self.count_values(1, mark)?;
        match kind {
            Kind::Scalar { text, is_plain } => {
                self.built_bytes += text.len();
                match standard_tag {
                    Some(tag) => scalar::construct(tag, &text).ok_or_else(|| misfit("this value")),
                    None if is_plain => Ok(scalar::resolve(&text).unwrap_or(Value::Str(text))),
                    None => Ok(Value::Str(text)),
                }
            }
            Kind::Alias(name) => self.alias(&name, mark, depth),
            Kind::Sequence => {
                let items = self.sequence(mark, depth + 1)?;
                match standard_tag {
                    None | Some("seq") => Ok(Value::List(items)),
                    Some("omap" | "pairs") => pairs(items).ok_or_else(|| misfit("this list")),
                    Some(_) => Err(misfit("a list")),
                }
            }
            Kind::Mapping => {
                let map = self.mapping(mark, depth + 1)?;
                match standard_tag {
                    None | Some("map" | "omap") => Ok(Value::Map(map)),
                    Some("set") => Ok(map.into_iter().map(|(key, _)| key).collect()),
                    Some(_) => Err(misfit("a mapping")),
                }
            }
            Kind::Document | Kind::End => Err(mark.error("expected a value")),
        }
    }

    fn alias(&mut self, name: &str, mark: Mark, depth: usize) -> Result<Value, Error> {
        let Some(&Anchored { bytes, values, height, .. }) = self.anchors.get(name) else {
            return Err(mark.error(format!(
                "found undefined alias '{name}'; text that starts with * needs quotes"
            )));
        };
        self.reach(depth + height, mark)?;
        self.allow_copy(bytes, mark)?;
        self.count_values(values - 1, mark)?;
        self.built_bytes += bytes;
        Ok(self.anchors[name].value.clone())
    }

    fn sequence(&mut self, start: Mark, depth: usize) -> Result<Vec<Value>, Error> {
        self.reach(depth, start)?;
        let mut items = Vec::new();
        while let Some(event) = self.next_inside()? {
            items.push(self.node(event, depth)?);
        }
        Ok(items)
    }

    fn mapping(&mut self, start: Mark, depth: usize) -> Result<Map, Error> {
        self.reach(depth, start)?;
        let (mut own, mut has_nan) = (Map::new(), false);
        let mut merged: Option<(Map, Mark)> = None;
        while let Some(event) = self.next_inside()? {
            let mark = event.mark;
            if is_merge_key(&event) {
                let event = self.parser.next()?;
                let sources = self.node(event, depth)?;
                merge(&mut merged.get_or_insert_with(|| (Map::new(), mark)).0, sources, mark)?;
                continue;
            }
            let key = self.node(event, depth)?;
            if let Value::List(_) | Value::Map(_) = key {
                return Err(mark.error(format!("found unacceptable key: it is {}", key.kind())));
            }
            // NaN equals no key, so many of them would pile up under one hash.
            let is_nan = matches!(key, Value::Float(number) if number.is_nan());
            if own.contains_key(&key) || (is_nan && std::mem::replace(&mut has_nan, true)) {
                return Err(mark.error(format!("found conflicting ID '{key}'")));
            }
            let event = self.parser.next()?;
            own.insert(key, self.node(event, depth)?);
            if depth == 1 {
                self.key_lines.push(mark.line);
            }
        }
        let Some((mut map, mark)) = merged else { return Ok(own) };
        map.retain(|key, _| !own.contains_key(key));
        if depth == 1 {
            self.key_lines.splice(..0, std::iter::repeat_n(mark.line, map.len()));
        }
        map.extend(own);
        Ok(map)
    }

    /// The next event, unless it ends the current list or mapping.
    fn next_inside(&mut self) -> Result<Option<Event>, Error> {
        Ok(Some(self.parser.next()?).filter(|event| !matches!(event.kind, Kind::End)))
    }

    fn reach(&mut self, depth: usize, mark: Mark) -> Result<(), Error> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            return Err(too_deep(mark));
        }
        Ok(())
    }

    fn count_values(&mut self, count: usize, mark: Mark) -> Result<(), Error> {
        self.built_values += count;
        if self.built_values > MAX_VALUES {
            return Err(mark.error(format!("the document has more than {MAX_VALUES} values")));
        }
        Ok(())
    }

    fn allow_copy(&mut self, bytes: usize, mark: Mark) -> Result<(), Error> {
        self.copied_bytes += bytes;
        if self.copied_bytes > self.copy_allowance {
            let allowed = self.copy_allowance >> 20;
            return Err(mark.error(format!("aliases expand to more than {allowed} MiB")));
        }
        Ok(())
    }
}

pub fn too_deep(mark: Mark) -> Error {
    mark.error(format!("lists and mappings nest more than {MAX_DEPTH} deep"))
}

fn is_merge_key(event: &Event) -> bool {
    matches!(&event.kind, Kind::Scalar { text, is_plain: true } if text == "<<")
        || event.tag.as_deref() == Some("tag:yaml.org,2002:merge")
}

/// Adds the value of a `<<` key. In a list, the earlier mapping wins.
fn merge(into: &mut Map, sources: Value, mark: Mark) -> Result<(), Error> {
    let sources = match sources {
        Value::List(items) => items,
        one => vec![one],
    };
    for source in sources.into_iter().rev() {
        let Value::Map(entries) = source else {
            let found = source.kind();
            return Err(mark.error(format!("expected a mapping for merging, but found {found}")));
        };
        into.extend(entries);
    }
    Ok(())
}

/// `[{a: 1}, {b: 2}]` as `[[a, 1], [b, 2]]`.
fn pairs(items: Vec<Value>) -> Option<Value> {
    let pair = |item| match item {
        Value::Map(mut map) if map.len() == 1 => map.pop().map(|(key, value)| [key, value]),
        _ => None,
    };
    items.into_iter().map(pair).collect()
}
