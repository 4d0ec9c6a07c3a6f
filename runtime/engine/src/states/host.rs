//! The engine as the state language sees it.

use std::sync::Arc;
use std::time::Duration;

use saltern_core::{
    Arguments, CallError, Diagnostic, Function, Job as _, ModuleKind, Outcome, Reply, Scope, Store,
    lock, secrets,
};
use saltern_render::{Live, Secrets};
use saltern_state::{Event, Host, Reload, Rendered, Sources};
use saltern_value::{Map, Value, map};

use super::session::Session;

/// The states whose changes are the values that they set. Another's may be an answer that its
/// caller needs, such as a new token.
const LIST_SETTINGS: [&str; 2] = ["environ.", "ini."];

impl Sources for Session<'_> {
    fn render(&self, saltenv: &str, sls: &str) -> Result<Option<Rendered>, Diagnostic> {
        let found = self.job.files().find_sls(saltenv, sls).map_err(Diagnostic::new)?;
        let Some(found) = found else { return Ok(None) };
        let known = self.job.renderer()?.secrets();
        let data = self.job.render_sls(saltenv, sls, &found, Live::default(), &self.scope);
        let data = data.map_err(|error| {
            self.learn_secrets(known);
            known.withhold_line(error)
        })?;
        for include in data["include"].one_or_many().iter().filter_map(Value::as_str) {
            self.job.files().expect_sls(saltenv, include);
        }
        self.job.files().expect_sources(saltenv, &data);
        let text = found.read_text().map_err(Diagnostic::new)?;
        Ok(Some(Rendered { data, file: found.url(), text }))
    }

    fn matching(&self, saltenv: &str, pattern: &str) -> Result<Vec<String>, Diagnostic> {
        self.job.files().glob_sls(saltenv, pattern).map_err(Diagnostic::new)
    }

    fn has_environment(&self, saltenv: &str) -> bool {
        self.job.files().has_environment(saltenv) != Ok(false)
    }
}

impl Session<'_> {
    /// Where the modules of a state from `saltenv` are looked for.
    fn scope_in(&self, saltenv: Option<&Arc<str>>) -> Scope {
        Scope { saltenv: saltenv.or(self.scope.saltenv.as_ref()).cloned(), ..Scope::default() }
    }

    /// Only a run that has a change or an error to show walks the whole pillar.
    fn learn_secrets(&self, known: &Secrets) {
        let mut has_learnt = lock(&self.has_learnt_secrets);
        if !*has_learnt && let Ok(Some(pillar)) = self.job.lookup(Store::Pillar, "") {
            secrets::search(&pillar, &mut |secret| known.remember(secret));
            *has_learnt = true;
        }
    }
}

impl Host for Session<'_> {
    fn describe(
        &self,
        function: &str,
        saltenv: Option<&Arc<str>>,
    ) -> Result<Arc<Function>, CallError> {
        self.job.describe(ModuleKind::State, function, &self.scope_in(saltenv))
    }

    fn has_state(&self, function: &str, saltenv: Option<&Arc<str>>) -> bool {
        self.job.has(ModuleKind::State, function, &self.scope_in(saltenv))
    }

    fn call_state(
        &self,
        function: &str,
        arguments: Map,
        scope: &Scope,
    ) -> Result<Outcome, CallError> {
        let mut outcome = self.job.call_state(function, arguments, scope)?;
        let known = self.job.renderer()?.secrets();
        known.withhold_diffs(&mut outcome.changes, &|| self.learn_secrets(known));
        if LIST_SETTINGS.iter().any(|module| function.starts_with(module))
            && !outcome.changes.is_empty()
        {
            self.learn_secrets(known);
            known.withhold_settings(&mut outcome.changes);
        }
        Ok(outcome)
    }

    fn call(
        &self,
        function: &str,
        arguments: Arguments,
        scope: &Scope,
    ) -> Result<Reply, CallError> {
        self.job.call(function, arguments, scope)
    }

    /// `file.file_exists` would miss folders, sockets and devices.
    fn path_exists(&self, path: &str, scope: &Scope) -> Result<bool, CallError> {
        let arguments = Arguments::new([path.into(), "f".into()], Map::new());
        Ok(self.job.call("file.access", arguments, scope)?.value.is_truthy())
    }

    fn reload(&self, what: Reload) {
        *lock(&self.has_learnt_secrets) &= !matches!(what, Reload::Pillar);
        match what {
            Reload::Grains => self.job.refresh_grains(),
            Reload::Pillar => self.job.refresh_pillar(),
            Reload::Modules => self.job.loader().forget(),
        }
    }

    fn announce(&self, event: Event<'_>, result: &Map) {
        let jid = self.job.jid().map(|jid| format!("{jid}/")).unwrap_or_default();
        let id = self.job.id();
        let mut data = map! { "ret" => result.clone() };
        let tag = match event {
            Event::Named(name) => format!("salt/state_result/{jid}{id}/{name}"),
            Event::Progress { run_number, total } => {
                data.insert("len", total);
                format!("salt/job/{jid}prog/{id}/{run_number}")
            }
        };
        if let Err(error) = self.job.send_event(&tag, Value::Map(data)) {
            tracing::warn!("Cannot send the event {tag}: {error}");
        }
    }

    fn sleep(&self, duration: Duration) {
        // The next call reports a cancellation.
        self.scope.cancellation.sleep(duration).ok();
    }
}
