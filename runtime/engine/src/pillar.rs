//! Compiles one minion's pillar. It needs no job: only roots, options, the minion and a renderer.

use foldhash::HashMap;
use saltern_core::{CallError, Diagnostic, Location};
use saltern_render::{Live, MergeStrategy, under_one_memory_limit};
use saltern_value::{Map, Value, glob};

use crate::git::{Snapshot, Wanted};
use crate::roots::{Found, Roots};
use crate::target::Minion;
use crate::top::Top;

/// How deep includes may nest.
const MAX_DEPTH: usize = 100;
/// How many files an environment may render: includes with ever new `defaults` multiply.
const MAX_FILES: usize = 100_000;

/// Renders a file, given its environment, its SLS name, and further variables or null.
pub(crate) type Render<'a> = &'a dyn Fn(&str, &str, &Found, Live) -> Result<Value, CallError>;

pub(crate) struct Compiled {
    pub data: Live,
    /// Each as the minion is told of it, and in full for the log.
    errors: Vec<(String, String)>,
}

impl Compiled {
    fn add(&mut self, later: Self, options: &Map) -> Result<(), CallError> {
        self.errors.extend(later.errors);
        merge(&self.data, &later.data, options)
    }

    /// Logs the errors, and gives the pillar with them under `_errors`.
    pub fn report(self) -> Live {
        self.errors.iter().for_each(|(_, detail)| tracing::error!("Pillar render error: {detail}"));
        if !self.errors.is_empty() {
            self.data.insert(
                "_errors",
                Live::list(self.errors.into_iter().map(|(told, _)| told.into())),
            );
        }
        self.data
    }
}

/// Compiles one tree, or only one environment of it. Its templates see the given data as the pillar.
pub(crate) type CompileTree<'a> =
    &'a dyn Fn(Option<(Roots, &str)>, &Live) -> Result<Compiled, CallError>;

/// The pillar roots and the git pillar, merged in the config's order, with `overrides` over them.
/// `known` is what templates see of the pillar. With `ext_pillar_first`, those of the roots also see git's.
pub(crate) fn compile(
    roots: &Roots,
    git: &Snapshot,
    options: &Map,
    (known, overrides): (&Live, &Live),
    compile_tree: CompileTree<'_>,
) -> Result<Compiled, CallError> {
    let (pillarenv, saltenv) = (pillarenv(options), named(options, "saltenv"));
    let wanted = Wanted { pillarenv: pillarenv.as_deref(), saltenv: saltenv.as_deref() };
    let mut external = Compiled { data: Live::map(), errors: Vec::new() };
    let trees = git.pillar_trees(wanted).unwrap_or_else(|error| {
        let message = format!("Failed to load ext_pillar git: {error}");
        external.errors.push((message.clone(), message));
        Vec::new()
    });
    let has_external = !trees.is_empty();
    for (tree, folders) in trees.into_iter().zip(roots.folders().into_iter().cycle()) {
        let environment = tree.environment.clone();
        let roots = folders.with_pillar_tree(tree).into();
        external.add(compile_tree(Some((roots, &environment)), known)?, options)?;
    }
    let whole = if has_external && options["ext_pillar_first"].is_truthy() {
        let seen = external.data.deep_copy()?;
        merge(&seen, known, options)?;
        external.add(compile_tree(None, &seen)?, options)?;
        external
    } else {
        let mut own = compile_tree(None, known)?;
        own.add(external, options)?;
        own
    };
    merge(&whole.data, overrides, options)?;
    Ok(whole)
}

fn named(options: &Map, key: &str) -> Option<String> {
    Some(&options[key]).filter(|name| name.is_truthy()).map(Value::to_string)
}

fn pillarenv(options: &Map) -> Option<String> {
    let from_saltenv =
        named(options, "saltenv").filter(|_| options["pillarenv_from_saltenv"].is_truthy());
    named(options, "pillarenv").or(from_saltenv)
}

fn strategy(options: &Map) -> Result<MergeStrategy, CallError> {
    options["pillar_source_merging_strategy"].as_str().unwrap_or("smart").parse()
}

/// Merges a copy of `layer` into `data`, in time that depends on `layer` alone.
fn merge(data: &Live, layer: &Live, options: &Map) -> Result<(), CallError> {
    let layer = layer.deep_copy()?;
    match strategy(options)? {
        MergeStrategy::Recurse => data.update(&layer, options["pillar_merge_lists"].is_truthy()),
        MergeStrategy::None => data.update(&layer, false),
        MergeStrategy::Overwrite => {
            layer.entries().into_iter().for_each(|(key, value)| data.insert(key, value));
            Ok(())
        }
        MergeStrategy::List => {
            Err(CallError::failed("`pillar_source_merging_strategy` cannot be `list`"))
        }
    }
}

