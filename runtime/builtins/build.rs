//! Builds the guests with one nested cargo, precompiles the built-ins, and writes the tables.

use std::env;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use saltern_core::manifest::{self, Inspection};
use saltern_sandbox::build::{Settings, package};

const GUEST_TARGET: &str = "wasm32-unknown-unknown";

struct Folders {
    root: PathBuf,
    out: PathBuf,
    /// Shared by every profile, so that guests are built and precompiled once.
    guests: PathBuf,
}

/// A built module.
struct Guest {
    inspection: Inspection,
    manifest_path: PathBuf,
    component: Vec<u8>,
}

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // Only this tells of `--target-dir`, or of the temporary one of `cargo install --git`.
    let guests = out.ancestors().nth(4).context("OUT_DIR is not in a profile")?.join("guests");
    let folders = Folders { root, out, guests };
    for input in ["formulas", "runtime/modules", "sdk/rust", "sdk/value", "wit"] {
        println!("cargo::rerun-if-changed={}", folders.root.join(input).display());
    }
    build_guests(&folders)?;
    let tables = module_table(&folders)? + &formula_table(&folders)?;
    Ok(fs::write(folders.out.join("embedded.rs"), tables)?)
}

fn build_guests(folders: &Folders) -> Result<()> {
    let rustc = env::var("RUSTC")?;
    let libraries = Command::new(&rustc)
        .args(["--print", "target-libdir", "--target", GUEST_TARGET])
        .output()?;
    if !Path::new(String::from_utf8_lossy(&libraries.stdout).trim()).is_dir() {
        bail!(
            "this Rust has no {GUEST_TARGET} target\nhint: build with `./x cargo build`, or run `rustup target add {GUEST_TARGET}`"
        );
    }
    let mut cargo = Command::new(env::var("CARGO")?);
    for (name, _) in env::vars_os().filter(|(name, _)| is_for_host_only(&name.to_string_lossy())) {
        cargo.env_remove(name);
    }
    cargo.current_dir(folders.root.join("runtime/modules")).env("RUSTC", rustc);
    cargo.args([
        "build",
        "--quiet",
        "--workspace",
        "--exclude=salt-sdk-macros",
        "--exclude=salt-frozen",
        "--exclude=salt-probe",
        "--exclude=salt-unix",
        "--release",
        "--locked",
        "--target",
        GUEST_TARGET,
        "--target-dir",
    ]);
    let output = cargo.arg(&folders.guests).output()?;
    ensure!(
        output.status.success(),
        "cannot build the modules:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}

/// The outer build's flags, wrappers and profile would break or spoil the guests'.
fn is_for_host_only(variable: &str) -> bool {
    let kept = [
        "CARGO_HOME",
        "CARGO_MAKEFLAGS",
        "CARGO_NET_",
        "CARGO_HTTP_",
        "CARGO_REGISTR",
        "CARGO_SOURCE_",
        "RUSTUP_",
    ];
    let dropped = ["CARGO_", "RUST", "CLIPPY_", "LD_LIBRARY_PATH"];
    let starts_with_any =
        |prefixes: &[&str]| prefixes.iter().any(|prefix| variable.starts_with(prefix));
    starts_with_any(&dropped) && !starts_with_any(&kept)
}

/// The modules whose sources are the folders of `parent`. That of `NAME` is the crate `salt-NAME`.
fn guests_in(parent: &Path, folders: &Folders) -> Result<Vec<Guest>> {
    let mut guests = Vec::new();
    for folder in subfolders(parent)? {
        let manifest_path = folder.join(manifest::FILE_NAME);
        if manifest_path.exists() {
            let load = || {
                let yaml = fs::read_to_string(&manifest_path)?;
                let name = manifest::Manifest::parse(&yaml)?.name;
                let built = folders.guests.join(format!("{GUEST_TARGET}/release/salt_{name}.wasm"));
                let component = package_once(
                    &fs::read(built)?,
                    &yaml,
                    &folders.guests.join("components").join(name),
                )?;
                anyhow::Ok(Guest {
                    inspection: manifest::inspect(&component)?,
                    manifest_path,
                    component,
                })
            };
            guests.push(load().with_context(|| format!("cannot package {}", folder.display()))?);
        }
    }
    Ok(guests)
}

fn package_once(core_module: &[u8], yaml: &str, cache: &Path) -> Result<Vec<u8>> {
    let key = saltern_core::digest::Algorithm::Sha256.hex(&[core_module, yaml.as_bytes()].concat());
    Ok(fs::read(cached(cache, &key, || package(core_module, yaml))?)?)
}

/// The file `key` in `folder`, made if it is not there, in place of the folder's older files.
fn cached(folder: &Path, key: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<PathBuf> {
    let path = folder.join(key);
    if !path.exists() {
        let content = make()?;
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder)?;
        let partial = folder.join(format!("partial-{}", std::process::id()));
        fs::write(&partial, content)?;
        fs::rename(partial, &path)?;
    }
    Ok(path)
}

fn subfolders(parent: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        walkdir::WalkDir::new(parent).min_depth(1).max_depth(1).sort_by_file_name().into_iter();
    let folders = entries.filter_entry(|entry| entry.file_type().is_dir());
    if parent.exists() {
        folders.map(|entry| Ok(entry?.into_path())).collect()
    } else {
        Ok(Vec::new())
    }
}

/// A file's bytes in a static of their own. Bytes with no name are copied into each crate that reads
/// the table, which would double the program's size.
fn embedded(file: &Path) -> String {
    let bytes = format!("include_bytes!({file:?})");
    format!("{{ static BYTES: [u8; {bytes}.len()] = *{bytes}; &BYTES }}")
}

fn module_table(folders: &Folders) -> Result<String> {
    let triple = env::var("TARGET")?;
    let settings = Settings::new(&triple)?;
    let mut table = String::from(
        "use saltern_core::{ModuleKind::*, manifest::Builtin};\n\
         /// Sorted by name.\npub static MODULES: &[Builtin] = &[\n",
    );
    for Guest { inspection, manifest_path, component } in
        guests_in(&folders.root.join("runtime/modules"), folders)?
    {
        let (name, kinds) = (inspection.manifest.name, inspection.kinds);
        let cache = folders.guests.join("precompiled").join(&triple).join(&name);
        let code = folders.out.join(format!("{name}.cwasm"));
        fs::copy(
            cached(&cache, &settings.cache_key(&component), || settings.precompile(&component))?,
            &code,
        )?;
        writeln!(
            table,
            "Builtin {{ name: {name:?}, kinds: &{kinds:?}, manifest: include_str!({manifest_path:?}), precompiled: {} }},",
            embedded(&code)
        )?;
    }
    Ok(table + "];\n")
}

fn formula_table(folders: &Folders) -> Result<String> {
    let formulas = folders.root.join("formulas");
    let mut table = String::from(
        "/// Every file of the first-party formulas, with their modules built, by path.\n\
         pub static FORMULA_FILES: &[(&str, &[u8])] = &[\n",
    );
    let mut add =
        |path: &Path, content: &Path| writeln!(table, "({path:?}, {}),", embedded(content));
    for formula in subfolders(&formulas)? {
        let sources = formula.join("modules");
        for entry in walkdir::WalkDir::new(&formula)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.path() != sources)
        {
            let entry = entry?;
            if entry.file_type().is_file() {
                add(entry.path().strip_prefix(&formulas)?, entry.path())?;
            }
        }
        for Guest { inspection, component, .. } in guests_in(&sources, folders)? {
            let file_name = format!("{}.wasm", inspection.manifest.name);
            let built = folders.out.join(&file_name);
            fs::write(&built, component)?;
            for kind in inspection.kinds {
                add(
                    &formula.strip_prefix(&formulas)?.join(kind.folder()).join(&file_name),
                    &built,
                )?;
            }
        }
    }
    Ok(table + "];\n")
}
