//! The packages that a call names.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use salt::job;
use salt::prelude::*;

use crate::manager::{Manager, Options, is_set};
use crate::version::Requirement;

#[derive(Clone)]
pub struct Target {
    pub name: String,
    /// Conditions on the version, or `latest`.
    pub version: Option<String>,
    /// A package file to use instead of the repositories.
    pub source: Option<String>,
}

impl Display for Target {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.version.as_ref().filter(|_| self.source.is_none()) {
            Some(version) if version.starts_with(['<', '>', '=']) => {
                write!(out, "{}{version}", self.name)
            }
            Some(version) => write!(out, "{}={version}", self.name),
            None => out.write_str(&self.name),
        }
    }
}

/// Refuses what a package manager would take for an option, or apt for the opposite request.
pub fn checked_name(manager: &dyn Manager, name: &str) -> Result<String> {
    let name = name.trim();
    let is_plain = !name.is_empty() && !name.starts_with(['-', '?', '~']) && !name.ends_with('-');
    ensure!(is_plain && !name.contains(char::is_control), "{name:?} is not the name of a package");
    manager.normalize(name)
}

impl Target {
    pub fn new(manager: &dyn Manager, name: &str, version: Option<&str>) -> Result<Self> {
        let (name, version) = match name.split_once('=').filter(|_| manager.is_apt()) {
            Some((name, version)) => (name, Some(version)),
            None => (name, version),
        };
        let version = version.map(str::trim).filter(|version| is_set(version));
        version.map(Requirement::parse).transpose()?;
        Ok(Self {
            name: checked_name(manager, name)?,
            version: version.map(Into::into),
            source: None,
        })
    }

    pub fn requirement(&self) -> Result<Option<Requirement<'_>>> {
        self.version
            .as_deref()
            .filter(|version| *version != "latest")
            .map(Requirement::parse)
            .transpose()
    }

    /// Fetches a package file, and takes the version from it.
    pub fn fetch(&mut self, manager: &dyn Manager, options: &Options) -> Result<()> {
        let Some(source) = self.source.as_mut().filter(|_| self.version.is_none()) else {
            return Ok(());
        };
        if !source.starts_with('/') {
            let name = &self.name;
            ensure!(
                source.contains("://"),
                "Path {source} for package {name} is either not absolute or an invalid protocol"
            );
            let keywords = options.saltenv.iter().map(|saltenv| ("saltenv", saltenv)).collect();
            let cached =
                job::call_with("cp.cache_file", vec![source.as_str().into()], &keywords)?.value;
            let path = cached.as_str().filter(|path| !path.is_empty());
            *source = path
                .context(format_args!("Unable to cache the source of {name}: file not found"))?
                .into();
        }
        let (name, version) = manager.inspect(source)?;
        ensure!(name == self.name, "the source given for {} holds the package {name}", self.name);
        self.version = Some(version);
        Ok(())
    }
}

pub fn names(targets: &[Target]) -> Vec<&str> {
    targets.iter().map(|target| target.name.as_str()).collect()
}

pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The ways to name packages other than `name`.
#[derive(Arguments)]
pub struct Selection {
    /// The version of `name`: `1.2-3`, `1.2*`, `>=1.2,<2` or `latest`.
    pub version: Option<String>,
    /// Packages in place of `name`: each a name, or a mapping of a name to its version.
    pub pkgs: Option<Vec<Value>>,
    /// Package files in place of `name`: each a mapping of a package's name to a path or URL.
    pub sources: Vec<Value>,
}

fn pairs(items: &[Value], argument: &str) -> Result<Vec<(String, Option<String>)>> {
    let mut pairs = Vec::new();
    for item in items {
        match item {
            Value::Map(entries) => {
                for (name, value) in entries {
                    let value = FromValue::from_value(value.clone());
                    pairs.push((
                        name.to_string(),
                        value.context(format_args!("'{name}' in '{argument}'"))?,
                    ));
                }
            }
            name => {
                let name = String::from_value(name.clone());
                pairs.push((name.context(format_args!("an item of '{argument}'"))?, None));
            }
        }
    }
    Ok(pairs)
}

impl Selection {
    /// `name` may be several, with commas between them.
    pub fn targets(&self, manager: &dyn Manager, name: Option<&str>) -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        if !self.sources.is_empty() {
            ensure!(
                self.pkgs.as_ref().is_none_or(Vec::is_empty),
                "Only one of \"pkgs\" and \"sources\" is permitted."
            );
            for (name, source) in pairs(&self.sources, "sources")? {
                ensure!(source.is_some(), "'{name}' in 'sources' has no path or URL");
                targets.push(Target { source, ..Target::new(manager, &name, None)? });
            }
        } else if let Some(pkgs) = &self.pkgs {
            for (name, version) in pairs(pkgs, "pkgs")? {
                targets.push(Target::new(manager, &name, version.as_deref())?);
            }
        } else {
            for name in name.iter().flat_map(|names| names.split(',')) {
                targets.push(Target::new(manager, name, self.version.as_deref())?);
            }
        }
        let mut seen = BTreeSet::new();
        targets.retain(|target| {
            seen.insert((target.name.clone(), target.version.clone(), target.source.clone()))
        });
        let mut seen = BTreeSet::new();
        if let Some(Target { name, .. }) = targets.iter().find(|target| !seen.insert(&target.name))
        {
            bail!(
                "the package {name} is named twice, in different ways\nhint: use a state for each"
            );
        }
        Ok(targets)
    }
}
