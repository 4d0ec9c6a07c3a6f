//! Where packages come from: signed repositories in their order, then `builtin`.

pub mod builtin;
mod client;
pub mod index;
mod keys;
pub mod list;
mod publish;
mod transport;

pub use client::Client;
pub use publish::Publish;

use anyhow::Result;

/// Below a repository's URL, beside the archives.
const METADATA: &str = "metadata";
/// The file whose hash users pin. Later roots are reached from it, each signed by the one before.
const FIRST_ROOT: &str = "1.root.json";

/// tough is asynchronous, and spm is not.
fn runtime() -> Result<tokio::runtime::Runtime> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?)
}

fn root_pin(first_root: &[u8]) -> String {
    format!("sha256:{}", crate::disk::sha256(first_root))
}
