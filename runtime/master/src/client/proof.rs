//! Whom a client acts for, and how the master turns a request down. No type here can be printed
//! with its secret.

use anyhow::{Result, bail};
use saltern_value::{Map, Value, map};

use crate::support::take_list;

#[derive(Clone, Default)]
pub struct Login {
    /// `pam`, `file`, `sharedsecret` or `auto`.
    pub eauth: String,
    pub username: String,
    pub password: String,
    /// The token's life in seconds, if `token_expire_user_override` lets this user choose it.
    pub token_expire: Option<u64>,
    /// The network address that it came from, without a port. Failures are counted by it.
    pub source: Option<String>,
}

/// Without one, a client acts for the account that its process runs as.
#[derive(Clone)]
pub enum Proof {
    Token(String),
    /// Checked anew for each request.
    Login(Login),
    /// Only root and the master's user may name another user. With `rules`, which are a job's
    /// `auth_list`, the request is held to them; with none, it may do anything.
    Vouched {
        user: String,
        rules: Option<Vec<Value>>,
    },
}

impl Proof {
    pub(crate) fn to_map(&self) -> Map {
        match self {
            Self::Token(token) => map! { "token" => token },
            Self::Login(login) => map! {
                "eauth" => &login.eauth,
                "username" => &login.username,
                "password" => &login.password,
                "token_expire" => login.token_expire.and_then(|life| i64::try_from(life).ok()),
                "source" => login.source.clone(),
            },
            Self::Vouched { user, rules } => map! { "user" => user, "rules" => rules.clone() },
        }
    }

    pub(crate) fn from_map(fields: Map) -> Result<Self> {
        let text = |key: &str| fields[key].as_str().map(String::from);
        Ok(match (text("token"), text("eauth"), text("user")) {
            (Some(token), ..) => Self::Token(token),
            (_, Some(eauth), _) => Self::Login(Login {
                eauth,
                username: text("username").unwrap_or_default(),
                password: text("password").unwrap_or_default(),
                token_expire: fields["token_expire"].as_int().and_then(|life| life.try_into().ok()),
                source: text("source"),
            }),
            (.., Some(user)) => {
                let rules = Some(&fields["rules"]).filter(|rules| !rules.is_null());
                Self::Vouched { user, rules: rules.map(|rules| rules.one_or_many().to_vec()) }
            }
            _ => bail!("the request's credentials are not understood"),
        })
    }
}

/// What a login gives, under the names of Salt's API.
#[derive(Clone)]
pub struct Session {
    pub token: String,
    pub user: String,
    pub eauth: String,
    /// In seconds since 1970.
    pub start: f64,
    pub expire: f64,
    /// The user's rules, as the config has them now.
    pub perms: Vec<Value>,
}

impl Session {
    pub fn into_map(self) -> Map {
        map! {
            "token" => self.token,
            "expire" => self.expire,
            "start" => self.start,
            "user" => self.user,
            "eauth" => self.eauth,
            "perms" => self.perms,
        }
    }

    pub(crate) fn from_map(mut fields: Map) -> Self {
        Self {
            token: fields["token"].to_string(),
            user: fields["user"].to_string(),
            eauth: fields["eauth"].to_string(),
            start: fields["start"].as_float().unwrap_or_default(),
            expire: fields["expire"].as_float().unwrap_or_default(),
            perms: take_list(&mut fields, "perms"),
        }
    }
}

/// The master did not allow a request. Find it in an error with `downcast_ref`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub reason: Reason,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The password or the token is not good.
    Unauthenticated,
    /// The user is known, and no rule allows this.
    Forbidden,
    /// Too many logins have failed, or are under way. Try again in this many seconds.
    Throttled(u64),
}

impl Refusal {
    pub(crate) fn to_map(&self) -> Map {
        let reason = match self.reason {
            Reason::Unauthenticated => Value::from("unauthenticated"),
            Reason::Forbidden => "forbidden".into(),
            Reason::Throttled(seconds) => i64::try_from(seconds).unwrap_or(i64::MAX).into(),
        };
        map! { "error" => &self.message, "refusal" => reason }
    }

    pub(crate) fn from_map(fields: &Map) -> Option<Self> {
        let reason = match fields.get("refusal")? {
            Value::Int(seconds) => Reason::Throttled(seconds.unsigned_abs()),
            name if name == "unauthenticated" => Reason::Unauthenticated,
            _ => Reason::Forbidden,
        };
        Some(Self { reason, message: fields["error"].to_string() })
    }
}
