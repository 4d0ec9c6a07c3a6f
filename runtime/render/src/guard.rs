//! Keeps text that others sent from becoming part of a template's YAML.
//!
//! Under a [`Guard`], `{{ }}` writes a token and the guard keeps the text. YAML reads only the
//! author's own words and those tokens, and the text is put back into the finished values.

use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};

use saltern_core::lock;
use saltern_value::{Map, Value};

use crate::error::{Result, append};

/// How a token ends if it stands for text.
const TEXT: char = 't';
/// How it ends if it is a whole unquoted scalar, and stands for a serializer's input.
const VALUE: char = 'v';

pub struct Guard {
    /// How every token starts. The sender cannot know it.
    start: String,
    /// All the text that was sent, in lower case.
    sent: String,
    watched_keys: &'static [&'static str],
    pieces: Mutex<Vec<Piece>>,
    /// The templates that wrote anything, unless a step of the pipeline could not be followed.
    sources: Mutex<Option<Vec<Arc<str>>>>,
}

#[derive(Clone)]
struct Piece {
    text: Arc<str>,
    value: Option<Arc<Value>>,
}

impl Guard {
    /// After one of `watched_keys` in a line, even a plain word is kept for [`Self::computed`].
    pub fn new(sent: &Value, watched_keys: &'static [&'static str]) -> Arc<Self> {
        fn gather(value: &Value, all: &mut String) {
            match value {
                Value::List(items) => {
                    // A list that is printed brings its own bracket.
                    all.push_str("[\0");
                    items.iter().for_each(|item| gather(item, all));
                }
                Value::Map(map) => {
                    map.iter().flat_map(<[_; 2]>::from).for_each(|part| gather(part, all));
                }
                Value::Bytes(bytes) => all.extend([&*String::from_utf8_lossy(bytes), "\0"]),
                scalar => all.extend([&*scalar.to_string(), "\0"]),
            }
        }
        let mut all = String::from('\0');
        gather(sent, &mut all);
        Arc::new(Self {
            start: format!("q{:016x}n", RandomState::new().hash_one(0)),
            sent: all.to_lowercase(),
            watched_keys,
            pieces: Mutex::default(),
            sources: Mutex::new(Some(Vec::new())),
        })
    }

    /// Puts back what the tokens in `value` stand for.
    pub fn fill(&self, value: &Value) -> Value {
        match value {
            Value::List(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Map(map) => {
                let key = |key: &Value| match self.fill(key) {
                    Value::List(_) | Value::Map(_) => self.text(&key.to_string()).into(),
                    scalar => scalar,
                };
                Map::from_iter(map.iter().map(|(name, value)| (key(name), self.fill(value)))).into()
            }
            Value::Str(text) => match self.whole(text, VALUE).and_then(|piece| piece.value) {
                Some(value) => Value::clone(&value),
                None => self.text(text).into(),
            },
            other => other.clone(),
        }
    }

    /// The parts of an unfilled value that expressions gave, and the author did not spell out.
    pub fn computed(&self, value: &Value) -> Vec<String> {
        let text = match value {
            Value::List(items) => return items.iter().flat_map(|it| self.computed(it)).collect(),
            other => other.to_string(),
        };
        if lock(&self.sources).is_none() {
            return vec![text];
        }
        if let Some(value) = self.whole(&text, VALUE).and_then(|piece| piece.value) {
            return value.one_or_many().iter().map(Value::to_string).collect();
        }
        let pieces = text.split(&self.start).skip(1).filter_map(|rest| self.piece(rest));
        pieces.map(|(piece, _)| piece.text.to_string()).collect()
    }

    /// Whether `text` may have come from the sender. Of the empty text: whether one was sent.
    pub fn may_be_sent(&self, text: &str) -> bool {
        let decodes = |source: &Arc<str>| source.contains("decode");
        self.has_sent(if text.is_empty() { "\0\0" } else { text })
            || [r"\u00", r"\x"].iter().any(|escape| self.sent.contains(escape))
            || lock(&self.sources).iter().flatten().any(decodes)
    }

    fn has_sent(&self, text: &str) -> bool {
        self.sent.contains(&text.to_lowercase())
    }

    pub(crate) fn lose_track(&self) {
        *lock(&self.sources) = None;
    }

    /// What `{{ }}` in `source` is to write for `text`, which a serializer made if it has a `value`.
    pub(crate) fn hold(&self, text: &str, value: Option<Value>, source: &Arc<str>) -> String {
        if let Some(sources) = &mut *lock(&self.sources)
            && !sources.iter().any(|known| Arc::ptr_eq(known, source))
        {
            sources.push(source.clone());
        }
        let is_quoted_in_source = |quote| source.contains(&format!("{quote}{text}{quote}"));
        let is_literal =
            text.len() < source.len() && ['\'', '"'].into_iter().any(is_quoted_in_source);
        // An empty text that was sent leaves no trace in what it is joined to.
        let may_be_joined = text == "*" && self.has_sent("\0\0") && source.contains(['~', '+']);
        if is_literal && value.is_none() && !self.has_sent(text) && !may_be_joined {
            return text.into();
        }
        let piece =
            Piece { text: self.text(text).into(), value: value.map(|it| self.fill(&it).into()) };
        let mut pieces = lock(&self.pieces);
        pieces.push(piece);
        format!("{}{}{TEXT}", self.start, pieces.len() - 1)
    }

    /// The piece and the length of a token, given what follows its start.
    fn piece(&self, rest: &str) -> Option<(Piece, usize)> {
        let end = rest.find([TEXT, VALUE])?;
        Some((lock(&self.pieces).get(rest[..end].parse::<usize>().ok()?)?.clone(), end + 1))
    }

    fn whole(&self, text: &str, ending: char) -> Option<Piece> {
        let rest = text.strip_prefix(&self.start).filter(|rest| rest.ends_with(ending))?;
        self.piece(rest).filter(|(_, length)| *length == rest.len()).map(|(piece, _)| piece)
    }

    /// Replaces the tokens that `choose` has a text for. It is told what has been written so far.
    fn replace(
        &self,
        text: &str,
        mut choose: impl FnMut(&str, &Piece) -> Option<Arc<str>>,
    ) -> Result<String> {
        let mut parts = text.split(&self.start);
        let mut out = String::from(parts.next().unwrap_or_default());
        for rest in parts {
            let chosen =
                self.piece(rest).and_then(|(piece, end)| Some((choose(&out, &piece)?, end)));
            let (first, end) =
                chosen.as_ref().map_or((&*self.start, 0), |(text, end)| (text, *end));
            append(&mut out, first)?;
            append(&mut out, &rest[end..])?;
        }
        Ok(out)
    }

    /// A text too long to fill keeps its tokens.
    pub(crate) fn text(&self, text: &str) -> String {
        self.replace(text, |_, piece| Some(piece.text.clone())).unwrap_or_else(|_| text.into())
    }

    /// Reads YAML that has tokens in it. Lines keep their numbers.
    pub(crate) fn load(&self, text: &str) -> std::result::Result<Value, saltern_yaml::Error> {
        let too_long =
            |_| saltern_yaml::Error { message: "it is too long".into(), line: 1, column: 1 };
        // A word is left to YAML, which makes a number of `80` as it does in Salt.
        let (mut read, mut is_watched) = (0, false);
        let inline = |before: &str, piece: &Piece| {
            let news = &before[std::mem::replace(&mut read, before.len())..];
            let line = news.rsplit('\n').next().unwrap_or_default();
            is_watched &= line.len() == news.len();
            is_watched |= self.watched_keys.iter().any(|key| line.contains(key));
            (!is_watched && piece.value.is_none() && is_word(&piece.text))
                .then(|| piece.text.clone())
        };
        let text = self.replace(text, inline).map_err(too_long)?;
        self.read(&text, saltern_yaml::load)
    }

    /// Types an unfilled text as a word of a command line, as a minion would the filled one.
    pub fn read_word(&self, word: &str) -> Value {
        let Ok(data) = self.read(word, |word| Ok::<_, Infallible>(saltern_yaml::yamlify_arg(word)));
        data
    }

    fn read<E>(
        &self,
        text: &str,
        parse: fn(&str) -> std::result::Result<Value, E>,
    ) -> std::result::Result<Value, E> {
        let mut data = parse(text)?;
        // Only a whole scalar without quotes turns into a number, which shows where those are.
        let mut count = 0u64;
        let numbered = self.replace(text, |_, piece| {
            count += 1;
            piece.value.as_ref().map(|_| format!("{}", 7_000_000_000 + count).into())
        });
        if let Some(numbered) = numbered.ok().filter(|numbered| numbered != text) {
            self.mark_values(&mut data, &parse(&numbered)?);
        }
        Ok(data)
    }

    fn mark_values(&self, data: &mut Value, numbered: &Value) {
        match (data, numbered) {
            (Value::List(items), Value::List(twins)) => {
                items.iter_mut().zip(twins).for_each(|(item, twin)| self.mark_values(item, twin));
            }
            (Value::Map(map), Value::Map(twins)) => {
                let mut twins = twins.iter();
                for (mut key, mut item) in std::mem::take(map) {
                    if let Some((twin_key, twin)) = twins.next() {
                        self.mark_values(&mut key, twin_key);
                        self.mark_values(&mut item, twin);
                    }
                    map.insert(key, item);
                }
            }
            (Value::Str(text), Value::Int(_)) if self.whole(text, TEXT).is_some() => {
                text.pop();
                text.push(VALUE);
            }
            _ => {}
        }
    }
}

/// Whether it is part of one scalar wherever it stands.
fn is_word(text: &str) -> bool {
    let is_number = text.strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_numeric));
    (is_number || !text.starts_with(['-', '.']))
        && text.chars().all(|letter| letter.is_alphanumeric() || "_./-".contains(letter))
}
