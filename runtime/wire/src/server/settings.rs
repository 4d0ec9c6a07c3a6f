//! What the server takes from the master's config.

use std::time::Duration;

use saltern_core::{Config, Diagnostic};

use crate::crypto::Hash;
use crate::protocol::salt;
use crate::socket::{number, seconds};

pub struct Settings {
    pub interface: String,
    pub uses_ipv6: bool,
    pub request_port: u16,
    pub publish_port: u16,
    pub backlog: i32,
    pub publish_queue: usize,
    pub uses_topics: bool,
    pub has_syndics: bool,
    pub publish_signing: Option<Hash>,
    pub session_lifetime: Duration,
    /// How old a stock minion's request may say it is, in seconds. 0 is any age.
    pub request_ttl: i64,
    /// 0 is no limit.
    pub max_minions: usize,
    pub max_pending_keys: usize,
    pub rotates_fleet_key: bool,
}

impl Settings {
    pub fn read(config: &Config) -> Result<Self, Diagnostic> {
        let refused = |key, why| {
            Diagnostic::new(format!("the config key '{key}' is not supported")).hint(why)
        };
        if config.flag("open_mode") {
            let why = "it lets anybody be any minion; auto_accept takes new ids only";
            return Err(refused("open_mode", why));
        }
        if number(config, "minimum_auth_version", salt::VERSION)? != salt::VERSION {
            let why = "only version 3 is spoken; remove the key, and upgrade older minions";
            return Err(refused("minimum_auth_version", why));
        }
        let is_on_by_default = |key| config.get(key).is_null() || config.flag(key);
        let signing = config.text("publish_signing_algorithm");
        let signing = signing.map_or(Some(Hash::default()), Hash::from_signing_name);
        let signing = signing.ok_or_else(|| {
            Diagnostic::new("publish_signing_algorithm must be PKCS1v15-SHA1 or PKCS1v15-SHA224")
        })?;
        let interface = config.text("interface").unwrap_or("0.0.0.0").trim_matches(['[', ']']);
        Ok(Self {
            uses_ipv6: config.flag("ipv6") || interface.contains(':'),
            interface: interface.into(),
            request_port: number(config, "ret_port", 4506)?,
            publish_port: number(config, "publish_port", 4505)?,
            backlog: number(config, "zmq_backlog", 4096)?,
            publish_queue: match number(config, "pub_hwm", 1000)? {
                0 => usize::MAX,
                most => most,
            },
            uses_topics: config.flag("zmq_filtering"),
            has_syndics: config.flag("order_masters"),
            publish_signing: is_on_by_default("sign_pub_messages").then_some(signing),
            session_lifetime: seconds(config, "publish_session", 86_400.0)
                .max(Duration::from_secs(1)),
            request_ttl: number(config, "request_server_ttl", 0)?,
            max_minions: number(config, "max_minions", 0)?,
            max_pending_keys: number(config, "max_pending_keys", 10_000)?,
            rotates_fleet_key: is_on_by_default("rotate_aes_key"),
        })
    }
}
