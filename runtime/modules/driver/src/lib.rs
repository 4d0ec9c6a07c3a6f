//! What the built-in drivers share: how the pillar declares their devices, and a client of JSON
//! over HTTP. It knows no particular device.

mod api;
mod base_url;
mod settings;

pub use api::{Api, Response};
pub use settings::{Settings, hosts};
