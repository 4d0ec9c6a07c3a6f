//! Schemas.

use salt::prelude::*;

use crate::server::{DbLogin, Server};
use crate::sql::{clause, identifier};
use crate::state;

const SCHEMAS: &str =
    "SELECT nspname AS key, pg_get_userbyid(nspowner) AS owner, nspacl AS acl FROM pg_namespace";

#[derive(Arguments)]
pub struct Schema {
    /// The database that holds the schema.
    dbname: String,
    /// The schema.
    name: String,
}

impl Schema {
    fn server(&self, login: DbLogin) -> Server {
        login.server(Some(self.dbname.clone()))
    }

    fn find(&self, server: &Server) -> Result<Option<Map>> {
        server.find(SCHEMAS, &self.name)
    }

    fn create(&self, server: &Server, owner: &Option<String>) -> Result<bool> {
        let owner = clause("AUTHORIZATION", owner, identifier);
        server.execute(&format!("CREATE SCHEMA {}{owner}", identifier(&self.name)))
    }

    fn drop(&self, server: &Server) -> Result<bool> {
        server.execute(&format!("DROP SCHEMA {}", identifier(&self.name)))
    }
}

/// Gives the owner and access list of each schema in a database.
#[salt::function]
pub fn schema_list(
    /// The database.
    dbname: String,
    login: DbLogin,
) -> Result<Map> {
    login.server(Some(dbname)).list(SCHEMAS)
}

/// Gives a schema's owner and access list, if it exists.
#[salt::function]
pub fn schema_get(schema: Schema, login: DbLogin) -> Result<Option<Map>> {
    schema.find(&schema.server(login))
}

/// Whether a schema exists.
#[salt::function]
pub fn schema_exists(schema: Schema, login: DbLogin) -> Result<bool> {
    Ok(schema_get(schema, login)?.is_some())
}

/// Creates a schema. False if it exists.
#[salt::function]
pub fn schema_create(
    schema: Schema,
    /// The role that owns it.
    owner: Option<String>,
    login: DbLogin,
) -> Result<bool> {
    let server = schema.server(login);
    Ok(schema.find(&server)?.is_none() && schema.create(&server, &owner)?)
}

/// Drops an empty schema. False if there is none.
#[salt::function]
pub fn schema_remove(schema: Schema, login: DbLogin) -> Result<bool> {
    let server = schema.server(login);
    Ok(schema.find(&server)?.is_some() && schema.drop(&server)?)
}

/// Creates a schema, unless it exists.
#[salt::function]
pub fn present(
    schema: Schema,
    /// The role that owns it, if it has to be created.
    owner: Option<String>,
    login: DbLogin,
) -> Result<Outcome> {
    let (server, Schema { dbname, name }) = (schema.server(login), &schema);
    if state::looked(schema.find(&server))?.is_some() {
        return Ok(Outcome::unchanged(format!(
            "Schema {name} already exists in database {dbname}"
        )));
    }
    let change = state::change(
        format!("Schema {name} is set to be created in database {dbname}."),
        format!("Schema {name} has been created in database {dbname}"),
    );
    state::report(change, name, "Present", || {
        let failure = format!("Failed to create schema {name} in database {dbname}");
        schema.create(&server, &owner).context(failure)
    })
}

/// Drops an empty schema, if it exists.
#[salt::function]
pub fn absent(schema: Schema, login: DbLogin) -> Result<Outcome> {
    let (server, Schema { dbname, name }) = (schema.server(login), &schema);
    if state::looked(schema.find(&server))?.is_none() {
        return Ok(Outcome::unchanged(format!(
            "Schema {name} is not present in database {dbname}, so it cannot be removed"
        )));
    }
    let change = state::change(
        format!("Schema {name} is set to be removed from database {dbname}"),
        format!("Schema {name} has been removed from database {dbname}"),
    );
    state::report(change, name, "Absent", || {
        schema.drop(&server).context(format!("Schema {name} failed to be removed"))
    })
}
