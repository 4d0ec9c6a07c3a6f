//! Privileges on objects, and membership of groups.

use salt::prelude::*;

use crate::server::{Login, RunAs, Server, StateLogin};
use crate::sql::{identifier, items, literal};
use crate::state;

salt::choice! {
    pub enum Kind {
        Table = "table", Sequence = "sequence", Function = "function", Schema = "schema",
        Tablespace = "tablespace", Language = "language", Database = "database", Group = "group",
    }
}

impl Kind {
    fn privileges(self) -> &'static str {
        match self {
            Self::Table => "SELECT INSERT UPDATE DELETE TRUNCATE REFERENCES TRIGGER MAINTAIN ALL",
            Self::Sequence => "SELECT UPDATE USAGE ALL",
            Self::Function => "EXECUTE ALL",
            Self::Schema => "USAGE CREATE ALL",
            Self::Tablespace => "CREATE ALL",
            Self::Language => "USAGE ALL",
            Self::Database => "CREATE CONNECT TEMPORARY ALL",
            Self::Group => "",
        }
    }

    fn is_in_schema(self) -> bool {
        matches!(self, Self::Table | Self::Sequence | Self::Function)
    }

    /// Its catalog, the prefix of that catalog's columns, and its letter for `acldefault`.
    fn catalog(self) -> (&'static str, &'static str, char) {
        match self {
            Self::Table => ("pg_class WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND", "rel", 'r'),
            Self::Sequence => ("pg_class WHERE relkind = 'S' AND", "rel", 's'),
            Self::Function => ("pg_proc WHERE prokind <> 'p' AND", "pro", 'f'),
            Self::Schema => ("pg_namespace WHERE", "nsp", 'n'),
            Self::Tablespace => ("pg_tablespace WHERE", "spc", 't'),
            Self::Language => ("pg_language WHERE", "lan", 'l'),
            Self::Database => ("pg_database WHERE", "dat", 'd'),
            Self::Group => unreachable!("a group has members, and no access list"),
        }
    }
}

#[derive(Arguments)]
pub struct Grant {
    /// The role that holds the privileges, or `public`.
    name: String,
    /// The object; a function with its argument types. ALL is every table, sequence or function.
    object_name: String,
    /// The kind of object.
    object_type: Kind,
    /// Privileges such as SELECT, or ALL. A group takes none.
    privileges: Vec<String>,
}

#[derive(Arguments)]
pub struct Place {
    /// The schema of a table, sequence or function.
    #[default("public")]
    prepend: String,
}

/// [`Server`], in the order that Salt's privilege functions have.
#[derive(Arguments)]
pub struct Connection {
    /// The database that holds the object.
    maintenance_db: Option<String>,
    /// The role to connect as.
    user: Option<String>,
    /// The server's host, or the folder of its socket.
    host: Option<String>,
    /// The server's port.
    port: Option<String>,
    /// The password to connect with.
    password: Option<String>,
    account: RunAs,
}

impl Connection {
    fn server(self) -> Server {
        let Self { maintenance_db, user, host, port, password, account } = self;
        Server { login: Login { user, host, port, maintenance_db, password }, account }
    }
}

/// How much of a grant the role has. With no object to hold it on, ALL is held wholly and not at all.
#[derive(Default)]
struct Held {
    wholly: bool,
    partly: bool,
}

impl Grant {
    fn checked_privileges(&self) -> Result<Vec<String>> {
        let (kind, known) = (self.object_type, self.object_type.privileges());
        let wanted = Vec::from_iter(items(&self.privileges).map(str::to_uppercase));
        if kind == Kind::Group {
            ensure!(
                wanted.is_empty(),
                "The privileges option should not be set for object_type group"
            );
        } else {
            ensure!(
                !wanted.is_empty() && wanted.iter().all(|one| known.split(' ').any(|k| k == one)),
                "Invalid privilege(s): {} provided for object {kind}\nhint: it takes {known}",
                self.privileges.join(",")
            );
        }
        Ok(wanted)
    }

    fn is_for_all(&self) -> bool {
        self.object_type.is_in_schema() && self.object_name.eq_ignore_ascii_case("ALL")
    }

    /// An expression for the function's signature. The server parses it, so it stays text.
    fn function(&self, schema: &str) -> String {
        let lookup = if self.object_name.contains('(') { "to_regprocedure" } else { "to_regproc" };
        let name = format!("{}.{}", identifier(schema), self.object_name);
        format!("{lookup}({})::oid::regprocedure", literal(&name))
    }

