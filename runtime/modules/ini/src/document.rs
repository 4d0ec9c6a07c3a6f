//! An INI file as its lines. An edit leaves every other line as it is, byte for byte.

use salt::prelude::*;

const BOM: &[u8] = b"\xef\xbb\xbf";

/// An option with the lines that continue it, or any other one line.
struct Entry {
    raw: Vec<u8>,
    indent: String,
    option: Option<(String, String)>,
}

struct Section {
    /// Empty for what comes before the first header.
    name: String,
    header: Vec<u8>,
    entries: Vec<Entry>,
}

pub struct Document {
    has_bom: bool,
    newline: &'static str,
    separator: String,
    /// The first has no header. A name may occur more than once.
    sections: Vec<Section>,
}

impl Entry {
    fn other(raw: impl Into<Vec<u8>>) -> Self {
        Self { raw: raw.into(), indent: String::new(), option: None }
    }

    fn is(&self, key: &str) -> bool {
        self.option.as_ref().is_some_and(|(name, _)| name == key)
    }

    fn is_blank(&self) -> bool {
        self.raw.trim_ascii().is_empty()
    }
}

impl Document {
    pub fn parse(bytes: &[u8], separator: &str) -> Self {
        let content = bytes.strip_prefix(BOM).unwrap_or(bytes);
        let lines = content.split_inclusive(|byte| *byte == b'\n');
        let is_crlf = lines.clone().next().is_some_and(|line| line.ends_with(b"\r\n"));
        let mut document = Self {
            has_bom: content.len() < bytes.len(),
            newline: if is_crlf { "\r\n" } else { "\n" },
            separator: separator.trim().into(),
            sections: Vec::new(),
        };
        let mut section = Section { name: String::new(), header: Vec::new(), entries: Vec::new() };
        for line in lines {
            let mut raw = line.to_vec();
            if !raw.ends_with(b"\n") {
                raw.extend(document.newline.bytes());
            }
            let text = String::from_utf8_lossy(line);
            let text = text.trim_end();
            let indent = &text[..text.len() - text.trim_start().len()];
            if let Some(name) = header_name(text) {
                let next = Section { name: name.into(), header: raw, entries: Vec::new() };
                document.sections.push(std::mem::replace(&mut section, next));
            } else if is_comment(text) {
                section.entries.push(Entry::other(raw));
            } else if let Some(Entry { raw: above, indent: outer, option: Some((_, value)) }) =
                section.entries.last_mut()
                && width(indent) > width(outer)
            {
                above.extend(raw);
                value.extend(["\n", text]);
            } else {
                let option = document.split(text).map(|(key, value)| (key.into(), value.into()));
                section.entries.push(Entry { raw, indent: indent.into(), option });
            }
        }
        document.sections.push(section);
        document
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = if self.has_bom { BOM.to_vec() } else { Vec::new() };
        for section in &self.sections {
            bytes.extend(&section.header);
            bytes.extend(section.entries.iter().flat_map(|entry| &entry.raw));
        }
        bytes
    }

