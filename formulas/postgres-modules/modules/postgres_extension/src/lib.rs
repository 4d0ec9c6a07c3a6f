//! Keeps PostgreSQL extensions.

use salt_postgres_client::extension;

salt::state_module!(extension::present, extension::absent);
