use salt::prelude::*;
use salt::process::Output;
use salt::{Verdict, job, system};

use crate::functions::Mask;
use crate::service::{Manager, Manner, Service};

/// What `running`, `dead` and `mod_watch` share.
#[derive(Arguments)]
pub struct Wanted {
    /// The service.
    name: String,
    /// Whether it is to start at boot. By default that stays as it is.
    enable: Option<bool>,
    /// Without systemd, a pattern to look for among the processes instead of asking the init script.
    sig: Option<String>,
    /// Seconds to wait after starting or stopping it.
    init_delay: Option<f64>,
    manner: Manner,
}

impl Wanted {
    fn delay(&self) -> Option<f64> {
        self.init_delay.filter(|seconds| *seconds > 0.0)
    }

    fn act(&self, service: &Service, action: &str) -> Result<Output> {
        let output = service.act(action, &self.manner)?;
        if let Some(seconds) = self.delay().filter(|_| output.succeeded()) {
            system::sleep(seconds)?;
        }
        Ok(output)
    }
}

/// Keeps a service running. When something that it watches changes, it is restarted, or reloaded with `reload: True`.
#[salt::function]
pub fn running(wanted: Wanted, extra: Extra) -> Result<Outcome> {
    settle(&wanted, true, &extra)
}

/// Keeps a service stopped.
#[salt::function]
pub fn dead(wanted: Wanted, extra: Extra) -> Result<Outcome> {
    settle(&wanted, false, &extra)
}

fn settle(wanted: &Wanted, is_to_run: bool, extra: &Extra) -> Result<Outcome> {
    let Wanted { name, sig, manner, .. } = wanted;
    ensure!(
        !extra.0.contains_key("enabled"),
        "Service {name} uses non-existent option \"enabled\".  Perhaps \"enable\" option was intended?"
    );
    extra.refuse(&["root", "beacon"])?;
    let service = Service::find(name)?;
    let is_offline = matches!(service.manager, Manager::OfflineSystemd);
    if !is_offline && !service.is_available()? {
        return Ok(absent(&service, if is_to_run { "started" } else { "stopped" }, is_to_run));
    }
    let is_settled = |service: &Service| match is_to_run {
        true => service.is_running(sig.as_deref()),
        false => service.is_dead(sig.as_deref()),
    };
    let condition = if is_to_run { "running" } else { "dead" };
    if is_offline || is_settled(&service)? {
        let unmasking = if is_to_run { lift_masks(&service, manner)? } else { None };
        let (comment, condition) = match is_offline {
            true => ("Running in OFFLINE mode. Nothing to do".into(), "left as it is, offline"),
            false => (format!("The service {name} is already {condition}"), "in the desired state"),
        };
        let mut outcome = match wanted.enable {
            Some(enable) if service.is_available()? && service.is_enabled()? != enable => {
                set_boot(&service, name, enable, condition)?
            }
            _ => Outcome::unchanged(comment),
        };
        if let Some(unmasking) = unmasking {
            join(&mut outcome, unmasking);
        }
        if !is_offline && (!outcome.changes.is_empty() || outcome.verdict == Verdict::Pending) {
            // Enabling or unmasking it does not make it read a watched file again.
            outcome.extra.insert("force_mod_watch", is_to_run);
        }
        return Ok(outcome);
    }
    let (action, would, did, failure) = match is_to_run {
        true => ("start", "is set to start", format!("Started service {name}"), "failed to start"),
        false => {
            ("stop", "is set to be killed", format!("Service {name} was killed"), "failed to die")
        }
    };
    Change::new(Map::new()).would(format!("Service {name} {would}")).did(did).apply_with(
        |outcome| {
            let output = wanted.act(&service, action)?;
            let is_done = output.succeeded()
                && (!service.waits_for(action, manner) || is_settled(&Service::find(name)?)?);
            if is_done {
                outcome.changes.insert(name, is_to_run);
            } else {
                *outcome = failed(format!("Service {name} {failure}"), &output);
            }
            if let Some(enable) = wanted.enable {
                let condition = if is_done == is_to_run { "running" } else { "dead" };
                let boot = set_boot(&service, name, enable, condition)?;
                if is_done {
                    outcome.comment.clear();
                }
                join(outcome, boot);
            }
            if let Some(seconds) = wanted.delay().filter(|_| is_to_run && is_done) {
                outcome.comment += &format!("\nDelayed return for {seconds} seconds");
            }
            Ok(())
        },
    )
}

fn failed(summary: String, output: &Output) -> Outcome {
    Outcome::failed(format!("{summary}\n{}", output.complaint()).trim_end())
}

fn join(outcome: &mut Outcome, further: Outcome) {
    if outcome.verdict == Verdict::Succeeded {
        outcome.verdict = further.verdict;
    }
    outcome.changes.extend(further.changes);
    outcome.comment = format!("{}\n{}", outcome.comment, further.comment).trim_start().into();
}

/// Removes the masks of a unit that needs no start, which would have removed them.
fn lift_masks(service: &Service, manner: &Manner) -> Result<Option<Outcome>> {
    let mut lifted = None;
    for (is_wanted, runtime) in [(manner.unmask, false), (manner.unmask_runtime, true)] {
        let mask = Mask { name: service.name.clone(), runtime };
        if is_wanted && crate::systemd::is_installed() && mask.is_set()? {
            join(lifted.get_or_insert_with(|| Outcome::unchanged("")), set_mask(&mask, false)?);
        }
    }
    Ok(lifted)
}

