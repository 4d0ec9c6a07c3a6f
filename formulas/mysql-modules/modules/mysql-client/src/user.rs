//! Accounts, and how they log in.

use std::fmt::{self, Display, Formatter};

use salt::prelude::*;
use sha1::{Digest, Sha1};

use crate::server::Server;
use crate::sql::{given, identifier, literal};
use crate::state;

const NATIVE_PLUGIN: &str = "mysql_native_password";
const SOCKET_PLUGINS: [&str; 2] = ["unix_socket", "auth_socket"];
const ACCESS_DENIED: &str = "MySQL Error 1045:";

#[derive(Arguments)]
pub struct Account {
    /// The user's name.
    pub(crate) user: String,
    /// The host, or pattern of hosts, that the user connects from.
    #[default("localhost")]
    pub(crate) host: String,
}

impl Display for Account {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}@{}", self.user, self.host)
    }
}

impl Account {
    pub(crate) fn sql(&self) -> String {
        format!("{}@{}", literal(&self.user), literal(&self.host))
    }

    /// Its row of `mysql.user`.
    pub(crate) fn find(&self, server: &Server) -> Result<Option<Map>> {
        let (user, host) = (literal(&self.user), literal(&self.host.to_lowercase()));
        let query = format!("SELECT * FROM mysql.user WHERE User = {user} AND Host = {host}");
        Ok(server.select(&query)?.pop())
    }

    fn drop(&self, server: &Server) -> Result<bool> {
        server.execute(&format!("DROP USER {}", self.sql()))
    }
}

#[derive(Arguments)]
pub struct Secret {
    /// The password.
    password: Option<String>,
    /// The password as the server stores it. `password` wins over it.
    password_hash: Option<String>,
}

#[derive(Arguments)]
pub struct Credentials {
    secret: Secret,
    /// Must be true if there is neither a password nor a hash.
    allow_passwordless: bool,
    /// Without a password, lets in only the system user of that name, through the socket.
    unix_socket: bool,
    /// Has no effect.
    _password_column: Option<String>,
    /// The authentication plugin. The default is the server's.
    auth_plugin: Option<String>,
}

#[derive(Clone, Copy)]
enum Login<'a> {
    Password(&'a str),
    Hash(&'a str),
    Socket,
    Open,
}

impl Secret {
    fn login(&self, unix_socket: bool) -> Login<'_> {
        match (given(&self.password), given(&self.password_hash)) {
            (Some(password), _) => Login::Password(password),
            (None, Some(hash)) => Login::Hash(hash),
            (None, None) if unix_socket => Login::Socket,
            (None, None) => Login::Open,
        }
    }
}

impl Login<'_> {
    fn is_passwordless(self) -> bool {
        matches!(self, Self::Socket | Self::Open)
    }

    fn is_set(self, server: &Server, account: &Account, found: &Map) -> bool {
        let (plugin, stored) = (found["plugin"].to_string(), &found["authentication_string"]);
        match self {
            Self::Password(password) if plugin == NATIVE_PLUGIN => {
                *stored == *format!("*{:X}", Sha1::digest(Sha1::digest(password)))
            }
            // Other plugins' hashes are their own affair, so try the password.
            Self::Password(password) => {
                let session = server.logged_in_as(&account.user, password);
                let is_this = |names: Vec<String>| names == [account.to_string()];
                stored.is_truthy() && session.column("SELECT CURRENT_USER()").is_ok_and(is_this)
            }
            Self::Hash(hash) => *stored == hash,
            Self::Socket => SOCKET_PLUGINS.contains(&&*plugin),
            Self::Open => !stored.is_truthy(),
        }
    }
}

impl Credentials {
    fn login(&self) -> Result<Login<'_>> {
        let login = self.secret.login(self.unix_socket);
        ensure!(
            self.allow_passwordless || !login.is_passwordless(),
            "Either password or password_hash must be specified, unless allow_passwordless is True"
        );
        Ok(login)
    }

    /// `verb` is CREATE or ALTER.
    fn write(&self, server: &Server, verb: &str, account: &Account) -> Result<bool> {
        let (login, is_mariadb) = (self.login()?, server.is_mariadb()?);
        let method = match (login, given(&self.auth_plugin).map(identifier)) {
            (Login::Password(password), None) => format!("BY {}", literal(password)),
            (Login::Password(password), Some(plugin)) if is_mariadb => {
                format!("WITH {plugin} AS PASSWORD({})", literal(password))
            }
            (Login::Password(password), Some(plugin)) => {
                format!("WITH {plugin} BY {}", literal(password))
            }
            (Login::Hash(hash), plugin) => {
                format!("WITH {} AS {}", plugin.as_deref().unwrap_or(NATIVE_PLUGIN), literal(hash))
            }
            (Login::Socket, _) => format!("WITH {}", SOCKET_PLUGINS[usize::from(!is_mariadb)]),
            (Login::Open, Some(plugin)) => format!("WITH {plugin}"),
            (Login::Open, None) => "BY ''".into(),
        };
        server.execute(&format!("{verb} USER {} IDENTIFIED {method}", account.sql()))
    }
}

