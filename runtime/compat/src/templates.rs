//! A file's renderers and its Jinja.

use saltern_core::ModuleKind;
use saltern_render::{Sketch, Survey};
use saltern_value::Value;

use crate::Check;
use crate::catalog::{Source, TRY_IT};
use crate::config::harmless_detail;
use crate::outline::{Node, is_computed};
use crate::report::words;

/// The further files that a file names. A path may have gaps.
#[derive(Default)]
pub struct Needs {
    pub templates: Vec<Need>,
    /// The file is itself Python.
    pub is_python: bool,
}

pub struct Need {
    pub path: String,
    pub line: usize,
    pub usage: Usage,
    /// The texts within the expression that computes the path.
    pub hints: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Usage {
    Import { may_be_missing: bool },
    Jinja,
    Python,
}

pub struct Data {
    pub survey: Survey,
    pub outline: Node,
}

impl Check {
    /// Reads a file that a pipeline turns into data. What `has_secrets` is never quoted.
    pub(crate) fn read_data(
        &mut self,
        source: &Source,
        text: &str,
        is_sls: bool,
        has_secrets: bool,
        needs: &mut Needs,
    ) -> Option<Data> {
        let job = self.catalog.master.clone();
        let steps = job.renderer().and_then(|renderer| renderer.pipeline(text, None));
        let steps = steps
            .map_err(|fault| {
                self.report.error(&source.place.of(&fault), words(&fault), "rewrite it")
            })
            .ok()?;
        if steps.contains(&"py") {
            needs.is_python = !steps.contains(&"jinja");
            self.report.unjudged(
                &source.place.at(1),
                "what it gives is computed by Python",
                TRY_IT,
            );
            return None;
        }
        let survey = match steps.iter().any(|step| ["jinja", "stateconf"].contains(step)) {
            true => self.read_jinja(source, text, is_sls, has_secrets, needs)?,
            false => Survey { output: Sketch::of_text(text), ..Survey::default() },
        };
        let written = survey.output.lines.iter().map(|(_, line)| &**line);
        if steps.contains(&"yaml")
            && written.eq(text.split('\n'))
            && let Err(fault) = saltern_yaml::load(text)
        {
            let detail = match has_secrets {
                true => harmless_detail(&fault.message).into(),
                false => format!(": {}", fault.message),
            };
            self.report.error(
                &source.place.at(fault.line),
                format!("invalid YAML{detail}"),
                "correct it",
            );
        }
        Some(Data { outline: Node::read(&survey.output).unwrapped(), survey })
    }

    /// Judges all but its calls, for which it must be known where the template runs.
    pub(crate) fn read_jinja(
        &mut self,
        source: &Source,
        text: &str,
        is_sls: bool,
        has_secrets: bool,
        needs: &mut Needs,
    ) -> Option<Survey> {
        let survey = self.catalog.master.renderer().and_then(|it| it.survey(text, is_sls));
        let survey = survey.map_err(|fault| {
            let said = if has_secrets { "Jinja syntax error".into() } else { words(&fault) };
            self.report.error(
                &source.place.of(&fault),
                said,
                "correct it: the rest of the file is not judged",
            );
        });
        let survey = survey.ok()?;
        for fault in &survey.faults {
            self.report.error(&source.place.of(fault), words(fault), "do without it");
        }
        needs.templates.extend(survey.imports.iter().map(|import| Need {
            path: import.name.clone(),
            line: import.line,
            usage: Usage::Import { may_be_missing: import.may_be_missing },
            hints: Vec::new(),
        }));
        Some(survey)
    }

    pub(crate) fn calls(&mut self, survey: &Survey, source: &Source) {
        let kind = ModuleKind::Execution;
        for call in &survey.functions {
            let (name, place) = (&call.name, source.place.at(call.line));
            if !is_computed(name) && survey.tested.contains(name) {
                if let Err(problem) = self.catalog.find(kind, name, source) {
                    let (problem, hint) = problem.split_once("\nhint: ").unwrap_or((&problem, ""));
                    let mut fix = "the template tests for it: see what it does without".to_owned();
                    if hint.starts_with("`spm install") {
                        fix = format!("{fix}; {hint}");
                    }
                    self.report.warning(&place, problem, &fix);
                }
                continue;
            }
            let Some(function) = self.function(kind, name, source, call.line) else { continue };
            for (key, is_off) in &call.keywords {
                // The value is not known, so a parameter's type cannot be judged.
                let declared = function.parameters.iter().find(|it| it.name == *key);
                if declared.is_none_or(|it| it.doc.starts_with("Not supported"))
                    && let Some(refusal) =
                        self.probe.refusal(kind, name, &function, key, Value::from(!is_off))
                {
                    self.report.error(&place, format!("{name}: {refusal}"), "remove the argument");
                }
            }
        }
    }
}
