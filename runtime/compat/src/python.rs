//! The modules in a file root, and all other Python. The component's own parser reads that, and its
//! own library answers for the imports.

use std::collections::BTreeSet;

use anyhow::Result;
use saltern_core::python::{self, GRAINS_FOLDER, UTILS_FOLDER};
use saltern_core::{ModuleKind, Scope, Template};
use saltern_engine::roots::{self, Found};
use saltern_engine::{loose_folders, synced_folders};
use saltern_render::{Live, Request};
use saltern_value::{Value, map};

use crate::Check;
use crate::catalog::{Side, Source};
use crate::report::{Level, Place};

const READER: &str = include_str!("read_python.py");

pub struct Script {
    pub source: Source,
    pub text: String,
    /// Below a file root, if it is in a folder of modules. Else empty.
    pub path: String,
}

impl Check {
    pub(crate) fn custom_modules(&mut self) -> Result<()> {
        let (files, mut scripts) = (self.catalog.files().clone(), Vec::new());
        let kinds = ModuleKind::ALL.map(|kind| kind.folder().to_owned());
        for folder in BTreeSet::from_iter(synced_folders().chain(kinds)) {
            for saltenv in files.environments()? {
                // A root that cannot be read is reported with its SLS files.
                for path in files.list(&saltenv, &folder).unwrap_or_default().into_keys() {
                    if let Ok(Some(found)) = files.find(&saltenv, &roots::join(&folder, &path)) {
                        scripts.extend(self.module_file(&found, &folder, &saltenv));
                    }
                }
            }
            let loose = loose_folders(&self.config, &folder).filter(|_| takes_python(&folder));
            let loose =
                Vec::from_iter(loose.flat_map(|it| saltern_core::config::expand(it, "*.py")));
            for file in loose {
                let Some((place, text)) = self.read_beside(&file) else { continue };
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                let source = Source { place, saltenv: "base".into(), side: Side::Either };
                scripts.push(Script { source, text, path: roots::join(&folder, &name) });
            }
        }
        self.scripts(&scripts)
    }

    fn module_file(&mut self, found: &Found, folder: &str, saltenv: &str) -> Option<Script> {
        let kind = ModuleKind::ALL.into_iter().find(|kind| kind.folder() == folder);
        if let (Some(kind), Some(name)) = (kind, roots::split(&found.path).1.strip_suffix(".wasm"))
        {
            let scope = Scope { saltenv: Some(saltenv.into()), ..Scope::default() };
            if python::KINDS.contains(&kind)
                && let Err(error) = self.catalog.master.functions(kind, name, &scope)
            {
                self.report.error(&Place::file(found), error, "build it again with salt-extend");
            }
        }
        found.path.strip_suffix(".py")?;
        let (place, text) = self.read(found, saltenv, false)?;
        if !takes_python(folder) {
            let problem = format!("Python modules in {folder} are not supported");
            let fix = match folder {
                "_beacons" => "move it to _modules".into(),
                _ if let Some(kind) = kind => {
                    format!("write a driver with `salt-extend {}`", kind.name())
                }
                _ => "do without it".into(),
            };
            self.report.error(&place, problem, &fix);
            return None;
        }
        let source = Source { place, saltenv: saltenv.into(), side: Side::Either };
        Some(Script { source, text, path: found.path.clone() })
    }

    pub(crate) fn scripts(&mut self, scripts: &[Script]) -> Result<()> {
        if scripts.is_empty() {
            return Ok(());
        }
        self.module_paths.extend(scripts.iter().map(|it| it.path.clone()));
        let files = scripts.iter().map(|it| map! { "path" => &it.path, "text" => &it.text });
        let context = map! { "files" => Value::from_iter(files), "paths" => Value::from_iter(&self.module_paths) };
        let request = Request {
            template: Template::Text { name: "the file".into(), text: READER.into() },
            saltenv: "base".into(),
            sls: None,
            context: Live::from(&Value::from(context)),
        };
        let job = &self.probe.job;
        let read =
            job.renderer()?.data(&request, Some("py"), job.sls_host("base", &Scope::default()));
        let answers = match read {
            Ok(answers) => answers.one_or_many().to_vec(),
            Err(fault) => {
                for script in scripts {
                    self.report.error(
                        &script.source.place,
                        crate::report::words(&fault),
                        "run the check again",
                    );
                }
                vec![Value::Null; scripts.len()]
            }
        };
        scripts.iter().zip(&answers).for_each(|(script, answer)| self.register(script, answer));
        for (Script { source, .. }, answer) in scripts.iter().zip(&answers) {
            let line = |it: &Value| it["line"].as_int().unwrap_or(1) as usize;
            for finding in answer["findings"].as_list().unwrap_or_default() {
                let level =
                    if finding["is_error"].is_truthy() { Level::Error } else { Level::Warning };
                self.report.add(
                    level,
                    &source.place.at(line(finding)),
                    &finding["problem"],
                    &finding["fix"].to_string(),
                );
            }
            for call in answer["calls"].as_list().unwrap_or_default() {
                let kind = if call["is_state"].is_truthy() {
                    ModuleKind::State
                } else {
                    ModuleKind::Execution
                };
                self.function(kind, &call["name"].to_string(), source, line(call));
            }
        }
        Ok(())
    }

    /// Makes a module's functions known under the names that it may take.
    fn register(&mut self, script: &Script, answer: &Value) {
        let Some((folder, file)) = script.path.split_once('/') else { return };
        let kind = python::KINDS.into_iter().find(|kind| kind.folder() == folder);
        let (Some(kind), Some(own)) = (kind, python::module_name(file)) else { return };
        let texts = |list: &[Value]| BTreeSet::from_iter(list.iter().map(Value::to_string));
        let names = answer["names"].as_list().filter(|it| !it.is_empty());
        // A file that takes another name has no functions under its own.
        self.catalog.python.entry((kind, own.into())).or_insert(Some(BTreeSet::new()));
        for name in names.map_or_else(|| [own.to_owned()].into(), texts) {
            if self.catalog.is_built_in(&name) && !self.config.allows_override(&name) {
                let problem =
                    format!("it is not loaded: '{name}' is the name of a built-in module");
                let fix =
                    format!("rename it, or list {name} under `module_overrides` in the config");
                self.report.error(&script.source.place, problem, &fix);
                continue;
            }
            let known = self.catalog.python.entry((kind, name)).or_insert(Some(BTreeSet::new()));
            match (known, answer["functions"].as_list()) {
                (Some(known), Some(functions)) => known.extend(texts(functions)),
                (known, _) => *known = None,
            }
        }
    }
}

fn takes_python(folder: &str) -> bool {
    python::KINDS.iter().any(|kind| kind.folder() == folder)
        || [GRAINS_FOLDER, UTILS_FOLDER].contains(&folder)
}
