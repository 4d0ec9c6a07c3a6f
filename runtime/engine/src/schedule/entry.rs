//! One job of a schedule, read and checked.

use std::mem::discriminant;
use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::Zoned;
use saltern_core::{Arguments, clock, suggest};
use saltern_value::{Map, Value, map};

use super::cron::Cron;
use super::moment::Moment;

const UNITS: [(&str, u32); 4] =
    [("seconds", 1), ("minutes", 60), ("hours", 3600), ("days", 86_400)];
const KEYS: [&str; 27] = [
    "function",
    "func",
    "fun",
    "name",
    "args",
    "kwargs",
    "seconds",
    "minutes",
    "hours",
    "days",
    "cron",
    "when",
    "once",
    "once_fmt",
    "splay",
    "maxrunning",
    "jid_include",
    "run_on_start",
    "range",
    "skip_during_range",
    "until",
    "after",
    "return_job",
    "metadata",
    "enabled",
    // Salt leaves these two in what it saves and lists.
    "run",
    "saved",
];

pub struct Entry {
    pub name: String,
    pub function: String,
    pub arguments: Arguments,
    pub max_running: usize,
    pub is_returned: bool,
    pub is_enabled: bool,
    metadata: Option<Map>,
    pub(super) timing: Timing,
    /// In seconds.
    pub(super) splay: RangeInclusive<u64>,
    pub(super) runs_on_start: bool,
    /// Each with whether the job runs inside it, or outside.
    ranges: Vec<(Range, bool)>,
    after: Option<Moment>,
    until: Option<Moment>,
}

pub(super) enum Timing {
    /// Only `run_on_start` and `schedule.run_job` start it.
    Never,
    Every(Duration),
    Cron(Box<Cron>),
    At(Vec<Moment>),
}

struct Range {
    start: Moment,
    end: Moment,
}

impl Range {
    fn contains(&self, now: &Zoned) -> bool {
        let Self { start, end } = self;
        // This also holds for one that spans midnight or a weekend.
        if start.recurs() && discriminant(start) == discriminant(end) {
            return end.next_after(now) < start.next_after(now);
        }
        (start.today(now)..=end.today(now)).contains(&Some(now.timestamp()))
    }
}

impl Entry {
    /// The error says what is wrong with it.
    pub fn read(name: &str, given: &Value) -> Result<Self, String> {
        let given = given.as_map().ok_or(format!("it must be a mapping, not {}", given.kind()))?;
        for (key, value) in given {
            let key = key.to_string();
            if !KEYS.contains(&&*key) && !key.starts_with('_') && !value.is_null() {
                let hint = suggest::did_you_mean(&key, KEYS).map(|near| format!("\nhint: {near}"));
                return Err(format!(
                    "the key '{key}' is not supported{}",
                    hint.unwrap_or_default()
                ));
            }
        }
        let function = ["function", "func", "fun"].iter().find_map(|key| given[*key].as_str());
        let timing = timing(given)?;
        let limit = match &given["maxrunning"] {
            Value::Null => 1,
            limit => number(limit)
                .filter(|limit| *limit >= 1.0)
                .ok_or("`maxrunning` must be a number, at least 1")? as usize,
        };
        let mut ranges = Vec::new();
        for (key, is_inside) in [("range", true), ("skip_during_range", false)] {
            if !given[key].is_null() {
                ranges.push((
                    range(key, &given[key])?,
                    is_inside != given[key]["invert"].is_truthy(),
                ));
            }
        }
        let bound = |key: &str| given.get(key).filter(|it| !it.is_null()).map(|it| moment(key, it));
        Ok(Self {
            name: given["name"].as_str().unwrap_or(name).into(),
            function: function.ok_or("it needs a `function`")?.into(),
            arguments: Arguments::new(
                given["args"].one_or_many().to_vec(),
                mapping(given, "kwargs")?.unwrap_or_default(),
            ),
            max_running: if flag(given, "jid_include", true)? { limit } else { usize::MAX },
            is_returned: flag(given, "return_job", true)?,
            is_enabled: flag(given, "enabled", true)?,
            metadata: mapping(given, "metadata")?,
            splay: splay(&given["splay"])?,
            runs_on_start: flag(given, "run_on_start", matches!(timing, Timing::Every(_)))?,
            after: bound("after").transpose()?,
            until: bound("until").transpose()?,
            timing,
            ranges,
        })
    }

    /// Whether its ranges, `after` and `until` let it run now.
    pub(super) fn is_allowed(&self, now: &Zoned) -> bool {
        let has_passed = |moment: Moment| moment.today(now).is_some_and(|at| at <= now.timestamp());
        self.ranges.iter().all(|(range, is_inside)| range.contains(now) == *is_inside)
            && self.after.is_none_or(has_passed)
            && !self.until.is_some_and(has_passed)
    }

