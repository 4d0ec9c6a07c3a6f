//! Fetching for tough. Its own transports have no login, and misread a `%20` in a file URL.

use std::error::Error;
use std::fmt::{self, Debug, Formatter};
use std::io::{self, Read};
use std::time::Duration;

use futures::{TryStreamExt, stream};
use reqwest::StatusCode;
use tough::{Bytes, TransportError, TransportErrorKind, TransportStream, async_trait};
use url::Url;

use super::list::RepoSettings;

const PATIENCE: Duration = Duration::from_secs(30);
/// Ends a download that trickles in for ever.
const DEADLINE: Duration = Duration::from_secs(30 * 60);
const CHUNK_BYTES: u64 = 256 << 10;

#[derive(Clone)]
pub enum Transport {
    Folder,
    Http { client: reqwest::Client, login: Option<(String, Option<String>)> },
}

impl Transport {
    pub fn new(repo: &RepoSettings) -> anyhow::Result<Self> {
        if repo.url.starts_with("file:") {
            return Ok(Self::Folder);
        }
        let is_https = repo.url.starts_with("https:");
        let builder = || {
            reqwest::Client::builder()
                .user_agent(concat!("saltern-spm/", env!("CARGO_PKG_VERSION")))
                .https_only(is_https)
                .connect_timeout(PATIENCE)
                .read_timeout(PATIENCE)
                .timeout(DEADLINE)
        };
        let client = match builder().build() {
            // A small image may have no certificate authorities, and plain HTTP needs none.
            Err(_) if !is_https => builder().tls_certs_only([]).build(),
            built => built,
        }?;
        let login = repo.username.clone().map(|username| (username, repo.password.clone()));
        Ok(Self::Http { client, login })
    }
}

impl Debug for Transport {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.debug_struct("Transport").finish_non_exhaustive()
    }
}

#[async_trait]
impl tough::Transport for Transport {
    async fn fetch(&self, url: Url) -> Result<TransportStream, TransportError> {
        let Self::Http { client, login } = self else {
            let file = open(&url)
                .map_err(|error| failure(&url, error.kind() == io::ErrorKind::NotFound, error))?;
            let chunks = std::iter::from_fn(move || {
                let mut chunk = Vec::new();
                match (&file).take(CHUNK_BYTES).read_to_end(&mut chunk) {
                    Ok(0) => None,
                    Ok(_) => Some(Ok(Bytes::from(chunk))),
                    Err(error) => Some(Err(failure(&url, false, error))),
                }
            });
            return Ok(Box::pin(stream::iter(chunks)));
        };
        let mut request = client.get(url.clone());
        if let Some((username, password)) = login {
            request = request.basic_auth(username, password.as_ref());
        }
        let response = request.send().await.and_then(reqwest::Response::error_for_status);
        let response = response.map_err(|error| {
            failure(&url, error.status() == Some(StatusCode::NOT_FOUND), error.without_url())
        })?;
        Ok(Box::pin(response.bytes_stream().map_err(move |error| failure(&url, false, error))))
    }
}

fn open(url: &Url) -> io::Result<std::fs::File> {
    let path = url.to_file_path().map_err(|()| io::ErrorKind::InvalidInput)?;
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    std::fs::File::open(path)
}

fn failure(
    url: &Url,
    is_absent: bool,
    cause: impl Error + Send + Sync + 'static,
) -> TransportError {
    let kind = if is_absent { TransportErrorKind::FileNotFound } else { TransportErrorKind::Other };
    TransportError::new_with_cause(kind, url, cause)
}
