//! EC2's Query API: signed requests, retries and pages.

use std::collections::HashSet;

use http::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use salt::http::Request;
use salt::prelude::*;
use salt::{ErrorKind, system};

use crate::signature::Signer;
use crate::{setting, xml};

const VERSION: &str = "2016-11-15";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const THROTTLED: [&str; 3] = ["RequestLimitExceeded", "Throttling", "ThrottlingException"];
const ATTEMPTS: u32 = 8;
/// A wrong endpoint is likelier than a network that comes back.
const ATTEMPTS_UNANSWERED: u32 = 3;

pub struct Api {
    endpoint: Uri,
    signer: Signer,
    session_token: Option<String>,
    attempts: u32,
}

/// Why one attempt failed.
pub struct Fault {
    pub error: Error,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The request was not carried out, and would not be if it were sent again.
    Refused,
    Throttled,
    /// The request may have been carried out.
    Broken,
    /// So may this.
    Unanswered,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { error, cause: Cause::Refused }
    }
}

impl Api {
    pub fn new(settings: &Map) -> Result<Self> {
        let text = |key| {
            let tidy = |text: String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
            setting::<Option<String>>(settings, key).map(|text| text.and_then(tidy))
        };
        let required = |key| text(key)?.context(format!("the provider needs the setting '{key}'"));
        let (access_key, secret_key) = (required("id")?, required("key")?);
        ensure!(
            ![&access_key, &secret_key].iter().any(|text| *text == "use-instance-role-credentials"),
            "use-instance-role-credentials is not supported\n\
             hint: give an access key as `id` and `key`, with `session_token` if it is temporary"
        );
        ensure!(!settings["role_arn"].is_truthy(), "the setting 'role_arn' is not supported");
        Ok(Self {
            endpoint: required("endpoint")?.parse().context("the setting 'endpoint'")?,
            signer: Signer { access_key, secret_key, region: required("location")? },
            session_token: text("session_token")?,
            attempts: setting::<Option<u32>>(settings, "max_attempts")?.unwrap_or(ATTEMPTS),
        })
    }

    /// For an action that does no harm when it is repeated.
    pub fn call(&self, action: &str, parameters: &Map) -> Result<Value> {
        self.persist(|| self.send(action, parameters))
    }

    /// What `keep` makes of each item of the list `set`, on every page.
    pub fn list<T>(
        &self,
        action: &str,
        mut parameters: Map,
        set: &str,
        keep: impl Fn(&Value) -> T,
    ) -> Result<Vec<T>> {
        let (mut kept, mut tokens) = (Vec::new(), HashSet::new());
        loop {
            let page = self.call(action, &parameters)?;
            kept.extend(xml::items(&page[set]).iter().map(&keep));
            let Some(token) = page["nextToken"].as_str() else { return Ok(kept) };
            ensure!(tokens.insert(token.to_owned()), "{action}: the same page came twice");
            parameters.insert("NextToken", token);
        }
    }

    /// Tries again while that may help, after pauses that double.
    pub fn persist(&self, mut attempt: impl FnMut() -> Result<Value, Fault>) -> Result<Value> {
        let (mut made, mut pause) = (0, 0.25_f64);
        loop {
            let Fault { error, cause } = match attempt() {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            made += 1;
            match cause {
                Cause::Refused => return Err(error),
                Cause::Unanswered if made >= ATTEMPTS_UNANSWERED => return Err(error),
                _ if made >= self.attempts => bail!("{error} (tried {made} times)"),
                _ => {}
            }
            // Machines that are created together must not all come back at once.
            let spread = f64::from(system::random_bytes(1)[0]) / 512.0;
            system::sleep(pause * (0.5 + spread))?;
            pause = (pause * 2.0).min(20.0);
        }
    }

    pub fn send(&self, action: &str, parameters: &Map) -> Result<Value, Fault> {
        let fault = |cause, text: String| Fault { error: Error::failed(text), cause };
        let answer = self.request(action, parameters)?.send();
        let (status, text) = (answer.and_then(|answer| Ok((answer.status, answer.text()?))))
            .map_err(|error| match error.kind {
                ErrorKind::Denied | ErrorKind::InvalidArguments => error.into(),
                _ => fault(Cause::Unanswered, format!("{action}: {error}")),
            })?;
        let (root, reply) = xml::read(&text).unwrap_or_default();
        if status == 200 && root == format!("{action}Response") {
            return Ok(reply);
        }
        let error = reply.get("Errors").unwrap_or(&reply).get("Error").unwrap_or(&reply);
        let code = error["Code"].as_str();
        let cause = match (status, code) {
            (_, Some(code)) if THROTTLED.contains(&code) => Cause::Throttled,
            (429, _) => Cause::Throttled,
            (400..500, _) => Cause::Refused,
            (500.., _) => Cause::Broken,
            _ => Cause::Unanswered,
        };
        Err(fault(
            cause,
            match code {
                Some(code) => {
                    format!("{action}: {code}: {}", error["Message"].as_str().unwrap_or(""))
                }
                None if (300..400).contains(&status) => format!(
                    "{action}: the endpoint redirects, with HTTP status {status}\n\
                     hint: set `endpoint` to the address that serves the API"
                ),
                None => format!("{action}: the reply, of HTTP status {status}, is not EC2's"),
            },
        ))
    }

    fn request(&self, action: &str, parameters: &Map) -> Result<Request> {
        let mut fields = vec![format!("Action={action}"), format!("Version={VERSION}")];
        parameters.iter().for_each(|(name, value)| flatten(&name.to_string(), value, &mut fields));
        let (body, time) =
            (fields.join("&"), system::format_utc_time(system::now(), "%Y%m%dT%H%M%SZ")?);
        let mut headers = vec![
            ("content-type", "application/x-www-form-urlencoded; charset=utf-8"),
            ("host", self.endpoint.authority().map_or("", |authority| authority.as_str())),
            ("x-amz-date", &time),
        ];
        headers.extend(self.session_token.as_deref().map(|token| ("x-amz-security-token", token)));
        let path = Vec::from_iter(self.endpoint.path().split('/').map(encode)).join("/");
        let authorization = self.signer.authorize(&path, &headers, &body, &time);
        headers.push(("authorization", &authorization));
        let request = Request::new("POST", &self.endpoint.to_string()).body(body);
        Ok(headers.iter().fold(request, |request, (name, text)| request.header(name, text)))
    }
}

/// Nested data as the API takes it: `Filter.1.Value.2=TEXT`. Null is left out.
fn flatten(name: &str, value: &Value, fields: &mut Vec<String>) {
    match value {
        Value::Null => {}
        Value::Map(map) => {
            map.iter().for_each(|(key, value)| flatten(&format!("{name}.{key}"), value, fields))
        }
        Value::List(items) => (items.iter().zip(1..))
            .for_each(|(item, number)| flatten(&format!("{name}.{number}"), item, fields)),
        Value::Bool(flag) => fields.push(format!("{}={flag}", encode(name))),
        scalar => fields.push(format!("{}={}", encode(name), encode(&scalar.to_string()))),
    }
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
