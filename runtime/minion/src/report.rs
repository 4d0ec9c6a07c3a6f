//! Calls a job's functions, and words what came of them as Salt's minion does.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};

use saltern_core::{
    Arguments, CallError, ErrorKind, Job as _, ModuleKind, ParameterKind, Scope, Store,
};
use saltern_engine::Job;
use saltern_engine::resource::Returned;
use saltern_value::{Map, Value, map};

use crate::order::{Order, Origin};

/// In grains or a pillar: whether jobs are refused, and the functions that still run.
pub(crate) const BLACKOUT_KEYS: [&str; 2] = ["minion_blackout", "minion_blackout_whitelist"];

/// What one function came to.
pub(crate) struct Report(Returned);

impl From<Returned> for Report {
    fn from(returned: Returned) -> Self {
        Self(returned)
    }
}

impl From<Report> for Returned {
    fn from(report: Report) -> Self {
        report.0
    }
}

impl Report {
    pub fn success(value: impl Into<Value>) -> Self {
        Self(Returned { value: value.into(), ..Returned::default() })
    }

    fn failure(value: impl Into<Value>) -> Self {
        Self(Returned { value: value.into(), retcode: 1, outputter: Some("nested".into()) })
    }

    pub fn error(message: impl std::fmt::Display) -> Self {
        Self::failure(format!("ERROR: {message}"))
    }

    fn refusal(function: &str, message: impl std::fmt::Display) -> Self {
        Self::failure(format!("ERROR executing '{function}': {message}"))
    }

    pub fn crash(message: impl std::fmt::Display) -> Self {
        Self::failure(format!("The minion function caused an exception: {message}"))
    }

