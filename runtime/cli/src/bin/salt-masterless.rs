//! Starts `salt-unity` as `salt-masterless`.

#[path = "../launcher.rs"]
mod launcher;

use launcher::main;
