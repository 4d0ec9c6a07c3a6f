//! Facts about the machine, under the operator's own grains. Costly ones wait until they are read.

mod hardware;
mod network;
mod os;
mod process;
mod virtualization;

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use saltern_core::pyregex::{Flags, Regex};
use saltern_core::{CallError, Diagnostic, Location};
use saltern_render::Live;
use saltern_value::{Map, Value, glob};
use saltern_yaml::Flow;

use crate::store;

/// The release of Salt whose behaviour Saltern follows, as the `saltversion` grain reports it.
pub const SALT_VERSION: &str = "3008.2";

/// Grains that are found together.
struct Group {
    gather: fn(&Grains) -> Map,
    /// The grains of a costly group, which must be known without gathering it. Empty if it is cheap.
    deferred: &'static [&'static str],
}

const fn cheap(gather: fn(&Grains) -> Map) -> Group {
    Group { gather, deferred: &[] }
}

const fn costly(gather: fn(&Grains) -> Map, deferred: &'static [&'static str]) -> Group {
    Group { gather, deferred }
}

/// A group may build on cheap ones above it, and on any costly one if it is costly itself.
const GROUPS: &[Group] = &[
    cheap(process::identity),
    cheap(process::versions),
    cheap(process::environment),
    cheap(os::kernel),
    cheap(os::distribution),
    cheap(os::settings),
    cheap(hardware::firmware),
    cheap(virtualization::detect),
    costly(os::architecture, &["osarch"]),
    costly(os::init, &["init"]),
    costly(os::systemd, &["systemd"]),
    costly(os::boot_parameters, &["kernelparams"]),
    costly(process::account, &["username", "groupname"]),
    costly(process::locale, &["locale_info"]),
    costly(hardware::processors, &["num_cpus", "cpu_model", "cpu_flags"]),
    costly(hardware::memory, &["mem_total", "swap_total"]),
    costly(hardware::efi, &["efi", "efi-secure-boot"]),
    costly(hardware::devices, &["disks", "ssds", "fibre_channel_host", "num_gpus", "gpus"]),
    costly(
        network::interfaces,
        &["ipv4", "ipv6", "ip_interfaces", "ip4_interfaces", "ip6_interfaces", "hwaddr_interfaces"],
    ),
    costly(network::gateways, &["ip_gw", "ip4_gw", "ip6_gw"]),
    costly(network::resolver, &["dns"]),
    costly(network::names, &["fqdn", "host", "domain"]),
    costly(network::own_addresses, &["fqdn_ip4", "fqdn_ip6"]),
    costly(network::reverse_names, &["fqdns"]),
];

/// Each is `proxy` on a device, unless its driver knows better.
const PROXY_GRAINS: [&str; 7] =
    ["kernel", "kernelrelease", "kernelversion", "os", "os_family", "osfullname", "osrelease"];

/// The config keys that grains depend on.
const SETTINGS: &[&str] = &[
    "append_domain",
    "enable_fqdns_grains",
    "enable_gpu_grains",
    "grains",
    "grains_blacklist",
    "grains_deep_merge",
    "id",
    "master",
    "skip_grains",
];

/// What has been gathered so far, and where the operator's grains are.
pub(crate) struct Grains {
    settings: Map,
    file: PathBuf,
    gathered: [OnceLock<Map>; GROUPS.len()],
    /// Stands in for all the groups: what a device's driver gave, or what was gathered before.
    device: Option<Map>,
    /// What each module in `_grains` gave.
    pub from_modules: OnceLock<Vec<Map>>,
}

impl Grains {
    /// Reads nothing yet.
    pub fn new(config: &Map, file: PathBuf) -> Arc<Self> {
        let settings = SETTINGS.iter().filter_map(|key| config.get_key_value(*key)).collect();
        let gathered = std::array::from_fn(|_| OnceLock::new());
        Arc::new(Self { settings, file, gathered, device: None, from_modules: OnceLock::new() })
    }

    /// These, with a device's in place of the machine's. No driver chooses the id.
    pub fn of_device(&self, given: Map) -> Arc<Self> {
        let mut device = Map::from_iter(PROXY_GRAINS.map(|name| (name, "proxy")));
        device.insert("osfinger", "proxy-proxy");
        device.extend(given);
        device.extend(process::versions(self));
        device.extend(process::identity(self));
        self.assuming(device)
    }

