//! The master on this machine: its keys, its event bus, and its minions.

use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use saltern_core::{Config, lock};
use saltern_engine::target::Matcher;
use saltern_master::client::{Client, MasterDown, Order, Presence, Progress};
use saltern_master::minions::Target;
use saltern_value::{Map, Value, map};
use saltern_wire::keys::{self, KeyFolder, KeyState, MasterKeys, Pem};

use crate::ledger::Record;

pub(crate) struct Fleet {
    config: Config,
    keys: KeyFolder,
    /// Held from the check that an id is free until its key is written.
    accepting: Mutex<()>,
}

impl Fleet {
    pub fn new(config: &Config) -> Self {
        Self { config: config.clone(), keys: KeyFolder::new(config), accepting: Mutex::new(()) }
    }

    pub fn is_running(&self) -> Result<bool> {
        Ok(self.client()?.is_some())
    }

    /// None while the master is not running.
    fn client(&self) -> Result<Option<Client>> {
        match Client::connect(&self.config) {
            Err(error) if error.is::<MasterDown>() => Ok(None),
            client => client.map(Some),
        }
    }

    /// What a minion checks the master's key against.
    pub fn master_finger(&self) -> Result<String> {
        let path = self.keys.root().join(format!("{}.pub", MasterKeys::name(&self.config)));
        // A new master listens before it has made its key, and answers after.
        if !path.exists() && self.is_running()? {
            Client::connect(&self.config)?.presence()?;
        }
        let key = keys::read_pem(&path)?.with_context(|| {
            format!(
                "no master has run here: {} is missing\n\
                 hint: start salt-master, or name its config folder with -c; \
                 for a master on another machine, set `local_master: False`",
                path.display()
            )
        })?;
        Ok(key.fingerprint(saltern_core::digest::Algorithm::Sha256))
    }

    pub fn accepted_key(&self, id: &str) -> Result<Option<Pem>> {
        Ok(if keys::is_safe_id(id) { self.keys.read(KeyState::Accepted, id)? } else { None })
    }

    /// Refuses an id that has a key which was not made for this machine.
    pub fn check_free(&self, id: &str, record: Option<&Record>) -> Result<()> {
        let is_own = |key: Pem| record.is_some_and(|record| record.owns(&key));
        ensure!(
            self.accepted_key(id)?.is_none_or(is_own),
            "another machine's key is accepted as '{id}'\n\
             hint: choose another name, or delete that key with `salt-key -d`"
        );
        ensure!(
            !self.keys.contains(KeyState::Rejected, id),
            "a key of '{id}' is rejected\nhint: delete it with `salt-key -d`"
        );
        Ok(())
    }

    pub fn accept(&self, id: &str, key: &Pem, record: &Record) -> Result<()> {
        let accepting = lock(&self.accepting);
        self.check_free(id, Some(record))?;
        self.keys.write(KeyState::Accepted, id, key)?;
        self.keys.delete(id, KeyState::Pending)?;
        drop(accepting);
        self.tell(map! { "result" => true, "act" => "accept", "id" => id, "pub" => key.as_str() })
    }

    pub fn delete_key(&self, id: &str) -> Result<()> {
        self.keys.delete(id, KeyState::Accepted)?;
        self.tell(map! { "result" => true, "act" => "delete", "id" => id })
    }

    fn tell(&self, change: Map) -> Result<()> {
        let Some(client) = self.client()? else { return Ok(()) };
        client.keys_changed()?;
        client.fire("salt/key", change)
    }

    /// Fires `salt/cloud/NAME/STEP`, if there is a master to hear it.
    pub fn announce(&self, name: &str, step: &str, event: &str, mut data: Map) {
        data.extend(map! { "event" => event, "name" => name });
        let tag = format!("salt/cloud/{name}/{step}");
        if let Err(error) = Client::connect(&self.config).and_then(|client| client.fire(&tag, data))
        {
            tracing::debug!("the event {tag} was not sent: {error:#}");
        }
    }

    pub fn is_connected(&self, id: &str) -> Result<bool> {
        let Some(client) = self.client()? else { return Ok(false) };
        Ok(client.presence()?.contains(&(id.into(), Presence::Connected)))
    }

    /// Runs a function on one minion. It is an error if that fails.
    pub fn run(&self, id: &str, function: &str, arguments: Vec<Value>) -> Result<Value> {
        let order = Order::new(&self.config, Target::new([id], Matcher::List), function, arguments);
        match Client::connect(&self.config)?.publish(order)?.next().transpose()? {
            Some(Progress::Returned { value, retcode: 0, .. }) => Ok(value),
            Some(Progress::Returned { value, .. }) => bail!("{function} failed: {value}"),
            _ => bail!("the minion did not answer {function}"),
        }
    }
}
