//! Databases.

use salt::prelude::*;

use crate::server::Server;
use crate::sql::{given, identifier, literal};
use crate::state;

#[derive(Arguments)]
pub struct Database {
    /// The database.
    name: String,
    /// Its default character set.
    character_set: Option<String>,
    /// Its default collation.
    collate: Option<String>,
}

impl Database {
    /// `verb` is CREATE or ALTER.
    fn write(&self, server: &Server, verb: &str) -> Result<bool> {
        let mut sql = format!("{verb} DATABASE {}", identifier(&self.name));
        sql.extend(
            given(&self.character_set).map(|set| format!(" CHARACTER SET {}", literal(set))),
        );
        sql.extend(given(&self.collate).map(|collate| format!(" COLLATE {}", literal(collate))));
        server.execute(&sql)
    }
}

/// Newer servers list `utf8` under its other name.
fn canonical(name: &str) -> String {
    name.to_lowercase().replace("utf8mb3", "utf8")
}

pub(crate) fn find(server: &Server, name: &str) -> Result<Option<Map>> {
    let query = format!(
        "SELECT default_character_set_name AS character_set, default_collation_name AS `collate`
         FROM information_schema.schemata WHERE schema_name = {}",
        literal(name)
    );
    Ok(server.select(&query)?.pop())
}

fn drop(server: &Server, name: &str) -> Result<bool> {
    let own = ["mysql", "information_schema", "performance_schema", "sys"];
    ensure!(!own.contains(&name), "the server needs the database {name}");
    server.execute(&format!("DROP DATABASE {}", identifier(name)))
}

/// The names of the databases.
#[salt::function]
pub fn db_list(server: Server) -> Result<Vec<String>> {
    server.column("SHOW DATABASES")
}

/// A database's `character_set` and `collate`, or nothing if it does not exist.
#[salt::function]
pub fn db_get(
    /// The database.
    name: String,
    server: Server,
) -> Result<Map> {
    Ok(find(&server, &name)?.unwrap_or_default())
}

/// Whether a database exists.
#[salt::function]
pub fn db_exists(
    /// The database.
    name: String,
    server: Server,
) -> Result<bool> {
    Ok(find(&server, &name)?.is_some())
}

/// The names of a database's tables. False if it does not exist.
#[salt::function]
pub fn db_tables(
    /// The database.
    name: String,
    server: Server,
) -> Result<Value> {
    Ok(match find(&server, &name)? {
        Some(_) => server.column(&format!("SHOW TABLES IN {}", identifier(&name)))?.into(),
        None => false.into(),
    })
}

/// Creates a database. False if it exists.
#[salt::function]
pub fn db_create(database: Database, server: Server) -> Result<bool> {
    Ok(find(&server, &database.name)?.is_none() && database.write(&server, "CREATE")?)
}

/// Changes a database's default character set or collation.
#[salt::function]
pub fn alter_db(database: Database, server: Server) -> Result<bool> {
    let is_idle = given(&database.character_set).or(given(&database.collate)).is_none();
    Ok(is_idle || database.write(&server, "ALTER")?)
}

/// Drops a database. False if there is none.
#[salt::function]
pub fn db_remove(
    /// The database.
    name: String,
    server: Server,
) -> Result<bool> {
    Ok(find(&server, &name)?.is_some() && drop(&server, &name)?)
}

/// Keeps a database, with its default character set and collation.
#[salt::function]
pub fn present(database: Database, server: Server) -> Result<Outcome> {
    let Database { name, character_set, collate } = &database;
    let Some(before) = state::looked(find(&server, name))? else {
        let comments = [
            format!("Database {name} is not present and needs to be created"),
            format!("The database {name} has been created"),
        ];
        return state::change(comments, name, "Present", || {
            database.write(&server, "CREATE").context(format!("Failed to create database {name}"))
        });
    };
    let wanted = [("collate", collate), ("character_set", character_set)];
    let is_set = |(key, wanted): &(&str, &Option<String>)| {
        given(wanted).is_none_or(|wanted| canonical(wanted) == canonical(&before[*key].to_string()))
    };
    if wanted.iter().all(is_set) {
        return Ok(Outcome::unchanged(format!("Database {name} is already present")));
    }
    Change::new(Map::new())
        .would(format!("Database {name} is going to be updated"))
        .did(format!("Database {name} has been updated"))
        .apply_with(|outcome| {
            database.write(&server, "ALTER")?;
            let now = find(&server, name)?.unwrap_or_default();
            for (key, _) in wanted.into_iter().filter(|(key, _)| before[*key] != now[*key]) {
                outcome.changes.insert(key, map! { "before" => &before[key], "now" => &now[key] });
            }
            Ok(())
        })
}

/// Drops a database, if it exists.
#[salt::function]
pub fn absent(
    /// The database.
    name: String,
    server: Server,
) -> Result<Outcome> {
    let what = format!("Database {name}");
    if state::looked(find(&server, &name))?.is_none() {
        return Ok(Outcome::unchanged(format!("{what} is not present, so it cannot be removed")));
    }
    let comments =
        [format!("{what} is present and needs to be removed"), format!("{what} has been removed")];
    state::change(comments, &name, "Absent", || {
        drop(&server, &name).context(format!("Unable to remove database {name}"))
    })
}
