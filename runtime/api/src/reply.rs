//! What an endpoint answers, and how that is written for the client's `Accept`.

use axum::body::Body;
use axum::http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::Response;
use saltern_master::client::{MasterDown, Outage, OutageKind, Reason, Refusal};
use saltern_value::{Value, json, map};
use saltern_yaml::Flow;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Json,
    Yaml,
}

impl Format {
    /// The one that the client wants most, unless it takes neither.
    pub fn accepted(headers: &HeaderMap) -> Option<Self> {
        let lines = headers.get_all(ACCEPT).iter().filter_map(|line| line.to_str().ok());
        let ranges: Vec<_> = lines.flat_map(|line| line.split(',')).map(str::trim).collect();
        if ranges.iter().all(|range| range.is_empty()) {
            return Some(Self::Json);
        }
        let offer = |range: &&str| {
            let mut parts = range.split(';').map(str::trim);
            let (format, is_named) = match parts.next()?.to_ascii_lowercase().as_str() {
                "application/json" => (Self::Json, true),
                "application/x-yaml" | "application/yaml" | "text/yaml" => (Self::Yaml, true),
                "*/*" | "application/*" => (Self::Json, false),
                _ => return None,
            };
            let weight = parts.find_map(|part| part.strip_prefix("q=")?.parse::<f32>().ok());
            let thousandths = (weight.unwrap_or(1.0) * 1000.0) as u16;
            (thousandths > 0).then_some(((thousandths, is_named), format))
        };
        let best = ranges.iter().rev().filter_map(offer).max_by_key(|(rank, _)| *rank);
        best.map(|(_, format)| format)
    }
}

pub fn to_json(value: &Value) -> String {
    json::dump(value, json::Style { ascii_only: true, ..json::Style::default() })
}

pub struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    content: Content,
}

enum Content {
    Data(Value),
    Raw(&'static str, Body),
}

impl Reply {
    pub fn data(value: impl Into<Value>) -> Self {
        Self::of(Content::Data(value.into()))
    }

    /// `{"return": value}`.
    pub fn returning(value: impl Into<Value>) -> Self {
        Self::data(map! { "return" => value.into() })
    }

    pub fn raw(content_type: &'static str, body: impl Into<Body>) -> Self {
        Self::of(Content::Raw(content_type, body.into()))
    }

    fn of(content: Content) -> Self {
        Self { status: StatusCode::OK, headers: HeaderMap::new(), content }
    }

    pub fn status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    /// Text that cannot be a header's is left out.
    pub fn header(mut self, name: HeaderName, text: &str) -> Self {
        self.headers.extend(HeaderValue::from_str(text).ok().map(|value| (name, value)));
        self
    }

    pub fn write(self, format: Format) -> Response {
        let (content_type, body) = match (self.content, format) {
            (Content::Raw(content_type, body), _) => (content_type, body),
            (Content::Data(value), Format::Json) => ("application/json", to_json(&value).into()),
            (Content::Data(value), Format::Yaml) => {
                let style = saltern_yaml::Style { flow: Flow::Block, ..Default::default() };
                ("application/x-yaml", saltern_yaml::dump(&value, style).into())
            }
        };
        let mut response = Response::new(body);
        *response.status_mut() = self.status;
        *response.headers_mut() = self.headers;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        response
    }
}

/// Its message may quote the request, so it goes to the client and never to a log.
#[derive(Debug)]
pub struct Failure {
    pub status: StatusCode,
    message: String,
    retry_seconds: Option<u64>,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string(), retry_seconds: None }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn unauthorized(message: impl ToString) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, message)
    }

    pub fn unavailable(message: impl ToString) -> Self {
        Self { retry_seconds: Some(1), ..Self::new(StatusCode::SERVICE_UNAVAILABLE, message) }
    }

    pub fn into_reply(self) -> Reply {
        let data = map! { "status" => self.status.as_u16(), "return" => self.message };
        let reply = Reply::data(data).status(self.status);
        match (self.retry_seconds, self.status) {
            (Some(seconds), _) => reply.header(RETRY_AFTER, &seconds.to_string()),
            (_, StatusCode::UNAUTHORIZED) => reply.header(WWW_AUTHENTICATE, "Session"),
            _ => reply,
        }
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::from(&error)
    }
}

/// An error of the master's client. What the master itself says is about the request.
impl From<&anyhow::Error> for Failure {
    fn from(error: &anyhow::Error) -> Self {
        let message = format!("{error:#}");
        match error.downcast_ref::<Refusal>().map(|refusal| refusal.reason) {
            // Salt's clients know only 401 for both.
            Some(Reason::Unauthenticated | Reason::Forbidden) => Self::unauthorized(message),
            Some(Reason::Throttled(seconds)) => Self {
                retry_seconds: Some(seconds),
                ..Self::new(StatusCode::TOO_MANY_REQUESTS, message)
            },
            None if error.is::<MasterDown>() => Self::unavailable("Salt Master is not available."),
            None => match error.downcast_ref::<Outage>().map(|outage| outage.kind) {
                Some(OutageKind::Broken | OutageKind::Busy) => Self::unavailable(message),
                Some(OutageKind::Barred) => {
                    tracing::error!("{message}");
                    Self::unavailable("Salt Master is not available.")
                }
                Some(OutageKind::Silent) => Self::new(StatusCode::GATEWAY_TIMEOUT, message),
                None => Self::invalid(message),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_status_goes_by_an_errors_type_and_not_by_its_words() {
        let status = |error: anyhow::Error| Failure::from(error).status.as_u16();
        let outage = |kind| Outage { kind, message: "any words".into() }.into();
        assert_eq!(status(outage(OutageKind::Broken)), 503);
        assert_eq!(status(outage(OutageKind::Silent)), 504);
        assert_eq!(status(anyhow::anyhow!("the master stopped")), 400);
    }

    #[test]
    fn accept_is_weighed() {
        let cases = [
            ("", Some(Format::Json)),
            ("*/*, Application/X-YAML", Some(Format::Yaml)),
            ("application/x-yaml;q=0.5, application/json", Some(Format::Json)),
            ("application/x-yaml, application/json", Some(Format::Yaml)),
            ("text/html, */*;q=0.8", Some(Format::Json)),
            ("text/html, application/json;q=0", None),
        ];
        for (accept, expected) in cases {
            let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(accept))]);
            assert_eq!(Format::accepted(&headers), expected, "{accept}");
        }
    }
}
