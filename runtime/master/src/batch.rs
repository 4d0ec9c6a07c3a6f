//! Runs a job on part of its target: on a few minions at a time, or on a random few alone.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::str::FromStr;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender};
use saltern_engine::target::Matcher;
use saltern_value::Value;

use crate::client::{Client, Order, Progress, Survey};
use crate::minions::Target;

/// Each job in flight costs a thread and a connection. Past this many, free slots wait to be
/// filled together.
const MAX_JOBS: usize = 64;

/// How many minions run at once: `3`, or `25%` of those that are up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Count(usize),
    Percent(f64),
}

impl FromStr for Size {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let size = match text.strip_suffix('%').or_else(|| text.strip_prefix('%')) {
            Some(share) => (share.trim().parse().ok())
                .filter(|share: &f64| share.is_finite() && *share >= 0.0)
                .map(Self::Percent),
            None => text.parse().ok().map(Self::Count),
        };
        size.with_context(|| {
            format!(
                "'{text}' is not a batch size\nhint: give a count such as 3, or a share such as 25%"
            )
        })
    }
}

impl Size {
    fn slots(self, minions: usize) -> usize {
        match self {
            Self::Count(count) => count.max(1),
            Self::Percent(share) => ((share * minions as f64 / 100.0) as usize).max(1),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub size: Size,
    /// How long a slot stays empty after its minion has finished.
    pub wait: Duration,
    /// Start no further minion once one has failed the job, or has not returned from it.
    pub failhard: bool,
}

#[derive(Debug)]
pub enum Step {
    /// The minion did not answer the opening ping, and is not sent the job.
    Skipped(Progress),
    Started {
        jid: String,
        minions: Vec<String>,
    },
    Settled {
        jid: String,
        progress: Progress,
    },
    /// The last step after a failure under `failhard`, with the minions that were never started.
    Halted(Vec<String>),
}

/// A job in batches. It advances only while it is iterated, and ends early with one error.
/// Each minion is in one `Skipped`, `Settled` or `Halted` step.
pub struct Batch {
    client: Client,
    order: Order,
    plan: Plan,
    targets: usize,
    pending: VecDeque<String>,
    free_slots: usize,
    /// When each slot that waits comes free.
    resting: VecDeque<Instant>,
    /// How many minions each job in flight has still to settle.
    jobs: HashMap<String, usize>,
    is_halting: bool,
    steps: VecDeque<Step>,
    sender: Sender<(String, Result<Progress>)>,
    receiver: Receiver<(String, Result<Progress>)>,
}

impl Batch {
    /// Pings the target first. The batches are sent by id, so this is when a minion checks the
    /// target against its live grains; and one that is down never holds a slot.
    pub fn start(client: &Client, order: Order, plan: Plan) -> Result<Self> {
        let mut ping = client.survey(&order, Survey::Ping)?;
        let (mut pending, mut steps) = (Vec::new(), VecDeque::new());
        for progress in &mut ping {
            match progress? {
                Progress::Returned { id, .. } => pending.push(id),
                Progress::Declined(_) => {}
                absent => steps.push_back(Step::Skipped(absent)),
            }
        }
        if ping.jid.is_some() {
            steps.extend(ping.missing.into_iter().map(Progress::Silent).map(Step::Skipped));
        }
        pending.sort();
        let (sender, receiver) = crossbeam_channel::bounded(MAX_JOBS);
        Ok(Self {
            client: client.clone(),
            order: Order { target: by_id(&[]), detach: false, ..order },
            plan,
            targets: pending.len() + steps.len(),
            free_slots: plan.size.slots(pending.len()),
            pending: pending.into(),
            resting: VecDeque::new(),
            jobs: HashMap::new(),
            is_halting: false,
            steps,
            sender,
            receiver,
        })
    }

    /// How many minions the target matched, up or not.
    pub fn targets(&self) -> usize {
        self.targets
    }

    /// The jobs in flight.
    pub fn jids(&self) -> impl Iterator<Item = &String> {
        self.jobs.keys()
    }

    /// Waits for something to happen, and tells whether there is more to come.
    fn advance(&mut self) -> Result<bool> {
        // A failure that has arrived must be seen before the next minion starts.
        if let Ok((jid, progress)) = self.receiver.try_recv() {
            self.settle(jid, progress?);
            return Ok(true);
        }
        while self.resting.front().is_some_and(|until| *until <= Instant::now()) {
            self.resting.pop_front();
            self.free_slots += 1;
        }
        let may_start = !self.is_halting && !self.pending.is_empty();
        if may_start && self.free_slots > 0 && self.jobs.len() < MAX_JOBS {
            self.publish()?;
        } else if may_start || !self.jobs.is_empty() {
            let heard = match self.resting.front() {
                Some(until) => self.receiver.recv_deadline(*until).ok(),
                None => self.receiver.recv().ok(),
            };
            if let Some((jid, progress)) = heard {
                self.settle(jid, progress?);
            }
        } else if std::mem::take(&mut self.is_halting) {
            self.steps.push_back(Step::Halted(self.pending.drain(..).collect()));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn publish(&mut self) -> Result<()> {
        let ids: Vec<_> = self.pending.drain(..self.free_slots.min(self.pending.len())).collect();
        let mut run = self.client.publish(Order { target: by_id(&ids), ..self.order.clone() })?;
        // Their keys have gone since the ping.
        let gone = ids.iter().filter(|id| run.minions.binary_search(id).is_err());
        self.steps.extend(gone.cloned().map(Progress::Offline).map(Step::Skipped));
        let Some(jid) = run.jid.clone() else { return Ok(()) };
        self.free_slots -= run.minions.len();
        self.jobs.insert(jid.clone(), run.minions.len());
        self.steps.push_back(Step::Started { jid: jid.clone(), minions: run.minions.clone() });
        let sender = self.sender.clone();
        let relay = move || run.try_for_each(|heard| sender.send((jid.clone(), heard)).ok());
        thread::Builder::new()
            .name("batch".into())
            .spawn(relay)
            .context("cannot start a thread")?;
        Ok(())
    }

    fn settle(&mut self, jid: String, progress: Progress) {
        match self.jobs.get_mut(&jid) {
            Some(unsettled) if *unsettled > 1 => *unsettled -= 1,
            _ => drop(self.jobs.remove(&jid)),
        }
        let has_failed =
            !matches!(progress, Progress::Returned { retcode: 0, .. } | Progress::Declined(_));
        self.is_halting |= self.plan.failhard && has_failed;
        // A wait too long for the clock never ends.
        self.resting.extend(Instant::now().checked_add(self.plan.wait));
        self.steps.push_back(Step::Settled { jid, progress });
    }
}

impl Iterator for Batch {
    type Item = Result<Step>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.steps.is_empty() {
            match self.advance() {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => {
                    // A new channel ends the relays, and with nothing left to do so does this.
                    (self.sender, self.receiver) = crossbeam_channel::bounded(0);
                    self.pending.clear();
                    self.jobs.clear();
                    self.is_halting = false;
                    return Some(Err(error));
                }
            }
        }
        self.steps.pop_front().map(Ok)
    }
}

/// Up to `count` of the order's minions, chosen at random among those that answer and that have
/// its functions.
pub fn subset(client: &Client, order: &Order, count: usize) -> Result<Target> {
    let functions = order.function.one_or_many();
    let mut ids = Vec::new();
    for progress in client.survey(order, Survey::Functions)? {
        if let Progress::Returned { id, value: Value::List(present), .. } = progress?
            && functions.iter().all(|function| present.contains(function))
        {
            ids.push(id);
        }
    }
    let chance = RandomState::new();
    ids.sort_by_cached_key(|id| chance.hash_one(id));
    ids.truncate(count);
    Ok(by_id(&ids))
}

fn by_id(ids: &[String]) -> Target {
    Target::new(Value::from_iter(ids), Matcher::List)
}

#[cfg(test)]
mod tests {
    use super::Size;

    #[test]
    fn a_size_is_a_count_or_a_share_and_never_zero() {
        let cases = [("3", 3), ("0", 1), ("25%", 25), ("%10", 10), ("29%", 29), ("0.1%", 1)];
        for (text, slots) in cases {
            assert_eq!(text.parse::<Size>().unwrap().slots(100), slots, "{text}");
        }
        assert_eq!(Size::Percent(50.0).slots(3), 1);
        for text in ["", "-1", "1.5", "ten", "-5%", "nan%", "inf%"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }
}
