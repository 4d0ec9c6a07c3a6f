//! Saltern's own keys, with which an operator governs modules.

use saltern_value::Value;

use crate::permissions::Permissions;

/// `module_limits`. The sandbox has a default for each that is unset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ModuleLimits {
    pub memory_mb: Option<u64>,
    pub cpu_seconds: Option<u64>,
    pub reply_mb: Option<u64>,
    pub wait_seconds: Option<u64>,
}

pub fn limits(setting: &Value) -> Result<ModuleLimits, String> {
    let mut limits = ModuleLimits::default();
    for (name, value) in setting.as_map().into_iter().flatten() {
        let limit = match name.as_str() {
            Some("memory_mb") => &mut limits.memory_mb,
            Some("cpu_seconds") => &mut limits.cpu_seconds,
            Some("reply_mb") => &mut limits.reply_mb,
            Some("wait_seconds") => &mut limits.wait_seconds,
            _ => {
                let known = "memory_mb, cpu_seconds, reply_mb and wait_seconds";
                return Err(format!("there is no limit '{name}', only {known}"));
            }
        };
        let number = value.as_int().and_then(|number| u32::try_from(number).ok());
        let number = (number.filter(|number| *number > 0))
            .ok_or_else(|| format!("{name} must be from 1 to {}, not {value:?}", u32::MAX))?;
        *limit = Some(number.into());
    }
    Ok(limits)
}

pub fn permissions<T: FromIterator<(String, Permissions)>>(setting: &Value) -> Result<T, String> {
    let read = |(module, value): (&Value, &Value)| match Permissions::from_value(value) {
        Ok(permissions) => Ok((module.to_string(), permissions)),
        Err(error) => Err(format!("{module}: {error}")),
    };
    setting.as_map().into_iter().flatten().map(read).collect()
}
