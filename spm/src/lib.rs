//! Packages: building them, signed repositories, and what is installed.
//!
//! It knows nothing of running states or modules. Built-in modules and formulas are passed in.

#[allow(dead_code)]
mod disk;
#[allow(dead_code)]
mod generation;
#[allow(dead_code)]
mod paths;

use saltern_core::Diagnostic;
use saltern_core::config::Config;

pub use generation::Installed;

/// The installed packages' roots, which stay whole for as long as the result lives.
///
/// It reads one small file, and creates nothing.
pub fn installed(config: &Config) -> Result<Installed, Diagnostic> {
    Installed::open(&paths::Paths::new(config.root_dir()))
        .map_err(|error| Diagnostic::new(format!("{error:#}")))
}

/// The files of the `builtin` repository, by paths such as `nginx-formula/FORMULA`.
pub type FormulaFiles = &'static [(&'static str, &'static [u8])];
