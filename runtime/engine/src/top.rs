//! Top files, for states and for pillar: which SLS files a minion gets from which environment.

use indexmap::{IndexMap, IndexSet};
use saltern_core::{CallError, Diagnostic, Location};
use saltern_value::{Map, Value};

use crate::roots::{Folders, Found, Roots, top_path};
use crate::target::{Matcher, Minion};

/// SLS names or globs by environment, in the order that the top files give them.
pub type Matches = IndexMap<String, Vec<String>>;

/// Renders a top file, or a file that one includes, of an environment.
pub(crate) type Render<'a> = &'a dyn Fn(&str, &Found) -> Result<Value, CallError>;

/// What stands under each target.
type Section = IndexMap<Value, Vec<Value>>;

/// One top file or several merged: a section for each environment.
#[derive(Debug, Default)]
pub struct Top(IndexMap<String, Section>);

/// The top file of each environment, followed by the files that it includes.
type Files = IndexMap<String, Vec<Top>>;

impl Top {
    /// The state top files, merged as the config's `top_file_merging_strategy` says.
    pub(crate) fn for_states(
        roots: &Roots,
        options: &Map,
        render: Render<'_>,
    ) -> Result<Self, CallError> {
        let path = top_path(&options["state_top"]);
        roots.expect("base", path);
        let only = [&options["saltenv"], &options["state_top_saltenv"]]
            .into_iter()
            .find(|name| name.is_truthy());
        let order = options["env_order"].one_or_many().iter().map(Value::to_string);
        let environments = match only {
            Some(name) => vec![name.to_string()],
            None if order.len() > 0 => order.collect(),
            None => roots.environments()?,
        };
        let mut files = read(roots, path, &environments, render)?;
        let mut top = Self::default();
        match options["top_file_merging_strategy"].as_str().unwrap_or("merge") {
            // Base speaks for every environment; another only for itself, and only if base did not.
            "merge" => {
                files.shift_remove("base").into_iter().flatten().for_each(|file| top.replace(file));
                for (saltenv, files) in files {
                    if !top.0.contains_key(&saltenv) {
                        files.iter().for_each(|file| top.replace(file.only(&saltenv)));
                    }
                }
            }
            "same" => {
                let fallback = files.get(options["default_top"].as_str().unwrap_or("base"));
                for (saltenv, own) in &files {
                    let has_own = own.iter().any(|file| !file.0.is_empty());
                    let chosen = if has_own { Some(own) } else { fallback };
                    chosen.into_iter().flatten().for_each(|file| top.replace(file.only(saltenv)));
                }
            }
            "merge_all" => files.into_values().flatten().for_each(|file| top.extend(file)),
            other => {
                return Err(CallError::failed(format!(
                    "`top_file_merging_strategy` is '{other}'\nhint: use merge, same or merge_all"
                )));
            }
        }
        top.0.retain(|saltenv, _| {
            !options["saltenv"].is_truthy() || options["saltenv"].to_string() == *saltenv
        });
        Ok(top)
    }

    /// The pillar top files, with targets sorted by their `order`.
    pub(crate) fn for_pillar(
        roots: &Roots,
        environments: &[String],
        render: Render<'_>,
    ) -> Result<Self, CallError> {
        let mut top = Self::default();
        read(roots, roots.folders().map_or("top.sls", Folders::top_path), environments, render)?
            .into_values()
            .flatten()
            .for_each(|file| top.replace(file));
        let order = |items: &[Value]| {
            option(items, "order").and_then(|order| order.to_string().parse().ok()).unwrap_or(0_i64)
        };
        for section in top.0.values_mut() {
            section.sort_by_cached_key(|_, items| order(items));
        }
        Ok(top)
    }

    pub(crate) fn only(&self, saltenv: &str) -> Self {
        Self(
            self.0
                .get(saltenv)
                .map(|section| (saltenv.into(), section.clone()))
                .into_iter()
                .collect(),
        )
    }

    /// Adds the targets of `other`, which replace equal ones.
    fn replace(&mut self, other: Self) {
        for (saltenv, section) in other.0 {
            self.0.entry(saltenv).or_default().extend(section);
        }
    }

    /// Adds the targets of `other`, joining the lists of equal ones.
    fn extend(&mut self, other: Self) {
        for (saltenv, section) in other.0 {
            for (target, items) in section {
                self.0.entry(saltenv.clone()).or_default().entry(target).or_default().extend(items);
            }
        }
    }

    /// As a top file has it.
    pub fn into_value(self) -> Value {
        Map::from_iter(self.0.into_iter().map(|(name, section)| (name, Map::from_iter(section))))
            .into()
    }

    pub fn is_empty(&self) -> bool {
        self.0.values().all(Section::is_empty)
    }

    pub fn matches(&self, minion: &Minion<'_>, roots: &Roots) -> Result<Matches, CallError> {
        let mut matches = IndexMap::new();
        for (saltenv, section) in &self.0 {
            for (target, items) in section {
                collect(minion, roots, saltenv, target, items, &mut matches)?;
            }
        }
        Ok(matches.into_iter().map(|(saltenv, names)| (saltenv, Vec::from_iter(names))).collect())
    }