/// The `User` and `Host` of each account.
#[salt::function]
pub fn user_list(server: Server) -> Result<Vec<Map>> {
    server.select("SELECT User, Host FROM mysql.user")
}

/// An account's row of `mysql.user`. False if there is none.
#[salt::function]
pub fn user_info(account: Account, server: Server) -> Result<Value> {
    Ok(account.find(&server)?.map_or(false.into(), Into::into))
}

/// Whether an account exists, with the password if one is given.
#[salt::function]
pub fn user_exists(
    account: Account,
    secret: Secret,
    /// It must have no password.
    passwordless: bool,
    /// It must log in through the socket.
    unix_socket: bool,
    /// Has no effect.
    _password_column: Option<String>,
    server: Server,
) -> Result<bool> {
    let login = secret.login(unix_socket);
    let takes_any = matches!(login, Login::Open) && !passwordless;
    let found = account.find(&server)?;
    Ok(found.is_some_and(|found| takes_any || login.is_set(&server, &account, &found)))
}

/// Creates an account. False if it exists.
#[salt::function]
pub fn user_create(account: Account, credentials: Credentials, server: Server) -> Result<bool> {
    Ok(account.find(&server)?.is_none() && credentials.write(&server, "CREATE", &account)?)
}

/// Changes how an account logs in. False if there is none.
#[salt::function]
pub fn user_chpass(account: Account, credentials: Credentials, server: Server) -> Result<bool> {
    Ok(account.find(&server)?.is_some() && credentials.write(&server, "ALTER", &account)?)
}

/// Drops an account. False if there is none.
#[salt::function]
pub fn user_remove(account: Account, server: Server) -> Result<bool> {
    Ok(account.find(&server)?.is_some() && account.drop(&server)?)
}

/// Keeps an account, and how it logs in.
#[salt::function]
pub fn present(
    /// The user's name.
    name: String,
    /// The host, or pattern of hosts, that the user connects from.
    #[default("localhost")]
    host: String,
    credentials: Credentials,
    mut server: Server,
) -> Result<Outcome> {
    let (account, login) = (Account { user: name.clone(), host }, credentials.login()?);
    let mut found = account.find(&server);
    // An earlier run may have changed the password of the very account that connects.
    if let (Err(error), Login::Password(password)) = (&found, login)
        && error.message.starts_with(ACCESS_DENIED)
        && server.user()?.as_deref().unwrap_or("root") == name
    {
        server = server.logged_in_as(&name, password);
        found = account.find(&server);
    }
    let (manner, verb) = match login {
        Login::Password(_) => (" with the desired password", "changed"),
        Login::Hash(_) => (" with the desired password hash", "changed"),
        Login::Socket => (" using unix_socket", "cleared"),
        Login::Open => (" with passwordless login", "cleared"),
    };
    let Some(found) = state::looked(found)? else {
        let manner = if login.is_passwordless() { manner } else { "" };
        let comments = [
            format!("User {account} is set to be added{manner}"),
            format!("The user {account} has been added{manner}"),
        ];
        return state::change(comments, &name, "Present", || {
            let failure = format!("Failed to create user {account}");
            credentials.write(&server, "CREATE", &account).context(failure)
        });
    };
    let has_plugin = matches!(login, Login::Socket)
        || given(&credentials.auth_plugin).is_none_or(|plugin| found["plugin"] == plugin);
    if has_plugin && login.is_set(&server, &account, &found) {
        return Ok(Outcome::unchanged(format!("User {account} is already present{manner}")));
    }
    let comments = [
        format!("Password for user {account} is set to be {verb}"),
        format!("Password for user {account} has been {verb}"),
    ];
    state::change(comments, &name, "Updated", || {
        let failure = format!("Failed to change password for user {account}");
        credentials.write(&server, "ALTER", &account).context(failure)
    })
}

/// Drops an account, if it exists.
#[salt::function]
pub fn absent(
    /// The user's name.
    name: String,
    /// The host, or pattern of hosts, that the user connects from.
    #[default("localhost")]
    host: String,
    server: Server,
) -> Result<Outcome> {
    let account = Account { user: name, host };
    let what = format!("User {account}");
    if state::looked(account.find(&server))?.is_none() {
        return Ok(Outcome::unchanged(format!("{what} is not present, so it cannot be removed")));
    }
    let comments = [format!("{what} is set to be removed"), format!("{what} has been removed")];
    state::change(comments, &account.user, "Absent", || account.drop(&server))
}
