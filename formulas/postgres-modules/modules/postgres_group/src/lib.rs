//! Keeps PostgreSQL groups.

use salt_postgres_client::role::states;

salt::state_module!(states::group_present as "present", states::group_absent as "absent");
