//! A Saltfile: options that a command takes whenever it is run from a folder.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use clap::parser::ValueSource;
use clap::{ArgAction, ArgMatches, Command};
use saltern_core::{Location, text};
use saltern_value::Value;

/// The flags that the Saltfile adds to those `given`, which win.
pub fn flags(command: &Command, given: &ArgMatches) -> Result<Vec<OsString>> {
    let Some(path) = find(given)? else { return Ok(Vec::new()) };
    let read = || -> Result<_> {
        let text = text::read(&path)?;
        Ok((saltern_yaml::load(&text)?, text))
    };
    let (file, text) = read().with_context(|| format!("cannot read {}", path.display()))?;
    let (name, settings) = (command.get_name(), &file[command.get_name()]);
    let place = |keys: &[String]| Location::of_keys(path.to_string_lossy(), &text, keys);
    for (what, value) in [("it", &file), (name, settings)] {
        let is_mapping = value.is_null() || value.as_map().is_some();
        ensure!(
            is_mapping,
            "{}: {what} must be a mapping, not {}",
            place(&[name.into()]),
            value.kind()
        );
    }
    let mut flags = Vec::new();
    for (key, setting) in settings.as_map().into_iter().flatten() {
        let option = command.get_arguments().find(|option| *key == option.get_id().as_str());
        let Some((option, long)) = option.and_then(|option| Some((option, option.get_long()?)))
        else {
            bail!("{}: {name} has no option '{key}'", place(&[name.into(), key.to_string()]));
        };
        if given.value_source(option.get_id().as_str()) == Some(ValueSource::CommandLine) {
            continue;
        }
        if option.get_action().takes_values() {
            let flag = |value: &Value| format!("--{long}={value}").into();
            flags.extend(setting.one_or_many().iter().map(flag));
        } else if setting.is_truthy() != matches!(option.get_action(), ArgAction::SetFalse) {
            flags.push(format!("--{long}").into());
        }
    }
    Ok(flags)
}

fn find(given: &ArgMatches) -> Result<Option<PathBuf>> {
    if let Some(named) = given.get_one::<PathBuf>("saltfile") {
        return Ok(Some(named.clone()));
    }
    let in_home = env::home_dir().map(|home| home.join(".salt/Saltfile"));
    let Some(path) =
        [Some("Saltfile".into()), in_home].into_iter().flatten().find(|path| path.is_file())
    else {
        return Ok(None);
    };
    // Anyone can leave one in /tmp, and it can name the config and modules to run.
    ensure!(
        is_ours(&path),
        "{0} belongs to another user\nhint: if you trust it, pass --saltfile {0}",
        path.display()
    );
    Ok(Some(path))
}

fn is_ours(path: &Path) -> bool {
    let invoker = env::var("SUDO_UID").ok().and_then(|uid| uid.parse().ok());
    let trusted = [Some(0), Some(nix::unistd::geteuid().as_raw()), invoker];
    [fs::symlink_metadata(path), fs::metadata(path)]
        .into_iter()
        .all(|file| file.is_ok_and(|file| trusted.contains(&Some(file.uid()))))
}
