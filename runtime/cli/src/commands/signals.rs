//! How a command ends on Ctrl-C, SIGTERM or a closed terminal.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use nix::sys::signal::Signal;
use saltern_core::{lock, parting};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::exfiltrator::Exfiltrator;
use signal_hook::iterator::{Signals, SignalsInfo};
use signal_hook::{flag, low_level};

static TAKEN: Mutex<Vec<i32>> = Mutex::new(Vec::new());

/// The signals that end a command. One that it was started to ignore, as by `nohup`, does not.
pub fn endings() -> Vec<i32> {
    let is_heeded = |signal: &i32| {
        // SAFETY: with no new action, this only fills in `old`, for which zeroes are valid.
        unsafe {
            let mut old: nix::libc::sigaction = std::mem::zeroed();
            nix::libc::sigaction(*signal, std::ptr::null(), &mut old);
            old.sa_sigaction != nix::libc::SIG_IGN
        }
    };
    [SIGINT, SIGTERM, SIGHUP].into_iter().filter(is_heeded).collect()
}

/// For a command that answers these signals in its own way.
pub fn take<E: Exfiltrator + Default>(signals: &[i32]) -> io::Result<SignalsInfo<E>> {
    let taken = SignalsInfo::new(signals)?;
    lock(&TAKEN).extend(signals);
    Ok(taken)
}

/// Ends the process at the first signal that no command has taken. Returns if `signals` is closed.
pub fn watch(signals: &mut Signals) {
    if let Some(signal) = signals.forever().find(|signal| !lock(&TAKEN).contains(signal)) {
        end_by(signal);
    }
}

/// Clears up, and dies of the signal, so that a shell's loop around the command ends too.
pub fn end_by(signal: i32) -> ! {
    // A second Ctrl-C does not wait for a disk that hangs.
    _ = flag::register_conditional_default(SIGINT, std::sync::Arc::new(AtomicBool::new(true)));
    parting::clear_away(Signal::try_from(signal).unwrap_or(Signal::SIGTERM));
    // A container's first process cannot signal itself.
    if std::process::id() != 1 {
        _ = low_level::emulate_default_handler(signal);
    }
    low_level::exit(128 + signal)
}
