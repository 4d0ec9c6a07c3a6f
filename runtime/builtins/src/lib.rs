//! The built-in modules and formulas, embedded
