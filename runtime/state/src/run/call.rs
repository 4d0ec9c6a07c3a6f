//! Runs one state whose requisites are met: its guards, its function, its checks and its reaction.

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use saltern_core::{CallError, Function, Outcome, Scope};
use saltern_value::{Value, glob, map};

use super::guards::Guards;
use super::report::{self, Finished};
use super::retry::Retry;
use super::slots;
use crate::chunk::Chunk;
use crate::{Host, Reload, Settings};

/// What all the states of a run share.
pub(super) struct Context<'a> {
    pub host: &'a dyn Host,
    pub settings: &'a Settings,
    pub scope: &'a Scope,
    zone: TimeZone,
}

impl<'a> Context<'a> {
    pub fn new(host: &'a dyn Host, settings: &'a Settings, scope: &'a Scope) -> Self {
        Self { host, settings, scope, zone: saltern_core::clock::local_zone() }
    }

    pub fn not_run(&self, result: bool, comment: String) -> Finished {
        let outcome = Outcome { result: Some(result), comment, ..Outcome::default() };
        Finished { outcome, has_run: false, calls: 1, start_time: self.now(), milliseconds: 0.0 }
    }

    fn now(&self) -> String {
        format!("{:.6}", self.zone.to_datetime(Timestamp::now()).time())
    }
}

pub(super) struct Call<'a> {
    context: &'a Context<'a>,
    chunk: &'a Chunk,
    function: Result<Arc<Function>, String>,
    /// The `mod_watch` call, if a watched state changed.
    reaction: Option<(Chunk, Result<Arc<Function>, String>)>,
    /// The arguments about its requisites that either function declares.
    requisites: Vec<(Value, Value)>,
}

impl<'a> Call<'a> {
    pub fn new(
        context: &'a Context<'a>,
        chunk: &'a Chunk,
        reacts: bool,
        describe_requisites: impl FnMut(&Function) -> Vec<(Value, Value)>,
    ) -> Self {
        let function =
            check_enabled(chunk, context.settings).and_then(|()| chunk.signature(context.host));
        let reaction = reacts.then(|| chunk.as_watcher()).map(|watcher| {
            let function = watcher.signature(context.host);
            (watcher, function)
        });
        let functions = function.iter().chain(reaction.iter().flat_map(|(_, function)| function));
        let requisites =
            functions.map(|function| &**function).flat_map(describe_requisites).collect();
        Self { context, chunk, function, reaction, requisites }
    }

    pub fn run(self) -> Finished {
        let scope = self.context.scope;
        let mut first = self.perform(self.chunk, &self.function, scope);
        // A change stands in for the reaction, unless the state says that this one does not.
        let is_forced =
            first.outcome.extra.remove("force_mod_watch").is_some_and(|is| is.is_truthy());
        let Outcome { changes, extra, .. } = &first.outcome;
        let is_settled = first.has_failed()
            || (!changes.is_empty() && !is_forced)
            || extra["skip_watch"].is_truthy();
        match &self.reaction {
            Some((watcher, function)) if !is_settled => {
                let mut reaction = self.perform(watcher, function, scope);
                if is_forced {
                    reaction.outcome = joined(first.outcome, reaction.outcome);
                }
                Finished { calls: first.calls + reaction.calls, ..reaction }
            }
            _ => first,
        }
    }

    /// The dry run that tells a `prereq` whether this state is going to change anything.
    pub fn probe(self) -> Finished {
        let scope = Scope { dry_run: true, ..self.context.scope.clone() };
        self.perform(self.chunk, &self.function, &scope)
    }

