//! Who is asking, and what they may do and see. Every client's request is judged here.

mod backends;
mod calls;
mod check;
mod login;
pub mod pam;
mod password_file;
mod policy;
mod rules;
mod sight;
mod throttle;
mod tokens;

use std::sync::Mutex;

use anyhow::{Result, bail, ensure};
use saltern_core::Config;
use saltern_core::config::account_name;
use saltern_wire::local::Credentials;

pub(crate) use self::check::{
    admit_job, admit_service, check_function, resolve, survey, within_reach,
};
use self::login::Logins;
pub(crate) use self::policy::Policy;
use self::rules::Rules;
pub(crate) use self::sight::Sight;
use self::tokens::Holder;
pub(crate) use self::tokens::Tokens;
use crate::client::{Login, Proof, Reason, Refusal, Session};
use crate::support::lock;

/// The `eauth` in the record of a job that was allowed by `publisher_acl`.
const BY_ACCOUNT: &str = "publisher_acl";

pub(crate) struct Access {
    config: Config,
    policy: Policy,
    logins: Logins,
    /// Lookups have a connection of their own, so that they never wait for the disk.
    issuer: Mutex<Tokens>,
    tokens: Mutex<Tokens>,
}

/// Whom a request is for.
pub(crate) struct Caller {
    pub user: String,
    /// What vouches for the name, unless root does. Two back ends' `ann` are two users.
    pub eauth: Option<String>,
    /// `None` allows everything but what the blacklist names.
    rules: Option<Rules>,
    /// It has the master's files anyway, so it may also do what no rule can grant.
    pub is_operator: bool,
}

impl Access {
    pub fn new(config: &Config) -> Result<Self> {
        let policy = Policy::read(config)?;
        ensure!(
            config.seconds("token_expire").is_some_and(|life| !life.is_zero()),
            "the config key 'token_expire' must be a number of seconds above 0"
        );
        if policy.auto.is_some() && policy.backends.is_empty() {
            tracing::warn!("nobody can log in: {}", login::AUTO_ALONE);
        }
        Ok(Self {
            config: config.clone(),
            policy,
            logins: Logins::default(),
            issuer: Tokens::create(config)?.into(),
            tokens: Tokens::open(config)?.into(),
        })
    }

    /// Whether other accounts than root's and the master's have any use for the socket.
    pub fn admits_others(&self) -> bool {
        let Policy { backends, auto, publishers, .. } = &self.policy;
        !backends.is_empty() || auto.is_some() || !publishers.is_empty()
    }

    /// `sudo_user` is what the peer's environment says, and counts only if the peer is trusted.
    pub fn identify(
        &self,
        peer: Credentials,
        sudo_user: Option<&str>,
        proof: Option<&Proof>,
    ) -> Result<Caller> {
        match proof {
            Some(Proof::Token(token)) => self.user(&self.holder(token)?),
            Some(Proof::Login(login)) => self.user(&self.authenticate(peer, login)?),
            Some(Proof::Vouched { user, rules }) => {
                ensure!(peer.is_trusted(), forbidden("only root may act for another user"));
                self.vouched(user, rules.as_deref().unwrap_or_default())
            }
            None if !peer.is_trusted() => self.publisher(account_name(peer.uid)),
            // The master itself may have been started through sudo.
            None => match sudo_user.filter(|_| peer.pid != std::process::id().cast_signed()) {
                Some(name) => Ok(self.under_sudo(name)),
                None => Ok(Caller::operator(account_name(peer.uid))),
            },
        }
    }

    /// The user of a job from a master above. As in Salt, root's `auth_list` is empty.
    pub fn vouched(&self, user: &str, auth_list: &[saltern_value::Value]) -> Result<Caller> {
        let rules = Rules::parse(auth_list, self.config.get("nodegroups"))
            .map_err(|cause| forbidden(&format!("the job's rules are not understood: {cause}")))?;
        Ok(Caller { rules: (!rules.is_empty()).then_some(rules), ..Caller::operator(user.into()) })
    }

    pub fn login(&self, peer: Credentials, login: &Login) -> Result<Session> {
        let holder = self.authenticate(peer, login)?;
        self.user(&holder)?;
        let standing = self.standing(&holder)?;
        let token = lock(&self.issuer).issue(&holder, &standing)?;
        tracing::info!("{} has logged in through {}", holder.user, holder.backend);
        self.session(&token)
    }

    pub fn session(&self, token: &str) -> Result<Session> {
        let holder = self.holder(token)?;
        let perms = self.user(&holder)?.rules.unwrap_or_default().to_list();
        let Holder { user, eauth, start, expire, .. } = holder;
        Ok(Session { token: token.into(), user, eauth, start, expire, perms })
    }

    pub fn logout(&self, token: &str) -> Result<()> {
        ensure!(lock(&self.issuer).revoke(token)?, unauthenticated(BAD_TOKEN));
        Ok(())
    }

