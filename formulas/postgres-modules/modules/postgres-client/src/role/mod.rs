//! Roles. A user is a role that may log in unless told otherwise, and a group one that may not.

pub mod functions;
pub mod states;

use salt::prelude::*;

use crate::password::{Method, Password};
use crate::server::Server;
use crate::sql::{clause, identifier, items, literal};

/// What a role is to have. Whatever is left out stays as it is.
#[derive(Default)]
struct Attributes {
    createdb: Option<bool>,
    createroles: Option<bool>,
    inherit: Option<bool>,
    login: Option<bool>,
    replication: Option<bool>,
    superuser: Option<bool>,
    connlimit: Option<i64>,
    encrypted: Option<Method>,
    password: Option<Password>,
    valid_until: Option<String>,
    groups: Vec<String>,
}

/// A yes-or-no attribute: its argument, its keyword in SQL, its key in a description, its value.
type Flag<'a> = (&'static str, &'static str, &'static str, &'a mut Option<bool>);

impl Attributes {
    fn flags(&mut self) -> [Flag<'_>; 6] {
        [
            ("createdb", "CREATEDB", "can create databases", &mut self.createdb),
            ("inherit", "INHERIT", "inherits privileges", &mut self.inherit),
            ("login", "LOGIN", "can login", &mut self.login),
            ("createroles", "CREATEROLE", "can create roles", &mut self.createroles),
            ("replication", "REPLICATION", "replication", &mut self.replication),
            ("superuser", "SUPERUSER", "superuser", &mut self.superuser),
        ]
    }

    /// `verb` is CREATE or ALTER.
    fn write(mut self, server: &Server, verb: &str, name: &str) -> Result<bool> {
        let role = identifier(name);
        let mut sql = format!("{verb} ROLE {role}");
        for (_, keyword, _, wanted) in self.flags() {
            sql.extend(wanted.map(|is_on| format!(" {}{keyword}", if is_on { "" } else { "NO" })));
        }
        sql.extend(self.connlimit.map(|limit| format!(" CONNECTION LIMIT {limit}")));
        if let Some(password) = self.password.filter(Password::is_given) {
            let method = self.encrypted.map_or_else(|| usual_method(server), Ok)?;
            let verifier = password.verifier(name, method)?;
            sql += &format!(" PASSWORD {}", verifier.as_deref().map_or("NULL".into(), literal));
        }
        sql += &clause("VALID UNTIL", &self.valid_until, literal);
        sql.extend(
            items(&self.groups).map(|group| format!("; GRANT {} TO {role}", identifier(group))),
        );
        server.transact(&sql)
    }

    fn create(self, server: &Server, name: &str, may_log_in: bool) -> Result<bool> {
        Self { login: self.login.or(Some(may_log_in)), ..self }.write(server, "CREATE", name)
    }
}

/// A server that prefers SCRAM usually admits nobody whose password is stored as MD5.
fn usual_method(server: &Server) -> Result<Method> {
    let rows = server.select("SELECT current_setting('password_encryption') AS method")?;
    let is_scram = rows.iter().any(|row| row["method"] == "scram-sha-256");
    Ok(if is_scram { Method::Scram } else { Method::Md5 })
}

/// Only a superuser may read passwords, so they are asked for only when needed.
fn catalog(with_password: bool) -> String {
    let (password, table) = match with_password {
        true => (", 'password', coalesce(rolpassword, '')", "pg_authid"),
        false => ("", "pg_roles"),
    };
    format!(
        "SELECT rolname AS key, json_build_object('superuser', rolsuper,
         'inherits privileges', rolinherit, 'can create roles', rolcreaterole,
         'can create databases', rolcreatedb, 'can update system catalogs', NULL,
         'can login', rolcanlogin, 'replication', rolreplication, 'connections', rolconnlimit,
         'expiry time', nullif(rolvaliduntil, 'infinity')::timestamp(0)::text,
         'defaults variables', (SELECT coalesce(rolconfig::text, '') FROM pg_roles WHERE oid = r.oid)
         {password}, 'groups', ARRAY(SELECT DISTINCT pg_get_userbyid(roleid) FROM pg_auth_members
         WHERE member = r.oid ORDER BY 1)) AS description FROM {table} r"
    )
}

fn description(row: &Value) -> Result<Value> {
    Ok(salt::json::parse(&row["description"].to_string())?)
}

fn find(server: &Server, name: &str, with_password: bool) -> Result<Option<Value>> {
    server.find(&catalog(with_password), name)?.map(|row| description(&row.into())).transpose()
}

fn drop(server: &Server, name: &str) -> Result<bool> {
    server.execute(&format!("DROP ROLE {}", identifier(name)))
}
