//! Finding and importing other templates.

use std::sync::Arc;

use minijinja::value::Object;
use minijinja::{State, Value};

use super::Document;
use super::render::{Render, folder_of, running};
use crate::Live;
use crate::error::{Result, bail, error};
use crate::live::{List, Missing, Undefined, as_text, describe, present};

/// An imported template: its top-level variables and macros, and the text it wrote.
#[derive(Debug)]
pub struct Module {
    exports: Value,
    pub template: usize,
}

impl Module {
    pub fn view(value: &Value) -> Option<&Self> {
        value.downcast_object_ref()
    }

    pub fn text(&self) -> String {
        self.exports.to_string()
    }
}

impl Object for Module {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.exports.get_item(key).ok()
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}

struct Found {
    template: usize,
    tplfile: String,
    tpldir: String,
}

/// The name that minijinja knows the template by; for one that may be missing and is, no names.
pub fn find(state: &mut State, names: &Value, may_be_missing: bool) -> Result {
    let found = first_of(state, names, may_be_missing)?;
    Ok(found.map_or_else(|| List::of([]), |found| found.template.to_string().into()))
}

pub fn as_module(exports: Value, template: &str) -> Value {
    Value::from_object(Module { exports, template: template.parse().unwrap_or_default() })
}

/// Imports without context, inside the macro `isolate`, which hands the result to [`keep`].
pub fn import(state: &mut State, names: &Value, isolate: &Value, may_be_missing: bool) -> Result {
    let Some(Found { template, tplfile, tpldir }) = first_of(state, names, may_be_missing)? else {
        return Ok("".into());
    };
    let render = Render::of(state)?;
    if let Some(module) = render.progress().modules.get(&template) {
        return Ok(module.clone());
    }
    let (name, holder) = (template.to_string(), Live::list([]));
    let tpldot = if tpldir == "." { String::new() } else { tpldir.replace('/', ".") };
    let arguments =
        [name.as_str().into(), holder.0.clone(), tplfile.into(), tpldir.into(), tpldot.into()];
    render.with_inherited(Live::null(), || isolate.call(state, &arguments))?;
    let module = as_module(holder.items().pop().unwrap_or_default().0, &name);
    render.progress().modules.insert(template, module.clone());
    Ok(module)
}

pub fn keep(exports: Value, holder: Value) {
    Live(holder).push(Live(exports));
}

pub fn export(state: &mut State, module: &Value, name: &str, line: usize) -> Result {
    let value = module.get_attr(name)?;
    match Module::view(module) {
        Some(module) if value.is_undefined() => {
            let file = Render::of(state)?.sources.get(module.template).name;
            Render::undefined(
                state,
                Missing::Because(format!("{file} does not define '{name}'")),
                Some(line),
            )
        }
        _ => Ok(value),
    }
}

fn first_of(state: &mut State, names: &Value, may_be_missing: bool) -> Result<Option<Found>> {
    crate::budget::check(0)?;
    let (render, importer) = (Render::of(state)?, running(state));
    let mut tried = Vec::new();
    for name in List::view(names).map_or_else(|| vec![names.clone()], List::items) {
        // In a list of choices Jinja passes over one that is undefined.
        if List::view(names).is_some() && Undefined::view(&name).is_some() {
            continue;
        }
        let Some(name) = as_text(present(&name)?) else {
            bail!("a template's name must be text, not {}", describe(&name));
        };
        if let Some(found) = render.find(name, importer)? {
            return Ok(Some(found));
        }
        tried.push(format!("'{name}'"));
    }
    if !may_be_missing {
        bail!(
            "the template {} was not found in the environment '{}'",
            tried.join(" or "),
            render.saltenv
        );
    }
    Ok(None)
}

impl Render {
    fn find(&self, name: &str, importer: usize) -> Result<Option<Found>> {
        if !matches!(name.split('/').next(), Some("." | "..")) {
            let Some(template) = self.load(name)? else { return Ok(None) };
            let tpldir = Some(folder_of(name)).filter(|folder| !folder.is_empty()).unwrap_or(".");
            self.progress().last_folder = Some(tpldir.to_owned());
            return Ok(Some(Found {
                template,
                tplfile: name.to_owned(),
                tpldir: tpldir.to_owned(),
            }));
        }
        // Salt starts from the template that it loaded last, whichever that was. The importer's
        // own folder is what authors mean, so that comes first.
        let own = self.sources.get(importer).path.map(|path| folder_of(&path).to_owned());
        let last = self.progress().last_folder.clone();
        let last = last.or_else(|| Some(as_text(&self.variable("tpldir")?)?.to_owned()));
        for folder in own.into_iter().chain(last) {
            if let Some(template) = self.load(&format!("{folder}/{name}"))? {
                let tpldir = if folder.is_empty() { ".".to_owned() } else { folder };
                return Ok(Some(Found { template, tplfile: name.to_owned(), tpldir }));
            }
        }
        Ok(None)
    }

    fn load(&self, path: &str) -> Result<Option<usize>> {
        let Some(path) = below_root(path) else { return Ok(None) };
        if let Some(template) = self.progress().found.get(&path) {
            return Ok(Some(*template));
        }
        let Some(text) = self.host.load(&self.saltenv, &path).map_err(error)? else {
            return Ok(None);
        };
        let name = self.host.display_name(&self.saltenv, &path).into();
        let document = Document { name, path: Some(path.as_str().into()), text };
        let template = self.sources.add(document.without_byte_order_mark());
        self.progress().found.insert(path, template);
        Ok(Some(template))
    }
}

/// The path without `.` and `..`, unless it climbs above the root.
pub fn below_root(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/")).filter(|path| !path.is_empty())
}
