//! `spm repo check`: what a publisher wants to know before any client does.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use tough::schema::Root;
use url::Url;

use super::index::Entry;
use super::keys::YEAR;
use super::list::RepoSettings;
use super::transport::Transport;
use super::{FIRST_ROOT, METADATA, signed};
use crate::{Spm, archive, counted, disk, parallel};

impl Spm<'_> {
    /// Fails if clients would refuse anything in the folder, or soon will. It needs no keys.
    pub fn check_repo(&self, folder: &Path) -> Result<()> {
        self.check(folder).with_context(|| format!("{} needs attention", folder.display()))
    }

    fn check(&self, folder: &Path) -> Result<()> {
        let root = disk::read_if_present(&folder.join(METADATA).join(FIRST_ROOT))?;
        let pin = super::root_pin(&root.context(super::NEVER_SIGNED)?);
        let url = Url::from_directory_path(folder.canonicalize()?).ok().context("it has no URL")?;
        let transport = Transport::new(&RepoSettings { url: url.into(), ..Default::default() })?;
        let verified = super::block_on(signed::verify(&BTreeMap::new(), &pin, &transport))?;

        let releases = verified.index.keys().map(|key| verified.index.releases(key));
        let entries: Vec<&Entry> =
            releases.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        parallel::map(&entries, |entry| {
            let name = entry.file_name();
            let sha256 = disk::sha256(&archive::load(&folder.join(&name))?);
            ensure!(entry.sha256 == Some(sha256), "{name} is not the archive that was signed");
            Ok(())
        })?;

        let root = signed::remembered::<Root>(&verified, signed::ROOT).context("it has no root")?;
        ensure!(
            root.signed.expires > Timestamp::now() + YEAR,
            "its root expires on {}\nhint: run `spm repo renew` with the root's key at hand",
            root.signed.expires.strftime("%F")
        );
        let term = verified.term.context("it has no expiry")?;
        ensure!(!term.is_ending(), "its signatures expire on {term}\nhint: run `spm repo renew`");
        let count = entries.len();
        self.console.report(
            &format!("{}, signed until {term}\nRoot: {pin}", counted(count, "package")),
            serde_json::json!({ "packages": count, "expires": term.to_string(), "root": pin }),
        );
        Ok(())
    }
}
