//! Grants of privileges to accounts.

use salt::prelude::*;

use crate::privilege::{self, ALL, GRANT_OPTION, Line, Privileges};
use crate::server::Server;
use crate::user::Account;
use crate::{state, tls};

#[derive(Arguments)]
pub struct Grant {
    /// Privileges, such as `select,insert` or `all privileges`.
    grant: Vec<String>,
    /// What they are on: `*.*`, `DATABASE.*` or `DATABASE.TABLE`.
    database: String,
    account: Account,
    /// Includes the right to pass them on.
    grant_option: bool,
    /// False takes `_` in `DATABASE.*` as a wildcard, and allows backticks around a name.
    #[default(true)]
    escape: bool,
}

/// What an account has on a grant's target.
struct Held {
    row: Map,
    lines: Vec<Line>,
}

fn lines(server: &Server, account: &Account) -> Result<Vec<Line>> {
    let lines = server.column(&format!("SHOW GRANTS FOR {}", account.sql()))?;
    lines.iter().map(|line| Line::parse(line)).collect()
}

/// MySQL 8 never shows ALL on `*.*`, but each privilege that it stands for.
fn fold_into_all(server: &Server, lines: &mut [Line]) -> Result<()> {
    let mut every = privilege::parse(&server.column("SHOW PRIVILEGES")?.join(","))?;
    every.retain(|one| one != "PROXY" && one != GRANT_OPTION);
    if every.iter().all(|one| lines.iter().any(|line| line.covers(one))) {
        for line in lines {
            line.privileges.retain(|one| one == GRANT_OPTION);
            line.privileges.insert(ALL.into());
        }
    }
    Ok(())
}

/// ALL must stand alone, so it gets a statement of its own.
fn statements(privileges: &Privileges, form: impl Fn(&str) -> String) -> String {
    let (alone, others): (Vec<_>, Vec<_>) =
        privileges.iter().map(String::as_str).partition(|one| *one == ALL);
    let lists = [alone, others].into_iter().filter(|list| !list.is_empty());
    lists.map(|list| form(&list.join(", ")) + ";\n").collect()
}

impl Grant {
    fn privileges(&self) -> Result<Privileges> {
        let mut privileges = privilege::parse(&self.grant.join(","))?;
        privileges.extend(self.grant_option.then(|| GRANT_OPTION.into()));
        Ok(privileges)
    }

    fn target(&self) -> Result<String> {
        privilege::target(&self.database, self.escape)
    }

    /// None if there is no such account.
    fn held(&self, server: &Server) -> Result<Option<Held>> {
        let target = self.target()?;
        let Some(row) = self.account.find(server)? else { return Ok(None) };
        let mut lines = lines(server, &self.account)?;
        // A grant on `a_b.*` covers `a\_b.*` too.
        lines.retain(|line| line.target == target || line.target == target.replace("\\_", "_"));
        if target == "*.*" && !lines.iter().any(|line| line.covers(ALL)) {
            fold_into_all(server, &mut lines)?;
        }
        Ok(Some(Held { row, lines }))
    }

    /// The SQL that gives the account what it lacks. Empty if that is nothing.
    fn additions(&self, held: &Held, ssl_option: &Option<Value>, is_exact: bool) -> Result<String> {
        let (wanted, target, account) = (self.privileges()?, self.target()?, self.account.sql());
        let grant = statements(&wanted, |list| format!("GRANT {list} ON {target} TO {account}"));
        let mut sql = String::new();
        if let Some(requirement) = tls::missing_requirement(ssl_option, &held.row)? {
            sql += &format!("ALTER USER {account} REQUIRE {requirement};\n");
        }
        let is_surplus =
            |one: &String| !wanted.contains(one) && (one == GRANT_OPTION || !wanted.contains(ALL));
        let surplus = if is_exact { self.revoke(held, is_surplus) } else { String::new() };
        if !surplus.is_empty() {
            // Granting first finds a bad privilege before any is lost; revoking may take too much.
            sql += &format!("{grant}{surplus}{grant}");
        } else if !wanted.iter().all(|one| held.lines.iter().any(|line| line.covers(one))) {
            sql += &grant;
        }
        Ok(sql)
    }

    fn revoke_from(&self, line: &Line, privileges: &Privileges) -> String {
        let (target, account) = (&line.target, self.account.sql());
        statements(privileges, |list| format!("REVOKE {list} ON {target} FROM {account}"))
    }

