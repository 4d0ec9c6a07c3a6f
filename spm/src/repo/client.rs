//! A repository whose index is known to be current.

use anyhow::{Context, Result};

use super::index::{Index, Verified};
use super::list::{Repo, Trust};
use super::transport::Transport;
use super::{signed, unsigned};
use crate::Spm;

pub struct Client {
    pub index: Index,
    pub(super) transport: Transport,
    is_signed: bool,
}

impl Client {
    /// Fetches and verifies the index, if it has changed. On any failure the one from before stays.
    pub fn refresh(spm: &Spm<'_>, repo: &Repo) -> Result<Self> {
        Self::load(spm, repo).with_context(|| {
            format!("cannot use the repository {} at {}", repo.name, repo.settings.url)
        })
    }

    fn load(spm: &Spm<'_>, repo: &Repo) -> Result<Self> {
        let trust = repo.trust()?;
        let transport = Transport::new(&repo.settings)?;
        let Trust::Root(pin) = trust else {
            let verified = Verified::unsigned(super::block_on(unsigned::index(spm, &transport))?);
            verified.save(&spm.paths, repo)?;
            return Ok(Self { index: verified.index, transport, is_signed: false });
        };
        let verified = super::block_on(async {
            match Verified::load(&spm.paths, repo)? {
                Some(known) if signed::is_current(&known, &transport).await? => Ok(known),
                known => {
                    let metadata = known.map(|known| known.metadata).unwrap_or_default();
                    let verified = signed::verify(&metadata, pin, &transport).await?;
                    verified.save(&spm.paths, repo).map(|()| verified)
                }
            }
        })?;
        if let Some(term) = verified.term.filter(|term| term.is_ending()) {
            spm.console.note(&format!(
                "warning: the signatures of {} expire on {term}; its publisher renews them with \
                 `spm repo renew`",
                repo.name
            ));
        }
        Ok(Self { index: verified.index, transport, is_signed: true })
    }

    pub(super) fn is_signed(&self) -> bool {
        self.is_signed
    }
}