    fn perform(
        &self,
        chunk: &Chunk,
        function: &Result<Arc<Function>, String>,
        run: &Scope,
    ) -> Finished {
        let Context { host, settings, .. } = *self.context;
        let (start_time, started) = (self.context.now(), Instant::now());
        let prepared = function
            .as_ref()
            .map_err(CallError::invalid)
            .and_then(|function| Ok((function, chunk.scope(run, function, settings)?)));
        let (outcome, calls) = match prepared {
            Ok((function, scope)) => {
                let attempt = || {
                    let mut outcome = self.attempt(chunk, function, &scope).unwrap_or_else(failure);
                    if chunk.arguments["no_log"].is_truthy() {
                        report::mask(&mut outcome);
                    }
                    outcome
                };
                match Retry::parse(&chunk.arguments["retry"]) {
                    Some(retry) if scope.dry_run => (retry.predict(attempt()), 1),
                    Some(retry) => retry.run(host, &scope, attempt),
                    None => (attempt(), 1),
                }
            }
            Err(error) => (failure(error), 1),
        };
        let milliseconds = started.elapsed().as_micros() as f64 / 1000.0;
        Finished { outcome, has_run: true, calls, start_time, milliseconds }
    }

    fn attempt(
        &self,
        chunk: &Chunk,
        function: &Function,
        scope: &Scope,
    ) -> Result<Outcome, CallError> {
        chunk.warn_of_aggregate(self.context.host);
        let mut guards = Guards::new(self.context.host, chunk, scope);
        let mut outcome = match guards.reason_to_skip()? {
            Some(comment) => {
                let extra = map! { "skip_watch" => true };
                Outcome { result: Some(true), comment, extra, ..Outcome::default() }
            }
            None => self.invoke(chunk, function, scope)?,
        };
        // There is nothing to check yet about a change that a dry run held back.
        if outcome.result.is_some() && !function.declares("check_cmd") {
            guards.check(&mut outcome);
        }
        guards.add_warnings(&mut outcome);
        if !scope.dry_run {
            self.reload(chunk, &outcome);
        }
        Ok(outcome)
    }

    fn invoke(
        &self,
        chunk: &Chunk,
        function: &Function,
        scope: &Scope,
    ) -> Result<Outcome, CallError> {
        let Context { host, settings, .. } = *self.context;
        if settings.mock {
            let comment = "Not called, mocked".to_owned();
            return Ok(Outcome { result: Some(true), comment, ..Outcome::default() });
        }
        let mut arguments = chunk.function_arguments(function, scope);
        slots::fill(arguments.values_mut(), host, scope)?;
        let is_declared = |key: &Value| key.as_str().is_some_and(|key| function.declares(key));
        arguments.extend(self.requisites.iter().filter(|(key, _)| is_declared(key)).cloned());
        let name =
            Some(&arguments["name"]).filter(|name| **name != chunk.arguments["name"]).cloned();
        let outcome = host.call_state(&chunk.full_function(), arguments, scope);
        let mut outcome = outcome.map_err(|error| chunk.locate_misfit(error))?;
        if let Some(name) = name {
            outcome.extra.entry("name".into()).or_insert(name);
        }
        Ok(outcome)
    }

    fn reload(&self, chunk: &Chunk, outcome: &Outcome) {
        let asks = |key: &str| chunk.arguments[key].is_truthy();
        let modules =
            (asks("reload_modules") && !outcome.changes.is_empty()) || asks("force_reload_modules");
        let wishes = [
            (Reload::Grains, asks("reload_grains")),
            (Reload::Pillar, asks("reload_pillar")),
            (Reload::Modules, modules),
        ];
        for (what, _) in wishes.into_iter().filter(|(_, is_wanted)| *is_wanted) {
            self.context.host.reload(what);
        }
    }
}

/// One outcome for two steps, of which the first did not fail.
fn joined(mut first: Outcome, second: Outcome) -> Outcome {
    if second.result != Some(true) {
        first.result = second.result;
    }
    first.changes.extend(second.changes);
    first.extra.extend(second.extra);
    first.comment = format!("{}\n{}", first.comment, second.comment);
    first
}

fn failure(error: CallError) -> Outcome {
    Outcome { result: Some(false), comment: error.message, ..Outcome::default() }
}

fn check_enabled(chunk: &Chunk, settings: &Settings) -> Result<(), String> {
    let mut patterns = settings.disabled_functions.iter();
    patterns.find(|pattern| glob::matches(pattern, &chunk.full_function())).map_or(Ok(()), |pattern| {
        Err(format!(
            "The state function \"{}\" is currently disabled by \"{pattern}\", to re-enable, run \
             state.enable {pattern}.",
            chunk.full_function()
        ))
    })
}
