//! Writes a new module's folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use saltern_core::ModuleKind;
use saltern_core::manifest::{Builtin, check_module_name};

use crate::carried;
use crate::languages::{Language, Project};

/// Makes the folder `name` in `parent`, with a module of `kind` that builds and passes its tests.
pub fn scaffold(
    parent: &Path,
    kind: ModuleKind,
    name: &str,
    language: &dyn Language,
    builtins: &[Builtin],
) -> Result<PathBuf> {
    check_module_name(name).map_err(|reason| anyhow!(reason))?;
    ensure!(
        saltern_yaml::load(name).is_ok_and(|value| value == name),
        "YAML would not read '{name}' as a name; choose another"
    );
    ensure!(
        !builtins.iter().any(|builtin| builtin.name == name)
            && !saltern_engine::is_native_module(name)
            && !saltern_master::runners::extension().modules.iter().any(|native| native.1 == name),
        "'{name}' is the name of a built-in module; choose another"
    );
    language.check_name(name)?;
    let folder = parent.join(name);
    std::fs::create_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let kind_name = if kind == ModuleKind::Execution { "module" } else { kind.name() };
    let own = |layer| format!("{}/{layer}", language.name());
    for layer in ["common", kind_name, &own("common"), &own(kind_name)] {
        for (path, text) in carried::below(&format!("extend-templates/{layer}/")) {
            // The ending keeps cargo and git from acting on a template.
            let path = folder.join(path.trim_end_matches(".in").replace("{{name}}", name));
            carried::write(
                &path,
                text.replace("{{name}}", name).replace("{{folder}}", kind.folder()),
            )?;
        }
    }
    language.prepare(&Project { folder: &folder.canonicalize()?, name })?;
    Ok(folder)
}
