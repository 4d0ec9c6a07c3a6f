//! One request, from Salt's arguments to Salt's answer.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use salt::http::{Request, Trust};
use salt::prelude::*;
use salt::{ErrorKind, Reader, fs, job, json, sources};

const UNSUPPORTED: [&str; 14] = [
    "cert",
    "cookies",
    "data_render",
    "decode_out",
    "formdata",
    "handle",
    "header_callback",
    "header_render",
    "headers_out",
    "opts",
    "persist_session",
    "stream",
    "streaming_callback",
    "text_out",
];
const MAX_BODY_BYTES: u64 = 100 << 20;
const PIECE_BYTES: u32 = 1 << 20;

salt::choice! {
    pub enum Decoding { Auto = "auto", Json = "json", Yaml = "yaml", Plain = "plain" }
}

#[derive(Arguments)]
pub struct Query {
    /// The method.
    #[default("GET")]
    method: String,
    /// Parameters to add to the URL.
    params: Map,
    /// The body. A mapping is sent as a form.
    data: Option<Value>,
    /// A file that holds the body.
    data_file: Option<String>,
    /// Headers, as a mapping.
    header_dict: Map,
    /// Headers, each as `NAME: VALUE`.
    header_list: Vec<String>,
    /// A file with a header on each line.
    header_file: Option<String>,
    /// The user for basic authentication.
    username: Option<String>,
    /// The password for basic authentication.
    password: Option<String>,
    /// The user and the password, as a list.
    auth: Vec<String>,
    /// Gives the parsed body as `dict`.
    decode: bool,
    /// How to parse it. The default goes by the answer's `Content-Type`.
    #[default("auto")]
    decode_type: Decoding,
    /// Gives the answer's `status`. In a state: the status that it must have.
    pub status: Option<Value>,
    /// Gives the answer's `headers`.
    headers: bool,
    /// Gives the body as `text` too.
    pub text: bool,
    /// Sends nothing, unless there is a `test_url`.
    pub test: bool,
    /// The URL to use under `test`, and in a state's dry run.
    pub test_url: Option<String>,
    /// A file of the only certificate authorities to trust.
    ca_bundle: Option<String>,
    /// Checks the server's certificate. The default is the config's, or true.
    verify_ssl: Option<bool>,
    /// The `User-Agent`.
    agent: Option<String>,
    /// False takes a status such as 404 for an ordinary answer.
    #[default(true)]
    raise_error: bool,
    /// False gives the body as bytes.
    #[default(true)]
    decode_body: bool,
}

impl Query {
    pub fn send(&self, url: &str, extra: &Extra) -> Result<Map> {
        extra.refuse(&UNSUPPORTED)?;
        let mut answer = Map::new();
        let url = match (self.test, &self.test_url) {
            (false, _) => url,
            (true, None) => return Ok(answer),
            (true, Some(test_url)) => {
                answer.insert("test", true);
                test_url
            }
        };
        let wants_status = self.status.as_ref().is_some_and(Value::is_truthy);
        let received = (self.request(url)?.send())
            .and_then(|response| Ok((response.status, response.headers, read(&response.body)?)));
        let (status, headers, bytes) = match received {
            Ok(received) => received,
            Err(error) if matches!(error.kind, ErrorKind::Failed | ErrorKind::TimedOut) => {
                answer.extend(wants_status.then(|| ("status".into(), 0.into())));
                answer.insert("error", error.message);
                return Ok(answer);
            }
            Err(error) => return Err(error),
        };
        let body = match String::from_utf8(bytes) {
            Ok(text) if self.decode_body => Value::Str(text),
            Ok(text) => Value::Bytes(text.into()),
            Err(error) => Value::Bytes(error.into_bytes()),
        };
        if self.raise_error && !(200..300).contains(&status) {
            let reason = http::StatusCode::from_u16(status)?.canonical_reason();
            answer.insert("status", status);
            answer.insert("error", format!("HTTP {status}: {}", reason.unwrap_or("Unknown")));
            answer.insert("body", body);
            return Ok(answer);
        }
        answer.insert("body", &body);
        if wants_status {
            answer.insert("status", status);
        }
        let headers = capitalized(headers);
        let parsed = if self.decode { self.parse(&body, &headers["Content-Type"])? } else { None };
        let wants_text = self.text || self.decode && parsed.is_none();
        answer.extend(self.headers.then(|| ("headers".into(), headers.into())));
        answer.extend(parsed.map(|parsed| ("dict".into(), parsed)));
        answer.extend(wants_text.then(|| ("text".into(), body)));
        Ok(answer)
    }

