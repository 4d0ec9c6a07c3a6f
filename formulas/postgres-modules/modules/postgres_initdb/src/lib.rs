//! Creates PostgreSQL data directories.

salt::state_module!(salt_postgres_client::datadir::present);
