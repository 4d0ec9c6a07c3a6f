//! Gathers SLS files and all that they include into one [`High`].

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use saltern_core::Diagnostic;
use saltern_core::suggest::did_you_mean;
use saltern_value::{Map, Value, glob, map};

use crate::high::{SlsFile, item_key};
use crate::origin::{Origin, Source};
use crate::{Errors, HINTED_ERRORS, HashMap, High, Rendered, Sources, unless_errors};

const FIRST_AUTOMATIC_ORDER: i64 = 10_000;

impl High {
    /// Loads SLS names or patterns, each given with its environment.
    ///
    /// With `auto_order`, states without an `order` are numbered as they are read, a file's includes
    /// before the file.
    pub fn load(
        sources: &dyn Sources,
        wanted: &[(String, String)],
        auto_order: bool,
    ) -> Result<Self, Errors> {
        let mut loader = Loader::new(sources, auto_order);
        for (saltenv, pattern) in wanted {
            for sls in loader.expand(saltenv, pattern) {
                loader.visit(Include { saltenv: saltenv.clone(), sls, written: pattern.clone() });
                loader.follow_includes();
            }
        }
        unless_errors(loader.high, loader.errors)
    }

    /// Loads a template that is in no file root, and what it includes from `saltenv`.
    pub fn load_template(
        sources: &dyn Sources,
        template: Rendered,
        saltenv: &str,
        auto_order: bool,
    ) -> Result<Self, Errors> {
        let mut loader = Loader::new(sources, auto_order);
        loader.open(saltenv, &template.file.clone(), template);
        loader.follow_includes();
        unless_errors(loader.high, loader.errors)
    }
}

struct Loader<'a> {
    sources: &'a dyn Sources,
    high: High,
    errors: Errors,
    next_order: Option<i64>,
    /// By environment and name; `None` for a file that could not be read.
    seen: HashMap<(String, String), Option<usize>>,
    /// What each environment and pattern matches: finding out may walk a whole file root.
    matches: HashMap<(String, String), Vec<String>>,
    /// The chain of includes being followed, outermost first.
    open_files: Vec<OpenFile>,
}

struct OpenFile {
    index: usize,
    origin: Origin,
    declarations: Range<usize>,
    includes: std::vec::IntoIter<Include>,
    /// The include being followed, as written.
    current: String,
}

struct Include {
    saltenv: String,
    sls: String,
    written: String,
}

impl<'a> Loader<'a> {
    fn new(sources: &'a dyn Sources, auto_order: bool) -> Self {
        Self {
            sources,
            high: High::default(),
            errors: Errors::new(),
            next_order: auto_order.then_some(FIRST_AUTOMATIC_ORDER),
            seen: HashMap::default(),
            matches: HashMap::default(),
            open_files: Vec::new(),
        }
    }

    fn follow_includes(&mut self) {
        while let Some(file) = self.open_files.last_mut() {
            if let Some(include) = file.includes.next() {
                let includer = file.index;
                file.current.clone_from(&include.written);
                let included = self.visit(include);
                self.high.files[includer].includes.extend(included);
            } else {
                let declarations = file.declarations.clone();
                self.open_files.pop();
                self.number(declarations);
            }
        }
    }

    /// Opens a file unless it was seen before, and returns its index.
    fn visit(&mut self, include: Include) -> Option<usize> {
        let key = (include.saltenv, include.sls);
        if let Some(&index) = self.seen.get(&key) {
            return index;
        }
        let (saltenv, sls) = &key;
        let rendered = match self.sources.render(saltenv, sls) {
            Ok(Some(rendered)) => Ok(rendered),
            Ok(None) => Err(self.missing(saltenv, sls)),
            Err(mut error) => {
                error.message =
                    format!("Rendering SLS '{saltenv}:{sls}' failed: {}", error.message);
                let includers = self.open_files.iter().rev();
                error.chain.extend(includers.filter_map(|file| file.origin.locate(&file.current)));
                Err(error)
            }
        };
        let index = rendered.map(|rendered| self.open(saltenv, sls, rendered));
        let index = index.map_err(|error| self.errors.push(error)).ok();
        self.seen.insert(key, index);
        index
    }

    fn matching(&mut self, saltenv: &str, pattern: &str) -> Result<&[String], Diagnostic> {
        Ok(match self.matches.entry((saltenv.to_owned(), pattern.to_owned())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(self.sources.matching(saltenv, pattern)?),
        })
    }

    fn missing(&mut self, saltenv: &str, sls: &str) -> Diagnostic {
        let error = match self.open_files.last() {
            Some(includer) => includer.origin.error(
                &includer.current,
                format!("Specified SLS {sls} in saltenv {saltenv} is not available"),
            ),
            None => {
                Diagnostic::new(format!("No matching sls found for '{sls}' in env '{saltenv}'"))
            }
        };
        let hint = if !self.sources.has_environment(saltenv) {
            Some(format!("file_roots has no environment '{saltenv}'"))
        } else if self.errors.len() < HINTED_ERRORS {
            let listed = self.matching(saltenv, "*").unwrap_or_default();
            if sls.contains('.') && listed.iter().any(|name| name == sls) {
                Some("a dot in an SLS name stands for a /: rename the file or folder that has one in its own name".into())
            } else if let Some(name) =
                sls.strip_suffix(".sls").filter(|name| listed.iter().any(|known| known == name))
            {
                Some(format!("leave out the .sls: write {name}"))
            } else {
                did_you_mean(sls, listed.iter().filter(|name| *name != sls))
            }
        } else {
            None
        };
        Diagnostic { hint, ..error }
    }