    fn request(&self, url: &str) -> Result<Request> {
        let mut url = url.trim().split('#').next().unwrap_or_default().to_owned();
        if !self.params.is_empty() {
            url.push(if url.contains('?') { '&' } else { '?' });
            url.push_str(&form(&self.params));
        }
        let body = match (&self.data_file, &self.data) {
            (Some(path), _) => fs::read(path)?,
            (None, Some(Value::Map(fields))) => form(fields).into(),
            (None, Some(Value::Bytes(bytes))) => bytes.clone(),
            (None, Some(other)) => String::from_value(other.clone()).context("'data'")?.into(),
            (None, None) => Vec::new(),
        };
        let mut request = Request::new(&self.method, &url).body(body).trust(self.trust()?);
        if let Some(seconds) = job::config("http_request_timeout")? {
            request = request.timeout(seconds);
        }
        let add = |request: Request, (name, value): (Value, Value)| {
            request.header(&name.to_string(), value.to_string().trim())
        };
        Ok(self.request_headers()?.into_iter().fold(request, add))
    }

    fn request_headers(&self) -> Result<Map> {
        let mut headers = Map::new();
        let mut set = |name: &str, value: &str| headers.insert(name.trim().to_lowercase(), value);
        if self.method.eq_ignore_ascii_case("POST") {
            set("content-type", "application/x-www-form-urlencoded");
        }
        for (name, value) in &self.header_dict {
            set(&name.to_string(), &value.to_string());
        }
        let in_file = self.header_file.as_deref().map_or(Ok(String::new()), fs::read_text)?;
        let lines = in_file.trim_start_matches('\u{feff}').lines();
        let lines = lines.chain(self.header_list.iter().map(String::as_str));
        for (name, value) in lines.filter_map(|line| line.split_once(':')) {
            set(name, value);
        }
        if let Some(agent) = &self.agent {
            set("user-agent", agent);
        }
        let login = match (&self.auth[..], &self.username) {
            ([user, password], _) => Some(format!("{user}:{password}")),
            ([], user) => {
                let password = self.password.as_deref().unwrap_or_default();
                user.as_ref().map(|user| format!("{user}:{password}"))
            }
            _ => bail!("'auth' must be a list of a user and a password"),
        };
        if let Some(login) = login {
            set("authorization", &format!("Basic {}", BASE64_STANDARD.encode(login)));
        }
        Ok(headers)
    }

    fn trust(&self) -> Result<Trust> {
        if self.verify_ssl.or(job::config("verify_ssl")?) == Some(false) {
            return Ok(Trust::Anyone);
        }
        match self.ca_bundle.clone().or(job::config("ca_bundle")?).filter(|path| !path.is_empty()) {
            Some(path) => fs::read_text(&path).map(Trust::Certificates),
            None => Ok(Trust::System),
        }
    }

    /// None for plain text.
    fn parse(&self, body: &Value, content_type: &Value) -> Result<Option<Value>> {
        let content_type = content_type.as_str().unwrap_or("json");
        let decoding = match self.decode_type {
            Decoding::Auto if content_type.contains("xml") => {
                bail!("decoding XML is not supported")
            }
            Decoding::Auto if content_type.contains("json") => Decoding::Json,
            Decoding::Auto if content_type.contains("yaml") => Decoding::Yaml,
            chosen => chosen,
        };
        let text = || String::from_value(body.clone()).context("the body");
        match decoding {
            Decoding::Json => json::parse(text()?.trim_start_matches('\u{feff}'))
                .map(Some)
                .context("the body is not JSON"),
            // After a blank line, a `#!` line from the server cannot choose another renderer.
            Decoding::Yaml => {
                let yaml = format!("\n{}", text()?.trim_start_matches('\u{feff}'));
                sources::render_text("the body", &yaml, "yaml", &Map::new()).map(Some)
            }
            Decoding::Auto | Decoding::Plain => Ok(None),
        }
    }
}

fn form(fields: &Map) -> String {
    let mut form = form_urlencoded::Serializer::new(String::new());
    for (name, values) in fields {
        for value in values.as_list().unwrap_or(std::slice::from_ref(values)) {
            form.append_pair(&name.to_string(), &value.to_string());
        }
    }
    form.finish()
}

fn read(body: &Reader) -> Result<Vec<u8>> {
    let configured: Option<u64> = job::config("http_max_body")?;
    let limit = configured.unwrap_or(u64::MAX).min(MAX_BODY_BYTES);
    let mut bytes = Vec::new();
    loop {
        let piece = body.next_bytes(PIECE_BYTES)?;
        if piece.is_empty() {
            return Ok(bytes);
        }
        bytes.extend(piece);
        ensure!(bytes.len() as u64 <= limit, "the body is larger than {limit} bytes");
    }
}

/// Names as in `Content-Type`, with the values of a repeated one joined by commas.
fn capitalized(headers: Vec<(String, String)>) -> Map {
    let mut joined = Map::new();
    for (name, value) in headers {
        let capitalize = |word: &str| word[..1].to_ascii_uppercase() + &word[1..];
        let name: String = name.split_inclusive('-').map(capitalize).collect();
        let earlier = joined[name.as_str()].as_str().map(|earlier| format!("{earlier},"));
        joined.insert(name, earlier.unwrap_or_default() + &value);
    }
    joined
}
