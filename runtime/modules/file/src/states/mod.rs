//! The states, a file for each family.

pub mod accumulated;
mod clean;
mod contents;
pub mod directory;
mod install;
pub mod links;
pub mod managed;
pub mod presence;
pub mod recurse;
