//! The pillar, as the master sees it. A minion's `pillar` functions are part of the engine.

use salt::job;
use salt::prelude::*;

salt::runner_module!(show_pillar, show_top);

/// Compiles a minion's pillar afresh, with the grains that it last reported.
#[salt::function]
fn show_pillar(
    /// The minion's id, which is not a glob.
    #[default("*")]
    minion: String,
    /// The environment of the file roots.
    saltenv: Option<String>,
    /// The only environment of the pillar roots to use.
    pillarenv: Option<String>,
    /// Grains to set for this compilation.
    grains: Extra,
) -> Result<Reply> {
    let options = map! { "saltenv" => saltenv, "pillarenv" => pillarenv, "grains" => grains.0 };
    let pillar = job::call_with("master.compile_pillar", vec![minion.into()], &options)?.value;
    let has_errors = pillar["_errors"].is_truthy();
    Ok(Reply::new(pillar).with_retcode(has_errors.into()))
}

/// The pillar's top files, rendered for a minion and merged.
#[salt::function]
fn show_top(
    /// The minion's id.
    #[default("*")]
    minion: String,
    /// The environment of the file roots.
    saltenv: Option<String>,
) -> Result<Value> {
    job::call("master.pillar_top", [Some(minion), saltenv])
}
