//! Fetching a repository's files. tough's own transports have no login, wait for ever on a slow
//! server, and misread a `%20` in a file URL.

use std::error::Error;
use std::fmt::{self, Debug, Display, Formatter};
use std::io::{self, Read};
use std::time::Duration;

use anyhow::{Context, Result};
use futures::{TryStreamExt, stream};
use reqwest::{Response, StatusCode};
use tokio::time::{Instant, timeout_at};
use tough::{
    Bytes, Transport as _, TransportError, TransportErrorKind, TransportStream, async_trait,
};
use url::Url;

use super::list::RepoSettings;

/// Each file has a limit of size, so this also ends a download that trickles in for ever.
const MIN_BYTES_A_SECOND: u64 = 1 << 10;
const CHUNK_BYTES: u64 = 256 << 10;

#[derive(Clone)]
pub struct Transport {
    base: Url,
    /// `None` for a folder on this machine.
    http: Option<reqwest::Client>,
    login: Option<(String, Option<String>)>,
    patience: Duration,
}

impl Transport {
    pub fn new(repo: &RepoSettings) -> Result<Self> {
        let base = Url::parse(&repo.url)?;
        let is_https = base.scheme() == "https";
        // reqwest drops the login from a redirect that changes the scheme, the host or the port.
        let builder = || {
            reqwest::Client::builder()
                .user_agent(concat!("saltern-spm/", env!("CARGO_PKG_VERSION")))
                .https_only(is_https)
                .referer(false)
        };
        let client = || match builder().build() {
            // A small image may have no certificate authorities, and plain HTTP needs none.
            Err(_) if !is_https => builder().tls_certs_only([]).build(),
            built => built,
        };
        Ok(Self {
            http: (base.scheme() != "file").then(client).transpose()?,
            login: repo.username.clone().map(|username| (username, repo.password.clone())),
            patience: repo.timeout(),
            base,
        })
    }

    /// Of a path in the repository, which stays a path whatever its characters.
    pub fn url(&self, path: &str) -> Result<Url> {
        let mut url = self.base.clone();
        (url.path_segments_mut().ok().context("the URL has no path")?)
            .pop_if_empty()
            .extend(path.split('/'));
        Ok(url)
    }

    /// The whole file, or `None` as soon as it passes `limit`. `progress` hears of each part's size.
    pub async fn read(
        &self,
        url: &Url,
        limit: u64,
        progress: &mut dyn FnMut(u64),
    ) -> Result<Option<Vec<u8>>, FetchError> {
        let mut chunks = self.fetch(url.clone()).await.map_err(FetchError)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = chunks.try_next().await.map_err(FetchError)? {
            if (bytes.len() + chunk.len()) as u64 > limit {
                return Ok(None);
            }
            progress(chunk.len() as u64);
            bytes.extend_from_slice(&chunk);
        }
        Ok(Some(bytes))
    }

    async fn get(&self, client: &reqwest::Client, url: &Url) -> Result<Response, TransportError> {
        let mut request = client.get(url.clone());
        if let Some((username, password)) = &self.login {
            request = request.basic_auth(username, password.as_ref());
        }
        let response = tokio::time::timeout(self.patience, request.send()).await;
        let response = response
            .map_err(|_| failure(url, false, format!("no answer in {:?}", self.patience)))?
            .map_err(|error| failure(url, false, in_plain_words(error)))?;
        let status = response.status();
        let hint = match status {
            _ if status.is_success() => return Ok(response),
            StatusCode::UNAUTHORIZED => "\nhint: check the repository's username and password",
            StatusCode::PROXY_AUTHENTICATION_REQUIRED => "\nhint: check the login in http_proxy",
            _ => "",
        };
        Err(failure(url, status == StatusCode::NOT_FOUND, format!("the answer is {status}{hint}")))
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
        let Some(client) = &self.http else { return local(url) };
        let body = Body::new(self.get(client, &url).await?, self.patience);
        let chunks = stream::try_unfold(body, Body::next);
        Ok(Box::pin(chunks.map_err(move |cause| failure(&url, false, cause))))
    }
}

/// A response that has to keep up a least speed.
struct Body {
    response: Response,
    patience: Duration,
    /// So many bytes must arrive by the deadline, and then both start again.
    owed: u64,
    deadline: Instant,
}

impl Body {
    fn new(response: Response, patience: Duration) -> Self {
        let owed = MIN_BYTES_A_SECOND * patience.as_secs();
        Self { response, patience, owed, deadline: Instant::now() + patience }
    }

    async fn next(mut self) -> Result<Option<(Bytes, Self)>, Cause> {
        let chunk = timeout_at(self.deadline, self.response.chunk())
            .await
            .map_err(|_| format!("it came at less than 1 KiB a second for {:?}", self.patience))?;
        let Some(chunk) = chunk.map_err(reqwest::Error::without_url)? else { return Ok(None) };
        self.owed = self.owed.saturating_sub(chunk.len() as u64);
        Ok(Some((
            chunk,
            if self.owed == 0 { Self::new(self.response, self.patience) } else { self },
        )))
    }
}

/// Without the URL, which after a redirect may hold a token.
fn in_plain_words(error: reqwest::Error) -> Cause {
    let is_of_proxy = |cause: &(dyn Error + 'static)| cause.to_string().starts_with("tunnel error");
    if error.is_redirect() {
        "it redirects without end, or to a URL that is less safe".into()
    } else if anyhow::Chain::new(&error).any(is_of_proxy) {
        "the proxy made no connection to it\nhint: check https_proxy, and any login in it".into()
    } else {
        error.without_url().into()
    }
}

fn local(url: Url) -> Result<TransportStream, TransportError> {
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
    Ok(Box::pin(stream::iter(chunks)))
}

fn open(url: &Url) -> io::Result<std::fs::File> {
    let path = url.to_file_path().map_err(|()| io::ErrorKind::InvalidInput)?;
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    std::fs::File::open(path)
}

type Cause = Box<dyn Error + Send + Sync>;

fn failure(url: &Url, is_absent: bool, cause: impl Into<Cause>) -> TransportError {
    let kind = if is_absent { TransportErrorKind::FileNotFound } else { TransportErrorKind::Other };
    TransportError::new_with_cause(kind, url, cause)
}

/// Shows the file and the first cause, without the layers between them.
#[derive(Debug)]
pub struct FetchError(pub TransportError);

impl FetchError {
    pub fn describe(error: &TransportError) -> String {
        let cause = anyhow::Chain::new(error).next_back().unwrap_or(error);
        format!("cannot fetch {}: {cause}", error.url())
    }
}

impl Display for FetchError {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&Self::describe(&self.0))
    }
}

impl Error for FetchError {}
