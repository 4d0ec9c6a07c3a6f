//! A module's manifest: its name and what it may do, readable without running it.

use serde::Deserialize;
use wasmparser::{Parser, Payload};

use crate::permissions::Permissions;
use crate::{Diagnostic, ModuleKind, text};

/// The custom section of a component that holds its manifest, as YAML.
pub const SECTION: &str = "salt:manifest";
/// The file beside a module's source that becomes that section.
pub const FILE_NAME: &str = "manifest.yaml";
/// The WIT package, and the version of it that this release implements.
pub const WIT_PACKAGE: &str = "salt:module";
pub const WIT_VERSION: &str = "1.0.0";

const FORMAT: u32 = 1;
const MAX_MANIFEST_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    format: u32,
    /// The first part of its functions' names.
    pub name: String,
    /// One line on what the module is for.
    #[serde(default)]
    pub summary: String,
    #[serde(default)]
    pub permissions: Permissions,
}

/// What a component says of itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Inspection {
    pub manifest: Manifest,
    pub kinds: Vec<ModuleKind>,
}

/// A module compiled into the program.
#[derive(Debug)]
pub struct Builtin {
    pub name: &'static str,
    pub kinds: &'static [ModuleKind],
    /// As YAML.
    pub manifest: &'static str,
    /// Machine code made by this release's own build.
    pub precompiled: &'static [u8],
}

impl Manifest {
    pub fn parse(yaml: &str) -> Result<Self, Diagnostic> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let invalid =
            |reason: &dyn std::fmt::Display| Diagnostic::new(format!("invalid manifest: {reason}"));
        if yaml.len() > MAX_MANIFEST_BYTES {
            return Err(invalid(&"it is larger than 64 KiB"));
        }
        let yaml = yaml.as_bytes();
        let parsed = text::parse_yaml::<Self>(yaml);
        // A newer format explains whatever else could not be read.
        let format = match &parsed {
            Ok(manifest) => manifest.format,
            Err(_) => text::parse_yaml::<Versioned>(yaml).map_or(FORMAT, |found| found.format),
        };
        if format != FORMAT {
            return Err(invalid(&format!(
                "it has format {format}, and this Saltern reads format {FORMAT}"
            )));
        }
        let manifest = parsed.map_err(|error| invalid(&error))?;
        check_module_name(&manifest.name).map_err(|reason| invalid(&reason))?;
        Ok(manifest)
    }
}

pub fn check_module_name(name: &str) -> Result<(), String> {
    let is_valid = name.len() <= 64
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    is_valid.then_some(()).ok_or_else(|| {
        format!(
            "{name:?} is not a module name: use up to 64 of a-z, 0-9 and _, starting with a letter"
        )
    })
}

/// Reads a component's manifest and kinds, and checks that this release can run it.
pub fn inspect(wasm: &[u8]) -> Result<Inspection, Diagnostic> {
    let malformed = |error| Diagnostic::new(format!("malformed WebAssembly: {error}"));
    if !Parser::is_component(wasm) {
        return Err(Diagnostic::new("not a WebAssembly component")
            .hint("build it with `salt-extend build`"));
    }
    let (mut manifests, mut kinds, mut depth) = (Vec::new(), Vec::new(), 0);
    for payload in Parser::new(0).parse_all(wasm) {
        match payload.map_err(malformed)? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            _ if depth > 1 => {}
            Payload::CustomSection(section) if section.name() == SECTION => {
                manifests.push(section.data())
            }
            Payload::ComponentImportSection(imports) => {
                for import in imports {
                    salt_interface(import.map_err(malformed)?.name.name)?;
                }
            }
            Payload::ComponentExportSection(exports) => {
                for export in exports {
                    let interface = salt_interface(export.map_err(malformed)?.name.name)?;
                    kinds.extend(
                        ModuleKind::ALL
                            .into_iter()
                            .filter(|kind| Some(kind.interface()) == interface),
                    );
                }
            }
            _ => {}
        }
    }
    let [manifest] = manifests[..] else {
        let message =
            format!("a module has one `{SECTION}` section, and this has {}", manifests.len());
        return Err(Diagnostic::new(message).hint("build it with `salt-extend build`"));
    };
    if kinds.is_empty() {
        return Err(Diagnostic::new(format!("the component is of no `{WIT_PACKAGE}` world")));
    }
    let yaml = text::decode(manifest)
        .map_err(|error| Diagnostic::new(format!("invalid manifest: {error}")))?;
    Ok(Inspection { manifest: Manifest::parse(yaml)?, kinds })
}

/// The interface in a name such as `salt:module/files@1.0.0`, unless it is of another package.
fn salt_interface(name: &str) -> Result<Option<&str>, Diagnostic> {
    let Some(rest) = name.strip_prefix(WIT_PACKAGE).and_then(|rest| rest.strip_prefix('/')) else {
        return Ok(None);
    };
    let (interface, version) = rest.split_once('@').unwrap_or((rest, ""));
    let ours = semver::Version::parse(WIT_VERSION).expect("the constant is a version");
    if semver::Version::parse(version)
        .is_ok_and(|theirs| theirs.major == ours.major && theirs <= ours)
    {
        return Ok(Some(interface));
    }
    Err(Diagnostic::new(format!(
        "the module was built for {WIT_PACKAGE}@{version}, and this Saltern implements {WIT_PACKAGE}@{WIT_VERSION}"
    ))
    .hint("upgrade Saltern, or rebuild the module with this release's salt-extend"))
}
