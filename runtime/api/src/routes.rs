//! The table of routes, its OpenAPI description, and what happens around every request.

use std::cell::OnceCell;
use std::fs::File;
use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path as FilePath;
use std::sync::Arc;

use anyhow::ensure;
use axum::extract::rejection::PathRejection;
use axum::extract::{ConnectInfo, Path, Request};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode};
use axum::response::Response;
use axum::routing::{MethodFilter, on};
use axum::{Router, middleware};
use saltern_value::{Map, Value, map};

use crate::call::{Api, Call};
use crate::reply::{Failure, Format, Reply, Result};
use crate::settings::Settings;
use crate::{body, endpoints, events};

type Endpoint = fn(&Call) -> Result<Reply>;

pub const MAX_HEAD_BYTES: usize = 64 << 10;
const HOOK: &str = "/hook";
/// What `enable_sessions: false` takes away.
const SESSION_PATHS: [&str; 4] = ["/login", "/logout", "/minions", "/jobs"];

const ROUTES: &[(&str, &str, Endpoint)] = &[
    ("get", "/", endpoints::welcome),
    ("post", "/", endpoints::run_signed_in),
    ("get", "/login", endpoints::login_hint),
    ("post", "/login", endpoints::login),
    ("post", "/logout", endpoints::logout),
    ("post", "/token", endpoints::token),
    ("post", "/run", endpoints::run),
    ("get", "/minions", endpoints::minions),
    ("post", "/minions", endpoints::start_jobs),
    ("get", "/minions/{mid}", endpoints::minions),
    ("get", "/jobs", endpoints::jobs),
    ("get", "/jobs/{jid}", endpoints::jobs),
    ("get", "/keys", endpoints::keys),
    ("post", "/keys", endpoints::make_keys),
    ("get", "/keys/{mid}", endpoints::keys),
    ("get", "/events", events::stream),
    ("post", "/hook", events::hook),
    ("post", "/hook/{tag}", events::hook),
    ("get", "/openapi.json", describe),
];

/// Any page may call with a token that it has. None is allowed credentials, and so the cookie.
const COMMON_HEADERS: [(&str, &str); 7] = [
    ("access-control-allow-origin", "*"),
    ("access-control-allow-methods", "GET, POST"),
    ("access-control-allow-headers", "Content-Type, X-Auth-Token, X-Requested-With"),
    ("access-control-expose-headers", "X-Auth-Token"),
    ("access-control-max-age", "1400"),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
];

pub fn router(api: &Arc<Api>) -> anyhow::Result<Router> {
    let Settings { webhook_url, root_prefix, .. } = &api.settings;
    let first_part = |path: &str| path.split('/').nth(1).unwrap_or_default().to_owned();
    let mut others = ROUTES.iter().filter(|(_, path, _)| !path.starts_with(HOOK));
    ensure!(
        others.all(|(_, path, _)| first_part(path) != first_part(webhook_url)),
        "invalid rest_cherrypy: 'webhook_url' is another endpoint's path"
    );
    let mut router = Router::new();
    for &(method, pattern, endpoint) in ROUTES {
        let Some(path) = configured(&api.settings, pattern) else { continue };
        let shared = api.clone();
        let handler = move |ConnectInfo(peer): ConnectInfo<SocketAddr>,
                            tail: Result<Path<Vec<String>>, PathRejection>,
                            request: Request| {
            let tail = tail.map(|Path(mut parts)| parts.pop());
            serve(shared.clone(), (pattern, endpoint), peer.ip().to_canonical(), tail, request)
        };
        let filter = if method == "get" { MethodFilter::GET } else { MethodFilter::POST };
        let path = format!("{root_prefix}{}", path.trim_end_matches('/'));
        let spellings = match path.strip_suffix("{tag}") {
            Some(start) => vec![format!("{start}{{*tag}}")],
            None => vec![format!("{path}/"), path],
        };
        for spelling in spellings.iter().filter(|spelling| !spelling.is_empty()) {
            router = router.route(spelling, on(filter, handler.clone()));
        }
    }
    Ok(router
        .method_not_allowed_fallback(|request: Request| async move {
            match *request.method() {
                Method::OPTIONS => Response::default(),
                _ => refuse(&request, StatusCode::METHOD_NOT_ALLOWED),
            }
        })
        .fallback(|request: Request| async move { refuse(&request, StatusCode::NOT_FOUND) })
        .layer(middleware::map_response(add_common_headers)))
}

/// A route's path under these settings, if it is served.
fn configured(settings: &Settings, path: &str) -> Option<String> {
    if let Some(rest) = path.strip_prefix(HOOK) {
        return Some(format!("{}{rest}", settings.webhook_url));
    }
    let needs_sessions = SESSION_PATHS.iter().any(|start| path.starts_with(start));
    (settings.has_sessions || !needs_sessions).then(|| path.into())
}

