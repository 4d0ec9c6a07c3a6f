//! SLS files in memory, and a host whose states do as their arguments say.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use saltern_core::{
    Arguments, CallError, Diagnostic, Function, Outcome, Parameter, ParameterKind, Reply, Scope,
};
use saltern_state::{Errors, Event, High, Host, Plan, Reload, Rendered, Settings, Sources};
use saltern_value::{Map, Value, glob, map};

/// Data or YAML text, by `path` or `saltenv:path`.
pub struct Files(pub Map);

impl Files {
    pub fn load(&self, names: &str) -> Result<High, Errors> {
        let wanted: Vec<_> = names.split(',').map(|sls| ("base".into(), sls.into())).collect();
        High::load(self, &wanted, true)
    }

    pub fn apply(
        &self,
        names: &str,
        host: &Fake,
        settings: &Settings,
        dry_run: bool,
    ) -> Result<Map, Errors> {
        let plan = Plan::compile(self.load(names)?, host, settings)?;
        Ok(plan.run(host, settings, &Scope { dry_run, ..Scope::default() }).into_map())
    }
}

fn prefix(saltenv: &str) -> String {
    if saltenv == "base" { String::new() } else { format!("{saltenv}:") }
}

impl Sources for Files {
    fn render(&self, saltenv: &str, sls: &str) -> Result<Option<Rendered>, Diagnostic> {
        let stem = prefix(saltenv) + &sls.replace('.', "/");
        let paths = [format!("{stem}.sls"), format!("{stem}/init.sls")];
        let Some((path, data)) = paths.iter().find_map(|path| self.0.get_key_value(path.as_str()))
        else {
            return Ok(None);
        };
        let (text, data) = match data {
            Value::Str(text) => (text.clone(), saltern_yaml::load(text).expect("valid YAML")),
            data => (String::new(), data.clone()),
        };
        Ok(Some(Rendered { data, file: format!("salt://{path}"), text }))
    }

    fn matching(&self, saltenv: &str, pattern: &str) -> Result<Vec<String>, Diagnostic> {
        let paths = self.0.keys().filter_map(|path| path.as_str()?.strip_prefix(&prefix(saltenv)));
        let names = paths
            .map(|path| path.trim_end_matches(".sls").trim_end_matches("/init").replace('/', "."));
        let mut names: Vec<_> =
            names.filter(|sls| !sls.contains(':') && glob::matches(pattern, sls)).collect();
        names.sort();
        Ok(names)
    }

    fn has_environment(&self, saltenv: &str) -> bool {
        ["base", "dev"].contains(&saltenv)
    }
}

/// The state modules `fake` and `plain`, which lacks `mod_watch`.
#[derive(Default)]
pub struct Fake {
    /// Optional parameters that the state functions declare.
    pub declared: Vec<&'static str>,
    /// Everything asked of the host, in order.
    pub log: Mutex<Vec<String>>,
    pub arrivals: (Mutex<i64>, Condvar),
}

impl Fake {
    fn note(&self, function: &str, arguments: &dyn std::fmt::Debug, scope: &Scope) {
        let mut line = format!("{function} {arguments:?} in {}", scope.saltenv());
        line.extend(scope.run_as.iter().map(|user| format!(" as {user}")));
        line.extend(scope.umask.map(|umask| format!(" umask {umask:03o}")));
        line.extend(scope.dry_run.then_some(" dry"));
        self.log.lock().unwrap().push(line);
    }

    /// Returns once `count` states have been here, which takes as many threads.
    fn meet(&self, count: i64) -> bool {
        let (arrived, signal) = &self.arrivals;
        let mut arrived = arrived.lock().unwrap();
        *arrived += 1;
        signal.notify_all();
        let waited =
            signal.wait_timeout_while(arrived, Duration::from_secs(60), |now| *now < count);
        !waited.unwrap().1.timed_out()
    }
}

impl Host for Fake {
    fn describe(
        &self,
        function: &str,
        saltenv: Option<&Arc<str>>,
    ) -> Result<Arc<Function>, CallError> {
        if !self.has_state(function, saltenv) {
            return Err(CallError::failed(format!("'{function}' is not available.")));
        }
        let parameters = self.declared.iter().map(|name| Parameter {
            name: (*name).into(),
            doc: String::new(),
            kind: ParameterKind::Optional,
            type_name: String::new(),
            default: Value::Null,
        });
        Ok(Arc::new(Function { parameters: parameters.collect(), ..Function::default() }))
    }

    fn has_state(&self, function: &str, _: Option<&Arc<str>>) -> bool {
        ["fake.run", "fake.mod_watch", "plain.run"].contains(&function)
    }

    fn call_state(
        &self,
        function: &str,
        mut arguments: Map,
        scope: &Scope,
    ) -> Result<Outcome, CallError> {
        self.note(function, &arguments, scope);
        if function == "fake.mod_watch" {
            arguments =
                map! { "changes" => true, "say" => format!("reacted to {}", arguments["sfun"]) };
        }
        if let Some(message) = arguments.get("raise") {
            return Err(CallError::failed(message));
        }
        let has_met = arguments["meet"].as_int().is_none_or(|count| self.meet(count));
        let result = has_met && arguments.get("result").is_none_or(Value::is_truthy);
        let changes = arguments["changes"].is_truthy();
        Ok(Outcome {
            result: Some(result).filter(|_| !(changes && result && scope.dry_run)),
            changes: changes.then_some(("made", "something")).into_iter().collect(),
            comment: arguments.get("say").map_or("ran".into(), Value::to_string),
            extra: Map::new(),
        })
    }

    fn call(
        &self,
        function: &str,
        arguments: Arguments,
        scope: &Scope,
    ) -> Result<Reply, CallError> {
        let Arguments { positional, keywords } = arguments;
        self.note(
            function,
            &Value::from([positional.clone().into(), Value::Map(keywords.clone())]),
            scope,
        );
        match function {
            "cmd.retcode" if keywords["cwd"] == "/missing" => {
                Err(CallError::failed("no such folder"))
            }
            "cmd.retcode" => Ok(i32::from(positional[0] != "exit 0").into()),
            "test.echo" => Ok(positional.first().unwrap_or(&keywords["text"]).into()),
            "test.arg_clean" => Ok(map! { "args" => positional, "kwargs" => keywords }.into()),
            _ => Err(CallError::invalid(format!("'{function}' is not available."))),
        }
    }

    fn path_exists(&self, path: &str, _: &Scope) -> Result<bool, CallError> {
        Ok(["/", "/etc"].contains(&path))
    }

    fn reload(&self, what: Reload) {
        self.log.lock().unwrap().push(format!("reload {what:?}"));
    }

    fn announce(&self, event: Event<'_>, result: &Map) {
        self.log.lock().unwrap().push(format!("announce {event:?} of {}", result["__id__"]));
    }

    fn sleep(&self, duration: Duration) {
        self.log.lock().unwrap().push(format!("sleep {duration:?}"));
    }
}