    fn open(&mut self, saltenv: &str, sls: &str, rendered: Rendered) -> usize {
        let index = self.high.files.len();
        let is_init = rendered.file.ends_with("/init.sls");
        let name = Arc::<str>::from(sls);
        let origin = Origin {
            sls: Some(name.clone()),
            saltenv: Some(saltenv.into()),
            file: Some(index),
            source: Some(Arc::new(Source::new(rendered.file, rendered.text))),
        };
        let mut data = match rendered.data {
            Value::Map(data) => data,
            other => {
                if other.is_truthy() {
                    let message = format!("SLS {sls} does not render to a dictionary");
                    let hint = format!("it renders to {}", other.kind());
                    let error = origin.error(&other.to_string(), message);
                    self.errors.push(error.hint(hint));
                }
                Map::new()
            }
        };
        let mut includes = Vec::new();
        for entry in self.take_list(&mut data, "Include", &origin) {
            match parse_include(&entry, &origin, is_init) {
                Ok(Include { saltenv, sls, written }) => {
                    includes.extend(self.expand(&saltenv, &sls).into_iter().map(|sls| Include {
                        saltenv: saltenv.clone(),
                        sls,
                        written: written.clone(),
                    }));
                }
                Err(error) => self.errors.push(error),
            }
        }
        let exclusions = self.take_list(&mut data, "Exclude", &origin);
        self.high.exclude(exclusions);
        if let Some(extensions) = data.remove("extend") {
            self.high.add_extensions(extensions, &origin, &mut self.errors);
        }
        let first = self.high.declarations.len();
        self.high.add_declarations(data, &origin, &mut self.errors);
        let declarations = first..self.high.declarations.len();
        self.high.files.push(SlsFile {
            sls: name,
            parent: self.open_files.last().map(|file| file.index),
            includes: Vec::new(),
            declares_states: !declarations.is_empty(),
        });
        let includes = includes.into_iter();
        self.open_files.push(OpenFile {
            index,
            origin,
            declarations,
            includes,
            current: String::new(),
        });
        index
    }

    fn take_list(&mut self, data: &mut Map, title: &str, origin: &Origin) -> Vec<Value> {
        let key = title.to_lowercase();
        match data.remove(key.as_str()) {
            Some(Value::List(entries)) => return entries,
            Some(_) => self.errors.push(origin.error(
                &key,
                format!("{title} Declaration in SLS {} is not formed as a list", origin.sls()),
            )),
            None => {}
        }
        Vec::new()
    }

    /// The names that a pattern matches, or else the pattern itself.
    fn expand(&mut self, saltenv: &str, pattern: &str) -> Vec<String> {
        if glob::is_pattern(pattern) {
            match self.matching(saltenv, pattern).map(<[_]>::to_vec) {
                Ok(names) if names.is_empty() => {}
                names => return names.map_err(|error| self.errors.push(error)).unwrap_or_default(),
            }
        }
        vec![pattern.to_owned()]
    }

    fn number(&mut self, declarations: Range<usize>) {
        let Some(order) = &mut self.next_order else { return };
        let declarations = self.high.declarations[declarations].values_mut();
        for body in declarations.flat_map(|declaration| &mut declaration.bodies) {
            if !body.items.iter().any(|item| item_key(item) == Some("order")) {
                body.items.push(map! { "order" => *order }.into());
                *order += 1;
            }
        }
    }
}

/// Reads `name`, `.relative` or `{environment: name}`.
fn parse_include(entry: &Value, origin: &Origin, is_init: bool) -> Result<Include, Diagnostic> {
    let (saltenv, written) = match entry.as_map().and_then(|entry| entry.last()) {
        Some((saltenv, written)) => (saltenv.to_string(), written),
        None => (origin.saltenv().to_owned(), entry),
    };
    let Some(written) = written.as_str() else {
        let message = format!("Badly formatted include {entry} in SLS '{origin}'");
        return Err(origin.error("include", message).hint("write `- name` or `- saltenv: name`"));
    };
    let below = written.trim_start_matches('.');
    let levels = written.len() - below.len();
    let mut parts = Vec::new();
    if levels > 0 {
        parts.extend(origin.sls().split(['.', '/']));
        parts.extend(is_init.then_some("init"));
        let Some(kept) = parts.len().checked_sub(levels) else {
            let message = format!(
                "Attempted relative include of '{written}' within SLS '{origin}' goes beyond top \
                 level package"
            );
            return Err(origin.error(written, message));
        };
        parts.truncate(kept);
    }
    parts.extend((!below.is_empty()).then_some(below));
    Ok(Include { saltenv, sls: parts.join("."), written: written.to_owned() })
}
