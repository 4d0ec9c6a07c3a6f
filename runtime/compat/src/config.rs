//! The keys of a config that a command or a daemon would refuse or ignore.

use std::collections::HashMap;
use std::fs;

use anyhow::Result;
use saltern_core::Diagnostic;
use saltern_core::config::{Config, Role, Survey, Verdict};
use saltern_engine::{Engine, Surroundings, reactor};
use saltern_render::{Renderer, Sketch};
use saltern_value::{Map, Value};

use crate::ConfigCheck;
use crate::outline::Node;
use crate::report::{Place, Report, words};

const OF_ALL: &[ConfigCheck] = &[
    |config| Ok(Engine::new(config.clone(), Surroundings::default()).map(drop)?),
    |config| Ok(Renderer::new(config.opts())?.pipeline("", None).map(drop)?),
    |config| Ok(reactor::engine_options(config).map(drop)?),
    |config| Ok(reactor::configured_files(config).map(drop)?),
];
const OF_MASTER: &[ConfigCheck] = &[
    saltern_api::check_clients,
    |config| saltern_ssh::roster::Roster::file(config).map(drop),
    |config| {
        let has_api = config.written_keys().iter().any(|key| {
            key.starts_with("rest_") && config.get(key).as_map().is_some_and(|it| !it.is_empty())
        });
        if has_api { saltern_api::Settings::read(config).map(drop) } else { Ok(()) }
    },
];
const OF_PROXY: &[ConfigCheck] = &[|config| saltern_minion::configured_driver(config).map(drop)];

pub fn checks(role: Role, further: &[ConfigCheck]) -> Vec<ConfigCheck> {
    match role {
        Role::Master | Role::Spm => {
            [OF_ALL, further, saltern_master::CONFIG_CHECKS, OF_MASTER].concat()
        }
        Role::Minion => [OF_ALL, further, saltern_minion::CONFIG_CHECKS].concat(),
        Role::Proxy => [OF_ALL, further, saltern_minion::CONFIG_CHECKS, OF_PROXY].concat(),
    }
}

/// A config with the outlines of its files.
pub struct Written {
    /// Without what was refused.
    pub config: Config,
    outlines: HashMap<String, Node>,
    overrides: Map,
}

/// What may be told of a YAML error in a file with secrets.
pub fn harmless_detail(detail: &str) -> &'static str {
    let is_tab = detail.split(|it: char| !it.is_alphanumeric()).any(|word| word == "tab");
    if is_tab { ": a tab, where YAML takes only spaces" } else { "" }
}

/// A parser's own words may quote the value that it stopped at.
pub fn without_detail(fault: &Diagnostic) -> String {
    match fault.message.split_once("YAML: ") {
        Some((start, detail)) => format!("{start}YAML{}", harmless_detail(detail)),
        None => words(fault),
    }
}

impl Written {
    pub fn read(
        role: Role,
        folder: Option<&std::path::Path>,
        overrides: Map,
        checks: &[ConfigCheck],
        report: &mut Report,
    ) -> Result<Self> {
        let Survey { config, faults, verdicts } = Survey::read(role, folder, overrides.clone())?;
        let mut outlines = HashMap::new();
        for origin in config.written_keys().into_iter().flat_map(|key| config.origins(key)) {
            outlines.entry(origin.file.clone()).or_insert_with(|| {
                report.has_read(&origin.into());
                let text = fs::read_to_string(&origin.file).unwrap_or_default();
                Node::read(&Sketch::of_text(&text))
            });
        }
        let mut written = Self { config, outlines, overrides };
        for fault in faults {
            let place = fault.location.as_deref().map_or(written.main_file(), Place::from);
            report.error(
                &place,
                without_detail(&fault),
                "correct it: the file's keys are not judged",
            );
        }
        for warning in written.config.warnings() {
            report.warning(&written.place("include", None), warning, "correct the path");
        }
        for Verdict { key, item, is_refusal, said } in verdicts {
            let place = written.place(&key, item.as_ref().map(name_of).as_deref());
            match is_refusal {
                true => report.error(&place, words(&said), "correct it, or remove it"),
                false => report.warning(&place, words(&said), "it can stay, or be removed"),
            }
        }
        checks.iter().for_each(|check| written.satisfy(*check, report));
        Ok(written)
    }

