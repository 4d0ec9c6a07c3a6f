//! `saltutil.runner`, by which a template, a state or a runner starts a runner; and `doc.runner`.

use saltern_core::{Arguments, CallError, Job as _, ModuleKind, Reply};
use saltern_engine::{Call, Native};
use saltern_value::{Value, map};

use super::Request;
use super::run::{Ended, Origin, Run};

pub(super) const FUNCTIONS: &[Native] = &[Native::data(
    "saltutil.runner(name, arg=None, kwarg=None, full_return=False, saltenv=None, **kwargs)",
    "On a master, runs a runner with the list `arg`, `kwarg` and the other keywords. With \
     `full_return` it gives `fun`, `jid`, `return` and `success`, for a failure too.",
    runner,
)];

pub(super) const DOC: &[Native] =
    &[Native::data("doc.runner()", "The docs of all runners.", |call| {
        call.job.call("sys.runner_doc", Arguments::default(), &call.scope)
    })];

fn runner(call: &Call) -> Result<Reply, CallError> {
    let function = call.text("name");
    let request = Request { arguments: arguments(call, &function)?, function, jid: None };
    let (engine, caller) = (call.job.engine(), Run::of(call).ok());
    // A record for each minion's pillar would bury the jobs that people ran.
    let Ended { jid, answer } = match caller.filter(|_| !call.scope.dry_run) {
        Some(caller) => {
            let origin = Origin {
                console: caller.console.clone(),
                user: caller.user.clone(),
                caller: Some(caller),
            };
            Run::perform(engine, request, origin, &call.scope)
        }
        None => Run::perform_unrecorded(engine, request, Origin::default(), &call.scope),
    };
    if !call.flag("full_return") {
        return answer;
    }
    let reply = answer.unwrap_or_else(|error| Reply { value: error.message.into(), retcode: 1 });
    Ok(map! {
        "fun" => format!("runner.{}", call.text("name")),
        "jid" => jid,
        "return" => reply.value,
        "success" => reply.retcode == 0,
    }
    .into())
}

/// Text in `arg` is read as on a command line.
fn arguments(call: &Call, function: &str) -> Result<Arguments, CallError> {
    let mut arguments = Arguments::default();
    for item in call.value("arg")?.one_or_many() {
        let (positional, keywords) = match item {
            Value::Str(word) => saltern_yaml::parse_arguments([word]),
            other => (vec![other.clone()], map! {}),
        };
        arguments.positional.extend(positional);
        arguments.keywords.extend(keywords);
    }
    arguments.keywords.extend(call.optional_map("kwarg")?);
    arguments.keywords.extend(call.extra_map()?);
    if let Some(saltenv) = call.optional_text("saltenv")
        && let Ok(described) = call.job.describe(ModuleKind::Runner, function, &call.scope)
        && let Some(place) = described.parameters.iter().position(|known| known.name == "saltenv")
        && place >= arguments.positional.len()
    {
        arguments.keywords.entry("saltenv".into()).or_insert(saltenv.into());
    }
    Ok(arguments)
}
