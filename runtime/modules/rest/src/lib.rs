//! A driver for any JSON API that takes a token. It knows nothing of what the paths mean.

mod states;

use salt::prelude::*;
use salt::{Device, Discover, Driver, Operations, operations};
use salt_driver::{Api, Settings};

salt::proxy_module!(Service);
salt::resource_module!(Service);
salt::state_module!(states::managed, states::absent);

const SETTINGS: [&str; 6] =
    ["token", "token_header", "token_prefix", "headers", "ping_path", "grains_path"];
/// A header with one of these in its name holds a secret.
const CREDENTIALS: [&str; 7] = ["auth", "cookie", "key", "pass", "secret", "session", "token"];

struct Service {
    api: Api,
    ping_path: Option<String>,
    grains_path: Option<String>,
}

impl Discover for Service {
    fn discover(settings: Value) -> Result<Vec<Device>> {
        salt_driver::hosts(settings)
    }
}

impl Driver for Service {
    const QUERIES: Operations = operations![get as "rest.get", exists as "rest.exists"];
    const CHANGES: Operations = operations![
        post as "rest.post",
        put as "rest.put",
        patch as "rest.patch",
        delete as "rest.delete",
    ];

    fn connect(device: Device) -> Result<Self> {
        let settings = Settings::new(device, &[&Api::SETTINGS[..], &SETTINGS].concat())?;
        let mut api = Api::new(&settings.required::<String>("url")?, &settings)?;
        for (name, value) in settings.optional::<Map>("headers")?.unwrap_or_default() {
            let value = String::from_value(value).context(format_args!("the header '{name}'"))?;
            let name = name.to_string();
            api.set_header(&name, &value)?;
            if CREDENTIALS.iter().any(|part| name.to_lowercase().contains(part)) {
                // A device may repeat it without a first word such as `Basic`.
                let value = value.trim();
                let secret = value.split_once(' ').map_or(value, |(_, rest)| rest.trim());
                for text in [value, secret].into_iter().filter(|text| !text.is_empty()) {
                    api.conceal(text);
                }
            }
        }
        if let Some(token) = settings.secret("token")? {
            let token = token.trim();
            ensure!(!token.is_empty(), "the setting 'token' is empty");
            let header: String =
                settings.optional("token_header")?.unwrap_or("Authorization".into());
            let usual = if header.eq_ignore_ascii_case("Authorization") { "Bearer" } else { "" };
            let prefix: String = settings.optional("token_prefix")?.unwrap_or(usual.into());
            api.set_header(&header, format!("{} {token}", prefix.trim()).trim())?;
            api.conceal(token);
        }
        Ok(Self {
            api,
            ping_path: settings.optional("ping_path")?,
            grains_path: settings.optional("grains_path")?,
        })
    }

    fn ping(&mut self) -> Result<()> {
        let response = self.api.get(self.ping_path.as_deref().unwrap_or_default())?;
        // Many APIs have nothing at their base.
        if self.ping_path.is_none() && matches!(response.status, 404 | 405) {
            return Ok(());
        }
        response.successful().map(drop)
    }

    fn grains(&mut self) -> Result<Map> {
        let Some(path) = &self.grains_path else { return Ok(Map::new()) };
        Ok(map! { "rest" => self.api.get(path)?.successful()?.json()? })
    }
}

/// A path with more parameters in its query.
fn with_query(mut path: String, params: &Map) -> Result<String> {
    let mut query = form_urlencoded::Serializer::new(String::new());
    for (name, values) in params {
        for value in values.one_or_many() {
            let text = match value {
                Value::Bool(flag) => flag.to_string(),
                other => String::from_value(other.clone())
                    .context(format_args!("the parameter '{name}'"))?,
            };
            query.append_pair(&name.to_string(), &text);
        }
    }
    let query = query.finish();
    if !query.is_empty() {
        path = format!("{path}{}{query}", if path.contains('?') { '&' } else { '?' });
    }
    Ok(path)
}

#[derive(Arguments)]
struct Submission {
    /// The path below the device's URL.
    path: String,
    /// What is sent as JSON.
    data: Option<Value>,
    /// The parameters of the query.
    params: Map,
}

impl Submission {
    /// An answer that is not JSON is given as text: the change has been made.
    fn send(self, service: &Service, method: &str) -> Result<Value> {
        let path = with_query(self.path, &self.params)?;
        let response = service.api.send(method, &path, self.data.as_ref(), None)?.successful()?;
        Ok(response.json().unwrap_or_else(|_| response.text.into()))
    }
}

/// Reads the JSON at a path.
#[salt::function]
fn get(
    service: &Service,
    /// The path below the device's URL.
    #[default("")]
    path: String,
    /// The parameters of the query.
    params: Map,
) -> Result<Value> {
    service.api.get(&with_query(path, &params)?)?.successful()?.json()
}

/// Whether there is anything at a path. A failure other than 404 or 410 is an error.
#[salt::function]
fn exists(
    service: &Service,
    /// The path below the device's URL.
    path: String,
) -> Result<bool> {
    let response = service.api.get(&path)?;
    if matches!(response.status, 404 | 410) {
        return Ok(false);
    }
    response.successful().map(|_| true)
}

/// Sends a POST, and returns the answer.
#[salt::function]
fn post(service: &Service, submission: Submission) -> Result<Value> {
    submission.send(service, "POST")
}

/// Sends a PUT, and returns the answer.
#[salt::function]
fn put(service: &Service, submission: Submission) -> Result<Value> {
    submission.send(service, "PUT")
}

/// Sends a PATCH, and returns the answer.
#[salt::function]
fn patch(service: &Service, submission: Submission) -> Result<Value> {
    submission.send(service, "PATCH")
}

/// Sends a DELETE, and returns the answer.
#[salt::function]
fn delete(service: &Service, submission: Submission) -> Result<Value> {
    submission.send(service, "DELETE")
}
