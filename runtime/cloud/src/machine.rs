//! A machine as the config describes it, before any provider is asked.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use saltern_value::{Map, Value, map};
use saltern_wire::keys::is_safe_id;

use crate::Cloud;
use crate::catalog::merge;
use crate::driver::Site;

/// Salt acts on these.
/// The settings of a provider, a profile or a machine that are refused when they are set.
pub const UNSUPPORTED: [&str; 16] = [
    "make_master",
    "make_syndic",
    "script_env",
    "inline_script",
    "deploy_command",
    "map_grains",
    "map_minion",
    "ssh_gateway",
    "ssh_gateway_command",
    "win_installer",
    "use_winrm",
    "pub_key",
    "priv_key",
    "master_sign_pub_file",
    "update_cachedir",
    "diff_cache_events",
];
/// Leaves room for the endings of its files in the ledger.
const MAX_NAME_BYTES: usize = 240;

pub struct Machine {
    pub name: String,
    pub(crate) profile: String,
    pub(crate) site: Site,
    /// Its provider's, its profile's and its own: what its driver is given.
    own_settings: Map,
    /// Those, over the `cloud` file's.
    pub(crate) settings: Map,
}

impl Cloud {
    /// `overrides` are the machine's own settings in a map.
    pub fn machine(&self, profile: &str, name: &str, overrides: &Map) -> Result<Machine> {
        ensure!(
            is_safe_id(name) && name.len() <= MAX_NAME_BYTES && name.trim() == name,
            "{name:?} cannot be a machine's name\n\
             hint: a name has 1 to {MAX_NAME_BYTES} bytes, no slash or control character, and no dot first"
        );
        let mut written = self.catalog.profile(profile)?;
        merge(&mut written, overrides);
        let provider = self.catalog.provider_of(&written);
        let provider = provider.with_context(|| format!("the profile '{profile}'"))?;
        let mut own_settings = provider.settings.clone();
        merge(&mut own_settings, &written);
        own_settings.extend(map! {
            "name" => name, "profile" => profile,
            "provider" => provider.label(), "driver" => &provider.driver,
        });
        let mut settings = self.catalog.main.clone();
        merge(&mut settings, &own_settings);
        if self.config().flag("no_deploy") {
            settings.insert("deploy", false);
        }
        let forced = &self.catalog.main["location"];
        let site = Site::new(provider, forced.as_str().or(written["location"].as_str()));
        own_settings.extend(site.location.iter().map(|place| ("location".into(), place.into())));
        Ok(Machine { name: name.into(), profile: profile.into(), site, own_settings, settings })
    }
}

impl Machine {
    pub(crate) fn refuse_unsupported(&self, has_inventory: bool) -> Result<()> {
        let is_other = |name: String| name.trim_end_matches(".sh") != "bootstrap-salt";
        // A host key that is kept with the machine's record goes with it.
        let is_host_key_elsewhere = !has_inventory || self.text("known_hosts_file").is_some();
        let others = [
            ("script", self.text("script").is_some_and(is_other)),
            ("delete_sshkeys", self.flag("delete_sshkeys", false)? && is_host_key_elsewhere),
            ("make_minion", !self.flag("make_minion", true)?),
            // An address under this key is a driver's own setting.
            ("gateway", self.settings["gateway"].as_map().is_some()),
        ];
        let keys = UNSUPPORTED.map(|key| (key, self.settings[key].is_truthy()));
        match keys.into_iter().chain(others).find(|(_, is_set)| *is_set) {
            Some((key, _)) => bail!("the setting '{key}' is not supported"),
            None => Ok(()),
        }
    }

    /// The functions that its minion runs once it is installed, each with the setting that asks.
    pub(crate) fn first_jobs(&self) -> Vec<(&'static str, String)> {
        let kind = &self.settings["sync_after_install"];
        let sync = kind.is_truthy().then(|| match kind.as_str() {
            Some(kind @ ("modules" | "states" | "grains")) => format!("saltutil.sync_{kind}"),
            _ => "saltutil.sync_all".into(),
        });
        let jobs = [("sync_after_install", sync), ("start_action", self.text("start_action"))];
        jobs.into_iter().filter_map(|(key, function)| Some((key, function?))).collect()
    }

    /// A driver can read no file, so `userdata_file` is read for it.
    pub(crate) fn settings_for_driver(&self) -> Result<Map> {
        let mut settings = self.own_settings.clone();
        if let Some(path) = self.text("userdata_file") {
            let text = fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
            settings.insert("userdata", text);
        }
        Ok(settings)
    }

    pub(crate) fn text(&self, key: &str) -> Option<String> {
        let value = Some(&self.settings[key]).filter(|value| !value.is_null());
        value.map(Value::to_string).filter(|text| !text.is_empty())
    }

    pub(crate) fn flag(&self, key: &str, default: bool) -> Result<bool> {
        match &self.settings[key] {
            Value::Null => Ok(default),
            value @ (Value::Bool(_) | Value::Int(0 | 1)) => Ok(value.is_truthy()),
            other => bail!("the setting '{key}' must be True or False, not {}", other.kind()),
        }
    }

    pub(crate) fn mapping(&self, key: &str) -> Result<Map> {
        match &self.settings[key] {
            Value::Null => Ok(Map::new()),
            Value::Map(map) => Ok(map.clone()),
            other => bail!("the setting '{key}' must be a mapping, not {}", other.kind()),
        }
    }

    pub(crate) fn number(&self, key: &str, default: u16) -> Result<u16> {
        let number = self.text(key).map_or(Ok(default), |text| text.trim().parse());
        number.ok().with_context(|| format!("the setting '{key}' must be a whole number to 65535"))
    }

    pub(crate) fn seconds(&self, key: &str, default: u16) -> Result<Duration> {
        self.number(key, default).map(|seconds| Duration::from_secs(seconds.into()))
    }
}
