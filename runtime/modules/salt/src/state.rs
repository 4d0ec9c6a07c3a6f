//! `salt.state`.

use salt::prelude::*;
use salt::{Verdict, job};

use crate::fleet::{Answer, Fleet, listed};

#[derive(Arguments)]
pub struct States {
    /// Whether to apply all that the top file gives each minion.
    highstate: bool,
    /// Or else the SLS files to apply, as a list or with commas between them.
    sls: Vec<String>,
    /// Or else the top file to use.
    top: Option<String>,
    /// The environment of the file roots.
    saltenv: Option<String>,
    /// Whether it is a dry run on the minions. In an orchestration's dry run it always is.
    test: Option<bool>,
    /// Data to merge over each minion's pillar.
    pillar: Map,
    /// The only environment of the pillar roots to use.
    pillarenv: Option<String>,
    /// SLS files or IDs to leave out, as for `state.sls`.
    exclude: Option<Value>,
    /// Whether a minion may run this beside another state run.
    concurrent: bool,
    /// Whether a minion waits for another state run to end, where it would fail.
    #[default(false)]
    queue: Value,
}

impl States {
    fn into_job(self) -> Result<(&'static str, (Vec<Value>, Map))> {
        // An empty name, as from a missing pillar key, would apply nothing and succeed.
        let sls = self.sls.join(",");
        let (function, arg) = match self.top.filter(|top| !top.is_empty()) {
            _ if self.highstate => ("state.highstate", vec![]),
            Some(top) => ("state.top", vec![top.into()]),
            None if !sls.trim_matches([',', ' ']).is_empty() => ("state.sls", vec![sls.into()]),
            None => bail!("No highstate or sls specified, no execution made"),
        };
        let mut kwarg = map! {
            "test" => self.test,
            "pillar" => Some(self.pillar).filter(|pillar| !pillar.is_empty()),
            "pillarenv" => self.pillarenv,
            "saltenv" => self.saltenv,
            "exclude" => self.exclude,
            "queue" => self.queue,
            "concurrent" => self.concurrent,
        };
        kwarg.retain(|_, value| !value.is_null());
        Ok((function, (arg, kwarg)))
    }
}

/// Applies states on minions.
#[salt::function]
pub fn state(
    /// Has no effect.
    _name: Value,
    states: States,
    /// Whether a minion that does not return has failed, and a target that matches none is an error.
    #[default(true)]
    expect_minions: bool,
    /// How many minions may fail without failing this state.
    #[default(0)]
    allow_fail: usize,
    fleet: Fleet,
) -> Result<Outcome> {
    fleet.check()?;
    let is_dry_run = job::is_dry_run() || states.test == Some(true);
    let (function, arguments) = states.into_job()?;
    let run = fleet.send("master.apply", function, arguments, Some(expect_minions))?;
    ensure!(!run.answers.is_empty() || !expect_minions, "No minions returned");

    let (mut changed, mut unchanged, mut failed) = (Map::new(), Vec::new(), Map::new());
    for answer in run.answers {
        let failure = failure(&answer);
        let mut results =
            answer.value.iter().filter_map(Value::as_map).flat_map(|map| map.values());
        if failure.is_none() && !results.any(|result| result["changes"].is_truthy()) {
            unchanged.push(answer.id);
            continue;
        }
        if let Some(detail) = failure.filter(|_| !answer.may_fail) {
            failed.insert(&answer.id, detail);
        }
        changed.insert(answer.id, answer.value.unwrap_or(false.into()));
    }

    let mut outcome =
        Outcome { extra: run.extra, ..Outcome::unchanged("States ran successfully.") };
    if failed.len() > allow_fail {
        outcome.verdict = Verdict::Failed;
        outcome.comment = format!("Run failed on minions: {}", listed(&failed));
        let details = failed.values().filter(|detail| detail.is_truthy());
        outcome.comment.extend(details.map(|detail| format!("\n{detail}")));
    } else {
        if !changed.is_empty() {
            outcome.comment += &format!(" Updating {}.", listed(&changed));
            outcome.verdict = if is_dry_run { Verdict::Pending } else { Verdict::Succeeded };
        }
        if !unchanged.is_empty() {
            outcome.comment += &format!(" No changes made to {}.", unchanged.join(", "));
        }
    }
    if !changed.is_empty() {
        outcome.changes = map! { "out" => "highstate", "ret" => changed };
    }
    Ok(outcome)
}

/// If a minion failed, what there is to say beyond the results of its states.
fn failure(Answer { id, value, has_error_code, is_halted, .. }: &Answer) -> Option<String> {
    match value {
        None if *is_halted => Some(format!("Minion {id} was not started, because of failhard.")),
        None => Some(format!("Minion {id} did not return a state result.")),
        Some(Value::Map(results)) => {
            let is_failed = |result: &Value| result["result"] == Value::Bool(false);
            (*has_error_code || results.values().any(is_failed)).then(String::new)
        }
        Some(Value::List(errors)) => {
            let errors = Vec::from_iter(errors.iter().map(Value::to_string));
            Some(format!("Minion {id} returned errors: {}", errors.join("; ")))
        }
        Some(other) => Some(format!("Minion {id} returned {other:?} instead of a state result.")),
    }
}
