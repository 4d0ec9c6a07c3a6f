//! The events that wait. Those for one set of files form a lane, which has a thread while it has work.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use saltern_value::Value;

use super::slots::Slots;

/// Of all waiting events together.
const MOST_BYTES: usize = 64 << 20;
/// Of one lane's, so that it leaves room for the others.
const MOST_LANE_BYTES: usize = 16 << 20;
/// A sender chooses its tags, and with them any set of files. Further sets share a lane.
const MOST_LANES: usize = 128;

pub(super) struct Waiting {
    pub files: Vec<String>,
    /// Its `tag` and `data`.
    pub event: Value,
    /// The job that it came from.
    pub jid: Option<String>,
    pub bytes: usize,
}

#[derive(Default)]
struct Lane {
    events: VecDeque<Waiting>,
    bytes: usize,
    has_thread: bool,
    slots: Arc<Slots>,
    /// Since it last ran empty.
    dropped: u64,
}

#[derive(Default)]
pub(super) struct Lanes {
    by_files: HashMap<Vec<String>, Lane>,
    bytes: usize,
}

pub(super) enum Pushed {
    Queued,
    /// The caller must start a thread for the lane of this name.
    First(Vec<String>, Arc<Slots>),
    /// With how many the lane has now dropped in a row.
    Dropped(u64),
}

impl Lanes {
    pub fn push(&mut self, waiting: Waiting, most_events: usize) -> Pushed {
        let has_room =
            self.by_files.len() < MOST_LANES || self.by_files.contains_key(&waiting.files);
        let name = if has_room { waiting.files.clone() } else { Vec::new() };
        let lane = self.by_files.entry(name.clone()).or_default();
        let is_full = lane.events.len() >= most_events
            || lane.bytes >= MOST_LANE_BYTES
            || self.bytes >= MOST_BYTES;
        if is_full && !lane.events.is_empty() {
            lane.dropped += 1;
            return Pushed::Dropped(lane.dropped);
        }
        lane.bytes += waiting.bytes;
        self.bytes += waiting.bytes;
        lane.events.push_back(waiting);
        match std::mem::replace(&mut lane.has_thread, true) {
            true => Pushed::Queued,
            false => Pushed::First(name, lane.slots.clone()),
        }
    }

    /// After `None`, the lane has no thread.
    pub fn pop(&mut self, name: &[String]) -> Option<Waiting> {
        let lane = self.by_files.get_mut(name)?;
        let Some(waiting) = lane.events.pop_front() else {
            (lane.has_thread, lane.dropped, lane.events) = (false, 0, VecDeque::new());
            return None;
        };
        lane.bytes -= waiting.bytes;
        self.bytes -= waiting.bytes;
        Some(waiting)
    }

    /// The next event tries again to start one.
    pub fn lose_thread(&mut self, name: &[String]) {
        self.by_files.get_mut(name).into_iter().for_each(|lane| lane.has_thread = false);
    }

    pub fn waiting(&self) -> usize {
        self.by_files.values().map(|lane| lane.events.len()).sum()
    }
}
