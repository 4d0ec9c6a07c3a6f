//! Compiles a module that is written in C, with the clang and the libc that zig carries.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use saltern_core::ModuleKind;
use saltern_core::disk::Scratch;
use walkdir::WalkDir;
use wasmparser::{Parser, Payload};

use super::{Language, Project};
use crate::toolchain::{self, Missing};
use crate::{DRIVERS, carried, component};

const ZIG_VERSION: &str = "0.17.1";
const HINT: &str = "remove the folder zig-* from the toolchain cache, and build again";
/// What the SDK's macros start an export's name with. The next word is a kind of module.
const KIND_MARK: &str = "salt-kind ";

pub struct C;

impl Language for C {
    fn name(&self) -> &'static str {
        "c"
    }

    fn main_source(&self) -> &'static str {
        "module.c"
    }

    fn prepare(&self, project: &Project) -> Result<()> {
        carried::lay_sdk(project.folder, &carried::sdk(&["sdk/c/include/", "sdk/c/src/", "wit/"]))
    }

    fn toolchain(&self, missing: Missing) -> Result<String> {
        let zig = Zig::find(missing)?;
        Ok(format!("zig {ZIG_VERSION} ({})", zig.program.display()))
    }

    fn compile(&self, project: &Project) -> Result<Vec<u8>> {
        let scratch = Scratch::new()?;
        let folder = plain_path(project.folder, scratch.path())?;
        let sources = [sources(&folder)?, sources(&sdk_in(&folder))?].concat();
        let mut wasm = Zig::find(Missing::Install)?.compile(&folder, &sources)?;
        let kinds = kinds(&wasm)?;
        component::embed_worlds(&mut wasm, &kinds)?;
        Ok(wasm)
    }
}

struct Zig {
    program: PathBuf,
    /// Where it keeps the libc that it builds on first use.
    cache: PathBuf,
}

impl Zig {
    /// One version only, so that the same source gives the same module everywhere.
    fn find(missing: Missing) -> Result<Self> {
        let on_path = Command::new("zig").arg("version").output();
        if on_path.is_ok_and(|output| output.stdout.trim_ascii() == ZIG_VERSION.as_bytes()) {
            return Ok(Self {
                program: "zig".into(),
                cache: toolchain::cache()?.join("zig-cache"),
            });
        }
        let within = |folder: &Path| Self {
            program: folder.join("ziglang/zig"),
            cache: folder.join("cache"),
        };
        let folder = toolchain::installed(&format!("zig-{ZIG_VERSION}"), missing, |folder| {
            let requirement = format!("ziglang=={ZIG_VERSION}");
            let target = folder.to_str().context("the cache's path is not UTF-8")?;
            toolchain::pip_install(&folder.join("venv"), &["--target", target, &requirement])?;
            within(folder).build_libc()
        })?;
        Ok(within(&folder))
    }

    /// It takes as long as many modules, so it is part of installing.
    fn build_libc(&self) -> Result<()> {
        let folder = Scratch::new()?;
        let source = folder.path().join("empty.c");
        fs::write(&source, "")?;
        self.compile(folder.path(), &[source]).map(drop)
    }

    fn compile(&self, folder: &Path, sources: &[PathBuf]) -> Result<Vec<u8>> {
        let scratch = Scratch::new()?;
        let wasm = scratch.path().join("module.wasm");
        let mut zig = Command::new(&self.program);
        // From any other folder than last time, zig would build its libc again.
        zig.current_dir("/").env("ZIG_GLOBAL_CACHE_DIR", &self.cache);
        zig.env("ZIG_LOCAL_CACHE_DIR", folder.join(carried::SDK_FOLDER).join("zig-cache"));
        zig.args(["cc", "-target", "wasm32-wasi", "-mexec-model=reactor", "-std=gnu23"]);
        zig.args(["-O2", "-s", "-UNDEBUG", "-Wall", "-Wextra", "-Werror=return-type"]);
        zig.arg("-D__assert_fail=salt_assert_failed_");
        zig.args(["-Wl,-z,stack-size=1048576", "-o"]).arg(&wasm);
        // Keeps this machine's paths out of `__FILE__`.
        let mut prefix_map = OsString::from("-ffile-prefix-map=");
        prefix_map.extend([folder.as_os_str(), OsStr::new("/=")]);
        zig.arg(prefix_map).arg("-I").arg(sdk_in(folder).join("include"));
        toolchain::run(zig.args(sources), HINT)?;
        Ok(fs::read(wasm)?)
    }
}

/// The folder, or a link to it if it has punctuation that zig cannot read back from clang.
fn plain_path(folder: &Path, scratch: &Path) -> Result<PathBuf> {
    let is_plain = |letter: char| letter.is_alphanumeric() || "/._-+ ".contains(letter);
    if folder.to_str().is_some_and(|path| path.chars().all(is_plain)) {
        return Ok(folder.into());
    }
    let link = scratch.join("module");
    std::os::unix::fs::symlink(folder, &link)?;
    Ok(link)
}

fn sdk_in(folder: &Path) -> PathBuf {
    folder.join(carried::SDK_FOLDER).join("sdk/c")
}

/// Every `.c` file outside hidden folders.
fn sources(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    let mut sources = Vec::new();
    for entry in
        entries.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let entry = entry?;
        if entry.path().extension() == Some(OsStr::new("c")) && entry.path().is_file() {
            sources.push(entry.into_path());
        }
    }
    Ok(sources)
}

fn kinds(wasm: &[u8]) -> Result<Vec<ModuleKind>> {
    let mut marks = Vec::new();
    for payload in Parser::new(0).parse_all(wasm) {
        if let Payload::ExportSection(exports) = payload? {
            for export in exports {
                let mark = export?.name.strip_prefix(KIND_MARK);
                marks.extend(mark.and_then(|mark| mark.split(' ').next()));
            }
        }
    }
    let kinds: Vec<_> =
        ModuleKind::ALL.into_iter().filter(|kind| marks.contains(&kind.name())).collect();
    ensure!(
        !marks.contains(&"device") || kinds.iter().any(|kind| DRIVERS.contains(kind)),
        "the module has operations, and no driver\n\
         hint: add SALT_PROXY(...), SALT_RESOURCE(...) or SALT_CLOUD(...)"
    );
    ensure!(
        !kinds.is_empty(),
        "the module has no functions\nhint: declare one with SALT_FUNCTION, SALT_STATE or SALT_RUNNER"
    );
    Ok(kinds)
}
