//! Picks jobs by function, target, metadata and time.

use salt::glob;
use salt::prelude::*;

pub const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

#[derive(Arguments)]
pub struct Search {
    /// Keys and values, of which a job's metadata must have one.
    search_metadata: Map,
    /// Globs for the function, as a list or with commas between them.
    search_function: Vec<String>,
    /// Globs for the target as it was written, likewise.
    search_target: Vec<String>,
    /// The earliest start, in UTC: `2025-03-16 19:00` or `2025, Mar 16 19:00`.
    start_time: Option<String>,
    /// The latest start, likewise.
    end_time: Option<String>,
}

impl Search {
    pub fn new(metadata: Map, functions: Vec<String>, targets: Vec<String>) -> Self {
        Self {
            search_metadata: metadata,
            search_function: functions,
            search_target: targets,
            start_time: None,
            end_time: None,
        }
    }

    pub fn select(self, loads: &[Value]) -> Result<impl Iterator<Item = &Value>> {
        let earliest = self.start_time.as_deref().map(as_jid).transpose()?;
        let latest = self.end_time.as_deref().map(as_jid).transpose()?;
        Ok(loads.iter().filter(move |load| {
            let jid = load["jid"].to_string();
            let has = |(key, value): (&Value, &Value)| {
                metadata(load).and_then(|metadata| metadata.as_map()?.get(key)) == Some(value)
            };
            (self.search_metadata.is_empty() || self.search_metadata.iter().any(has))
                && admits(&self.search_function, &load["fun"])
                && admits(&self.search_target, &load["tgt"])
                && earliest.as_ref().is_none_or(|earliest| jid >= *earliest)
                && latest.as_ref().is_none_or(|latest| jid <= *latest)
        }))
    }
}

/// What `salt --metadata` gave, or else a `metadata=` among the arguments.
pub fn metadata(load: &Value) -> Option<&Value> {
    let mut keywords = load["arg"].one_or_many().iter().filter(|arg| arg["__kwarg__"].is_truthy());
    load.get("metadata").or_else(|| keywords.find_map(|keywords| keywords.get("metadata")))
}

fn admits(globs: &[String], names: &Value) -> bool {
    let is_named = |pattern: &str| {
        names.one_or_many().iter().any(|name| glob::matches(pattern.trim(), &name.to_string()))
    };
    globs.is_empty() || globs.iter().flat_map(|list| list.split(',')).any(is_named)
}

/// The jid that a job started at `time` would have.
fn as_jid(time: &str) -> Result<String> {
    let read = || {
        let (whole, fraction) = time.split_once('.').unwrap_or((time, "0"));
        let mut words = whole.split([' ', ',', '-', '/', ':', 'T']).filter(|word| !word.is_empty());
        let year = words.next().filter(|year| year.len() == 4)?.parse::<u16>().ok()?;
        let month = words.next()?.to_lowercase();
        let named = MONTHS.iter().position(|name| month.starts_with(&name.to_lowercase()));
        let month = named.map(|index| index + 1).or(month.parse().ok())?;
        let mut jid = format!("{year}{month:02}");
        for range in [1..32, 0..24, 0..60, 0..60] {
            let number = words.next().unwrap_or("0").parse::<u8>().ok();
            jid += &format!("{:02}", number.filter(|number| range.contains(number))?);
        }
        let is_sound = (1..=12).contains(&month)
            && words.next().is_none()
            && fraction.bytes().all(|byte| byte.is_ascii_digit());
        is_sound.then(|| format!("{jid}{fraction:0<6.6}"))
    };
    read().ok_or_else(|| {
        Error::invalid(format!("cannot read the time '{time}'\nhint: write it as 2025-03-16 19:00"))
    })
}