    /// What a run that starts now says of itself, while it runs and in its return.
    pub fn describe_run(&self, id: &str) -> Map {
        let Arguments { mut positional, keywords } = self.arguments.clone();
        positional.extend(Some(Value::from(keywords)).filter(Value::is_truthy));
        let mut fields = map! {
            "id" => id, "fun" => &self.function, "fun_args" => positional, "schedule" => &self.name,
        };
        if let Some(mut metadata) = self.metadata.clone() {
            let now = clock::local_now();
            metadata.extend(map! {
                "_TOS" => now.strftime("%z").to_string(),
                "_TS" => now.strftime("%a %b %e %H:%M:%S %Y").to_string(),
                "_TT" => now.timestamp().strftime("%Y %B %d %a %H %m").to_string(),
            });
            fields.insert("metadata", metadata);
        }
        fields
    }
}

/// Templates often leave a number in quotes.
fn number(value: &Value) -> Option<f64> {
    let parsed = value.as_float().or_else(|| value.as_str()?.trim().parse().ok());
    parsed.filter(|number| (0.0..3.2e9).contains(number))
}

pub(super) fn flag(given: &Map, key: &str, default: bool) -> Result<bool, String> {
    match given[key].to_string().to_lowercase().as_str() {
        _ if given[key].is_null() => Ok(default),
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err(format!("`{key}` must be True or False, not '{}'", given[key])),
    }
}

fn mapping(given: &Map, key: &str) -> Result<Option<Map>, String> {
    match &given[key] {
        Value::Null => Ok(None),
        Value::Map(map) => Ok(Some(map.clone())),
        other => Err(format!("`{key}` must be a mapping, not {}", other.kind())),
    }
}

fn moment(key: &str, given: &Value) -> Result<Moment, String> {
    given.as_str().and_then(Moment::parse).ok_or_else(|| {
        format!(
            "'{given}' in `{key}` is not a time\n\
             hint: write '5:00pm', 'Monday 17:00' or '2030-12-31 23:59', in quotes"
        )
    })
}

fn range(key: &str, given: &Value) -> Result<Range, String> {
    if given["start"].is_null() || given["end"].is_null() {
        return Err(format!("`{key}` must be a mapping with `start` and `end`"));
    }
    match (moment(key, &given["start"])?, moment(key, &given["end"])?) {
        (Moment::Dated(start), Moment::Dated(end)) if end <= start => {
            Err(format!("`{key}` must end after it starts"))
        }
        (start, end) => Ok(Range { start, end }),
    }
}

fn splay(given: &Value) -> Result<RangeInclusive<u64>, String> {
    let bounds = match given {
        none if !none.is_truthy() => Some((0.0, 0.0)),
        Value::Map(bounds) => number(&bounds["start"]).zip(number(&bounds["end"])),
        most => number(most).map(|most| (most.min(1.0), most)),
    };
    let range = bounds.map(|(start, end)| start as u64..=end as u64).filter(|it| !it.is_empty());
    range.ok_or("`splay` must be seconds, or a mapping with a `start` and a later `end`".into())
}

fn timing(given: &Map) -> Result<Timing, String> {
    let has = |key: &&str| !given[*key].is_null();
    let unit = UNITS.map(|(unit, _)| unit).into_iter().find(has);
    let kinds =
        Vec::from_iter(unit.into_iter().chain(["cron", "when", "once"].into_iter().filter(has)));
    match kinds[..] {
        [] => Ok(Timing::Never),
        [first, second, ..] => Err(format!("`{first}` and `{second}` cannot be used together")),
        ["cron"] => Cron::parse(&given["cron"].to_string())
            .map(|cron| Timing::Cron(cron.into()))
            .map_err(|error| format!("'{}' is not a cron expression: {error}", given["cron"])),
        ["when"] => {
            let moments = given["when"].one_or_many().iter().map(|when| moment("when", when));
            moments.collect::<Result<_, _>>().map(Timing::At)
        }
        ["once"] => {
            let text = given["once"].to_string();
            let once = match given["once_fmt"].as_str() {
                Some(format) => Moment::parse_as(format, &text),
                None => Moment::parse(&text).filter(|once| !once.recurs()),
            };
            let format = given["once_fmt"].as_str().unwrap_or("%Y-%m-%dT%H:%M:%S");
            let once = once.ok_or(format!("'{text}' in `once` is no date of the form {format}"))?;
            Ok(Timing::At(vec![once]))
        }
        [_] => {
            let mut seconds = 0.0;
            for (unit, length) in UNITS.into_iter().filter(|(unit, _)| has(unit)) {
                let count = number(&given[unit])
                    .ok_or(format!("`{unit}` must be a number that is not negative"))?;
                seconds += count * f64::from(length);
            }
            let period = clock::seconds(&seconds.into()).filter(|_| seconds >= 1.0);
            period.map(Timing::Every).ok_or("its interval must be at least a second".into())
        }
    }
}
