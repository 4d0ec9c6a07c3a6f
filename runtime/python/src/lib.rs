//! A build script that puts `salt_python.wasm` beside the program. It holds no code, and no crate
//! depends on it, so a new component never relinks the program.
