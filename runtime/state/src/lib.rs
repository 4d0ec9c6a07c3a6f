//! Compiles and runs Salt states
