mod transfer;
mod trust;

use std::io;
use std::sync::Arc;

use reqwest::redirect::Policy;
use reqwest::{Client, Method, Url};
use saltern_core::permissions::Grants;
use saltern_core::{CallError, ModuleKind};

pub(super) use self::transfer::Body;
use super::{Guest, Reader, Result};
use crate::bindings::Error;
use crate::bindings::wit::http::{Host, Request, Response, Trust};
use crate::bindings::wit::types::ErrorKind;

const MAX_REDIRECTS: usize = 10;

fn check_url(grants: &Grants, url: &Url) -> std::result::Result<(), CallError> {
    match (url.scheme(), url.host_str(), url.port_or_known_default()) {
        ("http" | "https", Some(host), Some(port)) => grants.check_connect(host, Some(port)),
        _ => Err(CallError::invalid(format!(
            "{} is not an http:// or https:// URL",
            without_secrets(url)
        ))),
    }
}

/// A URL fit for a message: a password or a signed query stays out.
fn without_secrets(url: &Url) -> String {
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    format!("{}://{}{port}{}", url.scheme(), url.host_str().unwrap_or_default(), url.path())
}

fn redirect_policy(grants: Arc<Grants>) -> Policy {
    Policy::custom(move |attempt| {
        let was_secure = attempt.previous().iter().any(|url| url.scheme() == "https");
        match check_url(&grants, attempt.url()) {
            Err(denial) => attempt.error(denial),
            Ok(()) if attempt.previous().len() > MAX_REDIRECTS => {
                attempt.error("too many redirects")
            }
            Ok(()) if was_secure && attempt.url().scheme() != "https" => {
                attempt.error("it redirects from HTTPS to plain HTTP")
            }
            Ok(()) => attempt.follow(),
        }
    })
}

/// A driver's client, which holds its connection open between requests.
pub(super) struct Kept(Trust, Client);

impl Guest {
    fn client(&mut self, trust: Trust, grants: Arc<Grants>) -> anyhow::Result<Client> {
        let is_device = grants.is_driver() && !self.module.kinds().contains(&ModuleKind::Cloud);
        let is_same = |kept: &&Kept| match (&kept.0, &trust) {
            (Trust::Certificates(kept), Trust::Certificates(wanted)) => kept == wanted,
            pair => matches!(pair, (Trust::System, Trust::System) | (Trust::Anyone, Trust::Anyone)),
        };
        if let Some(Kept(_, client)) = self.http.as_ref().filter(is_same) {
            return Ok(client.clone());
        }
        let client = Client::builder().user_agent(concat!("Saltern/", env!("CARGO_PKG_VERSION")));
        let client = trust::apply(client, &trust, is_device)?;
        if !grants.is_driver() {
            return Ok(client.redirect(redirect_policy(grants)).build()?);
        }
        // A device's credentials are not for whatever proxy the host's environment names.
        let client = if is_device { client.no_proxy() } else { client };
        // Only a driver knows which paths its credentials are for, and what a POST may become.
        let client = client.redirect(Policy::none()).pool_max_idle_per_host(1).build()?;
        self.http = Some(Kept(trust, client.clone()));
        Ok(client)
    }
}

impl Host for Guest {
    fn send(&mut self, request: Request) -> Result<Response> {
        let call = self.current()?;
        let url = Url::parse(&request.url)
            .map_err(|error| Error::invalid(format!("malformed URL: {error}")))?;
        let method: Method = request.method.to_ascii_uppercase().parse().map_err(Error::invalid)?;
        let name = without_secrets(&url);
        check_url(&call.grants, &url)?;
        if ![Method::GET, Method::HEAD, Method::OPTIONS].contains(&method) {
            let to = (url.host_str().unwrap_or_default(), url.port_or_known_default());
            call.grants.check_send(to, &call.scope, &format_args!("send {method} to {name}"))?;
        }
        let (grants, cancellation) = (call.grants.clone(), call.scope.cancellation.clone());
        if let Some(response) = self.rehearse_request(method.as_str(), url.as_str()) {
            return response;
        }
        let Request { headers, body, trust, timeout, .. } = request;
        let timeout = self.timeout(timeout)?;
        let client = self.client(trust, grants).map_err(|error| {
            Error::invalid(format!("cannot fetch {name}: {}", error.root_cause()))
        })?;
        let pending = (headers.into_iter())
            .fold(client.request(method, url), |pending, (name, value)| {
                pending.header(name, value)
            });
        let pending = if body.is_empty() { pending } else { pending.body(body) };
        let sent = transfer::wait(timeout, &cancellation, async { pending.send().await });
        let failure = |is_timeout, cause: anyhow::Error| {
            let kind = if is_timeout { ErrorKind::TimedOut } else { ErrorKind::Failed };
            Error::new(kind, format!("cannot fetch {name}: {}", cause.root_cause()))
        };
        let response = sent
            .map_err(|error| failure(error.kind() == io::ErrorKind::TimedOut, error.into()))
            .and_then(|sent| {
                sent.map_err(|error| failure(error.is_timeout(), error.without_url().into()))
            })
            .inspect_err(|error| self.has_timed_out |= matches!(error.kind, ErrorKind::TimedOut))?;
        let headers = response.headers().iter();
        Ok(Response {
            status: response.status().as_u16(),
            headers: headers
                .map(|(name, value)| {
                    (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())
                })
                .collect(),
            body: self.resources.push(Reader::response(name, Body::new(response, timeout)))?,
        })
    }
}