    fn revoke(&self, held: &Held, is_unwanted: impl Fn(&String) -> bool) -> String {
        let unwanted =
            |line: &Line| line.privileges.iter().filter(|one| is_unwanted(one)).cloned().collect();
        held.lines.iter().map(|line| self.revoke_from(line, &unwanted(line))).collect()
    }

    /// The SQL that takes away whichever of the privileges the account has.
    fn removals(&self, held: Option<Held>) -> Result<String> {
        let listed = self.privileges()?;
        let revoke = |line: &Line| {
            let has_any = line.privileges.iter().any(|one| one != GRANT_OPTION);
            let is_held = |one: &&String| line.covers(one) || *one == ALL && has_any;
            self.revoke_from(line, &listed.iter().filter(is_held).cloned().collect())
        };
        Ok(held.iter().flat_map(|held| &held.lines).map(revoke).collect())
    }

    /// A GRANT would create a missing account, with no password.
    fn add(&self, server: &Server, sql: Option<String>) -> Result<bool> {
        server.execute(&sql.context(format!("there is no user {}", self.account))?)
    }

    fn shown(&self, preposition: &str) -> String {
        format!("{} on {} {preposition} {}", self.grant.join(","), self.database, self.account)
    }
}

/// An account's grants, without its password's hash. False if there is no such account.
#[salt::function]
pub fn user_grants(account: Account, server: Server) -> Result<Value> {
    Ok(match account.find(&server)? {
        Some(_) => lines(&server, &account)?.into_iter().map(|line| line.shown).collect(),
        None => false.into(),
    })
}

/// Whether an account has all of some privileges, granted on that very target.
#[salt::function]
pub fn grant_exists(grant: Grant, server: Server) -> Result<bool> {
    let Some(held) = grant.held(&server)? else { return Ok(false) };
    Ok(grant.additions(&held, &None, false)?.is_empty())
}

/// Grants privileges to an account.
#[salt::function]
pub fn grant_add(
    grant: Grant,
    /// What its connections need: a list of `SSL`, `X509`, `SUBJECT`, `ISSUER` or `CIPHER` mappings.
    ssl_option: Option<Value>,
    server: Server,
) -> Result<bool> {
    let sql = grant.held(&server)?.map(|held| grant.additions(&held, &ssl_option, false));
    grant.add(&server, sql.transpose()?)
}

/// Revokes privileges. False if the account has none of them.
#[salt::function]
pub fn grant_revoke(grant: Grant, server: Server) -> Result<bool> {
    let sql = grant.removals(grant.held(&server)?)?;
    Ok(!sql.is_empty() && server.execute(&sql)?)
}

/// Grants the privileges that an account lacks.
#[salt::function]
pub fn present(
    /// A label for the grant.
    name: String,
    grant: Grant,
    /// Also revokes the account's other privileges on that target.
    revoke_first: bool,
    /// What its connections need: a list of `SSL`, `X509`, `SUBJECT`, `ISSUER` or `CIPHER` mappings.
    ssl_option: Option<Value>,
    server: Server,
) -> Result<Outcome> {
    let (held, what) = (state::looked(grant.held(&server))?, grant.shown("to"));
    let sql = held.map(|held| grant.additions(&held, &ssl_option, revoke_first)).transpose()?;
    if sql.as_deref() == Some("") {
        return Ok(Outcome::unchanged(format!("Grant {what} is already present")));
    }
    let comments = [
        format!("MySQL grant {name} is set to be created"),
        format!("Grant {what} has been added"),
    ];
    state::change(comments, &name, "Present", || {
        grant.add(&server, sql).context(format!("Failed to grant {what}"))
    })
}

/// Revokes whichever of the privileges an account has.
#[salt::function]
pub fn absent(
    /// A label for the grant.
    name: String,
    grant: Grant,
    server: Server,
) -> Result<Outcome> {
    let sql = grant.removals(state::looked(grant.held(&server))?)?;
    if sql.is_empty() {
        let what = grant.shown("to");
        return Ok(Outcome::unchanged(format!(
            "Grant {what} is not present, so it cannot be revoked"
        )));
    }
    let what = grant.shown("for");
    let comments = [
        format!("MySQL grant {name} is set to be revoked"),
        format!("Grant {what} has been revoked"),
    ];
    state::change(comments, &name, "Absent", || {
        server.execute(&sql).context(format!("Unable to revoke grant {what}"))
    })
}
