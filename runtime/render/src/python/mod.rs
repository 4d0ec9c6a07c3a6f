//! What Python does with values: operators, lookups, methods, formatting and calls.

pub mod access;
pub mod call;
pub mod collections;
pub mod format;
pub mod number;
pub mod operators;
pub mod print;
pub mod strings;
pub mod written;
