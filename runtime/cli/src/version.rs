//! What `--version` and `--versions-report` say.

use std::env::consts::ARCH;
use std::sync::LazyLock;

use saltern_engine::SALT_VERSION;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Scripts take the word after the command's name for Salt's version, so that comes first.
pub fn short() -> &'static str {
    static TEXT: LazyLock<String> = LazyLock::new(|| format!("{SALT_VERSION} (Saltern {VERSION})"));
    &TEXT
}

pub fn report() -> String {
    let kernel = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    format!(
        "Salt Version:\n     Salt: {SALT_VERSION}\n  Saltern: {VERSION}\n\n\
         System Versions:\n  machine: {ARCH}\n  release: {}\n",
        kernel.trim()
    )
}
