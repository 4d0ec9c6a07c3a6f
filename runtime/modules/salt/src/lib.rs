//! Orchestration: runs states, functions and runners from the master.

mod fleet;
mod function;
mod state;

use salt::prelude::*;
use salt::{Verdict, job, system};

salt::state_module!(state::state, function::function, runner, wait_for_event);
salt::runner_module!(cmd, execute);

/// Runs a runner.
#[salt::function]
fn runner(
    /// The runner's function, such as `manage.up`.
    name: String,
    /// The environment of this state, for a runner that takes `saltenv` and is given none.
    __env__: Option<String>,
    /// Its keywords. Those under `kwarg` and the list under `arg` are passed too.
    kwargs: Extra,
) -> Result<Outcome> {
    fleet::require_master()?;
    let change =
        Change::new(Map::new()).would(format!("Runner function '{name}' would be executed."));
    change.apply_with(|outcome| {
        let mut keywords = kwargs.0;
        keywords.retain(|key, _| !key.to_string().starts_with("__"));
        keywords.entry("saltenv".into()).or_insert(__env__.into());
        keywords.insert("full_return", true);
        let run = job::call_with("saltutil.runner", vec![name.clone().into()], &keywords)?.value;
        let (verdict, verb) =
            match run["success"].is_truthy() && run["return"].get("Error").is_none() {
                true => (Verdict::Succeeded, "executed"),
                false => (Verdict::Failed, "failed"),
            };
        *outcome = Outcome::new(verdict, format!("Runner function '{name}' {verb}."))
            .with_changes(map! { "return" => &run["return"] });
        outcome.extra.insert("__jid__", &run["jid"]);
        Ok(())
    })
}

/// Waits for an event from each of some minions. Events since the orchestration began count too.
#[salt::function]
fn wait_for_event(
    /// A glob for the tag.
    name: String,
    /// The values to wait for, which are usually minions' ids.
    id_list: Value,
    /// The key of an event's data that holds such a value, or a list of them.
    #[default("id")]
    event_id: String,
    /// Seconds to wait.
    #[default(300)]
    timeout: f64,
    /// Only `master`.
    #[default("master")]
    node: String,
) -> Result<Outcome> {
    fleet::require_master()?;
    ensure!(node == "master", "the argument 'node' can only be master");
    let change =
        Change::new(Map::new()).would(format!("Orchestration would wait for event '{name}'"));
    change.apply_with(|outcome| {
        let started = system::now();
        let arguments = [name.clone().into(), id_list, event_id.into(), timeout.into()];
        let wait = job::call("master.wait_for_events", arguments)?;
        *outcome = match wait["missing"].is_truthy() {
            true => Outcome::failed("Timeout value reached."),
            false => Outcome::unchanged(format!(
                "All events seen in {} seconds.",
                system::now() - started
            )),
        };
        if wait["seen"].is_truthy() {
            outcome.changes.insert("minions_seen", &wait["seen"]);
        }
        Ok(())
    })
}

/// Calls an execution function on the master's own machine.
#[salt::function]
fn cmd(
    /// The function.
    fun: String,
    /// Its arguments.
    args: Rest,
    /// Its keywords. `with_pillar` is dropped: the master's own pillar is always there.
    kwargs: Extra,
) -> Result<Reply> {
    let mut keywords = kwargs.0;
    keywords.remove("with_pillar");
    job::call_with(&fun, args.0, &keywords)
}

/// Runs a function on minions, and gives each one's return, or `False` for one that gave none. It
/// fails unless all of them succeed.
#[salt::function]
fn execute(
    /// The minions.
    tgt: Value,
    /// The function.
    fun: Value,
    /// Its arguments.
    arg: Vec<Value>,
    /// Seconds to wait for returns; by default the config's.
    timeout: Option<f64>,
    /// What kind of target `tgt` is.
    #[default("glob")]
    tgt_type: String,
    /// Not supported.
    ret: Option<String>,
    /// Not supported.
    jid: Option<String>,
    /// The function's keywords.
    kwarg: Map,
) -> Result<Reply> {
    Extra(map! { "ret" => ret, "jid" => jid }).refuse(&["ret", "jid"])?;
    let options =
        map! { "arg" => arg, "kwarg" => kwarg, "tgt_type" => tgt_type, "timeout" => timeout };
    let run = job::call_with("master.publish", vec![fun, tgt], &options)?;
    let returns = (run.value["minions"].as_map().into_iter().flatten())
        .map(|(id, answer)| (id, answer.get("return").cloned().unwrap_or(false.into())));
    Ok(Reply::new(Map::from_iter(returns)).with_retcode(run.retcode))
}
