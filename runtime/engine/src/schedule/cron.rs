//! Cron expressions, in the machine's time zone.

use std::cmp::Ordering;

use croner::parser::{CronParser, Year};
use croner::{CivilDate, CivilDateTime, CivilTime, CronDateTime, CronError, Resolution, Weekday};
use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp, Zoned};

pub(super) struct Cron(croner::Cron);

impl Cron {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut fields = Vec::from_iter(text.split_whitespace());
        // Salt has the seconds last, and the library first.
        if fields.len() == 6 {
            fields.rotate_right(1);
        }
        let parser = CronParser::builder().year(Year::Disallowed).sloppy_ranges(true).build();
        parser.parse(&fields.join(" ")).map(Self).map_err(|error| error.to_string())
    }

    pub fn next_after(&self, now: &Zoned) -> Option<Timestamp> {
        let second = Timestamp::from_second(now.timestamp().as_second()).ok()?;
        let start = Local(second.to_zoned(now.time_zone().clone()));
        self.0.find_next_occurrence(&start, false).ok().map(|next| next.0.timestamp())
    }
}

/// The library's own support is for another major version of jiff.
#[derive(Clone)]
struct Local(Zoned);

impl CronDateTime for Local {
    fn to_civil(&self) -> CivilDateTime {
        let at = &self.0;
        CivilDateTime::new(
            CivilDate::from_parts_unchecked(at.year().into(), at.month() as u32, at.day() as u32),
            CivilTime::from_parts_unchecked(
                at.hour() as u32,
                at.minute() as u32,
                at.second() as u32,
            ),
        )
    }

    fn civil_weekday(&self) -> Weekday {
        Weekday::from_days_from_sunday(self.0.weekday().to_sunday_zero_offset() as u32)
    }

    fn resolve_civil(&self, civil: CivilDateTime) -> Result<Resolution<Self>, CronError> {
        let [month, day, hour, minute, second] =
            [civil.month(), civil.day(), civil.hour(), civil.minute(), civil.second()]
                .map(|part| part as i8);
        let resolve = || {
            let wanted = DateTime::new(civil.year() as i16, month, day, hour, minute, second, 0)?;
            let found = self.0.time_zone().to_ambiguous_zoned(wanted);
            Ok(match (found.clone().earlier()?, found.later()?) {
                (earlier, _) if earlier.datetime() != wanted => Resolution::Gap,
                (earlier, later) if earlier == later => Resolution::Single(Self(earlier)),
                (earlier, later) => Resolution::Ambiguous(Self(earlier), Self(later)),
            })
        };
        resolve().map_err(|_: jiff::Error| CronError::InvalidDate)
    }

    fn checked_add_seconds(&self, seconds: i64) -> Option<Self> {
        self.0.checked_add(SignedDuration::from_secs(seconds)).ok().map(Self)
    }

    fn cmp_instant(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}
