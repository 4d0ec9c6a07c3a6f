//! The minion's or master's log.

pub use crate::wit::log::{Level, write};

/// Writes to the log at a [`log::Level`](Level): `log!(Warning, "{path} is stale")`.
#[macro_export]
macro_rules! log {
    ($level:ident, $($message:tt)*) => {
        $crate::log::write($crate::log::Level::$level, &format!($($message)*))
    };
}
