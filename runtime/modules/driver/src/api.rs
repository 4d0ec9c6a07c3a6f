use salt::http::{Request, Trust};
use salt::prelude::*;
use salt::{ErrorKind, Reader, json};

use crate::Settings;
use crate::base_url::BaseUrl;

const MAX_BODY_BYTES: usize = 16 << 20;
const PIECE_BYTES: u32 = 64 << 10;
const SHOWN_CHARACTERS: usize = 300;
const MAX_REDIRECTS: usize = 10;
const CERTIFICATE_HINT: &str =
    "hint: the setting 'ca_cert' takes the certificate of the device, or of a private authority";

/// A device's JSON API.
pub struct Api {
    base: BaseUrl,
    trust: Trust,
    timeout: f64,
    headers: Vec<(String, String)>,
    /// What no error may show.
    secrets: Vec<String>,
}

pub struct Response<'a> {
    api: &'a Api,
    /// The method and the path, without the query.
    request: String,
    pub status: u16,
    pub etag: Option<String>,
    pub text: String,
}

impl Api {
    /// The settings that [`Self::new`] acts on.
    pub const SETTINGS: [&str; 4] = ["url", "ca_cert", "verify_ssl", "timeout"];

    pub fn new(url: &str, settings: &Settings) -> Result<Self> {
        // Not any word that reads as false: a template prints a missing value as `None`.
        let is_verified = settings.optional("verify_ssl")?.unwrap_or(Value::Bool(true)).as_bool();
        let is_verified = is_verified.context("the setting 'verify_ssl' must be true or false")?;
        let trust = match (settings.optional::<String>("ca_cert")?, is_verified) {
            (None, true) => Trust::System,
            (None, false) => Trust::Anyone,
            (Some(_), false) => {
                bail!("the setting 'ca_cert' is of no use with `verify_ssl: false`")
            }
            (Some(pem), true) => {
                ensure!(
                    pem.contains("-----BEGIN CERTIFICATE-----"),
                    "the setting 'ca_cert' holds no certificate\nhint: give the PEM file's content, not its path"
                );
                Trust::Certificates(pem.trim_start_matches('\u{feff}').into())
            }
        };
        Ok(Self {
            base: BaseUrl::parse(url)?,
            trust,
            timeout: settings.timeout(30.0)?,
            headers: vec![("Accept".into(), "application/json".into())],
            secrets: Vec::new(),
        })
    }

    /// Sends a header with every request, in place of any of that name.
    pub fn set_header(&mut self, name: &str, value: &str) -> Result<()> {
        ensure!(name.parse::<http::HeaderName>().is_ok(), "'{name}' cannot be a header's name");
        ensure!(
            value.parse::<http::HeaderValue>().is_ok(),
            "the value for the header '{name}' has a line break or another control character"
        );
        self.headers.retain(|(known, _)| !known.eq_ignore_ascii_case(name));
        self.headers.push((name.into(), value.into()));
        Ok(())
    }

    /// Keeps a text out of errors, even if the device sends it back.
    pub fn conceal(&mut self, secret: &str) {
        let quoted = json::dump(&secret.into(), json::Style::default());
        self.secrets.extend([quoted[1..quoted.len() - 1].into(), secret.into()]);
    }

    fn concealed(&self, text: &str) -> String {
        self.secrets.iter().fold(text.into(), |text, secret| text.replace(secret, "<hidden>"))
    }

