//! The `schedule` functions and states.

use saltern_core::{CallError, Reply};
use saltern_engine::schedule::{Entry, is_job};
use saltern_engine::{Call, Native, Refresh};
use saltern_value::{Map, Value, map};

use super::editor::{
    Done, Editor, enabled_or_disabled, failed, listed, reply, reworded, unchanged,
};
use crate::standing::Kind;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        "schedule.list(show_all=False, show_disabled=True, where=None, return_yaml=True, offline=False)",
        "The scheduled jobs, or with `where` those of `opts` or of `pillar`. One that cannot run has an `error`.",
        list,
    ),
    Native::data(
        "schedule.is_enabled(name=None)",
        "Whether the schedule is on. With `name`, that job or else an empty mapping.",
        |call| {
            let editor = open(call)?;
            Ok(match call.optional_text("name") {
                Some(name) => editor.current().map_or(Map::new().into(), |job| shown(&name, job)),
                None => editor.desk.listing.get("enabled").cloned().unwrap_or(true.into()),
            }
            .into())
        },
    ),
    Native::data(
        "schedule.add(name, **kwargs)",
        "Adds a job with these keys, where its arguments are `job_args` and `job_kwargs`. As the other \
         changes, it takes `test`, `persist=False`, and `offline` to change the saved file alone.",
        |call| {
            let editor = open(call)?;
            reply(match editor.current() {
                Some(_) => failed(format!("Job {} already exists in schedule.", editor.name)),
                None => put(&editor),
            })
        },
    ),
    Native::data(
        "schedule.modify(name, **kwargs)",
        "Replaces a job with one of these keys. Only its `function` carries over.",
        |call| {
            let editor = open(call)?;
            reply(match editor.current() {
                Some(_) => put(&editor),
                None => failed(format!("Job {} does not exist in schedule.", editor.name)),
            })
        },
    ),
    Native::data("schedule.delete(name, **kwargs)", "Removes a job.", |call| {
        reply(delete(&open(call)?))
    }),
    Native::data("schedule.purge(**kwargs)", "Removes every job that is not the pillar's.", purge),
    Native::data("schedule.enable(**kwargs)", "Turns the whole schedule on.", |call| {
        switch(call, true)
    }),
    Native::data("schedule.disable(**kwargs)", "Turns the whole schedule off.", |call| {
        switch(call, false)
    }),
    Native::data("schedule.enable_job(name, **kwargs)", "Turns a job on.", |call| {
        reply(switch_job(&open(call)?, true))
    }),
    Native::data("schedule.disable_job(name, **kwargs)", "Turns a job off.", |call| {
        reply(switch_job(&open(call)?, false))
    }),
    Native::data(
        "schedule.run_job(name, force=False)",
        "Starts a job now, and does not wait for it. A disabled one takes `force`.",
        |call| {
            let editor @ Editor { name, desk, .. } = &open(call)?;
            reply(match editor.current() {
                None => failed(format!("Job {name} does not exist.")),
                Some(job) if !is_on(job) && !call.flag("force") => {
                    unchanged(format!("Job {name} is disabled."))
                }
                Some(_) => desk
                    .ask("run", map! { "name" => name })
                    .and_then(|_| unchanged(format!("Scheduling Job {name} on minion."))),
            })
        },
    )
    .changing(),
    Native::data(
        "schedule.reload()",
        "Reads the schedule again from the config files and from a fresh pillar.",
        |call| {
            call.job.spread(Refresh { machine: false, pillar: true })?;
            open(call)?.desk.ask("reload", Map::new())?;
            Ok(map! { "comment" => ["Reloaded schedule on minion."], "result" => true }.into())
        },
    )
    .changing(),
    Native::data("schedule.save(**kwargs)", "Saves the jobs that are not the pillar's.", |call| {
        let comments = ["Schedule would be saved.", "Schedule (non-pillar items) saved."];
        reply(open(call)?.edit(Map::new(), Map::new(), comments.map(String::from)))
    }),
    Native::data(
        "schedule.show_next_fire_time(name, **kwargs)",
        "When a job is next due, in local time and with its splay. None if it never is.",
        |call| {
            let time = open(call)?.desk.ask("next", map! { "name" => call.text("name") })?;
            Ok(map! { "result" => true, "next_fire_time" => time }.into())
        },
    ),
];

pub(super) const STATES: &[Native] = &[
    Native::state(
        "schedule.present(name, **kwargs)",
        "The job is scheduled with these keys, which are those of schedule.add.",
        |call| {
            let editor = open(call)?;
            let comment = match editor.current() {
                Some(_) => format!("Modifying job {} in schedule", editor.name),
                None => format!("Adding new job {} to schedule", editor.name),
            };
            reworded(put(&editor), comment)
        },
    ),
    Native::state("schedule.absent(name, **kwargs)", "There is no such job.", |call| {
        if_present(call, "Removed", delete)
    }),
    Native::state("schedule.enabled(name, **kwargs)", "The job is on, if there is one.", |call| {
        switch_state(call, true)
    }),
    Native::state(
        "schedule.disabled(name, **kwargs)",
        "The job is off, if there is one.",
        |call| switch_state(call, false),
    ),
];

fn open(call: &Call) -> Result<Editor<'_>, CallError> {
    Editor::new(call, Kind::Schedule)
}

fn is_on(job: &Value) -> bool {
    Entry::read("", job).map_or(job["enabled"] != Value::Bool(false), |entry| entry.is_enabled)
}

/// A job without what Salt's minion leaves in it, and with what every job has.
fn shown(name: &str, job: &Value) -> Value {
    let Some(mut job) = job.as_map().filter(|_| is_job(name)).cloned() else { return job.clone() };
    job.retain(|key, value| {
        !value.is_null() && key != "run" && key != "saved" && !key.to_string().starts_with('_')
    });
    job.entry("name".into()).or_insert(name.into());
    job.entry("enabled".into()).or_insert(true.into());
    job.into()
}

