//! Turns a Python pattern into one for fancy-regex.
//!
//! The two give different meanings to many spellings (`$`, `\Z`, `\<`, `[a&&b]`, `{,3}`), so every
//! literal is written out again in a form that has only one.

use std::fmt::Write;

use super::Flags;

pub struct Translated {
    pub pattern: String,
    pub names: Vec<(String, usize)>,
}

pub fn translate(pattern: &str, flags: Flags) -> Result<Translated, String> {
    let mut translator = Translator { rest: pattern, flags, ..Translator::default() };
    while let Some(character) = translator.next() {
        translator.item(character)?;
    }
    if !translator.enclosing.is_empty() {
        return Err("missing ), unterminated subpattern".into());
    }
    let flags = translator.flags;
    let case = if flags.contains(Flags::IGNORECASE) { "(?i)" } else { "" };
    Ok(Translated { pattern: format!("{case}{}", translator.out), names: translator.names })
}

/// The character of an escape that patterns and replacement templates share.
pub fn control_character(letter: char) -> Option<char> {
    "abfnrtv".find(letter).map(|index| char::from(b"\x07\x08\x0c\n\r\t\x0b"[index]))
}

/// What the digits after a backslash stand for.
#[derive(Debug)]
pub enum Numbered {
    Character(char),
    Group(usize),
}

/// Reads the digits that `rest` starts with. Inside a class they are always octal.
pub fn numbered(rest: &mut &str, in_class: bool) -> Result<Numbered, String> {
    let count = |most, radix| rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
    let is_octal = in_class || rest.starts_with('0') || count(3, 8) == 3;
    let (digits, after) = rest.split_at(if is_octal { count(3, 8) } else { count(2, 10) });
    *rest = after;
    let number = u8::from_str_radix(digits, if is_octal { 8 } else { 10 });
    let number = number.map_err(|_| format!("bad escape \\{digits}"))?;
    Ok(if is_octal { Numbered::Character(number.into()) } else { Numbered::Group(number.into()) })
}

enum Atom {
    Character(char),
    /// A class, as the other syntax writes it.
    Class(String),
}

#[derive(Default)]
struct Translator<'p> {
    rest: &'p str,
    out: String,
    flags: Flags,
    /// The flags to return to as each open group closes.
    enclosing: Vec<Flags>,
    groups: usize,
    names: Vec<(String, usize)>,
}

