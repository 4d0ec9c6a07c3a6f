//! Databases.

use salt::prelude::*;

use crate::server::{Login, RunAs, Server, StateLogin};
use crate::sql::{clause, differs, given, identifier, literal};
use crate::state;

const DATABASES: &str = r#"SELECT datname AS key, pg_get_userbyid(datdba) AS "Owner",
    pg_encoding_to_char(encoding) AS "Encoding", datcollate AS "Collate", datctype AS "Ctype",
    datacl AS "Access privileges", spcname AS "Tablespace"
    FROM pg_database JOIN pg_tablespace space ON space.oid = dattablespace"#;

#[derive(Arguments)]
pub struct Settings {
    /// The default tablespace.
    tablespace: Option<String>,
    /// The character encoding. It cannot be changed later.
    encoding: Option<String>,
    /// The locale for sorting. It cannot be changed later.
    lc_collate: Option<String>,
    /// The locale for classes of characters. It cannot be changed later.
    lc_ctype: Option<String>,
    /// The role that owns the database.
    owner: Option<String>,
    /// The database to copy.
    template: Option<String>,
}

fn create(server: &Server, name: &str, settings: &Settings) -> Result<bool> {
    let clauses = [
        clause("TABLESPACE", &settings.tablespace, identifier),
        clause("ENCODING", &settings.encoding, literal),
        clause("LC_COLLATE", &settings.lc_collate, literal),
        clause("LC_CTYPE", &settings.lc_ctype, literal),
        clause("OWNER", &settings.owner, identifier),
        clause("TEMPLATE", &settings.template, identifier),
    ];
    server.execute(&format!("CREATE DATABASE {}{}", identifier(name), clauses.concat()))
}

fn alter(
    server: &Server,
    name: &str,
    tablespace: &Option<String>,
    owner: &Option<String>,
) -> Result<bool> {
    let clauses =
        [clause("OWNER TO", owner, identifier), clause("SET TABLESPACE", tablespace, identifier)];
    let clauses = clauses.iter().filter(|clause| !clause.is_empty());
    let statements = clauses.map(|clause| format!("ALTER DATABASE {}{clause};", identifier(name)));
    server.execute(&statements.collect::<String>())
}

/// Ends its sessions first. No privilege is revoked, so a database that cannot go stays usable.
fn drop(server: &Server, name: &str) -> Result<bool> {
    server.execute(&format!(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity \
         WHERE datname = {} AND pid <> pg_backend_pid(); DROP DATABASE {}",
        literal(name),
        identifier(name)
    ))
}

/// The server knows an encoding's other names, such as `UTF-8` and `unicode`.
fn is_encoding(server: &Server, wanted: &str, found: &Value) -> Result<bool> {
    let query = format!("SELECT pg_encoding_to_char(pg_char_to_encoding({})) e", literal(wanted));
    Ok(*found == wanted || server.select(&query)?.iter().any(|row| row["e"] == *found))
}

/// Describes each database.
#[salt::function]
pub fn db_list(server: Server) -> Result<Map> {
    server.list(DATABASES)
}

/// Whether a database exists.
#[salt::function]
pub fn db_exists(
    /// The database.
    name: String,
    server: Server,
) -> Result<bool> {
    Ok(server.find(DATABASES, &name)?.is_some())
}

/// Creates a database.
#[salt::function]
pub fn db_create(
    /// The database.
    name: String,
    login: Login,
    settings: Settings,
    account: RunAs,
) -> Result<bool> {
    create(&Server { login, account }, &name, &settings)
}

/// Changes a database's tablespace or owner.
#[salt::function]
pub fn db_alter(
    /// The database.
    name: String,
    login: Login,
    /// The new default tablespace.
    tablespace: Option<String>,
    /// The new owner.
    owner: Option<String>,
    recursion: Recursion,
    account: RunAs,
) -> Result<bool> {
    recursion.refuse()?;
    alter(&Server { login, account }, &name, &tablespace, &owner)
}

#[derive(Arguments)]
pub struct Recursion {
    /// Not supported.
    owner_recurse: bool,
}

impl Recursion {
    fn refuse(&self) -> Result<()> {
        ensure!(!self.owner_recurse, "the argument 'owner_recurse' is not supported");
        Ok(())
    }
}

/// Ends a database's sessions and drops it.
#[salt::function]
pub fn db_remove(
    /// The database.
    name: String,
    server: Server,
) -> Result<bool> {
    drop(&server, &name)
}

/// Keeps a database, with its owner and tablespace.
#[salt::function]
pub fn present(
    /// The database.
    name: String,
    settings: Settings,
    recursion: Recursion,
    login: StateLogin,
) -> Result<Outcome> {
    let server = login.server();
    let Some(found) = state::looked(server.find(DATABASES, &name))? else {
        return state::create("Database", &name, || create(&server, &name, &settings));
    };
    let Settings { tablespace, encoding, lc_collate, lc_ctype, owner, .. } = settings;
    let has_encoding = given(&encoding)
        .map_or(Ok(true), |wanted| is_encoding(&server, wanted, &found["Encoding"]))?;
    ensure!(
        has_encoding
            && !differs(&lc_collate, &found["Collate"])
            && !differs(&lc_ctype, &found["Ctype"]),
        "Database {name} has wrong parameters which couldn't be changed on fly."
    );
    if differs(&owner, &found["Owner"]) {
        recursion.refuse()?;
    } else if !differs(&tablespace, &found["Tablespace"]) {
        return state::already_present("Database", &name);
    }
    let change = state::change(
        format!("Database {name} exists, but parameters need to be changed"),
        format!("Parameters for database {name} have been changed"),
    );
    state::report(change, &name, "Parameters changed", || {
        alter(&server, &name, &tablespace, &owner)
            .context(format!("Failed to change parameters for database {name}"))
    })
}

/// Ends a database's sessions and drops it, if it exists.
#[salt::function]
pub fn absent(
    /// The database.
    name: String,
    login: StateLogin,
) -> Result<Outcome> {
    let server = login.server();
    state::remove("Database", &name, server.find(DATABASES, &name), || drop(&server, &name))
}
