//! Targets joined by `and`, `or`, `not` and brackets, and the nodegroups that name them.

use std::cell::Cell;

use saltern_core::CallError;
use saltern_value::Value;

use super::{Matcher, Minion};

const OPERATORS: [&str; 5] = ["and", "or", "not", "(", ")"];
/// How deep brackets, `not` and nodegroups may nest.
const MAX_DEPTH: usize = 64;
/// How often one target may expand a nodegroup: groups that each name the next twice multiply.
const MAX_EXPANSIONS: usize = 10_000;

pub(super) fn words(target: &Value) -> Vec<String> {
    match target {
        Value::List(words) => words.iter().map(Value::to_string).collect(),
        text => text.to_string().split_whitespace().map(String::from).collect(),
    }
}

pub(super) fn matches(minion: &Minion<'_>, words: &[String]) -> Result<bool, CallError> {
    Parser { minion, words, expansions: &Cell::new(0) }.whole(0)
}

/// Evaluates as it reads. No side is skipped, so a malformed target is so for every minion.
struct Parser<'a> {
    minion: &'a Minion<'a>,
    words: &'a [String],
    expansions: &'a Cell<usize>,
}

impl Parser<'_> {
    fn whole(mut self, depth: usize) -> Result<bool, CallError> {
        let outcome = self.either(depth)?;
        match self.words.first() {
            Some(word) => {
                Err(CallError::invalid(format!("`and` or `or` must come before `{word}`")))
            }
            None => Ok(outcome),
        }
    }

    fn either(&mut self, depth: usize) -> Result<bool, CallError> {
        let mut outcome = self.both(depth)?;
        while self.take("or") {
            outcome |= self.both(depth)?;
        }
        Ok(outcome)
    }

    fn both(&mut self, depth: usize) -> Result<bool, CallError> {
        let mut outcome = self.one(depth)?;
        // `a not b` means `a and not b`.
        while self.take("and") || self.words.first().is_some_and(|word| word == "not") {
            outcome &= self.one(depth)?;
        }
        Ok(outcome)
    }

    fn one(&mut self, depth: usize) -> Result<bool, CallError> {
        if depth > MAX_DEPTH {
            return Err(CallError::invalid(format!(
                "it is nested more than {MAX_DEPTH} deep, or a nodegroup names itself"
            )));
        } else if self.take("not") {
            return Ok(!self.one(depth + 1)?);
        } else if self.take("(") {
            let outcome = self.either(depth + 1)?;
            return self
                .take(")")
                .then_some(outcome)
                .ok_or_else(|| CallError::invalid("a `)` is missing"));
        }
        let Some((word, rest)) =
            self.words.split_first().filter(|(word, _)| !OPERATORS.contains(&word.as_str()))
        else {
            return Err(CallError::invalid("an operator has no target beside it"));
        };
        self.words = rest;
        match split_word(word)? {
            (Matcher::Nodegroup, _, name) => self.nodegroup(name, depth),
            (matcher, delimiter, pattern) => self.minion.match_text(matcher, pattern, delimiter),
        }
    }

    fn take(&mut self, operator: &str) -> bool {
        let is_next = self.words.first().is_some_and(|word| word == operator);
        self.words = &self.words[usize::from(is_next)..];
        is_next
    }

    fn nodegroup(&self, name: &str, depth: usize) -> Result<bool, CallError> {
        if self.expansions.replace(self.expansions.get() + 1) > MAX_EXPANSIONS {
            return Err(CallError::invalid(format!(
                "it names nodegroups over {MAX_EXPANSIONS} times"
            )));
        }
        let definition = (self.minion.nodegroups.get(name))
            .ok_or_else(|| CallError::invalid(format!("there is no nodegroup '{name}'")))?;
        let words = words(definition);
        let is_expression = |word: &String| {
            OPERATORS.contains(&word.as_str())
                || word.contains('*')
                || split_word(word).is_ok_and(|(matcher, ..)| matcher != Matcher::Glob)
        };
        if words.iter().any(is_expression) {
            return Parser { words: &words, ..*self }.whole(depth + 1);
        }
        // Bare words are ids, or regular expressions if they look like them.
        words.iter().try_fold(false, |found, word| {
            let is_regex = word.contains(['(', '[', '{', '\\', '?']);
            let matcher = if is_regex { Matcher::Pcre } else { Matcher::List };
            Ok(found || self.minion.match_text(matcher, word, ":")?)
        })
    }
}

/// The matcher, delimiter and pattern of a word such as `web*`, `G@os:Debian` or `I;@a;b`.
fn split_word(word: &str) -> Result<(Matcher, &str, &str), CallError> {
    let glob = (Matcher::Glob, ":", word);
    let Some((prefix, pattern)) = word.split_once('@') else { return Ok(glob) };
    let Some((letter, delimiter)) = prefix.split_at_checked(1) else { return Ok(glob) };
    let matcher = match (letter, delimiter.chars().count()) {
        ("G", 0 | 1) => Matcher::Grain,
        ("P", 0 | 1) => Matcher::GrainPcre,
        ("I", 0 | 1) => Matcher::Pillar,
        ("J", 0 | 1) => Matcher::PillarPcre,
        ("L", 0) => Matcher::List,
        ("E", 0) => Matcher::Pcre,
        ("S", 0) => Matcher::Ipcidr,
        ("N", 0) => Matcher::Nodegroup,
        ("R" | "T" | "M", 0) => {
            return Err(CallError::invalid(format!("`{letter}@` is not supported")));
        }
        _ => return Ok(glob),
    };
    Ok((matcher, if delimiter.is_empty() { ":" } else { delimiter }, pattern))
}
