//! A file per command. Each `main` takes the whole command line, starting with the command's name.

pub mod api;
pub mod call;
pub mod cloud;
pub mod cp;
pub mod daemon;
pub mod extend;
pub mod key;
pub mod master;
pub mod masterless;
pub mod minion;
pub mod proxy;
pub mod run;
pub mod salt;
pub mod signals;
pub mod spm;
pub mod ssh;
pub mod syndic;
pub mod targeting;
pub mod usage;
