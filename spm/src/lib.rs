//! Packages, repositories and the install database
