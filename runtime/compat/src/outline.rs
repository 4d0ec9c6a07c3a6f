//! The nesting of a YAML text, by its indentation. A YAML parser would refuse a sketch, which has
//! gaps, and keys that come once for each branch.

use saltern_render::Sketch;
use saltern_value::{Map, Value};

/// An entry of a mapping, an item of a list, or a line that is neither.
#[derive(Default)]
pub struct Node {
    pub line: usize,
    pub key: Option<String>,
    pub is_item: bool,
    /// A scalar, or null.
    pub value: Value,
    pub children: Vec<Node>,
    /// The texts within the expressions of its own lines.
    pub hints: Vec<String>,
}

pub fn is_computed(text: &str) -> bool {
    text.contains(Sketch::GAP)
}

/// A node whose value may go on.
#[derive(Default)]
struct Draft {
    node: Node,
    parent: usize,
    /// Twice its column, and one more for an item, which may stand right below its key.
    depth: usize,
    written: String,
}

impl Node {
    pub fn read(sketch: &Sketch) -> Self {
        let (mut drafts, mut open) = (vec![Draft::default()], vec![0]);
        let mut hints = sketch.hints.iter().peekable();
        for (index, (line, text)) in sketch.lines.iter().enumerate() {
            let own = std::iter::from_fn(|| hints.next_if(|(at, _)| *at <= index));
            let own = Vec::from_iter(own.map(|(_, hint)| hint.clone()));
            let content = text.trim();
            if content.is_empty() || content.starts_with('#') || ["---", "..."].contains(&content) {
                continue;
            }
            let mut column = text.len() - text.trim_start().len();
            let last = *open.last().unwrap_or(&0);
            let draft = &mut drafts[last];
            if !draft.written.is_empty() && (last == 0 || column > draft.depth / 2) {
                draft.written.extend(["\n ", content]);
                draft.node.hints.extend(own);
                continue;
            }
            if content.chars().all(|it| it == Sketch::GAP || it == ' ') {
                // What it writes has an indentation of its own, so it closes nothing.
                let parent = open.iter().rfind(|at| drafts[**at].depth < 2 * column);
                let node = Node { line: *line, hints: own, ..Node::default() };
                let (parent, written) = (*parent.unwrap_or(&0), Sketch::GAP.into());
                drafts.push(Draft { node, parent, depth: 0, written });
                continue;
            }
            let mut rest = content;
            while open.len() <= 2 * saltern_yaml::MAX_DEPTH {
                let is_item = rest == "-" || rest.starts_with("- ");
                let entry = split_entry(rest).filter(|_| !is_item);
                let depth = 2 * column + usize::from(is_item);
                if rest.len() == content.len() || is_item || entry.is_some() {
                    while open.len() > 1 && drafts[open[open.len() - 1]].depth >= depth {
                        open.pop();
                    }
                    let parent = open[open.len() - 1];
                    if is_item || entry.is_some() || !drafts[parent].node.children_may_be_text() {
                        let key = entry.map(|(key, _)| unquoted(key));
                        let node = Node { line: *line, key, is_item, ..Node::default() };
                        open.push(drafts.len());
                        drafts.push(Draft { node, parent, depth, written: String::new() });
                    }
                }
                if !is_item {
                    let draft = &mut drafts[open[open.len() - 1]];
                    draft.written += without_anchor(entry.map_or(rest, |(_, value)| value));
                    draft.node.hints.extend(own);
                    break;
                }
                let inner = rest[1..].trim_start();
                column += rest.len() - inner.len();
                rest = inner;
            }
        }
        while let Some(Draft { mut node, parent, written, .. }) = drafts.pop() {
            node.children.reverse();
            node.take(&written);
            match drafts.get_mut(parent) {
                Some(parent) => parent.node.children.push(node),
                None => return node,
            }
        }
        Self::default()
    }

    /// Whether a bare line below it is its value. The root's is a document in flow style.
    fn children_may_be_text(&self) -> bool {
        self.key.is_some() || self.is_item
    }

