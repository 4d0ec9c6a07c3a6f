//! What spm takes from the config.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use saltern_core::config::{Config, Role};
use saltern_core::permissions::Places;

use crate::Spm;

/// Salt's keys for where packages land, with their defaults. Here that follows from `root_dir`.
const FIXED_PATHS: [(&str, &str); 4] = [
    ("formula_path", "/srv/spm/salt"),
    ("pillar_path", "/srv/spm/pillar"),
    ("reactor_path", "/srv/spm/reactor"),
    ("spm_share_dir", "/usr/share/salt/spm"),
];

pub struct Settings {
    pub build_dir: PathBuf,
    /// Starts of paths to leave out of a package.
    pub build_exclude: Vec<String>,
    pub repos_config: PathBuf,
    /// What Salt's own spm installed.
    pub stock_database: PathBuf,
}

impl Settings {
    pub fn new(config: &Config) -> Result<Self> {
        let is_moved = |(key, default): &&(&str, &str)| {
            config.path(key).is_some_and(|path| path != config.under_root(default))
        };
        let moved = FIXED_PATHS.iter().find(is_moved).map(|(key, _)| *key);
        let refused = moved.or(Some("spm_node_type").filter(|key| config.flag(key)));
        ensure!(
            refused.is_none(),
            "the config key '{}' is not supported\n\
             hint: remove it; packages go under root_dir, where the minion and master find them",
            refused.unwrap_or_default()
        );
        let path = |key, default| config.path(key).unwrap_or_else(|| config.under_root(default));
        Ok(Self {
            stock_database: path("spm_db", "/var/cache/salt/spm/packages.db"),
            build_dir: path("spm_build_dir", "/srv/spm_build"),
            build_exclude: config
                .list("spm_build_exclude")
                .iter()
                .map(ToString::to_string)
                .collect(),
            repos_config: repos_config(config),
        })
    }
}

/// A minion's config has no default for it.
pub fn repos_config(config: &Config) -> PathBuf {
    config.path("spm_repos_config").unwrap_or_else(|| config.under_root("/etc/salt/spm.repos"))
}

impl Spm<'_> {
    /// The config of the minion or master beside spm.
    pub(crate) fn neighbour(&self, role: Role) -> Result<Config> {
        Ok(Config::load(role, Some(self.config.config_dir()), Default::default())?)
    }

    /// What stands for root here. A config that cannot be read runs no module, and adds nothing.
    pub(crate) fn places(&self) -> Places {
        Places::new([Role::Minion, Role::Master].map(|role| self.neighbour(role)).iter().flatten())
    }

    /// The minion or master has to allow an override to load it, so their word is enough.
    pub(crate) fn allows_override(&self, module: &str) -> Result<bool> {
        if self.config.allows_override(module) {
            return Ok(true);
        }
        for role in [Role::Minion, Role::Master] {
            if self.neighbour(role)?.allows_override(module) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
