//! A file per command. Each `main` takes the whole command line, starting with the command's name.

pub mod call;
pub mod extend;
pub mod spm;
