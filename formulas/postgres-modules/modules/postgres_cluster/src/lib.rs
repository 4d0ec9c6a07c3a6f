//! Keeps Debian's PostgreSQL clusters.

use salt_postgres_client::cluster;

salt::state_module!(cluster::present, cluster::absent);
