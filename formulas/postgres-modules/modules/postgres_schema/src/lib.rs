//! Keeps PostgreSQL schemas.

use salt_postgres_client::schema;

salt::state_module!(schema::present, schema::absent);
