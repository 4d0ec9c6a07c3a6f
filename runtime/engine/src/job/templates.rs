//! Renders a job's templates, and decides what each may reach.

use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;
use saltern_core::permissions::{Capability, Grants};
use saltern_core::{CallError, Diagnostic, ModuleKind, RenderRequest, Scope, Store, Template};
use saltern_render::{Host, Live, LiveArguments, PythonTemplate, Renderer, Request};
use saltern_value::{Map, Value, glob};

use super::Job;
use crate::roots::{Found, Roots, Version, split_saltenv};
use crate::{lock, python};

#[derive(Default)]
pub(super) struct Templates {
    renderer: OnceLock<Result<Renderer, Diagnostic>>,
    texts: Mutex<HashMap<Version, Arc<str>>>,
}

/// Whose template it is.
enum Author {
    StateFile,
    PillarFile,
    /// A native function's, which has the rights of whoever could call it.
    Caller,
    Module(Arc<Grants>),
}

struct TemplateHost {
    job: Arc<Job>,
    author: Author,
    scope: Scope,
}

impl Job {
    pub fn renderer(&self) -> Result<&Renderer, Diagnostic> {
        let renderer = &self.shared.templates.renderer;
        let make = || match &self.shared.groundwork {
            Some(shared) => Renderer::sharing(self.options(), shared.templates.clone()),
            None => Renderer::new(self.options()),
        };
        renderer.get_or_init(make).as_ref().map_err(Clone::clone)
    }

    /// What an SLS file may reach, for a caller that drives [`Self::renderer`] itself.
    pub fn sls_host(&self, saltenv: &str, scope: &Scope) -> Arc<dyn Host> {
        self.host(Author::StateFile, saltenv, scope)
    }

    /// Renders a state file. `context` is a mapping of further variables, or null.
    pub fn render_sls(
        &self,
        saltenv: &str,
        sls: &str,
        file: &Found,
        context: Live,
        scope: &Scope,
    ) -> Result<Value, Diagnostic> {
        let (request, host) =
            (sls_request(saltenv, sls, file, context), self.sls_host(saltenv, scope));
        self.files()
            .unless_cut_off(|| self.renderer()?.data(&request, None, host))
            .map_err(Diagnostic::new)?
    }

    pub(super) fn render_pillar_file(
        &self,
        saltenv: &str,
        sls: &str,
        file: &Found,
        context: Live,
        scope: &Scope,
    ) -> Result<Value, Diagnostic> {
        let host = self.host(Author::PillarFile, &self.saltenv(), scope);
        self.renderer()?.data(&sls_request(saltenv, sls, file, context), None, host)
    }

    /// Renders for a native function, through the template's `#!` line or else `pipeline`.
    pub(crate) fn render_for_caller(
        &self,
        request: &Request,
        pipeline: &str,
        scope: &Scope,
    ) -> Result<Value, Diagnostic> {
        let host = self.host(Author::Caller, &request.saltenv, scope);
        let render = || self.renderer()?.data(request, Some(pipeline), host);
        self.files().unless_cut_off(render).map_err(Diagnostic::new)?
    }

    pub(super) fn render_for_module(
        &self,
        request: RenderRequest,
        grants: &Arc<Grants>,
        scope: &Scope,
    ) -> Result<Value, CallError> {
        let RenderRequest { mut template, renderer, context, mut saltenv } = request;
        if let Template::Source(url) = &template {
            let (path, named) = split_saltenv(url, &saltenv);
            (template, saltenv) = (Template::Source(path.into()), named.into());
        }
        // A foreign template that changed the job's own grains or pillar would steer later states.
        let job = if scope.has_foreign_caller { self.isolated() } else { self.handle() };
        let host = job.host(Author::Module(grants.clone()), &saltenv, &scope.enter("a template")?);
        let request = Request { template, saltenv, sls: None, context: context.into() };
        self.files().unless_cut_off(|| match renderer.as_str() {
            "jinja" => Ok(self.renderer()?.text(&request, host)?.into()),
            "py" => Ok(self.renderer()?.python_text(&request, &*host)?.into()),
            pipeline => Ok(self.renderer()?.data(&request, Some(pipeline), host)?),
        })?
    }

    fn host(&self, author: Author, saltenv: &str, scope: &Scope) -> Arc<dyn Host> {
        let scope = Scope { saltenv: Some(saltenv.into()), ..scope.for_state_author() };
        Arc::new(TemplateHost { job: self.handle(), author, scope })
    }
}

