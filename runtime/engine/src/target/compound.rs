//! Targets joined by `and`, `or`, `not` and brackets, and the nodegroups that name them.

use std::cell::Cell;

use saltern_core::CallError;
use saltern_value::Value;

use super::Matcher;
use super::data::{Comparison, Search};
use super::expression::Node;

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

pub(super) fn parse(words: &[String], nodegroups: &Value) -> Result<Node, CallError> {
    Parser { nodegroups, words, expansions: &Cell::new(0) }.whole(0)
}

/// The words that [`parse`] reads as `node`. Salt's minions read them too.
pub(super) fn write(node: &Node) -> Vec<String> {
    let joined = |parts: &[Node], operator: &str| {
        let inside = Vec::from_iter(parts.iter().map(write)).join(&String::from(operator));
        [vec!["(".into()], inside, vec![")".into()]].concat()
    };
    let searched = |[glob, regex]: [char; 2], search: &Search| {
        let letter = if search.comparison == Comparison::Regex { regex } else { glob };
        let delimiter = if search.delimiter == ":" { "" } else { &search.delimiter };
        format!("{letter}{delimiter}@{}", search.target)
    };
    vec![match node {
        Node::Any(parts) => return joined(parts, "or"),
        Node::All(parts) => return joined(parts, "and"),
        Node::Not(part) => return [vec!["not".into()], write(part)].concat(),
        Node::Group(inside) => return write(inside),
        Node::Glob(pattern) => pattern.clone(),
        Node::Regex(pattern, _) => format!("E@{pattern}"),
        Node::List(ids) => format!("L@{}", Vec::from_iter(ids.iter().cloned()).join(",")),
        Node::Type(kind, None) => format!("T@{kind}"),
        Node::Type(kind, Some(id)) => format!("T@{kind}:{id}"),
        Node::Manager(id) => format!("M@{id}"),
        Node::Network(network) => format!("S@{network}"),
        Node::Grains(search) => searched(['G', 'P'], search),
        Node::Pillar(search) => searched(['I', 'J'], search),
    }]
}

struct Parser<'a> {
    nodegroups: &'a Value,
    words: &'a [String],
    expansions: &'a Cell<usize>,
}

impl Parser<'_> {
    fn whole(mut self, depth: usize) -> Result<Node, CallError> {
        let node = self.either(depth)?;
        match self.words.first() {
            Some(word) => {
                Err(CallError::invalid(format!("`and` or `or` must come before `{word}`")))
            }
            None => Ok(node),
        }
    }

    fn either(&mut self, depth: usize) -> Result<Node, CallError> {
        let mut parts = vec![self.both(depth)?];
        while self.take("or") {
            parts.push(self.both(depth)?);
        }
        Ok(join(parts, Node::Any))
    }

    fn both(&mut self, depth: usize) -> Result<Node, CallError> {
        let mut parts = vec![self.one(depth)?];
        // `a not b` means `a and not b`.
        while self.take("and") || self.words.first().is_some_and(|word| word == "not") {
            parts.push(self.one(depth)?);
        }
        Ok(join(parts, Node::All))
    }

    fn one(&mut self, depth: usize) -> Result<Node, CallError> {
        if depth > MAX_DEPTH {
            return Err(CallError::invalid(format!(
                "it is nested more than {MAX_DEPTH} deep, or a nodegroup names itself"
            )));
        } else if self.take("not") {
            return Ok(Node::Not(self.one(depth + 1)?.into()));
        } else if self.take("(") {
            let node = self.either(depth + 1)?;
            return self
                .take(")")
                .then_some(node)
                .ok_or_else(|| CallError::invalid("a `)` is missing"));
        }
        let Some((word, rest)) =
            self.words.split_first().filter(|(word, _)| !OPERATORS.contains(&word.as_str()))
        else {
            return Err(CallError::invalid("an operator has no target beside it"));
        };
        self.words = rest;
        if let Some(node) = resource_word(word) {
            return node;
        }
        match split_word(word)? {
            (Matcher::Nodegroup, _, name) => Ok(Node::Group(self.nodegroup(name, depth)?.into())),
            (matcher, delimiter, pattern) => Node::simple(matcher, pattern, delimiter),
        }
    }

    fn take(&mut self, operator: &str) -> bool {
        let is_next = self.words.first().is_some_and(|word| word == operator);
        self.words = &self.words[usize::from(is_next)..];
        is_next
    }

    fn nodegroup(&self, name: &str, depth: usize) -> Result<Node, CallError> {
        if self.expansions.replace(self.expansions.get() + 1) > MAX_EXPANSIONS {
            return Err(CallError::invalid(format!(
                "it names nodegroups over {MAX_EXPANSIONS} times"
            )));
        }
        let definition = (self.nodegroups.get(name))
            .ok_or_else(|| CallError::invalid(format!("there is no nodegroup '{name}'")))?;
        let words = words(definition);
        let is_expression = |word: &String| {
            OPERATORS.contains(&word.as_str())
                || word.contains('*')
                || resource_word(word).is_some()
                || split_word(word).is_ok_and(|(matcher, ..)| matcher != Matcher::Glob)
        };
        if words.iter().any(is_expression) {
            return Parser { words: &words, ..*self }.whole(depth + 1);
        }
        // Bare words are ids, or regular expressions if they look like them.
        let (patterns, ids): (Vec<_>, Vec<_>) =
            words.into_iter().partition(|word| word.contains(['(', '[', '{', '\\', '?']));
        let ids = (!ids.is_empty() || patterns.is_empty())
            .then(|| Node::simple(Matcher::List, &ids.join(","), ":"));
        let patterns = patterns.iter().map(|pattern| Node::simple(Matcher::Pcre, pattern, ":"));
        Ok(join(ids.into_iter().chain(patterns).collect::<Result<_, _>>()?, Node::Any))
    }
}

fn join(parts: Vec<Node>, operator: fn(Vec<Node>) -> Node) -> Node {
    <[Node; 1]>::try_from(parts).map_or_else(operator, |[only]| only)
}

/// `T@TYPE`, `T@TYPE:ID` or `M@MINION`.
fn resource_word(word: &str) -> Option<Result<Node, CallError>> {
    let (node, name) = match word.split_once('@')? {
        ("M", id) => (Node::Manager(id.into()), id),
        ("T", named) => match named.split_once(':') {
            // An id that a script left empty must not come to mean the whole type.
            Some((kind, id)) => (Node::Type(kind.into(), Some(id.into())), id),
            None => (Node::Type(named.into(), None), named),
        },
        _ => return None,
    };
    let incomplete = || CallError::invalid(format!("a name must follow `{word}`"));
    Some((!name.is_empty()).then_some(node).ok_or_else(incomplete))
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
        ("R", 0) => return Err(CallError::invalid("`R@` is not supported")),
        _ => return Ok(glob),
    };
    Ok((matcher, if delimiter.is_empty() { ":" } else { delimiter }, pattern))
}
