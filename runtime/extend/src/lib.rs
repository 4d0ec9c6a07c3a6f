//! Scaffolds, builds and tests modules