    pub fn get(&self, path: &str) -> Result<Response<'_>> {
        self.send("GET", path, None, None)
    }

    /// With an `etag`, the device is to refuse if the resource has changed since it gave that.
    pub fn send(
        &self,
        method: &str,
        path: &str,
        body: Option<&Value>,
        etag: Option<&str>,
    ) -> Result<Response<'_>> {
        let shown = path.split('?').next().unwrap_or_default().trim_start_matches('/');
        let request = format!("{method} /{shown}");
        let exchange = || {
            let (mut url, mut sent) = (self.base.join(path)?, (method, body, etag));
            for _ in 0..=MAX_REDIRECTS {
                let salt::http::Response { status, headers, body } =
                    self.request(&url, sent).send()?;
                let header = |name| headers.iter().find(|(key, _)| key == name).map(|(_, it)| it);
                let bytes = read_body(&body)?;
                ensure!(bytes.len() <= MAX_BODY_BYTES, "the answer to {request} is over 16 MiB");
                let (301..=303 | 307 | 308, Some(location)) = (status, header("location")) else {
                    let (etag, text) =
                        (header("etag").cloned(), String::from_utf8_lossy(&bytes).into());
                    return Ok(Response { api: self, request, status, etag, text });
                };
                let place = location.split(['?', '#']).next().unwrap_or_default();
                // Only 307 and 308 ask for the same again, and only 303 says that it was done.
                ensure!(
                    sent.0 == "GET" || status > 302,
                    "{request} was answered with HTTP status {status}, a redirect to {place}\n\
                     hint: that does not say whether the change was made, so it is not sent again"
                );
                url = self.base.follow(&url, location).context(format_args!(
                    "{request} is redirected to {place}, which is not below the device's URL"
                ))?;
                if status == 303 {
                    sent = ("GET", None, None);
                }
            }
            bail!("{request} is redirected over {MAX_REDIRECTS} times")
        };
        exchange().map_err(|Error { kind, message }| {
            let is_stranger =
                ["UnknownIssuer", "CaUsedAsEndEntity"].iter().any(|it| message.contains(it));
            let hint = if is_stranger { format!("\n{CERTIFICATE_HINT}") } else { String::new() };
            Error::new(kind, self.concealed(&message) + &hint)
        })
    }

    fn request(
        &self,
        url: &str,
        (method, body, etag): (&str, Option<&Value>, Option<&str>),
    ) -> Request {
        let mut request = Request::new(method, url).trust(self.trust.clone()).timeout(self.timeout);
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        if let Some(etag) = etag {
            request = request.header("If-Match", etag);
        }
        if let Some(body) = body {
            request = request.body(json::dump(body, json::Style::default()));
            if !self.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
                request = request.header("Content-Type", "application/json");
            }
        }
        request
    }
}

/// Stops once it is past the limit.
fn read_body(body: &Reader) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() <= MAX_BODY_BYTES {
        match body.next_bytes(PIECE_BYTES)? {
            piece if piece.is_empty() => break,
            piece => bytes.extend(piece),
        }
    }
    Ok(bytes)
}

impl Response<'_> {
    /// Fails unless the status is 2xx, with the start of what the device said.
    pub fn successful(self) -> Result<Self> {
        if (200..300).contains(&self.status) {
            return Ok(self);
        }
        // Written again, JSON has a secret in a known spelling.
        let said = self.json().map(|body| json::dump(&body, json::Style::default()));
        let said = said.ok().filter(|said| said != "null").unwrap_or_else(|| self.text.clone());
        let said = self.api.concealed(&said);
        let words = said.split(|c: char| c.is_whitespace() || c.is_control());
        let said = Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ");
        let said: String = said.chars().take(SHOWN_CHARACTERS).collect();
        let (request, colon) =
            (self.api.concealed(&self.request), if said.is_empty() { "" } else { ": " });
        // A denial is not tried again on a new connection, which would hasten an account's lockout.
        let is_denial = matches!(self.status, 401 | 403);
        let kind = if is_denial { ErrorKind::Denied } else { ErrorKind::Failed };
        Err(Error::new(
            kind,
            format!("{request} failed with HTTP status {}{colon}{said}", self.status),
        ))
    }

    /// The body, which is null if empty.
    pub fn json(&self) -> Result<Value> {
        let parsed = match self.text.trim_start_matches('\u{feff}').trim() {
            "" => Ok(Value::Null),
            text => json::parse(text)
                .context(format_args!("the answer to {} is not JSON", self.request)),
        };
        parsed.map_err(|error| Error::new(error.kind, self.api.concealed(&error.message)))
    }
}