    /// Whether a target that has `ignore_missing` lists `sls`.
    pub(crate) fn may_lack(&self, saltenv: &str, sls: &str) -> bool {
        self.0.get(saltenv).into_iter().flat_map(Section::values).any(|items| {
            option(items, "ignore_missing").is_some_and(Value::is_truthy)
                && items.iter().any(|item| item == sls)
        })
    }

    /// Checks the shape of a rendered file, and gives it with the names that it includes.
    /// After an error, `keys` lead to what is at fault.
    fn parse(rendered: Value, keys: &mut Vec<String>) -> Result<(Self, Vec<String>), String> {
        let mut sections = mapping(rendered, "it")?;
        let includes = sections.remove("include").unwrap_or_default();
        let mut top = Self::default();
        for (saltenv, section) in sections {
            *keys = vec![saltenv.to_string()];
            for (target, items) in mapping(section, &format!("the environment '{saltenv}'"))? {
                keys.splice(1.., [target.to_string()]);
                let items = match items {
                    Value::List(items) => items,
                    other => {
                        return Err(format!(
                            "the target '{target}' holds {}, not a list of SLS names",
                            other.kind()
                        ));
                    }
                };
                if let Some(item) =
                    items.iter().find(|item| item.as_list().is_some() || !item.is_truthy())
                {
                    return Err(format!(
                        "the target '{target}' lists {item:?}, which is no SLS name"
                    ));
                }
                top.0.entry(saltenv.to_string()).or_default().insert(target, items);
            }
        }
        Ok((top, includes.one_or_many().iter().map(Value::to_string).collect()))
    }
}

fn mapping(value: Value, what: &str) -> Result<Map, String> {
    match value {
        Value::Null => Ok(Map::new()),
        Value::Map(map) => Ok(map),
        other => Err(format!("{what} holds {}, not a mapping", other.kind())),
    }
}

/// The last `- NAME: value` among a target's items.
fn option<'a>(items: &'a [Value], name: &str) -> Option<&'a Value> {
    items.iter().rev().find_map(|item| item.get(name))
}

fn read(
    roots: &Roots,
    path: &str,
    environments: &[String],
    render: Render<'_>,
) -> Result<Files, CallError> {
    // What a machine gets is the operator's to say, so no part of a top file comes from a package.
    let roots = roots.without_packages();
    let mut files = Files::new();
    environments.iter().for_each(|saltenv| roots.expect(saltenv, path));
    for saltenv in environments {
        let mut queue = Vec::from_iter(roots.find(saltenv, path)?);
        let mut tops = Vec::new();
        while let Some(file) = queue.get(tops.len()).cloned() {
            let malformed =
                |reason| CallError::failed(format!("the top file {file} is malformed: {reason}"));
            let mut keys = Vec::new();
            let (top, includes) =
                Top::parse(render(saltenv, &file)?, &mut keys).map_err(|reason| {
                    let text = file.read_text().unwrap_or_default();
                    Diagnostic::new(format!("the top file is malformed: {reason}"))
                        .at(Location::of_keys(file.to_string(), &text, &keys))
                })?;
            for include in includes {
                for sls in roots.expand_sls(saltenv, &include)? {
                    let missing =
                        || malformed(format!("it includes '{sls}', which does not exist"));
                    let included = roots.find_sls(saltenv, &sls)?.ok_or_else(missing)?;
                    if !queue.iter().any(|known| known.path == included.path) {
                        queue.push(included);
                    }
                }
            }
            tops.push(top);
        }
        files.insert(saltenv.clone(), tops);
    }
    Ok(files)
}

fn collect(
    minion: &Minion<'_>,
    roots: &Roots,
    saltenv: &str,
    target: &Value,
    items: &[Value],
    matches: &mut IndexMap<String, IndexSet<String>>,
) -> Result<(), CallError> {
    let matcher =
        option(items, "match").map_or(Ok(Matcher::Compound), |name| name.to_string().parse());
    let faulty = |error| CallError::failed(format!("in the top file's target '{target}': {error}"));
    let matcher = matcher.map_err(faulty)?;
    // The nodegroups are the master's, and a machine without one may share its top file.
    let is_match = match matcher == Matcher::Nodegroup || target.to_string().contains("N@") {
        true => minion.matches(matcher, target, ":"),
        false => minion.matches_or_fails(matcher, target, ":"),
    };
    let located = |error: CallError| match error.kind {
        saltern_core::ErrorKind::InvalidArguments => faulty(error),
        _ => error,
    };
    if !is_match.map_err(located)? {
        return Ok(());
    }
    matches.entry(saltenv.into()).or_default();
    for item in items {
        let Value::Map(options) = item else {
            matches[saltenv].insert(item.to_string());
            continue;
        };
        for (key, value) in options {
            match (key.to_string(), value) {
                (key, Value::Map(narrower)) if key == "subfilter" => {
                    for (target, items) in narrower {
                        collect(minion, roots, saltenv, target, items.one_or_many(), matches)?;
                    }
                }
                (other, sls)
                    if !["match", "order", "ignore_missing"].contains(&other.as_str())
                        && roots.has_environment(&other)? =>
                {
                    matches.entry(other).or_default().insert(sls.to_string());
                }
                _ => {}
            }
        }
    }
    Ok(())
}
