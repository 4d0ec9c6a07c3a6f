//! The execution functions. Each lists its own parameters, since Salt's order differs in each.

use salt::prelude::*;

use super::{Attributes, catalog, description, drop, find};
use crate::password::{Method, Password};
use crate::server::{Login, RunAs, Server};

fn create(server: &Server, name: &str, attributes: Attributes, may_log_in: bool) -> Result<bool> {
    Ok(find(server, name, false)?.is_none() && attributes.create(server, name, may_log_in)?)
}

fn update(server: &Server, name: &str, attributes: Attributes) -> Result<bool> {
    Ok(find(server, name, false)?.is_some() && attributes.write(server, "ALTER", name)?)
}

/// Describes each role.
#[salt::function]
pub fn user_list(
    server: Server,
    /// Adds each password's hash.
    return_password: bool,
) -> Result<Map> {
    let roles = server.list(&catalog(return_password))?;
    roles.into_iter().map(|(name, row)| Ok((name, description(&row)?))).collect()
}

/// Describes a role, if it exists.
#[salt::function]
pub fn role_get(
    /// The role.
    name: String,
    server: Server,
    /// Adds the password's hash.
    return_password: bool,
) -> Result<Option<Value>> {
    find(&server, &name, return_password)
}

/// Whether a role exists.
#[salt::function]
pub fn user_exists(
    /// The role.
    name: String,
    server: Server,
) -> Result<bool> {
    Ok(find(&server, &name, false)?.is_some())
}

/// Drops a role. False if there is none.
#[salt::function]
pub fn user_remove(
    /// The role.
    username: String,
    server: Server,
) -> Result<bool> {
    Ok(find(&server, &username, false)?.is_some() && drop(&server, &username)?)
}

/// Drops a role. False if there is none.
#[salt::function]
pub fn group_remove(
    /// The role.
    groupname: String,
    server: Server,
) -> Result<bool> {
    user_remove(groupname, server)
}

/// Creates a role that may log in. False if it exists.
#[salt::function]
pub fn user_create(
    /// The role.
    username: String,
    connection: Login,
    /// Whether it may create databases.
    createdb: Option<bool>,
    /// Whether it may create roles.
    createroles: Option<bool>,
    /// Whether it has its groups' privileges.
    inherit: Option<bool>,
    /// Whether it may log in.
    login: Option<bool>,
    /// The most connections that it may have at once.
    connlimit: Option<i64>,
    /// How to hash the password. The default is the server's `password_encryption`.
    encrypted: Option<Method>,
    /// Whether it is a superuser.
    superuser: Option<bool>,
    /// Whether it may start replication.
    replication: Option<bool>,
    /// Its password, in the clear or hashed. False removes it.
    rolepassword: Option<Password>,
    /// When the password expires.
    valid_until: Option<String>,
    /// Roles to make it a member of.
    groups: Vec<String>,
    account: RunAs,
) -> Result<bool> {
    let attributes = Attributes {
        createdb,
        createroles,
        inherit,
        login,
        connlimit,
        encrypted,
        superuser,
        replication,
        password: rolepassword,
        valid_until,
        groups,
    };
    create(&Server { login: connection, account }, &username, attributes, true)
}

/// Changes a role. False if there is none.
#[salt::function]
pub fn user_update(
    /// The role.
    username: String,
    connection: Login,
    /// Whether it may create databases.
    createdb: Option<bool>,
    /// Whether it may create roles.
    createroles: Option<bool>,
    /// How to hash the password. The default is the server's `password_encryption`.
    encrypted: Option<Method>,
    /// Whether it is a superuser.
    superuser: Option<bool>,
    /// Whether it has its groups' privileges.
    inherit: Option<bool>,
    /// Whether it may log in.
    login: Option<bool>,
    /// The most connections that it may have at once.
    connlimit: Option<i64>,
    /// Whether it may start replication.
    replication: Option<bool>,
    /// Its password, in the clear or hashed. False removes it.
    rolepassword: Option<Password>,
    /// When the password expires.
    valid_until: Option<String>,
    /// Roles to make it a member of.
    groups: Vec<String>,
    account: RunAs,
) -> Result<bool> {
    let attributes = Attributes {
        createdb,
        createroles,
        encrypted,
        superuser,
        inherit,
        login,
        connlimit,
        replication,
        password: rolepassword,
        valid_until,
        groups,
    };
    update(&Server { login: connection, account }, &username, attributes)
}

/// Creates a role that may not log in. False if it exists.
#[salt::function]
pub fn group_create(
    /// The role.
    groupname: String,
    connection: Login,
    /// Whether it may create databases.
    createdb: Option<bool>,
    /// Whether it may create roles.
    createroles: Option<bool>,
    /// How to hash the password. The default is the server's `password_encryption`.
    encrypted: Option<Method>,
    /// Whether it may log in.
    login: Option<bool>,
    /// Whether it has its groups' privileges.
    inherit: Option<bool>,
    /// Whether it is a superuser.
    superuser: Option<bool>,
    /// Whether it may start replication.
    replication: Option<bool>,
    /// Its password, in the clear or hashed. False removes it.
    rolepassword: Option<Password>,
    /// Roles to make it a member of.
    groups: Vec<String>,
    account: RunAs,
) -> Result<bool> {
    let attributes = Attributes {
        createdb,
        createroles,
        encrypted,
        login,
        inherit,
        superuser,
        replication,
        password: rolepassword,
        groups,
        ..Attributes::default()
    };
    create(&Server { login: connection, account }, &groupname, attributes, false)
}

/// Changes a role. False if there is none.
#[salt::function]
pub fn group_update(
    /// The role.
    groupname: String,
    connection: Login,
    /// Whether it may create databases.
    createdb: Option<bool>,
    /// Whether it may create roles.
    createroles: Option<bool>,
    /// How to hash the password. The default is the server's `password_encryption`.
    encrypted: Option<Method>,
    /// Whether it has its groups' privileges.
    inherit: Option<bool>,
    /// Whether it may log in.
    login: Option<bool>,
    /// Whether it is a superuser.
    superuser: Option<bool>,
    /// Whether it may start replication.
    replication: Option<bool>,
    /// Its password, in the clear or hashed. False removes it.
    rolepassword: Option<Password>,
    /// Roles to make it a member of.
    groups: Vec<String>,
    account: RunAs,
) -> Result<bool> {
    let attributes = Attributes {
        createdb,
        createroles,
        encrypted,
        inherit,
        login,
        superuser,
        replication,
        password: rolepassword,
        groups,
        ..Attributes::default()
    };
    update(&Server { login: connection, account }, &groupname, attributes)
}
