//! The fuzz targets. Each takes any bytes, and panics only if it has found a fault.

mod packages;
mod templates;
mod text;
mod wire;

pub type Target = fn(&[u8]);

/// Each has its seeds under its name.
pub const TARGETS: &[(&str, Target)] = &[
    ("archive", packages::archive),
    ("arguments", text::arguments),
    ("codec", wire::codec),
    ("filters", templates::filters),
    ("formula", packages::formula),
    ("jinja", templates::jinja),
    ("manifest", packages::manifest),
    ("regex", text::regex),
    ("target", text::target),
    ("yaml", text::yaml),
    ("zmtp", wire::zmtp),
];