/// What the top files of `roots` give the minion, in all environments or in `only` one.
pub(crate) fn compile_tree(
    roots: &Roots,
    only: Option<&str>,
    options: &Map,
    minion: &Minion<'_>,
    render: Render<'_>,
) -> Result<Compiled, CallError> {
    let (strategy, named) = (strategy(options)?, |key| named(options, key));
    let pillarenv = only.map(String::from).or_else(|| pillarenv(options));
    let environments = match (&pillarenv, strategy) {
        (Some(pillarenv), _) => vec![pillarenv.clone()],
        (None, MergeStrategy::None) => vec![named("saltenv").unwrap_or("base".into())],
        (None, _) => {
            let mut all = roots.environments()?;
            // Under `__env__`, the job's environment exists without being named.
            all.extend(named("saltenv").filter(|saltenv| !all.contains(saltenv)));
            all
        }
    };
    let mut compiler = Compiler {
        roots,
        options,
        render,
        top: Top::default(),
        rendered: HashMap::default(),
        errors: Vec::new(),
    };
    let top = Top::for_pillar(roots, &environments, &|saltenv, file| {
        render(saltenv, "", file, Live::null())
    });
    let matches = top.and_then(|top| {
        compiler.top = match &pillarenv {
            Some(pillarenv) => top.only(pillarenv),
            None => top,
        };
        compiler.top.matches(minion, roots)
    });
    let mut matches = matches.unwrap_or_else(|error| {
        compiler.fail(format!("Rendering Primary Top file failed, render error:\n{error}"));
        Default::default()
    });
    let order = options["env_order"].one_or_many();
    matches.sort_by_cached_key(|saltenv, _| {
        order.iter().position(|name| name == saltenv.as_str()).unwrap_or(usize::MAX)
    });

    let data = Live::map();
    // Each file may be within the limit, and includes with ever new `defaults` make any number.
    under_one_memory_limit(|| {
        matches.iter().try_for_each(|(saltenv, names)| {
            compiler.rendered.clear();
            for name in names {
                for sls in compiler.expand(saltenv, name, false)? {
                    let layer = compiler.file(saltenv, &sls, Live::null(), 0);
                    (layer.and_then(|layer| layer.map_or(Ok(()), |it| merge(&data, &it, options))))
                        .map_err(|error| CallError {
                            message: format!("in the pillar SLS '{sls}': {}", error.message),
                            ..error
                        })?;
                }
            }
            Ok::<_, CallError>(())
        })
    })?;
    Ok(Compiled { data, errors: compiler.errors })
}

struct Compiler<'a> {
    roots: &'a Roots,
    options: &'a Map,
    render: Render<'a>,
    top: Top,
    /// The files of this environment so far, by name and `defaults`. While a file's includes are
    /// being read it stands here without them, which is what ends a cycle. The `defaults` are
    /// printed, since all mappings of one size have the same hash.
    rendered: HashMap<(String, String), Option<Live>>,
    errors: Vec<(String, String)>,
}

