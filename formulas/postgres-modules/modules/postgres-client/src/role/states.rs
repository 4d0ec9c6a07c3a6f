//! The states of users and groups.

use salt::prelude::*;

use super::{Attributes, drop, find};
use crate::password::{Method, Password};
use crate::server::{Server, StateLogin};
use crate::sql::{given, items, literal};
use crate::state;

#[derive(Arguments)]
pub struct Role {
    /// The role.
    name: String,
    /// Whether it may create databases.
    createdb: Option<bool>,
    /// Whether it may create roles.
    createroles: Option<bool>,
    /// How to hash the password. If left out, the server chooses, and either kind is kept.
    encrypted: Option<Method>,
    /// Whether it is a superuser.
    superuser: Option<bool>,
    /// Whether it may start replication.
    replication: Option<bool>,
    /// Whether it has its groups' privileges.
    inherit: Option<bool>,
    /// Whether it may log in.
    login: Option<bool>,
    /// Its password, in the clear or hashed. False removes it.
    password: Option<Password>,
    /// Sets the password on every run, for servers that do not let its hash be read.
    refresh_password: bool,
    /// Roles that it is a member of. It is taken out of none.
    groups: Vec<String>,
    connection: StateLogin,
}

fn expires_at(server: &Server, time: &str, found: &Value) -> Result<bool> {
    let query = format!(
        "SELECT nullif({}::timestamptz, 'infinity')::timestamp(0) IS NOT DISTINCT FROM {} AS same",
        literal(time),
        found.as_str().map_or("NULL".into(), literal)
    );
    Ok(server.select(&query)?.iter().any(|row| row["same"] == "t"))
}

/// Takes out of `wanted` what the role already has, and gives the rest as changes.
fn keep_differences(server: &Server, wanted: &mut Attributes, found: &Value) -> Result<Map> {
    let mut changes = Map::new();
    for (argument, _, key, flag) in wanted.flags() {
        flag.take_if(|flag| found[key].as_bool() == Some(*flag));
        if let Some(flag) = flag {
            changes.insert(argument, *flag);
        }
    }
    if wanted.password.is_some() {
        changes.insert("password", true);
    }
    match given(&wanted.valid_until) {
        Some(time) if !expires_at(server, time, &found["expiry time"])? => {
            changes.insert("valid_until", time);
        }
        _ => wanted.valid_until = None,
    }
    let is_missing = |group: &&str| !found["groups"].one_or_many().iter().any(|has| has == group);
    wanted.groups = items(&wanted.groups).filter(is_missing).map(Into::into).collect();
    if !wanted.groups.is_empty() {
        changes.insert("groups", wanted.groups.clone());
    }
    Ok(changes)
}

fn present(
    kind: &str,
    role: Role,
    default_password: Option<Password>,
    valid_until: Option<String>,
) -> Result<Outcome> {
    let Role { name, createdb, createroles, encrypted, superuser, replication, .. } = role;
    let Role { inherit, login, groups, .. } = role;
    let (server, password) = (role.connection.server(), role.password.filter(Password::is_given));
    let compares_password = password.is_some() && !role.refresh_password;
    let mut wanted = Attributes {
        createdb,
        createroles,
        inherit,
        login,
        replication,
        superuser,
        connlimit: None,
        encrypted,
        password,
        valid_until,
        groups,
    };
    let Some(found) = state::looked(find(&server, &name, compares_password))? else {
        wanted.password = wanted.password.or(default_password);
        return state::create(kind, &name, || wanted.create(&server, &name, kind == "User"));
    };
    if let (Some(password), Some(stored)) = (&wanted.password, found["password"].as_str())
        && password.matches(&name, encrypted, stored)?
    {
        wanted.password = None;
    }
    let changes = keep_differences(&server, &mut wanted, &found)?;
    if changes.is_empty() {
        return state::already_present(kind, &name);
    }
    let what = format!("{} {name}", kind.to_lowercase());
    Change::new(map! { &name => changes })
        .would(format!("{kind} {name} is set to be updated"))
        .did(format!("The {what} has been updated"))
        .apply(|| wanted.write(&server, "ALTER", &name).context(format!("Failed to update {what}")))
}

fn absent(kind: &str, name: &str, server: &Server) -> Result<Outcome> {
    state::remove(kind, name, find(server, name, false), || drop(server, name))
}

/// Keeps a role that by default may log in.
#[salt::function]
pub fn user_present(
    role: Role,
    /// A password that is set only when the role is created.
    default_password: Option<Password>,
    /// When the password expires.
    valid_until: Option<String>,
) -> Result<Outcome> {
    present("User", role, default_password, valid_until)
}

/// Keeps a role that by default may not log in.
#[salt::function]
pub fn group_present(role: Role) -> Result<Outcome> {
    present("Group", role, None, None)
}

/// Drops a role, if it exists.
#[salt::function]
pub fn user_absent(
    /// The role.
    name: String,
    login: StateLogin,
) -> Result<Outcome> {
    absent("User", &name, &login.server())
}

/// Drops a role, if it exists.
#[salt::function]
pub fn group_absent(
    /// The role.
    name: String,
    login: StateLogin,
) -> Result<Outcome> {
    absent("Group", &name, &login.server())
}
