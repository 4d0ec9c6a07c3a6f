//! Where packages come from: repositories in their order, then `builtin`.
//!
//! To install, [`Client::refresh`] gives a repository's index, and [`download`] its packages.
//! Without a network, [`index::Verified`] has the last index, and `Spm::cache` the archives by hash.

pub mod builtin;
pub mod cache;
mod check;
mod client;
mod download;
mod expiry;
pub mod index;
mod keys;
pub mod list;
mod listing;
mod publish;
mod signed;
mod transport;
mod unsigned;

use std::sync::OnceLock;

pub use client::Client;
pub use download::download;
pub use publish::{Publish, Task};
pub use unsigned::formula_as_text;

use anyhow::Result;
use tokio::runtime::{Builder, Runtime};

/// Below a repository's URL, beside the archives.
const METADATA: &str = "metadata";
/// The file whose hash users pin. Later roots are reached from it, each signed by the one before.
const FIRST_ROOT: &str = "1.root.json";
const TIMESTAMP: &str = "timestamp.json";
const NEVER_SIGNED: &str = "it has no signed index\nhint: `spm create_repo` makes one";

/// tough is asynchronous, and spm is not. There is one runtime, as open connections belong to it.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    RUNTIME
        .get_or_init(|| Builder::new_current_thread().enable_all().build())
        .as_ref()?
        .block_on(work)
}

fn root_pin(first_root: &[u8]) -> String {
    format!("sha256:{}", crate::disk::sha256(first_root))
}

fn root_name(version: impl std::fmt::Display) -> String {
    format!("{version}.root.json")
}
