//! OpenSSH's key files, for the `ssh`, `ssh_auth` and `ssh_known_hosts` modules.
//!
//! These files lie in users' homes and are edited as root. So no program is ever given their paths:
//! only the host reads and writes them, and it follows no user's link to what that user does not own.

pub mod authorized;
mod file;
pub mod key;
pub mod known_hosts;
