//! Starts `salt-unity` as `spm`.

#[path = "../launcher.rs"]
mod launcher;

use launcher::main;
