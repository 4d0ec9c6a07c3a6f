//! Job ids: the time in UTC, to the microsecond.

use std::fmt::{self, Display, Formatter};
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use saltern_core::clock;
use saltern_value::Value;

/// Microseconds since 1970, which is also the job's key in the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Jid(pub(super) i64);

impl Jid {
    /// Reads the twenty digits that [`Display`] writes.
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() != 20 || !text.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let second = DateTime::strptime("%Y%m%d%H%M%S", &text[..14]).ok()?;
        let second = Offset::UTC.to_timestamp(second).ok()?;
        Some(Self(second.as_microsecond() + text[14..].parse::<i64>().ok()?))
    }

    /// Reads text, or the integer that a command line's YAML makes of it.
    pub fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Str(text) => Self::parse(text),
            Value::BigInt(digits) => Self::parse(digits),
            _ => None,
        }
    }

    /// When the job began.
    pub fn time(self) -> Timestamp {
        Timestamp::from_microsecond(self.0).unwrap_or(Timestamp::MAX)
    }
}

impl From<Timestamp> for Jid {
    fn from(time: Timestamp) -> Self {
        Self(time.as_microsecond())
    }
}

impl Display for Jid {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        clock::jid(self.time()).fmt(out)
    }
}

impl From<Jid> for Value {
    fn from(jid: Jid) -> Self {
        jid.to_string().into()
    }
}

/// Gives ids that only increase, even when the clock is set back.
pub(crate) struct Jids(AtomicI64);

impl Jids {
    pub fn after(latest: Option<Jid>) -> Self {
        Self(latest.map_or(0, |jid| jid.0).into())
    }

    /// Notes that another master's id is in use here.
    pub fn take(&self, jid: Jid) -> Jid {
        self.0.fetch_max(jid.0, Ordering::Relaxed);
        jid
    }

    pub fn next(&self) -> Jid {
        self.0.fetch_max(Timestamp::now().as_microsecond(), Ordering::Relaxed);
        Jid(self.0.fetch_add(1, Ordering::Relaxed) + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_twenty_digits_that_make_a_time_are_a_jid() {
        for text in ["20270104140016000123", "19991231235959999999"] {
            assert_eq!(Jid::parse(text).unwrap().to_string(), text);
        }
        for text in
            ["", "req", "../../../etc/passwd.", "20271304140016000123", "202701041400160001234"]
        {
            assert_eq!(Jid::parse(text), None, "{text}");
        }
    }

    #[test]
    fn jids_increase_past_a_stored_one_from_the_future() {
        let jids = Jids::after(Jid::parse("29990101000000999999"));
        assert_eq!(jids.next().to_string(), "29990101000001000000");
        assert_eq!(jids.next().to_string(), "29990101000001000001");
    }
}