/// A dry run allows for an earlier state making the service.
fn absent(service: &Service, done: &str, is_needed: bool) -> Outcome {
    let name = &service.name;
    if job::is_dry_run() {
        let comment = format!(
            "Service {name} not present; if created in this state run, it would have been {done}"
        );
        return Outcome::new(Verdict::Pending, comment);
    }
    Outcome::new(
        if is_needed { Verdict::Failed } else { Verdict::Succeeded },
        service.not_available(),
    )
}

/// `condition` completes "and is".
fn set_boot(service: &Service, name: &str, enable: bool, condition: &str) -> Result<Outcome> {
    let word = if enable { "enabled" } else { "disabled" };
    if service.is_enabled()? == enable {
        return Ok(Outcome::unchanged(format!(
            "Service {name} is already {word}, and is {condition}"
        )));
    }
    Change::new(Map::new())
        .would(format!("Service {name} set to be {word}"))
        .did(format!("Service {name} has been {word}, and is {condition}"))
        .apply_with(|outcome| {
            if let Err(error) = service.set_enabled(enable) {
                let aim = if enable { "start" } else { "not start" };
                *outcome = Outcome::failed(format!(
                    "Failed when setting service {name} to {aim} at boot: {error}"
                ));
            } else if service.is_enabled()? == enable {
                // A static unit stays as it is.
                outcome.changes.insert(name, true);
            }
            Ok(())
        })
}

/// Makes a service start at boot, without starting it now.
#[salt::function]
pub fn enabled(
    /// The service.
    name: String,
    manner: Manner,
    extra: Extra,
) -> Result<Outcome> {
    extra.refuse(&["root"])?;
    let service = Service::find(&name)?;
    if !service.is_available()? {
        return Ok(absent(&service, "enabled", true));
    }
    let unmasking = lift_masks(&service, &manner)?;
    let mut outcome = set_boot(&service, &name, true, "in the desired state")?;
    if let Some(unmasking) = unmasking {
        join(&mut outcome, unmasking);
    }
    Ok(outcome)
}

/// Keeps a service from starting at boot, without stopping it now.
#[salt::function]
pub fn disabled(
    /// The service.
    name: String,
    extra: Extra,
) -> Result<Outcome> {
    extra.refuse(&["root"])?;
    let service = Service::find(&name)?;
    if !service.is_available()? {
        return Ok(Outcome::unchanged(service.not_available()));
    }
    set_boot(&service, &name, false, "in the desired state")
}

/// Keeps a systemd unit masked, so that nothing can start it.
#[salt::function]
pub fn masked(mask: Mask) -> Result<Outcome> {
    set_mask(&mask, true)
}

/// Keeps a systemd unit free of a mask.
#[salt::function]
pub fn unmasked(mask: Mask) -> Result<Outcome> {
    set_mask(&mask, false)
}

fn set_mask(mask: &Mask, wanted: bool) -> Result<Outcome> {
    let (name, span) = (&mask.name, if mask.runtime { "runtime " } else { "" });
    let (word, verb) = if wanted { ("masked", "is") } else { ("unmasked", "was") };
    if mask.is_set()? == wanted {
        return Ok(Outcome::unchanged(format!("Service {name} {verb} already {span}{word}")));
    }
    Change::new(map! { format!("{span}masked") => map! { "old" => !wanted, "new" => wanted } })
        .would(format!("Service {name} would be {span}{word}"))
        .did(format!("Service {name} was {span}{word}"))
        .apply(|| mask.set(wanted))
}

/// Restarts, reloads or stops a service after a change to something that it watches.
#[salt::function]
pub fn mod_watch(
    wanted: Wanted,
    /// The state's function: `running` or `dead`.
    sfun: Option<String>,
    /// Whether to reload instead of restarting.
    reload: bool,
    /// Whether to stop and start with an init script, instead of using its `restart`.
    full_restart: bool,
    /// Whether a service that cannot reload is restarted.
    force: bool,
    _ignored: Extra,
) -> Result<Outcome> {
    let (service, sig) = (Service::find(&wanted.name)?, wanted.sig.as_deref());
    let is_script = matches!(service.manager, Manager::Script);
    let (action, verb, done) = match sfun.as_deref().unwrap_or("None") {
        "dead" if service.is_dead(sig)? => {
            return Ok(Outcome::unchanged("Service is already stopped"));
        }
        "dead" => ("stop", "stop", "stopped"),
        "running" if !service.is_running(sig)? => ("start", "start", "started"),
        "running" if reload && force => {
            ("force-reload", "forcefully reload", "forcefully reloaded")
        }
        "running" if reload => ("reload", "reload", "reloaded"),
        "running" if full_restart && is_script => ("start", "restart", "restarted"),
        "running" => ("restart", "restart", "restarted"),
        other => bail!("Unable to trigger watch for service.{other}"),
    };
    Change::new(Map::new())
        .would(format!("Service is set to be {done}"))
        .did(format!("Service {done}"))
        .apply_with(|outcome| {
            if action == "start" {
                // This also clears what a crashed process left behind.
                service.act("stop", &Manner::default())?;
            }
            let output = wanted.act(&service, action)?;
            if !output.succeeded() {
                *outcome = failed(format!("Failed to {verb} the service"), &output);
            }
            outcome.changes.insert(&wanted.name, output.succeeded());
            Ok(())
        })
}
