use std::fmt::{self, Display, Formatter};

use salt::fs::{self, FileKind, Metadata};
use salt::http::{Request, Trust};
use salt::prelude::*;
use salt::{ErrorKind, Reader, sources};

const SALTENV: &str = "?saltenv=";

/// Where a file comes from. It prints without the password or the query of a web address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A `salt://` URL.
    Salt(String),
    /// An absolute path.
    Local(String),
    /// An `http://` or `https://` URL.
    Web(String),
}

impl Source {
    /// `saltenv` is for a `salt://` URL that names none. Without it, the running state's applies.
    pub fn parse(text: &str, saltenv: Option<&str>) -> Result<Self> {
        // A YAML block ends in a line break, but a file's name may end in a space.
        let text = text.trim_start().trim_end_matches(['\r', '\n']);
        if text.starts_with('/') {
            return Ok(Self::Local(text.into()));
        }
        let Some((scheme, rest)) = text.split_once("://") else {
            bail!("Local file source {text} does not exist\nhint: give a URL or an absolute path");
        };
        match (scheme.to_ascii_lowercase().as_str(), saltenv) {
            ("salt", given) => {
                let (path, named) = split_saltenv(rest);
                Ok(Self::salt(path, named.or(given.filter(|name| !name.is_empty()))))
            }
            ("file", _) => Self::parse(rest.strip_prefix("localhost").unwrap_or(rest), None),
            ("http" | "https", _) => Ok(Self::Web(text.into())),
            _ => bail!(
                "a {scheme}:// source is not supported\n\
                 hint: use salt://, http://, https://, file:// or an absolute path"
            ),
        }
    }

    fn salt(path: &str, saltenv: Option<&str>) -> Self {
        let query = saltenv.map(|saltenv| format!("{SALTENV}{saltenv}")).unwrap_or_default();
        Self::Salt(format!("salt://{path}{query}"))
    }

    /// The URL or the path, secrets and all.
    pub fn location(&self) -> &str {
        let (Self::Salt(location) | Self::Local(location) | Self::Web(location)) = self;
        location
    }

    /// The location without its scheme and its query.
    pub fn path(&self) -> &str {
        let after_scheme = |url| str::split_once(url, "://").map_or(url, |(_, rest)| rest);
        match self {
            Self::Local(path) => path,
            Self::Salt(url) => split_saltenv(after_scheme(url)).0,
            Self::Web(url) => {
                let address = after_scheme(url).split(['?', '#']).next().unwrap_or_default();
                let authority = address.split('/').next().unwrap_or_default();
                &address[authority.rfind('@').map_or(0, |at| at + 1)..]
            }
        }
    }

    pub fn file_name(&self) -> &str {
        self.path().rsplit('/').next().unwrap_or_default()
    }

    /// The environment that a `salt://` URL names.
    pub fn saltenv(&self) -> Option<&str> {
        let Self::Salt(url) = self else { return None };
        split_saltenv(url).1
    }

    /// What lies at `relative` below this folder.
    pub fn join(&self, relative: &str) -> Self {
        let path = fs::join(self.path(), relative);
        match self {
            Self::Salt(_) => Self::salt(path.trim_start_matches('/'), self.saltenv()),
            Self::Local(_) => Self::Local(path),
            Self::Web(url) => Self::Web(fs::join(url, relative)),
        }
    }

    /// None unless this is a regular file, on this machine or in the file roots.
    pub fn metadata(&self) -> Result<Option<Metadata>> {
        let found = match self {
            Self::Salt(url) => sources::metadata(url)?,
            Self::Local(path) => fs::metadata(path)?,
            Self::Web(_) => None,
        };
        Ok(found.filter(|found| found.kind == FileKind::File))
    }

    /// A web server that cannot be reached counts as not having the file.
    pub fn exists(&self, verify_ssl: bool) -> Result<bool> {
        let Self::Web(url) = self else { return Ok(self.metadata()?.is_some()) };
        // Signed URLs and some servers refuse HEAD. The body is dropped unread.
        match request(url, verify_ssl).send() {
            Ok(response) => Ok(response.successful().is_ok()),
            Err(error) if error.kind == ErrorKind::Denied => Err(error),
            Err(_) => Ok(false),
        }
    }

    pub fn open(&self, verify_ssl: bool) -> Result<Reader> {
        match self {
            Self::Salt(url) => sources::open(url),
            Self::Local(path) => fs::open(path),
            Self::Web(url) => {
                let response = request(url, verify_ssl).send()?.successful();
                Ok(response.context(format_args!("cannot fetch {self}"))?.body)
            }
        }
    }
}

fn split_saltenv(url: &str) -> (&str, Option<&str>) {
    url.split_once(SALTENV).map_or((url, None), |(path, saltenv)| (path, Some(saltenv)))
}

/// A GET of `url`.
pub fn request(url: &str, verify_ssl: bool) -> Request {
    Request::get(url).trust(if verify_ssl { Trust::System } else { Trust::Anyone })
}

impl Display for Source {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Web(url) => {
                write!(out, "{}://{}", url.split(':').next().unwrap_or_default(), self.path())
            }
            _ => out.write_str(self.location()),
        }
    }
}
