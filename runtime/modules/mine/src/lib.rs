//! The mine, as the master sees it. A minion's `mine` functions are part of the engine.

use salt::job;
use salt::prelude::*;

salt::runner_module!(get, update);

/// What minions have put in the mine under a name.
#[salt::function]
fn get(
    /// The minions.
    tgt: Value,
    /// The entry's name, or a list of names.
    fun: Value,
    /// What kind of target `tgt` is.
    #[default("glob")]
    tgt_type: String,
) -> Result<Value> {
    job::call("master.mine_get", [tgt, fun, tgt_type.into()])
}

/// Has minions refresh their entries. It fails if one of them does not.
#[salt::function]
fn update(
    /// The minions.
    tgt: Value,
    /// What kind of target that is.
    #[default("glob")]
    tgt_type: String,
    /// Whether to drop their other entries.
    clear: bool,
    /// The functions to run, in place of the minions' `mine_functions`.
    mine_functions: Option<Value>,
) -> Result<Reply> {
    let mut kwarg = map! { "clear" => clear, "mine_functions" => mine_functions };
    kwarg.retain(|_, value| value.is_truthy());
    let options = map! { "tgt_type" => tgt_type, "kwarg" => kwarg };
    let run = job::call_with("master.publish", vec!["mine.update".into(), tgt], &options)?;
    let returns = (run.value["minions"].as_map().into_iter().flatten())
        .map(|(id, answer)| (id, answer.get("return").cloned().unwrap_or(false.into())));
    Ok(Reply::new(Map::from_iter(returns)).with_retcode(run.retcode))
}
