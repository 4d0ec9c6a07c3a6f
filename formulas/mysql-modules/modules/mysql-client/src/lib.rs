//! The execution functions and states of every module in this package, one file for each kind of
//! object. A module's own crate only names those that it exports.

pub mod database;
pub mod grants;
mod privilege;
pub mod query;
mod server;
mod sql;
mod state;
mod table;
mod tls;
pub mod user;
