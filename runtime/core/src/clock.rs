//! Local time.

use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};

/// The machine's time zone. `TimeZone::system` alone would first list every zone there is, which
/// takes milliseconds, so it is left the cases that need a zone's name.
pub fn local_zone() -> TimeZone {
    let data = std::fs::read("/etc/localtime").ok().filter(|_| std::env::var_os("TZ").is_none());
    data.and_then(|data| TimeZone::tzif("localtime", &data).ok()).unwrap_or_else(TimeZone::system)
}

pub fn local_now() -> Zoned {
    Timestamp::now().to_zoned(local_zone())
}