    /// These, with `known` in place of what would be gathered.
    pub fn assuming(&self, known: Map) -> Arc<Self> {
        let gathered = std::array::from_fn(|_| OnceLock::new());
        let (settings, file) = (self.settings.clone(), self.file.clone());
        Arc::new(Self {
            settings,
            file,
            gathered,
            device: Some(known),
            from_modules: OnceLock::new(),
        })
    }

    /// All that is gathered, without the operator's grains.
    pub fn of_machine(&self) -> Map {
        let gather = || {
            let groups = GROUPS.iter().enumerate();
            let groups = groups.filter(|(_, it)| it.deferred != ["systemd"] || os::has_systemd());
            groups.flat_map(|(index, _)| self.group(index)).collect()
        };
        self.device.clone().unwrap_or_else(gather)
    }

    /// A new mapping of all grains: the machine's, the modules', the grains file's, then the config's.
    pub fn load(self: &Arc<Self>) -> Result<Live, CallError> {
        let grains = Live::map();
        if self.settings["skip_grains"].is_truthy() {
            return Ok(grains);
        }
        self.device.iter().for_each(|given| overlay(&grains, given));
        for (index, group) in GROUPS.iter().enumerate().filter(|_| self.device.is_none()) {
            if group.deferred.is_empty() {
                overlay(&grains, self.group(index));
            }
            for &name in
                group.deferred.iter().filter(|name| **name != "systemd" || os::has_systemd())
            {
                let source = self.clone();
                grains.insert_lazy(name, move || source.group(index)[name].clone());
            }
        }
        for layer in self.from_modules.get().into_iter().flatten().chain([&self.read_file()?]) {
            match self.settings["grains_deep_merge"].is_truthy() {
                true => grains.update(&layer.into(), false)?,
                false => overlay(&grains, layer),
            }
        }
        for pattern in self.settings["grains_blacklist"].one_or_many() {
            let pattern = pattern.to_string();
            let regex = Regex::new(&pattern, Flags::NONE).ok();
            for name in grains.keys() {
                let text = name.to_string();
                let is_whole_match =
                    |regex: &Regex| matches!(regex.match_whole(&text), Ok(Some(_)));
                if glob::matches(&pattern, &text) || regex.as_ref().is_some_and(is_whole_match) {
                    // Removing an entry reads it, which must not gather it.
                    grains.insert(&name, ());
                    grains.remove(name);
                }
            }
        }
        overlay(&grains, self.settings["grains"].as_map().unwrap_or(&Map::new()));
        Ok(grains)
    }

    /// Keeps other jobs, in any process, from saving grains until the result is dropped.
    pub fn take_turn(&self) -> std::io::Result<File> {
        store::lock_folder_of(&self.real_file())
    }

    /// A link to the file is kept, and what it leads to is replaced.
    fn real_file(&self) -> PathBuf {
        self.file.canonicalize().unwrap_or_else(|_| self.file.clone())
    }

    /// A top-level grain as it is now, if the grains file decides it.
    pub fn saved(self: &Arc<Self>, name: &str) -> Result<Option<Live>, CallError> {
        let is_saved =
            self.settings["grains"].get(name).is_none() && self.read_file()?.contains_key(name);
        Ok(if is_saved { self.load()?.get(name) } else { None })
    }

    /// Sets (`Some`) or deletes grains in the grains file, in `turn` or else in one of its own.
    pub fn save(
        &self,
        turn: Option<File>,
        changes: &[(Value, Option<Value>)],
    ) -> Result<(), CallError> {
        let failed = |error: std::io::Error| {
            CallError::failed(format!("cannot write {}: {error}", self.file.display()))
        };
        let _turn = turn.map_or_else(|| self.take_turn(), Ok).map_err(failed)?;
        let mut saved = self.read_file()?;
        for (name, value) in changes {
            match value {
                Some(value) => saved.insert(name, value),
                None => saved.remove(name),
            };
        }
        let text = saltern_yaml::dump(&saved.into(), Flow::Block.into());
        // A file that cannot be read back would fail every later job.
        saltern_yaml::load(&text).map_err(|error| CallError::invalid(error.message))?;
        store::replace(&self.real_file(), text.as_bytes(), 0o644).map_err(failed)
    }

