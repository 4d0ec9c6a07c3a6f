//! Calls execution functions from a state.

use salt::prelude::*;
use salt::{Verdict, job};

salt::state_module!(run, wait, wait as "watch", mod_watch);

/// Calls execution functions, every time.
///
/// Each argument with a dot in its name is a function, and holds a list of that function's arguments;
/// `pkg.version:a` and `pkg.version:b` call one function twice. In the older form `name` is the
/// function and the state's other arguments are its arguments, with `m_` before `name`, `names`,
/// `fun`, `state` and `saltenv`, and further ones under `args` and `kwargs`.
///
/// It fails on an error, on `False`, or on a mapping with a false `result` or a `retcode` other than 0.
#[salt::function]
fn run(
    /// In the older form, the function.
    name: String,
    /// The functions, or in the older form the arguments.
    kwargs: Extra,
) -> Result<Outcome> {
    kwargs.refuse(&["returner"])?;
    let is_call = |key: &Value| key.to_string().contains('.');
    let Extra(mut arguments) = kwargs;
    if !arguments.keys().any(is_call) || !arguments.keys().all(is_call) && job::has_function(&name)
    {
        return call_by_name(&name, arguments);
    }
    arguments.retain(|key, _| is_call(key));
    call_each(arguments)
}

/// As `module.run`, but only when something that it watches has changed.
#[salt::function]
fn wait(
    /// In the older form, the function.
    _name: String,
    /// The functions, or in the older form the arguments.
    _kwargs: Extra,
) -> Outcome {
    Outcome::unchanged("")
}

/// Calls the functions of a state whose watched states changed.
#[salt::function]
fn mod_watch(
    /// In the older form, the function.
    name: String,
    /// The state's function.
    _sfun: Option<String>,
    /// The functions, or in the older form the arguments.
    kwargs: Extra,
) -> Result<Outcome> {
    run(name, kwargs)
}

fn is_failure(answer: &Value) -> bool {
    let says_so = |(key, value): (&Value, &Value)| match key.as_str() {
        Some("result") if value.as_bool() == Some(false) => true,
        Some("retcode") if *value != Value::Int(0) => true,
        _ => value.as_map().is_some() && is_failure(value),
    };
    answer.as_bool() == Some(false) || answer.as_map().is_some_and(|map| map.iter().any(says_so))
}

fn outcome(has_failed: bool, comment: String, changes: Map) -> Outcome {
    Outcome::new(if has_failed { Verdict::Failed } else { Verdict::Succeeded }, comment)
        .with_changes(changes)
}

fn call_each(calls: Map) -> Result<Outcome> {
    let function =
        |label: &Value| label.to_string().split(':').next().unwrap_or_default().to_owned();
    let (known, missing): (Vec<_>, Vec<_>) =
        calls.keys().map(function).partition(|name| job::has_function(name));
    let plural = |names: &[String]| if names.len() > 1 { "s" } else { "" };
    ensure!(
        missing.is_empty(),
        "Unavailable function{}: {}.",
        plural(&missing),
        missing.join(", ")
    );
    if job::is_dry_run() {
        let comment = format!("Function{} {} to be executed.", plural(&known), known.join(", "));
        return Ok(Outcome::new(Verdict::Pending, comment));
    }
    let (mut failures, mut successes, mut changes) = (Vec::new(), Vec::new(), Map::new());
    for (label, items) in calls {
        let (mut positional, mut keywords) = (Vec::new(), Map::new());
        for item in items.one_or_many().iter().cloned() {
            match item {
                Value::Map(named) => keywords.extend(named),
                other => positional.push(other),
            }
        }
        let comment = |answer: &Value, default: &str| {
            answer.get("comment").map_or(default.into(), Value::to_string)
        };
        match job::call_with(&function(&label), positional, &keywords).map(|reply| reply.value) {
            Err(error) => failures.push(format!("'{label}' failed: {error}")),
            Ok(Value::Bool(false)) => failures.push(format!("'{label}': False")),
            Ok(answer) if is_failure(&answer) => {
                failures
                    .push(format!("'{label}' failed: {}", comment(&answer, "(error message N/A)")));
            }
            Ok(answer) => {
                let shown = if answer.as_map().is_some() {
                    comment(&answer, "Success")
                } else {
                    answer.to_string()
                };
                successes.push(format!("{label}: {shown}"));
                changes.insert(label, answer);
            }
        }
    }
    Ok(outcome(!failures.is_empty(), [failures, successes].concat().join(", "), changes))
}

fn call_by_name(function: &str, arguments: Map) -> Result<Outcome> {
    ensure!(job::has_function(function), "Module function {function} is not available");
    if job::is_dry_run() {
        return Ok(Outcome::new(
            Verdict::Pending,
            format!("Module function {function} is set to execute"),
        ));
    }
    let (positional, keywords) = bind(&job::call("sys.argspec", [function])?[function], arguments)?;
    let answer = job::call_with(function, positional, &keywords)
        .context(format_args!("Module function {function} threw an exception. Exception"))?
        .value;
    Ok(outcome(
        is_failure(&answer),
        format!("Module function {function} executed"),
        map! { "ret" => answer },
    ))
}

/// Picks from a state's arguments those that the function's signature names.
fn bind(signature: &Value, mut arguments: Map) -> Result<(Vec<Value>, Map)> {
    let names = signature["args"].one_or_many();
    let required = &names[..names.len() - signature["defaults"].one_or_many().len()];
    let (mut keywords, mut missing) = (Map::new(), Vec::new());
    for name in names {
        let key = match name.as_str() {
            Some("name" | "names" | "fun" | "state" | "saltenv") => format!("m_{name}"),
            _ => name.to_string(),
        };
        match arguments.remove(key.as_str()) {
            Some(value) => drop(keywords.insert(name.clone(), value)),
            None if required.contains(name) => missing.push(key),
            None => {}
        }
    }
    ensure!(missing.is_empty(), "The following arguments are missing: {}", missing.join(" "));
    let mut positional = Vec::new();
    if signature["varargs"].is_truthy() {
        for key in ["args", "m_names"] {
            let Some(rest) = arguments.remove(key) else { continue };
            positional.extend(required.iter().filter_map(|name| keywords.remove(name)));
            positional.extend_from_slice(
                rest.as_list().context(format_args!("'{key}' must be a list."))?,
            );
        }
    }
    if let Some(further) = arguments.remove("kwargs") {
        keywords.extend(Map::from_value(further).ok().context("'kwargs' must be a dict.")?);
    }
    Ok((positional, keywords))
}
