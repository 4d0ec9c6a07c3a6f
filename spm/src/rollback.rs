//! `rollback`: back to the packages that were installed before the last change.

use anyhow::{Context, Result};

use crate::Spm;
use crate::change::Allow;
use crate::plan::Plan;
use crate::record::{Record, Source};
use crate::store::Direction;

impl Spm<'_> {
    /// Each call goes one change further back.
    pub fn rollback(&self, allow: Allow) -> Result<()> {
        let (store, installed) = self.begin(allow)?;
        let earlier = store.earlier_records()?.context("there is no change to roll back")?;
        let mut plan = Plan::new(&installed);
        plan.direction = Direction::Back;
        for (record, has_left) in &earlier {
            let is_same = |now: &Record| now.files == record.files && now.source == record.source;
            // What was installed afresh has the same record, and lacks the edits.
            if *has_left || !plan.installed(&record.formula.name).is_some_and(is_same) {
                plan.arrivals.push(store.bring_back(record)?);
            }
            plan.order.push(record.formula.key().into());
        }
        // No change brought an adopted package, so undoing one never takes it away.
        let came_since = |record: &&Record| {
            record.source != Source::Adopted
                && !plan.order.iter().any(|key| key == record.formula.key())
        };
        plan.removals = installed.iter().filter(came_since).collect();
        self.apply(&plan, &store, allow, "")
    }
}
