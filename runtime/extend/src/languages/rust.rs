//! Compiles a module that is written in Rust.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use saltern_value::{Value, json};

use super::{Language, Project};
use crate::carried::{self, SDK_FOLDER};
use crate::toolchain::{self, Missing};

const TARGET: &str = "wasm32-unknown-unknown";
/// What is installed where there is no fit Rust.
const VERSION: &str = "1.96.0";

pub struct Rust;

impl Language for Rust {
    fn name(&self) -> &'static str {
        "rust"
    }

    fn main_source(&self) -> &'static str {
        "src/lib.rs"
    }

    fn is_language_of(&self, project: &Project) -> bool {
        project.folder.join("Cargo.toml").is_file()
    }

    fn prepare(&self, project: &Project) -> Result<()> {
        prepare(project.folder)
    }

    fn toolchain(&self, missing: Missing) -> Result<String> {
        let path = path_to_rust(Path::new("."), missing)?;
        toolchain::output(Command::new("rustc").arg("--version").env("PATH", path), "install Rust")
    }

    fn compile(&self, project: &Project) -> Result<Vec<u8>> {
        compile(project.folder)
    }
}

/// Gives a project this release's SDK, if it uses the carried one.
fn prepare(folder: &Path) -> Result<()> {
    let cargo_file = folder.join("Cargo.toml");
    let cargo_toml = fs::read_to_string(&cargo_file)
        .with_context(|| format!("cannot read {}", cargo_file.display()))?;
    if !cargo_toml.contains(SDK_FOLDER) {
        return Ok(());
    }
    let mut sdk = carried::sdk(&["sdk/rust/", "sdk/value/", "wit/"]);
    // Away from the repository the SDK is in no workspace.
    for (_, text) in sdk.iter_mut().filter(|(path, _)| path.ends_with("Cargo.toml")) {
        let is_kept = |line: &&str| !line.starts_with("workspace = ");
        *text = text.split_inclusive('\n').filter(is_kept).collect();
    }
    carried::lay_sdk(folder, &sdk)?;
    // A project starts on the dependency versions that the SDK was tested with; cargo drops the rest.
    let lock = folder.join("Cargo.lock");
    carried::below("runtime/modules/Cargo.lock")
        .filter(|_| !lock.exists())
        .try_for_each(|(_, text)| carried::write(&lock, text))
}

/// Gives the core WebAssembly module. The compiler's messages go to standard error.
fn compile(folder: &Path) -> Result<Vec<u8>> {
    let output = Command::new("cargo")
        .args([
            "build",
            "--release",
            "--target",
            TARGET,
            "--message-format=json-render-diagnostics",
        ])
        .env("PATH", path_to_rust(folder, Missing::Install)?)
        .current_dir(folder)
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "the module does not compile");
    let messages: Vec<_> = String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| json::parse(line).ok())
        .collect();
    let mut files = messages
        .iter()
        .flat_map(|message| message["filenames"].one_or_many())
        .filter_map(Value::as_str);
    // The project itself is built last.
    let built = files.rfind(|file| file.ends_with(".wasm"))
        .context("cargo built no WebAssembly\nhint: Cargo.toml needs `crate-type = [\"cdylib\"]` under `[lib]`")?;
    fs::read(built).with_context(|| format!("cannot read {built}"))
}

/// `PATH` if its Rust has the target, or else with the cache's Rust in front.
fn path_to_rust(project: &Path, missing: Missing) -> Result<OsString> {
    let path = env::var_os("PATH").unwrap_or_default();
    let with_first = |prefix: PathBuf| {
        env::join_paths([prefix.join("bin")].into_iter().chain(env::split_paths(&path)))
    };
    let has_target = |path: &OsString| {
        let mut rustc = Command::new("rustc");
        let printed = rustc
            .args(["--print", "target-libdir", "--target", TARGET])
            .env("PATH", path)
            .current_dir(project)
            .output();
        printed.is_ok_and(|printed| {
            Path::new(String::from_utf8_lossy(&printed.stdout).trim()).is_dir()
        })
    };
    if has_target(&path) {
        return Ok(path);
    }
    // `./x` installs in the same folder.
    let name = format!("rust-{VERSION}");
    let cached = with_first(toolchain::cache()?.join(&name))?;
    if has_target(&cached) {
        return Ok(cached);
    }
    let packages = [&format!("rust={VERSION}")[..], &format!("rust-std-{TARGET}={VERSION}")];
    let prefix = toolchain::installed(&name, missing, |to| toolchain::conda_install(to, &packages));
    Ok(with_first(prefix.map_err(|error| {
        anyhow!(
            "there is no Rust with the {TARGET} target: {error:#}\n\
             hint: with rustup, run `rustup target add {TARGET}`"
        )
    })?)?)
}