impl<'p> Translator<'p> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Result<&'p str, String> {
        let (taken, rest) = self.rest.split_once(end).ok_or_else(|| format!("missing {end}"))?;
        self.rest = rest;
        Ok(taken)
    }

    fn item(&mut self, character: char) -> Result<(), String> {
        let has = |flag| self.flags.contains(flag);
        match character {
            ' ' | '\t'..='\r' if has(Flags::VERBOSE) => {}
            '#' if has(Flags::VERBOSE) => {
                self.rest = self.rest.split_once('\n').unzip().1.unwrap_or("")
            }
            '^' if has(Flags::MULTILINE) => self.out += "(?m:^)",
            '$' if has(Flags::MULTILINE) => self.out += "(?m:$)",
            '$' => self.out += r"(?=\n?\z)",
            '.' if has(Flags::DOTALL) => self.out += "(?s:.)",
            '^' | '.' | '|' | '*' | '+' | '?' => self.out.push(character),
            '{' => self.repetition(),
            '[' => self.class()?,
            '(' => self.group()?,
            ')' => {
                self.flags = self.enclosing.pop().ok_or("unbalanced parenthesis")?;
                self.out.push(')');
            }
            '\\' => self.escape()?,
            _ => self.write(Atom::Character(character)),
        }
        Ok(())
    }

    fn write(&mut self, atom: Atom) {
        match atom {
            Atom::Character(plain) if plain.is_alphanumeric() => self.out.push(plain),
            Atom::Character(other) => _ = write!(self.out, r"\x{{{:x}}}", u32::from(other)),
            Atom::Class(class) => self.out += &class,
        }
    }

    fn repetition(&mut self) {
        let end = self.rest.find(|c: char| !c.is_ascii_digit() && c != ',').unwrap_or(0);
        let (bounds, after) = self.rest.split_at(end);
        match after.strip_prefix('}') {
            Some(rest) if !bounds.is_empty() && bounds.matches(',').count() < 2 => {
                let least = if bounds.starts_with(',') { "0" } else { "" };
                _ = write!(self.out, "{{{least}{bounds}}}");
                self.rest = rest;
            }
            _ => self.write(Atom::Character('{')),
        }
    }

    fn class(&mut self) -> Result<(), String> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out += opening;
        loop {
            let first = self.class_member()?;
            if !self.rest.starts_with("-]") && self.eat("-") {
                match (first, self.class_member()?) {
                    (Atom::Character(low), Atom::Character(high)) if low <= high => {
                        self.write(Atom::Character(low));
                        self.out.push('-');
                        self.write(Atom::Character(high));
                    }
                    _ => return Err("bad character range".into()),
                }
            } else {
                self.write(first);
            }
            if self.eat("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    fn class_member(&mut self) -> Result<Atom, String> {
        match self.next().ok_or("unterminated character set")? {
            '\\' => self.escaped_atom(true),
            character => Ok(Atom::Character(character)),
        }
    }

    fn escape(&mut self) -> Result<(), String> {
        let assertions = [("A", r"\A"), ("Z", r"\z"), ("b", r"(?:\b)"), ("B", r"(?:\B)")];
        match assertions.iter().find(|(letter, _)| self.eat(letter)) {
            Some((_, assertion)) => self.out += assertion,
            None => {
                let atom = self.escaped_atom(false)?;
                self.write(atom);
            }
        }
        Ok(())
    }

    fn escaped_atom(&mut self, in_class: bool) -> Result<Atom, String> {
        if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(match numbered(&mut self.rest, in_class)? {
                Numbered::Character(character) => Atom::Character(character),
                Numbered::Group(number) => {
                    Atom::Class(format!(r"(?:\{})", self.group_number(&number.to_string())?))
                }
            });
        }
        let letter = self.next().ok_or("bad escape (end of pattern)")?;
        let bad = || format!("bad escape \\{letter}");
        Ok(match letter {
            'd' | 's' | 'w' | 'D' | 'S' | 'W' if self.flags.contains(Flags::ASCII) => {
                let members = match letter.to_ascii_lowercase() {
                    'd' => "0-9",
                    's' => r"\x20\t-\r",
                    _ => "0-9A-Za-z_",
                };
                Atom::Class(format!("[{}{members}]", if letter.is_uppercase() { "^" } else { "" }))
            }
            'd' | 's' | 'w' | 'D' | 'S' | 'W' => Atom::Class(format!("\\{letter}")),
            'x' => Atom::Character(self.hexadecimal(2).ok_or_else(bad)?),
            'u' => Atom::Character(self.hexadecimal(4).ok_or_else(bad)?),
            'U' => Atom::Character(self.hexadecimal(8).ok_or_else(bad)?),
            'a'..='z' | 'A'..='Z' => Atom::Character(control_character(letter).ok_or_else(bad)?),
            _ => Atom::Character(letter),
        })
    }

    fn hexadecimal(&mut self, length: usize) -> Option<char> {
        let (digits, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    }

    fn group_number(&self, name: &str) -> Result<usize, String> {
        let named = self.names.iter().find(|(known, _)| known == name).map(|(_, number)| *number);
        let number = named.or(name.parse().ok()).filter(|n| (1..=self.groups).contains(n));
        number.ok_or_else(|| format!("invalid group reference {name}"))
    }

    fn group(&mut self) -> Result<(), String> {
        let outer = self.flags;
        let plain = ["?:", "?=", "?!", "?<=", "?<!", "?>"];
        if self.eat("?#") {
            return self.until(')').map(drop);
        } else if self.eat("?P=") {
            let name = self.until(')')?;
            _ = write!(self.out, r"(?:\{})", self.group_number(name)?);
            return Ok(());
        } else if self.eat("?(") {
            let name = self.until(')')?;
            _ = write!(self.out, "(?({})", self.group_number(name)?);
        } else if let Some(kind) = plain.iter().find(|kind| self.eat(kind)) {
            _ = write!(self.out, "({kind}");
        } else if self.eat("?P<") {
            let name = self.until('>')?;
            if self.names.iter().any(|(known, _)| known == name) {
                return Err(format!("redefinition of group name '{name}'"));
            }
            self.groups += 1;
            self.names.push((name.to_owned(), self.groups));
            self.out.push('(');
        } else if self.eat("?") {
            if !self.inline_flags()? {
                return Ok(());
            }
        } else {
            self.groups += 1;
            self.out.push('(');
        }
        self.enclosing.push(outer);
        Ok(())
    }

    /// Reads `i)` or `i-s:`, and says whether that opened a group.
    fn inline_flags(&mut self) -> Result<bool, String> {
        let mut turn_on = true;
        loop {
            match self.next().ok_or("unexpected end of pattern")? {
                ')' if self.out.is_empty() => return Ok(false),
                ')' => return Err("global flags not at the start of the expression".into()),
                ':' => break,
                '-' => turn_on = false,
                letter => {
                    let flag =
                        Flags::from_name(&letter.to_string()).filter(|_| letter.is_lowercase());
                    let flag = flag.ok_or_else(|| format!("unknown extension ?{letter}"))?;
                    self.flags = Flags(self.flags.0 & !flag.0) | flag.when(turn_on);
                }
            }
        }
        self.out += if self.flags.contains(Flags::IGNORECASE) { "(?i:" } else { "(?-i:" };
        Ok(true)
    }
}