    fn split<'t>(&self, line: &'t str) -> Option<(&'t str, &'t str)> {
        let (key, value) = match self.separator.as_str() {
            "" => line.trim().split_once(char::is_whitespace),
            separator => line.split_once(separator),
        }?;
        Some((key.trim(), value.trim())).filter(|(key, _)| !key.is_empty())
    }

    /// The named sections, without repeats.
    pub fn section_names(&self) -> Vec<String> {
        let names: Map = self.sections[1..].iter().map(|section| (&section.name, ())).collect();
        names.keys().map(Value::to_string).collect()
    }

    pub fn has_section(&self, name: &str) -> bool {
        self.sections.iter().any(|section| section.name == name)
    }

    fn pairs<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a (String, String)> {
        let sections = self.sections.iter().filter(move |section| section.name == name);
        sections.flat_map(|section| &section.entries).filter_map(|entry| entry.option.as_ref())
    }

    /// A repeated key has its last value.
    pub fn options(&self, section: &str) -> Map {
        self.pairs(section).map(|(key, value)| (key, value)).collect()
    }

    pub fn get(&self, section: &str, key: &str) -> Option<String> {
        self.pairs(section).filter(|(name, _)| name == key).last().map(|(_, value)| value.clone())
    }

    pub fn add_section(&mut self, name: &str) -> Result<()> {
        if self.has_section(name) {
            return Ok(());
        }
        let header = format!("[{name}]");
        ensure!(
            header_name(&header) == Some(name) && !name.contains(['\n', '\r']),
            "{name:?} cannot be a section's name"
        );
        if let Some(last) = self.sections.last_mut()
            && last.entries.last().map_or(!last.header.is_empty(), |entry| !entry.is_blank())
        {
            last.entries.push(Entry::other(self.newline));
        }
        let header = (header + self.newline).into();
        self.sections.push(Section { name: name.into(), header, entries: Vec::new() });
        Ok(())
    }

    /// Writes an option where it is, or where it is commented out, or else at its section's end.
    pub fn set(&mut self, section: &str, key: &str, value: &str, no_spaces: bool) -> Result<()> {
        let line = match (self.separator.as_str(), no_spaces) {
            ("", _) => format!("{key} {value}"),
            (separator, true) => format!("{key}{separator}{value}"),
            (separator, false) => format!("{key} {separator} {value}"),
        };
        let read_back = Self::parse(line.as_bytes(), &self.separator);
        ensure!(
            read_back.get("", key).as_deref() == Some(value) && !line.contains('\r'),
            "the option {key:?} would not be read back as it is given\n\
             hint: a key cannot hold the separator, and a value's further lines must be indented"
        );
        self.add_section(section)?;
        let (which, position, replaces) = self.place_for(section, key);
        let is_followed = which + 1 < self.sections.len();
        let entries = &mut self.sections[which].entries;
        // With the indent of its neighbours, it neither continues one nor swallows the next.
        let mut neighbours = entries[position..].iter().chain(entries[..position].iter().rev());
        let indent = neighbours.find(|entry| entry.option.is_some()).map(|entry| &entry.indent);
        let indent = indent.cloned().unwrap_or_default();
        ensure!(
            line.lines()
                .skip(1)
                .all(|more| width(&more[..more.len() - more.trim_start().len()]) > width(&indent)),
            "the further lines of {key:?} must be indented more than the options around it"
        );
        let raw = format!("{indent}{line}\n").replace('\n', self.newline).into();
        if entries.is_empty() && which == 0 && is_followed {
            entries.push(Entry::other(self.newline));
        }
        let replaced = position..position + usize::from(replaces);
        entries.splice(replaced, [Entry { raw, indent, option: Some((key.into(), value.into())) }]);
        // It was the last of its name, and is now the only one.
        let mut earlier = self.pairs(section).filter(|(name, _)| name == key).count() - 1;
        for part in self.sections.iter_mut().filter(|part| part.name == section) {
            part.entries.retain(|entry| {
                let is_repeat = earlier > 0 && entry.is(key);
                earlier -= usize::from(is_repeat);
                !is_repeat
            });
        }
        Ok(())
    }

    /// A section's index, a position in it, and whether the entry there gives way.
    fn place_for(&self, name: &str, key: &str) -> (usize, usize, bool) {
        let parts = || self.sections.iter().enumerate().filter(|(_, part)| part.name == name);
        let is_commented_out = |entry: &Entry| {
            let text = String::from_utf8_lossy(&entry.raw);
            text.starts_with('#')
                && self.split(text.trim_start_matches('#')).is_some_and(|(name, _)| name == key)
        };
        let set = parts().rev().find_map(|(which, part)| {
            Some((which, part.entries.iter().rposition(|entry| entry.is(key))?, true))
        });
        let commented_out = || {
            parts().find_map(|(which, part)| {
                Some((which, part.entries.iter().position(is_commented_out)?, true))
            })
        };
        let at_end = || {
            let (which, part) = parts().next_back()?;
            let last = part.entries.iter().rposition(|entry| !entry.is_blank());
            Some((which, last.map_or(0, |last| last + 1), false))
        };
        set.or_else(commented_out).or_else(at_end).unwrap_or_default()
    }

    /// Gives the value that it had.
    pub fn remove(&mut self, section: &str, key: &str) -> Option<String> {
        let old = self.get(section, key);
        for part in self.sections.iter_mut().filter(|part| part.name == section) {
            part.entries.retain(|entry| !entry.is(key));
        }
        old
    }

    /// Gives the options that it had.
    pub fn remove_section(&mut self, name: &str) -> Option<Map> {
        let old = (!name.is_empty() && self.has_section(name)).then(|| self.options(name))?;
        let was_last = self.sections.last().is_some_and(|last| last.name == name);
        self.sections.retain(|section| section.name != name);
        if let Some(last) = self.sections.last_mut().filter(|_| was_last) {
            last.entries.pop_if(|entry| entry.is_blank());
        }
        Some(old)
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['#', ';'])
}

/// A comment may follow a header.
fn header_name(line: &str) -> Option<&str> {
    let inside = line.trim().strip_prefix('[')?;
    let commented = inside.split_once(']').filter(|(_, rest)| is_comment(rest));
    commented.map(|(name, _)| name).or(inside.strip_suffix(']')).filter(|name| !name.is_empty())
}

fn width(indent: &str) -> usize {
    indent.chars().map(|blank| if blank == '\t' { 4 } else { 1 }).sum()
}
