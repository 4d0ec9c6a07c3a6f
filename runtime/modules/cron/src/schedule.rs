//! When a job runs.

use std::fmt::{self, Display, Formatter};
use std::ops::RangeInclusive;

use salt::prelude::*;
use salt::system;

pub const FIELD_NAMES: [&str; 5] = ["minute", "hour", "daymonth", "month", "dayweek"];
/// What `random` draws from. Every month has the first 28 days.
const FIELD_RANGES: [RangeInclusive<u32>; 5] = [0..=59, 0..=23, 1..=28, 1..=12, 0..=6];

#[derive(Clone, PartialEq)]
pub enum Schedule {
    Fields([String; 5]),
    /// A keyword such as `@daily`.
    Special(String),
}

impl Schedule {
    pub fn is_special(&self) -> bool {
        matches!(self, Self::Special(_))
    }

    /// Whether it has five fields, equal to those that are given.
    pub fn has_fields(&self, wanted: &[Option<String>; 5]) -> bool {
        let Self::Fields(fields) = self else { return false };
        let fits = |(field, wanted): (&String, &Option<String>)| {
            wanted.as_ref().is_none_or(|wanted| satisfies(field, wanted))
        };
        fields.iter().zip(wanted).all(fits)
    }

    /// Checks it, and draws its random fields, except where `old` has a value that will do.
    pub fn settle(self, old: Option<&Self>) -> Result<Self> {
        let is_word = |text: &str| !text.is_empty() && !text.contains(char::is_whitespace);
        let mut fields = match self {
            Self::Special(keyword) => {
                ensure!(
                    is_word(&keyword) && keyword.starts_with('@'),
                    "'special' must be a keyword such as @daily, not {keyword:?}"
                );
                return Ok(Self::Special(keyword));
            }
            Self::Fields(fields) => fields,
        };
        for (index, field) in fields.iter_mut().enumerate() {
            ensure!(
                is_word(field) && !field.contains(['#', '=', '@']),
                "'{}' must be a crontab field, not {field:?}",
                FIELD_NAMES[index]
            );
            let range = if field == "random" {
                Some(FIELD_RANGES[index].clone())
            } else {
                given_range(field)
            };
            match (old, range) {
                (Some(Self::Fields(old)), _) if satisfies(&old[index], field) => {
                    field.clone_from(&old[index])
                }
                (_, Some(range)) => *field = draw(&range).to_string(),
                _ => {}
            }
        }
        Ok(Self::Fields(fields))
    }
}

fn given_range(field: &str) -> Option<RangeInclusive<u32>> {
    let (one, other) = field.split_once(':')?;
    let (one, other) = (one.parse::<u8>().ok()?, other.parse::<u8>().ok()?);
    Some(one.min(other).into()..=one.max(other).into())
}

fn satisfies(found: &str, wanted: &str) -> bool {
    found == wanted
        || wanted == "random" && found != "*"
        || given_range(wanted)
            .is_some_and(|range| found.parse().is_ok_and(|found| range.contains(&found)))
}

fn draw(range: &RangeInclusive<u32>) -> u32 {
    let bits =
        system::random_bytes(4).into_iter().fold(0, |bits, byte| bits << 8 | u32::from(byte));
    range.start() + bits % (range.end() - range.start() + 1)
}

impl Display for Schedule {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fields(fields) => out.write_str(&fields.join(" ")),
            Self::Special(keyword) => out.write_str(keyword),
        }
    }
}
