//! The steps, memory and time of the render that runs on this thread.
//!
//! Steps end a runaway loop early. They bound neither of the others: one step may copy or search a
//! list of millions. minijinja's fuel is no use for them, as it charges for each text that a filter
//! passes on, and here every operation is a filter.

use std::cell::Cell;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};
use saltern_core::memory;

use crate::error::{Cause, Result, bail, error};

/// Some seconds' work.
const MAX_STEPS: usize = 50_000_000;
/// What a render may hold at once, with those that it started.
const MAX_HELD_BYTES: usize = 768 << 20;
const MAX_CPU: Duration = Duration::from_secs(30);
/// Checks are frequent, and the clock is read at one in so many.
const CHECKS_PER_READING: u32 = 16;

struct Budget {
    /// The thread's balance of memory that is not to be passed.
    ceiling: Cell<isize>,
    allowance: Cell<Option<Allowance>>,
    steps: Cell<usize>,
    checks: Cell<u32>,
}

#[derive(Clone, Copy)]
struct Allowance {
    /// Moved on by each call of a function, so a slow one does not count.
    deadline: Instant,
    /// In the thread's CPU time, so a busy machine does not count.
    cpu_deadline: Duration,
}

thread_local! {
    static BUDGET: Budget = const {
        Budget {
            ceiling: Cell::new(isize::MAX),
            allowance: Cell::new(None),
            steps: Cell::new(0),
            checks: Cell::new(0),
        }
    };
}

/// Puts back the budget from before, also after a panic.
struct Restore(isize, Option<Allowance>);

impl Drop for Restore {
    fn drop(&mut self) {
        BUDGET.with(|budget| {
            budget.ceiling.set(self.0);
            budget.allowance.set(self.1);
        });
    }
}

pub fn for_render<T>(render: impl FnOnce() -> T) -> T {
    let outer_steps = BUDGET.with(|budget| budget.steps.take());
    let result = within(MAX_CPU, render);
    BUDGET.with(|budget| budget.steps.set(outer_steps));
    result
}

fn within<T>(cpu: Duration, render: impl FnOnce() -> T) -> T {
    let allowance = Allowance { deadline: Instant::now() + cpu, cpu_deadline: cpu_time() + cpu };
    under_one_memory_limit(|| {
        BUDGET.with(|budget| budget.allowance.set(Some(allowance)));
        render()
    })
}

/// Has what `work` keeps of its renders count towards the memory of each later one.
pub fn under_one_memory_limit<T>(work: impl FnOnce() -> T) -> T {
    let _outer = BUDGET.with(|budget| {
        let ceiling = budget.ceiling.get().min(memory::balance() + MAX_HELD_BYTES as isize);
        Restore(budget.ceiling.replace(ceiling), budget.allowance.get())
    });
    work()
}

/// Runs a function for the template, with the clock stopped.
pub fn off_the_clock<T>(call: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let mut paused = BUDGET.with(|budget| Restore(budget.ceiling.get(), budget.allowance.take()));
    let result = call();
    paused.1.iter_mut().for_each(|allowance| allowance.deadline += started.elapsed());
    result
}

/// For work that cannot report a failure, or whose result later renders will see.
pub fn exempt<T>(work: impl FnOnce() -> T) -> T {
    let _outer =
        BUDGET.with(|budget| Restore(budget.ceiling.replace(isize::MAX), budget.allowance.take()));
    work()
}

/// Counts steps, and then is [`check`].
pub fn step(count: usize) -> Result<()> {
    let steps = BUDGET.with(|budget| {
        budget.steps.update(|steps| steps + count);
        budget.steps.get()
    });
    if steps > MAX_STEPS {
        let message =
            format!("the template ran for more than {} million steps", MAX_STEPS / 1_000_000);
        let hint = Some("look for a loop that does not end".into());
        return Err(error(message).with_source(Cause { place: None, hint }));
    }
    check(0)
}

/// Fails if the render is out of time, or has no room for so many more bytes.
pub fn check(more_bytes: usize) -> Result<()> {
    BUDGET.with(|budget| {
        if memory::balance().saturating_add_unsigned(more_bytes) > budget.ceiling.get() {
            bail!("templates hold more than {} MiB of memory", MAX_HELD_BYTES >> 20);
        }
        budget.checks.set(budget.checks.get().wrapping_add(1));
        if budget.checks.get() % CHECKS_PER_READING == 0
            && let Some(allowance) = budget.allowance.get()
            && Instant::now() > allowance.deadline
            && cpu_time() > allowance.cpu_deadline
        {
            bail!("the template used more than {} s of CPU time", MAX_CPU.as_secs());
        }
        Ok(())
    })
}

fn cpu_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn burn(cpu: Duration) -> Result<()> {
        let end = cpu_time() + cpu;
        while cpu_time() < end {
            check(0)?;
        }
        (0..CHECKS_PER_READING).try_for_each(|_| check(0))
    }

    #[test]
    fn each_render_has_its_own_steps() {
        for_render(|| {
            step(MAX_STEPS - 1).unwrap();
            for_render(|| step(MAX_STEPS)).unwrap();
            step(1).unwrap();
            assert!(step(1).unwrap_err().to_string().contains("50 million steps"));
        });
    }

    #[test]
    fn only_a_templates_own_time_counts() {
        let allowed = Duration::from_millis(20);
        let fault = within(allowed, || burn(allowed * 2)).unwrap_err();
        assert!(fault.to_string().contains("s of CPU time"), "{fault}");
        within(allowed, || off_the_clock(|| burn(allowed * 2))).unwrap();
        within(allowed, || {
            std::thread::sleep(allowed * 2);
            burn(Duration::ZERO)
        })
        .unwrap();
        burn(allowed).unwrap();
    }
}
