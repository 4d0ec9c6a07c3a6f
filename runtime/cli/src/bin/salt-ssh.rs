//! Starts `salt-unity` as `salt-ssh`.

#[path = "../launcher.rs"]
mod launcher;

use launcher::main;
