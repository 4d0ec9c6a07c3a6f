//! The `event` modules. Events go to the master's bus. A minion replaces `event.fire` with its own.

use saltern_core::{CallError, Outcome, Reply};
use saltern_render::Live;
use saltern_value::{Map, Value, map};

use super::{Call, Native};

pub(super) const FUNCTIONS: &[Native] = &[
    Native::data(
        "event.send(tag, data=None, preload=None, with_env=False, with_grains=False, with_pillar=False, with_env_opts=False, **kwargs)",
        "Sends `data` and the other keywords to the master's event bus, and says whether there is \
         a master. `with_env`, `with_grains` and `with_pillar` add all of those, or the listed keys.",
        |call| Ok(send(call, "tag")?.into()),
    )
    .changing(),
    Native::data(
        "event.fire_master(data, tag, preload=None)",
        "As event.send, with data of any type.",
        |call| Ok(fire(call, "tag", call.value("data")?)?.into()),
    )
    .changing(),
    Native::data(
        "event.fire(data, tag)",
        "Fires an event that stays on this minion, for its reactor, and says whether the minion is running.",
        fire_here,
    )
    .changing(),
];

/// A state that sends the event `name`.
macro_rules! sending {
    ($function:literal, $doc:literal) => {
        Native::state(
            concat!(
                $function,
                "(name, data=None, preload=None, with_env=False, with_grains=False, \
                 with_pillar=False, with_env_opts=False, show_changed=True, **kwargs)"
            ),
            $doc,
            send_state,
        )
    };
}

pub(super) const STATES: &[Native] = &[
    sending!("event.send", "Sends an event with the tag `name` to the master."),
    sending!("event.fire_master", "The same as event.send."),
    sending!("event.mod_watch", "Sends the event when a watched state has changes."),
    Native::state(
        "event.wait(name)",
        "Sends an event only when a watched state has changes.",
        |_| Ok(Outcome { result: Some(true), ..Outcome::default() }),
    ),
];

fn fire(call: &Call, tag: &str, data: Value) -> Result<bool, CallError> {
    let tag = call.text(tag);
    let is_sent = call.job.fire_master(&tag, data, call.optional_map("preload")?)?;
    if !is_sent {
        tracing::warn!("the event {tag} was not sent: there is no master");
    }
    Ok(is_sent)
}

fn fire_here(call: &Call) -> Result<Reply, CallError> {
    tracing::warn!(
        "no reactor here listens for the event {}\nhint: event.send reaches the master",
        call.text("tag")
    );
    Ok(false.into())
}

fn send(call: &Call, tag: &str) -> Result<bool, CallError> {
    let mut data = Map::new();
    if call.flag("with_env") {
        if call.job.engine().device().is_some() {
            return Err(CallError::invalid("a device has no environment for `with_env` to send"));
        }
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let all: Map = std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect();
        data.insert("environ", subset(all.into(), &call.get("with_env"))?);
    }
    if call.flag("with_grains") {
        data.insert("grains", subset(call.job.grains()?, &call.get("with_grains"))?);
    }
    if call.flag("with_pillar") {
        data.insert("pillar", subset(call.job.pillar()?, &call.get("with_pillar"))?);
    }
    if call.flag("with_env_opts") {
        let options = call.job.options();
        data.extend(
            map! { "saltenv" => &options["saltenv"], "pillarenv" => &options["pillarenv"] },
        );
    }
    data.extend(call.extra_map()?);
    data.extend(call.optional_map("data")?);
    fire(call, tag, data.into())
}

/// One name without a list means that key, and not every secret there is.
fn subset(all: Live, wanted: &Live) -> Result<Value, CallError> {
    let keys = match wanted.as_str() {
        Some(_) => vec![wanted.clone()],
        None if wanted.is_list() => wanted.items(),
        None => return all.to_value(),
    };
    Live::from_iter(keys.into_iter().filter_map(|key| Some((key.clone(), all.get(key)?))))
        .to_value()
}

fn send_state(call: &Call) -> Result<Outcome, CallError> {
    let (result, comment) = match call.scope.dry_run {
        true => (None, "Event would have been fired"),
        false if send(call, "name")? => (Some(true), "Event fired"),
        false => (Some(false), "The event was not sent: there is no master"),
    };
    let changes = match call.flag("show_changed") && result != Some(false) {
        true => map! { "tag" => call.value("name")?, "data" => call.value("data")? },
        false => Map::new(),
    };
    Ok(Outcome { result, changes, comment: comment.into(), ..Outcome::default() })
}
