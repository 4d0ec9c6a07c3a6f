//! Keeps PostgreSQL users.

use salt_postgres_client::role::states;

salt::state_module!(states::user_present as "present", states::user_absent as "absent");
