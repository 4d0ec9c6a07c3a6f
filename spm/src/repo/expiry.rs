//! How long signatures last, and when it is time to say so.

use std::fmt::{self, Display, Formatter};
use std::num::NonZeroU64;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

const MAX_VALID_HOURS: i64 = 10 * 366 * 24;
const LONGEST_NOTICE: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The time for which a repository's metadata holds.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Term {
    signed: Timestamp,
    pub expires: Timestamp,
}

impl Term {
    /// `version` is the metadata's, which is the time of its signing in milliseconds.
    pub fn new(version: NonZeroU64, expires: Timestamp) -> Self {
        let signed = i64::try_from(version.get()).ok().map(Timestamp::from_millisecond);
        Self { signed: signed.and_then(Result::ok).unwrap_or_default(), expires }
    }

    pub fn is_over(self) -> bool {
        Timestamp::now() >= self.expires
    }

    /// In its last third, so that a short term which is renewed often never warns.
    pub fn is_ending(self) -> bool {
        let notice = LONGEST_NOTICE.min(self.expires.duration_since(self.signed) / 3);
        self.expires.duration_since(Timestamp::now()) <= notice
    }
}

impl Display for Term {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.expires.strftime("%F %R UTC").fmt(out)
    }
}

/// The end of a time from now, such as `90d`.
pub fn after(valid_for: &str) -> Result<Timestamp> {
    let now = Timestamp::now().to_zoned(jiff::tz::TimeZone::UTC);
    let end = valid_for.parse::<jiff::Span>().and_then(|span| now.checked_add(span));
    let is_sound =
        |end: &jiff::Zoned| *end > now && end.duration_since(&now).as_hours() <= MAX_VALID_HOURS;
    let end = end.ok().filter(is_sound).map(|end| end.timestamp());
    end.with_context(|| {
        format!("{valid_for:?} is not a time of up to ten years, such as 90d or 12h")
    })
}