async fn serve(
    api: Arc<Api>,
    (pattern, endpoint): (&'static str, Endpoint),
    peer: IpAddr,
    tail: Result<Option<String>, PathRejection>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    let accepted = Format::accepted(&head.headers);
    let format = accepted.unwrap_or_default();
    let is_raw = matches!((head.method.as_str(), pattern), (_, "/events") | ("POST", "/keys"));
    let admit = async {
        if api.settings.authorized_ips.as_ref().is_some_and(|addresses| !addresses.has(peer)) {
            return Err(Failure::new(StatusCode::FORBIDDEN, "Bad IP"));
        }
        // The server's own limit is on its buffer, which one large read can pass.
        let sizes = head.headers.iter().map(|(name, value)| name.as_str().len() + value.len());
        if sizes.sum::<usize>() > MAX_HEAD_BYTES {
            let status = StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE;
            return Err(Failure::new(status, "The headers are too large"));
        }
        let body = body::receive(&head.headers, body, api.settings.max_body_bytes).await?;
        if accepted.is_none() && !is_raw {
            let message = "Accept must allow application/json or application/x-yaml";
            return Err(Failure::new(StatusCode::NOT_ACCEPTABLE, message));
        }
        Ok((tail.map_err(|_| Failure::invalid("The path is not UTF-8"))?, body))
    };
    let admitted = admit.await;
    let answer = move || {
        let (mut named, mut claimed) = (None, None);
        let reply = admitted.and_then(|(tail, body)| {
            let (api, query) = (api.clone(), head.uri.query().unwrap_or_default().into());
            let (headers, user, claimed_user) = (head.headers, OnceCell::new(), OnceCell::new());
            let call = Call { api, peer, headers, tail, query, body, user, claimed_user };
            let reply = endpoint(&call);
            (named, claimed) = (call.user.into_inner(), call.claimed_user.into_inner());
            reply
        });
        let response = reply.unwrap_or_else(Failure::into_reply).write(format);
        // Only work that has run, or goes on, shows that the password was good.
        let status = response.status();
        let has_run = status.is_success() || status == StatusCode::GATEWAY_TIMEOUT;
        let user = named.or(claimed.filter(|_| has_run));
        // The route and not the path, which may hold a secret.
        let user = user.as_deref().unwrap_or("-").escape_debug();
        log(&api.settings, &format!("{peer} {user} {} {pattern} {}", head.method, status.as_u16()));
        response
    };
    tokio::task::spawn_blocking(answer).await.unwrap_or_else(|_| {
        let failure =
            Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "An unexpected error occurred");
        failure.into_reply().write(format)
    })
}

fn refuse(request: &Request, status: StatusCode) -> Response {
    let failure = Failure::new(status, status.canonical_reason().unwrap_or_default());
    failure.into_reply().write(Format::accepted(request.headers()).unwrap_or_default())
}

async fn add_common_headers(mut response: Response) -> Response {
    for (name, text) in COMMON_HEADERS {
        response
            .headers_mut()
            .insert(HeaderName::from_static(name), HeaderValue::from_static(text));
    }
    response
}

fn log(settings: &Settings, line: &str) {
    tracing::info!("{line}");
    let Some(path) = &settings.access_log else { return };
    let line = format!("{} {line}\n", events::stamp());
    if let Err(error) = open_log(path).and_then(|mut file| file.write_all(line.as_bytes())) {
        tracing::error!("cannot write {}: {error}", path.display());
    }
}

/// For each line anew, so that the log can be rotated.
pub fn open_log(path: &FilePath) -> std::io::Result<File> {
    File::options().append(true).create(true).mode(0o640).open(path)
}

fn description() -> Map {
    let read = saltern_yaml::load(include_str!("openapi.yaml")).ok();
    read.as_ref().and_then(Value::as_map).cloned().expect("the description is a YAML mapping")
}

fn describe(call: &Call) -> Result<Reply> {
    let (settings, mut description) = (&call.api.settings, description());
    let paths = description["paths"].as_map().into_iter().flatten();
    let paths: Map = paths
        .filter_map(|(path, item)| Some((configured(settings, path.as_str()?)?, item)))
        .collect();
    description.insert("paths", paths);
    if !settings.root_prefix.is_empty() {
        description.insert("servers", [map! { "url" => &settings.root_prefix }]);
    }
    Ok(Reply::data(description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_description_has_each_route_and_client_and_no_other() {
        let description = Value::from(description());
        let mut described = Vec::new();
        for (path, item) in description["paths"].as_map().unwrap() {
            let methods = item.as_map().unwrap().keys().filter(|key| *key != "parameters");
            described.extend(methods.map(|method| format!("{method} {path}")));
        }
        let routed: Vec<_> =
            ROUTES.iter().map(|(verb, path, _)| format!("{verb} {path}")).collect();
        assert_eq!(described, routed);
        let lowstate = &description["components"]["schemas"]["Lowstate"];
        assert_eq!(lowstate["properties"]["client"]["enum"], Value::from(crate::clients::NAMES));
    }

    #[test]
    fn each_reference_in_the_description_leads_somewhere() {
        let description = Value::from(description());
        let text = crate::reply::to_json(&description);
        let references: Vec<_> = text.split(r##""$ref": "#/"##).skip(1).collect();
        assert!(references.len() > ROUTES.len());
        for reference in references.iter().filter_map(|rest| rest.split('"').next()) {
            let found = reference.split('/').try_fold(&description, |value, key| value.get(key));
            assert!(found.is_some(), "{reference}");
        }
    }
}
