//! Finds, installs and runs compilers.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use anyhow::{Context, Result, bail, ensure};

/// What to do about a toolchain that is not there.
#[derive(Clone, Copy, PartialEq)]
pub enum Missing {
    Report,
    Install,
}

/// Where toolchains and compiled code are kept. It may not exist yet.
pub fn cache() -> Result<PathBuf> {
    let set = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache = || set("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let cache = set("SALTERN_CACHE").or_else(|| Some(user_cache()?.join("saltern")));
    Ok(std::path::absolute(cache.context("there is no home folder\nhint: set SALTERN_CACHE")?)?)
}

/// The cache's folder `name`, which includes a version. `install` makes it, once, at its final path.
pub fn installed(
    name: &str,
    missing: Missing,
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let cache = cache()?;
    let folder = cache.join(name);
    let finished = folder.join(".installed");
    if finished.exists() {
        return Ok(folder);
    }
    ensure!(
        missing == Missing::Install,
        "{name} is not installed\nhint: the first build installs it, and so does `salt-extend doctor --install`"
    );
    let install_once = || {
        fs::create_dir_all(&cache)?;
        let lock = File::create(cache.join(format!("{name}.lock")))?;
        lock.lock()?;
        if !finished.exists() {
            eprintln!("Installing {name} in {}", cache.display());
            // What an interrupted installation left.
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            install(&folder)?;
            fs::write(&finished, "")?;
        }
        anyhow::Ok(())
    };
    install_once().with_context(|| format!("cannot install {name} in {}", cache.display()))?;
    Ok(folder)
}

/// Makes `folder` a Python environment with these packages. Their programs are in `bin/`.
pub fn pip_install(folder: &Path, requirements: &[&str]) -> Result<()> {
    let hint = "install Python 3 with its venv module (python3-venv on Debian)";
    run(Command::new("python3").args(["-m", "venv"]).arg(folder), hint)?;
    let mut pip = Command::new(folder.join("bin/pip"));
    run(pip.args(["install", "--quiet", "--disable-pip-version-check"]).args(requirements), hint)
}

/// Makes `folder` a conda environment with these packages of conda-forge. Their programs are in `bin/`.
pub fn conda_install(folder: &Path, packages: &[&str]) -> Result<()> {
    let mut micromamba = Command::new("micromamba");
    micromamba.args(["create", "--yes", "--quiet", "--override-channels"]);
    micromamba.args(["--channel", "conda-forge", "--prefix"]).arg(folder).args(packages);
    run(&mut micromamba, &format!("install micromamba, or put {} on PATH", packages.join(" and ")))
}

/// Runs a tool, with all that it prints on standard error. `hint` says how to get the tool.
pub fn run(command: &mut Command, hint: &str) -> Result<()> {
    output(command.stdout(io::stderr()), hint).map(drop)
}

/// As [`run`], but gives the tool's standard output, trimmed.
pub fn output(command: &mut Command, hint: &str) -> Result<String> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let program = program.to_string_lossy().into_owned();
    let output = match command.stdin(Stdio::null()).stderr(Stdio::inherit()).output() {
        Ok(output) => output,
        Err(error) => bail!("cannot run {program}: {error}\nhint: {hint}"),
    };
    ensure!(output.status.success(), "{program} failed ({})", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}
