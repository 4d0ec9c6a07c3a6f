//! A driver for one server behind a Redfish BMC. It follows the BMC's links, and knows no vendor.

mod boot;
mod inventory;
mod power;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use salt::prelude::*;
use salt::{Device, Discover, Driver, Operations, operations};
use salt_driver::{Api, Response, Settings};

salt::proxy_module!(Bmc);
salt::resource_module!(Bmc);
salt::state_module!(power::powered_on, power::powered_off, boot::boots_from as "boot_device");

const ROOT: &str = "/redfish/v1";
const SETTINGS: [&str; 3] = ["user", "password", "system"];
const MAX_PAGES: usize = 100;

struct Bmc {
    api: Api,
    /// The `system` setting.
    system_id: Option<String>,
    /// Where that system is, once it has been found.
    system_path: Option<String>,
}

impl Discover for Bmc {
    fn discover(settings: Value) -> Result<Vec<Device>> {
        salt_driver::hosts(settings)
    }
}

impl Driver for Bmc {
    const QUERIES: Operations = operations![
        get as "redfish.get",
        inventory::inventory as "redfish.inventory",
        power::power_state as "redfish.power_state",
        boot::boot_device as "redfish.boot_device",
    ];
    const CHANGES: Operations = operations![
        power::power_on as "redfish.power_on",
        power::power_off as "redfish.power_off",
        power::reboot as "redfish.reboot",
        power::reset as "redfish.reset",
        boot::set_boot_device as "redfish.set_boot_device",
    ];

    fn connect(device: Device) -> Result<Self> {
        let settings = Settings::new(device, &[&Api::SETTINGS[..], &SETTINGS].concat())?;
        let url: String = settings.required("url")?;
        let url = url.trim().trim_end_matches('/');
        let mut api = Api::new(url.strip_suffix(ROOT).unwrap_or(url), &settings)?;
        api.set_header("OData-Version", "4.0")?;
        match (settings.optional::<String>("user")?, settings.secret("password")?) {
            (Some(user), Some(password)) => {
                ensure!(!user.contains(':'), "the setting 'user' must have no colon");
                let credentials = BASE64_STANDARD.encode(format!("{user}:{password}"));
                api.set_header("Authorization", &format!("Basic {credentials}"))?;
                api.conceal(&credentials);
                api.conceal(&password);
            }
            (None, None) => {}
            _ => bail!("the settings 'user' and 'password' go together"),
        }
        Ok(Self { api, system_id: settings.optional("system")?, system_path: None })
    }

    /// The service's root would answer without a password.
    fn ping(&mut self) -> Result<()> {
        self.system().map(drop)
    }

    fn grains(&mut self) -> Result<Map> {
        Ok(map! { "redfish" => inventory::identity(&self.system()?) })
    }
}

/// Where a reference such as `{"@odata.id": PATH}` leads.
fn link(reference: &Value) -> Option<&str> {
    reference["@odata.id"].as_str()
}

/// The values that the BMC takes for a property or a parameter, if it lists them.
fn allowed(holder: &Value, name: &str) -> Option<Vec<String>> {
    let values = holder[format!("{name}@Redfish.AllowableValues").as_str()].as_list()?;
    Some(values.iter().map(Value::to_string).collect())
}

/// A word as the BMC spells it.
fn choose(what: &str, word: &str, allowed: &[String]) -> Result<String> {
    allowed.iter().find(|known| known.eq_ignore_ascii_case(word)).cloned().ok_or_else(|| {
        let known = allowed.join(", ");
        Error::invalid(format!("the BMC has no {what} '{word}'\nhint: it has {known}"))
    })
}

impl Bmc {
    fn read(&self, path: &str) -> Result<Value> {
        self.api.get(path)?.successful()?.json()
    }

    /// The paths of a collection's members, given its first page.
    fn members(&self, mut page: Value) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for _ in 0..MAX_PAGES {
            let members = page["Members"].as_list().unwrap_or_default();
            paths.extend(members.iter().filter_map(link).map(String::from));
            match page["Members@odata.nextLink"].as_str() {
                Some(next) => page = self.read(next)?,
                None => return Ok(paths),
            }
        }
        bail!("a collection of the BMC has over {MAX_PAGES} pages")
    }

    /// With several systems it never guesses: the wrong one might be powered off.
    fn system_path(&mut self) -> Result<String> {
        if let Some(path) = &self.system_path {
            return Ok(path.clone());
        }
        let root = self.read(&format!("{ROOT}/"))?;
        let systems = link(&root["Systems"]).context("the BMC lists no systems")?;
        let paths = self.members(self.read(systems)?)?;
        let ids = paths.iter().filter_map(|path| path.trim_end_matches('/').rsplit('/').next());
        let ids = Vec::from_iter(ids);
        let hint = format!("hint: the setting 'system' takes one of {}", ids.join(", "));
        let index = match (&self.system_id, ids.len()) {
            (_, 0) => bail!("the BMC lists no systems"),
            (None, 1) => 0,
            (None, count) => bail!("the BMC has {count} systems\n{hint}"),
            (Some(wanted), _) => (ids.iter().position(|id| id == wanted))
                .context(format_args!("the BMC has no system '{wanted}'\n{hint}"))?,
        };
        Ok(self.system_path.insert(paths[index].clone()).clone())
    }

    fn fetch_system(&mut self) -> Result<Response<'_>> {
        let path = self.system_path()?;
        self.api.get(&path)?.successful()
    }

    fn system(&mut self) -> Result<Value> {
        self.fetch_system()?.json()
    }
}

/// Reads any resource of the BMC.
#[salt::function]
fn get(
    bmc: &mut Bmc,
    /// A path such as `/redfish/v1/Chassis`; the system's, unless given.
    path: Option<String>,
) -> Result<Value> {
    match path {
        Some(path) => bmc.read(&path),
        None => bmc.system(),
    }
}
