//! Keeps MariaDB and MySQL accounts.

use salt_mysql_client::user;

salt::state_module!(user::present, user::absent);
