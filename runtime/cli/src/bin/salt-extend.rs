//! Starts `salt-unity` as `salt-extend`.

#[path = "../launcher.rs"]
mod launcher;

use launcher::main;
