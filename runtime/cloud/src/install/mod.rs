//! Makes a minion of a machine: waits for SSH, installs, and sees it answer.

mod login;
mod settings;

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use saltern_core::digest::Algorithm;
use saltern_ssh::{Settings, bootstrap};
use saltern_wire::keys::{Pem, PrivateKey};

pub(crate) use self::settings::{Install, Master};
use crate::create::Work;

impl Work<'_> {
    pub fn install(&mut self, install: &Install) -> Result<()> {
        let (fleet, minion, id) = (&self.cloud.fleet, &install.minion, install.minion_id());
        // An earlier run may have given up just too soon.
        if self.task.node.is_some()
            && self.record.minion_id.as_deref() == Some(id)
            && self.answers(id)?
        {
            return Ok(());
        }
        let host = self.log_in(install)?;
        let Settings { host: address, port, .. } = host.settings();
        let _turn = self.cloud.ledger.take_turn(address, *port)?;
        let is_ours = minion.installed_key(&host)?.map(|key| self.record.owns(&Pem::new(&key)));
        ensure!(
            is_ours != Some(false) || install.replaces_minion,
            "{address} already has a minion, which is left as it is\n\
             hint: `force_minion_config: True` replaces it"
        );
        self.say("installing the minion");
        install.warning.iter().for_each(|warning| self.say(&format!("script_args: {warning}")));
        self.announce("deploying", "executing deploy script");
        install.preflight.run(&host, &self.cloud.cancellation)?;
        bootstrap::install_commands(&host, bootstrap::BIN_DIR)?;
        self.cloud.check_not_interrupted()?;

        let key = PrivateKey::generate(install.key_bits.into())?;
        let public = key.public().pem();
        if let Some(earlier) =
            self.record.minion_id.replace(id.into()).filter(|earlier| earlier != id)
            && fleet.accepted_key(&earlier)?.is_some_and(|key| self.record.owns(&key))
        {
            fleet.delete_key(&earlier)?;
        }
        self.record.keys.push(public.as_str().into());
        self.record.removal = install.is_removed_on_destroy.then(|| minion.removal_script());
        self.save()?;
        minion.install(&host, (&key.to_pem(None)?, public.as_str()), is_ours == Some(true))?;
        if install.master == Master::Elsewhere {
            minion.start(&host)?;
            self.extra.insert("fingerprint", public.fingerprint(Algorithm::Sha256));
            self.say(&format!("the minion '{id}' is started; accept its key at its master"));
            return Ok(());
        }
        fleet.accept(id, public, &self.record)?;
        if let Err(error) = minion.start(&host) {
            fleet.delete_key(id)?;
            return Err(error.into());
        }
        if install.master == Master::Stopped {
            self.extra.insert("answered", false);
            self.say(&format!(
                "the minion '{id}' is started and its key accepted, \
                 but it was not seen to answer: Saltern's master is not running"
            ));
            return Ok(());
        }

        if self.wait(install.answer_timeout, |work| Ok(work.answers(id)?.then_some(())))?.is_none()
        {
            let log = minion.last_words(&host).unwrap_or_default();
            let log = if log.trim().is_empty() { log } else { format!("\nits log ends:\n{log}") };
            bail!(
                "the minion did not answer in {} s{}\n\
                 hint: the machine must reach this master at the `master` of its `minion` setting; \
                 if that is another master, set `local_master: False`",
                install.answer_timeout.as_secs(),
                log.trim_end()
            );
        }
        self.say(&format!("the minion '{id}' answers"));
        Ok(())
    }

    fn answers(&self, id: &str) -> Result<bool> {
        let fleet = &self.cloud.fleet;
        Ok(fleet.is_connected(id)? && fleet.run(id, "test.ping", Vec::new()).is_ok())
    }

    /// Tries until there is an answer, or gives none once the time is up.
    fn wait<T>(
        &mut self,
        timeout: Duration,
        mut attempt: impl FnMut(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let (deadline, mut pause) = (Instant::now() + timeout, Duration::from_millis(100));
        loop {
            self.cloud.check_not_interrupted()?;
            let (answer, left) =
                (attempt(self)?, deadline.saturating_duration_since(Instant::now()));
            if answer.is_some() || left.is_zero() {
                return Ok(answer);
            }
            _ = self.cloud.cancellation.sleep(pause.min(left));
            pause = (pause * 2).min(Duration::from_secs(5));
        }
    }
}
