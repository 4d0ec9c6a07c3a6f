//! Compiles a module that is written in Python, with componentize-py.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use saltern_core::ModuleKind;
use saltern_core::digest::Algorithm;
use saltern_core::disk::Scratch;
use walkdir::WalkDir;

use super::{Language, Project};
use crate::carried::{self, SDK_FOLDER};
use crate::toolchain::{self, Missing};

const VERSION: &str = "0.25.1";
/// What the SDK prints on both sides of the exception that stopped a build.
const FENCE: &str = "\n--saltern--\n";

pub struct Python;

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn main_source(&self) -> &'static str {
        "src/*.py"
    }

    fn source_of(&self, kind: ModuleKind) -> String {
        format!("src/{}.py", kind.name())
    }

    fn is_language_of(&self, project: &Project) -> bool {
        !worlds_of(project).is_empty()
    }

    fn prepare(&self, project: &Project) -> Result<()> {
        carried::lay_sdk(project.folder, &carried::sdk(&["sdk/python/"]))
    }

    fn toolchain(&self, missing: Missing) -> Result<String> {
        Ok(format!("componentize-py {VERSION}, at {}", program(missing)?.display()))
    }

    /// No two builds are alike, so the last is kept: unchanged source then needs no new machine code.
    fn compile(&self, project: &Project) -> Result<Vec<u8>> {
        let inputs = inputs(project)?;
        let kept = project.folder.join(SDK_FOLDER).join("python-build");
        let built = kept.join(format!("{}.wasm", fingerprint(&inputs)));
        if let Ok(component) = fs::read(&built) {
            return Ok(component);
        }
        let program = program(Missing::Install)?;
        if kept.exists() {
            fs::remove_dir_all(&kept)?;
        }
        let stage = Scratch::new()?;
        // For editors and type checkers alone.
        let mut bindings = command(&program, stage.path(), &ModuleKind::ALL.map(ModuleKind::name))?;
        run(bindings.arg("bindings").arg(kept.join("bindings")))?;
        let component = componentize(&program, stage.path(), &worlds_of(project), &inputs)?;
        let unfinished = kept.join("unfinished");
        carried::write(&unfinished, &component)?;
        fs::rename(unfinished, built)?;
        Ok(component)
    }
}

fn worlds_of(project: &Project) -> Vec<&'static str> {
    let has_source = |kind: &ModuleKind| project.folder.join(Python.source_of(*kind)).is_file();
    ModuleKind::ALL.into_iter().filter(has_source).map(ModuleKind::name).collect()
}

fn program(missing: Missing) -> Result<PathBuf> {
    let folder = toolchain::installed(&format!("componentize-py-{VERSION}"), missing, |folder| {
        toolchain::pip_install(folder, &[&format!("componentize-py=={VERSION}")])
    })?;
    Ok(folder.join("bin/componentize-py"))
}

/// Every file that a build sees, by its place on the Python path.
type Inputs = Vec<(PathBuf, Vec<u8>)>;

fn inputs(project: &Project) -> Result<Inputs> {
    let mut inputs: Inputs =
        carried::below("sdk/python/").map(|(path, text)| (path.into(), text.into())).collect();
    let folders = ["src", "vendor"].map(|name| project.folder.join(name));
    for folder in folders.iter().filter(|folder| folder.exists()) {
        let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| entry.file_name() != "__pycache__") {
            let path = entry?.into_path();
            if path.is_file() {
                let content =
                    fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
                inputs.push((path.strip_prefix(project.folder)?.into(), content));
            }
        }
    }
    Ok(inputs)
}

fn fingerprint(inputs: &Inputs) -> String {
    let hash = |content: &[u8]| Algorithm::Sha256.hex(content);
    let files: Vec<_> = inputs.iter().map(|(path, content)| (path, hash(content))).collect();
    let wit: Vec<_> = carried::below("wit/").collect();
    hash(format!("{VERSION} {wit:?} {files:?}").as_bytes())
}

/// The module's top-level code runs now, in WebAssembly, and may write to all of its Python path.
/// So that path is a copy, and an empty environment stands in for the user's installed packages.
fn componentize(program: &Path, stage: &Path, worlds: &[&str], inputs: &Inputs) -> Result<Vec<u8>> {
    for (path, content) in inputs {
        carried::write(&stage.join("source").join(path), content)?;
    }
    fs::create_dir_all(stage.join("environment/lib/site-packages"))?;
    run(command(program, stage, worlds)?
        .args(["componentize", "saltern_app", "--python-path", "source", "--output", "built.wasm"])
        .env("VIRTUAL_ENV", stage.join("environment")))?;
    Ok(fs::read(stage.join("built.wasm"))?)
}

/// componentize-py panics when it merges these worlds itself, so it gets one that includes them.
fn command(program: &Path, stage: &Path, worlds: &[&str]) -> Result<Command> {
    for (path, text) in carried::below("wit/") {
        carried::write(&stage.join("wit/deps/module").join(path), text)?;
    }
    // The sign keeps WIT from reading `resource` as a keyword.
    let includes = worlds.iter().map(|world| format!("include salt:module/%{world}@1.0.0;"));
    let world = format!("package saltern:python; world app {{ {} }}", String::from_iter(includes));
    carried::write(&stage.join("wit/app.wit"), world)?;
    let mut command = Command::new(program);
    command.args(["--quiet", "--wit-path", "wit", "--world", "app"]);
    command.env("RUST_BACKTRACE", "0").current_dir(stage);
    Ok(command)
}

fn run(command: &mut Command) -> Result<()> {
    let program = Path::new(command.get_program()).display().to_string();
    let output = command.output().with_context(|| {
        format!("cannot run {program}\nhint: remove its folder from the cache, and build again")
    })?;
    let report = String::from_utf8_lossy(&output.stderr);
    match report.split(FENCE).nth(1) {
        _ if output.status.success() => Ok(()),
        Some(exception) => bail!("the module does not load\n{exception}"),
        None => bail!("componentize-py failed ({})\n{}", output.status, report.trim_end()),
    }
}
