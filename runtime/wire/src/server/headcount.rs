//! The number of accepted keys, for the limits that grow with the fleet.

use std::time::{Duration, Instant};

use crate::keys::{KeyFolder, KeyState};

const RECOUNT_INTERVAL: Duration = Duration::from_secs(1);

pub struct Headcount {
    folder: KeyFolder,
    count: usize,
    counted: Option<Instant>,
}

impl Headcount {
    pub fn new(folder: KeyFolder) -> Self {
        Self { folder, count: 0, counted: None }
    }

    pub fn get(&mut self) -> usize {
        if self.counted.is_none_or(|time| time.elapsed() > RECOUNT_INTERVAL) {
            self.count = self.folder.list(KeyState::Accepted).map_or(self.count, |ids| ids.len());
            self.counted = Some(Instant::now());
        }
        self.count
    }
}
