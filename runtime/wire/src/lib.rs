//! Salt's protocol, version 3 in ZeroMQ's framing, and the keys that it rests on.
//!
//! It knows who sent a message and that it is fresh. It knows nothing of what a job means.

pub mod client;
pub mod codec;
pub mod crypto;
pub mod keys;
pub mod local;
pub mod protocol;
pub mod server;
mod socket;
pub mod zmtp;
