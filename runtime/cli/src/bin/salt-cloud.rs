//! Starts `salt-unity` as `salt-cloud`.

#[path = "../launcher.rs"]
mod launcher;

use launcher::main;
