//! The messages themselves, apart from any socket. Both ends, the tests and the load generator
//! build and read them here.

pub mod direct;
pub mod handshake;
pub mod salt;
