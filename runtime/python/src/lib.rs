//! The component that runs Salt's Python modules, which the build script also puts beside the program.
//! Only `salt-python-wasm` links it, so that the program itself stays small.

/// Empty if it could not be built.
pub static COMPONENT: [u8; include_bytes!(env!("COMPONENT")).len()] =
    *include_bytes!(env!("COMPONENT"));
