//! Content that a state gives in place, or takes from the pillar or the grains.

use salt::job;
use salt::prelude::*;

use crate::encoding::Encoding;
use crate::template::Template;

#[derive(Arguments)]
pub struct Contents {
    /// The content: text, or a list of lines.
    contents: Option<Value>,
    /// The pillar key, or keys, of the content. Its diff is never shown.
    contents_pillar: Option<Vec<String>>,
    /// The grain, or grains, of the content.
    contents_grains: Option<Vec<String>>,
    /// What separates the parts of those keys.
    #[default(":")]
    contents_delimiter: String,
    /// Ends the content with a line break.
    #[default(true)]
    contents_newline: bool,
    /// Accepts empty content.
    #[default(true)]
    allow_empty: bool,
    encoding: Encoding,
}

impl Contents {
    /// How many of the ways to give content are used.
    pub fn count(&self) -> usize {
        let given = [
            self.contents.is_some(),
            self.contents_pillar.is_some(),
            self.contents_grains.is_some(),
        ];
        given.into_iter().filter(|is_given| *is_given).count()
    }

    pub fn is_from_pillar(&self) -> bool {
        self.contents_pillar.is_some()
    }

    /// None if no content is given.
    pub fn into_bytes(mut self, name: &str, template: &Template) -> Result<Option<Vec<u8>>> {
        let (value, label) =
            match (self.contents.take(), &self.contents_pillar, &self.contents_grains) {
                (Some(value), ..) => (value, "'contents'".into()),
                (_, Some(keys), _) => (
                    self.look_up("pillar.get", "Pillar", keys)?,
                    format!("contents_pillar {}", keys.join(", ")),
                ),
                (.., Some(keys)) => (
                    self.look_up("grains.get", "Grain", keys)?,
                    format!("contents_grains {}", keys.join(", ")),
                ),
                _ => return Ok(None),
            };
        ensure!(
            self.allow_empty || value.is_truthy(),
            "{label} value would result in empty contents. Set allow_empty to True to allow the managed file to be empty."
        );
        let mut text = match value {
            Value::Bytes(bytes) => match String::from_utf8(bytes) {
                Ok(text) => as_lines(text),
                Err(_) if template.is_wanted() => {
                    bail!("{label} is binary, and so cannot be a template")
                }
                Err(binary) => return Ok(Some(binary.into_bytes())),
            },
            Value::List(lines) => {
                ensure!(
                    !lines.is_empty(),
                    "{label} is an empty list\nhint: for an empty file, give ''"
                );
                lines.iter().map(|line| as_lines(line.to_string())).collect()
            }
            Value::Str(text) => as_lines(text),
            other => as_lines(other.to_string()),
        };
        if !self.contents_newline {
            text.truncate(text.trim_end_matches('\n').len());
        }
        if template.is_wanted() {
            let rendered =
                template.render_text(&format!("the contents of {name}"), &text, Map::new());
            // The error would quote the template.
            ensure!(
                rendered.is_ok() || !self.is_from_pillar(),
                "{label} cannot be rendered as a template"
            );
            text = rendered?;
        }
        self.encoding.encode(text).map(Some)
    }

    fn look_up(&self, function: &str, store: &str, keys: &[String]) -> Result<Value> {
        // No data holds this, so it tells a missing key from a null one.
        let missing = Value::from("\0missing");
        let options =
            map! { "default" => missing.clone(), "delimiter" => &self.contents_delimiter };
        let mut values = Vec::new();
        for key in keys {
            let mut options = options.clone();
            if store == "Pillar" {
                options.insert("unmask", true);
            }
            let value = job::call_with(function, vec![key.into()], &options)?.value;
            ensure!(value != missing, "{store} {key} does not exist");
            ensure!(
                !value.is_null(),
                "{store} {key} has no value\nhint: for an empty file, set it to ''"
            );
            values.push(value);
        }
        Ok(match <[Value; 1]>::try_from(values) {
            Ok([only]) => only,
            Err(values) => {
                values.iter().map(Value::to_string).collect::<Vec<_>>().join("\n").into()
            }
        })
    }
}

/// Ends every line, the last too, with a line feed.
fn as_lines(mut text: String) -> String {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text
}
