//! Whether a package suits this machine, going by its `minimum_version` and `os_family`.

use std::cell::OnceCell;

use anyhow::Result;
use saltern_core::config::Role;

use crate::Spm;
use crate::formula::Formula;
use crate::version::Version;

pub struct Platform<'a> {
    spm: &'a Spm<'a>,
    allows_other_os: bool,
    machine: OnceCell<Option<Machine>>,
}

struct Machine {
    os_family: String,
    /// Its packages are for itself alone. A master's are for minions of any family.
    is_masterless: bool,
}

impl<'a> Platform<'a> {
    pub fn new(spm: &'a Spm<'a>, allows_other_os: bool) -> Self {
        Self { spm, allows_other_os, machine: OnceCell::new() }
    }

    /// Why this release cannot be installed, to follow its name.
    pub fn obstacle(&self, formula: &Formula) -> Result<Option<String>> {
        let own = self.spm.builtins.salt_version;
        let is_later =
            |least: &&String| Version::new(least).trimmed() > Version::new(own).trimmed();
        if let Some(least) = formula.minimum_version.as_ref().filter(is_later) {
            return Ok(Some(format!("needs Salt {least}, and this Saltern follows Salt {own}")));
        }
        Ok(match self.mismatch(formula)? {
            Some(text)
                if !self.allows_other_os && self.machine()?.is_some_and(|it| it.is_masterless) =>
            {
                Some(format!("is {text} (--allow-other-os takes it anyway)"))
            }
            _ => None,
        })
    }

    /// Says so if the package is for other OS families than this machine's.
    pub fn mismatch(&self, formula: &Formula) -> Result<Option<String>> {
        if formula.os_family.is_empty() {
            return Ok(None);
        }
        let Some(Machine { os_family: own, .. }) = self.machine()? else { return Ok(None) };
        let is_listed = formula.os_family.iter().any(|family| family.eq_ignore_ascii_case(own));
        Ok((!is_listed)
            .then(|| format!("for {}, and this machine is {own}", formula.os_family.join(", "))))
    }

    fn machine(&self) -> Result<Option<&Machine>> {
        crate::catalog::filled(&self.machine, || self.examine()).map(Option::as_ref)
    }

    /// A config that cannot be read runs no minion.
    fn examine(&self) -> Result<Option<Machine>> {
        let Ok(minion) = self.spm.neighbour(Role::Minion) else { return Ok(None) };
        let signs_of_a_master = [
            minion.config_dir().join("master"),
            minion.config_dir().join("master.d"),
            minion.under_root("/etc/salt/pki/master"),
        ];
        let is_local =
            minion.get("file_client") == "local" || minion.get("master_type") == "disable";
        let is_masterless = is_local && !signs_of_a_master.iter().any(|path| path.exists());
        let os_family = (self.spm.builtins.os_family)(&minion)?;
        Ok(Some(Machine { os_family, is_masterless }))
    }
}
