//! The `beacons` functions and the `beacon` states.

use saltern_core::{Arguments, CallError, Job as _, ModuleKind, Reply};
use saltern_engine::{Call, Native};
use saltern_value::{Map, Value, map};

use super::editor::{
    Done, Editor, enabled_or_disabled, failed, listed, reply, reworded, unchanged,
};
use crate::beacons::{BUILT_IN, Plan};
use crate::standing::Kind;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        "beacons.list(return_yaml=True, include_pillar=True, include_opts=True, **kwargs)",
        "The beacons that are configured.",
        |call| {
            let mut listing = open(call)?.desk.listing;
            listing.pillar.retain(|_, _| call.flag("include_pillar"));
            listing.own.retain(|_, _| call.flag("include_opts"));
            Ok(listed(call, Kind::Beacons, listing.all().into()))
        },
    ),
    Native::data(
        "beacons.list_available(return_yaml=True, **kwargs)",
        "The built-in beacons, and the modules that have a function `beacon`.",
        |call| {
            let has =
                |function: String| call.job.has(ModuleKind::Execution, &function, &call.scope);
            let mut names = call.job.module_names(ModuleKind::Execution, &call.scope);
            names.retain(|name| has(format!("{name}.beacon")));
            names.extend(
                BUILT_IN.into_iter().filter(|name| has(format!("beacon.{name}"))).map(String::from),
            );
            Ok(listed(call, Kind::Beacons, names.into_iter().collect()))
        },
    ),
    Native::data(
        "beacons.add(name, beacon_data, **kwargs)",
        "Starts a beacon, whose config is the list `beacon_data`. As the other changes, it takes \
         `test`, and lasts until the minion ends unless beacons.save follows.",
        |call| {
            let editor = open(call)?;
            reply(match editor.current() {
                Some(_) => unchanged(format!("Beacon {} is already configured.", editor.name)),
                None => put(call, &editor, call.value("beacon_data")?),
            })
        },
    ),
    Native::data(
        "beacons.modify(name, beacon_data, **kwargs)",
        "Replaces a beacon's config.",
        |call| {
            let editor = open(call)?;
            reply(match editor.current() {
                Some(_) => put(call, &editor, call.value("beacon_data")?),
                None => failed(format!("Beacon {} is not configured.", editor.name)),
            })
        },
    ),
    Native::data("beacons.delete(name, **kwargs)", "Removes a beacon.", |call| {
        reply(delete(&open(call)?))
    }),
    Native::data(
        "beacons.reset(**kwargs)",
        "Removes every beacon that is not the pillar's.",
        |call| {
            let editor = open(call)?;
            let edits = editor.desk.listing.own.keys().map(|name| (name, ())).collect();
            let comments = ["Beacons would be reset.", "Beacon configuration reset."];
            reply(editor.edit(edits, Map::new(), comments.map(String::from)))
        },
    ),
    Native::data(
        "beacons.save(**kwargs)",
        "Saves the beacons that are not the pillar's.",
        |call| {
            let editor = Editor { persist: true, ..open(call)? };
            let comments = [
                "Beacons would be saved.".into(),
                format!("Beacons saved to {}.", editor.desk.file().display()),
            ];
            reply(editor.edit(Map::new(), Map::new(), comments))
        },
    ),
    Native::data("beacons.enable(**kwargs)", "Turns beacons on.", |call| switch(call, true)),
    Native::data("beacons.disable(**kwargs)", "Turns all beacons off.", |call| switch(call, false)),
    Native::data("beacons.enable_beacon(name, **kwargs)", "Turns a beacon on.", |call| {
        reply(switch_one(&open(call)?, true))
    }),
    Native::data("beacons.disable_beacon(name, **kwargs)", "Turns a beacon off.", |call| {
        reply(switch_one(&open(call)?, false))
    }),
];

