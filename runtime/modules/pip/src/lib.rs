//! Python packages.

mod pip;
mod requirement;
mod states;

use salt::prelude::*;
use salt::process::Output;

use pip::{Files, Installing, Pip};
use requirement::{normalized, split_list};

salt::execution_module!(
    install,
    uninstall,
    upgrade,
    list,
    freeze,
    list_upgrades,
    upgrade_available,
    is_installed,
    version,
    normalize
);
salt::state_module!(states::installed, states::removed, states::uptodate);

fn reply(output: Output) -> Reply {
    let (stdout, stderr) = (output.stdout_text(), output.stderr_text());
    let value = map! { "pid" => output.pid, "retcode" => output.status, "stdout" => stdout.trim_end(), "stderr" => stderr.trim_end() };
    Reply::new(value).with_retcode(output.status)
}

/// Installs packages, and gives pip's `retcode`, `stdout` and `stderr`.
#[salt::function]
fn install(
    /// The packages, as a list or with commas between them.
    pkgs: Option<Value>,
    files: Files,
    pip: Pip,
    installing: Installing,
    extra: Extra,
) -> Result<Reply> {
    extra.refuse(&pip::OBSOLETE)?;
    let packages = split_list(pkgs.unwrap_or_default())?;
    if packages.is_empty() && files.requirements().is_empty() && installing.editable.is_empty() {
        return Ok(Reply::new(map! { "retcode" => 0, "stdout" => "No packages to install." }));
    }
    pip.install(&packages, &files, &installing).map(reply)
}

/// Removes packages, and gives pip's `retcode`, `stdout` and `stderr`.
#[salt::function]
fn uninstall(
    /// The packages, as a list or with commas between them.
    pkgs: Option<Value>,
    files: Files,
    pip: Pip,
) -> Result<Reply> {
    pip.uninstall(&split_list(pkgs.unwrap_or_default())?, &files).map(reply)
}

/// Upgrades every package, and gives `changes`, `result` and `comment`.
#[salt::function]
fn upgrade(pip: Pip) -> Result<Reply> {
    let report = pip.upgrade(&pip.outdated()?)?;
    let has_failed = !report["result"].is_truthy();
    Ok(Reply::new(report).with_retcode(has_failed.into()))
}

/// A mapping of each installed package to its version.
#[salt::function]
fn list(
    /// How the names must begin.
    #[default("")]
    prefix: String,
    pip: Pip,
    _ignored: Extra,
) -> Result<Map> {
    let prefix = normalized(&prefix);
    Ok(pip.list(None)?.into_iter().filter(|(name, _)| name.starts_with(&prefix)).collect())
}

/// The installed packages, as the lines of a requirements file.
#[salt::function]
fn freeze(pip: Pip, _ignored: Extra) -> Result<Value> {
    Ok(pip.command(["freeze", "--all"])?.run()?.lines().collect())
}

/// A mapping of each package that can be upgraded to its new version.
#[salt::function]
fn list_upgrades(pip: Pip) -> Result<Map> {
    pip.outdated()
}

/// Whether a package can be upgraded.
#[salt::function]
fn upgrade_available(
    /// The package.
    pkg: String,
    pip: Pip,
) -> Result<bool> {
    Ok(pip.outdated()?.keys().any(|name| normalized(&name.to_string()) == normalized(&pkg)))
}

/// Whether a package is installed.
#[salt::function]
fn is_installed(
    /// The package.
    pkgname: String,
    pip: Pip,
) -> Result<bool> {
    Ok(pip.list(None)?.contains_key(&normalized(&pkgname)))
}

/// pip's own version.
#[salt::function]
fn version(pip: Pip) -> Result<Option<String>> {
    Ok(pip.command(["--version"])?.run()?.split_whitespace().nth(1).map(Into::into))
}

/// A package's name in the form that indexes compare.
#[salt::function]
fn normalize(
    /// The name.
    name: String,
) -> String {
    normalized(&name)
}
