//! One of apt's sources, in either of the formats of sources.list(5).

use salt::prelude::*;

/// The options whose deb822 names are not just their one-line names in title case.
const RENAMED: [(&str, &str); 9] = [
    ("arch", "Architectures"),
    ("arch+", "Architectures-Add"),
    ("arch-", "Architectures-Remove"),
    ("lang", "Languages"),
    ("lang+", "Languages-Add"),
    ("lang-", "Languages-Remove"),
    ("target", "Targets"),
    ("target+", "Targets-Add"),
    ("target-", "Targets-Remove"),
];

/// It stands for every combination of its types, URIs and suites. A line has one of each.
#[derive(Clone, Default, PartialEq)]
pub struct Source {
    pub types: Vec<String>,
    pub uris: Vec<String>,
    pub suites: Vec<String>,
    pub components: Vec<String>,
    /// As a line has them.
    pub options: Vec<(String, String)>,
    pub is_disabled: bool,
    /// A line's text after its `#`, or a stanza's comment lines without theirs.
    pub comment: String,
}

/// Words, where blanks inside brackets do not end one.
fn words(text: &str) -> Vec<String> {
    let mut is_bracketed = false;
    let ends_word = |c: char| {
        is_bracketed = c == '[' || is_bracketed && c != ']';
        c.is_whitespace() && !is_bracketed
    };
    text.split(ends_word).filter(|word| !word.is_empty()).map(Into::into).collect()
}

fn same(left: &str, right: &str) -> bool {
    left.trim_end_matches('/') == right.trim_end_matches('/')
}

fn has(list: &[String], item: &str) -> bool {
    list.iter().any(|other| same(other, item))
}

fn sorted<T: Ord>(items: &[T]) -> Vec<&T> {
    let mut items: Vec<_> = items.iter().collect();
    items.sort();
    items
}

impl Source {
    /// A line that is commented out is a disabled source.
    pub fn from_line(line: &str) -> Option<Self> {
        let active = line.trim().strip_prefix('#');
        let rest = active.unwrap_or(line);
        let (rest, comment) = rest.split_once('#').unwrap_or((rest, ""));
        let mut words = words(rest).into_iter().peekable();
        let kind = words.next().filter(|kind| kind == "deb" || kind == "deb-src")?;
        let bracket = words.next_if(|word| word.starts_with('[')).unwrap_or_default();
        let options = bracket
            .trim_matches(['[', ']'])
            .split_whitespace()
            .map(|option| option.split_once('=').map(|(name, value)| (name.into(), value.into())));
        Some(Self {
            types: vec![kind],
            options: options.collect::<Option<_>>()?,
            uris: vec![words.next().filter(|uri| uri.contains(':'))?],
            suites: vec![words.next()?],
            components: words.collect(),
            is_disabled: active.is_some(),
            comment: comment.trim_end().into(),
        })
    }