    pub fn check_token(&self, token: &str) -> Result<()> {
        self.holder(token).map(drop)
    }

    fn holder(&self, token: &str) -> Result<Holder> {
        let found = lock(&self.tokens).holder(token)?;
        let (holder, seal) = found.ok_or_else(|| unauthenticated(BAD_TOKEN))?;
        if seal != tokens::seal(token, &self.standing(&holder)?) {
            lock(&self.issuer).revoke(token)?;
            tracing::info!("revoked a token of {}, whose account has changed", holder.user);
            bail!(unauthenticated(
                "the token's account was locked or removed, or has another password"
            ));
        }
        Ok(holder)
    }

    fn standing(&self, holder: &Holder) -> Result<String, Refusal> {
        let found = self.policy.backend(&holder.backend);
        let (backend, _) = found.ok_or_else(|| unauthenticated(BAD_TOKEN))?;
        backend.standing(&holder.user).map_err(|error| {
            tracing::error!("cannot look up the user {}: {error:#}", holder.user);
            unauthenticated("the master cannot look up the account; its log has the cause")
        })
    }

    fn authenticate(&self, peer: Credentials, login: &Login) -> Result<Holder> {
        // Anybody else could name a new source for each guess.
        let source = login.source.clone().filter(|_| peer.is_trusted());
        let place =
            source.clone().unwrap_or_else(|| format!("the account {}", account_name(peer.uid)));
        let backend =
            self.logins.check(&self.policy, &Login { source, ..login.clone() }, &place)?;
        let choosers = self.config.get("token_expire_user_override");
        let may_choose = matches!(choosers, saltern_value::Value::Bool(true))
            || choosers[login.eauth.as_str()].one_or_many().iter().any(|it| *it == *login.username);
        let life = match login.token_expire.filter(|life| may_choose && *life > 0) {
            Some(life) => life as f64,
            None => self.config.get("token_expire").as_float().unwrap_or_default(),
        };
        let (user, eauth, start) = (login.username.clone(), login.eauth.clone(), tokens::now());
        Ok(Holder { user, eauth, backend: backend.into(), start, expire: start + life })
    }

    /// A token holds no rules: they are looked up for each request.
    fn user(&self, Holder { user, eauth, backend, .. }: &Holder) -> Result<Caller> {
        let rules = self.policy.rules(eauth, backend, user);
        ensure!(!rules.is_empty(), unauthenticated("`external_auth` has no rules for this user"));
        self.limited(user.clone(), backend, rules)
    }

    fn publisher(&self, user: String) -> Result<Caller> {
        let rules = self.policy.publishers.rules(&user, true);
        if rules.is_empty() {
            tracing::warn!("refused a command from the account {user}");
            bail!(unauthenticated(&format!(
                "the master's `publisher_acl` has no rules for {user}\n\
                 hint: run this as root, or log in with --eauth"
            )));
        }
        self.limited(user, BY_ACCOUNT, rules)
    }

    fn limited(&self, user: String, eauth: &str, rules: Rules) -> Result<Caller> {
        self.check_user(&user)?;
        Ok(Caller { user, eauth: Some(eauth.into()), rules: Some(rules), is_operator: false })
    }

    fn under_sudo(&self, name: &str) -> Caller {
        let is_held = self.config.flag("sudo_acl") && !self.policy.publishers.is_empty();
        let rules = is_held.then(|| self.policy.publishers.rules(name, true));
        Caller { rules, ..Caller::operator(format!("sudo_{name}")) }
    }

    fn check_user(&self, user: &str) -> Result<(), Refusal> {
        match self.policy.barred_users.iter().any(|name| name.matches(user)) {
            true => Err(forbidden(&format!("`publisher_acl_blacklist` names the user {user}"))),
            false => Ok(()),
        }
    }
}

impl Caller {
    pub fn operator(user: String) -> Self {
        Self { user, eauth: None, rules: None, is_operator: true }
    }

    /// As in Salt, `publisher_acl` is no way to set off reactions.
    pub fn has_logged_in(&self) -> bool {
        self.eauth.as_ref().is_some_and(|eauth| eauth != BY_ACCOUNT)
    }

    pub fn must_be_operator(&self) -> Result<(), Refusal> {
        self.is_operator
            .then_some(())
            .ok_or_else(|| forbidden("only root and the master's user may ask that of the master"))
    }
}

const BAD_TOKEN: &str = "the token is unknown, has expired or was revoked";

/// It starts with Salt's words, as does [`forbidden`].
pub(crate) fn unauthenticated(cause: &str) -> Refusal {
    let message = format!("Authentication error occurred: {cause}");
    Refusal { reason: Reason::Unauthenticated, message }
}

fn forbidden(cause: &str) -> Refusal {
    Refusal { reason: Reason::Forbidden, message: format!("Authorization error occurred: {cause}") }
}
