//! Keeps MariaDB and MySQL grants.

use salt_mysql_client::grants;

salt::state_module!(grants::present, grants::absent);
