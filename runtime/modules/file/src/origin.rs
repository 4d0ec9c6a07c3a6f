//! The `source` of a state: which of several it is, and how it gets to this machine intact.

use salt::prelude::*;
use salt::{fs, job};
use salt_fetch::{Checksum, Names, Source};

#[derive(Arguments)]
pub struct Verification {
    /// The hash of a web source, as `HEX` or `sha256=HEX`, or the URL of a list of hashes.
    pub source_hash: Option<Value>,
    /// The file's name in that list.
    pub source_hash_name: Option<String>,
    /// Takes a web source without checking its hash. It is downloaded once.
    pub skip_verify: bool,
    /// Takes a web source without a hash, and downloads it again when its ETag changes.
    pub use_etag: bool,
    /// Checks the web server's certificate.
    #[default(true)]
    pub verify_ssl: bool,
    /// Keeps a download in the cache.
    #[default(true)]
    pub keep_source: bool,
}

/// A chosen source.
pub struct Origin<'a> {
    pub source: Source,
    pub checksum: Option<Checksum>,
    verification: &'a Verification,
}

/// A source that can be read here. If it is a download that is not to be kept, dropping removes it.
pub struct Fetched {
    pub source: Source,
    is_temporary: bool,
}

impl Verification {
    /// For a state that takes a web source with or without a hash.
    pub fn if_given(source_hash: Option<Value>) -> Self {
        Self {
            source_hash,
            source_hash_name: None,
            skip_verify: false,
            use_etag: true,
            verify_ssl: true,
            keep_source: true,
        }
    }

    /// Of a list of sources, takes the first that exists. An item may be `URL: HASH`.
    pub fn choose(&self, sources: &Value, destination: &str) -> Result<Origin<'_>> {
        let Value::List(candidates) = sources else {
            return self.origin(
                Source::parse(&sources.to_string(), None)?,
                &Value::Null,
                destination,
            );
        };
        for candidate in candidates {
            let (location, own_hash) = candidate
                .as_map()
                .and_then(|pair| pair.first())
                .unwrap_or((candidate, &Value::Null));
            let location = location.to_string();
            // Formulas build such lists from optional settings, so a relative path just is not there.
            if !location.starts_with('/') && !location.contains("://") {
                continue;
            }
            let source = Source::parse(&location, None)?;
            if source.exists(self.verify_ssl)? {
                return self.origin(source, own_hash, destination);
            }
        }
        bail!("none of the specified sources were found")
    }

    fn origin(&self, source: Source, own_hash: &Value, destination: &str) -> Result<Origin<'_>> {
        let hash = [Some(own_hash), self.source_hash.as_ref()]
            .into_iter()
            .flatten()
            .find(|hash| hash.is_truthy());
        // The file roots are trusted as the state itself is.
        let hash = hash.filter(|_| !self.skip_verify && !matches!(source, Source::Salt(_)));
        let names = Names {
            source_hash_name: self.source_hash_name.as_deref(),
            destination: Some(destination),
            source: Some(source.path()),
        };
        let checksum = hash
            .map(|hash| Checksum::resolve(&hash.to_string(), names, None, self.verify_ssl))
            .transpose()?;
        ensure!(
            checksum.is_some()
                || self.skip_verify
                || self.use_etag
                || !matches!(source, Source::Web(_)),
            "Unable to verify upstream hash of source file {source}, please set source_hash or set skip_verify to True"
        );
        Ok(Origin { source, checksum, verification: self })
    }
}

impl Origin<'_> {
    pub fn fetch(&self) -> Result<Fetched> {
        let Verification { skip_verify, use_etag, verify_ssl, keep_source, .. } =
            *self.verification;
        let Source::Web(url) = &self.source else {
            if let (Source::Local(path), Some(checksum)) = (&self.source, &self.checksum) {
                checksum.verify(path, &self.source)?;
            }
            return Ok(Fetched { source: self.source.clone(), is_temporary: false });
        };
        let mut copy =
            if skip_verify && !use_etag { job::call("cp.is_cached", [url])? } else { Value::Null };
        if !copy.is_truthy() {
            let source_hash = self.checksum.as_ref().map(Checksum::to_string);
            let options = map! { "source_hash" => source_hash, "verify_ssl" => verify_ssl, "use_etag" => use_etag };
            copy = job::call_with("cp.cache_file", vec![url.into()], &options)?.value;
        }
        Ok(Fetched {
            source: Source::Local(copy.to_string()),
            is_temporary: !keep_source && !job::is_dry_run(),
        })
    }
}

impl Fetched {
    pub fn metadata(&self, saltenv: &str) -> Result<fs::Metadata> {
        let source = &self.source;
        source.metadata()?.ok_or_else(|| match source {
            Source::Salt(_) => {
                let saltenv = source.saltenv().unwrap_or(saltenv);
                Error::failed(format!("Source file {source} not found in saltenv '{saltenv}'"))
            }
            _ => Error::failed(format!("Local file source {source} does not exist")),
        })
    }
}

impl Drop for Fetched {
    fn drop(&mut self) {
        if self.is_temporary
            && let Err(error) = fs::remove(self.source.location())
        {
            salt::log!(Warning, "{error}");
        }
    }
}