    /// Grains choose which states a machine gets, so a broken file is an error, not an empty one.
    fn read_file(&self) -> Result<Map, CallError> {
        let name = self.file.display();
        let text = match saltern_core::text::read(&self.file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Map::new()),
            read => {
                read.map_err(|error| CallError::failed(format!("cannot read {name}: {error}")))?
            }
        };
        match saltern_yaml::load(&text) {
            Ok(Value::Null) => Ok(Map::new()),
            Ok(Value::Map(grains)) => Ok(grains),
            Ok(other) => Err(CallError::failed(format!(
                "{name} holds {}, not a mapping of grains",
                other.kind()
            ))),
            Err(error) => Err(Diagnostic::new(format!(
                "the grains file is not valid YAML: {}",
                error.message
            ))
            .at(Location::line(name.to_string(), error.line, &text))
            .into()),
        }
    }

    fn group(&self, index: usize) -> &Map {
        self.gathered[index].get_or_init(|| (GROUPS[index].gather)(self))
    }

    /// A gathered grain that another is worked out from, whatever the operator put over it.
    fn fact(&self, name: &str) -> &Value {
        match GROUPS.iter().position(|group| group.deferred.contains(&name)) {
            Some(index) => &self.group(index)[name],
            None => self
                .gathered
                .iter()
                .find_map(|group| group.get()?.get(name))
                .unwrap_or(&Value::Null),
        }
    }

    fn is_enabled(&self, setting: &str) -> bool {
        self.settings.get(setting).is_none_or(Value::is_truthy)
    }
}

fn overlay(grains: &Live, layer: &Map) {
    layer.iter().for_each(|(name, value)| grains.insert(name, value));
}

/// A file of the kernel's or the system's, without blanks around it; `None` if it cannot be read.
fn read(path: impl AsRef<Path>) -> Option<String> {
    let bytes = std::fs::read(path).ok()?;
    Some(
        String::from_utf8_lossy(&bytes)
            .trim_matches(|c: char| c.is_whitespace() || c == '\0')
            .into(),
    )
}

fn exists(path: &str) -> bool {
    Path::new(path).exists()
}

/// The paths in a folder, sorted.
fn folder(path: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(path).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// A program in the system's own folders.
fn program(name: &str) -> Option<PathBuf> {
    let folders = ["/usr/bin", "/usr/sbin", "/bin", "/sbin", "/usr/local/bin", "/usr/local/sbin"];
    folders.iter().map(|folder| Path::new(folder).join(name)).find(|path| path.is_file())
}

/// The lines of `text` that have `separator`, as a key and a value without blanks around them.
fn fields(text: &str, separator: char) -> impl Iterator<Item = (&str, &str)> {
    let pairs = text.lines().filter_map(move |line| line.split_once(separator));
    pairs.map(|(key, value)| (key.trim(), value.trim()))
}

#[cfg(test)]
mod tests {
    use saltern_value::map;

    use super::{GROUPS, Grains};

    fn gathered_on_demand(grains: &Grains) -> Vec<&'static str> {
        let groups = GROUPS.iter().zip(&grains.gathered).filter(|(_, slot)| slot.get().is_some());
        groups.flat_map(|(group, _)| group.deferred).copied().collect()
    }

    #[test]
    fn a_costly_grain_is_gathered_only_when_it_is_read() {
        let config = map! { "id" => "web1", "grains_blacklist" => ["fqdn*"] };
        let source = Grains::new(&config, "/nonexistent/grains".into());
        let grains = source.load().unwrap().deep_copy().unwrap();
        assert_eq!(grains.get("kernel").unwrap().as_str(), Some("Linux"));
        assert_eq!(gathered_on_demand(&source), [""; 0]);
        assert!(grains.get("mem_total").unwrap().is_truthy());
        assert_eq!(gathered_on_demand(&source), ["mem_total", "swap_total"]);
    }
}