pub(super) const STATES: &[Native] = &[
    Native::state(
        "beacon.present(name, save=False, **kwargs)",
        "The beacon runs with these keys as its config. With `save` it outlasts the minion.",
        |call| {
            let editor = open(call)?;
            let comment = match editor.current() {
                Some(_) => format!("Modifying {} in beacons", editor.name),
                None => format!("Adding {} to beacons", editor.name),
            };
            let config = editor.keywords.iter().map(|(key, value)| map! { key => value }).collect();
            saved(&editor, reworded(put(call, &editor, config), comment))
        },
    ),
    Native::state(
        "beacon.absent(name, save=False, **kwargs)",
        "There is no such beacon.",
        |call| {
            let editor = open(call)?;
            let done = match editor.current() {
                Some(_) => {
                    reworded(delete(&editor), format!("Removed {} from beacons", editor.name))
                }
                None => unchanged(format!("{} not configured in beacons", editor.name)),
            };
            saved(&editor, done)
        },
    ),
    Native::state("beacon.enabled(name, **kwargs)", "The beacon is on, if there is one.", |call| {
        switch_state(call, true)
    }),
    Native::state(
        "beacon.disabled(name, **kwargs)",
        "The beacon is off, if there is one.",
        |call| switch_state(call, false),
    ),
];

fn open(call: &Call) -> Result<Editor<'_>, CallError> {
    Editor::new(call, Kind::Beacons)
}

/// A beacon that is right in the daemon may still be missing from the file.
fn saved(editor: &Editor<'_>, done: Done) -> Done {
    let mut outcome = done?;
    if editor.persist && outcome.result != Some(false) {
        let comments =
            ["would be saved", "saved"].map(|end| format!("\nBeacon {} {end}", editor.name));
        outcome.comment += &editor.edit(Map::new(), Map::new(), comments)?.comment;
    }
    Ok(outcome)
}

/// A function that declares `validate` is asked about its config.
fn check(call: &Call, name: &str, config: &Value) -> Result<(), CallError> {
    let plan = Plan::read(name, config).map_err(CallError::invalid)?;
    let function = plan.function();
    if call.job.describe(ModuleKind::Execution, &function, &call.scope)?.declares("validate") {
        call.job.call(
            &function,
            Arguments::new([plan.config.into()], map! { "validate" => true }),
            &call.scope,
        )?;
    }
    Ok(())
}

/// Adds the beacon, or replaces it.
fn put(call: &Call, editor: &Editor<'_>, config: Value) -> Done {
    let name = &editor.name;
    let (changes, word, title) = match editor.current() {
        Some(old) if *old == config => return unchanged(format!("Job {name} in correct state")),
        Some(old) => (map! { "old" => old, "new" => &config }.into(), "modified", "Modified"),
        None => ("added".into(), "added", "Added"),
    };
    if let Err(fault) = check(call, name, &config) {
        return failed(format!("Beacon {name} configuration invalid, not {word}.\n{fault}"));
    }
    editor.set(
        config,
        changes,
        [format!("Beacon: {name} would be {word}."), format!("{title} beacon: {name}.")],
    )
}

fn delete(editor: &Editor<'_>) -> Done {
    let name = &editor.name;
    if editor.current().is_none() {
        return unchanged(format!("Beacon {name} is not configured."));
    }
    editor.set(
        Value::Null,
        "removed".into(),
        [format!("Beacon: {name} would be deleted."), format!("Deleted beacon: {name}.")],
    )
}

fn switch(call: &Call, is_on: bool) -> Result<Reply, CallError> {
    let (word, title) = enabled_or_disabled(is_on);
    let comments = [format!("Beacons would be {word}."), format!("{title} beacons on minion.")];
    reply(open(call)?.edit(map! { "enabled" => is_on }, Map::new(), comments))
}

fn switch_one(editor: &Editor<'_>, is_on: bool) -> Done {
    let (name, (word, title)) = (&editor.name, enabled_or_disabled(is_on));
    let Some(mut items) = editor.current().map(|config| config.one_or_many().to_vec()) else {
        return failed(format!("Beacon {name} is not currently configured."));
    };
    items.retain_mut(|item| {
        item.as_map_mut().map(|keys| keys.remove("enabled"));
        item.is_truthy()
    });
    items.push(map! { "enabled" => is_on }.into());
    editor.set(
        items.into(),
        word.into(),
        [format!("Beacon {name} would be {word}."), format!("{title} beacon {name} on minion.")],
    )
}

fn switch_state(call: &Call, wanted: bool) -> Done {
    let editor = open(call)?;
    let name = &editor.name;
    match editor.current().map(|config| Plan::read(name, config).map(|plan| plan.is_enabled)) {
        None => unchanged(format!("{name} not a configured beacon")),
        Some(Ok(is_on)) if is_on == wanted => unchanged(format!("Job {name} in correct state")),
        Some(_) => switch_one(&editor, wanted),
    }
}
