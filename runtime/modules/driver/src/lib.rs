//! What the built-in drivers share: how the pillar declares their devices. It knows no protocol.

mod settings;

pub use settings::{Settings, hosts};
