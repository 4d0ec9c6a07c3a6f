//! Keeps PostgreSQL tablespaces.

use salt_postgres_client::tablespace;

salt::state_module!(tablespace::present, tablespace::absent);
