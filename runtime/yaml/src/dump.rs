//! Writes values as Salt's `safe_dump` does.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use saltern_value::{Value, python};

use crate::emitter::{Emitter, Event};
use crate::scalar;

/// PyYAML's `default_flow_style`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    /// `None`: brackets around lists and mappings that hold only scalars.
    #[default]
    Auto,
    /// `True`: brackets everywhere.
    Flow,
    /// `False`: indentation everywhere.
    Block,
}

/// PyYAML's options, by their names there. The default is that of Salt's `safe_dump`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    pub flow: Flow,
    pub sort_keys: bool,
    /// Where long lines are folded; `usize::MAX` for nowhere.
    pub width: usize,
    /// From 2 to 9; anything else means 2.
    pub indent: usize,
    pub allow_unicode: bool,
    /// Open with `---`.
    pub explicit_start: bool,
    /// Close with `...`.
    pub explicit_end: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            flow: Flow::Auto,
            sort_keys: true,
            width: 80,
            indent: 2,
            allow_unicode: true,
            explicit_start: false,
            explicit_end: false,
        }
    }
}

impl From<Flow> for Style {
    fn from(flow: Flow) -> Self {
        Self { flow, ..Self::default() }
    }
}

/// Writes one document, which ends with a newline.
pub fn dump(value: &Value, style: Style) -> String {
    let mut emitter = Emitter::new(&style);
    write(&mut emitter, value, &style);
    emitter.finish(style.explicit_end)
}

fn write(emitter: &mut Emitter, value: &Value, style: &Style) {
    let mut typed = |text: &str, tag| emitter.emit(Event::Typed { text, tag });
    match value {
        Value::Null => typed("null", c"tag:yaml.org,2002:null"),
        Value::Bool(flag) => typed(&flag.to_string(), c"tag:yaml.org,2002:bool"),
        Value::Int(_) | Value::BigInt(_) => typed(&value.to_string(), c"tag:yaml.org,2002:int"),
        Value::Float(number) => typed(&float_text(*number), c"tag:yaml.org,2002:float"),
        Value::Str(text) => {
            emitter.emit(Event::Text { text, may_be_plain: !scalar::needs_quotes(text) });
        }
        Value::Bytes(bytes) => {
            let lines = bytes.chunks(57).map(|line| BASE64_STANDARD.encode(line) + "\n");
            emitter.emit(Event::Binary { base64: &lines.collect::<String>() });
        }
        Value::List(items) => {
            emitter.emit(Event::Sequence { is_flow: is_flow(style, items.iter()) });
            items.iter().for_each(|item| write(emitter, item, style));
            emitter.emit(Event::SequenceEnd);
        }
        Value::Map(map) => {
            emitter
                .emit(Event::Mapping { is_flow: is_flow(style, map.keys().chain(map.values())) });
            // PyYAML keeps the given order where Python cannot compare the keys.
            let comparable = map.keys().all(|key| key.as_str().is_some())
                || map.keys().all(|key| key.as_float().is_some() || key.as_bool().is_some())
                || map.keys().all(|key| matches!(key, Value::Bytes(_)));
            let sort = style.sort_keys && comparable;
            for (key, value) in if sort { map.sorted() } else { map.iter().collect() } {
                write(emitter, key, style);
                write(emitter, value, style);
            }
            emitter.emit(Event::MappingEnd);
        }
    }
}

fn is_flow<'a>(style: &Style, mut children: impl Iterator<Item = &'a Value>) -> bool {
    let takes_lines =
        |child: &Value| matches!(child, Value::List(_) | Value::Map(_) | Value::Bytes(_));
    style.flow == Flow::Flow || style.flow == Flow::Auto && !children.any(takes_lines)
}

/// YAML 1.1 wants a point in every float.
fn float_text(number: f64) -> String {
    let text = python::float_repr(number);
    match text.as_str() {
        "nan" | "inf" => format!(".{text}"),
        "-inf" => "-.inf".into(),
        _ if text.contains('.') => text,
        _ => text.replacen('e', ".0e", 1),
    }
}