    pub fn panic(payload: &(dyn Any + Send)) -> Self {
        let reason = payload.downcast_ref::<String>().map(String::as_str);
        Self::crash(reason.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic"))
    }

    pub fn blackout(function: &str) -> Self {
        Self::refusal(
            function,
            "Minion in blackout mode. Set 'minion_blackout' to False in pillar or grains to resume \
             operations. Only saltutil.refresh_pillar allowed in blackout mode.",
        )
    }

    /// The part of a return that says how the job went.
    pub fn into_fields(self) -> Map {
        let Returned { value, retcode, outputter } = self.0;
        let mut fields =
            map! { "success" => retcode == 0, "return" => value, "retcode" => retcode };
        fields.extend(outputter.map(|name| ("out".into(), name.into())));
        fields
    }
}

/// For the master's metrics: the sandbox's denials in this process that no return has told of.
pub(crate) fn new_denials() -> Option<(Value, Value)> {
    static REPORTED: AtomicU64 = AtomicU64::new(0);
    let all = saltern_engine::denials();
    let new = all.saturating_sub(REPORTED.fetch_max(all, Ordering::Relaxed));
    (new > 0).then(|| ("sandbox_denials".into(), Value::Int(new.cast_signed())))
}

/// The documentation of the functions that `pattern` names.
pub fn docs(job: &Job, pattern: &str) -> Result<Map, CallError> {
    let answer = job.run("sys.doc", Arguments::new([pattern.into()], Map::new()))?;
    Ok(answer.reply.value.as_map().cloned().unwrap_or_default())
}

/// For a function that does not exist: the error among the docs of those whose names start so.
pub fn near_docs(job: &Job, function: &str, error: &CallError) -> Option<Map> {
    let mut docs = docs(job, &format!("{function}*")).ok().filter(|docs| !docs.is_empty())?;
    docs.insert(function, &error.message);
    Some(docs)
}

/// Runs the order's function, or each of its list, and gives [`Report::into_fields`] for them.
pub(crate) fn run(job: &Job, order: &Order) -> Map {
    run_each(order, job.options()["multifunc_ordered"].is_truthy(), &|function, given| {
        if order.origin != (Origin::Config { is_returned: false }) && is_blacked_out(job, function)
        {
            return Report::blackout(function);
        }
        answer(job, function, &|| order.arguments(given))
    })
}

/// As [`run`], with `call` given each function and its arguments.
pub(crate) fn run_each(
    order: &Order,
    is_ordered: bool,
    call: &dyn Fn(&str, &Value) -> Report,
) -> Map {
    let executors = order.load["module_executors"].one_or_many();
    let call = |function: &str, given| match executors.iter().find(|name| *name != "direct_call") {
        Some(name) => Report::refusal(function, format_args!("Executor '{name}' is not available")),
        None => call(function, given),
    };
    let Value::List(functions) = order.function() else {
        return call(&order.function().to_string(), &order.load["arg"]).into_fields();
    };
    let given = order.load["arg"].one_or_many();
    if given.len() != functions.len() {
        return Report::error("a list of functions needs a list of arguments for each")
            .into_fields();
    }
    let reports: Vec<_> = std::iter::zip(functions, given)
        .map(|(function, given)| call(&function.to_string(), given).into_fields())
        .collect();
    let column = |key: &str| {
        let values = reports.iter().map(|fields| &fields[key]);
        match is_ordered {
            true => Value::from_iter(values),
            false => Map::from_iter(functions.iter().zip(values)).into(),
        }
    };
    ["return", "retcode", "success"].into_iter().map(|key| (key, column(key))).collect()
}

/// Calls one function on this thread. `arguments` is asked again only to word an error.
pub(crate) fn answer(job: &Job, function: &str, arguments: &dyn Fn() -> Arguments) -> Report {
    match job.run_on_this_thread(function, arguments()) {
        Ok(answer) => Report(Returned {
            retcode: answer.retcode(),
            outputter: answer.outputter.map(String::from),
            value: answer.reply.value,
        }),
        Err(error) => explain(job, function, &arguments(), error),
    }
}

/// Whether the grains or the pillar behind `read` have a blackout that stops `function`.
pub(crate) fn forbids(
    function: &str,
    read: &dyn Fn(&str) -> Result<Value, CallError>,
) -> Result<bool, CallError> {
    let [switch, exceptions] = BLACKOUT_KEYS;
    Ok(function != "saltutil.refresh_pillar"
        && read(switch)?.is_truthy()
        && !read(exceptions)?.one_or_many().iter().any(|name| name == function))
}

/// Grains or a pillar that cannot be had do not count: it takes a job to repair them.
pub(crate) fn is_blacked_out(job: &Job, function: &str) -> bool {
    let engine = job.engine();
    // A proxy's first pillar waits for its device, and a job that hangs there must be in reach.
    if engine.device().is_some()
        && engine.last_pillar().is_none()
        && crate::natives::controls_jobs(&function.into())
    {
        return false;
    }
    let in_store =
        |store| forbids(function, &|key| Ok(job.lookup(store, key)?.unwrap_or_default()));
    let by_grains = || match engine.device() {
        Some(_) => {
            let grains = engine.grains_at_hand()?;
            forbids(function, &|key| grains.get(key).unwrap_or_default().to_value())
        }
        None => in_store(Store::Grains),
    };
    // Read in place, since a job's own pillar is a whole copy.
    let by_pillar = || match job.kept_pillar()? {
        Some(pillar) => forbids(function, &|key| Ok(pillar[key].clone())),
        None => in_store(Store::Pillar),
    };
    let known = |found: Result<bool, CallError>| {
        found.inspect_err(|error| tracing::error!("cannot look for a blackout: {error}"))
    };
    function != "saltutil.refresh_pillar"
        && (known(by_pillar()) == Ok(true) || known(by_grains()) == Ok(true))
}

fn explain(job: &Job, function: &str, arguments: &Arguments, error: CallError) -> Report {
    match error.kind {
        ErrorKind::NotFound if !job.has_function(function) => Report::failure(
            near_docs(job, function, &error).map_or(error.message.into(), Value::Map),
        ),
        ErrorKind::InvalidArguments => misfit(job, function, arguments, &error)
            .unwrap_or_else(|| Report::refusal(function, &error)),
        ErrorKind::Crashed => {
            tracing::error!("{function} crashed: {error}");
            Report::crash(error)
        }
        _ => Report::error(error),
    }
}

/// Salt has other words for arguments that do not fit the signature than for a bad value.
fn misfit(job: &Job, name: &str, given: &Arguments, error: &CallError) -> Option<Report> {
    let function = job.describe(ModuleKind::Execution, name, &Scope::default()).ok()?;
    let has = |kind| function.parameters.iter().any(|parameter| parameter.kind == kind);
    let unknown = given.keywords.iter().filter(|(key, _)| !function.declares(&key.to_string()));
    let unknown = Vec::from_iter(unknown.map(|(key, value)| format!("{key}={value}")));
    if !unknown.is_empty() && !has(ParameterKind::Extra) {
        let message = "The following keyword arguments are not valid";
        return Some(Report::refusal(name, format_args!("{message}: {}", unknown.join(", "))));
    }
    let named = function.parameters.iter().filter(|parameter| {
        matches!(parameter.kind, ParameterKind::Required | ParameterKind::Optional)
    });
    let is_too_many = given.positional.len() > named.clone().count() && !has(ParameterKind::Rest);
    let is_too_few = named.skip(given.positional.len()).any(|parameter| {
        parameter.kind == ParameterKind::Required && !given.keywords.contains_key(&*parameter.name)
    });
    (is_too_many || is_too_few).then(|| {
        let doc = docs(job, name).unwrap_or_default().remove(name).unwrap_or("".into());
        Report::failure(format!("Passed invalid arguments to {name}: {error}\n{doc}"))
    })
}
