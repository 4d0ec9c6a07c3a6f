//! Starts `salt-unity` as `salt-call`.

#[path = "../launcher.rs"]
mod launcher;

use launcher::main;
