use salt::job;
use salt::prelude::*;
use salt::process::Output;

use crate::pip::{Files, Installing, OBSOLETE, Pip};
use crate::requirement::{Requirement, normalized};

/// The packages that pip says it installed, whether or not their versions changed.
fn reported(output: &Output) -> Vec<String> {
    let said = output.stdout_text();
    let packages = said
        .lines()
        .filter_map(|line| line.strip_prefix("Successfully installed "))
        .flat_map(str::split_whitespace);
    packages.filter_map(|package| Some(normalized(package.rsplit_once('-')?.0))).collect()
}

/// Keeps Python packages installed.
#[salt::function]
pub fn installed(
    /// The package, perhaps with versions, as in `Django>=4,<5`; or its path or URL.
    name: String,
    /// Packages in place of `name`: each as `name` is, or a mapping of a name to its versions.
    pkgs: Option<Vec<Value>>,
    files: Files,
    pip: Pip,
    installing: Installing,
    extra: Extra,
) -> Result<Outcome> {
    extra.refuse(&OBSOLETE)?;
    if !files.requirements().is_empty() || !installing.editable.is_empty() {
        return install_files(&files, &pip, &installing);
    }
    let texts =
        pkgs.unwrap_or_else(|| vec![name.as_str().into()]).into_iter().flat_map(
            |item| match item {
                Value::Map(entries) => {
                    entries.iter().map(|(name, versions)| format!("{name} {versions}")).collect()
                }
                plain => vec![plain.to_string()],
            },
        );
    let requirements = texts.map(|text| Requirement::parse(&text)).collect::<Result<Vec<_>>>()?;
    let old = pip
        .list(installing.target.as_deref())
        .context(format_args!("Error installing '{name}'"))?;
    let (mut comment, mut wanted) = (String::new(), Vec::new());
    for requirement in &requirements {
        let installed = requirement.name.as_ref().and_then(|name| old.get_key_value(name));
        let is_met = match installed.filter(|(_, version)| requirement.accepts(version)) {
            Some(_) if installing.force_reinstall || installing.ignore_installed => false,
            // In a real run, pip's own attempt to upgrade answers that.
            Some((name, version)) if installing.upgrade => {
                job::is_dry_run()
                    && !requirement.has_upgrade(version, &pip.available(name, &installing)?)
            }
            found => found.is_some(),
        };
        if is_met {
            comment += &format!("Python package {} was already installed\n", requirement.text);
        } else {
            wanted.push(requirement);
        }
    }
    let settled = format!(
        "All specified packages are already installed{}",
        if installing.upgrade { " and up-to-date" } else { "" }
    );
    let texts: Vec<_> = wanted.iter().map(|requirement| requirement.text.clone()).collect();
    let would = match &requirements[..] {
        _ if wanted.is_empty() => return Ok(Outcome::unchanged(comment + &settled)),
        [only] => format!("Python package {} is set to be installed", only.text),
        _ => format!("Python package(s) set to be installed:\n{}", texts.join("\n")),
    };
    Change::new(Map::new()).would(would).apply_with(|outcome| {
        let output = pip.install(&texts, &files, &installing)?;
        ensure!(
            output.succeeded(),
            "{comment}Failed to install packages: {}. Error: {}",
            texts.join(", "),
            output.complaint()
        );
        let (new, reported) = (pip.list(installing.target.as_deref())?, reported(&output));
        for requirement in wanted {
            let change = match &requirement.name {
                Some(name) if reported.contains(name) || old.get(name) != new.get(name) => {
                    Some(format!("{name}=={}", new.get(name).map_or("???", String::as_str)))
                }
                None if !reported.is_empty() || old != new => {
                    Some(format!("{}==???", requirement.text))
                }
                _ => None,
            };
            match change {
                Some(change) => drop(outcome.changes.insert(change, "Installed")),
                None => {
                    comment +=
                        &format!("Python package {} was already installed\n", requirement.text)
                }
            }
        }
        outcome.comment = comment
            + if outcome.changes.is_empty() {
                &settled
            } else {
                "All packages were successfully installed"
            };
        Ok(())
    })
}

/// Only pip can tell what requirements files and editable projects need.
fn install_files(files: &Files, pip: &Pip, installing: &Installing) -> Result<Outcome> {
    let (requirements, editable) =
        (files.requirements().join(", "), installing.editable.join(", "));
    let sentences = |about_requirements: String, about_editable: String| {
        let both = [(&requirements, about_requirements), (&editable, about_editable)].into_iter();
        both.filter(|(given, _)| !given.is_empty())
            .map(|(_, sentence)| sentence)
            .collect::<Vec<_>>()
            .join(" ")
    };
    let would = sentences(
        format!("Requirements file '{requirements}' will be processed."),
        format!("Package will be installed in editable mode from {editable}."),
    );
    Change::new(Map::new()).would(would).apply_with(|outcome| {
        let old = pip.list(installing.target.as_deref())?;
        let output = pip.install(&[], files, installing)?;
        let failure = sentences(
            format!("Unable to process requirements file \"{requirements}\""),
            format!("Unable to install from VCS checkout {editable}."),
        );
        ensure!(output.succeeded(), "{failure} Error: {}", output.complaint());
        let has_changed =
            !reported(&output).is_empty() || old != pip.list(installing.target.as_deref())?;
        for (key, given) in [("requirements", &requirements), ("editable", &editable)] {
            if has_changed && !given.is_empty() {
                outcome.changes.insert(key, true);
            }
        }
        outcome.comment = sentences(
            match has_changed {
                true => format!("Successfully processed requirements file {requirements}."),
                false => "Requirements were already installed.".into(),
            },
            format!("Package successfully installed from VCS checkout {editable}."),
        );
        Ok(())
    })
}

/// Keeps a Python package uninstalled.
#[salt::function]
pub fn removed(
    /// The package.
    name: String,
    files: Files,
    pip: Pip,
) -> Result<Outcome> {
    let requirement = Requirement::parse(&name)?;
    let is_installed = || -> Result<bool> {
        let list = pip.list(None).context(format_args!("Error uninstalling '{name}'"))?;
        Ok(requirement
            .name
            .as_ref()
            .and_then(|name| list.get(name))
            .is_some_and(|version| requirement.accepts(version)))
    };
    if !is_installed()? {
        return Ok(Outcome::unchanged("Package is not installed."));
    }
    Change::new(Map::new())
        .would(format!("Package {name} is set to be removed"))
        .did("Package was successfully removed.")
        .apply_with(|outcome| {
            let output = pip.uninstall(requirement.name.as_slice(), &files)?;
            // pip succeeds when it declines to touch a package outside its environment.
            ensure!(
                output.succeeded() && !is_installed()?,
                "Could not remove package. {}",
                output.complaint()
            );
            outcome.changes.insert(&name, "Removed");
            Ok(())
        })
}

/// Keeps every Python package of an environment at its newest version.
#[salt::function]
pub fn uptodate(
    /// Not used.
    _name: Value,
    pip: Pip,
) -> Result<Outcome> {
    let outdated = pip.outdated()?;
    if outdated.is_empty() {
        return Ok(Outcome::unchanged("System is already up-to-date."));
    }
    Change::new(Map::new())
        .would("System update will be performed")
        .did("Upgrade successful.")
        .apply_with(|outcome| {
            let report = pip.upgrade(&outdated)?;
            if !report["result"].is_truthy() {
                *outcome = Outcome::failed(&report["comment"]);
            }
            if report["changes"].is_truthy() {
                outcome.changes = report;
            }
            Ok(())
        })
}
