//! Loads modules and answers calls
