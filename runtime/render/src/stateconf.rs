//! The `stateconf` renderer. An ID that starts with a dot belongs to its file, a `.goal` state
//! requires all the others, and `stateconf.set` states above a marker line become variables.

use std::sync::Mutex;

use saltern_core::{Diagnostic, lock};
use saltern_value::{Map, Value, map};

use crate::Live;
use crate::stateconf_options::Options;

pub const SET: &str = "stateconf.set";
const REQUISITES: [&str; 6] = ["require", "watch", "use", "listen", "onchanges", "onfail"];

/// The settings that files rendered so far gave, with `extend`, to the files they include.
#[derive(Default)]
pub struct Overrides(Mutex<Vec<(Value, Map)>>);

/// The text above the line `# --- end of state config ---`, if there is one.
pub fn settings_part(text: &str) -> Option<&str> {
    let (above, _) = text.split_once("end of state config")?;
    above.trim_end().strip_suffix('-')?.trim_end_matches('-').trim_end().strip_suffix('#')
}

impl Overrides {
    /// Adds a variable to `context` for each `stateconf.set` among the states of a settings part.
    pub fn add_variables(
        &self,
        states: Value,
        sls: &str,
        context: &Live,
    ) -> Result<(), Diagnostic> {
        let overrides = lock(&self.0);
        for (id, mut values) in settings(&scoped(declarations(states)?, sls)?) {
            let given = overrides.iter().filter(|(extended, _)| *extended == id);
            values.extend(given.flat_map(|(_, values)| values.clone()));
            let id = id.to_string();
            context.insert(id.strip_prefix(&format!("{sls}::")).unwrap_or(&id), values);
        }
        Ok(())
    }

    /// The file's states with their goal and their full IDs.
    pub fn finish(&self, states: Value, sls: &str, options: Options) -> Result<Value, Diagnostic> {
        let mut states = declarations(states)?;
        options.add_requisites(&mut states)?;
        let own = states
            .iter()
            .filter(|(id, _)| !["include", "exclude", "extend"].iter().any(|key| *id == key));
        let required = own.flat_map(|(id, body)| {
            let functions = body.as_map().into_iter().flat_map(|body| body.keys());
            functions.map(move |function| Value::from(map! { module_of(function) => id.clone() }))
        });
        let goal = map! { SET => [map! { "require" => Value::List(required.collect()) }] };
        if !options.omits_goal && states.insert(".goal", goal).is_some() {
            return Err(Diagnostic::new("stateconf makes the state '.goal' itself"));
        }
        let states = scoped(states, sls)?;
        let extended = states["extend"].as_map().map(settings).unwrap_or_default();
        lock(&self.0).extend(extended);
        Ok(states.into())
    }
}

/// The states, with `id: test.nop` written out in full.
fn declarations(states: Value) -> Result<Map, Diagnostic> {
    let Value::Map(mut states) = states else {
        return Err(Diagnostic::new(format!(
            "stateconf needs a mapping of states, not {}",
            states.kind()
        )));
    };
    for body in states.values_mut().filter(|body| body.as_str().is_some()) {
        *body = map! { body.clone() => Value::List(Vec::new()) }.into();
    }
    Ok(states)
}

pub fn module_of(function: &Value) -> String {
    function.to_string().split('.').next().unwrap_or_default().to_owned()
}

fn settings(states: &Map) -> Vec<(Value, Map)> {
    let of_state = |(id, body): (&Value, &Value)| {
        let arguments = body.get(SET).or(body.get("stateconf"))?.one_or_many();
        Some((
            id.clone(),
            arguments.iter().filter_map(Value::as_map).flat_map(Map::clone).collect(),
        ))
    };
    states.iter().filter_map(of_state).collect()
}

/// `.a` is `SLS::a`, and `.other::a` is that of a file beside this one.
fn full_id(id: &Value, sls: &str) -> Option<Value> {
    let local = id.as_str()?.strip_prefix('.')?;
    if local.contains("::") { beside(id, sls) } else { Some(format!("{sls}::{local}").into()) }
}

/// A name that climbs one level of `sls` for each of its leading dots.
fn beside(name: &Value, sls: &str) -> Option<Value> {
    let (name, parts) =
        (name.as_str().filter(|name| name.starts_with('.'))?, Vec::from_iter(sls.split('.')));
    let rest = name.trim_start_matches('.');
    let kept = &parts[..parts.len().checked_sub(name.len() - rest.len())?];
    Some([kept, &[rest]].concat().join(".").into())
}

fn items_of(list: &mut Value) -> &mut [Value] {
    match list {
        Value::List(items) => items,
        _ => &mut [],
    }
}

fn entries_of(list: &mut Value) -> impl Iterator<Item = (&Value, &mut Value)> {
    items_of(list).iter_mut().filter_map(Value::as_map_mut).flat_map(|item| item.iter_mut())
}

/// The states with their full IDs. Those that are renamed come last, as in Salt.
fn scoped(states: Map, sls: &str) -> Result<Map, Diagnostic> {
    let (mut kept, mut renamed) = (Map::new(), Vec::new());
    for (id, mut body) in states {
        let make_absolute = |name: &mut Value| *name = beside(name, sls).unwrap_or(name.clone());
        match id.as_str() {
            Some("extend") => body = scoped(declarations(body)?, sls)?.into(),
            Some("include") => items_of(&mut body).iter_mut().for_each(make_absolute),
            Some("exclude") => entries_of(&mut body).for_each(|(_, name)| make_absolute(name)),
            _ => scope_arguments(&id, &mut body, sls),
        }
        match full_id(&id, sls) {
            Some(full) => renamed.push((full, body)),
            None => _ = kept.insert(id, body),
        }
    }
    for (id, body) in renamed {
        if kept.insert(id.clone(), body).is_some() {
            return Err(Diagnostic::new(format!("two states have the ID '{id}'")));
        }
    }
    Ok(kept)
}

fn scope_arguments(id: &Value, body: &mut Value, sls: &str) {
    for (function, arguments) in body.as_map_mut().into_iter().flat_map(|body| body.iter_mut()) {
        let is_requisite =
            |name: &Value| REQUISITES.contains(&name.to_string().trim_end_matches("_in"));
        for (_, targets) in entries_of(arguments).filter(|(name, _)| is_requisite(name)) {
            entries_of(targets)
                .for_each(|(_, target)| *target = full_id(target, sls).unwrap_or(target.clone()));
        }
        // The name would default to the full ID.
        if let (Some(name), Value::List(arguments)) =
            (id.as_str().and_then(|id| id.strip_prefix('.')), arguments)
            && module_of(function) != "stateconf"
            && arguments.iter().all(|argument| argument.get("name").is_none())
        {
            arguments.insert(0, map! { "name" => name }.into());
        }
    }
}
