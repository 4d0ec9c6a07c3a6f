//! Keeping the values in a file of `KEY=VALUE` lines.

use std::collections::HashMap;

use salt::prelude::*;

use super::Document;

#[derive(Arguments)]
pub struct Settings {
    /// The key.
    key: Option<String>,
    /// Its value.
    value: Option<Value>,
    /// Several keys with their values, in place of `key` and `value`.
    key_values: Map,
    /// What stands between a key and its value.
    #[default("=")]
    separator: String,
    /// Adds missing keys at the end.
    pub append_if_not_found: bool,
    /// Adds missing keys at the start.
    prepend_if_not_found: bool,
    /// How many lines of a key are set; further ones are removed. With -1 all are set.
    #[default(1)]
    count: i64,
    /// The characters to strip from the start of a line, so that a key in a comment is used.
    uncomment: Option<String>,
    /// Ignores the case of keys.
    key_ignore_case: bool,
    /// Ignores the case of values.
    value_ignore_case: bool,
    /// Removes the lines of all other keys.
    prune: bool,
}

#[derive(Default)]
pub struct Revision {
    pub text: String,
    /// Each line that goes or comes, after `- ` or `+ `.
    pub diff: Vec<String>,
    pub changed: usize,
    pub pruned: usize,
}

struct Setting<'a> {
    key: String,
    value: &'a Value,
    /// How many lines have been given this value so far.
    lines: i64,
}

impl Settings {
    fn settings(&self) -> Result<Vec<Setting<'_>>> {
        let setting = |key: String, value| {
            ensure!(
                !format!("{key}{value}").trim_end().contains(['\n', '\r']),
                "the key or the value of {key:?} has a line break in it"
            );
            Ok(Setting { key, value, lines: 0 })
        };
        if let (Some(key), Some(value)) = (&self.key, &self.value) {
            ensure!(
                self.key_values.is_empty(),
                "file.keyvalue can not combine key_values with key and value"
            );
            return Ok(vec![setting(key.clone(), value)?]);
        }
        ensure!(
            !self.key_values.is_empty(),
            "file.keyvalue key and value not supplied and key_values is empty"
        );
        self.key_values.iter().map(|(key, value)| setting(key.to_string(), value)).collect()
    }

    pub fn revise(&self, document: &Document) -> Result<Revision> {
        ensure!(!self.separator.is_empty(), "the separator is empty");
        let mut settings = self.settings()?;
        let index: HashMap<_, _> = settings
            .iter()
            .enumerate()
            .map(|(index, each)| (fold(&each.key, self.key_ignore_case), index))
            .collect();
        let mut revision = Revision::default();
        for line in document.lines() {
            let bare = match &self.uncomment {
                Some(marks) => line.trim_start_matches(|letter| marks.contains(letter)),
                None => line.trim_start(),
            };
            let pair = bare.split_once(&self.separator);
            match pair.and_then(|(key, value)| {
                Some((key, value, *index.get(&fold(key.trim_end(), self.key_ignore_case))?))
            }) {
                Some((key, value, index)) => self.revise_line(
                    line,
                    bare.len() < line.len(),
                    (key, value),
                    &mut settings[index],
                    &mut revision,
                ),
                None if self.prune => {
                    revision.diff.push(format!("- {line}"));
                    revision.pruned += 1;
                }
                None => revision.text.push_str(line),
            }
        }
        self.add_missing(&settings, &mut revision);
        Ok(revision)
    }

    fn revise_line(
        &self,
        line: &str,
        is_inactive: bool,
        (key, value): (&str, &str),
        setting: &mut Setting<'_>,
        revision: &mut Revision,
    ) {
        let is_wanted = self.count < 0 || setting.lines < self.count;
        let is_right = fold(value.trim(), self.value_ignore_case)
            == fold(setting.value.to_string().trim(), self.value_ignore_case);
        let stays = if is_inactive { !is_wanted || self.count < 0 } else { is_wanted && is_right };
        setting.lines += i64::from(is_wanted && !(is_inactive && stays));
        if stays {
            return revision.text.push_str(line);
        }
        revision.changed += 1;
        revision.diff.push(format!("- {line}"));
        if is_wanted {
            let blanks = &value[..value.len() - value.trim_start_matches([' ', '\t']).len()];
            let is_spaced = key.ends_with([' ', '\t']);
            let line = self.line(key, if is_spaced { blanks } else { "" }, setting.value);
            revision.text.push_str(&line);
            revision.diff.push(match setting.value {
                Value::Str(_) | Value::Bytes(_) => format!("+ {line}"),
                // YAML may have made `True` of `yes`.
                other => format!("+ {} (from {} type)\n", line.trim_end(), other.python_type()),
            });
        }
    }

    fn add_missing(&self, settings: &[Setting<'_>], revision: &mut Revision) {
        let missing = settings.iter().filter(|each| each.lines == 0 && self.count != 0);
        let mut lines: Vec<_> = missing.map(|each| self.line(&each.key, "", each.value)).collect();
        if lines.is_empty() || !(self.append_if_not_found || self.prepend_if_not_found) {
            return;
        }
        revision.changed += lines.len();
        let added = |lines: &[String]| Vec::from_iter(lines.iter().map(|line| format!("+ {line}")));
        if self.append_if_not_found {
            if !revision.text.is_empty() && !revision.text.ends_with('\n') {
                revision.text.push('\n');
            }
            revision.text.push_str(&lines.concat());
            revision.diff.extend(
                [vec!["- <EOF>\n".into()], added(&lines), vec!["+ <EOF>\n".into()]].concat(),
            );
        } else {
            // Salt puts each above the one before.
            lines.reverse();
            revision.text.insert_str(0, &lines.concat());
            revision.diff.splice(0..0, [vec!["  <SOF>\n".into()], added(&lines)].concat());
        }
    }

    fn line(&self, key: &str, blanks: &str, value: &Value) -> String {
        format!("{key}{}{blanks}{}\n", self.separator, value.to_string().trim_end_matches('\n'))
    }
}

fn fold(text: &str, ignores_case: bool) -> String {
    if ignores_case { text.to_lowercase() } else { text.into() }
}
