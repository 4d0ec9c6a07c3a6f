//! The text that outputters write to: it adds the colours, and keeps data from adding its own.

use std::borrow::Cow;
use std::fmt::{Display, Write};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Color {
    Red,
    LightRed,
    Green,
    LightGreen,
    LightYellow,
    Blue,
    LightBlue,
    Magenta,
    LightMagenta,
    Cyan,
    DarkGray,
    LightGray,
    White,
}

pub struct Page {
    text: String,
    is_colored: bool,
    strips_controls: bool,
}

impl Page {
    pub fn new(is_colored: bool, strips_controls: bool) -> Self {
        Self { text: String::new(), is_colored, strips_controls }
    }

    /// An empty page with the same settings.
    pub fn blank(&self) -> Self {
        Self::new(self.is_colored, self.strips_controls)
    }

    /// Adds text that needs no cleaning: our own, or another page's.
    pub fn append(&mut self, text: &str) -> &mut Self {
        self.text.push_str(text);
        self
    }

    /// As [`Self::append`], but the longer of the two texts is not copied.
    pub fn absorb(&mut self, mut text: String) -> &mut Self {
        if text.len() <= self.text.len() {
            return self.append(&text);
        }
        text.insert_str(0, &self.text);
        self.text = text;
        self
    }

    pub fn indent(&mut self, spaces: usize) -> &mut Self {
        self.text.extend(std::iter::repeat_n(' ', spaces));
        self
    }

    /// Adds data.
    pub fn write(&mut self, data: impl Display) -> &mut Self {
        let start = self.text.len();
        write!(self.text, "{data}").expect("a String takes any text");
        if self.strips_controls
            && let Cow::Owned(clean) = harmless(&self.text[start..])
        {
            self.text.replace_range(start.., &clean);
        }
        self
    }

    pub fn color(&mut self, color: Color) -> &mut Self {
        self.escape(match color {
            Color::Red => "\x1b[0;31m",
            Color::LightRed => "\x1b[0;1;31m",
            Color::Green => "\x1b[0;32m",
            Color::LightYellow => "\x1b[0;1;33m",
            Color::LightGreen => "\x1b[0;1;32m",
            Color::Blue => "\x1b[0;34m",
            Color::LightBlue => "\x1b[0;1;34m",
            Color::Magenta => "\x1b[0;35m",
            Color::LightMagenta => "\x1b[0;1;35m",
            Color::Cyan => "\x1b[0;36m",
            Color::DarkGray => "\x1b[0;1;30m",
            Color::LightGray => "\x1b[0;37m",
            Color::White => "\x1b[0;1;37m",
        })
    }

    pub fn end_color(&mut self) -> &mut Self {
        self.escape("\x1b[0;0m")
    }

    pub fn paint(&mut self, color: Color, data: impl Display) -> &mut Self {
        self.color(color).write(data).end_color()
    }

    pub fn line(&mut self, indent: usize, color: Color, data: impl Display) {
        self.indent(indent).paint(color, data).append("\n");
    }

    pub fn plain_line(&mut self, data: impl Display) {
        self.write(data).append("\n");
    }

    /// The text, without blanks at its end.
    pub fn finish(mut self) -> String {
        self.text.truncate(self.text.trim_end().len());
        self.text
    }

    pub fn into_string(self) -> String {
        self.text
    }

    fn escape(&mut self, sequence: &str) -> &mut Self {
        if self.is_colored { self.append(sequence) } else { self }
    }
}

/// False if it has none but line feeds and tabs. With no early exit, it looks at many bytes at once.
pub fn may_have_controls(text: &str) -> bool {
    // The C1 controls start with 0xc2.
    let is_suspect = |byte| matches!(byte, ..b'\t' | 0x0b..b' ' | 0x7f | 0xc2);
    text.bytes().fold(false, |any, byte| any | is_suspect(byte))
}

/// `text` with a `?` for each character that would make a terminal do more than show it.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let is_harmful = |(at, character): (usize, char)| match character {
        '\n' | '\t' => false,
        '\r' => !text[at..].starts_with("\r\n"),
        _ => character.is_control(),
    };
    if !may_have_controls(text) || !text.char_indices().any(is_harmful) {
        return text.into();
    }
    text.char_indices().map(|place| if is_harmful(place) { '?' } else { place.1 }).collect()
}
