//! Keeps PostgreSQL privileges.

use salt_postgres_client::privileges;

salt::state_module!(privileges::present, privileges::absent);
