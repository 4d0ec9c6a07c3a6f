//! What `salt-extend` does: writes a new module's folder, builds it into a component, and runs its
//! tests on the real engine and sandbox. It knows nothing of command lines.

pub mod carried;
pub mod component;
pub mod languages;
mod project;
mod scaffold;
mod testing;
pub mod toolchain;

pub use project::{Built, build};
pub use scaffold::scaffold;
pub use testing::{Verdict, test};
