//! A config that names several masters.

use std::time::{Duration, Instant};

use crossbeam_channel::Select;
use saltern_core::{Config, Diagnostic};
use saltern_value::{Value, map};

use super::{Error, ErrorKind, Mode, Notice, Uplink};
use crate::crypto;

/// How long a master that says nothing is tried alone. One that refuses is passed over at once.
pub const HEAD_START: Duration = Duration::from_secs(1);
/// How soon a refusal is noticed.
const GLANCE: Duration = Duration::from_millis(5);

/// A config for each of the masters, which names it alone, in the order in which to try them.
pub fn each_master(config: &Config) -> Result<Vec<Config>, Diagnostic> {
    let mut names: Vec<&str> = Vec::new();
    for name in config.list("master") {
        let name = name.as_str().map(str::trim).ok_or_else(|| {
            Diagnostic::new(format!("{name:?}, under the config key 'master', is not a host"))
        })?;
        if !names.contains(&name) {
            names.push(name);
        }
    }
    if names.is_empty() {
        return Err(Diagnostic::new("the config key 'master' names no host"));
    }
    if config.flag("random_master") || config.flag("master_shuffle") {
        // Failback is to the master that is written first.
        let fixed = usize::from(config.flag("master_failback"));
        names[fixed..].sort_by_cached_key(|_| u64::from_le_bytes(crypto::random()));
    }
    Ok(names.into_iter().map(|name| config.with(map! { "master" => name })).collect())
}

/// Fails only if every master does, and then with the first error that is more than silence.
pub(super) fn first_to_answer(
    config: &Config,
    grain: &dyn Fn(&str) -> Value,
) -> Result<Uplink, Error> {
    let mut untried = each_master(config)?.into_iter().peekable();
    let (mut trying, mut errors) = (Vec::<Uplink>::new(), Vec::<Error>::new());
    let mut next_start = Instant::now();
    loop {
        let is_due = trying.iter().all(Uplink::has_failed) || next_start <= Instant::now();
        if let Some(config) = untried.next_if(|_| is_due) {
            trying.push(Uplink::open(&config, Mode::Caller, grain, false)?);
            next_start = Instant::now() + HEAD_START;
        }
        if trying.is_empty() {
            errors.sort_by_key(|error| error.kind == ErrorKind::Unreachable);
            let first = errors.remove(0);
            errors.iter().for_each(|error| tracing::warn!("{}", error.diagnostic.message));
            return Err(first);
        }
        let mut select = Select::new();
        trying.iter().for_each(|uplink| _ = select.recv(&uplink.notices));
        let Ok(ready) = select.select_timeout(GLANCE) else { continue };
        let at = ready.index();
        let notice = ready.recv(&trying[at].notices);
        let uplink = trying.remove(at);
        let Ok(Notice::Fatal(error)) = notice else {
            let worrying = errors.iter().filter(|error| error.kind != ErrorKind::Unreachable);
            worrying.for_each(|error| tracing::warn!("passed over a master: {error}"));
            return Ok(uplink);
        };
        errors.push(error);
    }
}
