//! Finds and renders the files that react to an event.

use std::cmp::Reverse;
use std::path::Path;

use saltern_core::config::expand;
use saltern_core::{Diagnostic, Location, SaltUrl, Scope, Template};
use saltern_render::{Guard, Live, Request};
use saltern_value::{Map, Value, glob};

use super::reach::WATCHED_KEYS;
use super::reaction::{self, Reaction};
use crate::Job;

pub struct File {
    pub name: String,
    pub text: String,
    pub saltenv: String,
    /// Below the roots, if it is a file there.
    pub path: Option<String>,
}

/// The files that a path or a `salt://` URL means, either of which may be a glob.
pub fn find(job: &Job, reference: &str) -> Result<Vec<File>, Diagnostic> {
    let mut files = Vec::new();
    if let Some(SaltUrl { path: pattern, saltenv }) = SaltUrl::parse(reference) {
        let (roots, saltenv) = (job.files(), saltenv.unwrap_or("base"));
        let paths = match pattern.find(['*', '?', '[']) {
            Some(at) => {
                let all = roots.starting_with(saltenv, &pattern[..at]).map_err(Diagnostic::new)?;
                let depth = |path: &str| path.matches('/').count();
                let fits =
                    |path: &String| glob::matches(pattern, path) && depth(path) == depth(pattern);
                all.into_keys().filter(fits).collect()
            }
            None => vec![pattern.to_owned()],
        };
        for path in paths {
            if let Some(found) = roots.find(saltenv, &path).map_err(Diagnostic::new)? {
                let (name, text) = (format!("salt://{path}"), found.read_text());
                let text = text.map_err(Diagnostic::new)?;
                files.push(File { name, text, saltenv: saltenv.into(), path: Some(path) });
            }
        }
    } else {
        for path in expand(Path::new("."), reference).into_iter().filter(|path| !path.is_dir()) {
            let name = path.display().to_string();
            let text = saltern_core::text::read(&path)
                .map_err(|error| Diagnostic::new(format!("cannot read {name}: {error}")))?;
            files.push(File { name, text, saltenv: "base".into(), path: None });
        }
    }
    match files.is_empty() {
        true => Err(Diagnostic::new(format!("the reactor file {reference} was not found"))),
        false => Ok(files),
    }
}

impl File {
    /// `event` has the `tag` and the `data`. One faulty reaction stops all of its file.
    pub fn reactions(&self, job: &Job, event: &Value) -> Result<Vec<Reaction>, Diagnostic> {
        let template = match &self.path {
            Some(path) => Template::Source(path.clone()),
            None => Template::Text { name: self.name.clone(), text: self.text.clone() },
        };
        let (saltenv, context) = (self.saltenv.clone(), Live::from(event));
        let request = Request { template, saltenv, sls: None, context };
        // A template's calls are no user's, for whom `pillar.get` would mask its text.
        let scope = Scope { depth: 1, ..Scope::default() };
        let (guard, host) = (Guard::new(event, WATCHED_KEYS), job.sls_host(&self.saltenv, &scope));
        let declared = match job.renderer()?.guarded_data(&request, &guard, host)? {
            Value::Map(declared) => declared,
            Value::Null => Map::new(),
            _ => {
                return Err(Diagnostic::new(
                    "a reactor file must be a mapping of ids to reactions",
                )
                .at(Location::file(&self.name)));
            }
        };
        let mut reactions = Vec::new();
        for (id, body) in &declared {
            reactions.extend(self.read(&guard, id, body)?);
        }
        Ok(reactions)
    }

    fn read(&self, guard: &Guard, id: &Value, body: &Value) -> Result<Vec<Reaction>, Diagnostic> {
        let id = guard.fill(id).to_string();
        let place = self.place_of(&id);
        reaction::read(guard, &id, &place, body).map_err(|fault| {
            let message = format!("the reaction '{id:.200}' {}", fault.message);
            Diagnostic { message, ..fault }.at(place)
        })
    }

    /// The line that declares an id: it is the same up to its colon, or else up to a `{{`.
    fn place_of(&self, id: &str) -> Location {
        let starts =
            || self.text.lines().map(|line| line.trim_start_matches([' ', '"', '\'', '\u{feff}']));
        let is_exact = |line: &str| {
            line.strip_prefix(id).is_some_and(|rest| rest.starts_with([':', '"', '\'']))
        };
        let shared = |(index, line): (usize, &str)| {
            let (start, _) = line.trim_end().strip_suffix(':')?.split_once("{{")?;
            id.starts_with(start).then_some((Reverse(start.len()), index))
        };
        let likeliest = || starts().enumerate().filter_map(shared).min().map(|(_, index)| index);
        let line = starts().position(is_exact).or_else(likeliest);
        Location { line: line.map(|index| index + 1), ..Location::file(&self.name) }
    }
}