impl Compiler<'_> {
    fn fail(&mut self, message: String) {
        self.errors.push((message.clone(), message));
    }

    /// Only the log says where on the master the file is.
    fn fail_at(&mut self, file: &Found, keys: &[String], message: String) {
        let text = file.read_text().unwrap_or_default();
        let location = Location::of_keys(file.to_string(), &text, keys);
        let detail = Diagnostic::new(&message).at(location).to_string();
        self.errors.push((message, detail));
    }

    /// A package's pillar is inert until it is named, so only its own globs can match its files.
    fn expand(
        &self,
        saltenv: &str,
        name: &str,
        is_packaged: bool,
    ) -> Result<Vec<String>, CallError> {
        let matched = match (glob::is_pattern(name), is_packaged) {
            (false, _) => Vec::new(),
            (true, true) => self.roots.glob_sls(saltenv, name)?,
            (true, false) => self.roots.without_packages().glob_sls(saltenv, name)?,
        };
        Ok(if matched.is_empty() { vec![name.into()] } else { matched })
    }

    /// The data of one file with all that it includes; `None` if there is none, or for an error.
    fn file(
        &mut self,
        saltenv: &str,
        sls: &str,
        defaults: Live,
        depth: usize,
    ) -> Result<Option<Live>, CallError> {
        let inherited = defaults.to_value()?;
        let key = (sls.to_owned(), format!("{inherited:?}"));
        if let Some(known) = self.rendered.get(&key) {
            return Ok(known.clone());
        }
        if self.rendered.len() >= MAX_FILES {
            return Err(CallError::failed(format!(
                "the pillar renders over {MAX_FILES} files, at SLS '{sls}'"
            )));
        }
        let Some((found, mut own)) = self.render(saltenv, sls, defaults, depth) else {
            self.rendered.insert(key, None);
            return Ok(None);
        };
        let includes = own.remove("include");
        let mut data = Live::from(own);
        self.rendered.insert(key.clone(), Some(data.clone()));
        match includes {
            None => {}
            Some(Value::List(includes)) => {
                let mut layers = Vec::new();
                for include in &includes {
                    layers.extend(self.include(
                        saltenv,
                        (sls, &inherited),
                        &found,
                        include,
                        depth,
                    )?);
                }
                let includes_win = self.options["pillar_includes_override_sls"].is_truthy();
                layers.insert(if includes_win { 0 } else { layers.len() }, data);
                data = Live::map();
                layers.iter().try_for_each(|layer| merge(&data, layer, self.options))?;
                self.rendered.insert(key, Some(data.clone()));
            }
            Some(_) => {
                let message = format!("Include Declaration in SLS '{sls}' is not formed as a list");
                self.fail_at(&found, &["include".into()], message);
            }
        }
        Ok(Some(data))
    }

    fn render(
        &mut self,
        saltenv: &str,
        sls: &str,
        defaults: Live,
        depth: usize,
    ) -> Option<(Found, Map)> {
        if depth > MAX_DEPTH {
            self.fail(format!("Includes are nested more than {MAX_DEPTH} deep at SLS '{sls}'"));
            return None;
        } else if self.roots.has_environment(saltenv) != Ok(true) {
            self.fail(format!("No matching pillar environment for environment '{saltenv}' found"));
            return None;
        }
        let found = self.roots.find_sls(saltenv, sls);
        let Ok(Some(found)) = found else {
            if let Err(error) = found {
                self.fail(format!("Specified SLS '{sls}' in environment '{saltenv}': {error}"));
            } else if !self.top.may_lack(saltenv, sls) {
                self.fail(format!("Specified SLS '{sls}' in environment '{saltenv}' is not available on the salt master"));
            }
            return None;
        };
        match (self.render)(saltenv, sls, &found, defaults) {
            Ok(Value::Map(data)) => return Some((found, data)),
            Ok(empty) if !empty.is_truthy() => {}
            Ok(_) => {
                self.fail_at(&found, &[], format!("SLS '{sls}' does not render to a dictionary"));
            }
            Err(error) => {
                // The error quotes the file, which may hold other minions' secrets.
                let detail = format!("Rendering SLS '{sls}' failed, render error:\n{error}");
                let told =
                    match self.options.get("pillar_safe_render_error").is_none_or(Value::is_truthy)
                    {
                        true => format!(
                            "Rendering SLS '{sls}' failed. Please see master log for details."
                        ),
                        false => detail.clone(),
                    };
                self.errors.push((told, detail));
            }
        }
        None
    }

    /// The data of one item of `include`: a name, which inherits the file's `defaults`, or a name
    /// with `key` and `defaults`.
    fn include(
        &mut self,
        saltenv: &str,
        (sls, inherited): (&str, &Value),
        from: &Found,
        include: &Value,
        depth: usize,
    ) -> Result<Vec<Live>, CallError> {
        let (name, settings) =
            include.as_map().and_then(|map| map.first()).unwrap_or((include, &Value::Null));
        let defaults = if settings.is_null() { inherited } else { &settings["defaults"] };
        if !name.is_truthy()
            || name.as_list().is_some()
            || [settings, defaults].iter().any(|value| !value.is_null() && value.as_map().is_none())
        {
            let message = format!(
                "An include in SLS '{sls}' is not a name, or a name with `key` and `defaults`"
            );
            self.fail_at(from, &["include".into()], message);
            return Ok(Vec::new());
        }
        let mut layers = Vec::new();
        for included in
            self.expand(saltenv, &absolute_name(&name.to_string(), &from.path), from.is_packaged())?
        {
            let Some(data) =
                self.file(saltenv, &included, defaults.into(), depth + 1)?.filter(Live::is_truthy)
            else {
                continue;
            };
            layers.push(match &settings["key"] {
                key if key.is_truthy() => key
                    .to_string()
                    .rsplit(':')
                    .fold(data, |data, part| Live::from_iter([(part, data)])),
                _ => data,
            });
        }
        Ok(layers)
    }
}

/// `.x` is beside the including file, and each further dot is one folder up.
fn absolute_name(name: &str, from_path: &str) -> String {
    let rest = name.trim_start_matches('.');
    let mut parts: Vec<_> = from_path.split('/').collect();
    let kept = if rest.len() == name.len() {
        0
    } else {
        parts.len().saturating_sub(name.len() - rest.len())
    };
    parts.truncate(kept);
    parts.push(rest);
    parts.join(".").replace('/', ".")
}
