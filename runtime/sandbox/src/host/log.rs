use super::Guest;
use crate::bindings::wit::log::{Host, Level};

const MAX_MESSAGE_BYTES: usize = 64 << 10;

fn shorten(message: &str) -> &str {
    &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)]
}

impl Host for Guest {
    fn write(&mut self, level: Level, message: String) {
        let message = shorten(&message);
        // Only a built-in may speak as Saltern itself.
        let speaker = match self.module.is_builtin {
            true => String::new(),
            false => format!("{}: ", self.module.manifest().name),
        };
        match level {
            Level::Trace => tracing::trace!("{speaker}{message}"),
            Level::Debug => tracing::debug!("{speaker}{message}"),
            Level::Info => tracing::info!("{speaker}{message}"),
            Level::Warning => tracing::warn!("{speaker}{message}"),
            Level::Error => tracing::error!("{speaker}{message}"),
        }
    }

    fn explain_crash(&mut self, reason: String) {
        self.crash_reason = Some(shorten(&reason).into());
    }
}