fn list(call: &Call) -> Result<Reply, CallError> {
    let desk = open(call)?.desk;
    let jobs = match &*call.text("where") {
        "opts" => desk.listing.own.clone(),
        "pillar" => desk.listing.pillar.clone(),
        _ => desk.listing.all(),
    };
    // A slip in a config file must not hide what the daemon runs.
    let saved = call.flag("return_yaml").then(|| desk.saved().unwrap_or_default());
    let mut all = Map::new();
    for (key, given) in &jobs {
        let name = key.to_string();
        if (name.starts_with("__") && !call.flag("show_all"))
            || (!is_on(given) && !call.flag("show_disabled"))
        {
            continue;
        }
        let mut job = shown(&name, given);
        if let Some(job) = job.as_map_mut().filter(|_| is_job(&name)) {
            job.extend(
                saved.as_ref().map(|saved| ("saved".into(), saved.contains_key(key).into())),
            );
            job.extend(Entry::read(&name, given).err().map(|fault| ("error".into(), fault.into())));
        }
        all.insert(name, job);
    }
    Ok(listed(call, Kind::Schedule, all.into()))
}

/// The job that the call's keywords describe.
fn build(editor: &Editor<'_>) -> Result<Value, String> {
    let name = &editor.name;
    if name.is_empty() || !is_job(name) {
        return Err(format!("a job cannot be named '{name}'"));
    }
    let mut job = map! {
        "function" => editor.current().map(|job| &job["function"]),
        "maxrunning" => 1,
        "jid_include" => true,
    };
    for (key, value) in &editor.keywords {
        match key.as_str() {
            Some("job_args") if value.as_list().is_none() => {
                return Err("`job_args` must be a list".into());
            }
            Some("job_args") => job.insert("args", value),
            Some("job_kwargs") => job.insert("kwargs", value),
            _ => job.insert(key, value),
        };
    }
    let job = shown(name, &job.into());
    Entry::read(name, &job).map(|_| job)
}

/// Adds the job, or replaces it.
fn put(editor: &Editor<'_>) -> Done {
    let name = &editor.name;
    match (build(editor), editor.current().map(|job| shown(name, job))) {
        (Err(fault), _) => failed(format!("Job {name} is not valid: {fault}")),
        (Ok(new), None) => editor.set(
            new,
            "added".into(),
            [
                format!("Job: {name} would be added to schedule."),
                format!("Added job: {name} to schedule."),
            ],
        ),
        (Ok(new), Some(old)) if new == old => unchanged(format!("Job {name} in correct state")),
        (Ok(new), Some(old)) => editor.set(
            new.clone(),
            map! { "old" => old, "new" => new }.into(),
            [
                format!("Job: {name} would be modified in schedule."),
                format!("Modified job: {name} in schedule."),
            ],
        ),
    }
}

fn delete(editor: &Editor<'_>) -> Done {
    let name = &editor.name;
    if editor.current().is_none() {
        return failed(format!("Job {name} does not exist."));
    }
    let comments = [
        format!("Job: {name} would be deleted from schedule."),
        format!("Deleted Job {name} from schedule."),
    ];
    editor.set(Value::Null, "removed".into(), comments)
}

fn purge(call: &Call) -> Result<Reply, CallError> {
    let editor = open(call)?;
    let (mut edits, mut changes, mut comments) = (Map::new(), Map::new(), Vec::new());
    for name in editor.desk.listing.all().keys().map(Value::to_string).filter(|name| is_job(name)) {
        comments.push(match editor.desk.objection(&name) {
            Some(objection) => objection,
            None if editor.is_test => format!("Job: {name} would be deleted from schedule."),
            None => {
                edits.insert(&name, ());
                changes.insert(&name, "removed");
                format!("Deleted job: {name} from schedule.")
            }
        });
    }
    editor.edit(edits, Map::new(), Default::default())?;
    Ok(map! { "comment" => comments, "changes" => changes, "result" => true }.into())
}

fn switch(call: &Call, is_on: bool) -> Result<Reply, CallError> {
    let (word, title) = enabled_or_disabled(is_on);
    let comments = [format!("Schedule would be {word}."), format!("{title} schedule on minion.")];
    reply(open(call)?.edit(map! { "enabled" => is_on }, map! { "schedule" => word }, comments))
}

fn switch_job(editor: &Editor<'_>, is_on: bool) -> Done {
    let (name, (word, title)) = (&editor.name, enabled_or_disabled(is_on));
    let Some(mut job) = editor.current().and_then(Value::as_map).cloned() else {
        return failed(format!("Job {name} does not exist."));
    };
    job.insert("enabled", is_on);
    let comments = [
        format!("Job: {name} would be {word} in schedule."),
        format!("{title} Job {name} in schedule."),
    ];
    editor.set(job.into(), word.into(), comments)
}

fn switch_state(call: &Call, wanted: bool) -> Done {
    if_present(call, enabled_or_disabled(wanted).1, |editor| {
        match editor.current().map(is_on) == Some(wanted) {
            true => unchanged(format!("Job {} in correct state", editor.name)),
            false => switch_job(editor, wanted),
        }
    })
}

fn if_present(call: &Call, verb: &str, change: impl FnOnce(&Editor<'_>) -> Done) -> Done {
    let editor = open(call)?;
    match editor.current() {
        Some(_) => reworded(change(&editor), format!("{verb} job {} from schedule", editor.name)),
        None => unchanged(format!("Job {} not present in schedule", editor.name)),
    }
}
