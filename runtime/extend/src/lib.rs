//! What `salt-extend` does: writes a new module's folder, builds it into a component, and calls and
//! tests it on the real engine and sandbox. It knows nothing of command lines.

pub mod carried;
pub mod component;
mod inspect;
pub mod languages;
mod project;
mod scaffold;
mod testing;
pub mod toolchain;
mod watch;
mod workbench;

pub use inspect::inspect;
pub use project::{Built, build};
pub use scaffold::{Scaffold, check_name, kind_named, kind_word};
pub use testing::{Tests, Verdict};
pub use watch::Snapshot;
pub use workbench::{Action, DRIVERS, Invocation, Setting, Workbench};
