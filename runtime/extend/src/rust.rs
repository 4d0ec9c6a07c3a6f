//! Compiles a module that is written in Rust.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use saltern_value::{Value, json};

use crate::carried;

const TARGET: &str = "wasm32-unknown-unknown";
const SDK_FOLDER: &str = ".salt-sdk";

/// Gives a project this release's SDK, if it uses the carried one.
pub fn prepare(folder: &Path) -> Result<()> {
    let cargo_file = folder.join("Cargo.toml");
    let cargo_toml = fs::read_to_string(&cargo_file)
        .with_context(|| format!("cannot read {}", cargo_file.display()))?;
    if !cargo_toml.contains(SDK_FOLDER) {
        return Ok(());
    }
    for part in ["sdk/", "wit/"] {
        for (path, text) in carried::below(part) {
            // Away from the repository the SDK is in no workspace.
            let is_kept =
                |line: &&str| !(path.ends_with("Cargo.toml") && line.starts_with("workspace = "));
            let text: String = text.split_inclusive('\n').filter(is_kept).collect();
            carried::write(&folder.join(SDK_FOLDER).join(part).join(path), text)?;
        }
    }
    // A project starts on the dependency versions that the SDK was tested with; cargo drops the rest.
    let lock = folder.join("Cargo.lock");
    carried::below("runtime/modules/Cargo.lock")
        .filter(|_| !lock.exists())
        .try_for_each(|(_, text)| carried::write(&lock, text))
}

/// Gives the core WebAssembly module. The compiler's messages go to standard error.
pub fn compile(folder: &Path) -> Result<Vec<u8>> {
    prepare(folder)?;
    let output = Command::new("cargo")
        .args([
            "build",
            "--release",
            "--target",
            TARGET,
            "--message-format=json-render-diagnostics",
        ])
        .env("PATH", path_to_rust(folder)?)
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

/// `PATH` if its Rust has the target, or else with the Rust that `./x` installed in front.
fn path_to_rust(project: &Path) -> Result<OsString> {
    let path = env::var_os("PATH").unwrap_or_default();
    let with_first =
        |first: PathBuf| env::join_paths([first].into_iter().chain(env::split_paths(&path))).ok();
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
    let mut candidates =
        [path.clone()].into_iter().chain(installed_by_script().into_iter().filter_map(with_first));
    candidates.find(has_target).with_context(|| {
        format!(
            "there is no Rust with the {TARGET} target\n\
             hint: run `rustup target add {TARGET}`, or install conda-forge's rust and rust-std-{TARGET}"
        )
    })
}

/// Newest first.
fn installed_by_script() -> Vec<PathBuf> {
    let user_cache = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")));
    let cache = env::var_os("SALTERN_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(user_cache?.join("saltern")));
    let entries = cache.and_then(|cache| fs::read_dir(cache).ok()).into_iter().flatten().flatten();
    let toolchains =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("rust-"));
    let mut folders: Vec<_> = toolchains.map(|entry| entry.path().join("bin")).collect();
    folders.sort_by(|a, b| b.cmp(a));
    folders
}
