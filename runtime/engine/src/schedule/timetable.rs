//! Which job is due when. It reads no clock and starts nothing.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use jiff::{SignedDuration, Timestamp, Zoned};
use saltern_value::{Map, Value};

use super::entry::{self, Entry, Timing};

/// Beside the jobs, these give a default to each.
const SHARED_KEYS: [&str; 2] = ["splay", "skip_during_range"];
/// A `when` or a `once` that is missed by more than this is not made up for.
const GRACE: SignedDuration = SignedDuration::from_mins(5);
/// A clock that goes back further than this was wrong, and its times are not waited for.
const CORRECTION: SignedDuration = SignedDuration::from_hours(3);

/// Whether a key of a schedule names a job of the user's. Salt saves its own timers there too.
pub fn is_job(name: &str) -> bool {
    name != "enabled" && !name.starts_with("__") && !SHARED_KEYS.contains(&name)
}

pub(super) struct Now {
    pub wall: Zoned,
    /// Nobody can set it, and it goes on during a suspend.
    pub steady: Duration,
}

#[derive(Clone, Copy)]
enum Due {
    Steady(Duration),
    Wall(Timestamp),
}

impl Due {
    /// Negative once it has passed.
    fn left(self, now: &Now) -> SignedDuration {
        match self {
            Self::Steady(at) => {
                SignedDuration::from_secs_f64(at.as_secs_f64() - now.steady.as_secs_f64())
            }
            Self::Wall(at) => at.duration_since(now.wall.timestamp()),
        }
    }
}

struct Slot {
    /// Without `enabled`, which does not make it another job.
    definition: Value,
    entry: Result<Arc<Entry>, String>,
    /// `None` while it is disabled, and when it has no time left.
    due: Option<Due>,
    last_run: Option<Timestamp>,
}

pub(super) struct Timetable {
    slots: IndexMap<String, Slot>,
    last_look: Option<Timestamp>,
    random: fn() -> u64,
}

impl Timetable {
    pub fn new(random: fn() -> u64) -> Self {
        Self { slots: IndexMap::new(), last_look: None, random }
    }

    /// Takes a whole schedule, in which an unchanged job keeps its time. Gives the new faults.
    pub fn set(&mut self, schedule: &Map, now: &Now) -> Vec<String> {
        let (mut earlier, mut faults) = (std::mem::take(&mut self.slots), Vec::new());
        let is_on = entry::flag(schedule, "enabled", true).unwrap_or_else(|fault| {
            faults.push(format!("no scheduled job will run: {fault}"));
            false
        });
        for (name, given) in schedule.iter().filter(|(name, _)| is_job(&name.to_string())) {
            let (name, mut definition) = (name.to_string(), given.clone());
            for key in SHARED_KEYS.into_iter().filter(|key| given[*key].is_null()) {
                definition.as_map_mut().map(|keys| keys.insert(key, &schedule[key]));
            }
            let entry = Entry::read(&name, &definition).map(Arc::new);
            definition.as_map_mut().map(|keys| keys.remove("enabled"));
            let old = earlier.swap_remove(&name).filter(|old| old.definition == definition);
            let last_run = old.as_ref().and_then(|old| old.last_run);
            let due = match (&entry, &old) {
                (Err(fault), Some(Slot { entry: Err(known), .. })) if fault == known => None,
                (Err(fault), _) => {
                    faults.push(format!("the scheduled job '{name}' will not run: {fault}"));
                    None
                }
                (Ok(entry), _) if !is_on || !entry.is_enabled => None,
                (Ok(entry), None) if entry.runs_on_start => Some(Due::Steady(now.steady)),
                (Ok(entry), old) => (old.as_ref().and_then(|old| old.due))
                    .or_else(|| plan(entry, last_run, now.steady, now, self.random)),
            };
            self.slots.insert(name, Slot { definition, entry, due, last_run });
        }
        self.last_look.get_or_insert(now.wall.timestamp());
        faults
    }

    /// The jobs to start now. However many of its times have passed, a job is there once.
    pub fn take_due(&mut self, now: &Now) -> Vec<Arc<Entry>> {
        let wall = now.wall.timestamp();
        let last_look = self.last_look.replace(wall);
        let is_corrected = last_look.is_some_and(|last| last.duration_since(wall) > CORRECTION);
        let mut taken = Vec::new();
        for slot in self.slots.values_mut() {
            let (Ok(entry), Some(due)) = (&slot.entry, slot.due) else { continue };
            let late = -due.left(now);
            if late.is_negative() {
                if is_corrected && matches!(due, Due::Wall(_)) {
                    slot.due = plan(entry, slot.last_run, now.steady, now, self.random);
                }
                continue;
            }
            if late > GRACE && matches!((&entry.timing, due), (Timing::At(_), Due::Wall(_))) {
                tracing::warn!("the scheduled job '{}' has missed its time", entry.name);
            } else if entry.is_allowed(&now.wall) {
                taken.push(entry.clone());
            }
            slot.last_run = Some(wall);
            // Counting from when it was due keeps an interval from drifting.
            let from = match due {
                Due::Steady(at) if late < SignedDuration::from_millis(500) => at,
                _ => now.steady,
            };
            slot.due = plan(entry, slot.last_run, from, now, self.random);
        }
        taken
    }

    /// Until the next job is due, if any ever is.
    pub fn wait(&self, now: &Now) -> Option<Duration> {
        let least = self.slots.values().filter_map(|slot| Some(slot.due?.left(now))).min();
        least.map(|left| left.try_into().unwrap_or_default())
    }

    pub fn entry(&self, name: &str) -> Option<Result<Arc<Entry>, String>> {
        self.slots.get(name).map(|slot| slot.entry.clone())
    }

    pub fn next_time(&self, name: &str, now: &Now) -> Option<Zoned> {
        now.wall.checked_add(self.slots.get(name)?.due?.left(now)).ok()
    }
}

/// The next time of a job, with its splay. An interval counts from `from`.
fn plan(
    entry: &Entry,
    last_run: Option<Timestamp>,
    from: Duration,
    now: &Now,
    random: fn() -> u64,
) -> Option<Due> {
    let (least, most) = (*entry.splay.start(), *entry.splay.end());
    let splay = Duration::from_secs(least + random() % (most - least + 1));
    let time = match &entry.timing {
        Timing::Never => None,
        Timing::Every(period) => return Some(Due::Steady(from + *period + splay)),
        Timing::Cron(cron) => cron.next_after(&now.wall),
        Timing::At(moments) => {
            let times = moments.iter().filter_map(|moment| {
                moment
                    .next_after(&now.wall)
                    .filter(|time| moment.recurs() || Some(*time) > last_run)
            });
            times.min()
        }
    };
    time?.checked_add(splay).ok().map(Due::Wall)
}
