//! Checks a password, a few at a time and within the limits on failures.

use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::backends::Backend;
use super::policy::{AUTO, Policy};
use super::throttle::{Attempt, Throttle};
use super::unauthenticated;
use crate::client::{Login, Reason, Refusal};
use crate::support::lock;

const MOST_BYTES: usize = 1024;
/// How many checks of one `eauth` may be under way, and how many of those for one user. Guesses
/// that are made together would otherwise all come before the first was counted.
const MOST_CHECKS: usize = 16;
const MOST_CHECKS_OF_A_USER: usize = 4;
const LONGEST_QUEUE_TIME: Duration = Duration::from_secs(30);
/// A failure takes this long at least, so that its time does not tell which names exist.
const FAILURE_TIME: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Logins {
    state: Mutex<State>,
    has_room: Condvar,
}

#[derive(Default)]
struct State {
    throttle: Throttle,
    /// The `eauth` and user of each check under way.
    checks: Vec<(String, String)>,
}

impl Logins {
    /// Gives the name of the back end that accepts the password. `source` is where it came from.
    pub fn check(&self, policy: &Policy, login: &Login, source: &str) -> Result<&'static str> {
        let (backends, started) = (backends_for(policy, &login.eauth)?, Instant::now());
        let is_usable = |text: &str| (1..=MOST_BYTES).contains(&text.len());
        ensure!(
            is_usable(&login.password)
                && is_usable(&login.username)
                && !login.username.contains(char::is_control),
            unauthenticated(&format!(
                "a login needs a name and a password of 1 to {MOST_BYTES} bytes"
            ))
        );
        let (attempt, own) =
            (Attempt::new(&login.username, source), (login.eauth.clone(), login.username.clone()));
        self.enter(&attempt, own.clone())?;
        let accepted = ask(policy, &backends, login, source);
        let mut state = lock(&self.state);
        match accepted {
            Some(_) => state.throttle.succeeded(&attempt),
            None => state.throttle.failed(&attempt, Instant::now()),
        }
        if let Some(place) = state.checks.iter().position(|check| *check == own) {
            state.checks.swap_remove(place);
        }
        drop(state);
        self.has_room.notify_all();
        accepted.ok_or_else(|| {
            thread::sleep(FAILURE_TIME.saturating_sub(started.elapsed()));
            unauthenticated("the name or the password is wrong, or the user may not log in").into()
        })
    }

    fn enter(&self, attempt: &Attempt, own: (String, String)) -> Result<(), Refusal> {
        let throttled = |cause: &str, wait: Duration| {
            let seconds = wait.as_secs_f64().ceil() as u64;
            let message = format!("too many logins {cause}\nhint: try again in {seconds} s");
            Refusal { reason: Reason::Throttled(seconds), message }
        };
        let must_queue = |state: &mut State| {
            let alike = || state.checks.iter().filter(|(eauth, _)| *eauth == own.0);
            let is_full = alike().count() >= MOST_CHECKS
                || alike().filter(|check| **check == own).count() >= MOST_CHECKS_OF_A_USER;
            is_full && state.throttle.wait(attempt, Instant::now()).is_none()
        };
        let queued =
            self.has_room.wait_timeout_while(lock(&self.state), LONGEST_QUEUE_TIME, must_queue);
        let (mut state, queue) = queued.unwrap_or_else(PoisonError::into_inner);
        if let Some(wait) = state.throttle.wait(attempt, Instant::now()) {
            return Err(throttled("have failed", wait));
        } else if queue.timed_out() {
            return Err(throttled("are under way", Duration::from_secs(5)));
        }
        state.checks.push(own);
        Ok(())
    }
}

fn backends_for<'a>(policy: &'a Policy, eauth: &str) -> Result<Vec<&'a Backend>, Refusal> {
    let all = policy.backends.iter().map(|(backend, _)| backend);
    let backends = Vec::from_iter(all.filter(|it| eauth == AUTO || it.name() == eauth));
    match (backends.is_empty(), eauth) {
        (false, _) => Ok(backends),
        (true, AUTO) => Err(unauthenticated(AUTO_ALONE)),
        (true, _) => Err(unauthenticated(&format!(
            "the master's `external_auth` has no back end {:?}",
            String::from_iter(eauth.chars().take(40))
        ))),
    }
}

pub const AUTO_ALONE: &str = "eauth `auto` checks the password against the other back ends in \
    `external_auth`, and there are none; unlike Salt's, it does not accept any password\n\
    hint: add `pam: {}` under `external_auth`, or `file` or `sharedsecret`";

/// A back end is not asked about a user without rules, so that nobody can use the master to guess
/// at other accounts, or to have PAM lock them.
fn ask(
    policy: &Policy,
    backends: &[&Backend],
    login: &Login,
    source: &str,
) -> Option<&'static str> {
    let Login { eauth, username, password, .. } = login;
    let mut causes = Vec::new();
    for backend in backends.iter().filter(|it| !policy.rules(eauth, it.name(), username).is_empty())
    {
        match backend.check(username, password, login.source.as_deref().unwrap_or_default()) {
            Ok(()) => return Some(backend.name()),
            Err(cause) => causes.push(format!("{}: {cause:#}", backend.name())),
        }
    }
    // What was typed for a name that nobody has may be a password.
    match causes.is_empty() {
        true => tracing::warn!("refused a login from {source}: the name has no rules for {eauth}"),
        false => {
            tracing::warn!("refused a login from {source} as {username}: {}", causes.join("; "))
        }
    }
    None
}
