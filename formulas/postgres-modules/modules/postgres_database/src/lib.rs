//! Keeps PostgreSQL databases.

use salt_postgres_client::database;

salt::state_module!(database::present, database::absent);
