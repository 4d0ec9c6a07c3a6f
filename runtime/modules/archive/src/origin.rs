//! Where an archive comes from, and which one was last extracted.

use salt::fs::{self, Attributes};
use salt::prelude::*;
use salt::{job, system};
use salt_fetch::{Checksum, Names, Source};

/// The version of the layout below the module's cache.
const FORMAT: &str = "v1";

pub struct Origin {
    pub source: Source,
    pub checksum: Option<Checksum>,
    pub use_etag: bool,
}

/// The first of several sources that exists, and the hash given beside it.
pub fn choose(sources: &Value, saltenv: Option<&str>) -> Result<(String, Option<String>)> {
    let candidates = sources.one_or_many();
    for candidate in candidates {
        let (url, hash) = match candidate.as_map().and_then(|entry| entry.first()) {
            Some((url, hash)) => (url.to_string(), Option::from_value(hash.clone())?),
            None => (candidate.to_string(), None),
        };
        if candidates.len() == 1 || Source::parse(&url, saltenv)?.exists(true)? {
            return Ok((url, hash));
        }
    }
    bail!("none of the specified sources were found")
}

impl Origin {
    pub fn new(
        url: &str,
        source_hash: Option<&str>,
        source_hash_name: Option<&str>,
        saltenv: Option<&str>,
        use_etag: bool,
    ) -> Result<Self> {
        let source = Source::parse(url, saltenv)?;
        let names = Names { source_hash_name, destination: None, source: Some(source.path()) };
        let source_hash = source_hash.filter(|hash| !hash.is_empty());
        let checksum = source_hash.map(|hash| Checksum::resolve(hash, names, saltenv, true));
        Ok(Self { checksum: checksum.transpose()?, source, use_etag })
    }

    pub fn is_local(&self) -> bool {
        matches!(self.source, Source::Local(_))
    }

    /// The path of a copy that has the right hash.
    pub fn fetch(&self) -> Result<String> {
        let keywords = map! {
            "source_hash" => self.checksum.as_ref().map(Checksum::to_string),
            "use_etag" => self.use_etag,
        };
        match job::call_with("cp.cache_file", vec![self.source.location().into()], &keywords)?.value
        {
            Value::Str(path) => Ok(path),
            _ => bail!("Source file '{}' does not exist", self.source),
        }
    }

    /// Removes what [`Self::fetch`] gave, unless that is the user's own file.
    pub fn discard(&self, copy: &str) -> Result<()> {
        if self.is_local() { Ok(()) } else { fs::remove(copy) }
    }

    /// Whether the hash is the one last recorded for `destination`. None if either is unknown.
    pub fn is_as_recorded(&self, destination: &str) -> Result<Option<bool>> {
        let Some(checksum) = &self.checksum else { return Ok(None) };
        let recorded = fs::read_text_if_exists(&self.record_path(destination)?)?;
        Ok(recorded.map(|recorded| recorded == checksum.to_string()))
    }

    pub fn record(&self, destination: &str) -> Result<()> {
        let Some(checksum) = &self.checksum else { return Ok(()) };
        let path = self.record_path(destination)?;
        fs::create_directories(fs::parent(&path).unwrap_or("/"), Attributes::mode(0o700))?;
        fs::write(&path, checksum.to_string())
    }

    fn record_path(&self, destination: &str) -> Result<String> {
        let key = system::digest("sha256", format!("{destination}\0{}", self.source))?;
        Ok(format!("{}/{FORMAT}/{key}", fs::cache_directory()?))
    }
}