    pub fn from_stanza(lines: &[String]) -> Option<Self> {
        let (mut fields, mut comments) = (Vec::<(String, String)>::new(), Vec::new());
        for line in lines {
            match (line.strip_prefix('#'), fields.last_mut()) {
                (Some(comment), _) => comments.push(comment),
                (_, Some((_, value))) if line.starts_with([' ', '\t']) => {
                    *value += &format!("\n{line}")
                }
                _ => fields.extend(
                    line.split_once(':').map(|(name, value)| (name.into(), value.trim().into())),
                ),
            }
        }
        let mut source = Self { comment: comments.join("\n"), ..Self::default() };
        for (field, value) in fields {
            let renamed = RENAMED.iter().find(|(_, long)| long.eq_ignore_ascii_case(&field));
            match (field.to_lowercase().as_str(), renamed) {
                ("types", _) => source.types = words(&value),
                ("uris", _) => source.uris = words(&value),
                ("suites", _) => source.suites = words(&value),
                ("components", _) => source.components = words(&value),
                ("enabled", _) => source.is_disabled = bool::from_value(value.into()) == Ok(false),
                (_, Some((name, _))) => source.set_option(name, words(&value).join(",")),
                (name, None) => source.set_option(name, value),
            }
        }
        source.axes().iter().all(|axis| !axis.is_empty()).then_some(source)
    }

    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.iter().find(|option| option.0 == name).map(|option| option.1.as_str())
    }

    pub fn set_option(&mut self, name: &str, value: String) {
        match self.options.iter_mut().find(|option| option.0 == name) {
            Some(option) => option.1 = value,
            None => self.options.push((name.into(), value)),
        }
    }

    pub fn architectures(&self) -> Vec<&str> {
        self.option("arch").into_iter().flat_map(|list| list.split(',')).collect()
    }

    pub fn has_architectures_of(&self, other: &Self) -> bool {
        sorted(&self.architectures()) == sorted(&other.architectures())
    }

    fn axes(&self) -> [&Vec<String>; 3] {
        [&self.types, &self.uris, &self.suites]
    }

    fn axes_mut(&mut self) -> [&mut Vec<String>; 3] {
        [&mut self.types, &mut self.uris, &mut self.suites]
    }

    /// One source for each combination.
    pub fn singles(&self) -> Vec<Self> {
        (0..3).fold(vec![self.clone()], |sources, axis| {
            let narrowed = sources.iter().flat_map(|source| {
                self.axes()[axis].iter().map(move |item| {
                    let mut single = source.clone();
                    *single.axes_mut()[axis] = vec![item.clone()];
                    single
                })
            });
            narrowed.collect()
        })
    }

    /// Whether both give apt some of the same lists.
    pub fn overlaps(&self, other: &Self) -> bool {
        let meets = |left: &[String], right: &[String]| left.iter().any(|item| has(right, item));
        self.axes().iter().zip(other.axes()).all(|(own, theirs)| meets(own, theirs))
            && (self.components.is_empty()
                || other.components.is_empty()
                || meets(&self.components, &other.components))
    }

    /// The part that has `other`'s types, URIs and suites, and the sources that make up the rest.
    pub fn split(&self, other: &Self) -> (Self, Vec<Self>) {
        let (mut inside, mut outside) = (self.clone(), Vec::new());
        for axis in 0..3 {
            let mut rest = inside.clone();
            rest.axes_mut()[axis].retain(|item| !has(other.axes()[axis], item));
            inside.axes_mut()[axis].retain(|item| has(other.axes()[axis], item));
            outside.extend((!rest.axes()[axis].is_empty()).then_some(rest));
        }
        (inside, outside)
    }

    /// Equal but for order, comments and a URI's last slash.
    pub fn means_the_same_as(&self, other: &Self) -> bool {
        let others = |source: &Self| -> Vec<_> {
            source.options.iter().filter(|option| option.0 != "arch").cloned().collect()
        };
        let is_within =
            |left: &[String], right: &[String]| left.iter().all(|item| has(right, item));
        self.axes()
            .iter()
            .zip(other.axes())
            .all(|(own, theirs)| is_within(own, theirs) && is_within(theirs, own))
            && sorted(&self.components) == sorted(&other.components)
            && self.has_architectures_of(other)
            && sorted(&others(self)) == sorted(&others(other))
            && self.is_disabled == other.is_disabled
    }

    /// The line of its first combination.
    pub fn line(&self) -> String {
        let options = self.options.iter().map(|(name, value)| format!("{name}={value}"));
        let options = options.collect::<Vec<_>>().join(" ");
        let mut words = Vec::from_iter(self.is_disabled.then(|| "#".to_owned()));
        words.push(self.types[0].clone());
        words.extend((!options.is_empty()).then(|| format!("[{options}]")));
        words.extend([self.uris[0].clone(), self.suites[0].clone()]);
        words.extend(self.components.iter().cloned());
        words.extend((!self.comment.is_empty()).then(|| format!("#{}", self.comment)));
        words.join(" ")
    }

    pub fn stanza(&self) -> String {
        let lists = [
            ("Types", &self.types),
            ("URIs", &self.uris),
            ("Suites", &self.suites),
            ("Components", &self.components),
        ];
        let lists = lists.map(|(field, list)| (field.to_owned(), list.join(" ")));
        let mut options: Vec<_> = self.options.iter().collect();
        // In the order that Salt writes them.
        options.sort_by_key(|(name, _)| (name != "trusted", name != "signed-by"));
        let options = options.into_iter().map(|(name, value)| {
            if let Some((_, field)) = RENAMED.iter().find(|(short, _)| short == name) {
                return ((*field).to_owned(), value.replace(',', " "));
            }
            let titled = name.split('-').map(|word| match word.split_at_checked(1) {
                Some((first, rest)) => first.to_uppercase() + rest,
                None => word.into(),
            });
            (titled.collect::<Vec<_>>().join("-"), value.clone())
        });
        let switch = self.is_disabled.then(|| ("Enabled".to_owned(), "no".to_owned()));
        let fields =
            lists.into_iter().chain(options).chain(switch).filter(|(_, value)| !value.is_empty());
        let comments = self.comment.lines().map(|line| format!("#{line}\n"));
        comments
            .chain(
                fields.map(|(field, value)| format!("{field}: {value}\n").replace(": \n", ":\n")),
            )
            .collect()
    }
}
