use salt::prelude::*;

use crate::{Choice, Group, Registration, update};

/// Keeps a program in a group, with its link and priority.
#[salt::function]
pub(crate) fn install(registration: Registration) -> Result<Outcome> {
    let Registration { group, link, path, priority } = &registration;
    let name = group.name()?;
    if group.priority(path)? == Some(*priority) && group.link()?.as_ref() == Some(link) {
        return Ok(Outcome::unchanged(format!(
            "Alternative {path} for {name} is already registered"
        )));
    }
    Change::new(map! { "name" => name, "link" => link, "path" => path, "priority" => *priority })
        .would(format!("Alternative will be set for {name} to {path} with priority {priority}"))
        .did(format!("Alternative for {name} set to path {path} with priority {priority}"))
        .apply_with(|outcome| {
            registration.install().context(format_args!("Alternative for {name} not installed"))?;
            if group.current()?.as_ref() != Some(path) {
                outcome.comment = format!("Alternative {path} for {name} registered with priority {priority} and not set to default");
            }
            Ok(())
        })
}

/// Keeps a program out of a group.
#[salt::function]
pub(crate) fn remove(choice: Choice) -> Result<Outcome> {
    let (Choice { group, path }, name) = (&choice, choice.group.name()?);
    // `--display` leaves out a program whose file is gone, though the link may still lead there.
    if group.priority(path)?.is_none() && group.current()?.as_ref() != Some(path) {
        return Ok(Outcome::unchanged(format!("Alternative {path} for {name} is not registered")));
    }
    Change::new(map! { "removed" => path })
        .would(format!("Alternative for {name} will be removed"))
        .did(format!("Alternative for {name} removed"))
        .apply_with(|outcome| {
            update(["--remove", name, path])?;
            if let Some(current) = group.current()? {
                outcome.comment += &format!(". Falling back to path {current}");
                outcome.changes.insert("path", current);
            }
            Ok(())
        })
}

/// Keeps a group in automatic mode, where the highest priority chooses.
#[salt::function]
pub(crate) fn auto(group: Group) -> Result<Outcome> {
    let name = group.name()?;
    if group.is_automatic()? {
        return Ok(Outcome::unchanged(format!("{name} already in auto mode")));
    }
    Change::new(map! { "result" => "auto mode" })
        .would(format!("{name} will be put in auto mode"))
        .did(format!("{name} is now in auto mode"))
        .apply(|| update(["--auto", name]))
}

/// Keeps one of a group's programs chosen.
#[salt::function]
pub(crate) fn set(choice: Choice) -> Result<Outcome> {
    let (Choice { group, path }, name) = (&choice, choice.group.name()?);
    if group.current()?.as_ref() == Some(path) {
        return Ok(Outcome::unchanged(format!("Alternative for {name} already set to {path}")));
    }
    Change::new(map! { "path" => path })
        .would(format!("Alternative for {name} will be set to path {path}"))
        .did(format!("Alternative for {name} set to path {path}"))
        .apply(|| {
            ensure!(group.priority(path)?.is_some(), "Alternative {path} for {name} doesn't exist");
            update(["--set", name, path])
        })
}
