use salt::Device;
use salt::prelude::*;

/// The devices of `{hosts: {ID: SETTINGS}}`. A setting beside `hosts` is a default for them all.
pub fn hosts(declared: Value) -> Result<Vec<Device>> {
    const HINT: &str = "hint: list the devices as `hosts: {ID: SETTINGS}`";
    let Value::Map(mut defaults) = declared else {
        bail!("the type's settings must be a mapping, not {}\n{HINT}", declared.kind());
    };
    let hosts = defaults.remove("hosts").context(format_args!("there is no `hosts`\n{HINT}"))?;
    let mapping = |what: &str, value| match value {
        Value::Map(map) => Ok(map),
        Value::Null => Ok(Map::new()),
        other => bail!("{what} must be a mapping, not {}\n{HINT}", other.kind()),
    };
    let device = |(id, own): (Value, Value)| {
        let id = String::from_value(id).context("an id in `hosts`")?;
        let own = mapping(&format!("the settings of '{id}'"), own)?;
        Ok(Device { id, settings: defaults.clone().into_iter().chain(own).collect() })
    };
    mapping("`hosts`", hosts)?.into_iter().map(device).collect()
}

/// A device's settings, of which each must be one that the driver knows. No error shows their text.
pub struct Settings(Map);

impl Settings {
    pub fn new(device: Device, known: &[&str]) -> Result<Self> {
        let is_known = |key: &Value| known.iter().any(|name| key == name);
        if let Some(key) = device.settings.keys().find(|key| !is_known(key)) {
            bail!("there is no setting '{key}'\nhint: the settings are {}", known.join(", "));
        }
        Ok(Self(device.settings))
    }

    pub fn has(&self, key: &str) -> bool {
        !self.0[key].is_null()
    }

    pub fn optional<T: FromValue>(&self, key: &str) -> Result<Option<T>> {
        Option::from_value(self.0[key].clone())
            .map_err(|reason| Error::failed(format!("the setting '{key}' {reason}")))
    }

    pub fn required<T: FromValue>(&self, key: &str) -> Result<T> {
        self.optional(key)?.context(format_args!("the setting '{key}' is missing"))
    }

    /// A password or the like. An empty one is most often a template's mistake.
    pub fn secret(&self, key: &str) -> Result<Option<String>> {
        ensure!(
            !matches!(self.0[key], Value::Bool(_) | Value::Float(_)),
            "the setting '{key}' must be text\nhint: put it in quotes"
        );
        let secret: Option<String> = self.optional(key)?;
        ensure!(secret.as_deref() != Some(""), "the setting '{key}' is empty");
        Ok(secret)
    }

    /// The seconds in `timeout`.
    pub fn timeout(&self, default: f64) -> Result<f64> {
        let seconds = self.optional("timeout")?.unwrap_or(default);
        ensure!(
            seconds > 0.0 && seconds <= 3600.0,
            "the setting 'timeout' must be above 0 and at most 3600 seconds"
        );
        Ok(seconds)
    }
}
