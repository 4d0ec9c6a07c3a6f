//! The config's `rest_cherrypy` section. Each key is acted on, warned of or refused.

use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use saltern_core::Config;
use saltern_value::{Map, Value};

use crate::access::Addresses;
use crate::tls::Tls;

/// What a `max_request_body_size` of 0 means, and the most that it can be.
pub const LARGEST_BODY: usize = 16 << 20;

const UNSUPPORTED: [&str; 2] = ["app", "static"];
const WITHOUT_EFFECT: [&str; 9] = [
    "app_path",
    "collect_stats",
    "debug",
    "expire_responses",
    "favicon",
    "log_error_file",
    "queue_size",
    "static_path",
    "stats_disable_auth",
];

pub struct Settings {
    pub host: String,
    pub port: u16,
    pub tls: Option<Tls>,
    pub thread_pool: usize,
    pub max_body_bytes: usize,
    /// Empty, or with a slash in front and none behind.
    pub root_prefix: String,
    pub webhook_url: String,
    pub webhook_needs_token: bool,
    pub has_sessions: bool,
    pub access_log: Option<PathBuf>,
    pub authorized_ips: Option<Addresses>,
    /// By user name, or `*` for all others.
    pub api_acl: Vec<(String, Addresses)>,
}

impl Settings {
    pub fn read(config: &Config) -> Result<Self> {
        for other in ["rest_tornado", "rest_wsgi"] {
            ensure!(
                !config.get(other).is_truthy(),
                "the config key '{other}' is not supported\nhint: rename the section to rest_cherrypy"
            );
        }
        let section = config.get("rest_cherrypy").as_map().cloned().context(
            "the master's config has no 'rest_cherrypy' section\n\
             hint: add one, with `port`, `ssl_crt` and `ssl_key`",
        )?;
        Section(section).into_settings().context("invalid rest_cherrypy")
    }
}

/// The keys that have not been read yet.
struct Section(Map);

impl Section {
    fn into_settings(mut self) -> Result<Settings> {
        let port = self.number("port", 1, u16::MAX.into())?.context("it has no 'port'")?;
        let body_bytes = self.number("max_request_body_size", 0, usize::MAX)?.unwrap_or(1 << 20);
        let settings = Settings {
            host: self.text("host")?.unwrap_or_else(|| "0.0.0.0".into()),
            port: port.try_into()?,
            tls: self.tls()?,
            thread_pool: self.number("thread_pool", 1, 10_000)?.unwrap_or(100),
            max_body_bytes: match body_bytes {
                0 => LARGEST_BODY,
                bytes => bytes.min(LARGEST_BODY),
            },
            root_prefix: self.url_path("root_prefix")?.unwrap_or_default(),
            webhook_url: self.url_path("webhook_url")?.unwrap_or_else(|| "/hook".into()),
            webhook_needs_token: !self.flag("webhook_disable_auth")?.unwrap_or(false),
            has_sessions: self.flag("enable_sessions")?.unwrap_or(true),
            access_log: self.path("log_access_file")?,
            authorized_ips: (self.take("authorized_ips").filter(Value::is_truthy))
                .map(|list| addresses(&list).context("in 'authorized_ips'"))
                .transpose()?,
            api_acl: self.api_acl().context("in 'api_acl'")?,
        };
        for (key, _) in self.0.iter().filter(|(_, value)| value.is_truthy()) {
            let key = key.to_string();
            if UNSUPPORTED.contains(&key.as_str()) {
                bail!("'{key}' is not supported\nhint: serve files from a web server in front");
            } else if WITHOUT_EFFECT.contains(&key.as_str()) {
                tracing::warn!("the rest_cherrypy key '{key}' has no effect in Saltern");
            } else {
                tracing::warn!("the rest_cherrypy key '{key}' is not known, and is ignored");
            }
        }
        Ok(settings)
    }

    fn tls(&mut self) -> Result<Option<Tls>> {
        let paths = (self.path("ssl_crt")?, self.path("ssl_key")?, self.path("ssl_chain")?);
        match (self.flag("disable_ssl")?, paths) {
            (Some(true), _) => Ok(None),
            (_, (Some(certificate), Some(key), chain)) => Ok(Some(Tls { certificate, key, chain })),
            _ => bail!(
                "'ssl_crt' and 'ssl_key' are required\n\
                 hint: behind a proxy that does TLS, set `disable_ssl: true`"
            ),
        }
    }

    fn api_acl(&mut self) -> Result<Vec<(String, Addresses)>> {
        let Some(acl) = self.take("api_acl").filter(Value::is_truthy) else {
            return Ok(Vec::new());
        };
        let users = acl.get("users").and_then(Value::as_map).filter(|users| !users.is_empty());
        let users = users.context("'users' must map each name to its addresses")?;
        users.iter().map(|(name, list)| Ok((name.to_string(), addresses(list)?))).collect()
    }

    fn take(&mut self, key: &str) -> Option<Value> {
        self.0.remove(key).filter(|value| !value.is_null())
    }

    fn text(&mut self, key: &str) -> Result<Option<String>> {
        match self.take(key) {
            Some(Value::Str(text)) => Ok(Some(text).filter(|text| !text.is_empty())),
            Some(other) => bail!("'{key}' must be text, not {}", other.kind()),
            None => Ok(None),
        }
    }

    fn path(&mut self, key: &str) -> Result<Option<PathBuf>> {
        Ok(self.text(key)?.map(PathBuf::from))
    }

    fn url_path(&mut self, key: &str) -> Result<Option<String>> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        ensure!(
            text.chars().all(|letter| letter.is_ascii_alphanumeric() || "/-_.~".contains(letter)),
            "'{key}' may hold only letters, digits and /-_.~"
        );
        Ok(Some(text.split('/').filter(|part| !part.is_empty()).flat_map(|p| ["/", p]).collect()))
    }

    /// As text, `webhook_disable_auth: 'False'` would be true.
    fn flag(&mut self, key: &str) -> Result<Option<bool>> {
        match self.take(key) {
            Some(value @ (Value::Bool(_) | Value::Int(0 | 1))) => Ok(Some(value.is_truthy())),
            Some(other) => bail!("'{key}' must be True or False, not {}", other.kind()),
            None => Ok(None),
        }
    }

    fn number(&mut self, key: &str, least: usize, most: usize) -> Result<Option<usize>> {
        let Some(value) = self.take(key) else { return Ok(None) };
        let number = value.to_string().trim().parse().ok().filter(|n| (least..=most).contains(n));
        number.map(Some).with_context(|| format!("'{key}' cannot be '{value}'"))
    }
}

fn addresses(list: &Value) -> Result<Addresses> {
    let list = list.one_or_many();
    if list.iter().any(|entry| entry == "*") {
        return Ok(Addresses::Any);
    }
    let read = |entry: &Value| {
        let address = entry.to_string().trim().parse::<IpAddr>();
        address.map(|ip| ip.to_canonical()).with_context(|| format!("cannot read '{entry}'"))
    };
    Ok(Addresses::Listed(list.iter().map(read).collect::<Result<_>>()?))
}