fn sls_request(saltenv: &str, sls: &str, file: &Found, context: Live) -> Request {
    Request {
        template: Template::Source(file.path.clone()),
        saltenv: saltenv.into(),
        sls: Some(sls.into()),
        context,
    }
}

impl TemplateHost {
    fn roots(&self) -> &Roots {
        match self.author {
            Author::PillarFile => self.job.pillar_files(),
            _ => self.job.files(),
        }
    }

    fn grants(&self) -> Option<&Grants> {
        match &self.author {
            Author::Module(grants) => Some(grants),
            _ => None,
        }
    }
}

impl Host for TemplateHost {
    fn load(&self, saltenv: &str, path: &str) -> Result<Option<Arc<str>>, CallError> {
        self.grants().map_or(Ok(()), |grants| grants.check_source(path))?;
        let Some(found) = self.roots().find(saltenv, path)? else { return Ok(None) };
        let texts = &self.job.shared.templates.texts;
        if let Some(text) = lock(texts).get(&found.version()) {
            return Ok(Some(text.clone()));
        }
        let text: Arc<str> = found.read_text()?.into();
        let version = found.fetched_version()?;
        lock(texts).insert(version, text.clone());
        Ok(Some(text))
    }

    fn call(&self, function: &str, arguments: LiveArguments) -> Result<Live, CallError> {
        if let Some(grants) = self.grants() {
            // A grant without a pattern of arguments is settled without copying them.
            let is_bare = |entry: &str| !entry.contains(' ') && glob::matches(entry, function);
            if grants.check(&[Capability::Call], &function, &is_bare).is_err() {
                grants.check_call(function, &arguments.to_arguments()?)?;
            }
        }
        // Formulas read their pillar this way, and it does not fail for one that is unavailable.
        if matches!(self.author, Author::StateFile) && function == "config.get" {
            self.job.pillar()?;
        }
        self.job.call_with_live(function, arguments, &self.scope)
    }

    fn has_function(&self, function: &str) -> bool {
        self.job.has(ModuleKind::Execution, function, &self.scope)
    }

    fn store(&self, store: Store) -> Result<Live, CallError> {
        let is_sls = matches!(self.author, Author::StateFile | Author::PillarFile);
        let sees_all = |capability| {
            self.grants().is_none_or(|grants| grants.check_key(capability, "").is_ok())
        };
        match (store, self.grants()) {
            (Store::Pillar, Some(grants)) if !sees_all(Capability::Pillar) => {
                // Only the top-level keys that a grant could lead into are copied.
                let pillar = self.job.pillar()?;
                let near = pillar.keys().into_iter().filter(|key| {
                    let key = key.to_string();
                    let is_near = |entry: &str| {
                        entry == "*" || entry.starts_with(&key) || key.starts_with(entry)
                    };
                    grants.check(&[Capability::Pillar], &key, &is_near).is_ok()
                });
                let pillar = near.filter_map(|key| Some((key.clone(), pillar.get(key)?)));
                let pillar = Live::from_iter(pillar).to_value()?;
                Ok(grants
                    .visible(Capability::Pillar, pillar.as_map().unwrap_or(&Map::new()))
                    .into())
            }
            // The job's own `opts` hold the pillar too.
            (Store::Config, Some(grants))
                if !sees_all(Capability::Config) || !sees_all(Capability::Pillar) =>
            {
                Ok(grants.visible(Capability::Config, self.job.options()).into())
            }
            _ => self.job.variable(store, is_sls),
        }
    }

    fn run_python(&self, template: PythonTemplate<'_>) -> Result<Value, CallError> {
        let author = match &self.author {
            Author::StateFile | Author::Caller => python::Author::States,
            Author::PillarFile => python::Author::Pillar,
            Author::Module(grants) => python::Author::Module(grants),
        };
        self.job.run_python_template(template, author, &self.scope)
    }

    fn local_path(&self, saltenv: &str, path: &str) -> Option<String> {
        Some(self.roots().find(saltenv, path).ok()??.file().ok()?.display().to_string())
    }

    fn display_name(&self, saltenv: &str, path: &str) -> String {
        match self.author {
            Author::PillarFile => self
                .roots()
                .find(saltenv, path)
                .ok()
                .flatten()
                .map_or(path.into(), |found| found.to_string()),
            _ => format!("salt://{path}"),
        }
    }
}
