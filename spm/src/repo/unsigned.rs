//! Salt's own index, `SPM-METADATA`: the latest release of each package, with no hash or signature.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_yaml::Value;

use super::index::{Entry, Index};
use super::transport::Transport;
use crate::Spm;
use crate::formula::Formula;

pub const FILE_NAME: &str = "SPM-METADATA";
const MAX_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
struct Listed<Info> {
    filename: String,
    info: Info,
}

/// Salt lists whatever it can open, so one package that makes no sense does not spoil the rest.
pub async fn index(spm: &Spm<'_>, transport: &Transport) -> Result<Index> {
    let yaml = transport.read(&transport.url(FILE_NAME)?, MAX_BYTES, &mut |_| ()).await?;
    let yaml = yaml.with_context(|| format!("its {FILE_NAME} is larger than 16 MiB"))?;
    let listed: BTreeMap<String, Listed<Value>> = saltern_core::text::parse_yaml(&yaml)
        .ok()
        .with_context(|| format!("its {FILE_NAME} is not an index of packages"))?;
    let entries = listed.into_iter().filter_map(|(name, listed)| {
        let warn = |error| spm.console.note(&format!("warning: skipping {name:?}: {error:#}"));
        entry(listed).map_err(warn).ok()
    });
    Ok(Index::new(entries.collect()))
}

fn entry(Listed { filename, info }: Listed<Value>) -> Result<Entry> {
    let is_plain =
        filename.ends_with(".spm") && !filename.contains(|c: char| c == '/' || c.is_control());
    ensure!(is_plain, "{filename:?} is not the name of an archive");
    let formula = Formula::parse(serde_yaml::to_string(&info)?.as_bytes())?;
    Ok(Entry { file: Some(filename), ..Entry::new(formula, Vec::new()) })
}

/// Salt reads an unquoted version as a number, so its index has 1.1 for 1.10.
pub fn describes(listed: &Formula, found: &Formula) -> bool {
    let is_alike = |a: &str, b: &str| a == b || a.parse::<f64>().is_ok_and(|a| b.parse() == Ok(a));
    listed.name == found.name
        && is_alike(&listed.version, &found.version)
        && is_alike(&listed.release, &found.release)
}

/// For Salt's spm to install from a repository of ours.
pub fn write<'a>(latest: impl Iterator<Item = &'a Entry>) -> Result<String> {
    let mut listed = BTreeMap::new();
    for Entry { formula, .. } in latest {
        let info = formula_as_text(formula)?;
        listed.insert(&formula.name, Listed { filename: formula.archive_name(), info });
    }
    Ok(serde_yaml::to_string(&listed)?)
}

/// A FORMULA's keys as Salt's spm wants them: each is text, with commas between a list's names.
pub fn formula_as_text(formula: &Formula) -> Result<BTreeMap<String, String>> {
    let keys: BTreeMap<String, serde_json::Value> =
        serde_json::from_value(serde_json::to_value(formula)?)?;
    let text = |value: serde_json::Value| match Vec::<String>::deserialize(&value) {
        Ok(names) => Ok(names.join(", ")),
        Err(_) => String::deserialize(value),
    };
    keys.into_iter().map(|(key, value)| Ok((key, text(value)?))).collect()
}
