//! The execution functions and states of every module in this package, one file for each kind of
//! object. A module's own crate only names those that it exports.

pub mod cluster;
pub mod database;
pub mod datadir;
pub mod extension;
mod password;
pub mod privileges;
pub mod role;
pub mod schema;
pub mod server;
mod sql;
mod state;
pub mod tablespace;
