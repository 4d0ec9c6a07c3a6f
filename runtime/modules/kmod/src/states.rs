use salt::Verdict;
use salt::prelude::*;

use crate::{Names, available, built_in, canonical, load, loaded, persistent, remove};

/// Keeps kernel modules loaded. One that is built into the kernel counts as loaded.
#[salt::function]
pub fn present(
    /// The module.
    name: String,
    /// Lists them for loading at boot too.
    persist: bool,
    /// Several modules, in place of `name`.
    mods: Option<Vec<String>>,
) -> Result<Outcome> {
    let running = if persist { &loaded()? & &persistent()? } else { loaded()? };
    let (settled, missing) = split(mods.unwrap_or(vec![name]), &(&running | &built_in()?));
    let already = subject(&settled, "already present");
    if missing.is_empty() {
        return Ok(Outcome::unchanged(already));
    }
    let would = lines([already.clone(), subject(&missing, "set to be loaded")]);
    Change::new(Map::new()).would(would).apply_with(|outcome| {
        let (known, unknown) = split(missing, &available()?.into_iter().collect());
        let report = each(&known, "Loaded", "load", outcome, |module| load(module.into(), persist));
        if !unknown.is_empty() {
            outcome.verdict = Verdict::Failed;
        }
        outcome.comment = lines([already, subject(&unknown, "unavailable"), report]);
        Ok(())
    })
}

/// Keeps kernel modules unloaded.
#[salt::function]
pub fn absent(
    /// The module.
    name: String,
    /// Takes them off the list for loading at boot too.
    persist: bool,
    /// Turns their lines in that list into comments, rather than deleting them.
    #[default(true)]
    comment: bool,
    /// Several modules, in place of `name`, removed in this order.
    mods: Option<Vec<String>>,
) -> Result<Outcome> {
    let running = if persist { &loaded()? | &persistent()? } else { loaded()? };
    let (found, settled) = split(mods.unwrap_or(vec![name]), &running);
    if found.is_empty() {
        return Ok(Outcome::unchanged(subject(&settled, "already removed")));
    }
    Change::new(Map::new()).would(subject(&found, "set to be removed")).apply_with(|outcome| {
        let act = |module: &str| remove(module.into(), persist, comment);
        outcome.comment = each(&found, "Removed", "remove", outcome, act);
        Ok(())
    })
}

/// Acts on every module, whatever becomes of the others, and says how it went.
fn each(
    modules: &[String],
    did: &str,
    verb: &str,
    outcome: &mut Outcome,
    act: impl Fn(&str) -> Result<Vec<String>>,
) -> String {
    let (mut done, mut failures) = (Vec::new(), Vec::new());
    for module in modules {
        match act(module) {
            Ok(changed) => {
                let changes =
                    changed.into_iter().map(|name| (name.into(), did.to_lowercase().into()));
                outcome.changes.extend(changes);
                done.push(module.as_str());
            }
            Err(error) => {
                outcome.verdict = Verdict::Failed;
                failures.push(format!("Failed to {verb} kernel module {module}: {error}"));
            }
        }
    }
    let summary = match done[..] {
        [] => String::new(),
        [one] => format!("{did} kernel module {one}"),
        _ => format!("{did} kernel modules {}", done.join(", ")),
    };
    lines([summary, failures.join("\n")])
}

/// Those that are among `names`, and the rest.
fn split(modules: Vec<String>, names: &Names) -> (Vec<String>, Vec<String>) {
    modules.into_iter().partition(|module| names.contains(&canonical(module)))
}

fn subject(modules: &[String], condition: &str) -> String {
    match modules {
        [] => String::new(),
        [one] => format!("Kernel module {one} is {condition}"),
        _ => format!("Kernel modules {} are {condition}", modules.join(", ")),
    }
}

fn lines(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n")
}
