//! The `log` and `event` execution modules.

use saltern_core::{CallError, Reply};

use super::{Call, Native};

pub(super) const LOG: &[Native] = &[
    Native::data("log.debug(message)", "Logs a message at the level debug.", log),
    Native::data("log.info(message)", "Logs a message at the level info.", log),
    Native::data("log.warning(message)", "Logs a message at the level warning.", log),
    Native::data("log.error(message)", "Logs a message at the level error.", log),
    Native::data("log.critical(message)", "The same as log.error.", log),
    Native::data("log.exception(message)", "The same as log.error.", log),
];

pub(super) const EVENT: &[Native] = &[
    Native::data(
        "event.send(tag, data=None, preload=None, with_env=False, with_grains=False, with_pillar=False, with_env_opts=False, **kwargs)",
        "Sends an event, and says whether it was sent. Without a running minion it is not.",
        send,
    )
    .changing(),
    Native::data("event.fire(data, tag)", "As event.send, to this minion's own event bus.", send).changing(),
    Native::data("event.fire_master(data, tag, preload=None)", "As event.send, to the master.", send).changing(),
];

fn log(call: &Call) -> Result<Reply, CallError> {
    let message = call.get("message");
    match call.function() {
        "log.debug" => tracing::debug!("{message}"),
        "log.info" => tracing::info!("{message}"),
        "log.warning" => tracing::warn!("{message}"),
        _ => tracing::error!("{message}"),
    }
    Ok(true.into())
}

fn send(call: &Call) -> Result<Reply, CallError> {
    tracing::warn!("the event {} was not sent: no minion is running", call.text("tag"));
    Ok(false.into())
}
