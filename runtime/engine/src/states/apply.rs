//! The functions that run states.

use saltern_core::{Arguments, CallError, Diagnostic, Job as _, ModuleKind, Reply, Template};
use saltern_render::{Live, Request};
use saltern_state::{High, Plan, Rendered};
use saltern_value::{Map, Value, map};

use super::disable;
use super::session::{STATE_FAILURE, Session, Step, Stop, names};
use crate::natives::{Call, sync};

pub(super) fn apply(call: &Call) -> Result<Reply, CallError> {
    if call.flag("mods") { sls(call) } else { highstate(call) }
}

pub(super) fn sls(call: &Call) -> Result<Reply, CallError> {
    Session::run(call, |session| {
        disable::check(&names(&call.value("mods")?), &session.settings)?;
        if session.keywords["sync_mods"].is_truthy() {
            sync::for_state_run(&session.job, &[session.job.saltenv()])?;
        }
        session.apply(session.load_mods()?)
    })
}

pub(super) fn sls_id(call: &Call) -> Result<Reply, CallError> {
    Session::run(call, |session| {
        disable::check(&names(&call.value("mods")?), &session.settings)?;
        let (id, mut plan) = (call.text("id_"), session.compile(session.load_mods()?)?);
        if !plan.narrow_to(&id) {
            let (mods, saltenv) = (call.text("mods"), session.job.saltenv());
            let message = format!(
                "No matches for ID '{id}' found in SLS '{mods}' within saltenv '{saltenv}'"
            );
            return Err(CallError::invalid(message).into());
        }
        Ok(session.execute(&plan))
    })
}

pub(super) fn highstate(call: &Call) -> Result<Reply, CallError> {
    Session::run(call, |session| {
        disable::check(&["highstate".into()], &session.settings)?;
        let mut matches = session.top_matches()?;
        if matches.is_empty() {
            return Ok(no_states(
                "No Top file or master_tops data matches found. Please see master log for details.",
            ));
        }
        sync::for_state_run(&session.job, &Vec::from_iter(matches.keys().cloned()))?;
        let whitelist = names(&session.keywords["whitelist"]);
        for listed in matches.values_mut().filter(|_| !whitelist.is_empty()) {
            listed.retain(|sls| whitelist.contains(sls));
        }
        let high = session.load(matches)?;
        if high.is_empty() {
            Ok(no_states("No states found for this minion"))
        } else {
            session.apply(high)
        }
    })
}

fn no_states(comment: &str) -> Reply {
    let result = map! {
        "result" => false,
        "comment" => comment,
        "name" => "No States",
        "changes" => Map::new(),
        "__run_num__" => 0,
    };
    Reply { value: map! { "no_|-states_|-states_|-None" => result }.into(), retcode: STATE_FAILURE }
}

pub(super) fn single(call: &Call) -> Result<Reply, CallError> {
    Session::run(call, |session| {
        let full = call.text("fun");
        let Some((module, function)) = full.split_once('.') else {
            let message = format!("Invalid function passed: '{full}'\nhint: write module.function");
            return Err(CallError::invalid(message).into());
        };
        let mut low = session.keywords.clone();
        low.remove("mock");
        if call.was_given("force") {
            low.insert("force", call.value("force")?);
        }
        low.extend(map! { "state" => module, "fun" => function, "name" => call.value("name")? });
        Ok(session.execute(&Plan::single(low, session)?))
    })
}

pub(super) fn low(call: &Call) -> Result<Reply, CallError> {
    Session::run(call, |session| {
        let Value::Map(low) = call.value("data")? else {
            return Err(call.wrong_type("data", "a mapping").into());
        };
        let Reply { value, retcode } = session.execute(&Plan::single(low, session)?);
        let only = value.as_map().and_then(|results| results.values().next());
        Ok(Reply { value: only.into(), retcode })
    })
}

pub(super) fn high(call: &Call) -> Result<Reply, CallError> {
    Session::run(call, |session| {
        let data = call.value("data")?;
        session.job.files().expect_sources(&session.job.saltenv(), &data);
        session.apply(High::from_value(data)?)
    })
}

pub(super) fn template(call: &Call) -> Result<Reply, CallError> {
    Session::run(call, |session| {
        let path = call.text("tem");
        let path = if path.ends_with(".sls") { path } else { format!("{path}.sls") };
        let text = saltern_core::text::read(&path).map_err(|error| {
            Stop::with_messages([format!("Cannot read the SLS {path}: {error}")])
        })?;
        session.apply_text(path, text)
    })
}

pub(super) fn template_str(call: &Call) -> Result<Reply, CallError> {
    Session::run(call, |session| session.apply_text("<template-str>".into(), call.text("tem")))
}

impl Session<'_> {
    fn apply_text(&self, file: String, text: String) -> Step {
        let saltenv = self.job.saltenv();
        let template = Template::Text { name: file.clone(), text: text.clone() };
        let request = Request {
            template,
            saltenv: saltenv.clone(),
            sls: Some(String::new()),
            context: Live::default(),
        };
        let host = self.job.sls_host(&saltenv, &self.scope);
        let data = self.job.renderer().and_then(|renderer| renderer.data(&request, None, host));
        let data = data.map_err(|error: Diagnostic| vec![error])?;
        self.apply(High::load_template(
            self,
            Rendered { data, file, text },
            &saltenv,
            self.auto_order(),
        )?)
    }

    fn apply(&self, high: High) -> Step {
        Ok(self.execute(&self.compile(high)?))
    }

    /// In an orchestration, an event may come before the state that waits for it has its turn.
    fn listen_ahead(&self, plan: &Plan) {
        const LISTEN: &str = "master.listen";
        if self.scope.dry_run
            || self.job.engine().natives().find(ModuleKind::Execution, LISTEN).is_none()
        {
            return;
        }
        for chunk in plan.listing() {
            if chunk["state"] == "salt" && chunk["fun"] == "wait_for_event" {
                let tag = Arguments::new([chunk["name"].clone()], Map::new());
                // The state itself reports a master that cannot be reached.
                self.job.call(LISTEN, tag, &self.scope).ok();
            }
        }
    }

    fn execute(&self, plan: &Plan) -> Reply {
        self.listen_ahead(plan);
        let mut report = plan.run(self, &self.settings, &self.scope);
        // A daemon's later jobs must not see the host name, addresses or release of before.
        if !self.scope.dry_run && report.has_changes() {
            self.job.engine().refresh_grains();
        }
        let retcode = if report.has_failures() { STATE_FAILURE } else { 0 };
        if self.keywords["terse"].is_truthy() || self.job.options()["state_data"] == "terse" {
            report.make_terse();
        }
        Reply { value: report.into_map().into(), retcode }
    }
}
