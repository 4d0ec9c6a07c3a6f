//! Local time, job ids, the times of events, and lengths of time as users write them.

use std::fmt::Display;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};
use saltern_value::Value;

/// The machine's time zone. `TimeZone::system` alone would first list every zone there is, which
/// takes milliseconds, so it is left the cases that need a zone's name.
pub fn local_zone() -> TimeZone {
    let data = std::fs::read("/etc/localtime").ok().filter(|_| std::env::var_os("TZ").is_none());
    data.and_then(|data| TimeZone::tzif("localtime", &data).ok()).unwrap_or_else(TimeZone::system)
}

/// A number of seconds that is not negative, cut to a century so that it can be added to any time.
pub fn seconds(value: &Value) -> Option<Duration> {
    let number = value.as_float().filter(|number| *number >= 0.0)?;
    Some(Duration::from_secs_f64(number.min(3.2e9)))
}

pub fn local_now() -> Zoned {
    Timestamp::now().to_zoned(local_zone())
}

/// The id of a job that began at `time`: twenty digits, in UTC, to the microsecond.
pub fn jid(time: Timestamp) -> impl Display {
    time.strftime("%Y%m%d%H%M%S%6f")
}

/// The present, as an event's `_stamp`.
pub fn stamp() -> String {
    Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S.%6f+00:00").to_string()
}
