//! Starts `salt-unity` as `salt-syndic`.

#[path = "../launcher.rs"]
mod launcher;

use launcher::main;
