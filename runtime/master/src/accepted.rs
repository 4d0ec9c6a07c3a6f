//! The ids with an accepted key, without listing their folder for each job.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use saltern_core::Config;
use saltern_wire::keys::{KeyFolder, KeyState};

use crate::support::lock;

/// A folder that changed this recently could change again and keep its time.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

pub struct Accepted {
    pub folder: KeyFolder,
    /// With the folder's time when it was listed.
    listed: Mutex<Option<(SystemTime, Arc<[String]>)>>,
}

impl Accepted {
    pub fn new(config: &Config) -> Self {
        Self { folder: KeyFolder::new(config), listed: Mutex::default() }
    }

    /// Sorted.
    pub fn ids(&self) -> Result<Arc<[String]>> {
        let path = self.folder.root().join(KeyState::Accepted.folder());
        let changed = path.metadata().and_then(|folder| folder.modified()).ok();
        let mut listed = lock(&self.listed);
        if let Some((_, ids)) = listed.as_ref().filter(|(time, _)| Some(*time) == changed) {
            return Ok(ids.clone());
        }
        let settled = changed.filter(|time| time.elapsed().is_ok_and(|age| age > CLOCK_GRAIN));
        let ids = Arc::<[String]>::from(self.folder.list(KeyState::Accepted)?);
        *listed = settled.map(|time| (time, ids.clone()));
        Ok(ids)
    }
}
