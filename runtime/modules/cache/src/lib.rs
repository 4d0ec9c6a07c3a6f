//! Shows and clears what the master keeps of its minions.

use salt::job;
use salt::prelude::*;

salt::runner_module!(
    grains,
    pillar,
    mine,
    clear_grains,
    clear_pillar,
    clear_mine,
    clear_mine_func,
    clear_all,
);

#[derive(Arguments)]
struct Shown {
    /// The minions.
    #[default("*")]
    tgt: Value,
    /// What kind of target that is.
    #[default("glob")]
    tgt_type: String,
}

impl Shown {
    fn read(self, function: &str) -> Result<Value> {
        job::call(function, [self.tgt, self.tgt_type.into()])
    }
}

/// The grains that minions last reported.
#[salt::function]
fn grains(minions: Shown) -> Result<Value> {
    minions.read("master.grains")
}

/// The pillar that minions were last given.
#[salt::function]
fn pillar(minions: Shown) -> Result<Value> {
    minions.read("master.pillar")
}

/// All that minions have put in the mine.
#[salt::function]
fn mine(minions: Shown) -> Result<Value> {
    minions.read("master.mine")
}

#[derive(Arguments)]
struct Cleared {
    /// The minions.
    tgt: Value,
    /// What kind of target that is.
    #[default("glob")]
    tgt_type: String,
}

impl Cleared {
    fn clear(self, what: Map) -> Result<bool> {
        job::call_with("master.clear_cache", vec![self.tgt, self.tgt_type.into()], &what)?;
        Ok(true)
    }
}

/// Forgets minions' grains.
#[salt::function]
fn clear_grains(minions: Cleared) -> Result<bool> {
    minions.clear(map! { "grains" => true })
}

/// Forgets minions' pillar.
#[salt::function]
fn clear_pillar(minions: Cleared) -> Result<bool> {
    minions.clear(map! { "pillar" => true })
}

/// Forgets all that minions have put in the mine.
#[salt::function]
fn clear_mine(minions: Cleared) -> Result<bool> {
    minions.clear(map! { "mine" => true })
}

/// Forgets one entry of minions' mine.
#[salt::function]
fn clear_mine_func(
    minions: Cleared,
    /// The entry's name.
    clear_mine_func_flag: String,
) -> Result<bool> {
    minions.clear(map! { "mine_function" => clear_mine_func_flag })
}

/// Forgets minions' grains, pillar and mine.
#[salt::function]
fn clear_all(minions: Cleared) -> Result<bool> {
    minions.clear(map! { "grains" => true, "pillar" => true, "mine" => true })
}
