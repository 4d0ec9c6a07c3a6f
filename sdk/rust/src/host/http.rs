//! HTTP and HTTPS. A host needs `connect` in the manifest.

use crate::wit::http;
pub use crate::wit::http::Trust;
use crate::{Reader, Result, ensure};

const DEFAULT_TIMEOUT_SECONDS: f64 = 60.0;

#[must_use]
pub struct Request(http::Request);

pub struct Response {
    pub status: u16,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Reader,
}

impl Request {
    pub fn new(method: &str, url: &str) -> Self {
        Self(http::Request {
            method: method.into(),
            url: url.into(),
            headers: Vec::new(),
            body: Vec::new(),
            trust: Trust::System,
            timeout: DEFAULT_TIMEOUT_SECONDS,
        })
    }

    pub fn get(url: &str) -> Self {
        Self::new("GET", url)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.0.headers.push((name.into(), value.into()));
        self
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self(http::Request { body: body.into(), ..self.0 })
    }

    pub fn trust(self, trust: Trust) -> Self {
        Self(http::Request { trust, ..self.0 })
    }

    /// The seconds that the server may stay silent; 60 unless set.
    pub fn timeout(self, timeout: f64) -> Self {
        Self(http::Request { timeout, ..self.0 })
    }

    /// A status such as 404 is no error; see [`Response::successful`].
    pub fn send(&self) -> Result<Response> {
        let http::Response { status, headers, body } = http::send(&self.0)?;
        Ok(Response { status, headers, body: Reader(body) })
    }
}

impl Response {
    /// Fails unless the status is 2xx.
    pub fn successful(self) -> Result<Self> {
        ensure!(
            (200..300).contains(&self.status),
            "the server answered with HTTP status {}",
            self.status
        );
        Ok(self)
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.body.into_bytes()?).into())
    }
}
