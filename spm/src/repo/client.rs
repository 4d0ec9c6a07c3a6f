//! Reading a signed repository. tough does the checking; this keeps what it must remember.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, anyhow, ensure};
use futures::TryStreamExt;
use tough::error::Error as TufError;
use tough::{IntoVec, Limits, Repository, RepositoryLoader, TargetName, Transport as _};
use url::Url;

use super::index::{Entry, Index, Verified};
use super::list::Repo;
use super::transport::Transport;
use super::{FIRST_ROOT, METADATA};
use crate::package::Package;
use crate::paths::Paths;
use crate::{archive, disk};

const ROOT: &str = "root.json";
/// Enough to refuse older metadata: the snapshot names the version of the targets.
const REMEMBERED: [&str; 3] = [ROOT, "timestamp.json", "snapshot.json"];
const MAX_INDEX_BYTES: u64 = 64 << 20;

/// A repository whose metadata has just been verified.
pub struct Client {
    pub index: Index,
    repository: Repository,
    runtime: tokio::runtime::Runtime,
    _datastore: tempfile::TempDir,
}

impl Client {
    /// Fetches and verifies the index. On any failure the one from before stays as it is.
    pub fn refresh(paths: &Paths, repo: &Repo) -> Result<Self> {
        Self::load(paths, repo).with_context(|| {
            format!("cannot use the repository {} at {}", repo.name, repo.settings.url)
        })
    }

    fn load(paths: &Paths, repo: &Repo) -> Result<Self> {
        let pin = repo.pin()?;
        let runtime = super::runtime()?;
        let transport = Transport::new(&repo.settings)?;
        let base = Url::parse(&repo.settings.url)?;
        let metadata_url = base.join(&format!("{METADATA}/"))?;

        // tough writes its datastore step by step, so it gets a copy.
        let datastore = tempfile::tempdir()?;
        let before =
            Verified::load(paths, repo)?.map(|verified| verified.metadata).unwrap_or_default();
        for (name, text) in REMEMBERED.iter().filter_map(|name| before.get_key_value(*name)) {
            fs::write(datastore.path().join(name), text)?;
        }
        let root = match before.get(ROOT) {
            Some(root) => root.clone().into_bytes(),
            None => {
                runtime.block_on(first_root(&transport, metadata_url.join(FIRST_ROOT)?, pin))?
            }
        };
        let loader = RepositoryLoader::new(&root, metadata_url, base)
            .transport(transport)
            .limits(Limits { max_targets_size: MAX_INDEX_BYTES, ..Limits::default() })
            .datastore(datastore.path());
        let repository = runtime.block_on(loader.load()).map_err(explain)?;

        let mut metadata = BTreeMap::new();
        for name in REMEMBERED {
            metadata.insert(name.into(), fs::read_to_string(datastore.path().join(name))?);
        }
        let verified =
            Verified { metadata, index: Index::of_targets(&repository.targets().signed)? };
        disk::save(&Verified::path(paths, repo), &verified)?;
        Ok(Self { index: verified.index, repository, runtime, _datastore: datastore })
    }

    /// The package, and the SHA-256 of its archive.
    pub fn download(&self, entry: &Entry) -> Result<(Package, String)> {
        let name = entry.formula.archive_name();
        let target = TargetName::new(&name)?;
        let length = self.repository.targets().signed.find_target(&target, false)?.length;
        ensure!(length <= archive::MAX_ARCHIVE_BYTES, "{name} is too large for a package");
        let bytes = self.runtime.block_on(async {
            let stream = self.repository.read_target(&target).await.map_err(explain)?;
            stream.context("the index does not list it")?.into_vec().await.map_err(explain)
        });
        let bytes = bytes.with_context(|| format!("cannot download {name}"))?;
        let package = archive::read(&bytes, &name)?;
        ensure!(
            package.formula.archive_name() == name,
            "{name} holds another package, {}",
            package.formula
        );
        Ok((package, disk::sha256(&bytes)))
    }
}

async fn first_root(transport: &Transport, url: Url, pin: &str) -> Result<Vec<u8>> {
    let mut chunks = transport.fetch(url).await.map_err(|error| match error.kind() {
        tough::TransportErrorKind::FileNotFound => anyhow!(
            "it has no {METADATA}/{FIRST_ROOT}\nhint: give the URL of a folder signed by `spm create_repo`"
        ),
        _ => fetch_failure(&error),
    })?;
    let mut root = Vec::new();
    while let Some(chunk) = chunks.try_next().await.map_err(|error| fetch_failure(&error))? {
        root.extend(chunk);
        ensure!(root.len() as u64 <= Limits::default().max_root_size, "its root is too large");
    }
    // The hash found is left out, lest it be pasted in without asking the publisher.
    ensure!(
        super::root_pin(&root) == pin,
        "its root is not the pinned {pin}\nhint: get the root's hash from the repository's publisher"
    );
    Ok(root)
}

/// tough's errors repeat their causes, in the words of the specification.
fn explain(error: TufError) -> anyhow::Error {
    let error = anyhow::Error::new(error);
    for cause in error.chain() {
        match cause.downcast_ref() {
            Some(TufError::HashMismatch { .. } | TufError::MaxSizeExceeded { .. }) => {
                return anyhow!(
                    "a file does not match the hash and size that were signed: {}\n\
                     hint: it was changed or damaged, or is being published right now",
                    error
                        .chain()
                        .find_map(|cause| cause.downcast_ref())
                        .map_or("", tough::TransportError::url)
                );
            }
            Some(TufError::ExpiredMetadata { role, .. }) => {
                return anyhow!(
                    "its {role} metadata has expired\n\
                     hint: its publisher renews it with `spm create_repo`; check this machine's clock too"
                );
            }
            Some(
                TufError::OlderMetadata { .. }
                | TufError::OlderSnapshotInTimestamp { .. }
                | TufError::SnapshotRoleRollback { .. },
            ) => {
                return anyhow!(
                    "its metadata was rolled back: it is older than what this machine has seen\n\
                     hint: its publisher signs it afresh with `spm create_repo`"
                );
            }
            Some(TufError::VerifyMetadata { role, .. }) => {
                return anyhow!(
                    "the signature on its {role} metadata is not from the pinned root's keys"
                );
            }
            _ => {}
        }
    }
    match error.chain().find_map(|cause| cause.downcast_ref()) {
        Some(transport) => fetch_failure(transport),
        None => anyhow!("{error}"),
    }
}

fn fetch_failure(error: &tough::TransportError) -> anyhow::Error {
    let cause = anyhow::Chain::new(error).next_back().unwrap_or(error);
    anyhow!("cannot fetch {}: {cause}", error.url())
}
