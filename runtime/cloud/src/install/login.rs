//! Waits for a machine to have an address, and then to take an SSH login.

use std::ops::Deref;

use anyhow::{Context, Result, ensure};
use saltern_ssh::{Failure, Host, Run, Settings};
use saltern_value::Value;

use super::Install;
use crate::create::Work;
use crate::driver;

/// A host whose shared connection ends with it.
pub(crate) struct Login(Host);

impl Deref for Login {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.0
    }
}

impl Drop for Login {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Work<'_> {
    pub fn log_in(&mut self, install: &Install) -> Result<Login> {
        let address = self.address(install)?;
        let named =
            [&self.task.machine.settings["ssh_username"], &self.record.node["ssh_username"]];
        let named = named.into_iter().find(|users| users.is_truthy()).cloned();
        let users = named.unwrap_or("root".into());
        // A provider gives an old address to a new machine, whose key must not meet the old one's.
        let own_file =
            self.cloud.ledger.known_hosts(self.name()).filter(|_| self.task.has_inventory);
        let host = |user: &Value| {
            let settings = Settings {
                host: address.clone(),
                user: user.to_string(),
                sudo: install.sudo.unwrap_or(*user != "root"),
                known_hosts_file: install.login.known_hosts_file.clone().or(own_file.clone()),
                ..install.login.clone()
            };
            self.cloud.ssh.host(self.name(), settings)
        };
        let hosts = users.one_or_many().iter().map(host).collect::<Result<Vec<_>, _>>()?;

        _ = self.cloud.cancellation.sleep(install.delay);
        self.say(&format!("waiting for SSH at {address}"));
        let (mut refusals, mut last_error) = (0, String::new());
        let login = self.wait(install.ssh_timeout, |work| {
            for host in &hosts {
                let (host, cancellation) = (Login(host.clone()), work.cloud.cancellation.clone());
                let sudo = host.settings().sudo;
                let Err(error) = host.run(Run { sudo, cancellation, ..Run::new("true") }) else {
                    return Ok(Some(host));
                };
                work.cloud.check_not_interrupted()?;
                last_error = error.to_string();
                match error.kind {
                    Failure::Denied | Failure::Sudo => {}
                    Failure::Unreachable => return Ok(None),
                    _ => return Err(error.into()),
                }
            }
            refusals += 1;
            ensure!(refusals < install.refusals, "cannot log in: {last_error}");
            Ok(None)
        })?;
        let seconds = install.ssh_timeout.as_secs();
        login.with_context(|| format!("there was no SSH login in {seconds} s: {last_error}"))
    }

    fn address(&mut self, install: &Install) -> Result<String> {
        let (task, interface) = (self.task, &*install.interface);
        let address = |node: &Value| {
            // A host that ran before has only the one.
            let listed =
                node[if task.has_inventory { interface } else { "public_ips" }].one_or_many();
            task.machine.text("ssh_host").or(listed.first().map(Value::to_string))
        };
        if !task.has_inventory {
            return address(&self.record.node).context("it needs the setting 'ssh_host'");
        }
        let mut has_said = false;
        let found = self.wait(install.address_timeout, |work| {
            let now = work.driver.look_at(&task.machine.name, &work.record.node);
            work.cloud.check_not_interrupted()?;
            if let Some(now) = now? {
                work.record.node = driver::brief(&now);
            }
            let (node, state) =
                (&work.record.node, work.record.node["state"].to_string().to_lowercase());
            ensure!(!matches!(&*state, "stopped" | "stopping" | "terminated"), "it is {state}");
            let found = address(node);
            if found.is_none() && !std::mem::replace(&mut has_said, true) {
                work.say(&format!("waiting for an address in its {interface}"));
            }
            Ok(found)
        })?;
        found.with_context(|| {
            format!(
                "it had no address in its {interface} after {} s\n\
                 hint: `ssh_interface` chooses public_ips or private_ips",
                install.address_timeout.as_secs()
            )
        })
    }
}
