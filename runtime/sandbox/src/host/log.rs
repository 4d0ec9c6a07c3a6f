use super::Guest;
use crate::bindings::wit::log::{Host, Level};

const MAX_MESSAGE_BYTES: usize = 64 << 10;
/// What one call of a module that is not built in may log.
const MAX_LOGGED_BYTES: usize = 1 << 20;
/// About what the log adds to each message.
const HEADING_BYTES: usize = 64;

fn shorten(message: &str) -> &str {
    &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)]
}

fn is_enabled(level: Level) -> bool {
    match level {
        Level::Trace => tracing::event_enabled!(tracing::Level::TRACE),
        Level::Debug => tracing::event_enabled!(tracing::Level::DEBUG),
        Level::Info => tracing::event_enabled!(tracing::Level::INFO),
        Level::Warning | Level::Error => true,
    }
}

impl Host for Guest {
    fn write(&mut self, level: Level, message: String) {
        let mut message = shorten(&message).to_owned();
        // Only a built-in may speak as Saltern itself, or fill the disk.
        if !self.module.is_builtin {
            if !is_enabled(level) || self.logged_bytes > MAX_LOGGED_BYTES {
                return;
            }
            let name = &self.module.manifest().name;
            message = format!("{name}: {}", message.replace('\n', &format!("\n{name}: ")));
            self.logged_bytes += HEADING_BYTES + message.len();
            if self.logged_bytes > MAX_LOGGED_BYTES {
                tracing::warn!(
                    "module '{name}' logged more than 1 MiB in one call; the rest is left out"
                );
                return;
            }
        }
        match level {
            Level::Trace => tracing::trace!("{message}"),
            Level::Debug => tracing::debug!("{message}"),
            Level::Info => tracing::info!("{message}"),
            Level::Warning => tracing::warn!("{message}"),
            Level::Error => tracing::error!("{message}"),
        }
    }

    fn explain_crash(&mut self, reason: String) {
        self.crash_reason = Some(shorten(&reason).into());
    }
}
