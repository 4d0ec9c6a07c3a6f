//! `file.serialize`.

use salt::prelude::*;
use salt::{Verdict, fs, job};

use super::install::{Given, Install, Wanted};
use crate::access::Owner;
use crate::content::Content;
use crate::encoding::Encoding;
use crate::path::Path;

#[derive(Arguments)]
pub struct Format {
    /// `yaml` or `json`.
    serializer: Option<String>,
    /// An older name for `serializer`.
    formatter: Option<String>,
    /// Options for writing, such as `indent`.
    serializer_opts: Map,
    /// Options for reading, with `merge_if_exists`.
    deserializer_opts: Map,
    encoding: Encoding,
}

impl Format {
    fn name(&self) -> Result<String> {
        ensure!(
            self.serializer.is_none() || self.formatter.is_none(),
            "Only one of serializer and formatter are allowed"
        );
        Ok(self
            .serializer
            .as_deref()
            .or(self.formatter.as_deref())
            .unwrap_or("yaml")
            .to_lowercase())
    }

    fn write(&self, data: Value) -> Result<Vec<u8>> {
        let (name, is_unicode) = (self.name()?, self.encoding.is_given());
        let mut options = match name.as_str() {
            "json" => map! { "indent" => 2, "sort_keys" => true, "ensure_ascii" => false },
            _ => map! { "default_flow_style" => false, "allow_unicode" => is_unicode },
        };
        options.extend(self.serializer_opts.clone());
        let text = job::call_with("slsutil.serialize", vec![name.into(), data], &options)?.value;
        self.encoding.encode(format!("{text}\n"))
    }

    fn read(&self, path: &str) -> Result<Value> {
        let text = fs::read_text(path)?;
        let text = text.trim_start_matches('\u{feff}');
        if text.trim().is_empty() {
            return Ok(Value::Null);
        }
        let data = job::call_with(
            "slsutil.deserialize",
            vec![self.name()?.into(), text.into()],
            &self.deserializer_opts,
        );
        Ok(data.context("Failed to deserialize existing data")?.value)
    }
}

/// Keeps data in a file, as YAML or JSON.
#[salt::function]
pub fn serialize(
    /// The file.
    name: Path,
    /// The data.
    dataset: Option<Value>,
    /// The pillar key of the data. Its diff is never shown.
    dataset_pillar: Option<String>,
    owner: Owner,
    /// The file's mode.
    mode: Option<Mode>,
    /// Creates a file that does not exist.
    #[default(true)]
    create: bool,
    /// Lays the data over what the file has, at every depth.
    merge_if_exists: bool,
    format: Format,
    install: Install,
    _ignored: Extra,
) -> Result<Outcome> {
    let name = name.absolute()?;
    let found = fs::metadata(name)?;
    if !create && found.is_none() {
        return Ok(Outcome::unchanged(format!(
            "File {name} is not present and is not set for creation"
        )));
    }
    let is_secret = dataset_pillar.is_some();
    let mut data = match (dataset, dataset_pillar) {
        (dataset, Some(key)) => {
            ensure!(
                !dataset.is_some_and(|data| data.is_truthy()),
                "Only one of 'dataset' and 'dataset_pillar' is permitted"
            );
            let options = map! { "default" => (), "unmask" => true };
            let data = job::call_with("pillar.get", vec![key.as_str().into()], &options)?.value;
            ensure!(!data.is_null(), "Pillar {key} does not exist");
            data
        }
        (dataset, None) => dataset.context("Neither 'dataset' nor 'dataset_pillar' was defined")?,
    };
    let existing =
        if merge_if_exists && found.is_some() { format.read(name)? } else { Value::Null };
    let mut differences = None;
    if !existing.is_null() {
        let (Value::Map(mut merged), Value::Map(overlay)) = (existing, data) else {
            bail!("merge_if_exists needs a mapping, both in {name} and as the data");
        };
        differences = Some(merge(&mut merged, overlay));
        data = merged.into();
    }
    // A file that has the data keeps its layout and its comments.
    let is_settled = differences.as_ref().is_some_and(|differences| differences.is_empty());
    let content = match found.filter(|_| is_settled) {
        Some(found) => Content::of_file(name, &found),
        None => Content::Bytes(format.write(data)?),
    };
    let wanted =
        Wanted { name, content, given: Given::Contents, access: owner.with_mode(mode)?, is_secret };
    let mut outcome = install.apply(&wanted, found.as_ref())?;
    if outcome.verdict == Verdict::Pending {
        outcome.comment = format!("Dataset will be serialized and stored into {name}");
    } else if is_settled && outcome.changes.is_empty() {
        outcome.comment = format!("The file {name} is in the correct state");
    }
    if let Some(differences) = differences
        && outcome.changes.contains_key("diff")
        && install.secrecy(&wanted, found.as_ref()).placeholder()?.is_none()
    {
        outcome.changes.insert("diff", differences);
    }
    Ok(outcome)
}

/// Lays `overlay` over `base`, and gives the `old` and the `new` of each value that this changes.
fn merge(base: &mut Map, overlay: Map) -> Map {
    let mut differences = Map::new();
    for (key, new) in overlay {
        let difference = match (base.get_mut(&key), new) {
            (Some(Value::Map(inner)), Value::Map(overlay)) => merge(inner, overlay),
            (Some(old), new) if *old == new => continue,
            (_, new) => {
                let old = base.insert(key.clone(), new.clone());
                map! { "old" => old.unwrap_or("<_null_>".into()), "new" => new }
            }
        };
        if !difference.is_empty() {
            differences.insert(key, difference);
        }
    }
    differences
}
