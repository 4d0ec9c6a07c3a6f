//! Locale names: `language_TERRITORY.codeset@modifier CHARMAP`, of which only the language is required.

use salt::prelude::*;

pub struct Name<'a> {
    /// All but the charmap.
    pub locale: &'a str,
    base: &'a str,
    codeset: &'a str,
    modifier: &'a str,
    charmap: &'a str,
}

impl<'a> Name<'a> {
    pub fn parse(text: &'a str) -> Self {
        let cut = |text: &'a str, mark| text.split_once(mark).unwrap_or((text, ""));
        let (locale, charmap) = cut(text.trim(), ' ');
        let (rest, modifier) = cut(locale, '@');
        let (base, codeset) = cut(rest, '.');
        Self { locale, base, codeset, modifier, charmap: charmap.trim() }
    }

    /// As [`Self::parse`], for a name bound for a program or for a file that shells read.
    pub fn checked(text: &'a str) -> Result<Self> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-.@ ".contains(letter);
        let is_valid = text.starts_with(char::is_alphabetic) && text.chars().all(is_plain);
        ensure!(is_valid, "{text:?} is not a valid locale\nhint: one looks like en_US.UTF-8");
        Ok(Self::parse(text))
    }

    /// `en_US.UTF-8` and `en_US.utf8` are one locale.
    pub fn is_same(&self, other: &Name) -> bool {
        self.base.eq_ignore_ascii_case(other.base)
            && self.modifier == other.modifier
            && folded(self.codeset) == folded(other.codeset)
    }

    /// Whether a line of glibc's list of supported locales offers this one.
    pub fn is_offered_by(&self, line: &Name) -> bool {
        self.is_same(line)
            && (self.charmap.is_empty() || folded(self.charmap) == folded(line.charmap))
    }

    /// The file that defines it, under /usr/share/i18n/locales.
    pub fn source(&self) -> String {
        let mark = if self.modifier.is_empty() { "" } else { "@" };
        format!("{}{mark}{}", self.base, self.modifier)
    }

    pub fn charmap(&self) -> Option<&'a str> {
        let named = [self.charmap, self.codeset].into_iter().find(|name| !name.is_empty())?;
        Some(if folded(named) == "utf8" { "UTF-8" } else { named })
    }
}

fn folded(codeset: &str) -> String {
    codeset.to_lowercase().replace('-', "")
}
