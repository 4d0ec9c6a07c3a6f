//! What a live job still waits for on each target, and when to give up. It does no I/O and reads
//! no clock.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashMapExt};

use crate::client::Progress;

/// Deadlines are looked at no more often than this, since each look goes through all targets.
const GRAIN: Duration = Duration::from_millis(100);

/// How long a minion that came back without the job has to show that it was sent it just then.
const CROSSING: Duration = Duration::from_millis(500);

/// The shortest time between two questions to a stock minion.
const SHORTEST_POLL: Duration = Duration::from_secs(1);

/// How many returns wait in memory for a slow reader. Later ones are read back from the store.
const BACKLOG: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The job is held until the minion signs in.
    Held,
    /// It has signed in, and the job is about to go out.
    Arrived,
    /// A Saltern minion was sent the job.
    Delivered,
    /// It runs the job, for as long as it stays connected.
    Running,
    /// Its connection broke. It may come back with the job.
    Away,
    /// A stock minion was sent the job, or said that it runs.
    Broadcast,
    /// It was asked whether the job runs.
    Asked,
}

#[derive(Debug, PartialEq)]
pub enum Report {
    Ready(Progress),
    /// This minion's return is in the store.
    Stored(String),
}

pub struct Watch {
    timeout: Duration,
    gather_timeout: Duration,
    held_until: Instant,
    waiting: HashMap<String, (Stage, Option<Instant>)>,
    /// Each id whose stage became [`Stage::Arrived`] since they were last taken.
    arrivals: Vec<String>,
    /// No deadline is earlier than this.
    next_look: Option<Instant>,
    reports: VecDeque<Report>,
    is_followed: bool,
    /// When stock minions are next to be prompted to sign in.
    next_wake: Option<Instant>,
}

impl Watch {
    pub fn new(timeout: Duration, gather_timeout: Duration, now: Instant) -> Self {
        Self {
            timeout,
            gather_timeout,
            held_until: now + timeout,
            waiting: HashMap::new(),
            arrivals: Vec::new(),
            next_look: None,
            reports: VecDeque::new(),
            is_followed: true,
            next_wake: None,
        }
    }

    pub fn add(&mut self, id: &str, stage: Stage, now: Instant) {
        self.waiting.insert(id.into(), (stage, None));
        self.enter(id, stage, now);
    }

    /// Moves a target on, unless it has settled.
    pub fn enter(&mut self, id: &str, stage: Stage, now: Instant) {
        let deadline = match stage {
            Stage::Held => Some(self.held_until),
            Stage::Arrived | Stage::Running => None,
            Stage::Delivered => Some(now + self.timeout + self.gather_timeout),
            Stage::Away => Some(now + self.timeout),
            Stage::Broadcast => Some(now + self.timeout.max(SHORTEST_POLL)),
            Stage::Asked => Some(now + self.gather_timeout),
        };
        self.set(id, stage, deadline);
    }

    fn set(&mut self, id: &str, stage: Stage, deadline: Option<Instant>) {
        if let Some(entry) = self.waiting.get_mut(id) {
            *entry = (stage, deadline);
            self.next_look = self.next_look.into_iter().chain(deadline).min();
        }
    }

    fn stage(&self, id: &str) -> Option<Stage> {
        self.waiting.get(id).map(|(stage, _)| *stage)
    }

    /// Whether the minion was sent the job and has yet to settle.
    fn expects(&self, id: &str) -> bool {
        !matches!(self.stage(id), None | Some(Stage::Held | Stage::Arrived))
    }

    /// Whether the job was held for this minion, and is now to be sent.
    pub fn signed_in(&mut self, id: &str, now: Instant) -> bool {
        let is_due = self.stage(id) == Some(Stage::Held) && now < self.held_until;
        if is_due {
            self.enter(id, Stage::Arrived, now);
            self.arrivals.push(id.into());
        }
        is_due
    }

    pub fn held(&self) -> Vec<String> {
        let held = self.waiting.iter().filter(|(_, (stage, _))| *stage == Stage::Held);
        held.map(|(id, _)| id.clone()).collect()
    }

    pub fn take_arrivals(&mut self) -> Vec<String> {
        std::mem::take(&mut self.arrivals)
    }

    /// The minion says that it runs the job.
    pub fn running(&mut self, id: &str, now: Instant) {
        match self.stage(id) {
            Some(Stage::Delivered | Stage::Away) => self.enter(id, Stage::Running, now),
            Some(Stage::Broadcast | Stage::Asked) => self.enter(id, Stage::Broadcast, now),
            _ => {}
        }
    }

    /// The connection that the job went out on is gone.
    pub fn left(&mut self, id: &str, now: Instant) {
        if matches!(self.stage(id), Some(Stage::Delivered | Stage::Running)) {
            self.enter(id, Stage::Away, now);
        }
    }

    /// The minion has signed in again, and does not have the job.
    pub fn came_back_without(&mut self, id: &str, now: Instant) {
        if self.stage(id) == Some(Stage::Away) {
            self.set(id, Stage::Away, Some(now + CROSSING));
        }
    }

    pub fn declined(&mut self, id: String) {
        if self.expects(&id) {
            self.settle(Progress::Declined(id));
        }
    }

