//! Runs `#!py` files and `template: py`.

use std::sync::Arc;

use saltern_core::permissions::{Capability, Grants, Permissions};
use saltern_core::{CallError, Scope, python};
use saltern_render::PythonTemplate;
use saltern_sandbox::python::{Role, Script};
use saltern_value::Value;

use super::origin::Sources;
use super::{approved, operators};
use crate::Job;

/// Whose rights a template has.
pub(crate) enum Author<'a> {
    /// A state file, or a template that the operator's own call names.
    States,
    Pillar,
    Module(&'a Arc<Grants>),
}

impl Job {
    pub(crate) fn run_python_template(
        &self,
        template: PythonTemplate<'_>,
        author: Author<'_>,
        scope: &Scope,
    ) -> Result<Value, CallError> {
        let PythonTemplate { name, path, saltenv, text, variables } = template;
        let (name, found) = match (path, &author) {
            (None, _) => (name.to_owned(), None),
            (Some(path), Author::Pillar) => {
                (format!("pillar://{path}"), self.pillar_files().find(saltenv, path)?)
            }
            (Some(path), _) => (format!("salt://{path}"), self.files().find(saltenv, path)?),
        };
        let is_pillar = matches!(author, Author::Pillar);
        // A built-in such as `file` renders for the state's author, who must not inherit its reach.
        let lender = match author {
            Author::Module(grants) if scope.has_foreign_caller || !reaches_all_of_salt(grants) => {
                Some(grants)
            }
            _ => None,
        };
        let config = self.engine().config();
        let (manifest, granted) = match found.as_ref().filter(|found| found.is_packaged()) {
            None => operators(config, std::slice::from_ref(&name)),
            Some(file) => {
                // spm shows nothing of a package's pillar.
                let approved = if is_pillar { None } else { approved(&name, file)? };
                // What nobody agreed to can do as much as the package's Jinja, and no more.
                let as_jinja = || python::operators_manifest(&name, &Permissions::default());
                (approved.unwrap_or_else(as_jinja), None)
            }
        };
        let narrowed = config.module_permissions(&name).cloned().unwrap_or_default();
        let origin = match (lender, &found) {
            (None, _) => Sources::new(self, saltenv, found.and_then(|found| found.package)),
            (Some(_), _) => Sources::none(self),
        };
        let script = Script {
            role: Role::Template,
            path: path.unwrap_or(&name).into(),
            source: text.as_bytes().into(),
            origin: Arc::new(origin),
            granted: granted.filter(|_| lender.is_none()),
        };
        let component = self.python_component(&name)?;
        let module = match lender {
            Some(grants) => component.running_under(script, manifest, grants.clone()),
            None => component.running(script, manifest, narrowed),
        };
        self.instances().render_script(&module, &variables, self.handle(), &scope.enter(&name)?)
    }
}

fn reaches_all_of_salt(grants: &Grants) -> bool {
    let has_all = |capability| grants.check(&[capability], &"*", &|entry| entry == "*").is_ok();
    [Capability::Call, Capability::Pillar, Capability::Config, Capability::Sources]
        .into_iter()
        .all(has_all)
}
