//! Tablespaces.

use salt::prelude::*;

use crate::server::{Server, StateLogin};
use crate::sql::{clause, differs, identifier, literal};
use crate::state;

const TABLESPACES: &str = r#"SELECT spcname AS key, pg_get_userbyid(spcowner) AS "Owner",
    spcacl AS "ACL", spcoptions AS "Opts", pg_tablespace_location(oid) AS "Location"
    FROM pg_tablespace"#;

#[derive(Arguments)]
pub struct Settings {
    /// Settings such as `seq_page_cost`.
    options: Map,
    /// The role that owns the tablespace.
    owner: Option<String>,
}

/// ` KEYWORD (name = value, ...)`, or nothing if there are no options.
fn options_clause(keyword: &str, options: &Map) -> String {
    let pair = |(name, value): (&Value, &Value)| {
        format!("{} = {}", identifier(&name.to_string()), literal(&value.to_string()))
    };
    let pairs = Vec::from_iter(options.iter().map(pair)).join(", ");
    clause(keyword, &Some(pairs), |pairs| format!("({pairs})"))
}

fn create(server: &Server, name: &str, location: &str, settings: &Settings) -> Result<bool> {
    server.execute(&format!(
        "CREATE TABLESPACE {}{} LOCATION {}{}",
        identifier(name),
        clause("OWNER", &settings.owner, identifier),
        literal(location),
        options_clause("WITH", &settings.options)
    ))
}

fn drop(server: &Server, name: &str) -> Result<bool> {
    server.execute(&format!("DROP TABLESPACE {}", identifier(name)))
}

/// Describes each tablespace.
#[salt::function]
pub fn tablespace_list(server: Server) -> Result<Map> {
    server.list(TABLESPACES)
}

/// Whether a tablespace exists.
#[salt::function]
pub fn tablespace_exists(
    /// The tablespace.
    name: String,
    server: Server,
) -> Result<bool> {
    Ok(server.find(TABLESPACES, &name)?.is_some())
}

/// Creates a tablespace.
#[salt::function]
pub fn tablespace_create(
    /// The tablespace.
    name: String,
    /// An empty folder that the server's user owns.
    location: String,
    settings: Settings,
    server: Server,
) -> Result<bool> {
    create(&server, &name, &location, &settings)
}

/// Drops an empty tablespace.
#[salt::function]
pub fn tablespace_remove(
    /// The tablespace.
    name: String,
    server: Server,
) -> Result<bool> {
    drop(&server, &name)
}

/// Keeps a tablespace, with its owner and options.
#[salt::function]
pub fn present(
    /// The tablespace.
    name: String,
    /// An empty folder that the server's user owns. It cannot be changed later.
    directory: String,
    settings: Settings,
    login: StateLogin,
) -> Result<Outcome> {
    let server = login.server();
    let Some(found) = state::looked(server.find(TABLESPACES, &name))? else {
        return state::create("Tablespace", &name, || {
            create(&server, &name, &directory, &settings)
        });
    };
    let location = found["Location"].to_string();
    ensure!(
        std::path::Path::new(&location) == std::path::Path::new(&directory),
        "Tablespace {name} is at {location}, and cannot be moved"
    );
    let (Settings { mut options, owner }, set) = (settings, found["Opts"].to_string());
    options.retain(|key, value| !set.split(['{', ',', '}']).any(|o| o == format!("{key}={value}")));
    let alter = format!("ALTER TABLESPACE {}", identifier(&name));
    let (mut sql, mut changes) = (String::new(), Map::new());
    if differs(&owner, &found["Owner"]) {
        sql += &format!("{alter}{};", clause("OWNER TO", &owner, identifier));
        changes.insert("owner", owner);
    }
    let (would, did) = if !options.is_empty() {
        sql += &format!("{alter}{};", options_clause("SET", &options));
        changes.insert("options", options);
        ("options to be altered", "opts changed")
    } else if !changes.is_empty() {
        ("owner to be altered", "owner changed")
    } else {
        return state::already_present("Tablespace", &name);
    };
    let change =
        state::change(format!("Tablespace {name} {would}"), format!("Tablespace {name} {did}"));
    state::report(change, &name, changes, || server.transact(&sql))
}

/// Drops an empty tablespace, if it exists.
#[salt::function]
pub fn absent(
    /// The tablespace.
    name: String,
    login: StateLogin,
) -> Result<Outcome> {
    let server = login.server();
    state::remove("Tablespace", &name, server.find(TABLESPACES, &name), || drop(&server, &name))
}
