//! Runs SQL on a MariaDB or MySQL server.

use salt_mysql_client::query;

salt::state_module!(query::run, query::run_file);
