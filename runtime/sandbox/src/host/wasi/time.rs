//! The clocks, and waiting for them.

use std::time::{Duration, SystemTime};

use rustix::time::{ClockId, clock_gettime};
use wasmtime::component::{ComponentType, Lower, Resource};
use wasmtime::{Error, Result};

use super::Handle;
use crate::host::Guest;

/// Outside a call there is no job whose cancellation could end a sleep.
const MAX_SLEEP_OUTSIDE_CALLS: Duration = Duration::from_secs(1);

#[derive(ComponentType, Lower)]
#[component(record)]
pub(super) struct Datetime {
    seconds: u64,
    nanoseconds: u32,
}

impl Datetime {
    pub const RESOLUTION: Self = Self { seconds: 0, nanoseconds: 1 };

    pub fn now() -> Self {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { seconds: since_epoch.as_secs(), nanoseconds: since_epoch.subsec_nanos() }
    }
}

/// In nanoseconds.
pub(super) fn monotonic() -> u64 {
    Duration::try_from(clock_gettime(ClockId::Monotonic)).unwrap_or_default().as_nanos() as u64
}

impl Guest {
    pub(super) fn ready_at(&self, pollable: &Resource<Handle>) -> Result<u64> {
        match self.wasi.handles.get(pollable)? {
            Handle::Timer(instant) => Ok(*instant),
            _ => Ok(0),
        }
    }

    /// Waits for the first of `pollables`, and gives the positions of those that are ready.
    pub(super) fn poll(&mut self, pollables: &[Resource<Handle>]) -> Result<Vec<u32>> {
        let instants: Vec<_> =
            pollables.iter().map(|pollable| self.ready_at(pollable)).collect::<Result<_>>()?;
        let first = *instants.iter().min().ok_or_else(|| Error::msg("it waited for nothing"))?;
        loop {
            let now = monotonic();
            if first <= now {
                let ready = (0..).zip(instants).filter(|(_, instant)| *instant <= now);
                return Ok(ready.map(|(position, _)| position).collect());
            }
            self.pause(Duration::from_nanos(first - now))?;
        }
    }

    fn pause(&mut self, wanted: Duration) -> Result<()> {
        let allowed = self.budget.allow(Some(wanted)).unwrap_or(wanted);
        match &self.call {
            Some(call) => call.scope.cancellation.sleep(allowed)?,
            None => {
                self.wasi.slept_outside_calls += wanted;
                if self.wasi.slept_outside_calls > MAX_SLEEP_OUTSIDE_CALLS {
                    return Err(Error::msg("it may sleep for only 1 s outside its functions"));
                }
                std::thread::sleep(allowed);
            }
        }
        self.budget.check()
    }
}
