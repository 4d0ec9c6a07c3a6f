//! The `sys` execution module: what functions there are, and what a module may do.

use std::collections::{BTreeMap, BTreeSet};

use saltern_core::permissions::{Consent, Places};
use saltern_core::{
    CallError, ErrorKind, Function, ModuleKind, Parameter, ParameterKind, Reply, suggest,
};
use saltern_value::{Map, Value, glob, map};

use super::{Call, Native};

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        "sys.doc(*args)",
        "The docs of the execution functions that the names, modules or globs select, or of all.",
        doc,
    ),
    Native::data("sys.state_doc(*args)", "As sys.doc, for state functions.", doc),
    Native::data("sys.runner_doc(*args)", "As sys.doc, for runners.", doc),
    Native::data(
        "sys.list_runner_functions(*args, **kwargs)",
        "The names of runners' functions, selected as for sys.doc.",
        list_functions,
    ),
    Native::data(
        "sys.list_runners(*args)",
        "The names of the runner modules that the globs match, or of all.",
        list_modules,
    ),
    Native::data(
        "sys.runner_argspec(module='')",
        "The arguments of runners' functions, selected as for sys.doc.",
        argspec,
    ),
    Native::data(
        "sys.list_functions(*args, **kwargs)",
        "The names of execution functions, selected as for sys.doc.",
        list_functions,
    ),
    Native::data(
        "sys.list_state_functions(*args, **kwargs)",
        "The names of state functions, selected as for sys.doc.",
        list_functions,
    ),
    Native::data(
        "sys.list_modules(*args)",
        "The names of the execution modules that the globs match, or of all.",
        list_modules,
    ),
    Native::data(
        "sys.list_state_modules(*args)",
        "The names of the state modules that the globs match, or of all.",
        list_modules,
    ),
    Native::data(
        "sys.argspec(module='')",
        "The arguments of execution functions, selected as for sys.doc.",
        argspec,
    ),
    Native::data(
        "sys.state_argspec(module='')",
        "The arguments of state functions, selected as for sys.doc.",
        argspec,
    ),
    Native::data(
        "sys.permissions(module)",
        "All that a module's manifest lets it do, itself and through the functions it calls, and how the config narrows that.",
        permissions,
    ),
    Native::data("sys.reload_modules()", "The same as saltutil.refresh_modules.", |call| {
        call.job.refresh_modules();
        Ok(true.into())
    }),
];

fn kind(call: &Call) -> ModuleKind {
    let is_named = |kind: &ModuleKind| call.function().contains(kind.name());
    [ModuleKind::State, ModuleKind::Runner]
        .into_iter()
        .find(is_named)
        .unwrap_or(ModuleKind::Execution)
}

/// Each pattern, as one for modules and one for their functions.
fn patterns(call: &Call) -> Vec<(String, String)> {
    let given = call.rest.iter().map(ToString::to_string).chain(call.optional_text("module"));
    let mut patterns = Vec::from_iter(given.filter(|pattern| !pattern.is_empty()).map(|pattern| {
        match pattern.split_once('.') {
            Some((module, name)) if !name.is_empty() => (module.into(), name.into()),
            _ => (pattern.trim_end_matches('.').into(), "*".into()),
        }
    }));
    if patterns.is_empty() {
        patterns.push(("*".into(), "*".into()));
    }
    patterns
}

/// Only the modules that a pattern names are loaded.
fn selected(call: &Call) -> Result<BTreeMap<String, Function>, CallError> {
    let (kind, mut selected) = (kind(call), BTreeMap::new());
    for (modules, names) in patterns(call) {
        let is_glob = glob::is_pattern(&modules);
        let all = if is_glob { module_names(call)? } else { [modules.clone()].into() };
        for module in all.iter().filter(|module| glob::matches(&modules, module)) {
            match call.job.functions(kind, module, &call.scope) {
                Ok(functions) => selected.extend(
                    (functions
                        .into_iter()
                        .filter(|function| glob::matches(&names, &function.name)))
                    .map(|function| {
                        (format!("{module}.{}", function.name), as_users_call(&function))
                    }),
                ),
                // One broken module must not hide the rest.
                Err(error) if is_glob => tracing::warn!("{error}"),
                Err(error) => return Err(error),
            }
        }
    }
    Ok(selected)
}

/// Without the parameters that the state compiler fills in.
fn as_users_call(function: &Function) -> Function {
    let mut function = function.clone();
    function.parameters.retain(|it| !["__id__", "__sls__", "__env__"].contains(&&*it.name));
    function
}

