//! A syndic's config. As in Salt, it is the master's with the minion's laid over it.

use anyhow::{Result, bail, ensure};
use saltern_core::config::{Config, Role};
use saltern_value::{Map, map};
use saltern_wire::client::each_master;

/// Keys of the sign-in that Salt reads from either file.
const SHARED_KEYS: [&str; 3] = ["master_port", "syndic_master", "syndic_master_port"];

/// A minion's config for each master above. Its id and key are those of the minion on this machine.
pub fn for_each_master(master: &Config) -> Result<Vec<Config>> {
    let load = |overrides| Config::load(Role::Minion, Some(master.config_dir()), overrides);
    let mut minion = load(Map::new())?;
    // With no config of a minion to agree with, the keys belong under the master's `root_dir`.
    if minion.origins("root_dir").is_empty() && !master.config_dir().join("minion").exists() {
        let is_set = |key: &&str| !master.origins(key).is_empty() && minion.origins(key).is_empty();
        minion = load(
            ["root_dir", "id"]
                .into_iter()
                .filter(is_set)
                .map(|key| (key, master.get(key)))
                .collect(),
        )?;
    }
    let either =
        |key| if minion.origins(key).is_empty() { master.get(key) } else { minion.get(key) };
    let [usual_port, masters, port] = SHARED_KEYS.map(either);
    ensure!(
        masters.is_truthy(),
        "the config names no master above this one\nhint: set `syndic_master` in {}",
        master.get("conf_file")
    );
    if let Some(mode) =
        master.text("syndic_mode").filter(|mode| !["sync", "cluster"].contains(mode))
    {
        bail!("`syndic_mode` is '{mode}'\nhint: use sync or cluster");
    }
    // The minion's own `master_finger` is of another master, if that is the one below.
    let finger = Some(either("syndic_finger")).filter(|finger| finger.is_truthy());
    let settings = map! {
        "master" => masters,
        "master_port" => if port.is_null() { usual_port } else { port },
        "master_finger" => finger,
        "publish_port" => (),
    };
    Ok(each_master(&minion.with(settings))?)
}
