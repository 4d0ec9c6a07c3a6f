//! The native functions over the event bus and the terminal, and the runner `state.event`.

use std::sync::Arc;
use std::time::Instant;

use indexmap::IndexMap;
use saltern_core::pyregex::{Flags, Regex};
use saltern_core::{CallError, Reply};
use saltern_engine::reactor::SENDING_JOB;
use saltern_engine::{Call, Native};
use saltern_value::{Value, glob, json, map};

use super::inbox::{Event, Inbox};
use super::run::{Run, client};
use super::{Note, duration, failed};
use crate::client::Heard;

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data("master.fire(tag, data=None)", "Puts an event on the master's bus.", |call| {
        let mut data = call.optional_map("data")?;
        data.insert(SENDING_JOB, call.job.jid());
        client(call)?.fire(&call.text("tag"), data).map_err(failed)?;
        Ok(true.into())
    })
    .changing(),
    Native::data(
        "master.listen(tag)",
        "Starts to keep the events whose tags match a glob, for the two functions that read them.",
        |call| inbox(call).map(|_| true.into()),
    ),
    Native::data(
        "master.next_event(tag, timeout=None)",
        "The `tag` and `data` of the next event under a glob, or None after `timeout` seconds.",
        |call| {
            let event = inbox(call)?.take(&mut 0, deadline(call)?, &|_| true)?;
            Ok(event.map(|event| map! { "tag" => event.tag, "data" => event.data }).into())
        },
    ),
    Native::data(
        "master.wait_for_events(tag, values, key='id', timeout=None)",
        "Waits until events under a glob have had each of `values` under `key`, and lists those as \
         `seen` and `missing`.",
        wait_for_events,
    ),
    Native::data("master.print(text)", "Prints a line at once.", |call| {
        Run::of(call)?.show(Note::Line(call.text("text"))).map(Reply::from)
    }),
    Native::data(
        "master.progress(data)",
        "Prints a mapping at once, and fires it as `salt/run/JID/progress` if the master is up.",
        progress,
    ),
];

pub(super) const RUNNERS: &[Native] = &[Native::data(
    "state.event(tagmatch='*', count=-1, quiet=False, sock_dir=None, pretty=False, node='master')",
    "Prints the tag and JSON data of each event whose tag matches a glob or a regular expression, \
     until there have been `count`. `pretty` indents the data, and `quiet` prints nothing.",
    stream,
)];

fn inbox(call: &Call) -> Result<Arc<Inbox>, CallError> {
    Run::of(call)?.inboxes.open(call.job.engine().config(), &call.text("tag"))
}

fn deadline(call: &Call) -> Result<Option<Instant>, CallError> {
    Ok(duration(call, "timeout")?.and_then(|timeout| Instant::now().checked_add(timeout)))
}

fn wait_for_events(call: &Call) -> Result<Reply, CallError> {
    let (run, inbox, deadline, key) =
        (Run::of(call)?, inbox(call)?, deadline(call)?, call.text("key"));
    let values = call.value("values")?;
    let mut missing: IndexMap<_, _> =
        values.one_or_many().iter().map(|value| (value.to_string(), value)).collect();
    // What a minion sends is one level down.
    let named = |event: &Event| {
        let value = event.data.get(key.as_str()).unwrap_or(&event.data["data"][key.as_str()]);
        Vec::from_iter(value.one_or_many().iter().map(Value::to_string))
    };
    let (mut seen, mut cursor) = (Vec::new(), 0);
    while !missing.is_empty() {
        let is_wanted = |event: &Event| {
            named(event).iter().any(|name| missing.contains_key(name))
                && !run.inboxes.is_stale(event)
        };
        let Some(event) = inbox.take(&mut cursor, deadline, &is_wanted)? else { break };
        seen.extend(named(&event).iter().filter_map(|name| missing.swap_remove(name)));
    }
    Ok(map! { "seen" => seen, "missing" => Value::from_iter(missing.into_values()) }.into())
}

fn progress(call: &Call) -> Result<Reply, CallError> {
    let (run, data) = (Run::of(call)?, call.optional_map("data")?);
    if let Ok(client) = client(call) {
        client.fire(&format!("salt/run/{}/progress", run.jid), data.clone()).map_err(failed)?;
    }
    run.show(Note::Progress(data.into())).map(Reply::from)
}

fn stream(call: &Call) -> Result<Reply, CallError> {
    call.refuse("sock_dir")?;
    if call.text("node") != "master" {
        return Err(CallError::invalid("state.event: `node` can only be master"));
    }
    let mut left =
        call.value("count")?.as_int().ok_or_else(|| call.wrong_type("count", "an integer"))?;
    let (run, pattern, pretty) = (Run::of(call)?, call.text("tagmatch"), call.flag("pretty"));
    let regex = Regex::new(&pattern, Flags::NONE).ok();
    let is_wanted = |tag: &str| {
        glob::matches(&pattern, tag)
            || regex.as_ref().is_some_and(|regex| matches!(regex.match_whole(tag), Ok(Some(_))))
    };
    let style = json::Style { indent: pretty.then_some(4), sort_keys: pretty, ascii_only: false };
    let mut events = client(call)?.events("*").map_err(failed)?;
    while left != 0 {
        match events.read(None).map_err(failed)? {
            Some(Heard::Event { tag, data }) if is_wanted(&tag) => {
                if !call.flag("quiet") {
                    // A minion chooses its tags, and must not add a line that passes for an event.
                    let tag = tag.replace('\n', "\\n").replace('\t', "\\t");
                    run.show(Note::Line(format!("{tag}\t{}", json::dump(&data.into(), style))))?;
                }
                left -= i64::from(left > 0);
            }
            Some(Heard::Missed(count)) => {
                tracing::warn!("{count} events were missed: they came faster than they were read")
            }
            _ => {}
        }
    }
    Ok(Reply::default())
}