    /// Whether the files or the command line set a key.
    pub fn sets(&self, key: &str) -> bool {
        !self.config.origins(key).is_empty() || self.overrides.contains_key(key)
    }

    fn main_file(&self) -> Place {
        Place::file(self.config.get("conf_file"))
    }

    /// Where a key was last set, or where it has the entry or the item `name`.
    pub fn place(&self, key: &str, name: Option<&str>) -> Place {
        let origins = self.config.origins(key);
        let within = origins.iter().rev().find_map(|origin| {
            let all = self.outlines.get(&origin.file)?.entry(key)?.all();
            let name = name?;
            let node = all[1..].iter().find(|it| it.name() == name || it.text() == Some(name))?;
            Some(Place::from(origin).at(node.line))
        });
        within.or(origins.last().map(Place::from)).unwrap_or_else(|| self.main_file())
    }

    /// Each outline of a key, with its file.
    pub fn nodes<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (Place, &'a Node)> {
        let origins = self.config.origins(key).iter();
        origins.filter_map(move |it| Some((it.into(), self.outlines.get(&it.file)?.entry(key)?)))
    }

    /// A check stops at its first fault. What that is about is taken out, until it finds no more.
    fn satisfy(&mut self, check: ConfigCheck, report: &mut Report) {
        let complaint = |config: &Config| {
            let error = check(config).err()?;
            Some(error.downcast_ref().map_or_else(|| format!("{error:#}"), without_detail))
        };
        while let Some(said) = complaint(&self.config) {
            let cause = said.lines().next().unwrap_or_default();
            let mut keys = self.config.written_keys();
            keys.sort_by_key(|key| !names(cause, key));
            let helps = |config: &Config| complaint(config).as_ref() != Some(&said);
            let Some(key) = keys.into_iter().find(|key| helps(&self.config.replacing(key, None)))
            else {
                return report.error(&self.main_file(), said, "correct the config");
            };
            let value = self.config.git_settings().get(key).unwrap_or(self.config.get(key));
            let mut parts = parts(value).into_iter().filter(|name| names(cause, name));
            let part = parts.find_map(|name| {
                let rest = self.config.replacing(key, Some(without(value, &name)));
                helps(&rest).then_some((name, rest))
            });
            let place = self.place(key, part.as_ref().map(|(name, _)| &**name));
            report.error(&place, &said, "correct it, or remove it");
            self.config = part.map_or_else(|| self.config.replacing(key, None), |(_, rest)| rest);
        }
    }
}

/// Whether a message has `name` as a word.
fn names(message: &str, name: &str) -> bool {
    let is_inner = |letter: char| letter.is_alphanumeric() || letter == '_';
    message.match_indices(name).any(|(at, _)| {
        !message[..at].ends_with(is_inner) && !message[at + name.len()..].starts_with(is_inner)
    })
}

fn name_of(item: &Value) -> String {
    item.as_map().and_then(|map| map.keys().next()).unwrap_or(item).to_string()
}

/// The names of a mapping's entries or a list's items.
fn parts(value: &Value) -> Vec<String> {
    match value {
        Value::Map(map) => map.keys().map(Value::to_string).collect(),
        other => other.as_list().unwrap_or_default().iter().map(name_of).collect(),
    }
}

fn without(value: &Value, name: &str) -> Value {
    match value {
        Value::Map(map) => {
            Map::from_iter(map.iter().filter(|(key, _)| name_of(key) != name)).into()
        }
        other => other.one_or_many().iter().filter(|item| name_of(item) != name).collect(),
    }
}
