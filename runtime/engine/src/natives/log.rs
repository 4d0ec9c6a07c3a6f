//! The `log` execution module.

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
