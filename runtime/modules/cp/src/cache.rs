//! Local copies of sources. A copy appears whole, and only once its hash is known to be right.

use salt::fs::{self, Attributes, Replacement, TemporaryDirectory};
use salt::prelude::*;
use salt::{Reader, job, system};
use salt_fetch::{Checksum, Names, Source, request};

/// The version of the layout below the module's cache.
const FORMAT: &str = "v1";
const NOT_MODIFIED: u16 = 304;

/// In a state, this is the state's environment, whose copies must not replace those of another.
fn saltenv(source: &Source) -> Result<String> {
    match source.saltenv() {
        Some(named) => Ok(named.into()),
        None => Ok(job::call("cp.current_saltenv", [(); 0])?.to_string()),
    }
}

/// Where the copy of a source belongs. It ends in the source's own file name.
pub fn path(source: &Source) -> Result<String> {
    let relative = match source {
        Source::Local(path) => return Ok(path.clone()),
        Source::Salt(_) => format!("files/{}/{}", saltenv(source)?, source.path()),
        Source::Web(url) => {
            let name = Some(source.file_name())
                .filter(|name| (1..200).contains(&name.len()) && *name != ".");
            format!("extrn_files/{}/{}", system::digest("sha256", url)?, name.unwrap_or("index"))
        }
    };
    ensure!(!relative.split('/').any(|part| part == ".."), "the source {source} has `..` in it");
    Ok(format!("{}/{FORMAT}/{relative}", fs::cache_directory()?))
}

/// Where `cp.cache_local_file` keeps its copy of what is at a real path.
pub fn local_files(path: &str) -> Result<String> {
    Ok(format!("{}/{FORMAT}/localfiles{path}", fs::cache_directory()?))
}

/// Where the rendering of a template belongs.
pub fn rendered_path(template: &Source) -> Result<String> {
    let key = system::digest("sha256", format!("{}\0{}", saltenv(template)?, template.location()))?;
    Ok(format!("{}/{FORMAT}/rendered/{key}", fs::cache_directory()?))
}

pub struct Fetch {
    pub checksum: Option<Checksum>,
    pub verify_ssl: bool,
    pub use_etag: bool,
}

impl Fetch {
    pub const PLAIN: Self = Self { checksum: None, verify_ssl: true, use_etag: false };

    /// A fetch of `source` that must give the hash that `source_hash` stands for.
    pub fn expecting(
        source_hash: Option<String>,
        source_hash_name: Option<&str>,
        source: &Source,
        saltenv: Option<&str>,
        verify_ssl: bool,
    ) -> Result<Self> {
        let names = Names { source_hash_name, destination: None, source: Some(source.path()) };
        let source_hash = source_hash.filter(|hash| !hash.is_empty());
        let checksum = source_hash.map(|hash| Checksum::resolve(&hash, names, saltenv, verify_ssl));
        Ok(Self { checksum: checksum.transpose()?, verify_ssl, use_etag: false })
    }

    /// The path of an up-to-date copy, or none if the file roots or the machine have no such file.
    pub fn local_copy(&self, source: &Source) -> Result<Option<String>> {
        if !matches!(source, Source::Web(_)) && source.metadata()?.is_none() {
            return Ok(None);
        }
        let copy = path(source)?;
        match source {
            Source::Local(_) => self.verify(&copy, source)?,
            Source::Salt(_) => {
                make_way(&copy)?;
                self.store(&source.open(true)?, &copy, source)?;
            }
            Source::Web(url) => self.download(url, &copy, source)?,
        }
        Ok(Some(copy))
    }

    fn download(&self, url: &str, copy: &str, source: &Source) -> Result<()> {
        let is_cached = fs::is_file(copy)?;
        if let Some(checksum) = &self.checksum
            && is_cached
            && checksum.matches(copy)?
        {
            return Ok(());
        }
        let etag_file = format!("{copy}.etag");
        let mut request = request(url, self.verify_ssl);
        let known_etag = fs::read_text_if_exists(&etag_file)?;
        let may_revalidate = self.use_etag && is_cached && self.checksum.is_none();
        if let Some(etag) = known_etag.as_ref().filter(|_| may_revalidate) {
            request = request.header("If-None-Match", etag);
        }
        let response = request.send()?;
        if may_revalidate && response.status == NOT_MODIFIED {
            return Ok(());
        }
        let response = response.successful().context(format_args!("cannot fetch {source}"))?;
        if known_etag.is_some() {
            fs::remove(&etag_file)?;
        }
        self.store(&response.body, copy, source)?;
        let etag = response.headers.iter().find(|(name, _)| name == "etag");
        etag.map_or(Ok(()), |(_, etag)| fs::write(&etag_file, etag))
    }

    pub fn store(&self, content: &Reader, copy: &str, source: &Source) -> Result<()> {
        let folder = fs::parent(copy).unwrap_or("/");
        fs::create_directories(folder, Attributes::mode(0o700))?;
        let staging = TemporaryDirectory::new_in(folder, Attributes::KEEP)?;
        let staged = fs::join(staging.path(), "content");
        write(content, &staged)?;
        self.verify(&staged, source)?;
        fs::rename(&staged, copy)
    }

    fn verify(&self, path: &str, source: &Source) -> Result<()> {
        self.checksum.as_ref().map_or(Ok(()), |checksum| checksum.verify(path, source))
    }
}

/// Removes the copies of a folder that has become a file in the roots, or the other way round.
fn make_way(copy: &str) -> Result<()> {
    if fs::is_directory(copy)? {
        return fs::remove_tree(copy);
    }
    let mut above = std::iter::successors(fs::parent(copy), |path| fs::parent(path));
    let nearest = above.find(|path| fs::exists(path).unwrap_or(true));
    match nearest {
        Some(file) if fs::is_file(file)? && file.starts_with(&fs::cache_directory()?) => {
            fs::remove(file)
        }
        _ => Ok(()),
    }
}

pub fn write(content: &Reader, path: &str) -> Result<()> {
    let file = Replacement::new(path, Attributes::KEEP)?;
    file.copy_from(content)?;
    file.commit()
}
