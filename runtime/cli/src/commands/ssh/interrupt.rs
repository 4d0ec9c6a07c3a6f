//! Ctrl-C, which ends the work on the hosts before it ends the command.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use saltern_core::{Cancellation, Cause};
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;

use crate::commands::signals;

/// `timeout` and `sudo` pass a signal on that the whole group got, so it comes twice.
const ECHO: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Interrupt {
    signal: OnceLock<i32>,
    is_asking: AtomicBool,
}

impl Interrupt {
    /// The first signal cancels `work`. A later one waits for nothing.
    pub fn watch(work: Cancellation) -> io::Result<Arc<Self>> {
        let mut endings: Signals = signals::take(&signals::endings())?;
        let interrupt = Arc::<Self>::default();
        let seen = interrupt.clone();
        thread::Builder::new().name("signals".into()).spawn(move || {
            let mut first = None::<Instant>;
            for signal in endings.forever() {
                if seen.is_asking.load(Ordering::SeqCst)
                    || first.is_some_and(|at| at.elapsed() > ECHO)
                {
                    signals::end_by(signal);
                } else if seen.signal.set(signal).is_ok() {
                    first = Some(Instant::now());
                    work.cancel(Cause::Signal(SIGINT));
                    _ = writeln!(
                        io::stderr(),
                        "Stopping the work on the hosts; Ctrl-C again aborts"
                    );
                }
            }
        })?;
        Ok(interrupt)
    }

    /// Runs a prompt, which no cancellation could end. `None` if there has been a signal.
    pub fn ask<T>(&self, prompt: impl FnOnce() -> T) -> Option<T> {
        self.is_asking.store(true, Ordering::SeqCst);
        let answer = self.signal.get().is_none().then(prompt);
        self.is_asking.store(false, Ordering::SeqCst);
        answer
    }

    /// Ends the command if there has been a signal.
    pub fn obey(&self) {
        if let Some(signal) = self.signal.get() {
            _ = io::stdout().flush();
            signals::end_by(*signal);
        }
    }
}
