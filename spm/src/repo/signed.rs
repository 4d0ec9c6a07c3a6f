//! Verifying a signed repository's metadata. tough does the checking.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, anyhow, ensure};
use futures::future::join_all;
use saltern_core::disk::Scratch;
use serde::de::DeserializeOwned;
use tough::error::Error as TufError;
use tough::schema::{Metafile, Root, Signed, Snapshot, Timestamp};
use tough::{Limits, RepositoryLoader, TransportError, TransportErrorKind};

use super::expiry::Term;
use super::index::{Index, Verified};
use super::transport::{FetchError, Transport};
use super::{FIRST_ROOT, METADATA, TIMESTAMP, root_name};
use crate::disk;

pub const MISMATCH_HINT: &str = "hint: it was changed or damaged, or is being published right now";

pub const ROOT: &str = "root.json";
const SNAPSHOT: &str = "snapshot.json";
/// Enough to refuse older metadata: the snapshot names the version of the targets.
const REMEMBERED: [&str; 3] = [ROOT, TIMESTAMP, SNAPSHOT];
const MAX_INDEX_BYTES: u64 = 64 << 20;
const MAX_RECHECKED_BYTES: u64 = 256 << 10;

/// Whether verifying again would give `known`: nothing has expired, there is no later root, and the
/// timestamp is the same, which fixes all else by hashes.
pub async fn is_current(known: &Verified, transport: &Transport) -> Result<bool> {
    let (Some(root), Some(timestamp), Some(snapshot)) = (
        remembered::<Root>(known, ROOT),
        remembered::<Timestamp>(known, TIMESTAMP),
        remembered::<Snapshot>(known, SNAPSHOT),
    ) else {
        return Ok(false);
    };
    if known.term.is_none_or(Term::is_over) {
        return Ok(false);
    }
    let next_root = root_name(root.signed.version.saturating_add(1));
    let named = timestamp.signed.meta.iter().chain(&snapshot.signed.meta);
    let (next_root, served, changes) = futures::join!(
        small_file(transport, &next_root),
        small_file(transport, TIMESTAMP),
        join_all(named.map(|(name, signed)| has_changed(transport, name, signed))),
    );
    let served = serde_json::from_slice::<Signed<Timestamp>>(&served?);
    // Some servers answer 403 for what they lack. TUF takes any failure to mean no later root.
    let has_no_later_root = next_root.is_err_and(|error| error.is::<FetchError>());
    Ok(has_no_later_root
        && served.is_ok_and(|served| served == timestamp)
        && !changes.contains(&true))
}

/// The copy at hand is sound either way, but tampering is worth hearing of where looking is cheap.
async fn has_changed(transport: &Transport, name: &str, signed: &Metafile) -> bool {
    let is_cheap = signed.length.is_some_and(|length| length <= MAX_RECHECKED_BYTES);
    let Some(hashes) = signed.hashes.as_ref().filter(|_| is_cheap) else { return false };
    let served = small_file(transport, name).await;
    !served.is_ok_and(|bytes| disk::sha256(&bytes) == hex::encode(&hashes.sha256))
}

pub fn remembered<T: DeserializeOwned>(known: &Verified, name: &str) -> Option<Signed<T>> {
    serde_json::from_str(known.metadata.get(name)?).ok()
}

/// Starts from the metadata that was verified `before`, or else from the pinned root.
pub async fn verify(
    before: &BTreeMap<String, String>,
    pin: &str,
    transport: &Transport,
) -> Result<Verified> {
    // tough writes its datastore step by step, so it gets a copy.
    let datastore = Scratch::new()?;
    for (name, text) in REMEMBERED.iter().filter_map(|name| before.get_key_value(*name)) {
        fs::write(datastore.path().join(name), text)?;
    }
    let root = match before.get(ROOT) {
        Some(root) => root.clone().into_bytes(),
        None => first_root(transport, pin).await?,
    };
    let repository = RepositoryLoader::new(&root, transport.url(METADATA)?, transport.url("")?)
        .transport(transport.clone())
        .limits(Limits { max_targets_size: MAX_INDEX_BYTES, ..Limits::default() })
        .datastore(datastore.path());
    let repository = repository.load().await.map_err(explain)?;

    let mut metadata = BTreeMap::new();
    for name in REMEMBERED {
        metadata.insert(name.into(), fs::read_to_string(datastore.path().join(name))?);
    }
    let (timestamp, targets) = (&repository.timestamp().signed, &repository.targets().signed);
    let expires = (timestamp.expires.min(targets.expires))
        .min(repository.snapshot().signed.expires)
        .min(repository.root().signed.expires);
    let term = Some(Term::new(timestamp.version, expires));
    Ok(Verified { metadata, term, index: Index::of_targets(targets)? })
}

async fn small_file(transport: &Transport, name: &str) -> Result<Vec<u8>> {
    let url = transport.url(&format!("{METADATA}/{name}"))?;
    let bytes = transport.read(&url, Limits::default().max_root_size, &mut |_| ()).await?;
    bytes.with_context(|| format!("{url} is too large to be metadata"))
}

async fn first_root(transport: &Transport, pin: &str) -> Result<Vec<u8>> {
    let root = small_file(transport, FIRST_ROOT).await.map_err(|error| {
        match error.downcast_ref().map(|FetchError(cause)| cause.kind()) {
            Some(TransportErrorKind::FileNotFound) => anyhow!(
                "it has no {METADATA}/{FIRST_ROOT}\nhint: give the URL of a folder signed by `spm create_repo`"
            ),
            _ => error,
        }
    })?;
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
    let transport = error.chain().find_map(|cause| cause.downcast_ref::<TransportError>());
    let url = transport.map_or("", TransportError::url);
    let plain = error.chain().find_map(|cause| match cause.downcast_ref()? {
        TufError::MaxSizeExceeded { specifier, .. } if !specifier.ends_with(".json") => {
            Some(anyhow!("{url} is too large to be metadata"))
        }
        TufError::HashMismatch { .. } | TufError::MaxSizeExceeded { .. } => Some(anyhow!(
            "a file does not match the hash and size that were signed: {url}\n{MISMATCH_HINT}"
        )),
        TufError::ExpiredMetadata { role, .. } => Some(anyhow!(
            "its {role} metadata has expired\n\
             hint: its publisher renews it with `spm repo renew`; check this machine's clock too"
        )),
        TufError::OlderMetadata { .. }
        | TufError::OlderSnapshotInTimestamp { .. }
        | TufError::SnapshotRoleRollback { .. } => Some(anyhow!(
            "its metadata was rolled back: it is older than what this machine has seen\n\
             hint: its publisher signs it afresh with `spm create_repo`"
        )),
        TufError::VerifyMetadata { role, .. } => {
            Some(anyhow!("the signature on its {role} metadata is not from the pinned root's keys"))
        }
        // The parser's own words would quote whatever the server sent.
        TufError::ParseMetadata { role, .. } => {
            Some(anyhow!("its {role} metadata cannot be read\n{MISMATCH_HINT}"))
        }
        _ => None,
    });
    plain.unwrap_or_else(|| {
        transport.map_or_else(|| anyhow!("{error}"), |cause| anyhow!(FetchError::describe(cause)))
    })
}
