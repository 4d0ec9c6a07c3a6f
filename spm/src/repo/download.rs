//! Getting packages: from the cache, or else several at a time from their repositories.

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};

use super::index::Entry;
use super::signed::MISMATCH_HINT;
use super::{Client, unsigned};
use crate::package::Package;
use crate::{Spm, archive, disk, parallel};

const AT_ONCE: usize = 8;

/// Each package with the SHA-256 of its archive, in the order asked for. All end up in the cache.
///
/// An entry's `sha256` is enforced, so a caller that knows the hash from elsewhere may put it there.
pub fn download(spm: &Spm<'_>, wanted: &[(&Client, &Entry)]) -> Result<Vec<(Package, String)>> {
    let fetches = wanted.iter().enumerate().map(|(position, (client, entry))| async move {
        let fetched = fetch(spm, client, entry).await;
        let name = entry.file_name();
        anyhow::Ok((position, fetched.with_context(|| format!("cannot download {name}"))?))
    });
    let mut archives: Vec<_> =
        super::block_on(stream::iter(fetches).buffer_unordered(AT_ONCE).try_collect())?;
    archives.sort_by_key(|(position, _)| *position);
    let entries = wanted.iter().map(|(client, entry)| (*entry, client.is_signed()));
    let jobs: Vec<_> = entries.zip(archives).collect();
    parallel::map(&jobs, |((entry, is_signed), (_, (bytes, sha256)))| {
        let name = entry.file_name();
        let package = archive::read(bytes, &name)?;
        let is_as_listed = match is_signed {
            true => package.formula.archive_name() == name,
            false => unsigned::describes(&entry.formula, &package.formula),
        };
        ensure!(is_as_listed, "{name} holds another package, {}", package.formula);
        Ok((package, sha256.clone()))
    })
}

async fn fetch(spm: &Spm<'_>, client: &Client, entry: &Entry) -> Result<(Vec<u8>, String)> {
    let cache = spm.cache();
    if let Some(sha256) = &entry.sha256
        && let Some(bytes) = cache.get(sha256)
    {
        return Ok((bytes, sha256.clone()));
    }
    let limit = entry.size.unwrap_or(archive::MAX_ARCHIVE_BYTES);
    ensure!(limit <= archive::MAX_ARCHIVE_BYTES, "it is too large for a package");
    let name = entry.file_name();
    let url = client.transport.url(&name)?;
    let mut progress = spm.console.progress(&name, entry.size);
    let bytes = client.transport.read(&url, limit, &mut progress).await?;
    if let Some(sha256) = &entry.sha256 {
        ensure!(
            bytes.as_ref().is_some_and(|bytes| disk::sha256(bytes) == *sha256),
            "a file does not match the hash and size that were {}: {url}\n{MISMATCH_HINT}",
            if client.is_signed() { "signed" } else { "recorded" }
        );
    }
    let bytes = bytes.context("it is too large for a package")?;
    let sha256 = cache.put(&bytes)?;
    Ok((bytes, sha256))
}
