//! Reads `cloud`, `cloud.providers` and `cloud.profiles`, and the master's config beneath them.

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use saltern_core::config::{self, Config, DEFAULT_CONFIG_DIR, Role};
use saltern_value::{Map, map};

use crate::Catalog;

/// The master's keys that `cloud` may set for this command, besides those of logging and output.
const OVERLAID: [&str; 12] = [
    "root_dir",
    "pki_dir",
    "sock_dir",
    "user",
    "timeout",
    "hash_type",
    "file_roots",
    "renderer",
    "color",
    "module_limits",
    "module_overrides",
    "module_permissions",
];
const NOT_ENTRIES: [&str; 4] = ["conf_file", "include", "default_include", "user"];

/// `flags` are the keys of `cloud` that the command line sets.
pub fn load(config_dir: Option<&Path>, flags: Map) -> Result<(Config, Catalog)> {
    let variable = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let named = config_dir.map(Path::to_owned).or_else(|| variable("SALT_CONFIG_DIR"));
    let file = named.map(|folder| folder.join("cloud")).or_else(|| variable("SALT_CLOUD_CONFIG"));
    let file = path::absolute(file.unwrap_or_else(|| Path::new(DEFAULT_CONFIG_DIR).join("cloud")))?;
    let (mut main, mut warnings) = config::read_files(&file, "cloud.conf.d/*.conf")?;
    main.extend(flags.clone());
    let path_of = |key, usual| file.with_file_name("").join(main[key].as_str().unwrap_or(usual));

    let mut entries = |key, usual| {
        let (mut entries, more) =
            config::read_files(&path_of(key, usual), &format!("{usual}.d/*.conf"))?;
        warnings.extend(more);
        entries.retain(|name, _| !NOT_ENTRIES.iter().any(|other| name == other));
        anyhow::Ok(entries)
    };
    let profiles = entries("profiles_config", "cloud.profiles")?;
    let mut providers = entries("providers_config", "cloud.providers")?;

    let master = path_of("master_config", "master");
    ensure!(master.ends_with("master"), "`master_config` must name a file called master");
    let mut overlay = map! { "__cli" => "salt-cloud", "log_file" => "/var/log/salt/cloud" };
    for (key, value) in main.iter().filter(|(_, value)| !value.is_null()) {
        let name = key.to_string();
        let is_of_output = ["log_", "output", "state_"].iter().any(|start| name.starts_with(start));
        if is_of_output || OVERLAID.contains(&&*name) || flags.contains_key(key) {
            overlay.insert(key, value);
        }
    }
    // Only a folder that the user named is missed.
    let folder = master.parent().filter(|folder| folder.exists() || *folder != DEFAULT_CONFIG_DIR);
    let config = Config::load(Role::Master, folder, overlay)?;

    if let Some(inline) = main.remove("providers").filter(|inline| inline.is_truthy()) {
        ensure!(
            providers.is_empty(),
            "there are providers both in {} and in cloud.providers\nhint: move them all to the latter",
            file.display()
        );
        providers = inline.as_map().context("`providers` must be a mapping")?.clone();
    }
    Ok((config, Catalog::new(main, &providers, profiles, warnings)?))
}
