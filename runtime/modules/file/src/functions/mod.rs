//! The execution functions, a file for each family.

pub mod change;
pub mod find;
pub mod inspect;
pub mod names;
pub mod text;