    /// A query with a row for each object and privilege, whose `held` is null, `f`, or `t` if it
    /// may be passed on.
    fn holdings(&self, schema: &str) -> Result<String> {
        let (kind, wanted) = (self.object_type, self.checked_privileges()?);
        let role_id =
            |name| format!("(SELECT oid FROM pg_roles WHERE rolname = {})", literal(name));
        let holder = if self.name == "public" { "0".into() } else { role_id(&self.name) };
        if kind == Kind::Group {
            let group = role_id(&self.object_name);
            return Ok(format!(
                "SELECT 1, bool_or(admin_option) AS held FROM pg_auth_members
                 WHERE roleid = {group} AND member = {holder}"
            ));
        }
        let (catalog, prefix, letter) = kind.catalog();
        let mut condition = match kind {
            _ if self.is_for_all() => "true".into(),
            Kind::Function => format!("oid = {}", self.function(schema)),
            _ => format!("{prefix}name = {}", literal(&self.object_name)),
        };
        if kind.is_in_schema() {
            condition += &format!(
                " AND {prefix}namespace = to_regnamespace({})",
                literal(&identifier(schema))
            );
        }
        let owner = if kind == Kind::Database { "datdba".into() } else { format!("{prefix}owner") };
        let wanted = literal(&wanted.join(","));
        Ok(format!(
            "SELECT DISTINCT o.oid, possible.privilege_type, (
               SELECT bool_or(is_grantable OR grantee = owner) FROM aclexplode(coalesce(acl, initial))
               WHERE grantee = {holder} AND privilege_type = possible.privilege_type) AS held
             FROM (SELECT oid, {owner} AS owner, {prefix}acl AS acl,
               acldefault('{letter}', {owner}) AS initial FROM {catalog} {condition}) o,
               aclexplode(initial) possible
             WHERE ARRAY['ALL', possible.privilege_type] && string_to_array({wanted}, ',')"
        ))
    }

    fn held(&self, server: &Server, place: &Place, grant_option: bool) -> Result<Held> {
        let rows = server.select(&self.holdings(&place.prepend)?)?;
        let is_enough = |row: &Map| row["held"] == "t" || row["held"] == "f" && !grant_option;
        Ok(Held {
            wholly: (self.is_for_all() || !rows.is_empty()) && rows.iter().all(is_enough),
            partly: rows.iter().any(|row| row["held"] != ""),
        })
    }

    /// What stands between GRANT and TO.
    fn subject(&self, server: &Server, Place { prepend }: &Place) -> Result<String> {
        let (kind, name) = (self.object_type, identifier(&self.object_name));
        let object = match kind {
            Kind::Group => return Ok(name),
            _ if self.is_for_all() => format!("ALL {kind}s IN SCHEMA {}", identifier(prepend)),
            Kind::Function => {
                let query = format!(
                    "SELECT f FROM CAST({} AS text) f WHERE f IS NOT NULL",
                    self.function(prepend)
                );
                let found = server.select(&query)?.pop();
                format!("{kind} {}", found.context(format!("there is no function {name}"))?["f"])
            }
            Kind::Table | Kind::Sequence => format!("{kind} {}.{name}", identifier(prepend)),
            _ => format!("{kind} {name}"),
        };
        Ok(format!("{} ON {object}", self.checked_privileges()?.join(", ")))
    }

    fn give(&self, server: &Server, place: &Place, grant_option: bool) -> Result<bool> {
        let option = match self.object_type {
            _ if !grant_option => "",
            Kind::Group => " WITH ADMIN OPTION",
            _ => " WITH GRANT OPTION",
        };
        let subject = self.subject(server, place)?;
        server.execute(&format!("GRANT {subject} TO {}{option}", identifier(&self.name)))?;
        // The server only warns when the connected role may not pass a privilege on.
        ensure!(
            self.held(server, place, grant_option)?.wholly,
            "the server did not grant them all"
        );
        Ok(true)
    }

    fn take(&self, server: &Server, place: &Place) -> Result<bool> {
        let subject = self.subject(server, place)?;
        server.execute(&format!("REVOKE {subject} FROM {}", identifier(&self.name)))?;
        ensure!(!self.held(server, place, false)?.partly, "another role has granted them too");
        Ok(true)
    }

    fn shown(&self) -> String {
        match self.object_type {
            Kind::Group => self.object_name.clone(),
            _ => self.privileges.join(","),
        }
    }
}

/// Whether a role has itself been granted all of some privileges.
#[salt::function]
pub fn has_privileges(
    grant: Grant,
    /// It must also be able to pass them on.
    grant_option: bool,
    place: Place,
    connection: Connection,
) -> Result<bool> {
    Ok(grant.held(&connection.server(), &place, grant_option)?.wholly)
}

/// Grants privileges. False if the role has them already.
#[salt::function]
pub fn privileges_grant(
    grant: Grant,
    /// Lets the role pass them on.
    grant_option: bool,
    place: Place,
    connection: Connection,
) -> Result<bool> {
    let server = connection.server();
    Ok(!grant.held(&server, &place, grant_option)?.wholly
        && grant.give(&server, &place, grant_option)?)
}

/// Revokes privileges. False if the role has none of them.
#[salt::function]
pub fn privileges_revoke(grant: Grant, place: Place, connection: Connection) -> Result<bool> {
    let server = connection.server();
    Ok(grant.held(&server, &place, false)?.partly && grant.take(&server, &place)?)
}

/// Grants the privileges that a role lacks.
#[salt::function]
pub fn present(
    grant: Grant,
    /// Lets the role pass them on.
    grant_option: bool,
    place: Place,
    login: StateLogin,
) -> Result<Outcome> {
    let (server, name, shown) = (login.server(), &grant.name, grant.shown());
    if state::looked(grant.held(&server, &place, grant_option))?.wholly {
        return Ok(Outcome::unchanged("The requested privilege(s) are already set"));
    }
    let change = state::change(
        format!("The privilege(s): {shown} are set to be granted to {name}"),
        format!("The privilege(s): {shown} have been granted to {name}"),
    );
    state::report(change, name, "Present", || {
        let failure = format!("Failed to grant privilege(s): {shown} to {name}");
        grant.give(&server, &place, grant_option).context(failure)
    })
}

/// Revokes whichever of the privileges a role has.
#[salt::function]
pub fn absent(grant: Grant, place: Place, login: StateLogin) -> Result<Outcome> {
    let (server, name, shown) = (login.server(), &grant.name, grant.shown());
    if !state::looked(grant.held(&server, &place, false))?.partly {
        return Ok(Outcome::unchanged(
            "The requested privilege(s) are not set so cannot be revoked",
        ));
    }
    let change = state::change(
        format!("The privilege(s): {shown} are set to be revoked from {name}"),
        format!("The privilege(s): {shown} have been revoked from {name}"),
    );
    state::report(change, name, "Absent", || {
        let failure = format!("Failed to revoke privilege(s): {shown} from {name}");
        grant.take(&server, &place).context(failure)
    })
}
