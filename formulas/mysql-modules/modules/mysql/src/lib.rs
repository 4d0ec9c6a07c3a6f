//! Queries and manages a MariaDB or MySQL server.

use salt_mysql_client::{database, grants, query, user};

salt::execution_module!(
    query::version,
    query::query,
    database::db_list,
    database::db_get,
    database::db_exists,
    database::db_tables,
    database::db_create,
    database::alter_db,
    database::db_remove,
    user::user_list,
    user::user_info,
    user::user_exists,
    user::user_create,
    user::user_chpass,
    user::user_remove,
    grants::user_grants,
    grants::grant_exists,
    grants::grant_add,
    grants::grant_revoke,
);
