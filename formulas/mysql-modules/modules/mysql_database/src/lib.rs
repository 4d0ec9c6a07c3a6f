//! Keeps MariaDB and MySQL databases.

use salt_mysql_client::database;

salt::state_module!(database::present, database::absent);
