//! The alternatives system, which chooses the program that a shared name such as `editor` stands for.

mod states;

use salt::fs;
use salt::prelude::*;
use salt::process::Command;

salt::execution_module!(
    display,
    show_link,
    show_current,
    check_exists,
    check_installed,
    install,
    remove,
    auto,
    set
);
salt::state_module!(states::install, states::remove, states::auto, states::set);

/// A name, and the programs that it can stand for.
#[derive(Arguments)]
struct Group {
    /// The shared name, such as `editor`.
    name: String,
}

/// One of a group's programs.
#[derive(Arguments)]
struct Choice {
    group: Group,
    /// The program.
    path: String,
}

/// A program to add to a group.
#[derive(Arguments)]
struct Registration {
    group: Group,
    /// The link that people run, such as `/usr/bin/editor`.
    link: String,
    /// The program.
    path: String,
    /// In automatic mode, the highest wins.
    priority: i32,
}

fn update<const N: usize>(arguments: [&str; N]) -> Result<String> {
    Ok(Command::new(["update-alternatives"]).args(arguments).run()?.trim_end().into())
}

impl Group {
    fn name(&self) -> Result<&str> {
        let name = &self.name;
        let is_plain =
            !name.is_empty() && !name.starts_with('-') && !name.contains(['/', ' ', '\n']);
        ensure!(is_plain, "{name:?} is not the name of an alternative");
        Ok(name)
    }

    /// Empty if there is no such group.
    fn description(&self) -> Result<String> {
        Ok(Command::new(["update-alternatives", "--display", self.name()?]).output()?.stdout_text())
    }

    /// None if the program is not in the group.
    fn priority(&self, path: &str) -> Result<Option<i32>> {
        let priority = |line: &str| {
            line.strip_prefix(path)?.strip_prefix(" - ")?.rsplit(' ').next()?.parse().ok()
        };
        Ok(self.description()?.lines().find_map(priority))
    }

    fn is_automatic(&self) -> Result<bool> {
        let description = self.description()?;
        let heading = description.lines().next().unwrap_or_default();
        Ok(heading.ends_with("auto mode") || heading.ends_with("status is auto."))
    }

    fn current(&self) -> Result<Option<String>> {
        let link = fs::join("/etc/alternatives", self.name()?);
        fs::symlink_metadata(&link)?.map(|_| fs::read_link(&link)).transpose()
    }

    /// Debian's records and Red Hat's both have it as their second line.
    fn link(&self) -> Result<Option<String>> {
        for folder in ["/var/lib/dpkg/alternatives", "/var/lib/alternatives"] {
            if let Some(record) = fs::read_text_if_exists(&fs::join(folder, self.name()?))? {
                return Ok(record.lines().nth(1).map(Into::into));
            }
        }
        Ok(None)
    }
}

/// Describes a group.
#[salt::function]
fn display(group: Group) -> Result<String> {
    update(["--display", group.name()?])
}

/// The link that people run, or false.
#[salt::function]
fn show_link(group: Group) -> Result<Value> {
    Ok(group.link()?.map_or(false.into(), Into::into))
}

/// The program that is chosen, or false.
#[salt::function]
fn show_current(group: Group) -> Result<Value> {
    Ok(group.current()?.map_or(false.into(), Into::into))
}

/// Whether a program is in a group.
#[salt::function]
fn check_exists(choice: Choice) -> Result<bool> {
    Ok(choice.group.priority(&choice.path)?.is_some())
}

/// Whether a program is the one that is chosen.
#[salt::function]
fn check_installed(choice: Choice) -> Result<bool> {
    Ok(choice.group.current()? == Some(choice.path))
}

impl Registration {
    fn install(&self) -> Result<String> {
        update([
            "--install",
            &self.link,
            self.group.name()?,
            &self.path,
            &self.priority.to_string(),
        ])
    }
}

/// Adds a program to a group.
#[salt::function]
fn install(registration: Registration) -> Result<String> {
    registration.install()
}

/// Takes a program out of a group.
#[salt::function]
fn remove(choice: Choice) -> Result<String> {
    update(["--remove", choice.group.name()?, &choice.path])
}

/// Lets the highest priority choose.
#[salt::function]
fn auto(group: Group) -> Result<String> {
    update(["--auto", group.name()?])
}

/// Chooses a program.
#[salt::function]
fn set(choice: Choice) -> Result<String> {
    update(["--set", choice.group.name()?, &choice.path])
}
