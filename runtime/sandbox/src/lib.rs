//! Runs modules as WebAssembly components
