//! The replacement templates of `re.sub`: `\1`, `\g<name>`, `\n`.

use super::syntax::{Numbered, control_character, numbered};
use super::{Error, Match, REPLACED_BYTES_LIMIT, Regex};

#[derive(Debug)]
pub struct Replacement(Vec<Numbered>);

impl Replacement {
    pub fn parse(template: &str, regex: &Regex) -> Result<Self, Error> {
        // The template is left out of the message: it often holds a password.
        pieces(template, regex)
            .map(Self)
            .map_err(|why| Error(format!("invalid replacement: {why}")))
    }

    /// Appends the replacement for a match in `text`.
    pub fn expand(&self, found: &Match, text: &str, out: &mut String) -> Result<(), Error> {
        for piece in &self.0 {
            match piece {
                Numbered::Character(character) => out.push(*character),
                Numbered::Group(index) => out.push_str(found.group(*index, text).unwrap_or("")),
            }
            if out.len() > REPLACED_BYTES_LIMIT {
                return Err(Error("the replaced text is larger than 1 GiB".into()));
            }
        }
        Ok(())
    }
}

fn pieces(mut rest: &str, regex: &Regex) -> Result<Vec<Numbered>, String> {
    let mut pieces = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        pieces.extend(plain.chars().map(Numbered::Character));
        rest = escape;
        let piece = escaped(&mut rest, regex)?;
        match piece {
            Numbered::Group(index) if index > regex.group_count() => {
                return Err(format!("invalid group reference {index}"));
            }
            _ => pieces.push(piece),
        }
    }
    pieces.extend(rest.chars().map(Numbered::Character));
    Ok(pieces)
}

fn escaped(rest: &mut &str, regex: &Regex) -> Result<Numbered, String> {
    if let Some(reference) = rest.strip_prefix("g<") {
        let (name, after) = reference.split_once('>').ok_or("missing >, unterminated name")?;
        *rest = after;
        let named = regex.names().iter().find(|(known, _)| known == name).map(|(_, index)| *index);
        let index = named.or(name.parse().ok());
        return index.map(Numbered::Group).ok_or_else(|| format!("unknown group name '{name}'"));
    }
    let character = match rest.chars().next().ok_or("bad escape (end of template)")? {
        '0'..='9' => return numbered(rest, false),
        '\\' => '\\',
        letter if letter.is_ascii_alphabetic() => {
            control_character(letter).ok_or_else(|| format!("bad escape \\{letter}"))?
        }
        // Before anything else the backslash stands for itself.
        _ => return Ok(Numbered::Character('\\')),
    };
    *rest = &rest[1..];
    Ok(Numbered::Character(character))
}
