//! The states, a file for each family.

pub mod accumulated;
pub mod adding;
mod clean;
mod contents;
pub mod directory;
pub mod editing;
mod install;
pub mod links;
pub mod managed;
pub mod moving;
pub mod presence;
pub mod recurse;
pub mod serialize;
