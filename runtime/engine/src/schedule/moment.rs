//! Times as people write them: `5:00pm`, `Monday 17:00`, `2030-12-31 23:59`, `12/31/2030 11:59pm`.

use jiff::civil::{Date, DateTime, Time, Weekday};
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::{Timestamp, Zoned};

const DATE_FORMATS: [&str; 7] =
    ["%m/%d/%y", "%Y-%m-%d", "%m/%d/%Y", "%Y/%m/%d", "%B %d %Y", "%b %d %Y", "%d %b %Y"];
const TIME_FORMATS: [&str; 5] = ["%I:%M:%S%p", "%I:%M%p", "%I%p", "%H:%M:%S", "%H:%M"];

#[derive(Clone, Copy)]
pub(super) enum Moment {
    Exact(Timestamp),
    Dated(DateTime),
    Weekly(Weekday, Time),
    Daily(Time),
}

impl Moment {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if let Ok(exact) = text.parse() {
            return Some(Self::Exact(exact));
        } else if let Ok(dated) = text.parse() {
            return Some(Self::Dated(dated));
        }
        let text = text.to_lowercase().replace(',', " ").replace(" am", "am").replace(" pm", "pm");
        let mut words = Vec::from_iter(text.split_whitespace().filter(|word| *word != "at"));
        let time = take_word(&mut words, |word| read(&TIME_FORMATS, word)?.to_time().ok());
        let weekday = take_word(&mut words, |word| read(&["%A", "%a"], word)?.weekday());
        if !words.is_empty() {
            let date = read(&DATE_FORMATS, &words.join(" "))?.to_date().ok()?;
            return Some(Self::Dated(date.to_datetime(time.unwrap_or_default())));
        }
        weekday.map(|day| Self::Weekly(day, time.unwrap_or_default())).or(time.map(Self::Daily))
    }

    /// `format` is as for `strptime`.
    pub fn parse_as(format: &str, text: &str) -> Option<Self> {
        let parts = strtime::parse(format, text).ok()?;
        parts.to_timestamp().map(Self::Exact).or_else(|_| parts.to_datetime().map(Self::Dated)).ok()
    }

    pub fn recurs(self) -> bool {
        matches!(self, Self::Weekly(..) | Self::Daily(_))
    }

    /// What it means on `day`, where a weekday is the first from then on. A time that the clocks
    /// skip comes that much later, and one that they repeat is the first.
    fn on(self, day: Date, now: &Zoned) -> Option<Timestamp> {
        let local = match self {
            Self::Exact(exact) => return Some(exact),
            Self::Dated(dated) => dated,
            Self::Weekly(weekday, time) => {
                day.yesterday().ok()?.nth_weekday(1, weekday).ok()?.to_datetime(time)
            }
            Self::Daily(time) => day.to_datetime(time),
        };
        now.time_zone().to_timestamp(local).ok()
    }

    pub fn today(self, now: &Zoned) -> Option<Timestamp> {
        self.on(now.date(), now)
    }

    pub fn next_after(self, now: &Zoned) -> Option<Timestamp> {
        let days = [now.date(), now.date().tomorrow().ok()?];
        days.into_iter().filter_map(|day| self.on(day, now)).find(|time| *time > now.timestamp())
    }
}

fn read(formats: &[&str], text: &str) -> Option<BrokenDownTime> {
    formats.iter().find_map(|format| strtime::parse(format, text).ok())
}

fn take_word<T>(words: &mut Vec<&str>, read: impl Fn(&str) -> Option<T>) -> Option<T> {
    let (at, found) = words.iter().enumerate().find_map(|(at, word)| Some((at, read(word)?)))?;
    words.remove(at);
    Some(found)
}