fn module_names(call: &Call) -> Result<BTreeSet<String>, CallError> {
    let (job, kind, patterns) = (&call.job, kind(call), patterns(call));
    let is_wanted = |name: &str| patterns.iter().any(|(pattern, _)| glob::matches(pattern, name));
    job.files().unless_cut_off(|| {
        let mut names = job.module_names(kind, &call.scope);
        let environments = job.module_environments(&call.scope);
        if let Err(error) = job.loader().settle_names(kind, &environments, &mut names, is_wanted) {
            tracing::debug!("the Python modules are not listed: {error}");
        }
        names
    })
}

fn list_functions(call: &Call) -> Result<Reply, CallError> {
    Ok(Value::from_iter(selected(call)?.into_keys()).into())
}

fn list_modules(call: &Call) -> Result<Reply, CallError> {
    let (patterns, names) = (patterns(call), module_names(call)?);
    Ok(Value::from_iter(
        names
            .iter()
            .filter(|name| patterns.iter().any(|(pattern, _)| glob::matches(pattern, name))),
    )
    .into())
}

fn doc(call: &Call) -> Result<Reply, CallError> {
    Ok(Map::from_iter(selected(call)?.iter().map(|(name, function)| (name, page(name, function))))
        .into())
}

/// Indented and framed by blank lines, as a Python docstring reaches Salt's outputters.
fn page(name: &str, function: &Function) -> String {
    let signature = Vec::from_iter(function.parameters.iter().map(ToString::to_string)).join(", ");
    let explained =
        function.parameters.iter().filter(|parameter| !parameter.doc.is_empty()).map(|parameter| {
            let Parameter { name, type_name, doc, .. } = parameter;
            let heading =
                if type_name.is_empty() { name.clone() } else { format!("{name} ({type_name})") };
            format!("{heading}\n    {}", doc.trim().replace('\n', "\n    "))
        });
    let paragraphs = [function.doc.trim().to_owned(), format!("{name}({signature})")]
        .into_iter()
        .chain(explained);
    let text = Vec::from_iter(paragraphs.filter(|paragraph| !paragraph.is_empty())).join("\n\n");
    let lines = text
        .lines()
        .map(|line| if line.trim().is_empty() { "\n".into() } else { format!("    {line}\n") });
    format!("\n{}", String::from_iter(lines))
}

fn argspec(call: &Call) -> Result<Reply, CallError> {
    let report = |function: &Function| {
        let of_kind =
            |kind| function.parameters.iter().filter(move |parameter| parameter.kind == kind);
        let or_null = |value: Value| Some(value).filter(Value::is_truthy);
        let named = of_kind(ParameterKind::Required).chain(of_kind(ParameterKind::Optional));
        map! {
            "args" => or_null(named.map(|parameter| &parameter.name).collect()),
            "defaults" => or_null(of_kind(ParameterKind::Optional).map(|parameter| &parameter.default).collect()),
            "varargs" => of_kind(ParameterKind::Rest).next().map(|_| true),
            "kwargs" => of_kind(ParameterKind::Extra).next().map(|_| true),
        }
    };
    Ok(Map::from_iter(selected(call)?.iter().map(|(name, function)| (name, report(function))))
        .into())
}

fn permissions(call: &Call) -> Result<Reply, CallError> {
    let (job, name) = (&call.job, call.text("module"));
    let mut components = Vec::new();
    for kind in ModuleKind::ALL {
        match job.component(kind, &name, &call.scope) {
            // Its `__virtual__` declined, which that of another kind may not have.
            Err(error) if error.kind == ErrorKind::NotFound && !components.is_empty() => {}
            found => components.extend(found?),
        }
    }
    components.dedup_by(|a, b| a.manifest() == b.manifest());
    if components.is_empty() {
        let near =
            suggest::did_you_mean(&name, job.module_names(ModuleKind::Execution, &call.scope));
        return Err(CallError::failed(
            match (call.job.engine().natives().has_module(&name), near) {
                (true, _) => format!("'{name}' is part of the engine, not a sandboxed module"),
                (false, Some(near)) => format!("there is no module '{name}'\nhint: {near}"),
                (false, None) => format!("there is no module '{name}'"),
            },
        ));
    }
    let lookup = |kind: ModuleKind, module: &str| {
        let found = |kind: &ModuleKind| job.component(*kind, module, &call.scope).transpose();
        Some(kind.answered_by().iter().find_map(found)?.ok()?.manifest().permissions.clone())
    };
    let places = Places::new([job.engine().config()]);
    let consents = Vec::from_iter(
        components
            .iter()
            .map(|component| Consent::new(&component.manifest().permissions, &lookup, &places)),
    );
    let mut report = map! {
        "summary" => &components[0].manifest().summary,
        "full_control" => consents.iter().any(Consent::is_full_control),
        "may" => Value::from_iter(consents.iter().flat_map(|consent| &consent.lines).map(ToString::to_string)),
    };
    if let Some(narrowed) = job.options()["module_permissions"].get(&name) {
        report.insert("narrowed_to", narrowed);
    }
    Ok(report.into())
}
