//! The execution functions, a file for each family.

pub mod change;
pub mod inspect;
pub mod names;
