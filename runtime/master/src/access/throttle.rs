//! Slows the guessing of passwords. It reads no clock.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::time::{Duration, Instant};

/// No wait is longer, so that is all that a stranger's last guess can cost a user.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// Failures are forgotten after this long without one.
const MEMORY: Duration = Duration::from_secs(900);
/// Of each table.
const MOST_ENTRIES: usize = 50_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Attempt {
    pub user: String,
    source: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Count {
    Pair(Attempt),
    Source(String),
    User(String),
}

#[derive(Default)]
pub struct Throttle {
    /// How many, and when the last was.
    failures: HashMap<Count, (u32, Instant)>,
    /// Where users have logged in from. Others' failures do not hold them up there.
    familiar: HashSet<Attempt>,
}

impl Attempt {
    pub fn new(user: &str, source: &str) -> Self {
        let source = match source.parse::<IpAddr>().map(|address| address.to_canonical()) {
            // One machine has a whole /64 to itself.
            Ok(IpAddr::V6(address)) => format!("{:x}", address.to_bits() >> 64),
            Ok(address) => address.to_string(),
            Err(_) => source.into(),
        };
        Self { user: user.into(), source }
    }

    /// Each with the number of failures at which waiting starts.
    fn counts(&self) -> [(Count, u32); 3] {
        [
            (Count::Pair(self.clone()), 5),
            (Count::User(self.user.clone()), 20),
            (Count::Source(self.source.clone()), 30),
        ]
    }
}

impl Throttle {
    /// How long until the attempt may be made. One that is turned away is not counted.
    pub fn wait(&self, attempt: &Attempt, now: Instant) -> Option<Duration> {
        let heeded = if self.familiar.contains(attempt) { 1 } else { 3 };
        let waits = attempt.counts().into_iter().take(heeded).filter_map(|(count, free)| {
            let (failures, last) = self.failures.get(&count)?;
            let wait = Duration::from_secs(2 << failures.checked_sub(free)?.min(8));
            (*last + wait.min(LONGEST_WAIT)).checked_duration_since(now)
        });
        waits.max().filter(|wait| !wait.is_zero())
    }

    pub fn failed(&mut self, attempt: &Attempt, now: Instant) {
        if self.failures.len() >= MOST_ENTRIES {
            // The lowest counts go first, so a flood of names does not clear one that is guessed at.
            let mut counts = Vec::from_iter(self.failures.values().copied());
            let middle = *counts.select_nth_unstable(MOST_ENTRIES / 2).1;
            self.failures.retain(|_, count| *count > middle && now - count.1 < MEMORY);
        }
        for (count, _) in attempt.counts() {
            let (failures, last) = self.failures.entry(count).or_insert((0, now));
            *failures = if now - *last < MEMORY { failures.saturating_add(1) } else { 1 };
            *last = now;
        }
    }

    pub fn succeeded(&mut self, attempt: &Attempt) {
        self.failures.remove(&Count::Pair(attempt.clone()));
        if self.familiar.len() < MOST_ENTRIES {
            self.familiar.insert(attempt.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guesses_are_slowed_and_a_stranger_holds_nobody_up_for_long() {
        let (mut throttle, now) = (Throttle::default(), Instant::now());
        let ann = |source: &str| Attempt::new("ann", source);
        let wait =
            |throttle: &Throttle, attempt| throttle.wait(&attempt, now).map(|it| it.as_secs());
        throttle.succeeded(&ann("10.0.0.1"));
        let waits = [(); 10].map(|()| {
            throttle.failed(&ann("2001:db8::1"), now);
            wait(&throttle, ann("2001:db8::2")).unwrap_or(0)
        });
        assert_eq!(waits, [0, 0, 0, 0, 2, 4, 8, 16, 30, 30]);
        assert_eq!(wait(&throttle, ann("10.0.0.2")), None);

        (0..100).for_each(|host| throttle.failed(&ann(&format!("10.1.0.{host}")), now));
        assert_eq!(wait(&throttle, ann("10.0.0.2")), Some(30));
        assert_eq!(wait(&throttle, ann("10.0.0.1")), None);
        assert_eq!(throttle.wait(&ann("10.0.0.2"), now + LONGEST_WAIT), None);

        (0..30).for_each(|user| throttle.failed(&Attempt::new(&user.to_string(), "10.2.0.1"), now));
        assert_eq!(wait(&throttle, Attempt::new("bob", "10.2.0.1")), Some(2));
    }
}