    pub fn returned(&mut self, progress: Progress, is_stored: bool) {
        if !self.expects(progress.id()) {
            return;
        }
        if is_stored && self.reports.len() >= BACKLOG {
            if let Some((id, _)) = self.waiting.remove_entry(progress.id()) {
                self.reports.push_back(Report::Stored(id));
            }
        } else {
            self.settle(progress);
        }
    }

    pub fn settle(&mut self, progress: Progress) {
        if self.waiting.remove(progress.id()).is_some() && self.is_followed {
            self.reports.push_back(Report::Ready(progress));
        }
    }

    pub fn take_report(&mut self) -> Option<Report> {
        self.reports.pop_front()
    }

    /// A stock minion takes seconds to reconnect to a master that has restarted, and misses the
    /// prompts until then.
    pub fn keep_waking(&mut self, now: Instant) {
        self.next_wake = Some(now + SHORTEST_POLL).filter(|next| *next < self.held_until);
    }

    pub fn is_time_to_wake(&mut self, now: Instant) -> bool {
        let is_due = self.next_wake.take_if(|next| *next <= now).is_some()
            && self.waiting.values().any(|(stage, _)| *stage == Stage::Held);
        if is_due {
            self.keep_waking(now);
        }
        is_due
    }

    pub fn next_look(&self) -> Option<Instant> {
        self.next_look.into_iter().chain(self.next_wake).min()
    }

    /// Settles the targets whose time is up, and gives the stock minions that are now to be asked.
    pub fn look(&mut self, now: Instant) -> Vec<String> {
        let mut to_ask = Vec::new();
        if self.next_look.is_none_or(|next| now < next) {
            return to_ask;
        }
        let mut overdue: Vec<_> = (self.waiting.iter())
            .filter(|(_, (_, deadline))| deadline.is_some_and(|deadline| deadline <= now))
            .map(|(id, (stage, _))| (id.clone(), *stage))
            .collect();
        overdue.sort_by(|a, b| a.0.cmp(&b.0));
        for (id, stage) in overdue {
            match stage {
                Stage::Broadcast => {
                    self.enter(&id, Stage::Asked, now);
                    to_ask.push(id);
                }
                Stage::Held => self.settle(Progress::Offline(id)),
                Stage::Away => self.settle(Progress::Lost(id)),
                _ => self.settle(Progress::Silent(id)),
            }
        }
        let next = self.waiting.values().filter_map(|(_, deadline)| *deadline).min();
        self.next_look = next.map(|next| next.max(now + GRAIN));
        to_ask
    }

    pub fn is_finished(&self) -> bool {
        self.waiting.is_empty() && self.reports.is_empty()
    }

    /// Nobody reads reports any more. Only a job that has yet to go out still matters.
    pub fn abandon(&mut self) {
        self.is_followed = false;
        self.reports = VecDeque::new();
        self.waiting.retain(|_, (stage, _)| matches!(stage, Stage::Held | Stage::Arrived));
        self.waiting.shrink_to_fit();
    }

    pub fn is_needed(&self, now: Instant) -> bool {
        self.is_followed || (!self.waiting.is_empty() && now < self.held_until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays `SECOND:EVENT` steps on one target, under a timeout of 5 s and 10 s to gather, and
    /// tells in the same form what the watch did within a minute.
    fn play(first: Stage, steps: &str) -> String {
        let start = Instant::now();
        let mut watch = Watch::new(Duration::from_secs(5), Duration::from_secs(10), start);
        watch.add("m", first, start);
        let mut told = Vec::new();
        for second in 0..60 {
            let now = start + Duration::from_secs(second);
            for step in steps.split(' ').filter_map(|step| step.strip_prefix(&format!("{second}:")))
            {
                match step {
                    "running" => watch.running("m", now),
                    "left" => watch.left("m", now),
                    "without" => watch.came_back_without("m", now),
                    "signs-in" if watch.signed_in("m", now) => {
                        told.push(format!("{second}:send"));
                        watch.enter("m", Stage::Delivered, now);
                    }
                    "signs-in" => {}
                    other => panic!("there is no step {other}"),
                }
            }
            told.extend(watch.look(now).iter().map(|_| format!("{second}:ask")));
            if let Some(Report::Ready(progress)) = watch.take_report() {
                told.push(format!("{second}:{}", progress.into_map()["absent"]));
            }
        }
        told.join(" ")
    }

    #[test]
    fn a_target_is_waited_for_while_it_shows_that_the_job_runs() {
        let cases = [
            (Stage::Delivered, "", "15:silent"),
            (Stage::Delivered, "1:running", ""),
            (Stage::Delivered, "1:running 30:left", "35:lost"),
            (Stage::Delivered, "1:running 30:left 32:running", ""),
            (Stage::Delivered, "1:running 30:left 31:without", "32:lost"),
            (Stage::Delivered, "1:without 1:running", ""),
            (Stage::Broadcast, "", "5:ask 15:silent"),
            (Stage::Broadcast, "6:running 12:running", "5:ask 11:ask 17:ask 27:silent"),
            (Stage::Held, "1:running 2:left", "5:offline"),
            (Stage::Held, "4:signs-in 4:signs-in", "4:send 19:silent"),
            (Stage::Held, "5:signs-in", "5:offline"),
        ];
        for (first, steps, expected) in cases {
            assert_eq!(play(first, steps), expected, "{first:?} with {steps}");
        }
    }
}
