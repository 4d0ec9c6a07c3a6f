use salt::job;
use salt::prelude::*;

use crate::Dummy;

const FIRST_VERSION: &str = "1.0";

#[derive(Arguments)]
pub struct Packages {
    /// The package.
    name: Option<String>,
    /// Its version; 1.0 for a new one, unless given.
    version: Option<String>,
    /// Several packages in place of `name`, each a name or `{NAME: VERSION}`.
    pkgs: Vec<Value>,
    /// Not used: the device has no repository.
    _refresh: bool,
}

impl Packages {
    /// Names, each with the version that is asked for.
    fn wanted(self) -> Result<Vec<(String, Option<String>)>> {
        if self.pkgs.is_empty() {
            let name = self.name.ok_or_else(|| Error::invalid("give `name` or `pkgs`"))?;
            return Ok(vec![(name, self.version)]);
        }
        let entries = self.pkgs.into_iter().flat_map(|entry| match entry {
            Value::Map(versions) => Vec::from_iter(versions),
            name => vec![(name, Value::Null)],
        });
        let read = |(name, version)| Ok((String::from_value(name)?, Option::from_value(version)?));
        entries.map(read).collect::<Result<_>>().context("an entry of `pkgs`")
    }
}

/// The installed packages, with their versions.
#[salt::function]
pub fn list_pkgs(
    device: &Dummy,
    /// Puts each version in a list.
    versions_as_list: bool,
) -> Map {
    let shown = |version| if versions_as_list { Value::List(vec![version]) } else { version };
    device.packages.clone().into_iter().map(|(name, version)| (name, shown(version))).collect()
}

/// A package's version, which is empty if it is not installed. For several, a mapping.
#[salt::function]
pub fn version(
    device: &Dummy,
    /// The packages.
    names: Rest<String>,
) -> Value {
    let of = |name: &String| device.packages.get(name.as_str()).cloned().unwrap_or("".into());
    match names.0.as_slice() {
        [name] => of(name),
        names => Map::from_iter(names.iter().map(|name| (name, of(name)))).into(),
    }
}

/// Installs packages, and returns their versions.
#[salt::function]
pub fn install(device: &mut Dummy, packages: Packages) -> Result<Map> {
    let wanted = packages.wanted()?.into_iter();
    let installed: Map =
        wanted.map(|(name, version)| (name, version.unwrap_or(FIRST_VERSION.into()))).collect();
    device.packages.extend(installed.clone());
    Ok(installed)
}

/// Removes packages, and returns those that are left.
#[salt::function]
pub fn remove(device: &mut Dummy, packages: Packages) -> Result<Map> {
    for (name, _) in packages.wanted()? {
        device.packages.remove(name.as_str());
    }
    Ok(device.packages.clone())
}

/// Adds one to the first number of each package's version.
#[salt::function]
pub fn upgrade(
    device: &mut Dummy,
    /// Not used: the device has no repository.
    _refresh: bool,
) -> Map {
    let mut changes = Map::new();
    for (name, version) in device.packages.iter_mut() {
        let old = version.to_string();
        let (major, rest) = old.split_at(old.find('.').unwrap_or(old.len()));
        if let Ok(major) = major.parse::<u32>() {
            *version = format!("{}{rest}", u64::from(major) + 1).into();
            changes.insert(name.clone(), map! { "old" => &old, "new" => version.clone() });
        }
    }
    changes
}

fn present() -> Result<Map> {
    Map::from_value(job::call_with("pkg.list_pkgs", Vec::new(), &Map::new())?.value)
}

fn names(changes: &Map) -> String {
    Vec::from_iter(changes.keys().map(Value::to_string)).join(", ")
}

/// Keeps packages installed on a dummy device.
#[salt::function]
pub fn installed(packages: Packages) -> Result<Outcome> {
    let present = present()?;
    let (mut due, mut changes) = (Map::new(), Map::new());
    for (name, version) in packages.wanted()? {
        let old = present[name.as_str()].as_str();
        let new = version.as_deref().or(old).unwrap_or(FIRST_VERSION);
        if old != Some(new) {
            changes.insert(&name, map! { "old" => old.unwrap_or_default(), "new" => new });
            due.insert(name, new);
        }
    }
    if due.is_empty() {
        return Ok(Outcome::unchanged("All specified packages are already installed"));
    }
    Change::new(changes)
        .would(format!("The following packages would be installed/updated: {}", names(&due)))
        .did(format!("The following packages were installed/updated: {}", names(&due)))
        .apply(|| job::call_with("pkg.install", Vec::new(), &map! { "pkgs" => due }))
}

/// Keeps packages off a dummy device.
#[salt::function]
pub fn removed(packages: Packages) -> Result<Outcome> {
    let present = present()?;
    let mut changes = Map::new();
    for (name, version) in packages.wanted()? {
        if let Some(old) = present[name.as_str()].as_str()
            && version.is_none_or(|version| version == old)
        {
            changes.insert(name, map! { "old" => old, "new" => "" });
        }
    }
    if changes.is_empty() {
        return Ok(Outcome::unchanged("All specified packages are already absent"));
    }
    let arguments = map! { "pkgs" => Value::from_iter(changes.keys().cloned()) };
    let would = format!("The following packages will be removed: {}.", names(&changes));
    Change::new(changes)
        .would(would)
        .did("All targeted packages were removed.")
        .apply(|| job::call_with("pkg.remove", Vec::new(), &arguments))
}
