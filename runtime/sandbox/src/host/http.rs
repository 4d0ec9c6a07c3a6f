use std::sync::Arc;

use reqwest::blocking::Client;
use reqwest::redirect::Policy;
use reqwest::{Certificate, Method, Url};
use saltern_core::permissions::Grants;
use saltern_core::{CallError, ModuleKind};

use super::sockets::unless_killed;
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
        let is_driver = grants.is_driver() && !self.module.kinds().contains(&ModuleKind::Cloud);
        if let Some(response) = self.rehearse_request(method.as_str(), url.as_str()) {
            return response;
        }
        let client = Client::builder()
            .user_agent(concat!("Saltern/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect_policy(grants))
            .timeout(self.timeout(request.timeout)?);
        let client = match request.trust {
            Trust::System => client,
            Trust::Certificates(pem) => client.tls_certs_only(
                Certificate::from_pem_bundle(pem.as_bytes()).map_err(Error::invalid)?,
            ),
            Trust::Anyone => client.tls_danger_accept_invalid_certs(true),
        };
        // A device's credentials are not for whatever proxy the host's environment names.
        let client = if is_driver { client.no_proxy() } else { client };
        let Request { headers, body, .. } = request;
        let response = unless_killed(&cancellation, move || {
            let pending = client.build()?.request(method, url);
            let pending = headers
                .into_iter()
                .fold(pending, |pending, (name, value)| pending.header(name, value));
            if body.is_empty() { pending.send() } else { pending.body(body).send() }
        });
        let response = response.map_err(|error| Error::io(format_args!("fetch {name}"), error))?;
        let response = response.map_err(|error| {
            self.has_timed_out |= error.is_timeout();
            let kind = if error.is_timeout() { ErrorKind::TimedOut } else { ErrorKind::Failed };
            Error::new(
                kind,
                format!(
                    "cannot fetch {name}: {}",
                    anyhow::Error::new(error.without_url()).root_cause()
                ),
            )
        })?;
        let headers = response.headers().iter();
        Ok(Response {
            status: response.status().as_u16(),
            headers: headers
                .map(|(name, value)| {
                    (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())
                })
                .collect(),
            body: self.resources.push(Reader::response(name, response))?,
        })
    }
}
