//! Extensions.

use salt::prelude::*;

use crate::server::{Server, StateLogin};
use crate::sql::{clause, differs, given, identifier, literal};
use crate::state;

const AVAILABLE: &str = "SELECT name AS key, * FROM pg_available_extensions";
const INSTALLED: &str = "SELECT extname AS key, e.*, nspname AS schema_name
    FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace";

#[derive(Arguments)]
pub struct Wanted {
    /// The extension.
    name: String,
    /// Has no effect: an extension that exists is never created again.
    _if_not_exists: bool,
    /// The schema for its objects. One that can be moved is moved there.
    schema: Option<String>,
    /// Its version. An older one is updated.
    ext_version: Option<String>,
    /// The version of loose objects to adopt. PostgreSQL 13 removed this.
    from_version: Option<String>,
}

fn numbers(version: &str) -> Vec<u64> {
    version.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
}

impl Wanted {
    /// Empty if there is nothing to do.
    fn statements(&self, found: Option<&Map>) -> String {
        let (name, Self { schema, ext_version, .. }) = (identifier(&self.name), self);
        let Some(found) = found else {
            let clauses = [
                clause("SCHEMA", schema, identifier),
                clause("VERSION", ext_version, literal),
                clause("FROM", &self.from_version, literal),
            ];
            return format!("CREATE EXTENSION {name}{}", clauses.concat());
        };
        let mut sql = String::new();
        if found["extrelocatable"] == "t" && differs(schema, &found["schema_name"]) {
            sql += &format!("ALTER EXTENSION {name}{};", clause("SET SCHEMA", schema, identifier));
        }
        let installed = numbers(&found["extversion"].to_string());
        if given(ext_version).is_some_and(|version| installed < numbers(version)) {
            sql += &format!("ALTER EXTENSION {name}{};", clause("UPDATE TO", ext_version, literal));
        }
        sql
    }
}

#[derive(Arguments)]
pub struct Unwanted {
    /// The extension.
    name: String,
    /// Has no effect: a missing extension is never an error.
    _if_exists: bool,
    /// Fails if anything depends on it, whatever `cascade` says.
    restrict: bool,
    /// Also drops what depends on it, such as columns of its types.
    cascade: bool,
}

impl Unwanted {
    fn drop(&self, server: &Server) -> Result<bool> {
        let reach = if self.cascade && !self.restrict { "CASCADE" } else { "RESTRICT" };
        server.execute(&format!("DROP EXTENSION IF EXISTS {} {reach}", identifier(&self.name)))
    }
}

/// Describes each extension that can be installed.
#[salt::function]
pub fn available_extensions(server: Server) -> Result<Map> {
    server.list(AVAILABLE)
}

/// Describes each extension of the database.
#[salt::function]
pub fn installed_extensions(server: Server) -> Result<Map> {
    server.list(INSTALLED)
}

/// Whether an extension can be installed.
#[salt::function]
pub fn is_available_extension(
    /// The extension.
    name: String,
    server: Server,
) -> Result<bool> {
    Ok(server.find(AVAILABLE, &name)?.is_some())
}

/// Whether the database has an extension.
#[salt::function]
pub fn is_installed_extension(
    /// The extension.
    name: String,
    server: Server,
) -> Result<bool> {
    Ok(server.find(INSTALLED, &name)?.is_some())
}

/// Installs, moves or updates an extension.
#[salt::function]
pub fn create_extension(wanted: Wanted, server: Server) -> Result<bool> {
    server.transact(&wanted.statements(server.find(INSTALLED, &wanted.name)?.as_ref()))
}

/// Drops an extension.
#[salt::function]
pub fn drop_extension(unwanted: Unwanted, server: Server) -> Result<bool> {
    unwanted.drop(&server)
}

/// Keeps an extension in the database `maintenance_db`.
#[salt::function]
pub fn present(wanted: Wanted, login: StateLogin) -> Result<Outcome> {
    let (server, name) = (login.server(), &wanted.name);
    let found = state::looked(server.find(INSTALLED, name))?;
    let statements = wanted.statements(found.as_ref());
    if statements.is_empty() {
        return state::already_present("Extension", name);
    }
    let (verb, word) =
        if found.is_some() { ("upgrade", "Upgraded") } else { ("install", "Installed") };
    let done = word.to_lowercase();
    let change = state::change(
        format!("Extension {name} is set to be {done}"),
        format!("The extension {name} has been {done}"),
    );
    state::report(change, name, word, || {
        server.transact(&statements).context(format!("Failed to {verb} extension {name}"))
    })
}

/// Drops an extension from the database `maintenance_db`, if it is there.
#[salt::function]
pub fn absent(unwanted: Unwanted, login: StateLogin) -> Result<Outcome> {
    let (server, name) = (login.server(), &unwanted.name);
    state::remove("Extension", name, server.find(INSTALLED, name), || unwanted.drop(&server))
}
