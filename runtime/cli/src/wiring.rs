//! Joins an engine to the built-in modules and to spm's packages.

use std::sync::Arc;

use saltern_core::ModuleKind;
use saltern_core::config::{Config, Role};
use saltern_engine::{PackageFinder, PackageSource, Packages, Surroundings};
use saltern_value::Map;

pub fn surroundings(config: &Config) -> Surroundings {
    Surroundings {
        builtins: saltern_builtins::MODULES,
        packages: Some(package_source(config)),
        finder: Some(package_finder(config)),
        natives: crate::compat::MODULES,
        resource_types: &[saltern_ssh::RESOURCE_TYPE],
        ..Surroundings::default()
    }
}

fn package_source(config: &Config) -> PackageSource {
    let config = config.clone();
    Arc::new(move || {
        let installed = saltern_spm::installed(&config)?;
        Ok(Packages {
            file_roots: installed.file_roots.clone(),
            pillar_roots: installed.pillar_roots.clone(),
            hold: Some(Box::new(installed)),
        })
    })
}

fn package_finder(config: &Config) -> PackageFinder {
    let config_dir = config.config_dir().to_owned();
    Arc::new(move |module| {
        let config = Config::load(Role::Spm, Some(&config_dir), Map::new()).ok()?;
        [ModuleKind::Execution, ModuleKind::State, ModuleKind::Runner].into_iter().find_map(
            |kind| saltern_spm::provider(&config, saltern_builtins::FORMULA_FILES, kind, module),
        )
    })
}
