//! Finds a request's token or credentials, and keeps users to their addresses.

use std::net::IpAddr;

use axum::http::header::{COOKIE, HOST, ORIGIN};
use axum::http::{HeaderName, StatusCode};
use saltern_master::client::{Client, Login, Proof, Session};

use crate::call::Call;
use crate::lowstate::Lowstate;
use crate::reply::{Failure, Result};

pub const TOKEN_HEADER: HeaderName = HeaderName::from_static("x-auth-token");
const COOKIE_NAME: &str = "session_id";

pub enum Addresses {
    Any,
    Listed(Vec<IpAddr>),
}

impl Addresses {
    pub fn has(&self, address: IpAddr) -> bool {
        match self {
            Self::Any => true,
            Self::Listed(addresses) => addresses.contains(&address),
        }
    }
}

impl Call {
    /// The client of the token in the header or the cookie, which the master has found good.
    pub fn signed_in(&self) -> Result<(Client, Session)> {
        let token = match (self.header(TOKEN_HEADER), self.cookie()) {
            (Some(token), _) => token,
            (None, Some(_)) if self.is_from_another_site() => {
                let message = "The session cookie is not taken from another site's page: \
                               send the token in X-Auth-Token";
                return Err(Failure::new(StatusCode::FORBIDDEN, message));
            }
            (None, Some(token)) => token,
            (None, None) => return Err(Failure::unauthorized("Please log in")),
        };
        self.with_token(token)
    }

    /// The client of a lowstate's own token or credentials, or else of the header's token.
    pub fn client_for(&self, low: &mut Lowstate) -> Result<Client> {
        if let Some(token) = low.text("token")? {
            Ok(self.with_token(&token)?.0)
        } else if low.has("eauth") {
            let login = self.credentials(low)?;
            self.claimed_user.get_or_init(|| login.username.clone());
            Ok(self.api.master.acting_for(Proof::Login(login)))
        } else if let Some(token) = self.header(TOKEN_HEADER) {
            Ok(self.with_token(token)?.0)
        } else {
            Err(Failure::unauthorized("No authentication credentials given"))
        }
    }

    pub fn log_in(&self, low: &mut Lowstate) -> Result<Session> {
        let session = self.api.master.login(self.credentials(low)?)?;
        self.user.get_or_init(|| session.user.clone());
        Ok(session)
    }

    /// The `Set-Cookie` that gives a browser `token` for so many seconds.
    pub fn session_cookie(&self, token: &str, seconds: u64) -> String {
        let settings = &self.api.settings;
        let path = if settings.root_prefix.is_empty() { "/" } else { &settings.root_prefix };
        let is_secure = settings.tls.is_some() || self.header("x-forwarded-proto") == Some("https");
        let secure = if is_secure { "; Secure" } else { "" };
        format!(
            "{COOKIE_NAME}={token}; Max-Age={seconds}; Path={path}; HttpOnly; SameSite=Strict{secure}"
        )
    }

    /// By what a browser says. Another port or a sibling host is another site here, though it is
    /// not for `SameSite`.
    pub fn is_from_another_site(&self) -> bool {
        if let Some(site) = self.headers.get("sec-fetch-site") {
            return site != "same-origin" && site != "none";
        }
        let origin = self.header(ORIGIN).and_then(|origin| origin.split_once("://"));
        let is_own = (origin.zip(self.header(HOST)))
            .is_some_and(|((_, origin), host)| origin.eq_ignore_ascii_case(host));
        self.headers.contains_key(ORIGIN) && !is_own
    }

    fn cookie(&self) -> Option<&str> {
        // Another program's cookie on the same host need not be ASCII.
        let lines = self.headers.get_all(COOKIE).iter();
        let pairs = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        let mut pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
        pairs.find(|(name, _)| *name == COOKIE_NAME).map(|(_, token)| token.trim_matches('"'))
    }

    fn with_token(&self, token: &str) -> Result<(Client, Session)> {
        let client = self.api.master.acting_for(Proof::Token(token.into()));
        let session = client.session()?;
        self.user.get_or_init(|| session.user.clone());
        self.check_address(&session.user)?;
        Ok((client, session))
    }

    fn credentials(&self, low: &mut Lowstate) -> Result<Login> {
        let login = Login {
            eauth: low.text("eauth")?.unwrap_or_default(),
            username: low.text("username")?.unwrap_or_default(),
            password: low.text("password")?.unwrap_or_default(),
            token_expire: low.seconds("token_expire")?.map(|life| life.as_secs()),
            source: Some(self.peer.to_string()),
        };
        self.check_address(&login.username)?;
        Ok(login)
    }

    fn check_address(&self, user: &str) -> Result<()> {
        let acl = &self.api.settings.api_acl;
        let entry = [user, "*"].into_iter().find_map(|name| acl.iter().find(|it| it.0 == name));
        if acl.is_empty() || entry.is_some_and(|(_, addresses)| addresses.has(self.peer)) {
            return Ok(());
        }
        Err(Failure::unauthorized(format!("api_acl does not let this user in from {}", self.peer)))
    }
}
