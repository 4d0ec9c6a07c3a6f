//! The host calls, as Rust would have them. The WIT package documents what each needs and does.

pub mod accounts;
pub mod fs;
pub mod http;
pub mod job;
pub mod log;
pub mod net;
pub mod process;
pub mod regex;
pub mod sources;
pub mod stream;
pub mod system;
pub mod watch;
