//! Starts `salt-unity` as `salt-api`.

#[path = "../launcher.rs"]
mod launcher;

use launcher::main;
