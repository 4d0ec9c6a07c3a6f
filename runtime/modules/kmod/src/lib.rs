//! Kernel modules: those loaded, those installed, and those listed for loading at boot.

mod states;

use std::collections::BTreeSet;

use salt::prelude::*;
use salt::process::Command;
use salt::{fs, job};
use salt_linefile::{Edit, LineFile, check_line, check_word};

salt::execution_module!(available, check_available, is_loaded, load, lsmod, mod_list, remove);
salt::state_module!(states::absent, states::present);

type Names = BTreeSet<String>;

/// The kernel's spelling of the module that a line starts with: `-` and `_` are the same to it.
fn canonical(line: &str) -> String {
    line.split_whitespace().next().unwrap_or_default().replace('-', "_")
}

fn has_systemd() -> Result<bool> {
    Ok(job::grain::<Option<Value>>("systemd")?.is_some())
}

fn boot_list() -> Result<LineFile> {
    let has_systemd = has_systemd()?;
    LineFile::open(if has_systemd {
        "/etc/modules-load.d/salt_managed.conf"
    } else {
        "/etc/modules"
    })
}

fn persistent() -> Result<Names> {
    let file = boot_list()?;
    let lines = file.lines().filter(|line| !line.is_empty() && !line.starts_with(['#', ';']));
    Ok(lines.map(|line| canonical(&line)).collect())
}

fn loaded() -> Result<Names> {
    Ok(lsmod()?.iter().map(|row| row["module"].to_string()).collect())
}

fn kernel_folder() -> Result<String> {
    Ok(format!("/lib/modules/{}", job::grain::<String>("kernelrelease")?))
}

fn module_in(path: &str) -> Option<String> {
    Some(canonical(path.rsplit('/').next()?.split_once(".ko")?.0))
}

fn built_in() -> Result<Names> {
    let list = LineFile::open(&format!("{}/modules.builtin", kernel_folder()?))?;
    Ok(list.lines().filter_map(|line| module_in(&line)).collect())
}

/// The modules that the running kernel has built in or can load.
#[salt::function]
fn available() -> Result<Vec<String>> {
    let (mut names, top) = (built_in()?, kernel_folder()?);
    let mut folders = if fs::is_directory(&top)? { vec![top] } else { vec![] };
    while let Some(folder) = folders.pop() {
        for entry in fs::list_directory(&folder)? {
            match entry.kind {
                fs::FileKind::Directory => folders.push(fs::join(&folder, &entry.name)),
                _ => names.extend(module_in(&entry.name)),
            }
        }
    }
    Ok(names.into_iter().collect())
}

/// Whether the running kernel has a module built in or can load it.
#[salt::function]
fn check_available(
    /// The module.
    r#mod: String,
) -> Result<bool> {
    Ok(available()?.contains(&canonical(&r#mod)))
}

/// Each loaded `module`, with its `size`, its `depcount` and the `deps` that use it.
#[salt::function]
fn lsmod() -> Result<Vec<Map>> {
    let table = Command::new(["lsmod"]).run()?;
    let rows = table.lines().skip(1).filter_map(|line| {
        let mut fields = line.split_whitespace();
        let (module, size, count) = (fields.next()?, fields.next()?, fields.next()?);
        let users: Value = fields.take(1).flat_map(|users| users.split(',')).collect();
        Some(map! { "size" => size, "module" => module, "depcount" => count, "deps" => users })
    });
    Ok(rows.collect())
}

/// The names of the loaded modules.
#[salt::function]
fn mod_list(
    /// Gives those listed for loading at boot instead.
    only_persist: bool,
) -> Result<Vec<String>> {
    Ok(if only_persist { persistent()? } else { loaded()? }.into_iter().collect())
}

/// Whether a module is loaded.
#[salt::function]
fn is_loaded(
    /// The module.
    r#mod: String,
) -> Result<bool> {
    Ok(loaded()?.contains(&canonical(&r#mod)))
}

/// Loads a module, and names the modules that this changed.
#[salt::function]
fn load(
    /// The module. Its parameters may follow.
    r#mod: String,
    /// Lists it for loading at boot too.
    persist: bool,
) -> Result<Vec<String>> {
    let (module, words) = (r#mod.trim(), Vec::from_iter(r#mod.split_whitespace()));
    check_line("module", module)?;
    check_word("module", words.first().unwrap_or(&""))?;
    ensure!(
        !(persist && words.len() > 1 && has_systemd()?),
        "systemd's list of modules cannot hold parameters\nhint: put them in a file in /etc/modprobe.d"
    );
    let before = loaded()?;
    let output = Command::new(["modprobe"]).args(words).output()?;
    ensure!(output.succeeded(), "Error loading module {module}: {}", output.complaint());
    let mut changed = &loaded()? - &before;
    if persist && !persistent()?.contains(&canonical(module)) {
        let mut file = boot_list()?;
        file.put(module, |line| line.trim_start_matches(['#', ' ', '\t']) == module);
        file.save()?;
        changed.insert(canonical(module));
    }
    Ok(changed.into_iter().collect())
}

/// Removes a module, and names the modules that this changed.
#[salt::function]
fn remove(
    /// The module.
    r#mod: String,
    /// Takes it off the list for loading at boot too.
    persist: bool,
    /// Turns its line in that list into a comment, rather than deleting it.
    #[default(true)]
    comment: bool,
) -> Result<Vec<String>> {
    check_word("module", &r#mod)?;
    let (name, before) = (canonical(&r#mod), loaded()?);
    if before.contains(&name) || !persist {
        let output = Command::new(["rmmod", &r#mod]).output()?;
        ensure!(output.succeeded(), "Error removing module {}: {}", r#mod, output.complaint());
    }
    let mut changed = &before - &loaded()?;
    if persist {
        let mut file = boot_list()?;
        let was_listed = file.edit(|line| match (canonical(line) == name, comment) {
            (false, _) => Edit::Keep,
            (true, true) => Edit::Replace(format!("#{line}")),
            (true, false) => Edit::Remove,
        });
        file.save()?;
        changed.extend(was_listed.then_some(name));
    }
    Ok(changed.into_iter().collect())
}