    fn take(&mut self, written: &str) {
        if written.is_empty() {
            return;
        }
        // An alias, for one, cannot be read alone.
        let unread = || format!("{written}{}", Sketch::GAP).into();
        self.fill(saltern_yaml::load(written).unwrap_or_else(|_| unread()));
    }

    fn fill(&mut self, value: Value) {
        let line = self.line;
        let child = |key: Option<Value>, value| {
            let (is_item, key) = (key.is_none(), key.map(|key| key.to_string()));
            let mut node = Self { line, key, is_item, ..Self::default() };
            node.fill(value);
            node
        };
        match value {
            Value::List(items) if !items.is_empty() => {
                self.children.extend(items.into_iter().map(|item| child(None, item)));
            }
            Value::Map(map) if !map.is_empty() => {
                self.children.extend(map.into_iter().map(|(key, value)| child(Some(key), value)));
            }
            scalar => self.value = scalar,
        }
    }

    /// The whole of a text that is in flow style, as JSON is.
    pub fn unwrapped(mut self) -> Self {
        match self.children.first() {
            Some(first) if first.key.is_none() && !first.is_item && !first.children.is_empty() => {
                self.children.swap_remove(0)
            }
            _ => self,
        }
    }

    pub fn name(&self) -> &str {
        self.key.as_deref().unwrap_or_default()
    }

    pub fn text(&self) -> Option<&str> {
        self.value.as_str()
    }

    /// The entries of its mapping, or of the mappings in its list.
    pub fn entries(&self) -> impl Iterator<Item = &Self> + Clone {
        let children = self.children.iter().flat_map(|child| match child.is_item {
            true => &child.children[..],
            false => std::slice::from_ref(child),
        });
        children.filter(|child| child.key.is_some())
    }

    pub fn entry(&self, name: &str) -> Option<&Self> {
        self.entries().find(|entry| entry.name() == name)
    }

    /// The items of its list that are text.
    pub fn words(&self) -> impl Iterator<Item = (&Self, &str)> {
        self.children.iter().filter(|it| it.is_item).filter_map(|it| Some((it, it.text()?)))
    }

    /// Itself and all below it, the nearest first.
    pub fn all(&self) -> Vec<&Self> {
        let (mut all, mut done) = (vec![self], 0);
        while let Some(node) = all.get(done).copied() {
            all.extend(&node.children);
            done += 1;
        }
        all
    }

    /// A line on which an expression writes entries or items.
    pub fn is_gap(&self) -> bool {
        self.key.is_none() && !self.is_item && self.text().is_some_and(is_computed)
    }

    pub fn has_gaps(&self) -> bool {
        self.text().is_some_and(is_computed)
            || self.children.iter().any(|it| is_computed(it.name()) || it.has_gaps())
    }

    pub fn to_value(&self) -> Value {
        match self.children.first() {
            None => self.value.clone(),
            Some(first) if first.is_item => self.children.iter().map(Self::to_value).collect(),
            Some(_) => Map::from_iter(self.entries().map(|it| (it.name(), it.to_value()))).into(),
        }
    }
}

fn split_entry(text: &str) -> Option<(&str, &str)> {
    let start = match text.chars().next()? {
        quote @ ('"' | '\'') => text[1..].find(quote)? + 1,
        '[' | '{' | '#' => return None,
        _ => 0,
    };
    let ends_key = |at: &usize| text[at + 1..].chars().next().is_none_or(char::is_whitespace);
    let colon = text[start..].match_indices(':').map(|(at, _)| start + at).find(ends_key)?;
    (!text[start..colon].contains(" #")).then(|| (text[..colon].trim(), text[colon + 1..].trim()))
}

fn unquoted(key: &str) -> String {
    let bare = |quote| key.strip_prefix(quote)?.strip_suffix(quote);
    bare('"').or_else(|| bare('\'')).unwrap_or(key).into()
}

/// Empty if only an anchor or a comment stands where the value would.
fn without_anchor(value: &str) -> &str {
    let value = match value.starts_with('&') {
        true => value.split_once(' ').map_or("", |(_, rest)| rest.trim_start()),
        false => value,
    };
    if value.starts_with('#') { "" } else { value }
}
