//! Ctrl-C, which ends the command and leaves its jobs running.

use std::sync::{Arc, Mutex};
use std::{process, thread};

use anyhow::Result;
use nix::sys::signal::Signal;
use saltern_core::{lock, parting};
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;

use super::report::lookup_hint;

const EXIT_INTERRUPTED: i32 = 128 + SIGINT;

/// The jobs to name on the way out.
pub struct Interrupt(Arc<Mutex<Vec<String>>>);

impl Interrupt {
    pub fn watch() -> Result<Self> {
        let mut signals: Signals = crate::commands::signals::take(&[SIGINT])?;
        let jids = Arc::<Mutex<Vec<String>>>::default();
        let running = Arc::clone(&jids);
        thread::Builder::new().name("interrupt".into()).spawn(move || {
            signals.forever().next();
            eprintln!("\nExiting gracefully on Ctrl-c");
            for jid in lock(&running).iter() {
                eprintln!("This job's jid is: {jid}\n{}", lookup_hint(jid));
            }
            parting::clear_away(Signal::SIGINT);
            process::exit(EXIT_INTERRUPTED);
        })?;
        Ok(Self(jids))
    }

    pub fn name<'a>(&self, jids: impl IntoIterator<Item = &'a String>) {
        let mut jids: Vec<_> = jids.into_iter().cloned().collect();
        jids.sort();
        *lock(&self.0) = jids;
    }
}
